#include "base/map.h"

#include "base/alloc.h"

struct sd_map_slot {
    uint64_t key;
    uint32_t value;
    uint32_t generation;
};

static struct sd_map_slot *find(const struct sd_map *map, uint64_t key)
{
    size_t index = (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    for (;; index++) {
        struct sd_map_slot *slot = &map->slots[index & (map->capacity - 1)];
        if (slot->generation != map->generation || slot->key == key)
            return slot;
    }
}

static void grow(struct sd_map *map)
{
    struct sd_map larger = {.capacity = map->capacity ? map->capacity * 2 : 64, .generation = 1};
    larger.slots = sd_alloc(larger.capacity * sizeof *larger.slots);
    larger.count = map->count;
    for (size_t i = 0; i < map->capacity; i++) {
        struct sd_map_slot slot = map->slots[i];
        if (slot.generation == map->generation)
            *find(&larger, slot.key) =
                (struct sd_map_slot){.key = slot.key, .value = slot.value, .generation = 1};
    }
    free(map->slots);
    *map = larger;
}

uint32_t sd_map_get(const struct sd_map *map, uint64_t key)
{
    if (map->count == 0)
        return 0;
    const struct sd_map_slot *slot = find(map, key);
    return slot->generation == map->generation ? slot->value : 0;
}

uint32_t sd_map_put(struct sd_map *map, uint64_t key, uint32_t value)
{
    if (map->count * 2 >= map->capacity)
        grow(map);
    struct sd_map_slot *slot = find(map, key);
    uint32_t previous = 0;
    if (slot->generation == map->generation)
        previous = slot->value;
    else
        map->count++;
    *slot = (struct sd_map_slot){.key = key, .value = value, .generation = map->generation};
    return previous;
}

size_t sd_map_size(const struct sd_map *map)
{
    return map->capacity * sizeof *map->slots;
}

void sd_map_clear(struct sd_map *map)
{
    map->count = 0;
    if (++map->generation == 0)
        sd_map_free(map);
}

void sd_map_free(struct sd_map *map)
{
    free(map->slots);
    *map = (struct sd_map){0};
}
