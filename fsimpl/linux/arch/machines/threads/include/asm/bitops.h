#ifndef _ASM_SUNDEW_BITOPS_H
#define _ASM_SUNDEW_BITOPS_H

#include <asm-generic/bitops.h>

/* The generic one is merely volatile. */
static __always_inline bool marked_test_bit(unsigned long bit, const volatile unsigned long *words)
{
    return READ_ONCE(words[BIT_WORD(bit)]) >> bit % BITS_PER_LONG & 1;
}

#undef arch_test_bit
#define arch_test_bit marked_test_bit

#endif
