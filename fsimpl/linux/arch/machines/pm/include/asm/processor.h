#ifndef _ASM_SUNDEW_PM_PROCESSOR_H
#define _ASM_SUNDEW_PM_PROCESSOR_H

#include_next <asm/processor.h>

/* Mappings lie below TASK_SIZE, where Sundew has no memory: only mmu.c follows their addresses.
 * Any pointer of the port's is still a user pointer. */
#undef TASK_SIZE
#undef TASK_UNMAPPED_BASE
#define TASK_SIZE (768UL << 20)
#define TASK_SIZE_MAX (~0UL)
#define TASK_UNMAPPED_BASE (1UL << 20)
#define STACK_TOP TASK_SIZE
#define STACK_TOP_MAX TASK_SIZE

#endif
