#ifndef _ASM_SUNDEW_CURRENT_H
#define _ASM_SUNDEW_CURRENT_H

#include <asm/cpu-state.h>

static inline struct task_struct *get_current(void)
{
    return cpu_state.task;
}

#define current get_current()

#endif
