#ifndef _ASM_SUNDEW_ATOMIC_H
#define _ASM_SUNDEW_ATOMIC_H

#include <asm/barrier.h>
#include <asm/cmpxchg.h>
#include <linux/types.h>

/* Yields the value before. `result` may name that as __u_seen, and the operand as __u_operand. */
#define update_counter(box, n, result, order)                                                      \
    ({                                                                                             \
        __auto_type __u_box = (box);                                                               \
        __typeof__(__u_box->counter) __u_operand = (n);                                            \
        __auto_type __u_place = marked_update(&__u_box->counter, order);                           \
        __typeof__(__u_operand) __u_seen = *__u_place;                                             \
        *__u_place = (result);                                                                     \
        __u_seen;                                                                                  \
    })

#define fetch_and_apply(box, operator, n, order)                                                   \
    update_counter(box, n, __u_seen operator __u_operand, order)

#define apply_and_fetch(box, operator, n)                                                          \
    ({                                                                                             \
        __typeof__((box)->counter) __f_operand = (n);                                              \
        fetch_and_apply(box, operator, __f_operand, __ATOMIC_SEQ_CST) operator __f_operand;        \
    })

/* As in the kernel's memory model, those that return nothing order nothing. */
#define arch_atomic_read(box) READ_ONCE((box)->counter)
#define arch_atomic_set(box, n) WRITE_ONCE((box)->counter, (n))
#define arch_atomic_add(n, box) ((void)fetch_and_apply(box, +, n, __ATOMIC_RELAXED))
#define arch_atomic_sub(n, box) ((void)fetch_and_apply(box, -, n, __ATOMIC_RELAXED))
#define arch_atomic_and(n, box) ((void)fetch_and_apply(box, &, n, __ATOMIC_RELAXED))
#define arch_atomic_or(n, box) ((void)fetch_and_apply(box, |, n, __ATOMIC_RELAXED))
#define arch_atomic_xor(n, box) ((void)fetch_and_apply(box, ^, n, __ATOMIC_RELAXED))
#define arch_atomic_add_return(n, box) apply_and_fetch(box, +, n)
#define arch_atomic_sub_return(n, box) apply_and_fetch(box, -, n)
#define arch_atomic_fetch_add(n, box) fetch_and_apply(box, +, n, __ATOMIC_SEQ_CST)
#define arch_atomic_fetch_sub(n, box) fetch_and_apply(box, -, n, __ATOMIC_SEQ_CST)
#define arch_atomic_fetch_and(n, box) fetch_and_apply(box, &, n, __ATOMIC_SEQ_CST)
#define arch_atomic_fetch_or(n, box) fetch_and_apply(box, |, n, __ATOMIC_SEQ_CST)
#define arch_atomic_fetch_xor(n, box) fetch_and_apply(box, ^, n, __ATOMIC_SEQ_CST)
#define arch_atomic_xchg(box, n) update_counter(box, n, __u_operand, __ATOMIC_SEQ_CST)
#define arch_atomic_cmpxchg(box, expected, n) arch_cmpxchg(&(box)->counter, expected, n)

/* Or else to take a reference would come after all that the other holders have done. */
#define arch_atomic_fetch_add_relaxed(n, box) fetch_and_apply(box, +, n, __ATOMIC_RELAXED)
#define arch_atomic_fetch_add_acquire(n, box) fetch_and_apply(box, +, n, __ATOMIC_ACQUIRE)
#define arch_atomic_fetch_add_release(n, box) fetch_and_apply(box, +, n, __ATOMIC_RELEASE)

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
