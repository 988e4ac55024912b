/* sim/record/pmem/halt.h: when to give up on the processes that Sundew is waiting for. */
#ifndef SD_SIM_RECORD_PMEM_HALT_H
#define SD_SIM_RECORD_PMEM_HALT_H

#include "base/alloc.h"
#include "base/clock.h"

#include <signal.h>
#include <stdbool.h>

#define SD_LONGEST_FLAGGED_GRACE 2.0 /* Whoever presses Ctrl-C is waiting. */

/* A zeroed one never comes. */
struct sd_halt {
    const volatile sig_atomic_t *flag; /* Optional. Nonzero calls for it, */
    double deadline;                   /* and so does this time, unless it is 0. */
    bool (*is_due)(void);              /* Optional: decides in place of those two. */
    double grace;                      /* It comes so many seconds after the call. */
    double called;
};

static inline bool sd_is_flagged(const struct sd_halt *halt)
{
    return halt->flag && *halt->flag;
}

static inline bool sd_is_halt_due(const struct sd_halt *halt)
{
    if (halt->is_due)
        return halt->is_due();
    return sd_is_flagged(halt) || (halt->deadline > 0 && sd_now() >= halt->deadline);
}

static inline bool sd_has_halted(struct sd_halt *halt)
{
    double now = sd_now();
    if (halt->called == 0 && sd_is_halt_due(halt))
        halt->called = now;
    double grace =
        sd_is_flagged(halt) ? SD_MIN(halt->grace, SD_LONGEST_FLAGGED_GRACE) : halt->grace;
    return halt->called > 0 && now >= halt->called + grace;
}

static inline const char *sd_halt_reason(const struct sd_halt *halt)
{
    return sd_is_flagged(halt) ? "interrupted" : "out of time";
}

#endif
