/* subjects/pmem/findings.h: shrinks and explains the failures of a real program. */
#ifndef SD_SUBJECTS_PMEM_FINDINGS_H
#define SD_SUBJECTS_PMEM_FINDINGS_H

#include "explore/run/batch_results.h"
#include "subjects/pmem/run.h"

/* Of a process that fails with no crash. */
#define SD_CRASH_FREE_KEY UINT64_C(0)

/* ---- explain.c ---- */

enum {
    SD_PMEM_BLAME_SECONDS = 1 /* By which blaming may outlast shrinking, once time is up. */
};

struct sd_pmem_account {
    bool recurs;        /* Only then is there a finding. */
    bool is_blamed;     /* If not, the run's trouble says why. */
    bool is_from_start; /* The check fails on the pool as it was before the run. */
    bool is_further;    /* As in its witness. */
    const char *doubt;  /* A file whose unseen flushes or fences may rule the crash out. */
};

/* The reproduction has found its failure in the step that was crashed last, which `script` leads
 * up to. Afterwards the image shows the image. */
struct sd_pmem_account sd_pmem_explain(struct sd_pmem_run *run,
                                       struct sd_reproduction *reproduction, struct sd_words script,
                                       struct sd_arena *arena, struct sd_finding *finding);

/* The script's last process has failed. */
void sd_pmem_explain_exit(struct sd_pmem_run *run, struct sd_words script, struct sd_arena *arena,
                          struct sd_finding *finding);

/* ---- findings.c ---- */

/* Before the processes that it takes to show a failure again. A report's first finding is given
 * the time for that, even after a halt. */
void sd_pmem_prepare_finding(struct sd_pmem_run *run, const struct sd_report *report);

/* Adds a failure of the process that the run holds, or else a gap that says why not. Without a
 * witness, its step is searched for it. */
void sd_pmem_add_finding(struct sd_pmem_run *run, const struct sd_symptom *symptom,
                         const struct sd_pmem_witness *witness, struct sd_words script,
                         uint64_t count, struct sd_arena *arena, struct sd_report *report);

/* Whether the failure has the culprit lines of a stored finding, wherever they have moved. */
bool sd_pmem_is_stored(struct sd_pmem_run *run, const struct sd_symptom *symptom,
                       const struct sd_pmem_witness *witness, const struct sd_finding *stored);

/* Notes a failure that has made no finding. */
void sd_pmem_leave_unconfirmed(const struct sd_symptom *symptom, const char *why,
                               struct sd_arena *arena, struct sd_report *report);

/* Makes the scripts of the report's findings as short as it can. The run loses its process. */
void sd_pmem_shrink_findings(struct sd_pmem_run *run, struct sd_arena *arena,
                             struct sd_report *report);

#endif
