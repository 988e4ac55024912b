#ifndef _ASM_SUNDEW_PM_BARRIER_H
#define _ASM_SUNDEW_PM_BARRIER_H

/* As in an x86 kernel for one CPU, these two are fences, and the smp_ and dma_ ones are not. On one
 * thread, mfence persists no more than sfence does. */
#ifndef __ASSEMBLY__
void sundew_fence(void);
#endif

#define mb() sundew_fence()
#define wmb() sundew_fence()
#define rmb() barrier()
#define dma_rmb() barrier()
#define dma_wmb() barrier()

#include <asm-generic/barrier.h>

#endif
