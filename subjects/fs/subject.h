/* subjects/fs/subject.h: a file system's port, as the search sees it. */
#ifndef SD_SUBJECTS_FS_SUBJECT_H
#define SD_SUBJECTS_FS_SUBJECT_H

#include "subjects/simulator/simulator.h"

extern const struct sd_code_subject sd_fs_subject;

#endif
