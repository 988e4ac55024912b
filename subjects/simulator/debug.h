/* subjects/simulator/debug.h: brings a finding's failure about again, for a debugger or for its
 * image.
 */
#ifndef SD_SUBJECTS_SIMULATOR_DEBUG_H
#define SD_SUBJECTS_SIMULATOR_DEBUG_H

#include "explore/session/target.h"

/* The device as the last crash leaves it, or as the last call does if there is none. */
enum sd_status sd_debug_write_image(struct sd_target *target, const struct sd_finding *finding,
                                    const char *path, struct sd_error *err);

/* Traps, as sd_run_debug_trap does, at the first culprit store. It traps at the start of the
 * failing recovery instead with `at_recovery`, if no store is to blame, or if another crash
 * precedes the store. Without a crash, it traps at the start of the last call. */
enum sd_status sd_debug_trap(struct sd_target *target, const struct sd_finding *finding,
                             bool at_recovery, struct sd_error *err);

/* Where the port's image is loaded. */
uintptr_t sd_debug_image_address(void);

#endif
