#ifndef _ASM_SUNDEW_PM_MMU_CONTEXT_H
#define _ASM_SUNDEW_PM_MMU_CONTEXT_H

#include <asm-generic/mm_hooks.h>

#define switch_mm(from, to, task) ((void)0)

#include <asm-generic/mmu_context.h>

#endif
