/* subjects/unit/profile.h: a unit, as reports and traces know it. */
#ifndef SD_SUBJECTS_UNIT_PROFILE_H
#define SD_SUBJECTS_UNIT_PROFILE_H

#include "oracle/profile.h"

extern const struct sd_profile sd_unit_profile;

#endif
