/* subjects/app/posix/reduce.h: makes a failing state lose little, and in a likely way. */
#ifndef SD_SUBJECTS_APP_POSIX_REDUCE_H
#define SD_SUBJECTS_APP_POSIX_REDUCE_H

#include "subjects/app/posix/search.h"

/* The failure is of the search's point. Afterwards its state is a list of losses, and still fails
 * with a problem of that kind. */
void sd_posix_reduce(struct sd_posix_search *search, struct sd_posix_failure *failure);

#endif
