#include "subjects/profiles.h"

#include "subjects/app/profile.h"
#include "subjects/fs/profile.h"
#include "subjects/pmem/profile.h"
#include "subjects/unit/profile.h"

const struct sd_profile *const sd_profiles[] = {&sd_fs_profile, &sd_unit_profile, &sd_app_profile,
                                                &sd_pmem_profile, NULL};
