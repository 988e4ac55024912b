/* explore/subject/runner.h: runs a subject's workloads, crashes them, and recovers. It has its
 * judge look at each outcome, so the search sees only problems.
 *
 * A function is optional only where its comment says so. Each takes `context` first. */
#ifndef SD_EXPLORE_SUBJECT_RUNNER_H
#define SD_EXPLORE_SUBJECT_RUNNER_H

#include "explore/crashes/totals.h"
#include "explore/subject/evidence.h"
#include "explore/subject/symptom.h"

#include <signal.h>

struct sd_diagnostics;

/* What the search asks of a worker. */
struct sd_worker_orders {
    const volatile sig_atomic_t *stop; /* Work ends as soon as it is nonzero. */
    struct sd_crash_tuning tuning;
    bool first;   /* One failure is enough. */
    bool replays; /* The workload is a trace's. */
    bool surveys; /* Note every flush and fence that runs. */

    /* A flag for each of the runner's blocks of code, to set once it has run. */
    bool *reached;
};

/* One workload to check. */
struct sd_job {
    const struct sd_workload *workload;
    uint64_t number; /* The source's. */
    bool is_variant; /* Background actions or errors were inserted. */
};

/* What came of a job. The runner is handed an empty one. Strings need last only until the next job.
 */
struct sd_job_result {
    struct sd_totals *totals; /* To add to. */
    struct sd_symptoms symptoms;
    const char *lack;       /* The workload is skipped for want of this. */
    bool cut_short;         /* A lasting failure kept its later calls from running. */
    bool is_undone;         /* It was stopped, or met trouble. The rest of the batch is left too. */
    const char *stopped_in; /* Optional: where, such as "call 3 of 8 in workload 1". */
};

/* What a worker has to say besides, after a batch. */
struct sd_worker_news {
    const struct sd_diagnostics *diagnostics; /* All since it began. May be NULL. */
    const char *limit; /* Why work is undone, or states are unaccounted for. May be NULL. */
    bool has_unjudged; /* Some states count as covered, but had no verdict. */
};

/* Of a candidate for a smaller workload. */
struct sd_attempt {
    bool fails;
    size_t call_count; /* If so: how many calls lead to the failure. */
    size_t effort;     /* What it has cost. SIZE_MAX ends the shrinking. */
};

enum sd_purpose {
    SD_TO_SHRINK,
    SD_TO_EXPLAIN
};

struct sd_runner {
    void *context;
    size_t block_count;   /* Of code, if it measures coverage. */
    size_t symptom_limit; /* How many it is worth explaining. */

    /* A run costs so much that symptoms are explained as they are, and only the findings shrunk. */
    bool is_costly;

    /* ---- The search: in a forked worker ---- */

    void (*start)(void *context, const struct sd_worker_orders *orders); /* Optional. */
    void (*retire)(void *context);                                       /* Optional. */

    /* Optional: the first call of the workload that it cannot make, or NULL. */
    const char *(*lacks)(void *context, const struct sd_workload *workload);

    /* Runs the workload, and recovers from the crash states of each call after the set-up. */
    void (*check)(void *context, struct sd_job job, struct sd_job_result *result);

    /* Optional: whether two runs without crashes issue the same events. */
    bool (*repeats)(void *context, const struct sd_workload *workload);

    /* For a source with `faults`: counts the operations of the last call, and checks nothing. */
    struct sd_fallible_counts (*count_fallible)(void *context, const struct sd_workload *workload);

    struct sd_worker_news (*end_batch)(void *context); /* Optional. */

    /* ---- Shrinking and explaining: in the parent ---- */

    /* Optional: the calls that follow are for this symptom, which the workload shows. */
    void (*prepare)(void *context, enum sd_purpose purpose, const struct sd_workload *workload,
                    const struct sd_symptom *symptom);

    /* Whether the workload fails with this key. */
    struct sd_attempt (*attempt)(void *context, const struct sd_workload *workload, uint64_t key);

    /* Optional: the key of a failure like `problem`, of a crash just as a step of the workload's
     * checked calls has returned. 0 if there is none. */
    uint64_t (*fails_on_return)(void *context, const struct sd_workload *workload,
                                const struct sd_problem *problem);

    /* Optional: the gap to report for a symptom that has not recurred. With NULL, it is a finding
     * of nondeterminism. */
    const char *(*excuse)(void *context, const struct sd_symptom *symptom, struct sd_arena *arena);

    /* Runs the workload up to the failure, sees that it recurs, and fills in the zeroed evidence.
     * The functions below apply from then until `release`, which follows whatever the result. */
    bool (*reproduce)(void *context, const struct sd_workload *workload,
                      const struct sd_symptom *symptom, struct sd_arena *arena,
                      struct sd_evidence *evidence);
    void (*release)(void *context); /* Optional. */

    /* Recovers from a neighbour of the evidence's crash state, and judges the outcome. With `keeps`
     * it is the state that the finding shows, and only then is the problem's text used. */
    struct sd_problem (*recover)(void *context, const struct sd_cut *cut, bool keeps);

    /* Optional: how the kept outcome differs from that of the last recovery, or NULL. */
    const char *(*contrast)(void *context, struct sd_arena *arena);

    /* Optional: the blame is settled, and nothing is worded yet. It may recover, and may withdraw
     * culprits. */
    void (*review)(void *context, struct sd_evidence *evidence);

    /* The line of a frame of an event's call site. */
    struct sd_location (*locate)(void *context, uint32_t frame, struct sd_arena *arena);

    /* Optional: the stack with the frames that tell a culprit from others, innermost first. `other`
     * is a culprit of the opposite kind, or NULL. Without it, its line alone does. */
    struct sd_call_site (*own_frames)(void *context, const struct sd_call_site *site,
                                      const struct sd_call_site *other);

    /* ---- Its words for the finding ---- */

    /* Appends the timeline's spans, oldest first. */
    void (*outline)(void *context, const struct sd_evidence *evidence, struct sd_arena *arena,
                    struct sd_spans *spans);

    /* Optional: what the event of this span stores to, or "". */
    const char *(*label)(void *context, const struct sd_span *span, size_t event,
                         struct sd_arena *arena);

    /* Optional: tells a store's target and changes in the program's words, as far as it can. */
    void (*name_store)(void *context, const struct sd_span *span, size_t event,
                       struct sd_arena *arena, struct sd_shown_event *shown);

    /* Optional: adds a culprit's callers, and may show the event at a more telling line. */
    void (*attribute)(void *context, const struct sd_evidence *evidence, const struct sd_span *span,
                      size_t event, struct sd_arena *arena, struct sd_shown_event *shown);

    /* Optional: changes the finding's sources and suspects, which are those of the culprits. */
    void (*blame)(void *context, struct sd_evidence *evidence, struct sd_arena *arena,
                  struct sd_finding *finding);

    /* Optional: the finding is whole, with a plain summary. Adds the outcomes, and rewords the
     * rest as it likes. */
    void (*describe)(void *context, struct sd_evidence *evidence, struct sd_arena *arena,
                     struct sd_finding *finding);

    /* Optional: adds the recovery lanes. Only `release` may follow. */
    void (*follow)(void *context, const struct sd_evidence *evidence, struct sd_arena *arena,
                   struct sd_finding *finding);

    /* Optional, after `release`: a cure that it has tried, or NULL. It may note the cure among the
     * finding's clues. A finding that is not kept gets no such call. */
    const char *(*suggest)(void *context, const struct sd_workload *workload,
                           struct sd_finding *finding, struct sd_arena *arena);

    void (*finish)(void *context); /* Optional: no more symptoms follow, for now. */
};

#endif
