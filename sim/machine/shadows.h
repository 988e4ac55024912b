/* sim/machine/shadows.h: the union and the intersection of a range's shadows, many bytes at a time.
 */
#ifndef SD_SIM_MACHINE_SHADOWS_H
#define SD_SIM_MACHINE_SHADOWS_H

#include "sim/machine/memory.h"

#include <string.h>

struct sd_shadows {
    uint8_t any;
    uint8_t all;
};

/* For SD_LINE bytes or more. */
struct sd_shadows sd_shadows_of_many(const uint8_t *shadow, size_t size);

static inline struct sd_shadows sd_shadows_fold(uint64_t any, uint64_t all)
{
    for (unsigned shift = 32; shift >= 8; shift /= 2) {
        any |= any >> shift;
        all &= all >> shift;
    }
    return (struct sd_shadows){.any = (uint8_t)any, .all = (uint8_t)all};
}

static inline struct sd_shadows sd_shadows_of_line(uint64_t offset)
{
    typedef uint64_t pair __attribute__((vector_size(16)));
    pair parts[SD_LINE / sizeof(pair)];
    memcpy(parts, sd_shadow(offset), SD_LINE);
    pair any = parts[0] | parts[1] | parts[2] | parts[3];
    pair all = parts[0] & parts[1] & parts[2] & parts[3];
    return sd_shadows_fold(any[0] | any[1], all[0] & all[1]);
}

/* It may read a word's worth of shadow past the range, which is always mapped. */
static inline struct sd_shadows sd_shadows_of(uint64_t offset, size_t size)
{
    const uint8_t *shadow = sd_shadow(offset);
    if (size == SD_LINE)
        return sd_shadows_of_line(offset);
    if (size > SD_LINE)
        return sd_shadows_of_many(shadow, size);
    uint64_t word;
    memcpy(&word, shadow + size - size % SD_WORD, sizeof word);
    uint64_t beyond = ~UINT64_C(0) << 8 * (size % SD_WORD);
    uint64_t any = word & ~beyond;
    uint64_t all = word | beyond;
    for (size_t done = 0; done + SD_WORD <= size; done += SD_WORD) {
        memcpy(&word, shadow + done, sizeof word);
        any |= word;
        all &= word;
    }
    return sd_shadows_fold(any, all);
}

#endif
