/* sim/machine/injection.h: makes chosen operations of the running call fail.
 *
 * INJ1  Only the steps of a workload's call count and fail. The checker's own calls, and recovery,
 *       meet no injected error.
 * INJ2  The counts run on through the steps of one call. */
#ifndef SD_SIM_MACHINE_INJECTION_H
#define SD_SIM_MACHINE_INJECTION_H

#include "models/devices/errors.h"
#include "sim/machine/event_log.h"

struct sd_injector {
    struct sd_injection planned[SD_INJECTION_LIMIT];
    size_t count;
    struct sd_fallible_counts counts;
    bool is_armed;      /* INJ1 */
    bool has_struck;    /* In the last step. */
    bool awaits_sequel; /* No operation has followed the last error. */
    bool is_reported;   /* In that step, a unit has said that it fails. */
};

extern struct sd_injector sd_injector;

/* The last error that has struck, for an explanation. */
struct sd_strike {
    enum sd_fallible kind;
    struct sd_call_site site;

    /* If the call has gone on to another operation: how many frames of `site` reach up to the
     * function that made both, which has met the error and not passed it on. Otherwise 0. */
    size_t swallowing_depth;
};
extern struct sd_strike sd_last_strike;

/* For code that the port has called: counts an operation, and returns its error or NULL. */
const struct sd_injection *sd_inject(enum sd_fallible kind);

/* Within a step: the checker's calls between these two are not recorded, meet no error, and are
 * undone. */
struct sd_aside {
    struct sd_log *log;
    struct sd_mark mark;
    bool is_armed;
};
struct sd_aside sd_step_aside(void);
void sd_step_back(const struct sd_aside *aside);

#endif
