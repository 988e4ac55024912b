/* explore/explain/timeline.h: writes down a witness's events, call by call. */
#ifndef SD_EXPLORE_EXPLAIN_TIMELINE_H
#define SD_EXPLORE_EXPLAIN_TIMELINE_H

#include "explore/explain/witness.h"

void sd_timeline_build(const struct sd_witness *witness, struct sd_arena *arena,
                       struct sd_finding *finding);

/* The number under which the timeline shows the culprit. */
uint64_t sd_timeline_number(const struct sd_witness *witness, const struct sd_culprit *culprit);

#endif
