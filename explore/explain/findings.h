/* explore/explain/findings.h: turns a run's symptoms into findings, one for each cause.
 *
 * Each symptom is replayed, shrunk and explained. Those that blame the same stores and look alike
 * make one part (suspects.h), and the parts that have one cause make a finding (grouping.h). Until
 * the end, the report holds the parts. */
#ifndef SD_EXPLORE_EXPLAIN_FINDINGS_H
#define SD_EXPLORE_EXPLAIN_FINDINGS_H

#include "explore/subject/subject.h"

/* What a finding was made from. */
struct sd_origin {
    struct sd_symptom symptom;
    struct sd_workload workload;
};

/* A symptom that has needs, and what came of it. */
struct sd_precedent {
    struct sd_symptom symptom;
    size_t position; /* 1 + the index of its part. */
};

/* Says whether the parts so far are all known, so that the search is to go on. */
struct sd_screen {
    bool (*passes)(const void *context, const struct sd_report *report);
    const void *context;
};

struct sd_gathering {
    const struct sd_subject *subject;
    struct sd_arena *arena;
    struct sd_report *report;

    /* As in struct sd_check. */
    bool first;
    bool has_baseline;
    const struct sd_finding *replayed;
    struct sd_screen screen;

    bool is_fuzzing;

    /* Optional: stands in for sd_shrink, unless the runner is costly. */
    void (*shrink)(const struct sd_gathering *gathering, struct sd_workload *workload,
                   const struct sd_symptom *symptom);
    const void *shrink_context;

    size_t explained; /* In full. */
    size_t left_out;
    bool is_grouped;
    bool has_new;             /* The screen has stopped a part, and no more are explained. */
    SD_VEC(size_t) positions; /* By symptom: 1 + the index of its part, or 0. */
    SD_VEC(struct sd_precedent) precedents;
    SD_VEC(struct sd_origin) origins; /* By finding, if the runner is costly. */
};

/* While the search goes on. The list may only have grown since the last call. */
void sd_findings_add_new(struct sd_gathering *gathering, const struct sd_symptom *symptoms,
                         size_t count);

/* Symptoms of the source's workloads, once it is over. Returns for each 1 + the index of the part
 * that is to keep the count of its finding, or 0. */
const size_t *sd_findings_add_all(struct sd_gathering *gathering, const struct sd_symptom *symptoms,
                                  size_t count);

/* Or one at a time, with the further ones last. This says whether the symptom is to be explained.
 * If not, the report will be unfinished. */
bool sd_findings_admit(struct sd_gathering *gathering, const struct sd_symptom *symptom);

/* `count` runs have shown it. The workload's strings must last until the end. */
void sd_findings_add(struct sd_gathering *gathering, const struct sd_symptom *symptom,
                     const struct sd_workload *workload, uint64_t count);

/* Joins and sorts the findings, and says what was left out. Call it whatever has happened. */
void sd_findings_end(struct sd_gathering *gathering);

#endif
