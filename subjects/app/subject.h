/* subjects/app/subject.h: a recorded program, as the search sees it. */
#ifndef SD_SUBJECTS_APP_SUBJECT_H
#define SD_SUBJECTS_APP_SUBJECT_H

#include "subjects/simulator/simulator.h"

extern const struct sd_code_subject sd_app_subject;

#endif
