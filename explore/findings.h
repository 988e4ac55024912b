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

#endif
