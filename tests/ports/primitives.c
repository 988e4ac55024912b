/* One unit for each of the kernel's primitives. With the switch `racy`, it is used wrongly. */
#include <sundew/sundew.h>
#include <sundew/sync.h>

#include <assert.h>
#include <stdlib.h>

static bool racy;
static const struct sundew_bug bugs[] = {{.name = "racy", .summary = "", .enabled = &racy}, {0}};

static int shared;
static int flag;
static void (*other_side)(void);

static void run_other_side(void *unused)
{
    (void)unused;
    other_side();
}

static void side_by_side(void (*own)(void), void (*other)(void))
{
    other_side = other;
    sundew_thread thread = sundew_spawn(run_other_side, NULL, "other");
    own();
    sundew_join(thread);
}

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)started, (void)returned;
}

#define PAIR(name, own, other)                                                                     \
    static void run_##name(void *device, size_t size)                                              \
    {                                                                                              \
        (void)device, (void)size;                                                                  \
        side_by_side(own, other);                                                                  \
    }                                                                                              \
    SUNDEW_UNIT(name) = {.api_version = SUNDEW_API_VERSION,                                        \
                         .device_size = 64,                                                        \
                         .bugs = bugs,                                                             \
                         .operations = SUNDEW_OPERATIONS({"run", run_##name}),                     \
                         .recover = recover}

static void idle(void)
{
}

static DEFINE_SPINLOCK(spinlock);
static DEFINE_MUTEX(mutex);
static DEFINE_MUTEX(second_mutex);

static void count_if_free(void)
{
    if (!spin_trylock(&spinlock))
        return;
    shared++;
    spin_unlock(&spinlock);
}

static void count_spinning(void)
{
    spin_lock(&spinlock);
    flag = shared;
    spin_unlock(&spinlock);
    if (racy)
        shared++;
}
PAIR(spinlock, count_spinning, count_if_free);

static void count_under(struct mutex *lock)
{
    mutex_lock(lock);
    shared++;
    mutex_unlock(lock);
}

static void count_under_first(void)
{
    count_under(&mutex);
}

static void count_under_either(void)
{
    count_under(racy ? &second_mutex : &mutex);
}
PAIR(mutex, count_under_first, count_under_either);

static DECLARE_RWSEM(semaphore);

static void read_shared(void)
{
    down_read(&semaphore);
    assert(shared < 2);
    up_read(&semaphore);
}

static void write_exclusively(void)
{
    if (racy)
        down_read(&semaphore);
    else
        down_write(&semaphore);
    shared = 1;
    up_write(&semaphore);
}
PAIR(rwsem, read_shared, write_exclusively);

static DEFINE_SEQLOCK(seqlock);

static void read_in_sequence(void)
{
    unsigned start;
    int seen[2];
    do {
        start = read_seqbegin(&seqlock);
        seen[0] = shared;
        seen[1] = flag;
    } while (read_seqretry(&seqlock, start));
    assert(racy || seen[0] == seen[1]);
}

static void write_in_sequence(void)
{
    write_seqlock(&seqlock);
    shared = 1;
    flag = !racy;
    write_sequnlock(&seqlock);
    if (racy)
        flag = 1;
}
PAIR(seqlock, read_in_sequence, write_in_sequence);

struct node {
    struct rcu_head head;
    int value;
};
static struct node *published;

static void publish(void)
{
    struct node *node = calloc(1, sizeof *node);
    node->value = 1;
    rcu_assign_pointer(published, node);
}

static void subscribe(void)
{
    rcu_read_lock();
    const struct node *node = rcu_dereference(published);
    assert(!node || node->value > 0);
    rcu_read_unlock();
}

static void publish_and_change(void)
{
    publish();
    if (racy)
        published->value = 2;
}
PAIR(publish, subscribe, publish_and_change);

static void retire(struct rcu_head *head)
{
    ((struct node *)head)->value = 2;
}

static void replace_and_wait(void)
{
    publish();
    struct node *old = published;
    rcu_assign_pointer(published, NULL);
    if (!racy)
        synchronize_rcu();
    retire(&old->head);
}
PAIR(rcu, subscribe, replace_and_wait);

static void replace_and_call_back(void)
{
    publish();
    struct node *old = published;
    if (!racy)
        rcu_assign_pointer(published, NULL);
    call_rcu(&old->head, retire);
    rcu_barrier();
}
PAIR(rcu_callback, subscribe, replace_and_call_back);

static DECLARE_COMPLETION(completion);

static void await_completion(void)
{
    wait_for_completion(&completion);
    assert(shared > 0);
}

static void write_and_complete(void)
{
    shared = 1;
    complete(&completion);
    if (racy)
        shared = 2;
}
PAIR(completion, await_completion, write_and_complete);

static DECLARE_WAIT_QUEUE_HEAD(queue);

static void await_flag(void)
{
    if (racy)
        (void)wait_event_timeout(queue, READ_ONCE(flag), HZ);
    else
        wait_event(queue, READ_ONCE(flag));
    shared++;
}

static void write_and_wake(void)
{
    shared = 1;
    WRITE_ONCE(flag, 1);
    wake_up(&queue);
}
PAIR(wait_queue, await_flag, write_and_wake);

static void count_as_work(struct work_struct *work)
{
    (void)work;
    shared++;
}

static void queue_and_flush(void)
{
    static DECLARE_WORK(work, count_as_work);
    shared++;
    schedule_work(&work);
    if (!racy)
        flush_work(&work);
    shared++;
    flush_work(&work);
}
PAIR(work_queue, queue_and_flush, idle);

static void count_on_time(struct timer_list *timer)
{
    (void)timer;
    shared++;
}

static void arm_and_disarm(void)
{
    static struct timer_list timer;
    timer_setup(&timer, count_on_time, 0);
    mod_timer(&timer, jiffies + HZ);
    if (racy)
        del_timer(&timer);
    else
        del_timer_sync(&timer);
    shared++;
}
PAIR(timer, arm_and_disarm, idle);

static int count_until_stopped(void *unused)
{
    (void)unused;
    shared++;
    wait_event(queue, kthread_should_stop());
    return 7;
}

static void start_and_stop(void)
{
    struct task_struct *task = kthread_run(count_until_stopped, NULL, "counter");
    if (racy)
        shared++;
    int result = kthread_stop(task);
    assert(result == 7 && shared > 0);
}
PAIR(kthread, start_and_stop, idle);

static atomic_t users = ATOMIC_INIT(2);

static void use_and_put(void)
{
    assert(shared == 0 || racy);
    if (atomic_dec_and_test(&users) || racy)
        shared = 1;
}
PAIR(atomic, use_and_put, use_and_put);

static DEFINE_PER_CPU(int, counters);

static void count_per_cpu(void)
{
    if (racy)
        per_cpu(counters, 0)++;
    else
        this_cpu_inc(counters);
}
PAIR(per_cpu, count_per_cpu, count_per_cpu);

/* Peterson's lock. */
static void count_as(int self)
{
    static int wants[2];
    static int turn;
    WRITE_ONCE(wants[self], 1);
    WRITE_ONCE(turn, !self);
    smp_mb();
    while (READ_ONCE(wants[!self]) && READ_ONCE(turn) != self)
        cpu_relax();
    if (!racy)
        sundew_lock_taken(wants, SUNDEW_HOLD_EXCLUSIVE);
    shared++;
    if (!racy)
        sundew_lock_released(wants);
    WRITE_ONCE(wants[self], 0);
}

static void count_as_first(void)
{
    count_as(0);
}

static void count_as_second(void)
{
    count_as(1);
}
PAIR(home_made_lock, count_as_first, count_as_second);

static void hand_over(void)
{
    shared = 1;
    if (!racy)
        sundew_happens_before(&flag);
    WRITE_ONCE(flag, 1);
}

static void take_over(void)
{
    if (!READ_ONCE(flag))
        return;
    sundew_happens_after(&flag);
    assert(shared == 1);
}
PAIR(home_made_order, hand_over, take_over);

static void count_roughly(void)
{
    if (!racy)
        sundew_statistic(&shared, sizeof shared);
    shared++;
}
PAIR(statistic, count_roughly, count_roughly);

static void mark_or_not(void)
{
    if (racy)
        shared = 1;
    else
        WRITE_ONCE(shared, 1);
}
PAIR(marked, mark_or_not, mark_or_not);

/* These two are never a race. */

static void set_low_bit(void)
{
    shared |= 1;
}

static void set_high_bit(void)
{
    shared |= 4;
}
PAIR(bits, set_low_bit, set_high_bit);

static void lock_both(struct mutex *first, struct mutex *second)
{
    mutex_lock(first);
    count_under(second);
    mutex_unlock(first);
}

static void lock_in_order(void)
{
    lock_both(&mutex, &second_mutex);
}

static void lock_in_any_order(void)
{
    lock_both(racy ? &second_mutex : &mutex, racy ? &mutex : &second_mutex);
}
PAIR(lock_order, lock_in_order, lock_in_any_order);
