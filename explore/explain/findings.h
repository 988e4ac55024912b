/* explore/explain/findings.h: turns a run's symptoms into findings, one for each cause. */
#ifndef SD_EXPLORE_EXPLAIN_FINDINGS_H
#define SD_EXPLORE_EXPLAIN_FINDINGS_H

#include "explore/run/batch_results.h"
#include "explore/run/check.h"

/* Replays, shrinks and explains each symptom, and merges those with one cause (suspects.h). */
void sd_findings_gather(struct sd_target *target, const struct sd_check *check,
                        const struct sd_batch_results *results, struct sd_arena *arena,
                        struct sd_report *report);

/* The same, one symptom at a time, with the further ones last. */
struct sd_gathering {
    const struct sd_check *check;
    struct sd_arena *arena;
    struct sd_report *report;
    bool is_fuzzing;
    size_t explained; /* In full. */
    size_t left_out;
    bool hang_confirmed;
};

struct sd_gathering sd_findings_begin(const struct sd_check *check, struct sd_arena *arena,
                                      struct sd_report *report);

/* Whether the symptom is to be explained. If not, the report will be unfinished. */
bool sd_findings_admit(struct sd_gathering *gathering, const struct sd_symptom *symptom);

/* `count` runs have shown it. */
void sd_findings_add(struct sd_gathering *gathering, struct sd_target *target,
                     const struct sd_symptom *symptom, const struct sd_workload *workload,
                     uint64_t count);

/* Sorts the findings, and says what was left out. */
void sd_findings_end(const struct sd_gathering *gathering);

/* Returns 1 + the index of the report's finding that stands for this one. */
size_t sd_findings_merge(struct sd_report *report, struct sd_finding *finding,
                         struct sd_arena *arena);

/* How many of `count` failures to explain. Any others leave the report unfinished. */
size_t sd_findings_ration(size_t count, size_t limit, bool only_first, struct sd_arena *arena,
                          struct sd_report *report);

void sd_findings_sort(struct sd_report *report);

#endif
