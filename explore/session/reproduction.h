/* explore/session/reproduction.h: waits for one failure to recur, and keeps the crash states that
 * show it. */
#ifndef SD_EXPLORE_SESSION_REPRODUCTION_H
#define SD_EXPLORE_SESSION_REPRODUCTION_H

#include "explore/crashes/cut.h"
#include "explore/session/failures.h"

struct sd_reproduction {
    uint64_t key;
    bool any;                           /* Whatever its key. */
    const struct sd_problem *on_return; /* Or NULL. Any like it, of one crash after a step. */
    bool latest; /* Take the step's last crash point that fails in this way, not its first. */

    bool found;
    struct sd_failure failure;
    size_t step_start; /* The step's first event. */
    struct sd_cut cuts[SD_CRASH_LIMIT];
    size_t cut_count; /* 0 if it takes no crash. */
    struct sd_arena arena;
};

/* Takes the failure if it is the one that is awaited. `reproduction` may be NULL, and `crash` is if
 * there was none. The state that fails is `cut`, or if that is NULL the crash's newest live one. */
void sd_reproduction_offer(struct sd_reproduction *reproduction, struct sd_failure failure,
                           struct sd_crash *crash, const struct sd_cut *cut);

/* Whether the step's later crash points have nothing to add. */
bool sd_reproduction_is_done(const struct sd_reproduction *reproduction);

void sd_reproduction_free(struct sd_reproduction *reproduction);

#endif
