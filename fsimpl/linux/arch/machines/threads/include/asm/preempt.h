#ifndef _ASM_SUNDEW_PREEMPT_H
#define _ASM_SUNDEW_PREEMPT_H

#include <asm/cpu-state.h>
#include <linux/thread_info.h>

#define PREEMPT_ENABLED 0

/* Tasks switch only while the count is 0, so one count serves them all. */
static __always_inline int preempt_count(void)
{
    return cpu_state.preempt_count;
}

static __always_inline void preempt_count_set(int count)
{
    cpu_state.preempt_count = count;
}

static __always_inline void __preempt_count_add(int amount)
{
    cpu_state.preempt_count += amount;
}

/* This may end a read section of RCU's. */
void __preempt_count_sub(int amount);

#define init_task_preempt_count(task) ((void)(task))
#define init_idle_preempt_count(task, cpu) preempt_count_set(PREEMPT_DISABLED)

/* Sundew decides when to switch, so no task is ever asked to. */
#define set_preempt_need_resched() ((void)0)
#define clear_preempt_need_resched() ((void)0)
#define test_preempt_need_resched() false
#define should_resched(offset) false
#define __preempt_count_dec_and_test() (__preempt_count_sub(1), false)

#endif
