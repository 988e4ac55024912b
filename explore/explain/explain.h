/* explore/explain/explain.h: makes a finding of one failure. Every word derives from the run. */
#ifndef SD_EXPLORE_EXPLAIN_EXPLAIN_H
#define SD_EXPLORE_EXPLAIN_EXPLAIN_H

#include "explore/session/session.h"

/* False if the failure does not recur. The finding lies in the arena. */
bool sd_explain(struct sd_session *session, const struct sd_workload *workload, uint64_t key,
                struct sd_arena *arena, struct sd_finding *finding);

/* Fills in only what tells its cause: the kind, the call, the sources and the suspects. */
bool sd_identify(struct sd_session *session, const struct sd_workload *workload, uint64_t key,
                 struct sd_arena *arena, struct sd_finding *finding);

#endif
