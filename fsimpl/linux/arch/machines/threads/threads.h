/* What the files of this machine share. None of their code is watched. */
#ifndef LINUX_THREADS_H
#define LINUX_THREADS_H

#include "../../kernel/machine.h"

/* From sundew/threads.h and sundew/processor.h. */
enum sundew_reading {
    SUNDEW_PLAIN,
    SUNDEW_RACY,
    SUNDEW_AWAITED
};

struct sundew_code {
    const void *start;
    const void *end;
};

struct sundew_processor {
    void **task;
    const unsigned long *is_atomic;
    struct sundew_code focus;
    struct sundew_code unwatched;
};

unsigned int sundew_spawn(void (*run)(void *), void *argument, const char *name);
void sundew_yield(void);
void sundew_prepare_wait(const void *channel);
bool sundew_wait(bool may_time_out);
void sundew_wake(const void *channel);
void sundew_happens_before(const void *object);
void sundew_happens_after(const void *object);
void sundew_statistic(const volatile void *address, unsigned long size);
enum sundew_reading sundew_set_reading(enum sundew_reading mode);

void sundew_use_processor(const struct sundew_processor *processor);
void sundew_await_idle(void);
void sundew_end_thread(void) __noreturn;
void sundew_before_lock(const void *lock, bool shared, bool only_tries);
void sundew_after_lock(const void *lock, bool shared);
void sundew_before_unlock(const void *lock, bool shared);
void sundew_forget_accesses(const void *address, unsigned long size);
void sundew_overlook_accesses(int change);
void sundew_overlook_loads(unsigned int count);

/* vmlinux.lds puts the code in this order, with these functions between. */
void unwatched_code(void);
void file_system_code(void);
void other_code(void);

/* True from the first call of a workload's thread until the next of process 1. */
extern bool has_callers;

static inline bool is_watched(const void *caller)
{
    return has_callers &&
           (caller < (const void *)unwatched_code || caller >= (const void *)file_system_code);
}

void races_begin(void);
void races_allowed_on_root(void);

#endif
