#include "explore/schedules/delays.h"

#include "sim/threads/processor.h"

enum {
    TIE_BREAKS = 16, /* A stored seed means its schedule only with this number. */
    WATCHED_SHARE =
        32 /* One plain access site in so many is a point, in the schedules that have any. */
};

static bool is_contended(void *context, unsigned thread, uint32_t site, enum sd_point_kind kind)
{
    (void)thread;
    const struct sd_delays *delays = context;
    uint64_t hash = (site + delays->random.seed) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    if (kind == SD_AT_ACCESS)
        return hash % WATCHED_SHARE == 0;
    return (hash & delays->skipped) == 0;
}

static void contend(void *context, unsigned thread, uint32_t site, enum sd_point_kind kind)
{
    (void)context, (void)thread, (void)site, (void)kind;
}

static unsigned pick(void *context, const struct sd_offer *offer)
{
    struct sd_delays *delays = context;
    bool can_go_on = sd_has_thread(&offer->enabled, offer->current);
    delays->clock++;
    if (can_go_on && offer->kind != SD_AT_WAIT &&
        !(delays->odds && sd_one_in(&delays->random, delays->odds)))
        return offer->current;
    delays->until[offer->current] =
        delays->clock + (can_go_on ? sd_random_scale(&delays->random, 9) : 0);
    unsigned next = SD_THREAD_LIMIT;
    uint64_t soonest = UINT64_MAX;
    for (unsigned thread = sd_next_thread(&offer->enabled, 0); thread < SD_THREAD_LIMIT;
         thread = sd_next_thread(&offer->enabled, thread + 1)) {
        uint64_t due = SD_MAX(delays->until[thread], delays->clock) * TIE_BREAKS +
                       (delays->odds ? sd_random_below(&delays->random, TIE_BREAKS)
                                     : (uint64_t)!sd_has_thread(&offer->callers, thread));
        next = due < soonest ? thread : next;
        soonest = SD_MIN(soonest, due);
    }
    return next;
}

static bool delays_entry(void *context)
{
    return sd_one_in(&((struct sd_delays *)context)->random, 2);
}

void sd_delays_start(struct sd_delays *delays, uint64_t seed)
{
    *delays = (struct sd_delays){.policy = {.context = delays,
                                            .is_contended = is_contended,
                                            .contend = contend,
                                            .pick = pick,
                                            .delays = delays_entry},
                                 .random.seed = seed};
    delays->odds = seed ? UINT64_C(2) << sd_random_below(&delays->random, 5) : 0;
    /* A kernel's call has thousands of points, and a thread must get through long stretches too. */
    if (sd_port_has_processor)
        delays->skipped = (UINT64_C(2) << sd_random_below(&delays->random, 5)) - 1;
    delays->policy.watches_accesses = seed && sd_one_in(&delays->random, 4);
}
