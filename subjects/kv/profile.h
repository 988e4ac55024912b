/* subjects/kv/profile.h: a key-value store, as reports and traces know it. */
#ifndef SD_SUBJECTS_KV_PROFILE_H
#define SD_SUBJECTS_KV_PROFILE_H

#include "oracle/profile.h"

extern const struct sd_profile sd_kv_profile;

#endif
