/* Tasks. Each runs on a stack of Sundew's, and the kernel's own scheduler says which.
 *
 * Process 1 has the stack that Sundew calls the port on. That is empty between two calls, and the
 * kernel simply stands still then, with process 1 on the CPU. */
#include <linux/sched.h>
#include <linux/sched/debug.h>
#include <linux/sched/task.h>
#include <linux/start_kernel.h>
#include <linux/string.h>
#include <linux/task_work.h>

#include <asm/setup.h>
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

int copy_thread(struct task_struct *task, const struct kernel_clone_args *arguments)
{
    task->thread = (struct thread_struct){
        .function = arguments->fn, .argument = arguments->fn_arg, .context = SUNDEW_MAIN_CONTEXT};
    return arguments->fn ? 0 : -ENOSYS;
}

static void run_idle_task(void *unused)
{
    start_kernel();
}

/* kernel_init then returns, instead of becoming a program. */
int __wrap_kernel_execve(const char *path, const char *const *argv, const char *const *envp)
{
    return 0;
}

void linux_boot(void)
{
    /* If rdinit names something that exists, the kernel looks for no root device. */
    strscpy(boot_command_line, "rdinit=/", COMMAND_LINE_SIZE);
    init_task.thread.context = sundew_context_new(run_idle_task, NULL);
    sundew_context_switch(init_task.thread.context);
    begin_task();
}

void linux_enter(void)
{
    clock_note_call();
}

/* Other tasks get no turn here: one that finished what the call should have waited for would hide
 * that it did not. */
long linux_leave(long result)
{
    /* The last fput and the work of an unmount wait for the return to user mode. */
    if (task_work_pending(current))
        task_work_run();
    disk_finish_call();
    check_root();
    return result;
}

void flush_thread(void)
{
}

void show_regs(struct pt_regs *registers)
{
}

/* A finding has Sundew's stack trace. */
void show_stack(struct task_struct *task, unsigned long *stack, const char *level)
{
}
