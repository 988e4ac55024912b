/* explore/explain/changed_bytes.h: tells by their positions the changes that have no name. */
#ifndef SD_EXPLORE_EXPLAIN_CHANGED_BYTES_H
#define SD_EXPLORE_EXPLAIN_CHANGED_BYTES_H

#include "explore/crashes/cut.h"
#include "oracle/finding.h"

/* Adds to the store's named changes the runs of other bytes that it changes, and marks what the
 * cut loses. It keeps a few: first the lost ones, and fields before runs. `cut` may be NULL. */
void sd_complete_changes(const struct sd_event *events, size_t index, const struct sd_cut *cut,
                         struct sd_arena *arena, struct sd_shown_event *shown);

#endif
