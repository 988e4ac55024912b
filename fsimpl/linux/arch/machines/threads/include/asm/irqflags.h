#ifndef _ASM_SUNDEW_IRQFLAGS_H
#define _ASM_SUNDEW_IRQFLAGS_H

#include <asm/cpu-state.h>

#define ARCH_IRQ_ENABLED 0
#define ARCH_IRQ_DISABLED 1

#define arch_local_save_flags() (cpu_state.masks_interrupts + 0UL)
#define arch_local_irq_restore(flags) ((void)(cpu_state.masks_interrupts = (flags)))

#include <asm-generic/irqflags.h>

#endif
