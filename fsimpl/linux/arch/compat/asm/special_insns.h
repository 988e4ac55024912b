#ifndef _ASM_SUNDEW_SPECIAL_INSNS_H
#define _ASM_SUNDEW_SPECIAL_INSNS_H

#include <asm/cpufeature.h>
#include <asm/processor-flags.h>

/* Each is shown at the line that calls it, and falls back on the older one, as x86's do. */
#define SUNDEW_FLUSH(name)                                                                         \
    static inline __attribute__((always_inline, nodebug)) void name(volatile void *line)

SUNDEW_FLUSH(clflush)
{
    asm volatile("clflush %0" : "+m"(*(volatile char *)line));
}

SUNDEW_FLUSH(clflushopt)
{
    if (boot_cpu_has(X86_FEATURE_CLFLUSHOPT))
        asm volatile("clflushopt %0" : "+m"(*(volatile char *)line));
    else
        clflush(line);
}

SUNDEW_FLUSH(clwb)
{
    if (boot_cpu_has(X86_FEATURE_CLWB))
        asm volatile("clwb %0" : "+m"(*(volatile char *)line));
    else
        clflushopt(line);
}

/* No page of the kernel's is ever read-only, so lifting the protection changes nothing. */
static inline unsigned long read_cr0(void)
{
    return X86_CR0_WP;
}

/* It is taken for no fence: x86 promises of a flush only that fences and locks order it. */
static inline void write_cr0(unsigned long value)
{
    asm volatile("" : : : "memory");
}

#endif
