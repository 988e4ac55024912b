/* base/digest.h: 128-bit hashes, for where equality decides what is skipped, merged or accepted.
 *
 * What is hashed must be unambiguous: fixed fields without padding, or one string. */
#ifndef SD_BASE_DIGEST_H
#define SD_BASE_DIGEST_H

#include "base/alloc.h"
#include "base/map.h"

#include <xxhash.h>

/* Of its arguments, each as a 64-bit word. Pass a digest through SD_DIGEST_WORDS. */
#define SD_DIGEST(...)                                                                             \
    XXH3_128bits((const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))
#define SD_DIGEST_WORDS(digest) (digest).low64, (digest).high64

XXH128_hash_t sd_digest_string(const char *text);

/* A sum stands for a collection whose order does not matter. */
static inline void sd_digest_add(XXH128_hash_t *sum, XXH128_hash_t term)
{
    sum->low64 += term.low64;
    sum->high64 += term.high64 + (sum->low64 < term.low64);
}

struct sd_digest_entry {
    XXH128_hash_t key;
    uint32_t value;
};

/* Like struct sd_map, with digests as its keys. A zeroed one is empty. */
struct sd_digest_map {
    struct sd_map index; /* By the low half of a key: 1 + its entry. */
    SD_VEC(struct sd_digest_entry) entries;
};

uint32_t sd_digest_map_get(const struct sd_digest_map *map, XXH128_hash_t key);
uint32_t sd_digest_map_put(struct sd_digest_map *map, XXH128_hash_t key, uint32_t value);
size_t sd_digest_map_size(const struct sd_digest_map *map);
void sd_digest_map_clear(struct sd_digest_map *map);
void sd_digest_map_free(struct sd_digest_map *map);

#endif
