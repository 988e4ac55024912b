#ifndef _ASM_SUNDEW_CPUFEATURE_H
#define _ASM_SUNDEW_CPUFEATURE_H

#include <asm/cpufeatures.h>

#include "../settings.h"

/* The processor is the same on every host. It has SSE 4.2, and no AVX. */
static inline _Bool boot_cpu_has(unsigned int feature)
{
    switch (feature) {
    case X86_FEATURE_CLFLUSH:
    case X86_FEATURE_XMM:
    case X86_FEATURE_XMM2:
    case X86_FEATURE_CX16:
    case X86_FEATURE_XMM4_2:
        return 1;
    case X86_FEATURE_CLFLUSHOPT:
        return linux_best_flush >= LINUX_CLFLUSHOPT;
    case X86_FEATURE_CLWB:
        return linux_best_flush >= LINUX_CLWB;
    default:
        return 0;
    }
}

#define static_cpu_has boot_cpu_has
#define this_cpu_has boot_cpu_has
#define cpu_feature_enabled boot_cpu_has

#endif
