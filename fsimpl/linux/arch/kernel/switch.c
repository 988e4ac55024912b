/* Each task runs on a stack of Sundew's, and the kernel's own scheduler says which.
 *
 * Process 1 has the stack that Sundew calls the port on. That is empty between two calls, and the
 * kernel simply stands still then, with process 1 on the CPU. */
#include <linux/sched.h>
#include <linux/sched/task.h>
#include <linux/start_kernel.h>

#include <asm/switch_to.h>

#include "machine.h"

struct task_struct *running_task = &init_task;
unsigned long interrupts_enabled;

static struct task_struct *previous_task;

/* The first thing that a task does on getting the CPU. */
static struct task_struct *finish_switch(void)
{
    if (previous_task->__state == TASK_DEAD)
        sundew_context_free(previous_task->thread.context);
    return previous_task;
}

static void begin_task(void)
{
    int (*function)(void *) = current->thread.function;

    current->thread.function = NULL;
    schedule_tail(finish_switch());
    function(current->thread.argument);
}

static void run_task(void *unused)
{
    begin_task();
    do_exit(0);
}

struct task_struct *__switch_to(struct task_struct *from, struct task_struct *to)
{
    previous_task = from;
    running_task = to;
    clock_note_switch();
    if (to->thread.function && to->pid != 1)
        to->thread.context = sundew_context_new(run_task, NULL);
    sundew_context_switch(to->thread.context);
    return finish_switch();
}

static void run_idle_task(void *unused)
{
    start_kernel();
}

void tasks_boot(void)
{
    init_task.thread.context = sundew_context_new(run_idle_task, NULL);
    sundew_context_switch(init_task.thread.context);
    begin_task();
}
