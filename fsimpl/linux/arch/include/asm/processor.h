#ifndef _ASM_SUNDEW_PROCESSOR_H
#define _ASM_SUNDEW_PROCESSOR_H

#include <asm/ptrace.h>

struct task_struct;

struct thread_struct {
    int (*function)(void *argument); /* NULL once it has begun. */
    void *argument;
    unsigned int context; /* The stack of Sundew's that it runs on. */
    struct pt_regs registers;
};

#define INIT_THREAD                                                                                \
    {                                                                                              \
    }

/* Any pointer of the port's is a user pointer. */
#define TASK_SIZE (~0UL)
#define TASK_UNMAPPED_BASE 0

#define task_pt_regs(task) (&(task)->thread.registers)
#define KSTK_EIP(task) 0UL
#define KSTK_ESP(task) 0UL
#define __get_wchan(task) 0UL
#define cpu_relax() barrier()

#endif
