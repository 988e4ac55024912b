/* base/map.h: a hash map from 64-bit keys to nonzero 32-bit values. A zeroed one is empty. */
#ifndef SD_BASE_MAP_H
#define SD_BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

struct sd_map {
    struct sd_map_slot *slots;
    size_t capacity;
    size_t count;
    uint32_t generation; /* Slots of other generations are empty, so clearing is free. */
};

uint32_t sd_map_get(const struct sd_map *map, uint64_t key); /* 0 if absent. */

/* Sets the key's value, and returns its previous one, or 0. */
uint32_t sd_map_put(struct sd_map *map, uint64_t key, uint32_t value);
size_t sd_map_size(const struct sd_map *map); /* In bytes. */
void sd_map_clear(struct sd_map *map);
void sd_map_free(struct sd_map *map);

#endif
