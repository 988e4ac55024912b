/* subjects/pmem/subject.h: a real program with a mapped pool, as a subject of the search.
 *
 * Its source is one recorded process, whose steps are the workloads: start-up, and then each
 * command line. Its runner starts real processes, and its judge is a command or the observed
 * output. */
#ifndef SD_SUBJECTS_PMEM_SUBJECT_H
#define SD_SUBJECTS_PMEM_SUBJECT_H

#include "explore/fuzz/campaign.h"
#include "subjects/pmem/run.h"

enum {
    SD_PMEM_BUDGET = 100,
    SD_PMEM_FUZZING_BUDGET = 6
};

/* Fills in what settings say of a program and of the model that it names. */
enum sd_status sd_pmem_describe(struct sd_settings *settings, const struct sd_pmem_program *program,
                                struct sd_error *err);

/* The run holds its process. A replay crashes only the last step, and only then may the process
 * have failed. Free the report whatever the result. */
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

/* Why the run's process cannot be checked, or NULL. */
const char *sd_pmem_why_uncheckable(const struct sd_pmem_run *run, struct sd_arena *arena);

#endif
