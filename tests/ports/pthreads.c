/* Pairs of POSIX threads. `sundew cc` makes a unit of this, and another compiler a program, so that
 * ThreadSanitizer can judge the same code. The option, or the argument, is 2 * case + racy. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

enum sharing {
    MUTEX,
    READER_WRITER,
    CONDITION,
    SEMAPHORE,
    BARRIER,
    ONCE,
    RELEASE_ACQUIRE,
    JOIN,
    HIDDEN_BY_HAND_OVER,
    SHARING_COUNT
};

static long choice;
static volatile long shared;
static bool is_ready;
static atomic_int flag;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_barrier_t barrier;
static sem_t semaphore;

static void count(void)
{
    shared = shared + 1;
}

static void pass_through_mutex(void)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

static void *go_first(void *unused)
{
    switch (choice / 2) {
    case MUTEX:
    case CONDITION:
        pthread_mutex_lock(&mutex);
        count();
        is_ready = true;
        pthread_cond_signal(&condition);
        pthread_mutex_unlock(&mutex);
        break;
    case READER_WRITER:
        pthread_rwlock_rdlock(&rwlock);
        (void)shared;
        pthread_rwlock_unlock(&rwlock);
        break;
    case ONCE:
        pthread_once(&once, count);
        break;
    case BARRIER:
        count();
        pthread_barrier_wait(&barrier);
        break;
    default:
        count();
        if (choice / 2 == SEMAPHORE)
            sem_post(&semaphore);
        if (choice / 2 == RELEASE_ACQUIRE)
            atomic_store_explicit(&flag, 1, memory_order_release);
        if (choice == 2 * HIDDEN_BY_HAND_OVER + 1)
            pass_through_mutex();
    }
    return unused;
}

static void await_first(pthread_t *thread)
{
    switch (choice / 2) {
    case CONDITION:
        pthread_mutex_lock(&mutex);
        while (!is_ready)
            pthread_cond_wait(&condition, &mutex);
        pthread_mutex_unlock(&mutex);
        break;
    case SEMAPHORE:
        sem_wait(&semaphore);
        break;
    case BARRIER:
        pthread_barrier_wait(&barrier);
        break;
    case ONCE:
        pthread_once(&once, count);
        break;
    case RELEASE_ACQUIRE:
        while (!atomic_load_explicit(&flag, memory_order_acquire))
            continue;
        break;
    default:
        pthread_join(*thread, NULL);
        *thread = pthread_self();
    }
}

static void go_second(pthread_t *thread, bool is_racy)
{
    if (choice / 2 == MUTEX && !is_racy) {
        pthread_mutex_lock(&mutex);
        count();
        pthread_mutex_unlock(&mutex);
    } else if (choice / 2 == READER_WRITER) {
        (is_racy ? pthread_rwlock_rdlock : pthread_rwlock_wrlock)(&rwlock);
        count();
        pthread_rwlock_unlock(&rwlock);
    } else if (!is_racy) {
        await_first(thread);
        count();
    } else if (choice / 2 == HIDDEN_BY_HAND_OVER) {
        pass_through_mutex();
        count();
    } else {
        count();
        await_first(thread);
    }
}

static void run(void *device, size_t size)
{
    (void)device, (void)size;
    pthread_t thread;
    sem_init(&semaphore, 0, 0);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, go_first, NULL);
#ifndef __SUNDEW__
    usleep(100000); /* One real schedule: the other thread goes first. */
#endif
    go_second(&thread, choice % 2);
    if (!pthread_equal(thread, pthread_self()))
        pthread_join(thread, NULL);
}

#ifdef __SUNDEW__
#include <sundew/unit.h>

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)started, (void)returned;
}

SUNDEW_UNIT(pthreads) = {
    .api_version = SUNDEW_API_VERSION,
    .device_size = 64,
    .options = (const struct sundew_option[]){{"choice", "", &choice, NULL, 0,
                                               2 * SHARING_COUNT - 1, NULL},
                                              {0}},
    .operations = SUNDEW_OPERATIONS({"run", run}),
    .recover = recover,
};
#else
int main(int count, char **arguments)
{
    choice = count > 1 ? strtol(arguments[1], NULL, 10) : 0;
    run(NULL, 0);
    return 0;
}
#endif
