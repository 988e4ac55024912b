/* The idle task, which takes the interrupts, and RCU.
 *
 * A read section is any stretch in which a task cannot be preempted. So none is open while the idle
 * task runs, and all that is left to do is to tell Sundew of the order. */
#include <linux/cpu.h>
#include <linux/hardirq.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>

#include "threads.h"

static char readers; /* Only its address matters. */
static bool is_awaited;

void __preempt_count_sub(int amount)
{
    cpu_state.preempt_count -= amount;
    if (cpu_state.preempt_count == 0 && is_watched(__builtin_return_address(0)))
        sundew_happens_before(&readers);
}

typeof(call_rcu) __real_call_rcu;
void __wrap_call_rcu(struct rcu_head *head, rcu_callback_t function)
{
    is_awaited = true;
    sundew_happens_before(&readers);
    __real_call_rcu(head, function);
}

typeof(synchronize_rcu) __real_synchronize_rcu;
void __wrap_synchronize_rcu(void)
{
    __real_synchronize_rcu();
    sundew_happens_after(&readers);
}

static void end_grace_period(void)
{
    is_awaited = false;
    sundew_happens_after(&readers);
    irq_enter();
    rcu_qs();
    irq_exit();
}

void order_submission(const struct bio *bio)
{
    sundew_happens_before(bio);
}

void order_completion(const struct bio *bio)
{
    sundew_happens_after(bio);
}

/* Among a workload's threads, Sundew then finds a deadlock, and shows where each of them waits. */
static void give_up(void)
{
    if (!has_callers)
        clock_give_up();
    cpu_state.is_atomic = 0;
    sundew_prepare_wait(&init_task);
    sundew_wait(false);
}

void __noreturn __wrap_cpu_startup_entry(enum cpuhp_state state)
{
    for (;;) {
        cpu_state.is_atomic = 0;
        sundew_await_idle();
        cpu_state.preempt_count = PREEMPT_DISABLED;
        local_irq_disable();
        clear_tsk_need_resched(current);
        if (disk_interrupt())
            continue;
        if (is_awaited)
            end_grace_period();
        else if (!clock_tick())
            give_up();
    }
}
