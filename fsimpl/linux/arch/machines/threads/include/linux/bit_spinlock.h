#ifndef __LINUX_BIT_SPINLOCK_H
#define __LINUX_BIT_SPINLOCK_H

#include <asm/spinning.h>
#include <linux/atomic.h>
#include <linux/bug.h>
#include <linux/kernel.h>
#include <linux/preempt.h>

/* The bit itself stays clear, which is what the rest of a kernel for one CPU expects. */
static inline void bit_spin_lock(int bit, unsigned long *word)
{
    spinning_take((char *)word + bit / 8, SPIN_IN_A_BIT);
}

static inline int bit_spin_trylock(int bit, unsigned long *word)
{
    return spinning_take((char *)word + bit / 8, SPIN_IN_A_BIT | SPIN_TRIES);
}

static inline void bit_spin_unlock(int bit, unsigned long *word)
{
    spinning_release((char *)word + bit / 8, SPIN_IN_A_BIT, 0);
}

#define __bit_spin_unlock bit_spin_unlock

static inline int bit_spin_is_locked(int bit, unsigned long *word)
{
    return preempt_count();
}

#endif
