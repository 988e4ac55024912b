/* subjects/pmem/runner.h: how the search runs a real program, and brings a failure about again. */
#ifndef SD_SUBJECTS_PMEM_RUNNER_H
#define SD_SUBJECTS_PMEM_RUNNER_H

#include "explore/subject/subject.h"
#include "sim/record/pmem/unseen.h"
#include "subjects/pmem/run.h"

/* Of a process that fails with no crash. */
#define SD_CRASH_FREE_KEY UINT64_C(0)

/* The context of the source and of the runner. */
struct sd_pmem_runner {
    struct sd_pmem_run *run;
    size_t first_step; /* That of workload 0. */
    uint64_t budget;   /* As in the settings, where shrinking lowers it. */
    bool has_finding;
    bool is_shrinking;      /* The first explanations are over. */
    struct sd_words script; /* The workload that was run last. */
    struct sd_unseen unseen;
    size_t searched_locations; /* How many there were when `unseen` was found. */

    /* Of the failure that is reproduced. */
    struct sd_evidence *evidence;
    struct sd_pmem_witness witness;
    struct sd_recorded_run recoveries[SD_CRASH_LIMIT - 1]; /* Those that a crash cuts. */
    SD_VEC(size_t) unlogged; /* The stores outside their transaction's log that matter. */
    bool is_from_start;      /* The check fails on the pool as it was before the run. */
    bool is_unblamed;        /* Trouble has cut the blame short. */
    struct sd_arena arena;
};

/* What the crash of this depth cuts. */
static inline const struct sd_recording *sd_pmem_recording(const struct sd_pmem_runner *runner,
                                                           unsigned depth)
{
    return depth ? &runner->recoveries[depth - 1].recording : &runner->run->recorded.recording;
}

/* ---- subject.c ---- */

/* Set the runner's first two members, and free it afterwards. */
struct sd_subject sd_pmem_bind(struct sd_pmem_runner *runner);

/* Appends each line as a call. */
void sd_pmem_workload_of(struct sd_words script, struct sd_workload *workload);

/* ---- runner.c ---- */

struct sd_runner sd_pmem_runner_of(struct sd_pmem_runner *runner);
void sd_pmem_runner_free(struct sd_pmem_runner *runner);

/* ---- unlogged.c ---- */

/* Fills in `unlogged`, once the culprits are known. */
void sd_pmem_find_unlogged(struct sd_pmem_runner *runner);

/* ---- words.c ---- */

/* The selected step's title, in quotes if it is a command. */
const char *sd_pmem_quote_step(const struct sd_pmem_run *run, struct sd_arena *arena);

/* Sets the functions with which the runner words a finding. */
void sd_pmem_add_words(struct sd_runner *runner);

/* ---- verdict.c ---- */

const char *sd_pmem_describe_medium(const struct sd_pmem_program *program);

/* Adds the assumptions, limits and warnings. */
void sd_pmem_annotate(struct sd_pmem_run *run, const struct sd_diagnostics *diagnostics,
                      struct sd_arena *arena, struct sd_report *report);

/* Makes a report that would pass incomplete, if no crash could have failed. */
void sd_pmem_doubt_pass(struct sd_pmem_run *run, struct sd_report *report);

/* The subject's `conclude`. */
void sd_pmem_conclude(void *context, const struct sd_search_summary *summary,
                      struct sd_arena *arena, struct sd_report *report);

#endif
