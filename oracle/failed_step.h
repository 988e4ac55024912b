/* oracle/failed_step.h: what a file system may do about an injected error.
 *
 * FS1  The step in which it strikes may return any error, and a write may be short. Until the next
 *      mount, any later step may return EIO or EROFS, and unmounting may fail.
 * FS2  A step that succeeds has its whole effect, and promises what it always does.
 * FS3  A step that fails promises nothing. It leaves the tree as a crash within it could.
 * FS4  The device need not agree with the running code on whether a failed step has happened. So
 *      the reference goes on with the tree that the port shows, and keeps the other as a *rival*.
 *      Each later step is made on the rivals too, and one that would give another result is
 *      dropped.
 * FS5  The workload ends, with the step's crash states, where nothing says what should follow: the
 *      tree is torn or cannot be read, a remount has failed, or a descriptor's uncommitted changes
 *      are in doubt.
 *
 * A port that reports errors once, as Linux does, may do more from the error to the next mount:
 *
 * FS6  A file whose sync fails forfeits its unsynced changes (forfeits.h).
 * FS7  sync and unmount promise nothing, since they report nothing.
 * FS8  A running file may have lost data that no sync has promised.
 * FS9  A later step may also return ENOMEM or ENOSPC. */
#ifndef SD_ORACLE_FAILED_STEP_H
#define SD_ORACLE_FAILED_STEP_H

#include "oracle/oracle.h"

/* Stands in for sd_oracle_step, if an error may strike or has. Sets *is_final by FS5. */
struct sd_problem sd_oracle_step_with_errors(const struct sd_oracle *oracle,
                                             struct sd_reference *reference,
                                             const struct sd_call *step, struct sd_arena *arena,
                                             int64_t *result, bool *is_final);

/* Whether FS6 to FS9 apply. */
bool sd_may_have_dropped_data(const struct sd_oracle *oracle, const struct sd_reference *reference);

/* FS8: whether the running tree differs from the reference's only by such losses. */
bool sd_has_only_dropped_data(const struct sd_oracle *oracle, const struct sd_reference *reference,
                              const struct sd_view *view, struct sd_arena *arena);

#endif
