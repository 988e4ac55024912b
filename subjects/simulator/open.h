/* subjects/simulator/open.h: opens compiled code as the subject that it is. */
#ifndef SD_SUBJECTS_SIMULATOR_OPEN_H
#define SD_SUBJECTS_SIMULATOR_OPEN_H

#include "explore/session/target.h"

/* If wanted->contract has no name, `contract` is loaded, or failing that the port's default.
 * Close the target whatever the result. */
enum sd_status sd_target_open(struct sd_target *target, const struct sd_settings *wanted,
                              const char *contract, const char *home, struct sd_error *err);

#endif
