/* fsimpl/pmfs/cleaner.c: the thread that cleans the journals. The first request starts it. */
#include "design.h"

static struct {
    spinlock_t lock;
    wait_queue_head_t queue;
    struct task_struct *task;
    unsigned requests; /* A bit for each journal. */
} cleaner;

static unsigned take_requests(void)
{
    spin_lock(&cleaner.lock);
    unsigned requests = cleaner.requests;
    WRITE_ONCE(cleaner.requests, 0);
    spin_unlock(&cleaner.lock);
    return requests;
}

static int run(void *unused)
{
    (void)unused;
    for (;;) {
        wait_event(cleaner.queue, READ_ONCE(cleaner.requests) || kthread_should_stop());
        unsigned requests = take_requests();
        if (!requests)
            return 0;
        for (unsigned cpu = 0; cpu < design.cpus; cpu++) {
            if (requests >> cpu & 1)
                ring_clean(cpu);
        }
    }
}

void cleaner_wake(unsigned cpu)
{
    spin_lock(&cleaner.lock);
    unsigned earlier = cleaner.requests;
    WRITE_ONCE(cleaner.requests, earlier | 1U << cpu);
    if (!cleaner.task)
        cleaner.task = kthread_run(run, NULL, "journal cleaner");
    else if (!earlier)
        wake_up(&cleaner.queue);
    spin_unlock(&cleaner.lock);
}

void cleaner_stop(void)
{
    if (cleaner.task)
        kthread_stop(cleaner.task);
    cleaner.task = NULL;
}
