/* fsimpl/sync/pthread.c: POSIX threads. Attributes other than a mutex's type are ignored. */
#define _GNU_SOURCE
#include <sundew/sync.h>

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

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

/* ---- Conditions. A signal goes to whichever runs first of those that waited when it came. ---- */

/* `signals` counts those not yet taken that are for this waiter or any older one. There are never
 * more of them, up to any waiter, than there are waiters. */
struct waiter {
    struct waiter *older;
    unsigned signals;
};

struct condition {
    struct waiter *newest;
    char arrival, departure; /* Channels: of a signal, and of the last waiter. */
    bool is_being_destroyed;
};

int pthread_cond_init(pthread_cond_t *condition, const pthread_condattr_t *attributes)
{
    (void)attributes;
    *(struct condition *)condition = (struct condition){0};
    return 0;
}

/* As in the C library, this waits until the threads that were woken have let go of the memory. */
int pthread_cond_destroy(pthread_cond_t *condition)
{
    struct condition *own = (struct condition *)condition;
    sundew_lock(own);
    own->is_being_destroyed = true;
    while (own->newest)
        sundew_wait_unlocked(&own->departure, own, false);
    sundew_unlock(own);
    return 0;
}

/* Takes the oldest signal that it may, which leaves the most for those who came later. */
static bool take_signal(struct condition *own, const struct waiter *waiter)
{
    struct waiter *holder = NULL;
    for (struct waiter *each = own->newest; each != waiter->older; each = each->older)
        holder = each->signals > 0 ? each : holder;
    if (holder)
        holder->signals--;
    return holder != NULL;
}

static void depart(struct condition *own, const struct waiter *waiter)
{
    struct waiter **link = &own->newest;
    while (*link != waiter)
        link = &(*link)->older;
    *link = waiter->older;
    if (waiter->older)
        waiter->older->signals += waiter->signals;
    if (!own->newest && own->is_being_destroyed)
        sundew_wake(&own->departure);
}

static int await_signal(pthread_cond_t *condition, pthread_mutex_t *mutex, bool may_time_out)
{
    struct condition *own = (struct condition *)condition;
    if (has_owner(mutex) && !is_own(mutex))
        return EPERM;
    sundew_lock(own);
    struct waiter waiter = {.older = own->newest};
    own->newest = &waiter;
    pthread_mutex_unlock(mutex);
    bool is_signalled = false;
    for (bool is_woken = true; is_woken && !is_signalled;) {
        sundew_prepare_wait(&own->arrival);
        sundew_unlock(own);
        is_woken = may_time_out ? sundew_wait(true) : sundew_doze();
        sundew_lock(own);
        is_signalled = take_signal(own, &waiter);
    }
    depart(own, &waiter);
    sundew_unlock(own);
    pthread_mutex_lock(mutex);
    if (!is_signalled && !may_time_out)
        puts("pthread_cond_wait returns spuriously, as POSIX allows");
    return is_signalled || !may_time_out ? 0 : ETIMEDOUT;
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
    unsigned waiters = 0;
    unsigned signals = 0;
    for (struct waiter *each = own->newest; each; each = each->older) {
        each->signals = to_all ? 1 : each->signals;
        signals += each->signals;
        waiters++;
    }
    if (signals < waiters)
        own->newest->signals++;
    sundew_wake(&own->arrival);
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
    unsigned inside; /* Threads that have yet to let go of the memory. */
    bool is_being_destroyed;
};

int pthread_barrier_init(pthread_barrier_t *barrier, const pthread_barrierattr_t *attributes,
                         unsigned count)
{
    (void)attributes;
    *(struct barrier *)barrier = (struct barrier){.size = count};
    return count ? 0 : EINVAL;
}

int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    struct barrier *own = (struct barrier *)barrier;
    sundew_lock(own);
    unsigned round = own->arrivals++ / own->size;
    bool is_last = own->arrivals % own->size == 0;
    own->inside++;
    if (is_last)
        sundew_wake(&own->arrivals);
    while (own->arrivals / own->size == round)
        sundew_wait_unlocked(&own->arrivals, own, false);
    if (--own->inside == 0 && own->is_being_destroyed)
        sundew_wake(&own->inside);
    sundew_unlock(own);
    return is_last ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

int pthread_barrier_destroy(pthread_barrier_t *barrier)
{
    struct barrier *own = (struct barrier *)barrier;
    sundew_lock(own);
    own->is_being_destroyed = true;
    while (own->inside > 0)
        sundew_wait_unlocked(&own->inside, own, false);
    sundew_unlock(own);
    return 0;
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
MAPPED(pthread_rwlock_destroy, pthread_rwlock_t, ignore)
MAPPED(pthread_spin_destroy, pthread_spinlock_t, ignore)
MAPPED(sem_destroy, sem_t, ignore)

/* NOLINTEND(readability-inconsistent-declaration-parameter-name,cert-fio38-c) */
