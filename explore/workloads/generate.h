/* explore/workloads/generate.h: turns a sequence of a bound's operations into a workload.
 *
 * Before each of ACE's core operations come the calls that it depends on. Like ACE, the generator
 * tracks files by name and imperfectly, so some calls fail; their errors are then compared. */
#ifndef SD_EXPLORE_WORKLOADS_GENERATE_H
#define SD_EXPLORE_WORKLOADS_GENERATE_H

#include "models/formats/bounds.h"

/* Appends to the workload. Returns the index of the call at which the last operation proper begins.
 */
size_t sd_generate(const struct sd_operation *const *operations, size_t count,
                   struct sd_arena *arena, struct sd_workload *workload);

/* The last `thread_count` operations each get a thread, and their dependencies join the set-up.
 * Order means nothing among those, so one that the bound lists before its predecessor instead runs
 * on the first thread's CPU. */
void sd_generate_threads(const struct sd_operation *const *operations, size_t count,
                         size_t thread_count, struct sd_arena *arena, struct sd_workload *workload);

#endif
