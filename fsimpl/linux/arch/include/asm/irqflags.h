#ifndef _ASM_SUNDEW_IRQFLAGS_H
#define _ASM_SUNDEW_IRQFLAGS_H

/* There are no interrupts to mask, but the kernel asserts on the flag. */
extern unsigned long interrupts_enabled;

#define arch_local_save_flags() (interrupts_enabled + 0)
#define arch_local_irq_restore(flags) ((void)(interrupts_enabled = (flags)))

#include <asm-generic/irqflags.h>

#endif
