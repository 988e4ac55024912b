/* explore/subject/judge.h: is this outcome allowed?
 *
 * An *outcome* is what the subject shows when it is looked at, as after a recovery. The *reference*
 * is what Sundew knows of the steps so far. Their types are the subject's own: the search only
 * hands them from the runner to the judge. */
#ifndef SD_EXPLORE_SUBJECT_JUDGE_H
#define SD_EXPLORE_SUBJECT_JUDGE_H

#include "explore/crashes/crash.h"

#include <signal.h>

enum sd_occasion {
    SD_WHILE_RUNNING,
    SD_AFTER_RESTART, /* A clean one. */
    SD_CRASH_WITHIN_STEP,
    SD_CRASH_AFTER_STEP
};

/* Where a workload stands when an outcome is taken. */
struct sd_position {
    enum sd_occasion occasion;
    const void *reference;             /* As the latest step has left it. */
    const struct sd_call *call;        /* That the step is part of. */
    bool is_last_step;                 /* Of that call. */
    bool is_later_step;                /* The checker's, after a recovery. */
    size_t later_crashes;              /* Those in recovery. Only `show` is told. */
    bool is_thorough;                  /* The workload ends here, so no check may take a sample. */
    const volatile sig_atomic_t *stop; /* Unless NULL, slow work ends once it is nonzero. */
};

static inline bool sd_is_crash(enum sd_occasion occasion)
{
    return occasion == SD_CRASH_WITHIN_STEP || occasion == SD_CRASH_AFTER_STEP;
}

/* The live states of a crash, from all of which recovery has taken one path. */
struct sd_class {
    struct sd_crash *crash;
    struct sd_calls calls; /* Those that have begun. An event's `call` counts them from 1. */
    size_t first_event;    /* Of the last. */
    bool is_over_budget;   /* The judge sets this if it has left some of the states out. */
};

/* Which failures are one finding. */
enum sd_grouping {
    SD_BY_CAUSE, /* Those that lose the same stores, or look alike at one place in the code. */
    SD_BY_KIND   /* Those of one kind, since the code that stores is not to blame. */
};

/* `state` is the subject's own. */
struct sd_judge {
    /* If the outcome holds undecided bytes, `space` has their values, and a problem narrows it to
     * states that show it. Otherwise `space` is NULL. */
    struct sd_problem (*judge)(void *state, const struct sd_position *position, const void *outcome,
                               struct sd_space *space, struct sd_arena *arena);

    /* Whether the step's return rules out something that a crash could leave before it. */
    bool (*promises)(void *state, const void *reference, const struct sd_call *step);

    enum sd_grouping grouping;

    /* The rest is optional. */

    /* Stands in for `judge` where that cannot take undecided bytes: it makes the class's outcomes
     * one by one, and narrows the space to the one that fails. */
    struct sd_problem (*judge_each)(void *state, const struct sd_position *position,
                                    const void *outcome, struct sd_class *class,
                                    struct sd_arena *arena);

    /* Words for what sets the outcome apart from another, or NULL. */
    const char *(*contrast)(void *state, const void *outcome, const void *other,
                            struct sd_arena *arena);

    /* Adds to the finding what was allowed, and what was found. */
    void (*show)(void *state, const struct sd_position *position, const void *outcome,
                 struct sd_finding *finding, struct sd_arena *arena);

    /* Why some outcome could not be judged, or NULL. */
    const char *(*trouble)(const void *state);

    /* What a crash point that is over its budget has had tried, or NULL for the usual words.
     * `is_in_recovery`: the budget has gone on the choices of recovery, not of `judge_each`. */
    const char *(*describe_shortfall)(const struct sd_settings *settings, bool is_in_recovery,
                                      struct sd_arena *arena);

    bool is_dear; /* One outcome takes far longer to judge than to recover. */
};

#endif
