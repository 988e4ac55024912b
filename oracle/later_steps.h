/* oracle/later_steps.h: the steps that the checker makes on what a recovery has left, as far as a
 * further crash may strike them. */
#ifndef SD_ORACLE_LATER_STEPS_H
#define SD_ORACLE_LATER_STEPS_H

#include "models/reference/call.h"

/* Its events follow those of recovery, and of the steps before it, in one log. */
struct sd_later_step {
    size_t first;
    size_t end;
    const void *reference; /* The subject's, as the step has left it. */
    struct sd_call call;   /* That the step is part of. */
    bool is_last_step;     /* Of that call. */
};

struct sd_later_steps {
    size_t recovery_end; /* How many events are recovery's own. */
    struct sd_later_step *items;
    size_t count;
};

#endif
