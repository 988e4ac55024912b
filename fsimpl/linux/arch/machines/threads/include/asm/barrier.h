#ifndef _ASM_SUNDEW_BARRIER_H
#define _ASM_SUNDEW_BARRIER_H

/* For one CPU, the generic header would reduce all of these to barrier(). */
#define smp_mb() sundew_mark_fence(__ATOMIC_SEQ_CST)
#define smp_rmb() sundew_mark_fence(__ATOMIC_ACQUIRE)
#define smp_wmb() sundew_mark_fence(__ATOMIC_RELEASE)
#define mb() smp_mb()
#define rmb() smp_rmb()
#define wmb() smp_wmb()
#define smp_mb__before_atomic() smp_mb()
#define smp_mb__after_atomic() smp_mb()

#define smp_store_mb(x, value)                                                                     \
    do {                                                                                           \
        WRITE_ONCE(x, value);                                                                      \
        smp_mb();                                                                                  \
    } while (0)

#define smp_store_release(pointer, value) marked_store(pointer, value, __ATOMIC_RELEASE)
#define smp_load_acquire(pointer)                                                                  \
    ({                                                                                             \
        __unqual_scalar_typeof(*(pointer)) __a_seen = marked_load(pointer, __ATOMIC_ACQUIRE);      \
        barrier();                                                                                 \
        (typeof(*(pointer)))__a_seen;                                                              \
    })

#include <asm-generic/barrier.h>

#endif
