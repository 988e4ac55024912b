/* Threads that POSIX and C11 allow. -DBROKEN gives each of them a mistake. */
#include "units.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#ifdef BROKEN
static const bool is_broken = true;
#else
static const bool is_broken = false;
#endif

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake = PTHREAD_COND_INITIALIZER, arrived = PTHREAD_COND_INITIALIZER;
static pthread_cond_t *not_busy;
static pthread_barrier_t *barrier;
static int waiting;
static bool go[2];

static pthread_t start(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run, argument);
    return thread;
}

static void *wait_for_element(void *unused)
{
    pthread_mutex_lock(&mutex);
    while (not_busy)
        pthread_cond_wait(not_busy, &mutex);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void free_after_broadcast(void *device)
{
    pthread_cond_t *condition = not_busy = malloc(sizeof(pthread_cond_t));
    pthread_cond_init(condition, NULL);
    pthread_t waiter = start(wait_for_element, device);
    pthread_mutex_lock(&mutex);
    not_busy = NULL;
    if (!is_broken)
        pthread_cond_broadcast(condition);
    pthread_mutex_unlock(&mutex);
    pthread_cond_destroy(condition);
    free(condition);
    pthread_join(waiter, NULL);
}
UNIT(free_after_broadcast, 64, accept_anything)

static void *pass_barrier(void *unused)
{
    if (pthread_barrier_wait(barrier) != 0) { /* One thread gets PTHREAD_BARRIER_SERIAL_THREAD. */
        if (!is_broken)
            pthread_barrier_destroy(barrier);
        free(barrier);
    }
    return unused;
}

static void free_after_barrier(void *device)
{
    barrier = malloc(sizeof(pthread_barrier_t));
    pthread_barrier_init(barrier, NULL, 2);
    pthread_t other = start(pass_barrier, device);
    pass_barrier(device);
    pthread_join(other, NULL);
}
UNIT(free_after_barrier, 64, accept_anything)

static void *wait_for(void *flag)
{
    pthread_mutex_lock(&mutex);
    waiting++;
    pthread_cond_signal(&arrived);
    while (!*(bool *)flag)
        pthread_cond_wait(&wake, &mutex);
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void signal_once_there_are(int count, bool *flag)
{
    pthread_mutex_lock(&mutex);
    while (waiting < count)
        pthread_cond_wait(&arrived, &mutex);
    if (flag) {
        *flag = true;
        pthread_cond_signal(&wake);
    }
    pthread_mutex_unlock(&mutex);
}

/* The first signal is sent while only `early` waits, so the later waiters cannot take both. The
 * mistake is to send it when it may go to any of them. */
static void early_signal(void *device)
{
    (void)device;
    pthread_t early = start(wait_for, &go[0]);
    signal_once_there_are(1, is_broken ? NULL : &go[0]);
    pthread_t late[2] = {start(wait_for, &go[1]), start(wait_for, &go[1])};
    signal_once_there_are(3, &go[!is_broken]);
    pthread_join(early, NULL);
    pthread_mutex_lock(&mutex);
    go[1] = true;
    pthread_cond_broadcast(&wake);
    pthread_mutex_unlock(&mutex);
    for (int i = 0; i < 2; i++)
        pthread_join(late[i], NULL);
}
UNIT(early_signal, 64, accept_anything)

static void *set_flag(void *unused)
{
    pthread_mutex_lock(&mutex);
    go[0] = true;
    pthread_cond_signal(&wake);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void spurious_wake(void *device)
{
    pthread_t other = start(set_flag, device);
    pthread_mutex_lock(&mutex);
    for (bool goes_on = true; goes_on && !go[0]; goes_on = !is_broken)
        pthread_cond_wait(&wake, &mutex);
    assert(go[0]);
    pthread_mutex_unlock(&mutex);
    pthread_join(other, NULL);
}
UNIT(spurious_wake, 64, accept_anything)

static atomic_int is_ready;
static long message;
long received;

static void *send_message(void *unused)
{
    message = 42;
    is_ready = 1;
    return unused;
}

/* An optimiser may load the message before it has tested the flag. */
static void atomic_operators(void *device)
{
    pthread_t other = start(send_message, device);
    long value = 0;
    if (is_ready || is_broken)
        value = message;
    received = value;
    pthread_join(other, NULL);
}
UNIT(atomic_operators, 64, accept_anything)

static int flags;

/* For want of an instruction, this compiles to a plain load and a loop. */
static void *set_bit(void *unused)
{
    if (is_broken)
        flags += 3;
    else if (__atomic_fetch_or(&flags, 3, __ATOMIC_SEQ_CST) > 3)
        abort();
    return unused;
}

static void atomic_loop(void *device)
{
    pthread_t other = start(set_bit, device);
    set_bit(device);
    pthread_join(other, NULL);
    received = flags;
}
UNIT(atomic_loop, 64, accept_anything)
