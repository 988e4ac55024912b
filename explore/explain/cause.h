/* explore/explain/cause.h: tells the kind of a failure's cause, by trying the states in which
 * nothing is lost. Those are what is left once every order is enforced. */
#ifndef SD_EXPLORE_EXPLAIN_CAUSE_H
#define SD_EXPLORE_EXPLAIN_CAUSE_H

#include "explore/subject/runner.h"

struct sd_diagnosis {
    enum sd_cause_kind kind;
    const char *note; /* What was tested, or NULL. */
};

/* The evidence has a crash and its culprits, and gets its neighbour. All goes to the arena. */
struct sd_diagnosis sd_diagnose(const struct sd_runner *runner, const struct sd_workload *workload,
                                struct sd_evidence *evidence, struct sd_arena *arena);

/* Of a failure once a call has returned: whether the call was to be durable by then. Under some
 * contracts it may have promised nothing. */
bool sd_is_broken_promise(const struct sd_problem *problem, const struct sd_settings *settings);

#endif
