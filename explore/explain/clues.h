/* explore/explain/clues.h: notes what one failure says of its cause, for grouping.h to compare. */
#ifndef SD_EXPLORE_EXPLAIN_CLUES_H
#define SD_EXPLORE_EXPLAIN_CLUES_H

#include "explore/subject/runner.h"

/* The call stacks of a run's stores and flushes, up to its crash. */
struct sd_run_sites {
    struct sd_call_site *items; /* Each once. */
    size_t count;
    const struct sd_call_site *early; /* Of a culprit that overtakes a lost store, or NULL. */
};

/* From the finding's suspects, while those are still of one failure. */
void sd_clues_take_culprits(struct sd_finding *finding);

/* Adds the clues that take the run. The result lies in the arena. */
struct sd_run_sites sd_clues_take_run(const struct sd_runner *runner,
                                      const struct sd_evidence *evidence, struct sd_arena *arena,
                                      struct sd_clues *clues);

/* Where in the code an event of the run has its own place: its line, and as many callers as it
 * takes to get out of the helpers and drivers that it shares with other events. */
struct sd_suspect sd_place_in_run(const struct sd_runner *runner, const struct sd_run_sites *sites,
                                  const struct sd_call_site *site, struct sd_arena *arena);

#endif
