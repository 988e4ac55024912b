#ifndef _ASM_SUNDEW_CURRENT_H
#define _ASM_SUNDEW_CURRENT_H

struct task_struct;
extern struct task_struct *running_task;

/* A function, since `current` must not be assignable, and some code has members of that name. */
static inline struct task_struct *get_current(void)
{
    return running_task;
}

#define current get_current()

#endif
