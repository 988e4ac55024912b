/* Units with far more threads than one word has bits. Each sleeps until it is given a job. */
#include <sundew/sundew.h>

#include <assert.h>

enum {
    CROWD = 250,
    NEAR = 200,
    FAR = NEAR + 32 /* A mask of 32 bits would take the two for one. */
};

typedef void job(uint64_t *device);

static struct worker {
    job *job;
    sundew_thread thread;
} workers[CROWD];
static uint64_t *words;
static unsigned counter;

static void work(void *argument)
{
    struct worker *worker = argument;
    for (;;) {
        sundew_lock(worker);
        job *task = worker->job;
        sundew_prepare_wait(worker);
        sundew_unlock(worker);
        if (task) {
            task(words);
            return;
        }
        sundew_wait(false);
    }
}

static void gather(void *device, size_t size)
{
    (void)size;
    words = device;
    for (size_t i = 0; i < CROWD; i++)
        workers[i].thread = sundew_spawn(work, &workers[i], "worker");
    sundew_yield();
}

static void give(size_t index, job *task)
{
    sundew_lock(&workers[index]);
    workers[index].job = task;
    sundew_unlock(&workers[index]);
    sundew_wake(&workers[index]);
}

static void have_done(size_t index, job *task)
{
    give(index, task);
    sundew_join(workers[index].thread);
}

static void store_and_flush(uint64_t *device)
{
    device[0] = 1;
    sundew_flush(device, sizeof *device);
}

static void fence_and_seal(uint64_t *device)
{
    sundew_fence();
    device[8] = 1;
}

static void do_both(uint64_t *device)
{
    store_and_flush(device);
    fence_and_seal(device);
}

static void count(uint64_t *device)
{
    (void)device;
    counter++;
}

static void count_under_lock(uint64_t *device)
{
    sundew_lock(&counter);
    count(device);
    sundew_unlock(&counter);
}

static void own_fence(void *device, size_t size)
{
    (void)device, (void)size;
    have_done(FAR, do_both);
}

/* The flush is another thread's, so this fence does not complete it. */
static void other_fence(void *device, size_t size)
{
    (void)device, (void)size;
    have_done(NEAR, store_and_flush);
    have_done(FAR, fence_and_seal);
}

static void side_by_side(job *task)
{
    give(NEAR, task);
    have_done(FAR, task);
    sundew_join(workers[NEAR].thread);
}

static void racy(void *device, size_t size)
{
    (void)device, (void)size;
    side_by_side(count);
}

static void locked(void *device, size_t size)
{
    (void)device, (void)size;
    side_by_side(count_under_lock);
    have_done(0, do_both);
}

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    const uint64_t *stored = device;
    assert(!stored[8] || stored[0]);
}

#define CROWD_UNIT(name)                                                                           \
    SUNDEW_UNIT(name) = {.api_version = SUNDEW_API_VERSION,                                        \
                         .device_size = 128,                                                       \
                         .setup = gather,                                                          \
                         .operations = SUNDEW_OPERATIONS({#name, name}),                           \
                         .recover = recover}

CROWD_UNIT(racy);
CROWD_UNIT(locked);
CROWD_UNIT(own_fence);
CROWD_UNIT(other_fence);
