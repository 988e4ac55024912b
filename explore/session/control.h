/* explore/session/control.h: how a session is steered and stopped from outside. */
#ifndef SD_EXPLORE_SESSION_CONTROL_H
#define SD_EXPLORE_SESSION_CONTROL_H

#include "explore/session/deadline.h"
#include "explore/session/reproduction.h"
#include "models/devices/errors.h"

/* Lets a fuzzer follow the session, and choose which steps are crashed. */
struct sd_guide {
    void *context;
    void (*begin)(void *context);     /* Before a step or a recovery. */
    bool (*stepped)(void *context);   /* True if its crashes are to be explored. */
    bool (*recovered)(void *context); /* True if it took a new path. */
    void (*offer)(void *context, const struct sd_call *crash_line); /* One that leads down it. */
    void (*alias)(void *context, uint32_t store, uint32_t load);    /* As in struct sd_policy. */
};

/* Each pointer may be NULL. */
struct sd_control {
    const volatile sig_atomic_t *stop; /* Work ends as soon as it is nonzero. */
    bool stopped;                      /* It has, in the last workload. */

    /* Ends the workload at its failure, and leaves the machine as it is after that step. */
    struct sd_reproduction *reproduction;

    /* The workload's last call runs unchecked, and adds its operations to these. */
    struct sd_fallible_counts *counts;

    const struct sd_guide *guide; /* The totals then hold only work that was not shared. */
};

static inline bool sd_must_stop(struct sd_control *control)
{
    control->stopped =
        control->stopped || (control->stop && *control->stop) || sd_deadline_stops_work();
    return control->stopped;
}

static inline bool sd_has_reproduced(const struct sd_control *control)
{
    return control->reproduction && control->reproduction->found;
}

static inline bool sd_is_over(struct sd_control *control)
{
    return sd_must_stop(control) || sd_has_reproduced(control);
}

#endif
