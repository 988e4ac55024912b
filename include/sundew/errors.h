/* sundew/errors.h: injected errors, for a port with an allocator of its own. */
#ifndef SUNDEW_ERRORS_H
#define SUNDEW_ERRORS_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Counts one allocation. True if --faults or a `fail` line makes it fail. Ask only of those that
 * are allowed to. */
bool sundew_allocation_fails(void);

#ifdef __cplusplus
}
#endif

#endif
