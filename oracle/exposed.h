/* oracle/exposed.h: the weak contracts, which promise nothing of what is being changed.
 *
 * A path is *exposed* while its file is open for writing, and during a step that makes, removes or
 * changes it. What lies below an exposed directory is exposed too.
 *
 * EX1  An exposed path may be absent or hold anything, with or without a crash. While it is
 *      open, it is not even read.
 * EX2  After a crash, every other path is as the reference has it. That is waived if the contract
 *      keeps nothing.
 * EX3  The tree can be walked, and passes the probe. But space may leak.
 * EX4  A file that is open for writing is used through that descriptor alone. Any other use is out
 *      of scope.
 * EX5  What a step exposes stays so if an injected error makes it fail, and the workload ends. */
#ifndef SD_ORACLE_EXPOSED_H
#define SD_ORACLE_EXPOSED_H

#include "oracle/oracle.h"

/* The step has led from `before` to the reference's tree. Sets `exposed_during`, and `obliges` if
 * fewer paths are exposed now. */
void sd_note_exposure(struct sd_reference *reference, const struct sd_tree *before,
                      const struct sd_view *old_view, struct sd_arena *arena);

/* Takes the paths that are exposed, within the last step or else after it, out of both. */
void sd_leave_out_exposed(const struct sd_reference *reference, bool is_within_step,
                          struct sd_view *found, struct sd_allowed *allowed,
                          struct sd_arena *arena);

bool sd_is_open_for_writing(const struct sd_reference *reference, const char *path);

/* EX4 */
bool sd_exposure_admits(const struct sd_tree *tree, const struct sd_call *step);

#endif
