#ifndef _ASM_SUNDEW_SPINNING_H
#define _ASM_SUNDEW_SPINNING_H

/* For one CPU the kernel compiles its spinning locks away. These put them back. */
enum {
    SPIN_SHARED = 1 << 0,
    SPIN_TRIES = 1 << 1,
    SPIN_MASKS_SOFTIRQS = 1 << 2,
    SPIN_MASKS_INTERRUPTS = 1 << 3,
    SPIN_IN_A_BIT = 1 << 4
};

/* Returns the interrupt flags before, or with SPIN_TRIES whether it has the lock. */
unsigned long spinning_take(const void *lock, unsigned int how);
void spinning_release(const void *lock, unsigned int how, unsigned long flags);

#endif
