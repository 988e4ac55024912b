#ifndef _ASM_SUNDEW_ATOMIC_H
#define _ASM_SUNDEW_ATOMIC_H

#include <asm/barrier.h>
#include <asm/cmpxchg.h>
#include <linux/types.h>

/* Nothing interrupts a task, so plain C is atomic. A locked instruction would cost a trip through
 * Sundew's slowest hook, and asm-generic's versions three more accesses to the interrupt flag. */
#define value_before(box, assignment)                                                              \
    ({                                                                                             \
        __auto_type __b_box = (box);                                                               \
        __auto_type __b_seen = __b_box->counter;                                                   \
        __b_box->counter assignment;                                                               \
        __b_seen;                                                                                  \
    })

#define arch_atomic_read(box) READ_ONCE((box)->counter)
#define arch_atomic_set(box, n) WRITE_ONCE((box)->counter, (n))
#define arch_atomic_add(n, box) ((void)((box)->counter += (n)))
#define arch_atomic_sub(n, box) ((void)((box)->counter -= (n)))
#define arch_atomic_and(n, box) ((void)((box)->counter &= (n)))
#define arch_atomic_or(n, box) ((void)((box)->counter |= (n)))
#define arch_atomic_xor(n, box) ((void)((box)->counter ^= (n)))
#define arch_atomic_add_return(n, box) ((box)->counter += (n))
#define arch_atomic_sub_return(n, box) ((box)->counter -= (n))
#define arch_atomic_fetch_add(n, box) value_before(box, += (n))
#define arch_atomic_fetch_sub(n, box) value_before(box, -= (n))
#define arch_atomic_fetch_and(n, box) value_before(box, &= (n))
#define arch_atomic_fetch_or(n, box) value_before(box, |= (n))
#define arch_atomic_fetch_xor(n, box) value_before(box, ^= (n))
#define arch_atomic_xchg(box, n) value_before(box, = (n))
#define arch_atomic_cmpxchg(box, expected, n) arch_cmpxchg(&(box)->counter, expected, n)

/* None of the above names a type, so they serve both widths. */
#define ATOMIC64_INIT(n) ATOMIC_INIT(n)
#define arch_atomic64_read(...) arch_atomic_read(__VA_ARGS__)
#define arch_atomic64_set(...) arch_atomic_set(__VA_ARGS__)
#define arch_atomic64_add(...) arch_atomic_add(__VA_ARGS__)
#define arch_atomic64_sub(...) arch_atomic_sub(__VA_ARGS__)
#define arch_atomic64_and(...) arch_atomic_and(__VA_ARGS__)
#define arch_atomic64_or(...) arch_atomic_or(__VA_ARGS__)
#define arch_atomic64_xor(...) arch_atomic_xor(__VA_ARGS__)
#define arch_atomic64_add_return(...) arch_atomic_add_return(__VA_ARGS__)
#define arch_atomic64_sub_return(...) arch_atomic_sub_return(__VA_ARGS__)
#define arch_atomic64_fetch_add(...) arch_atomic_fetch_add(__VA_ARGS__)
#define arch_atomic64_fetch_sub(...) arch_atomic_fetch_sub(__VA_ARGS__)
#define arch_atomic64_fetch_and(...) arch_atomic_fetch_and(__VA_ARGS__)
#define arch_atomic64_fetch_or(...) arch_atomic_fetch_or(__VA_ARGS__)
#define arch_atomic64_fetch_xor(...) arch_atomic_fetch_xor(__VA_ARGS__)
#define arch_atomic64_xchg(...) arch_atomic_xchg(__VA_ARGS__)
#define arch_atomic64_cmpxchg(...) arch_atomic_cmpxchg(__VA_ARGS__)

#endif
