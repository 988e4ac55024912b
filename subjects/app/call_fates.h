/* subjects/app/call_fates.h: which of a recorded program's calls a crash of a port has lost, as far
 * as the recovered names and bytes tell. */
#ifndef SD_SUBJECTS_APP_CALL_FATES_H
#define SD_SUBJECTS_APP_CALL_FATES_H

#include "models/reference/changes.h"
#include "oracle/finding.h"

/* One for each of the first `made` calls. */
const enum sd_fate *sd_infer_call_fates(const struct sd_changes *changes, size_t made,
                                        const struct sd_view *crash_tree, struct sd_arena *arena);

#endif
