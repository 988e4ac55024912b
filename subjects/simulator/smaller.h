/* subjects/simulator/smaller.h: the smaller workloads of one that is made of file-system calls.
 * Each is stamped afresh, so it also fails when a user copies its text into a file. */
#ifndef SD_SUBJECTS_SIMULATOR_SMALLER_H
#define SD_SUBJECTS_SIMULATOR_SMALLER_H

#include "explore/subject/source.h"

/* Runs of calls and pairs of them go, and descriptors give way to paths. */
struct sd_shrinking sd_smaller_calls(const struct sd_workload *workload,
                                     const struct sd_symptom *symptom);

#endif
