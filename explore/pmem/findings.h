/* explore/pmem/findings.h: shrinks and explains the failures of a real program. */
#ifndef SD_EXPLORE_PMEM_FINDINGS_H
#define SD_EXPLORE_PMEM_FINDINGS_H

#include "explore/pmem/run.h"
#include "explore/tally.h"

/* Of a process that fails with no crash. */
#define SD_CRASH_FREE_KEY UINT64_C(0)

/* ---- explain.c ---- */

/* The hunt has found its failure in the chapter that was crashed last. False if that does not
 * recur. `script` leads up to that chapter. Afterwards the canvas shows the image. */
bool sd_pmem_explain(struct sd_pmem_run *run, struct sd_hunt *hunt, struct sd_words script,
                     struct sd_arena *arena, struct sd_finding *finding);

/* The script's last process has failed. */
void sd_pmem_explain_exit(struct sd_pmem_run *run, struct sd_words script, struct sd_arena *arena,
                          struct sd_finding *finding);

/* ---- findings.c ---- */

/* Adds a failure of the process that the run holds. False if it does not recur. */
bool sd_pmem_add_finding(struct sd_pmem_run *run, const struct sd_symptom *symptom,
                         struct sd_words script, uint64_t count, struct sd_arena *arena,
                         struct sd_report *report);

/* Makes the scripts of the report's findings as short as it can. The run loses its process. */
void sd_pmem_shrink_findings(struct sd_pmem_run *run, struct sd_arena *arena,
                             struct sd_report *report);

#endif
