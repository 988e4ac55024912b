#ifndef _ASM_SUNDEW_PERCPU_H
#define _ASM_SUNDEW_PERCPU_H

/* The generic counters would mask interrupts, of which there are none. */
#define this_cpu_add_4(variable, n) raw_cpu_generic_to_op(variable, n, +=)
#define this_cpu_add_8(variable, n) raw_cpu_generic_to_op(variable, n, +=)

#include <asm-generic/percpu.h>

#endif
