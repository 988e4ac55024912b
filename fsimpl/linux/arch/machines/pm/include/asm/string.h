#ifndef _ASM_SUNDEW_PM_STRING_H
#define _ASM_SUNDEW_PM_STRING_H

#include_next <asm/string.h>

#define __HAVE_ARCH_MEMCPY_FLUSHCACHE
void __memcpy_flushcache(void *to, const void *from, __kernel_size_t size);
void sundew_copy_nt(void *to, const void *from, unsigned long size);

/* x86 streams these three sizes wherever they go, and so flushes no neighbour. */
static __always_inline void memcpy_flushcache(void *to, const void *from, __kernel_size_t size)
{
    if (__builtin_constant_p(size) && (size == 4 || size == 8 || size == 16))
        sundew_copy_nt(to, from, size);
    else
        __memcpy_flushcache(to, from, size);
}

#endif
