/* subjects/app/profile.h: a recorded program, as reports and traces know it. */
#ifndef SD_SUBJECTS_APP_PROFILE_H
#define SD_SUBJECTS_APP_PROFILE_H

#include "models/reference/program.h"
#include "oracle/finding.h"

enum {
    SD_PROGRAM_BUDGET = 128,
    SD_PROGRAM_MEGABYTES = 2048 /* Of a worker. All that a program writes can be pending at once. */
};

extern const struct sd_profile sd_app_profile;

/* NULL if the settings are another subject's. */
static inline const struct sd_program *sd_program_of(const struct sd_settings *settings)
{
    return settings->profile == &sd_app_profile ? settings->recording : NULL;
}

#endif
