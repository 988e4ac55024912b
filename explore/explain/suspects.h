/* explore/explain/suspects.h: a finding's identity: the stores to blame, and the calls that led to
 * them. */
#ifndef SD_EXPLORE_EXPLAIN_SUSPECTS_H
#define SD_EXPLORE_EXPLAIN_SUSPECTS_H

#include "explore/subject/runner.h"

void sd_suspects_add_culprits(const struct sd_runner *runner, const struct sd_evidence *evidence,
                              struct sd_arena *arena, struct sd_finding *finding);

/* Adds the finding's other sources. If it has none, the problem stands for them. */
void sd_suspects_add_sources(const struct sd_problem *problem, struct sd_arena *arena,
                             struct sd_finding *finding);

/* How many frames of `site` lie within the innermost call that also makes `other`, or NULL. */
size_t sd_count_own_frames(const struct sd_call_site *site, const struct sd_call_site *other);

/* Whether a fence just before event `end` would make the store durable. */
bool sd_lacks_only_fence(const struct sd_event *events, size_t store, size_t end);

/* Whether `known`, which may stand for several failures, has the cause of `finding`. */
bool sd_share_a_cause(const struct sd_finding *known, const struct sd_finding *finding);

/* Adds to the suspects of `known` those of `finding`. */
void sd_suspects_merge(struct sd_finding *known, const struct sd_finding *finding,
                       struct sd_arena *arena);

#endif
