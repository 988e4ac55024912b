/* subjects/app/posix/cure.h: looks for the fsyncs that a recorded program lacks. */
#ifndef SD_SUBJECTS_APP_POSIX_CURE_H
#define SD_SUBJECTS_APP_POSIX_CURE_H

#include "subjects/app/posix/search.h"

/* `model` has only what a search's caller sets, and the program first fails once it has made
 * `made` calls. Says what has been tried. */
const char *sd_posix_cure(const struct sd_posix_search *model, size_t made, bool *is_found,
                          struct sd_arena *arena);

#endif
