/* fsimpl/sync/pthread.c: POSIX threads. Attributes other than a mutex's type are ignored. */
#define _GNU_SOURCE
#include <sundew/sync.h>

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,cert-fio38-c): this file is the
 * implementation of the C library's types, whose header uses reserved names. */

/* The list is declared a statistic, so that keeping it is no race and orders nothing. */
static struct launch {
    void *(*function)(void *);
    void *value; /* The argument, and then the result. */
    struct {
        pthread_t thread;
        struct launch *older;
    } link;
} * newest;

static void launch(void *argument)
{
    struct launch *own = argument;
    own->value = own->function(own->value);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                   void *argument)
{
    (void)attributes;
    struct launch *own = malloc(sizeof *own);
    *own = (struct launch){.function = function, .value = argument};
    sundew_statistic(&own->link, sizeof own->link);
    sundew_statistic(&newest, sizeof newest);
    own->link.thread = sundew_spawn(launch, own, "pthread");
    own->link.older = newest;
    newest = own;
    *thread = own->link.thread;
    return 0;
}

int pthread_join(pthread_t thread, void **result)
{
    sundew_join((sundew_thread)thread);
    for (struct launch *each = newest; result && each; each = each->link.older) {
        if (each->link.thread == thread)
            *result = each->value;
    }
    return 0;
}

int pthread_detach(pthread_t thread)
{
    (void)thread;
    return 0;
}

pthread_t pthread_self(void)
{
    return sundew_self();
}

int pthread_equal(pthread_t a, pthread_t b)
{
    return a == b;
}

int sched_yield(void)
{
    sundew_yield();
    return 0;
}

int usleep(useconds_t microseconds)
{
    (void)microseconds;
    return sched_yield();
}

/* ---- Mutexes. The C library's own members hold the type, the owner and the depth. ---- */

int pthread_mutexattr_init(pthread_mutexattr_t *attributes)
{
    return pthread_mutexattr_settype(attributes, PTHREAD_MUTEX_NORMAL);
}

int pthread_mutexattr_settype(pthread_mutexattr_t *attributes, int type)
{
    attributes->__align = type;
    return 0;
}

int pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes)
{
    *mutex = (pthread_mutex_t){.__data.__kind = attributes ? attributes->__align : 0};
    return 0;
}

static bool has_owner(const pthread_mutex_t *mutex)
{
    return mutex->__data.__kind == PTHREAD_MUTEX_RECURSIVE ||
           mutex->__data.__kind == PTHREAD_MUTEX_ERRORCHECK;
}

static bool is_own(const pthread_mutex_t *mutex)
{
    return has_owner(mutex) && READ_ONCE(mutex->__data.__owner) == (int)sundew_self();
}

static int take_mutex(pthread_mutex_t *mutex, bool waits)
{
    bool is_held = is_own(mutex);
    if (is_held && mutex->__data.__kind == PTHREAD_MUTEX_ERRORCHECK)
        return waits ? EDEADLK : EBUSY;
    if (!is_held && waits)
        sundew_lock(mutex);
    else if (!is_held && !sundew_try_lock(mutex, false))
        return EBUSY;
    if (has_owner(mutex) && mutex->__data.__count++ == 0)
        WRITE_ONCE(mutex->__data.__owner, (int)sundew_self());
    return 0;
}

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    return take_mutex(mutex, true);
}

int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    return take_mutex(mutex, false);
}

/* Any deadline may have passed. */
int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline)
{
    (void)deadline;
    return take_mutex(mutex, false) ? ETIMEDOUT : 0;
}

int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    if (has_owner(mutex) && !is_own(mutex))
        return EPERM;
    if (has_owner(mutex) && --mutex->__data.__count > 0)
        return 0;
    if (has_owner(mutex))
        WRITE_ONCE(mutex->__data.__owner, 0);
    sundew_unlock(mutex);
    return 0;
}

/* The C library lets a reader pass a waiting writer. */
int pthread_rwlock_rdlock(pthread_rwlock_t *lock)
{
    if (!sundew_try_lock(lock, true))
        sundew_lock_shared(lock);
    return 0;
}

/* ---- Conditions. A signal goes to whichever of the waiters runs first. ---- */

struct condition {
    unsigned waiters;
    unsigned signals; /* That no waiter has taken yet. */
    unsigned round;   /* A waiter takes no signal from before it came. */
};

int pthread_cond_init(pthread_cond_t *condition, const pthread_condattr_t *attributes)
{
    (void)attributes;
    *(struct condition *)condition = (struct condition){0};
    return 0;
}

static int await_signal(pthread_cond_t *condition, pthread_mutex_t *mutex, bool may_time_out)
{
    struct condition *own = (struct condition *)condition;
    bool is_woken = true;
    sundew_lock(own);
    unsigned round = own->round;
    own->waiters++;
    pthread_mutex_unlock(mutex);
    while (is_woken && (own->signals == 0 || own->round == round))
        is_woken = sundew_wait_unlocked(&own->round, own, may_time_out);
    bool is_signalled = own->signals > 0 && own->round != round;
    own->signals -= is_signalled;
    own->waiters--;
    sundew_unlock(own);
    pthread_mutex_lock(mutex);
    return is_signalled ? 0 : ETIMEDOUT;
}

int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    return await_signal(condition, mutex, false);
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                           const struct timespec *deadline)
{
    (void)deadline;
    return await_signal(condition, mutex, true);
}

static int send_signals(pthread_cond_t *condition, bool to_all)
{
    struct condition *own = (struct condition *)condition;
    sundew_lock(own);
    own->signals = to_all ? own->waiters : own->signals + (own->signals < own->waiters);
    own->round++;
    sundew_wake(&own->round);
    sundew_unlock(own);
    return 0;
}

int pthread_cond_signal(pthread_cond_t *condition)
{
    return send_signals(condition, false);
}

int pthread_cond_broadcast(pthread_cond_t *condition)
{
    return send_signals(condition, true);
}

/* ---- Semaphores and barriers. Each begins with counters that its address guards. ---- */

int sem_init(sem_t *semaphore, int is_shared, unsigned value)
{
    (void)is_shared;
    semaphore->__align = value;
    return 0;
}

int sem_post(sem_t *semaphore)
{
    sundew_lock(semaphore);
    semaphore->__align++;
    sundew_wake(semaphore->__size + 1);
    sundew_unlock(semaphore);
    return 0;
}

/* `refusal` is the error if there is nothing to take, or 0 to wait. */
static int take_count(sem_t *semaphore, int refusal)
{
    sundew_lock(semaphore);
    for (bool waits = refusal != EAGAIN; waits && semaphore->__align == 0;)
        waits = sundew_wait_unlocked(semaphore->__size + 1, semaphore, refusal == ETIMEDOUT);
    bool is_taken = semaphore->__align > 0;
    semaphore->__align -= is_taken;
    sundew_unlock(semaphore);
    if (!is_taken)
        errno = refusal;
    return is_taken ? 0 : -1;
}

int sem_wait(sem_t *semaphore)
{
    return take_count(semaphore, 0);
}

int sem_trywait(sem_t *semaphore)
{
    return take_count(semaphore, EAGAIN);
}

int sem_timedwait(sem_t *semaphore, const struct timespec *deadline)
{
    (void)deadline;
    return take_count(semaphore, ETIMEDOUT);
}

int sem_getvalue(sem_t *semaphore, int *value)
{
    sundew_lock(semaphore);
    *value = (int)semaphore->__align;
    sundew_unlock(semaphore);
    return 0;
}

struct barrier {
    unsigned size;
    unsigned arrivals;
};

int pthread_barrier_init(pthread_barrier_t *barrier, const pthread_barrierattr_t *attributes,
                         unsigned count)
{
    (void)attributes;
    *(struct barrier *)barrier = (struct barrier){count, 0};
    return count ? 0 : EINVAL;
}

int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    struct barrier *own = (struct barrier *)barrier;
    sundew_lock(own);
    unsigned round = own->arrivals++ / own->size;
    bool is_last = own->arrivals % own->size == 0;
    if (is_last)
        sundew_wake(&own->arrivals);
    while (own->arrivals / own->size == round)
        sundew_wait_unlocked(&own->arrivals, own, false);
    sundew_unlock(own);
    return is_last ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

int pthread_once(pthread_once_t *once, void (*function)(void))
{
    sundew_lock(once);
    if (!*once)
        function();
    *once = 1;
    sundew_unlock(once);
    return 0;
}

/* ---- Calls that are one of Sundew's, or nothing ---- */

#define MAPPED(name, type, call)                                                                   \
    int name(__typeof__(type) *object)                                                             \
    {                                                                                              \
        call((const void *)object);                                                                \
        return 0;                                                                                  \
    }
#define TRYING(name, type, shared)                                                                 \
    int name(__typeof__(type) *object)                                                             \
    {                                                                                              \
        return sundew_try_lock((const void *)object, shared) ? 0 : EBUSY;                          \
    }
#define INITIALISING(name, type, attributes_type)                                                  \
    int name(__typeof__(type) *object, attributes_type attributes)                                 \
    {                                                                                              \
        (void)object, (void)attributes;                                                            \
        return 0;                                                                                  \
    }

static void ignore(const void *object)
{
    (void)object;
}

MAPPED(pthread_rwlock_wrlock, pthread_rwlock_t, sundew_lock)
MAPPED(pthread_rwlock_unlock, pthread_rwlock_t, sundew_unlock)
MAPPED(pthread_spin_lock, pthread_spinlock_t, sundew_lock)
MAPPED(pthread_spin_unlock, pthread_spinlock_t, sundew_unlock)
TRYING(pthread_rwlock_tryrdlock, pthread_rwlock_t, true)
TRYING(pthread_rwlock_trywrlock, pthread_rwlock_t, false)
TRYING(pthread_spin_trylock, pthread_spinlock_t, false)
MAPPED(pthread_attr_init, pthread_attr_t, ignore)
MAPPED(pthread_attr_destroy, pthread_attr_t, ignore)
INITIALISING(pthread_rwlock_init, pthread_rwlock_t, const pthread_rwlockattr_t *)
INITIALISING(pthread_spin_init, pthread_spinlock_t, int)
MAPPED(pthread_mutex_destroy, pthread_mutex_t, ignore)
MAPPED(pthread_mutexattr_destroy, pthread_mutexattr_t, ignore)
MAPPED(pthread_cond_destroy, pthread_cond_t, ignore)
MAPPED(pthread_rwlock_destroy, pthread_rwlock_t, ignore)
MAPPED(pthread_spin_destroy, pthread_spinlock_t, ignore)
MAPPED(pthread_barrier_destroy, pthread_barrier_t, ignore)
MAPPED(sem_destroy, sem_t, ignore)

/* NOLINTEND(readability-inconsistent-declaration-parameter-name,cert-fio38-c) */
