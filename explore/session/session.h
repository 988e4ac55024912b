/* explore/session/session.h: checks workloads one after another on one simulated machine.
 *
 * A workload keeps the frames of the stack that it shares with the one before, and is credited with
 * what they found and counted. */
#ifndef SD_EXPLORE_SESSION_SESSION_H
#define SD_EXPLORE_SESSION_SESSION_H

#include "explore/session/explorer.h"

struct sd_failed_call {
    size_t index; /* In the workload. */
    int error;
};

/* Of the last workload. */
struct sd_session_result {
    struct sd_totals totals;
    struct sd_failures failures;
    bool out_of_scope;
    bool cut_short;         /* A lasting failure kept its later calls from being checked. */
    size_t reached;         /* How many calls have begun. */
    const char *stopped_in; /* NULL, or where, as whoever ran the workload describes it. */
    SD_VEC(struct sd_failed_call) failed_calls;
    bool has_success; /* Of a call after the set-up, other than one that cannot fail. */
    bool has_effect;  /* As in a frame. */
    struct sd_arena texts;
};

struct sd_session {
    struct sd_target *target;
    struct sd_bound code;
    struct sd_control control;
    struct sd_stack stack;
    struct sd_explorer explorer;
    struct sd_failure_log failure_log; /* Of the stack's frames. */
    struct sd_diagnostics diagnostics;
    struct sd_threading *threading; /* NULL until a workload has threads. */
    bool skips_thread_crashes;
    struct sd_session_result result;

    struct sd_arena scratch;
    struct sd_pending spare_pending;
};

/* The session must not move afterwards. */
void sd_session_init(struct sd_session *session, struct sd_target *target);
void sd_session_free(struct sd_session *session);

/* Returns the machine to its state before the start. */
void sd_session_clear(struct sd_session *session);

void sd_session_check(struct sd_session *session, const struct sd_workload *workload);

/* Whether two runs of the workload, without crashes, issue the same events. */
bool sd_session_repeats(struct sd_session *session, const struct sd_workload *workload);

/* The first call of the workload that the code lacks, or NULL. */
const char *sd_session_lacks(const struct sd_session *session, const struct sd_workload *workload);

/* Why some outcome could not be judged, or NULL. */
const char *sd_session_trouble(const struct sd_session *session);

/* Counts the operations of the workload's last call that can fail, and leaves no useful result. */
struct sd_fallible_counts sd_session_count(struct sd_session *session, struct sd_workload workload);

#endif
