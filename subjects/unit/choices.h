/* subjects/unit/choices.h: a unit whose operations may run in any order, as the search sees it. */
#ifndef SD_SUBJECTS_UNIT_CHOICES_H
#define SD_SUBJECTS_UNIT_CHOICES_H

#include "subjects/simulator/simulator.h"

extern const struct sd_code_binding sd_choices_binding;
extern const struct sd_code_subject sd_choices_subject;

#endif
