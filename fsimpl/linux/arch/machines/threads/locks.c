/* Tells Sundew of the kernel's locks. Those that sleep are the kernel's own, and what they do
 * inside is not watched. Locks in a page's or a buffer's flags need nothing: they are atomics. */
#include <linux/bottom_half.h>
#include <linux/mutex.h>
#include <linux/rwsem.h>

#include <asm/spinning.h>

#include "threads.h"

#define IS_CALLER_WATCHED is_watched(__builtin_return_address(0))

/* ---- Spinning locks. Their holder is never preempted, so they are always free. ---- */

unsigned long spinning_take(const void *lock, unsigned int how)
{
    bool is_watched_here = IS_CALLER_WATCHED;
    unsigned long flags = cpu_state.masks_interrupts;

    if (is_watched_here)
        sundew_before_lock(lock, how & SPIN_SHARED, false);
    cpu_state.preempt_count += how & SPIN_MASKS_SOFTIRQS ? SOFTIRQ_LOCK_OFFSET : 1;
    if (how & SPIN_MASKS_INTERRUPTS)
        local_irq_disable();
    if (is_watched_here)
        sundew_after_lock(lock, how & SPIN_SHARED);
    return how & SPIN_TRIES ? true : flags;
}

void spinning_release(const void *lock, unsigned int how, unsigned long flags)
{
    if (IS_CALLER_WATCHED)
        sundew_before_unlock(lock, how & SPIN_SHARED);
    if (how & SPIN_MASKS_INTERRUPTS)
        local_irq_restore(flags);
    if (how & SPIN_MASKS_SOFTIRQS)
        __local_bh_enable_ip(_RET_IP_, SOFTIRQ_LOCK_OFFSET);
    else
        cpu_state.preempt_count--;
}

/* ---- Sleeping locks ---- */

#define TAKES(name, type, shared)                                                                  \
    typeof(name) __real_##name;                                                                    \
    void __wrap_##name(type *lock)                                                                 \
    {                                                                                              \
        bool is_watched_here = IS_CALLER_WATCHED;                                                  \
                                                                                                   \
        if (is_watched_here)                                                                       \
            sundew_before_lock(lock, shared, false);                                               \
        __real_##name(lock);                                                                       \
        if (is_watched_here)                                                                       \
            sundew_after_lock(lock, shared);                                                       \
    }

/* One that tries succeeds with 1, and one that a signal may end with 0. */
#define MAY_TAKE(name, type, shared, tries)                                                        \
    typeof(name) __real_##name;                                                                    \
    int __wrap_##name(type *lock)                                                                  \
    {                                                                                              \
        bool is_watched_here = IS_CALLER_WATCHED;                                                  \
        int result;                                                                                \
                                                                                                   \
        if (is_watched_here)                                                                       \
            sundew_before_lock(lock, shared, tries);                                               \
        result = __real_##name(lock);                                                              \
        if (is_watched_here && result == (tries))                                                  \
            sundew_after_lock(lock, shared);                                                       \
        return result;                                                                             \
    }

#define RELEASES(name, type, shared)                                                               \
    typeof(name) __real_##name;                                                                    \
    void __wrap_##name(type *lock)                                                                 \
    {                                                                                              \
        if (IS_CALLER_WATCHED)                                                                     \
            sundew_before_unlock(lock, shared);                                                    \
        __real_##name(lock);                                                                       \
    }

TAKES(mutex_lock, struct mutex, false)
TAKES(mutex_lock_io, struct mutex, false)
MAY_TAKE(mutex_lock_interruptible, struct mutex, false, false)
MAY_TAKE(mutex_lock_killable, struct mutex, false, false)
MAY_TAKE(mutex_trylock, struct mutex, false, true)
RELEASES(mutex_unlock, struct mutex, false)

TAKES(down_read, struct rw_semaphore, true)
MAY_TAKE(down_read_interruptible, struct rw_semaphore, true, false)
MAY_TAKE(down_read_killable, struct rw_semaphore, true, false)
MAY_TAKE(down_read_trylock, struct rw_semaphore, true, true)
RELEASES(up_read, struct rw_semaphore, true)

TAKES(down_write, struct rw_semaphore, false)
MAY_TAKE(down_write_killable, struct rw_semaphore, false, false)
MAY_TAKE(down_write_trylock, struct rw_semaphore, false, true)
RELEASES(up_write, struct rw_semaphore, false)

typeof(downgrade_write) __real_downgrade_write;
void __wrap_downgrade_write(struct rw_semaphore *lock)
{
    sundew_before_unlock(lock, false);
    __real_downgrade_write(lock);
    sundew_after_lock(lock, true);
}

/* The kernel's own would count down unwatched. */
int __wrap_atomic_dec_and_mutex_lock(atomic_t *count, struct mutex *lock)
{
    sundew_before_lock(lock, false, false);
    sundew_happens_before(count);
    if (atomic_add_unless(count, -1, 1))
        return false;
    __real_mutex_lock(lock);
    sundew_after_lock(lock, false);
    sundew_happens_after(count);
    if (atomic_dec_and_test(count))
        return true;
    sundew_before_unlock(lock, false);
    __real_mutex_unlock(lock);
    return false;
}
