/* subjects/pmem/check.h: checks every step of one run of a real program, and gives the verdict.
 */
#ifndef SD_SUBJECTS_PMEM_CHECK_H
#define SD_SUBJECTS_PMEM_CHECK_H

#include "explore/fuzz/campaign.h"
#include "subjects/pmem/run.h"

enum {
    SD_PMEM_BUDGET = 100,
    SD_PMEM_FUZZING_BUDGET = 6,
    SD_PMEM_SYMPTOM_LIMIT = 64
};

/* Fills in what settings say of a program and of the model that it names. */
enum sd_status sd_pmem_describe(struct sd_settings *settings, const struct sd_pmem_program *program,
                                struct sd_error *err);

/* The run holds a process that has succeeded. Of `check`, the plan does not apply; a replay crashes
 * only the last step. Free the report whatever the result. */
enum sd_status sd_pmem_check(struct sd_pmem_run *run, const struct sd_check *check,
                             struct sd_arena *arena, struct sd_report *report,
                             struct sd_error *err);

/* The same for the program's commands and their mutants, all on copies of the pool. */
enum sd_status sd_pmem_fuzz(struct sd_pmem_run *run, const struct sd_fuzz *fuzz,
                            struct sd_words dictionary, struct sd_arena *arena,
                            struct sd_report *report, struct sd_error *err);

/* The report of a run that was halted before any crash was tried. */
void sd_pmem_report_halt(struct sd_pmem_run *run, const char *when, struct sd_arena *arena,
                         struct sd_report *report);

/* Makes a report that would pass incomplete, if no crash could have failed. */
void sd_pmem_doubt_pass(struct sd_pmem_run *run, struct sd_report *report);

/* Adds the assumptions, limits and warnings. */
void sd_pmem_annotate(struct sd_pmem_run *run, const struct sd_diagnostics *diagnostics,
                      struct sd_arena *arena, struct sd_report *report);

/* Why the run's process cannot be checked, or NULL. */
const char *sd_pmem_why_uncheckable(const struct sd_pmem_run *run, struct sd_arena *arena);

#endif
