/* explore/explain/examine.h: makes one symptom a part of the report: replays, shrinks and explains
 * it, and merges it with a part that has its cause. */
#ifndef SD_EXPLORE_EXPLAIN_EXAMINE_H
#define SD_EXPLORE_EXPLAIN_EXAMINE_H

#include "explore/explain/explain.h"
#include "explore/explain/findings.h"

/* Returns 1 + the index of the part that stands for the symptom, or 0. It shrinks the workload. */
size_t sd_examine(struct sd_gathering *gathering, const struct sd_symptom *symptom,
                  struct sd_workload *workload);

/* For a costly runner, once the parts are grouped. */
void sd_shrink_finding(const struct sd_gathering *gathering, struct sd_origin *origin,
                       struct sd_finding *finding);

bool sd_has_room(const struct sd_gathering *gathering); /* To explain one more in full. */

struct sd_explainer sd_explainer_of(const struct sd_gathering *gathering);

/* The runner's `prepare` and `finish`. */
void sd_prepare_to_explain(const struct sd_gathering *gathering, const struct sd_workload *workload,
                           const struct sd_symptom *symptom);
void sd_finish_explaining(const struct sd_gathering *gathering);

/* The caller frees the calls of both. */
struct sd_workload sd_copy_of_calls(const struct sd_workload *workload);
struct sd_workload sd_workload_of_symptom(const struct sd_gathering *gathering,
                                          const struct sd_symptom *symptom);

/* Adds the gap. Returns 0, which stands for no part. */
size_t sd_leave_unfinished(struct sd_report *report, const char *reason);

#endif
