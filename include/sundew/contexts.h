/* sundew/contexts.h: stacks for a port that has a scheduler of its own, as a kernel does.
 *
 * A context runs only when the port switches to it, so Sundew explores no schedules of contexts.
 * They last from call to call, and roll back with the globals. One that does not run costs nothing.
 * A thread of sundew/threads.h cannot switch contexts, nor can a context wait for a thread. */
#ifndef SUNDEW_CONTEXTS_H
#define SUNDEW_CONTEXTS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef uint32_t sundew_context;

/* The stack on which Sundew calls the port. It is empty between two calls. */
#define SUNDEW_MAIN_CONTEXT 0

/* `run` begins at the first switch to the context, and must not return. */
sundew_context sundew_context_new(void (*run)(void *argument), void *argument);

/* Suspends the caller until some context switches back to it. */
void sundew_context_switch(sundew_context to);

/* Of a context that is not running. Its number may then be given out again. */
void sundew_context_free(sundew_context context);

sundew_context sundew_context_self(void);

#ifdef __cplusplus
}
#endif

#endif
