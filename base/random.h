/* base/random.h: repeatable random numbers. Set `seed` to start. */
#ifndef SD_BASE_RANDOM_H
#define SD_BASE_RANDOM_H

#include <stdbool.h>
#include <stdint.h>
#include <xxhash.h>

struct sd_random {
    uint64_t seed;
    uint64_t draws;
};

/* `limit` is not 0. */
static inline uint64_t sd_random_below(struct sd_random *random, uint64_t limit)
{
    random->draws++;
    return XXH3_64bits_withSeed(&random->draws, sizeof random->draws, random->seed) % limit;
}

static inline bool sd_one_in(struct sd_random *random, uint64_t count)
{
    return sd_random_below(random, count) == 0;
}

/* From 1 to 2^bits, each power of two about as likely as the next. */
static inline uint64_t sd_random_scale(struct sd_random *random, unsigned bits)
{
    return 1 + sd_random_below(random, UINT64_C(1) << sd_random_below(random, bits + 1));
}

#define SD_PICK(random, array) ((array)[sd_random_below((random), sizeof(array) / sizeof *(array))])

#endif
