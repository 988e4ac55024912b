/* explore/run/mutate_events.h: drops each flush and fence that the port executes, one source line
 * at a time.
 */
#ifndef SD_EXPLORE_RUN_MUTATE_EVENTS_H
#define SD_EXPLORE_RUN_MUTATE_EVENTS_H

#include "explore/run/check.h"

/* Checks the port as it is, into `report`. If that finds nothing and finishes, it goes on to the
 * mutants. Free the report and mutants->items whatever the
 * result. */
enum sd_status sd_mutate(struct sd_target *target, const struct sd_subject *subject,
                         const struct sd_check *check, struct sd_arena *arena,
                         struct sd_report *report, struct sd_mutants *mutants,
                         struct sd_error *err);

/* Drops the flushes or fences of a mutant's finding again, for replay, and notes where their line
 * now is. It returns false if the port no longer has that line. */
bool sd_mutate_again(struct sd_target *target, struct sd_finding *finding, struct sd_arena *arena);

#endif
