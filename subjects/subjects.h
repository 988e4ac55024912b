/* subjects/subjects.h: the table of subjects. */
#ifndef SD_SUBJECTS_SUBJECTS_H
#define SD_SUBJECTS_SUBJECTS_H

#include "explore/session/target.h"
#include "oracle/profile.h"

/* For reading traces. It ends with NULL. */
extern const struct sd_profile *const sd_profiles[];

/* Opens compiled code as the subject that it is. If wanted->contract has no name, `contract` is
 * loaded, or failing that the port's default. Close the target whatever the result. */
enum sd_status sd_target_open(struct sd_target *target, const struct sd_settings *wanted,
                              const char *contract, const char *home, struct sd_error *err);

#endif
