/* explore/fuzz/simplify.h: rids a fuzzer's failing workload of what is accidental. */
#ifndef SD_EXPLORE_FUZZ_SIMPLIFY_H
#define SD_EXPLORE_FUZZ_SIMPLIFY_H

#include "explore/subject/subject.h"

/* Like sd_shrink. It also moves files out of directories, drops renames, shortens names, and turns
 * set-up calls and pinned crashes into ordinary ones. `name_max` is the longest name, or 0. New
 * paths go to the arena. */
void sd_simplify(const struct sd_subject *subject, struct sd_workload *workload,
                 const struct sd_symptom *symptom, size_t name_max, struct sd_arena *arena);

#endif
