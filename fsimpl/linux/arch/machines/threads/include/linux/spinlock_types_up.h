#ifndef __LINUX_SPINLOCK_TYPES_UP_H
#define __LINUX_SPINLOCK_TYPES_UP_H

/* The kernel's are empty, but Sundew tells locks apart by their addresses. */
typedef struct {
    unsigned int unused;
} arch_spinlock_t;

typedef struct {
    unsigned int unused;
} arch_rwlock_t;

#define __ARCH_SPIN_LOCK_UNLOCKED                                                                  \
    {                                                                                              \
        0                                                                                          \
    }
#define __ARCH_RW_LOCK_UNLOCKED                                                                    \
    {                                                                                              \
        0                                                                                          \
    }

#endif
