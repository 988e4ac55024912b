/* sundew/threads.h: threads, locks and orderings, as the scheduler and the race detector see them.
 * sundew/sync.h builds the kernel's primitives on these, and the pthread calls map onto them too.
 *
 * A lock or a channel is any address, and needs no initialising. None of these calls is a
 * persistence fence. */
#ifndef SUNDEW_THREADS_H
#define SUNDEW_THREADS_H

#include <sundew/marks.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Threads ---- */

typedef uint32_t sundew_thread; /* Never 0. */

/* The thread lasts until it returns, or until the next mount. `name` is a constant. */
sundew_thread sundew_spawn(void (*run)(void *argument), void *argument, const char *name);
void sundew_join(sundew_thread thread);
sundew_thread sundew_self(void);

/* Ends the wait that the thread is in or prepares, and sets a flag that it can ask for. */
void sundew_interrupt(sundew_thread thread);
bool sundew_is_interrupted(void);

/* For a loop that waits: lets another thread change something first. */
void sundew_yield(void);

/* ---- Locks. They are not recursive, and a call must release all that it takes. ---- */

void sundew_lock(const void *lock);
void sundew_lock_shared(const void *lock);
bool sundew_try_lock(const void *lock, bool shared);
void sundew_unlock(const void *lock); /* Of either mode. */

/* ---- Waiting. A wake after `prepare` is not lost:
 *
 *     while (sundew_prepare_wait(&channel), !condition)
 *         sundew_wait(false);
 * ---- */

void sundew_prepare_wait(const void *channel);

/* False if it timed out. There is no clock, so that may happen at any moment. */
bool sundew_wait(bool may_time_out);

/* A wait that may end at once for no reason, and is then false. Unlike a timeout, it need never do
 * so. */
bool sundew_doze(void);

/* Wakes every waiter. What precedes this happens before what follows their waits. */
void sundew_wake(const void *channel);

/* ---- Read-copy-update. Read sections nest. ---- */

void sundew_read_section_begin(void);
void sundew_read_section_end(void);
void sundew_await_readers(void); /* Those that have begun by now. */

/* ---- Annotations for what Sundew cannot work out ---- */

enum sundew_hold {
    SUNDEW_HOLD_EXCLUSIVE,
    SUNDEW_HOLD_SHARED,
    SUNDEW_HOLD_OPTIMISTIC, /* As a seqlock's reader, who may overlap with a writer. */
};

/* A home-made lock has been taken, or is about to be released. These never wait. */
void sundew_lock_taken(const void *lock, enum sundew_hold hold);
void sundew_lock_released(const void *lock);

/* What precedes the first call happens before what follows a later second one. */
void sundew_happens_before(const void *object);
void sundew_happens_after(const void *object);

/* Races on these bytes do not matter. */
void sundew_statistic(const volatile void *address, size_t size);

enum sundew_reading {
    SUNDEW_PLAIN,
    SUNDEW_RACY,    /* Accesses count as marked. */
    SUNDEW_AWAITED, /* Loads also come after whatever preceded the store that they see. */
};

/* Applies to the calling thread from now on. Returns the mode before. */
enum sundew_reading sundew_set_reading(enum sundew_reading mode);

#ifdef __cplusplus
}
#endif

#endif
