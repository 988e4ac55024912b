/* Pairs of threads whose verdict turns on one detail of the scheduler or of the race detector. */
#include <sundew/sundew.h>
#include <sundew/sync.h>

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

static long shared, seen;
static int flag;

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)started, (void)returned;
}

/* `own` starts once `other` is spawned, and joins it if `joins`. */
#define THREADS(name, joins, own, other)                                                           \
    static void other_##name(void *unused)                                                         \
    {                                                                                              \
        (void)unused;                                                                              \
        other;                                                                                     \
    }                                                                                              \
    static void run_##name(void *device, size_t size)                                              \
    {                                                                                              \
        (void)device, (void)size;                                                                  \
        sundew_thread thread = sundew_spawn(other_##name, NULL, "other");                          \
        own;                                                                                       \
        if (joins)                                                                                 \
            sundew_join(thread);                                                                   \
    }                                                                                              \
    SUNDEW_UNIT(name) = {.api_version = SUNDEW_API_VERSION,                                        \
                         .device_size = 64,                                                        \
                         .operations = SUNDEW_OPERATIONS({"run", run_##name}),                     \
                         .recover = recover}
#define PAIR(name, own, other) THREADS(name, true, own, other)

static _Alignas(8) struct {
    bool is_ready;
    bool is_seen;
} neighbours;
PAIR(neighbouring_flags, neighbours.is_ready = true,
     (seen = neighbours.is_ready, neighbours.is_seen = true));

static DECLARE_WAIT_QUEUE_HEAD(queue);
static void await_and_read(void)
{
    wait_event(queue, flag);
    seen = shared;
}
PAIR(store_before_the_flag, (shared = 5, flag = 1, wake_up(&queue)), await_and_read());
PAIR(store_after_the_flag, (flag = 1, shared = 5, wake_up(&queue)), await_and_read());

static void read_if_flagged(void)
{
    if (!READ_ONCE(flag))
        return;
    smp_rmb();
    seen = shared;
}
PAIR(store_before_the_barrier, (shared = 5, smp_wmb(), WRITE_ONCE(flag, 1)), read_if_flagged());
PAIR(store_after_the_barrier, (smp_wmb(), shared = 5, WRITE_ONCE(flag, 1)), read_if_flagged());

THREADS(unjoined_sleeper, false, shared += 5, (usleep(1), msleep(1), msleep(1), shared += 3));

static struct timer_list timers[2];
static void add_five(struct timer_list *timer)
{
    (void)timer;
    shared += 5;
}
static void arm_both(void)
{
    for (size_t i = 0; i < 2; i++) {
        timer_setup(&timers[i], add_five, 0);
        mod_timer(&timers[i], 1);
    }
}
PAIR(two_timers, arm_both(), (void)0);

static struct rcu_head heads[2];
static void add_three(struct rcu_head *head)
{
    (void)head;
    shared += 3;
}
PAIR(two_callbacks, (call_rcu(&heads[0], add_three), call_rcu(&heads[1], add_three), rcu_barrier()),
     (void)0);

static struct {
    long statistic;
    long vital;
} counts;
PAIR(beside_a_statistic,
     (sundew_statistic(&counts.statistic, 8), memset(&counts, 1, sizeof counts)),
     seen = counts.vital);

static DEFINE_SEQLOCK(sequence);
static void store_as_reader(void)
{
    unsigned start = read_seqbegin(&sequence);
    shared = 12;
    read_seqretry(&sequence, start);
}
PAIR(reader_that_stores, (write_seqlock(&sequence), shared = 3, write_sequnlock(&sequence)),
     store_as_reader());

static DECLARE_RWSEM(semaphore);
PAIR(nested_down_read,
     (down_read(&semaphore), down_read(&semaphore), up_read(&semaphore), up_read(&semaphore)),
     (down_write(&semaphore), up_write(&semaphore)));

static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
PAIR(nested_rdlock,
     (pthread_rwlock_rdlock(&rwlock), pthread_rwlock_rdlock(&rwlock),
      pthread_rwlock_unlock(&rwlock), pthread_rwlock_unlock(&rwlock)),
     (pthread_rwlock_wrlock(&rwlock), pthread_rwlock_unlock(&rwlock)));

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static void await_flag(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&mutex);
    while (!flag)
        pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
}
static void release_two(int (*wake)(pthread_cond_t *))
{
    sundew_thread third = sundew_spawn(await_flag, NULL, "third");
    pthread_mutex_lock(&mutex);
    flag = 1;
    wake(&condition);
    pthread_mutex_unlock(&mutex);
    sundew_join(third);
}
PAIR(signal_for_two, release_two(pthread_cond_signal), await_flag(NULL));
PAIR(broadcast_for_two, release_two(pthread_cond_broadcast), await_flag(NULL));

static void keep_errno(void)
{
    errno = 3;
    sched_yield();
    assert(errno == 3);
}
PAIR(own_errno, keep_errno(), errno = 5);

static void *echo(void *value)
{
    return value;
}
static void join_late(void)
{
    pthread_t first, other;
    void *result;
    pthread_create(&first, NULL, echo, &shared);
    for (int i = 0; i < 40; i++) {
        pthread_create(&other, NULL, echo, NULL);
        pthread_join(other, NULL);
    }
    pthread_join(first, &result);
    assert(result == &shared);
}
PAIR(late_join, join_late(), (void)0);

static void be_refused(void)
{
    pthread_mutexattr_t attributes;
    sem_t empty;
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&mutex, &attributes);
    sem_init(&empty, 0, 0);
    int results[] = {pthread_mutex_lock(&mutex), pthread_mutex_lock(&mutex),
                     pthread_mutex_unlock(&mutex), pthread_mutex_unlock(&mutex),
                     sem_trywait(&empty)};
    assert(memcmp(results, (int[]){0, EDEADLK, 0, EPERM, -1}, sizeof results) == 0 &&
           errno == EAGAIN);
}
PAIR(refusals, be_refused(), (void)0);

static void *await_for_ever(void *semaphore)
{
    sem_wait(semaphore);
    return NULL;
}
static void spawn_a_crowd(void)
{
    static sem_t never;
    sem_init(&never, 0, 0);
    for (int i = 0; i < 256; i++)
        pthread_create(&(pthread_t){0}, NULL, await_for_ever, &never);
}
PAIR(too_many_threads, spawn_a_crowd(), (void)0);

static void hoard_locks(void)
{
    static char locks[300];
    for (size_t i = 0; i < sizeof locks; i++)
        sundew_lock(&locks[i]);
}
PAIR(too_many_locks, hoard_locks(), (void)0);
