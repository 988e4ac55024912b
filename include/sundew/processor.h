/* sundew/processor.h: threads for a port that brings a kernel's own locks and atomics.
 *
 * Each of its tasks is a thread of sundew/threads.h. They share one *processor*, as under a
 * preemptible kernel. The port blocks and wakes them itself, and tells Sundew what orders them. A
 * switch between two threads orders nothing. */
#ifndef SUNDEW_PROCESSOR_H
#define SUNDEW_PROCESSOR_H

#include <sundew/threads.h>

#ifdef __cplusplus
extern "C" {
#endif

struct sundew_code {
    const void *start;
    const void *end;
};

struct sundew_processor {
    /* Each thread has its own value of this variable, at first NULL. */
    void **task;

    /* No thread is preempted while this is not 0. It is 0 whenever one waits. */
    const unsigned long *is_atomic;

    /* A race counts only if one of its accesses is made by this code, and only here is a thread
     * preempted at a plain access. If it is empty, it is all of the port. */
    struct sundew_code focus;

    /* The accesses of this code go unseen, and its atomics order nothing. It is for a scheduler,
     * an allocator and the insides of locks, through which every thread passes. */
    struct sundew_code unwatched;
};

/* Call this from `boot`, or the `setup` of a unit. From then on, no store is buffered, no wait
 * times out early, and a loop that waits for another thread must call sundew_yield. */
void sundew_use_processor(const struct sundew_processor *processor);

/* Returns once no other thread can run, while a call has yet to return. The idle loop then serves
 * an interrupt, or lets time pass. */
void sundew_await_idle(void);

/* Ends a thread that was spawned, as if its function had returned. */
__attribute__((__noreturn__)) void sundew_end_thread(void);

/* ---- Locks that the port implements. None of these waits. ---- */

/* Before the port takes the lock or tries to, which is where the thread may be preempted. */
void sundew_before_lock(const void *lock, bool shared, bool only_tries);
void sundew_after_lock(const void *lock, bool shared);

/* Any thread may release it, in any call. */
void sundew_before_unlock(const void *lock, bool shared);

/* ---- Accesses. A load that is marked __ATOMIC_ACQUIRE also comes after a plain store that it
 * sees. ---- */

/* The thread's next load of the address, and a store there if that follows at once, are one atomic
 * step. `order` is an __ATOMIC_ constant. It returns the address. */
void *sundew_mark_update(const volatile void *address, int order);

/* An allocator hands these bytes out, so no earlier access to them races with a later one. That
 * also undoes sundew_statistic. */
void sundew_forget_accesses(const void *address, size_t size);

/* A thread's plain accesses race with nothing while its changes add up to more than 0. */
void sundew_overlook_accesses(int change);

/* Nor do its next `count` plain loads in this call, which it will check and make again. */
void sundew_overlook_loads(unsigned count);

#ifdef __cplusplus
}
#endif

#endif
