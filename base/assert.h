/* base/assert.h: assertions of Sundew's own invariants. A user's mistake is an error instead.
 *
 * Plain `assert` is on in every build. Code that runs inside a user's program must not use it,
 * because the program would get the blame. */
#ifndef SD_BASE_ASSERT_H
#define SD_BASE_ASSERT_H

#ifdef NDEBUG
#error "Sundew's assertions stay on in every build"
#endif

#include <assert.h>
#include <stdbool.h>

#if defined(__SANITIZE_ADDRESS__)
#define SD_SANITIZED 1
#elif defined(__has_feature)
#define SD_SANITIZED __has_feature(address_sanitizer)
#else
#define SD_SANITIZED 0
#endif

/* Compiled in every build, but evaluated only in the sanitized one. */
#define SD_ASSERT_COSTLY(condition)                                                                \
    do {                                                                                           \
        if (SD_SANITIZED)                                                                          \
            assert(condition);                                                                     \
    } while (0)

/* From now on, an assertion that fails in this process, or in any that it forks, calls `handler`
 * in this process. The message names the place, and says that the fault is Sundew's. The handler
 * may run in a signal handler or on a port's stack, and must end the process. Without one, a
 * failure aborts. False if memory has run out. */
bool sd_on_failed_assertion(void (*handler)(const char *message));

/* For a handler of faults: does not return if an assertion has failed. Reporting one can overflow
 * the stack that a port has nearly used up. */
void sd_finish_failed_assertion(void);

#endif
