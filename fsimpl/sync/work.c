/* fsimpl/sync/work.c: work queues, and the timers and RCU callbacks that run on queues of their
 * own. */
#include <sundew/sync.h>

#include <stdlib.h>

enum {
    WIDTH_MAX = 2
};

/* Its address is the channel on which workers and flushers wait. */
struct workqueue_struct {
    const char *name;
    unsigned width;
    bool is_timed; /* Its items wait for a timeout. */
    spinlock_t lock;
    struct work_struct *first;
    struct work_struct *running[WIDTH_MAX];
    sundew_thread workers[WIDTH_MAX];
    unsigned worker_count;
    unsigned started_count;
    unsigned load; /* Items queued or running. */
    bool is_due;   /* A timer has fired, so the next may be firing too. */
    bool is_closing;
};

static struct workqueue_struct system_queue = {.name = "kworker", .width = WIDTH_MAX};
static struct workqueue_struct timer_queue = {
    .name = "timer", .width = WIDTH_MAX, .is_timed = true};
static struct workqueue_struct rcu_queue = {.name = "rcu", .width = WIDTH_MAX};

struct workqueue_struct *const system_wq = &system_queue;

static bool is_running(const struct workqueue_struct *queue, const struct work_struct *work)
{
    return queue->running[0] == work || queue->running[1] == work;
}

/* An item never runs twice at once. Two idle workers wait for different timers, so that either can
 * fire first. */
static struct work_struct **next_item(struct workqueue_struct *queue, unsigned worker)
{
    int passed = queue->is_timed && worker > 0 && !queue->running[0];
    struct work_struct **link = &queue->first;
    while (*link && (is_running(queue, *link) || passed-- > 0))
        link = &(*link)->next;
    return link;
}

static void serve(void *argument)
{
    struct workqueue_struct *queue = argument;
    spin_lock(&queue->lock);
    unsigned worker = queue->started_count++;
    while (!queue->is_closing) {
        bool has_item = *next_item(queue, worker);
        if ((!has_item || (queue->is_timed && !queue->is_due)) &&
            sundew_wait_unlocked(queue, &queue->lock, has_item))
            continue;
        struct work_struct **link = next_item(queue, worker);
        struct work_struct *work = *link;
        if (!work)
            continue;
        *link = work->next;
        work->pending = false;
        queue->running[worker] = work;
        queue->is_due = queue->is_timed && !queue->is_due && queue->first;
        if (queue->is_due)
            sundew_wake(queue);
        void (*function)(struct work_struct *) = work->func;
        spin_unlock(&queue->lock);
        function(work); /* It may free the item. */
        spin_lock(&queue->lock);
        queue->running[worker] = NULL;
        queue->load--;
        sundew_wake(queue);
    }
    spin_unlock(&queue->lock);
}

struct workqueue_struct *sundew_workqueue_new(const char *name, unsigned width)
{
    struct workqueue_struct *queue = malloc(sizeof *queue);
    *queue = (struct workqueue_struct){.name = name, .width = width > 1 ? WIDTH_MAX : 1};
    return queue;
}

void destroy_workqueue(struct workqueue_struct *queue)
{
    flush_workqueue(queue);
    spin_lock(&queue->lock);
    queue->is_closing = true;
    sundew_wake(queue);
    spin_unlock(&queue->lock);
    for (unsigned i = 0; i < queue->worker_count; i++)
        sundew_join(queue->workers[i]);
    free(queue);
}

bool queue_work(struct workqueue_struct *queue, struct work_struct *work)
{
    spin_lock(&queue->lock);
    bool is_new = !work->pending;
    if (is_new) {
        struct work_struct **link = &queue->first;
        while (*link)
            link = &(*link)->next;
        *link = work;
        work->next = NULL;
        work->pending = true;
        WRITE_ONCE(work->queue, queue);
        if (++queue->load > queue->worker_count && queue->worker_count < queue->width)
            queue->workers[queue->worker_count++] = sundew_spawn(serve, queue, queue->name);
        sundew_wake(queue);
    }
    spin_unlock(&queue->lock);
    return is_new;
}

/* Returns whether it was pending. */
static bool settle(struct work_struct *work, bool cancels, bool waits)
{
    struct workqueue_struct *queue = READ_ONCE(work->queue);
    if (!queue)
        return false;
    spin_lock(&queue->lock);
    bool was_pending = work->pending;
    for (;;) {
        if (cancels && work->pending) {
            struct work_struct **link = &queue->first;
            while (*link != work)
                link = &(*link)->next;
            *link = work->next;
            work->pending = false;
            queue->load--;
            sundew_wake(queue);
        }
        if (!waits || !(work->pending || is_running(queue, work)))
            break;
        sundew_wait_unlocked(queue, &queue->lock, false);
    }
    spin_unlock(&queue->lock);
    return was_pending;
}

void flush_work(struct work_struct *work)
{
    settle(work, false, true);
}

bool cancel_work_sync(struct work_struct *work)
{
    return settle(work, true, true);
}

void flush_workqueue(struct workqueue_struct *queue)
{
    spin_lock(&queue->lock);
    while (queue->load > 0)
        sundew_wait_unlocked(queue, &queue->lock, false);
    spin_unlock(&queue->lock);
}

static void fire(struct work_struct *work)
{
    struct timer_list *timer = (struct timer_list *)work;
    timer->function(timer);
}

void timer_setup(struct timer_list *timer, void (*function)(struct timer_list *timer),
                 unsigned flags)
{
    (void)flags;
    *timer = (struct timer_list){.work.func = fire, .function = function};
}

bool mod_timer(struct timer_list *timer, unsigned long expires)
{
    (void)expires;
    return !queue_work(&timer_queue, &timer->work);
}

bool del_timer(struct timer_list *timer)
{
    return settle(&timer->work, true, false);
}

bool del_timer_sync(struct timer_list *timer)
{
    return cancel_work_sync(&timer->work);
}

static void queue_late(struct timer_list *timer)
{
    struct delayed_work *work = from_timer(work, timer, timer);
    queue_work(READ_ONCE(work->target), &work->work);
}

void INIT_DELAYED_WORK(struct delayed_work *work, void (*function)(struct work_struct *work))
{
    INIT_WORK(&work->work, function);
    timer_setup(&work->timer, queue_late, 0);
}

bool queue_delayed_work(struct workqueue_struct *queue, struct delayed_work *work,
                        unsigned long delay)
{
    WRITE_ONCE(work->target, queue);
    return delay ? !mod_timer(&work->timer, delay) : queue_work(queue, &work->work);
}

bool cancel_delayed_work_sync(struct delayed_work *work)
{
    bool was_timed = del_timer_sync(&work->timer);
    return cancel_work_sync(&work->work) || was_timed;
}

static void call_after_readers(struct work_struct *work)
{
    struct rcu_head *head = (struct rcu_head *)work;
    synchronize_rcu();
    head->func(head);
}

void call_rcu(struct rcu_head *head, void (*function)(struct rcu_head *head))
{
    *head = (struct rcu_head){.work.func = call_after_readers, .func = function};
    queue_work(&rcu_queue, &head->work);
}

void rcu_barrier(void)
{
    flush_workqueue(&rcu_queue);
}
