/* subjects/app/binding.h: a recorded program, replayed on a port and judged by what it loses. */
#ifndef SD_SUBJECTS_APP_BINDING_H
#define SD_SUBJECTS_APP_BINDING_H

#include "explore/session/harness.h"

extern const struct sd_code_binding sd_app_binding;

#endif
