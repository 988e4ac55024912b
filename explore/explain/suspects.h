/* explore/explain/suspects.h: a finding's identity: the stores to blame, and the calls that led to
 * them. */
#ifndef SD_EXPLORE_EXPLAIN_SUSPECTS_H
#define SD_EXPLORE_EXPLAIN_SUSPECTS_H

#include "explore/subject/runner.h"
#include "oracle/parts.h"

void sd_suspects_add_culprits(const struct sd_runner *runner, const struct sd_evidence *evidence,
                              struct sd_arena *arena, struct sd_finding *finding);

/* Adds the finding's other sources. If it has none, the problem stands for them. */
void sd_suspects_add_sources(const struct sd_problem *problem, struct sd_arena *arena,
                             struct sd_finding *finding);

/* How many of the innermost frames of `site` all the stores share. 0 if no stack parts from it. */
size_t sd_count_driver_frames(const struct sd_event *events, size_t count,
                              const struct sd_call_site *site);

size_t sd_count_frames(const struct sd_call_site *site);

/* How many frames of `site` lie within the innermost call that also makes `other`, or NULL. */
size_t sd_count_own_frames(const struct sd_call_site *site, const struct sd_call_site *other);

/* Whether a fence just before event `end` would make the store durable. */
bool sd_lacks_only_fence(const struct sd_event *events, size_t store, size_t end);

/* As a runner's `own_frames`, whether or not it has that. */
struct sd_call_site sd_frames_of(const struct sd_runner *runner, const struct sd_call_site *site,
                                 const struct sd_call_site *other);

/* The lines of the frames that have one. */
struct sd_suspect sd_suspect_of(const struct sd_runner *runner, const struct sd_call_site *frames,
                                struct sd_arena *arena);

/* Whether they have the same sources, whoever calls those. */
bool sd_have_same_sources(const struct sd_finding *a, const struct sd_finding *b);

/* Whether it breaks a contract with no store lost and no fault. Its sources then say only where
 * the call commits, which is the same for any such bug. */
bool sd_blames_only_commit(const struct sd_finding *finding);

/* Whether `finding` belongs to the part `known`, which may stand for several failures. */
bool sd_share_a_cause(const struct sd_finding *known, const struct sd_finding *finding);

/* Adds to the suspects of `known` those of `finding`. */
void sd_suspects_merge(struct sd_finding *known, const struct sd_finding *finding,
                       struct sd_arena *arena);

#endif
