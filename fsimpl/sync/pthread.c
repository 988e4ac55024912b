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

enum {
    THREAD_SLOTS = 64
};

/* By handle. A slot is reused only after many more threads than can be alive. */
static struct launch {
    void *(*function)(void *);
    void *value; /* The argument, and then the result. */
} * launches[THREAD_SLOTS];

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
    *own = (struct launch){function, argument};
    *thread = sundew_spawn(launch, own, "pthread");
    launches[*thread % THREAD_SLOTS] = own;
    return 0;
}

int pthread_join(pthread_t thread, void **result)
{
    sundew_join((sundew_thread)thread);
    if (result)
        *result = launches[thread % THREAD_SLOTS]->value;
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

static bool is_recursive(const pthread_mutex_t *mutex)
{
    return mutex->__data.__kind == PTHREAD_MUTEX_RECURSIVE;
}

static int take_mutex(pthread_mutex_t *mutex, bool waits)
{
    bool is_own = is_recursive(mutex) && READ_ONCE(mutex->__data.__owner) == (int)sundew_self();
    if (!is_own && waits)
        sundew_lock(mutex);
    else if (!is_own && !sundew_try_lock(mutex, false))
        return EBUSY;
    if (is_recursive(mutex) && mutex->__data.__count++ == 0)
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

int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    if (is_recursive(mutex) && --mutex->__data.__count > 0)
        return 0;
    if (is_recursive(mutex))
        WRITE_ONCE(mutex->__data.__owner, 0);
    sundew_unlock(mutex);
    return 0;
}

/* ---- Conditions. A signal wakes every waiter, which POSIX allows. ---- */

static int await_signal(pthread_cond_t *condition, pthread_mutex_t *mutex, bool may_time_out)
{
    sundew_prepare_wait(condition);
    pthread_mutex_unlock(mutex);
    bool was_woken = sundew_wait(may_time_out);
    pthread_mutex_lock(mutex);
    return was_woken ? 0 : ETIMEDOUT;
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

int sem_wait(sem_t *semaphore)
{
    sundew_lock(semaphore);
    while (semaphore->__align == 0)
        sundew_wait_unlocked(semaphore->__size + 1, semaphore, false);
    semaphore->__align--;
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

MAPPED(pthread_cond_signal, pthread_cond_t, sundew_wake)
MAPPED(pthread_cond_broadcast, pthread_cond_t, sundew_wake)
MAPPED(pthread_rwlock_rdlock, pthread_rwlock_t, sundew_lock_shared)
MAPPED(pthread_rwlock_wrlock, pthread_rwlock_t, sundew_lock)
MAPPED(pthread_rwlock_unlock, pthread_rwlock_t, sundew_unlock)
MAPPED(pthread_spin_lock, pthread_spinlock_t, sundew_lock)
MAPPED(pthread_spin_unlock, pthread_spinlock_t, sundew_unlock)
TRYING(pthread_rwlock_tryrdlock, pthread_rwlock_t, true)
TRYING(pthread_rwlock_trywrlock, pthread_rwlock_t, false)
TRYING(pthread_spin_trylock, pthread_spinlock_t, false)
INITIALISING(pthread_cond_init, pthread_cond_t, const pthread_condattr_t *)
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
