/* subjects/app/call_fates.h: words a finding in a recorded program's terms: its calls, and which of
 * them the crash has lost. */
#ifndef SD_SUBJECTS_APP_CALL_FATES_H
#define SD_SUBJECTS_APP_CALL_FATES_H

#include "explore/subject/judge.h"
#include "oracle/crash_trees.h"
#include "sim/machine/port.h"

/* Whether a crash at this position of a replay follows the program's last call. */
bool sd_program_has_exited(const struct sd_program *program, const struct sd_position *position);

/* Replaces what the finding says of the port's stores. */
void sd_list_call_fates(const struct sd_crash_trees *crash_trees, const struct sd_port *port,
                        const struct sd_position *position, const struct sd_view *crash_tree,
                        struct sd_finding *finding, struct sd_arena *arena);

#endif
