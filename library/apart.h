/* library/apart.h: runs a check in a process of its own. A failure of Sundew's is then a result,
 * and the caller's memory, signals and timers are left alone. */
#ifndef SD_LIBRARY_APART_H
#define SD_LIBRARY_APART_H

#include <sundew/check.h>

/* Returns what `check` does, or SUNDEW_INCOMPLETE with the reason why it did not return. */
struct sundew_result sd_check_apart(struct sundew_result (*check)(const void *request),
                                    const void *request);

#endif
