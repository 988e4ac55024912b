/* subjects/fs/profile.h: a file-system port, as reports and traces know it. */
#ifndef SD_SUBJECTS_FS_PROFILE_H
#define SD_SUBJECTS_FS_PROFILE_H

#include "oracle/profile.h"

extern const struct sd_profile sd_fs_profile;

#endif
