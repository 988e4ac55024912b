/* explore/findings.h: turns a run's symptoms into findings, one for each cause. */
#ifndef SD_EXPLORE_FINDINGS_H
#define SD_EXPLORE_FINDINGS_H

#include "explore/check.h"
#include "explore/tally.h"

/* Replays, shrinks and explains each symptom, and merges those of one kind with the same culprits.
 */
void sd_findings_gather(struct sd_target *target, const struct sd_check *check,
                        const struct sd_tally *tally, struct sd_arena *arena,
                        struct sd_report *report);

/* The same for one symptom, which `count` runs have shown. Returns the finding that stands for it,
 * or NULL. Sort the findings after the last. */
struct sd_finding *sd_findings_add(struct sd_target *target, const struct sd_symptom *symptom,
                                   const struct sd_workload *workload, uint64_t count,
                                   struct sd_arena *arena, struct sd_report *report);

/* Returns 1 + the index of the report's finding that stands for this one. */
size_t sd_findings_merge(struct sd_report *report, struct sd_finding *finding,
                         struct sd_arena *arena);

/* How many of `count` failures to explain. Any others leave the report unfinished. */
size_t sd_findings_ration(size_t count, size_t limit, bool only_first, struct sd_arena *arena,
                          struct sd_report *report);

void sd_findings_sort(struct sd_report *report);

#endif
