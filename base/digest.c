#include "base/digest.h"

#include <string.h>

XXH128_hash_t sd_digest_string(const char *text)
{
    return XXH3_128bits(text, strlen(text));
}

/* Keys that share their low half take the next free numbers of the index. */
static struct sd_digest_entry *find(const struct sd_digest_map *map, XXH128_hash_t key,
                                    uint64_t *number)
{
    for (*number = key.low64;; ++*number) {
        uint32_t position = sd_map_get(&map->index, *number);
        if (position == 0)
            return NULL;
        struct sd_digest_entry *entry = &map->entries.items[position - 1];
        if (XXH128_isEqual(entry->key, key))
            return entry;
    }
}

uint32_t sd_digest_map_get(const struct sd_digest_map *map, XXH128_hash_t key)
{
    uint64_t number;
    const struct sd_digest_entry *entry = find(map, key, &number);
    return entry ? entry->value : 0;
}

uint32_t sd_digest_map_put(struct sd_digest_map *map, XXH128_hash_t key, uint32_t value)
{
    uint64_t number;
    struct sd_digest_entry *entry = find(map, key, &number);
    if (!entry) {
        SD_PUSH(map->entries, (struct sd_digest_entry){.key = key, .value = value});
        sd_map_put(&map->index, number, (uint32_t)map->entries.count);
        return 0;
    }
    uint32_t previous = entry->value;
    entry->value = value;
    return previous;
}

size_t sd_digest_map_size(const struct sd_digest_map *map)
{
    return sd_map_size(&map->index) + map->entries.capacity * sizeof *map->entries.items;
}

void sd_digest_map_clear(struct sd_digest_map *map)
{
    sd_map_clear(&map->index);
    map->entries.count = 0;
}

void sd_digest_map_free(struct sd_digest_map *map)
{
    sd_map_free(&map->index);
    free(map->entries.items);
    *map = (struct sd_digest_map){0};
}
