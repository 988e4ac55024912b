/* explore/explain/early.h: tries whether a store that comes too early is behind another failure. */
#ifndef SD_EXPLORE_EXPLAIN_EARLY_H
#define SD_EXPLORE_EXPLAIN_EARLY_H

#include "explore/subject/runner.h"

/* Whether the part's crash state passes once the failing call's `store` is taken out of it, as if
 * the port made it later. False too if the store is a commit point, since any failure that follows
 * needs that. The part must show an outcome, so that its runner can contrast two. */
bool sd_needs_early_store(const struct sd_runner *runner, const struct sd_finding *part,
                          const struct sd_suspect *store, struct sd_arena *arena);

#endif
