/* explore/fuzz/simplify.h: rids a fuzzer's failing workload of what is accidental. */
#ifndef SD_EXPLORE_FUZZ_SIMPLIFY_H
#define SD_EXPLORE_FUZZ_SIMPLIFY_H

#include "explore/session/session.h"

/* Like sd_shrink. It also moves files out of directories, drops renames, shortens names, and turns
 * set-up calls and pinned crashes into ordinary ones. New paths go to the arena. */
void sd_simplify(struct sd_session *session, struct sd_workload *workload, uint64_t key,
                 struct sd_arena *arena);

#endif
