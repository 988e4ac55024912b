/* Tasks. Each is a thread of Sundew's, and Sundew says which runs. The kernel's scheduler still
 * makes and describes them, but none is ever on its queue.
 *
 * Process 1 is the thread that Sundew calls the port on. A workload's threads are *callers*: they
 * borrow tasks that share its files and its root, as the threads of one program do. */
#include <linux/blkdev.h>
#include <linux/sched.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <linux/sched/wake_q.h>
#include <linux/start_kernel.h>

#include "../../../../kernel/workqueue_internal.h"

#include "threads.h"

struct cpu_state cpu_state;
bool has_callers;

static struct task_struct *first_process;
static struct task_struct *callers[LINUX_CALLER_LIMIT];
static unsigned int caller_count; /* Of those that are made, and later of those that are lent. */

/* ---- Sleeping and waking ---- */

static void sleep(struct task_struct *task)
{
    if (cpu_state.is_atomic)
        sundew_error("scheduling while atomic");
    while (sundew_prepare_wait(task), task->__state != TASK_RUNNING) {
        if (signal_pending_state(task->__state, task))
            task->__state = TASK_RUNNING;
        else
            sundew_wait(false);
    }
}

/* A task that stays runnable means to let others go first. */
void __wrap_schedule(void)
{
    struct task_struct *task = current;

    if (task->__state == TASK_RUNNING) {
        sundew_happens_after(task);
        cpu_relax();
        return;
    }
    if (task->flags & PF_WQ_WORKER)
        wq_worker_sleeping(task);
    blk_flush_plug(task->plug, true);
    sleep(task);
    /* The wake may have come before the wait. */
    sundew_happens_after(task);
    clock_note_switch();
    if (task->flags & PF_WQ_WORKER)
        wq_worker_running(task);
}

void __wrap_schedule_preempt_disabled(void)
{
    cpu_state.preempt_count--;
    __wrap_schedule();
    cpu_state.preempt_count++;
}

void __wrap_io_schedule(void)
{
    int token = io_schedule_prepare();

    __wrap_schedule();
    io_schedule_finish(token);
}

void __wrap_yield(void)
{
    cpu_relax();
}

void cpu_relax(void)
{
    if (!cpu_state.is_atomic)
        sundew_yield();
}

int __wrap_try_to_wake_up(struct task_struct *task, unsigned int states, int flags)
{
    if (!(task->__state & states))
        return false;
    task->__state = TASK_RUNNING;
    cpu_state.preempt_count++;
    sundew_wake(task);
    cpu_state.preempt_count--;
    return true;
}

int __wrap_wake_up_state(struct task_struct *task, unsigned int states)
{
    return __wrap_try_to_wake_up(task, states, 0);
}

int __wrap_wake_up_process(struct task_struct *task)
{
    return __wrap_try_to_wake_up(task, TASK_NORMAL, 0);
}

int __wrap_default_wake_function(wait_queue_entry_t *entry, unsigned int states, int flags,
                                 void *key)
{
    return __wrap_try_to_wake_up(entry->private, states, flags);
}

void __wrap_wake_up_q(struct wake_q_head *head)
{
    for (struct wake_q_node *node = head->first; node != WAKE_Q_TAIL;) {
        struct task_struct *task = container_of(node, struct task_struct, wake_q);

        node = node->next;
        task->wake_q.next = NULL;
        __wrap_wake_up_process(task);
        put_task_struct(task);
    }
}

/* ---- Beginning and ending ---- */

static void run_task(void *task)
{
    cpu_state.task = task;
    current->thread.function(current->thread.argument);
    do_exit(0);
}

/* Stands for the function of a caller's task, which has none. */
static int be_lent(void *unused)
{
    BUG();
}

void __wrap_wake_up_new_task(struct task_struct *task)
{
    task->__state = TASK_RUNNING;
    if (task->pid == 1) {
        first_process = task;
        sundew_wake(&first_process);
    } else if (task->thread.function == be_lent) {
        callers[caller_count++] = task;
    } else {
        sundew_spawn(run_task, task, task->comm);
    }
}

void __noreturn __wrap_do_task_dead(void)
{
    current->__state = TASK_DEAD;
    put_task_stack(current);
    put_task_struct_rcu_user(current);
    cpu_state.preempt_count = 0;
    sundew_end_thread();
}

static void run_idle_task(void *unused)
{
    cpu_state = (struct cpu_state){
        .task = &init_task, .preempt_count = INIT_PREEMPT_COUNT, .masks_interrupts = true};
    start_kernel();
}

void tasks_boot(void)
{
    races_begin();
    sundew_spawn(run_idle_task, NULL, "interrupts");
    while (sundew_prepare_wait(&first_process), !first_process)
        sundew_wait(false);
    cpu_state.task = first_process;
    current->thread.function(current->thread.argument);
    while (caller_count < LINUX_CALLER_LIMIT)
        BUG_ON(user_mode_thread(be_lent, NULL, CLONE_FS | CLONE_FILES) < 0);
}

void tasks_note_call(void)
{
    if (!first_process)
        return;
    has_callers = current != first_process;
    if (!has_callers)
        caller_count = 0;
    if (current)
        return;
    BUG_ON(caller_count == LINUX_CALLER_LIMIT);
    cpu_state.task = callers[caller_count++];
    races_allowed_on_root();
}

unsigned int linux_caller(void)
{
    unsigned int number = 0;

    while (has_callers && callers[number] != current)
        number++;
    return number;
}

/* Nothing reaches the scheduler's own switch. */
struct task_struct *__switch_to(struct task_struct *from, struct task_struct *to)
{
    BUG();
}
