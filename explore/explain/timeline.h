/* explore/explain/timeline.h: writes down the events that lead to a failure, and their fates. The
 * runner divides them into spans, and has the words for those. */
#ifndef SD_EXPLORE_EXPLAIN_TIMELINE_H
#define SD_EXPLORE_EXPLAIN_TIMELINE_H

#include "explore/subject/runner.h"

void sd_timeline_write(const struct sd_runner *runner, const struct sd_evidence *evidence,
                       struct sd_arena *arena, struct sd_finding *finding);

#endif
