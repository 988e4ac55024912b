/* explore/explain/shrink.h: the fewest calls that still fail in the same way. */
#ifndef SD_EXPLORE_EXPLAIN_SHRINK_H
#define SD_EXPLORE_EXPLAIN_SHRINK_H

#include "explore/session/session.h"

/* Whether the workload shows the failure. If so, it is cut after the call that does. */
bool sd_workload_shows(struct sd_session *session, struct sd_workload *workload, uint64_t key);

/* The workload must show the failure. Each candidate is stamped afresh, so the result also fails
 * when a user copies its text into a file. */
void sd_shrink(struct sd_session *session, struct sd_workload *workload, uint64_t key);

#endif
