/* subjects/profiles.h: the subjects whose traces can be read. */
#ifndef SD_SUBJECTS_PROFILES_H
#define SD_SUBJECTS_PROFILES_H

#include "oracle/profile.h"

/* Ends with NULL. */
extern const struct sd_profile *const sd_profiles[];

#endif
