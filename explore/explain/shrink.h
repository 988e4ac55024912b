/* explore/explain/shrink.h: makes a failing workload smaller, greedily. The source says which
 * smaller ones there are, and the runner whether one still fails. */
#ifndef SD_EXPLORE_EXPLAIN_SHRINK_H
#define SD_EXPLORE_EXPLAIN_SHRINK_H

#include "explore/subject/subject.h"

/* Whether the workload shows the failure. If so, it is cut after the call that does. */
bool sd_workload_shows(const struct sd_runner *runner, struct sd_workload *workload, uint64_t key);

/* The workload must show the symptom. True if a smaller one has taken its place. */
bool sd_shrink(const struct sd_subject *subject, struct sd_workload *workload,
               const struct sd_symptom *symptom);

#endif
