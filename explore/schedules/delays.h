/* explore/schedules/delays.h: one random schedule. At a point, a thread may be held up until the
 * others have passed some number of points. */
#ifndef SD_EXPLORE_SCHEDULES_DELAYS_H
#define SD_EXPLORE_SCHEDULES_DELAYS_H

#include "base/random.h"
#include "sim/threads/threads.h"

struct sd_delays {
    struct sd_policy policy;
    struct sd_random random;
    uint64_t odds;    /* Of a delay at one point. 0: never. */
    uint64_t skipped; /* A lock or an atomic is no point if its hash has one of these bits. */
    uint64_t clock;
    uint64_t until[SD_THREAD_LIMIT];
};

/* Seed 0 delays nobody. */
void sd_delays_start(struct sd_delays *delays, uint64_t seed);

#endif
