/* subjects/unit/binding.h: a unit runs its own operations, and its recovery is its judge. */
#ifndef SD_SUBJECTS_UNIT_BINDING_H
#define SD_SUBJECTS_UNIT_BINDING_H

#include "explore/session/harness.h"

extern const struct sd_code_binding sd_unit_binding;

#endif
