/* subjects/app/suggest.h: looks for the fsync that a recorded program lacks. */
#ifndef SD_SUBJECTS_APP_SUGGEST_H
#define SD_SUBJECTS_APP_SUGGEST_H

#include "explore/session/target.h"

/* Names a place where one more fsync makes every replay pass, or says that none was found. The
 * workload is one that fails. */
const char *sd_program_suggest(struct sd_target *target, const struct sd_workload *workload,
                               struct sd_arena *arena);

#endif
