/* subjects/app/posix/subject.h: a recorded program on the weak model, as the search sees it.
 *
 * A workload is a *stretch* of the program's calls, with the crash points that follow each. */
#ifndef SD_SUBJECTS_APP_POSIX_SUBJECT_H
#define SD_SUBJECTS_APP_POSIX_SUBJECT_H

#include "explore/subject/subject.h"
#include "subjects/app/signs.h"

/* Whether the target is the model, and no port. */
bool sd_names_posix(const char *target);

/* Refuses what does not apply to the model, and completes the settings. */
enum sd_status sd_posix_configure(struct sd_settings *settings, struct sd_arena *arena,
                                  struct sd_error *err);

/* The settings hold the recording. Unless NULL, `replayed` is the one workload. */
const struct sd_subject *sd_posix_bind(const struct sd_settings *settings,
                                       const struct sd_workload *replayed, struct sd_arena *arena);

/* Searches past all failures. False if that could not be done. */
bool sd_posix_collect_signs(const struct sd_settings *settings, struct sd_app_signs *signs);

#endif
