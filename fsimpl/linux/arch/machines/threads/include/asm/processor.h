#ifndef _ASM_SUNDEW_THREADS_PROCESSOR_H
#define _ASM_SUNDEW_THREADS_PROCESSOR_H

#include_next <asm/processor.h>

/* What a loop spins for may be up to a task that was preempted. */
#undef cpu_relax
void cpu_relax(void);

#endif
