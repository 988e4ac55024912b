/* Virtual time. It passes only while every task waits, so a run repeats exactly, and a timer fires
 * only in a call that waits long enough. */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/hardirq.h>
#include <linux/init.h>
#include <linux/timekeeping.h>
#include <linux/writeback.h>

#include "machine.h"

/* Timers always give the kernel something to do, so a deadlock shows only as a long wait. */
#define PATIENCE_SECONDS 120

#define CENTISECONDS_IN_A_WEEK (7 * 24 * 60 * 60 * 100)

static long ticks_left;           /* Of the patience with this call. */
static unsigned long quiet_ticks; /* Since a task last ran. */
static time64_t boot_time;

/* Writeback is an action of its own, so time alone must not start it. */
void __init time_init(void)
{
    boot_time = sundew_now();
    dirty_writeback_interval = CENTISECONDS_IN_A_WEEK;
}

void calibrate_delay(void)
{
}

void clock_note_call(void)
{
    ticks_left = PATIENCE_SECONDS * HZ;
}

void clock_note_switch(void)
{
    quiet_ticks = 0;
}

/* The steps grow, so a long sleep takes few. A timer is then late by up to half its delay. */
bool clock_tick(void)
{
    unsigned long step = 1 + quiet_ticks / 2;

    quiet_ticks += step;
    ticks_left -= step;
    if (ticks_left < 0)
        return false;
    irq_enter();
    legacy_timer_tick(step);
    irq_exit();
    return true;
}

void clock_give_up(void)
{
    sundew_error("a call has waited for %d seconds", PATIENCE_SECONDS);
}

void arch_cpu_idle(void)
{
    if (!disk_interrupt() && !clock_tick())
        clock_give_up();
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
    raw_local_irq_enable();
#endif
}

long linux_sleep(unsigned int seconds)
{
    ticks_left += 2L * seconds * HZ;
    disk_hold_data(seconds > 0);
    ssleep(seconds);
    disk_hold_data(false);
    /* The last step may have woken others too. */
    msleep(100);
    return 0;
}

/* The time of day is Sundew's, so that each call dirties the timestamps that it touches. But the
 * times that a superblock or a journal's thread notes for itself stand still, as if all happened
 * within a second. Or else one tree would lie on another disk after each call, and need another
 * recovery. */
time64_t __wrap_ktime_get_real_seconds(void)
{
    return boot_time;
}

void __wrap_ktime_get_real_ts64(struct timespec64 *now)
{
    *now = (struct timespec64){.tv_sec = current->flags & PF_KTHREAD ? boot_time : sundew_now()};
}

void __wrap_ktime_get_coarse_real_ts64(struct timespec64 *now)
{
    __wrap_ktime_get_real_ts64(now);
}
