/* explore/session/explorer.h: crashes the top frame of a stack, recovers the code, has the outcomes
 * judged, and records those that fail. */
#ifndef SD_EXPLORE_SESSION_EXPLORER_H
#define SD_EXPLORE_SESSION_EXPLORER_H

#include "explore/session/control.h"
#include "explore/session/stack.h"

/* Where a crash line goes on from. */
struct sd_resumption {
    struct sd_cut cut;
    size_t store_count; /* Of the crashed call, before the cut. */
};

/* What an explorer borrows. */
struct sd_explorer_inputs {
    const struct sd_target *target;
    const struct sd_bound *code;
    struct sd_stack *stack;
    struct sd_failure_log *failures;
    struct sd_diagnostics *diagnostics;
    struct sd_control *control;
};

struct sd_explorer {
    struct sd_explorer_inputs in;
    struct sd_crasher crasher; /* Its context is the explorer. */
    struct sd_causes causes;
    const struct sd_thread_history *history; /* Of the top frame, if that is of threads. */
    bool is_thorough;                        /* As in a position. */
    bool surveys;                            /* Also note the flushes and fences of recoveries. */
    bool has_repeated; /* A failure that stays has recurred, and so may hide others. */

    /* For a crash line that follows: keep states of each class that passes. */
    bool collects;
    SD_VEC(struct sd_resumption) resumptions;

    struct sd_mark shown[SD_CRASH_LIMIT];
    size_t shown_count;
    bool took_new_path; /* The last recovery, by the guide's word. */
    struct sd_log survey_log;
    struct sd_arena scratch;
};

extern const struct sd_recovery sd_port_recovery;

/* The explorer must not move afterwards. */
void sd_explorer_init(struct sd_explorer *explorer, struct sd_explorer_inputs inputs);
void sd_explorer_free(struct sd_explorer *explorer);

/* Of the top frame's last step. */
struct sd_position sd_explorer_position(const struct sd_explorer *explorer,
                                        enum sd_occasion occasion);

/* Of a crash within that step, or at its end. But once a crash has struck a later step, of that. */
struct sd_position sd_explorer_crash_position(const struct sd_explorer *explorer, bool at_end);

/* Both are of such a crash, and as in the harness and the judge. */
const void *sd_explorer_recover(const struct sd_explorer *explorer, bool at_end,
                                enum sd_depth depth, struct sd_log *log, struct sd_arena *arena);
struct sd_problem sd_explorer_judge(const struct sd_explorer *explorer, const void *outcome,
                                    bool at_end, struct sd_space *space, struct sd_arena *arena);

/* ---- Failures: triage.c ---- */

/* `crash` is NULL if there was none. */
uint64_t sd_explorer_key(const struct sd_explorer *explorer, const struct sd_problem *problem,
                         const struct sd_crash *crash);

/* Records a problem of the top frame that takes no crash. */
void sd_explorer_fail(struct sd_explorer *explorer, const struct sd_problem *problem);

/* Records one of the crash's live states, and finds its cause. A later one may pass. */
enum sd_reaction sd_explorer_fail_in(struct sd_explorer *explorer, const struct sd_problem *problem,
                                     struct sd_crash *crash);

/* After a step's crashes: lets the workload go on past failures that outlast the step. */
void sd_explorer_pass_failures(struct sd_explorer *explorer);

#endif
