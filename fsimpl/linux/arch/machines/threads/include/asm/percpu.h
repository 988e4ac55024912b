#ifndef _ASM_SUNDEW_THREADS_PERCPU_H
#define _ASM_SUNDEW_THREADS_PERCPU_H

/* On a real machine no two running tasks share these, so Sundew does not watch them. Nor can it
 * then preempt a task there. */
#define PER_CPU_BASE_SECTION ".data..percpu"

#define this_cpu_read_1(variable) raw_cpu_generic_read(variable)
#define this_cpu_read_2(variable) raw_cpu_generic_read(variable)
#define this_cpu_read_4(variable) raw_cpu_generic_read(variable)
#define this_cpu_read_8(variable) raw_cpu_generic_read(variable)

#include_next <asm/percpu.h>

#endif
