/* explore/explain/grouping.h: decides which parts (oracle/parts.h) have one cause. */
#ifndef SD_EXPLORE_EXPLAIN_GROUPING_H
#define SD_EXPLORE_EXPLAIN_GROUPING_H

#include "explore/subject/subject.h"

/* Sets the `cause` of each of the report's parts to the index of the first that has it. */
void sd_group_parts(const struct sd_subject *subject, struct sd_report *report,
                    struct sd_arena *arena);

#endif
