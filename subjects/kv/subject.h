/* subjects/kv/subject.h: a key-value store, as the search sees it. */
#ifndef SD_SUBJECTS_KV_SUBJECT_H
#define SD_SUBJECTS_KV_SUBJECT_H

#include "subjects/simulator/simulator.h"

extern const struct sd_code_subject sd_kv_subject;

#endif
