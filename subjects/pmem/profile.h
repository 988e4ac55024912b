/* subjects/pmem/profile.h: a program with a mapped pool, as reports and traces know it. */
#ifndef SD_SUBJECTS_PMEM_PROFILE_H
#define SD_SUBJECTS_PMEM_PROFILE_H

#include "models/formats/pmem.h"
#include "oracle/finding.h"

extern const struct sd_profile sd_pmem_profile;

/* NULL if the settings are another subject's. */
static inline const struct sd_pmem_program *sd_pmem_of(const struct sd_settings *settings)
{
    return settings->profile == &sd_pmem_profile ? settings->recording : NULL;
}

#endif
