/* x86's wide stores, each as the one instruction that it is there, and so atomic in a crash. */
#include_next <asm/cmpxchg.h>

#ifndef _ASM_SUNDEW_WIDE_CMPXCHG_H
#define _ASM_SUNDEW_WIDE_CMPXCHG_H

#include <linux/version.h>

/* Modules for later versions bring their own. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define set_64bit(place, value) ((void)(*(volatile unsigned long long *)(place) = (value)))
#endif

/* Compares with *low and *high, and leaves in them what it has found. A kernel for one CPU has no
 * lock prefix, so this orders no flush. */
static inline __attribute__((always_inline, nodebug)) _Bool
sundew_cmpxchg16b(volatile void *place, unsigned long *low, unsigned long *high,
                  unsigned long new_low, unsigned long new_high)
{
    _Bool is_equal;

    asm volatile("cmpxchg16b %1; sete %0"
                 : "=q"(is_equal), "+m"(*(volatile __uint128_t *)place), "+a"(*low), "+d"(*high)
                 : "b"(new_low), "c"(new_high)
                 : "memory", "cc");
    return is_equal;
}

/* Up to Linux 6.4. The second word follows the first. */
#define arch_cmpxchg_double(first, second, low, high, new_low, new_high)                           \
    sundew_cmpxchg16b(first, &(unsigned long){(unsigned long)(low)},                               \
                      &(unsigned long){(unsigned long)(high)}, (unsigned long)(new_low),           \
                      (unsigned long)(new_high))
#define arch_cmpxchg_double_local arch_cmpxchg_double

/* From Linux 6.5. */
static inline __attribute__((always_inline, nodebug)) __uint128_t
arch_cmpxchg128(volatile __uint128_t *place, __uint128_t expected, __uint128_t value)
{
    unsigned long low = expected, high = expected >> 64;

    sundew_cmpxchg16b(place, &low, &high, value, value >> 64);
    return (__uint128_t)high << 64 | low;
}
#define arch_cmpxchg128 arch_cmpxchg128
#define arch_cmpxchg128_local arch_cmpxchg128

#endif
