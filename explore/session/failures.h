/* explore/session/failures.h: the failures that a search has met.
 *
 * A step records the first failure of each *look*: a kind, a shape and the place of the fault. Two
 * bugs can look alike, so it also records a *further* failure for each cause (causes.h). Their keys
 * differ, and a reproduction may be for either.
 *
 * A problem that `is_later` is remote evidence, so it must hide nothing more direct. It is a
 * further failure, recorded once for each look, and the search goes on as if it had passed. */
#ifndef SD_EXPLORE_SESSION_FAILURES_H
#define SD_EXPLORE_SESSION_FAILURES_H

#include "explore/crashes/causes.h"
#include "explore/subject/symptom.h"

struct sd_failure {
    uint64_t key; /* Equal for failures that probably have one cause. */
    struct sd_problem problem;
    size_t call_count; /* How many of the workload's calls lead to it. */
    bool is_further;   /* Not simply a step's first of its look: it matters if its cause is new. */
    bool is_blameless; /* As in a symptom. */
    bool is_passed;    /* It, or one before it, outlasts its call, and the workload has gone on. */
    bool stays;        /* It outlasts its call, and no store's durability ends it. */
};

struct sd_symptom sd_symptom_of(const struct sd_failure *failure);

struct sd_failures {
    struct sd_failure *items;
    size_t count;
    size_t capacity;
};

/* Adds it, with its text copied to the arena, unless one has its key. */
void sd_failures_add_new(struct sd_failures *failures, struct sd_failure failure,
                         struct sd_arena *arena);

/* Of a problem in a step that makes this call. `crash` is NULL if there was none. */
uint64_t sd_key_of_look(const struct sd_problem *problem, enum sd_op op,
                        const struct sd_crash *crash);
uint64_t sd_key_of_cause(const struct sd_sample *sample, const char *call_name,
                         const struct sd_crash *crash);

/* The failures of one step after another. Lowering `all.count` forgets the latest. */
struct sd_failure_log {
    struct sd_failures all;

    /* Of the step being checked. */
    size_t step_start; /* The index of its first failure. */
    enum sd_op op;
    size_t call_count;
};

void sd_failure_log_begin_step(struct sd_failure_log *log, enum sd_op op, size_t call_count);

/* Records it, with its text copied to the arena, unless the step has one that stands for it.
 * Returns the one that does, but with this problem. */
struct sd_failure sd_failure_log_record(struct sd_failure_log *log, struct sd_failure failure,
                                        struct sd_arena *arena);

static inline bool sd_step_has_failed(const struct sd_failure_log *log)
{
    return log->all.count > log->step_start;
}

/* Whether one of the failures from `first` to just before `end` is not a later one. */
bool sd_has_direct_failure(const struct sd_failure_log *log, size_t first, size_t end);

/* Whether the workload has gone on past a failure. */
bool sd_failure_log_has_passed(const struct sd_failure_log *log);

/* Notes that the step's failures of this look stay. */
void sd_failure_log_mark_staying(struct sd_failure_log *log, const struct sd_problem *problem);

/* Whether a failure of this look stays from an earlier step. */
bool sd_failure_log_repeats(const struct sd_failure_log *log, const struct sd_problem *problem);

/* The workload goes on after the step. It thus passes the failures that stay, and if `is_mended`
 * the others. */
void sd_failure_log_go_on(struct sd_failure_log *log, bool is_mended);

#endif
