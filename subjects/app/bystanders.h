/* subjects/app/bystanders.h: finds the files whose losses have no bearing on a failed check. */
#ifndef SD_SUBJECTS_APP_BYSTANDERS_H
#define SD_SUBJECTS_APP_BYSTANDERS_H

#include "subjects/app/call_list.h"

/* By node: whether the check fails in the same words with all that the program wrote to the file.
 * One file with a loss always stays to blame. The crash's tree must have a view. */
const bool *sd_find_bystanders(struct sd_crash_trees *crash_trees,
                               const struct sd_program_crash *crash, struct sd_arena *arena);

#endif
