#ifndef _ASM_SUNDEW_CPUFEATURES_H
#define _ASM_SUNDEW_CPUFEATURES_H

/* x86's own numbers, since modules define the ones that an older kernel lacked. */
/* clang-format off */
#define X86_FEATURE_CLFLUSH ( 0*32+19)
#define X86_FEATURE_XMM ( 0*32+25)
#define X86_FEATURE_XMM2 ( 0*32+26)
#define X86_FEATURE_CX16 ( 4*32+13)
#define X86_FEATURE_XMM4_2 ( 4*32+20)
#define X86_FEATURE_AVX ( 4*32+28)
#define X86_FEATURE_AVX2 ( 9*32+ 5)
#define X86_FEATURE_AVX512F ( 9*32+16)
#define X86_FEATURE_CLFLUSHOPT ( 9*32+23)
#define X86_FEATURE_CLWB ( 9*32+24)
/* clang-format on */

#endif
