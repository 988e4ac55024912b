/* What is asked of tasks, however they are switched: by switch.c, or by the machine with threads.
 */
#include <linux/sched.h>
#include <linux/sched/debug.h>
#include <linux/sched/task.h>
#include <linux/string.h>
#include <linux/task_work.h>

#include <asm/setup.h>

#include "machine.h"

int copy_thread(struct task_struct *task, const struct kernel_clone_args *arguments)
{
    task->thread = (struct thread_struct){
        .function = arguments->fn, .argument = arguments->fn_arg, .context = SUNDEW_MAIN_CONTEXT};
    return arguments->fn ? 0 : -ENOSYS;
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
    tasks_boot();
}

void linux_enter(void)
{
    tasks_note_call();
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
