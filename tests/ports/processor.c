/* A toy kernel on sundew/processor.h. Each unit runs two tasks, and --bug racy spoils it. */
#include <sundew/processor.h>
#include <sundew/sundew.h>

#include <string.h>

/* Keeps a function in the order of the source, so that those between two others are a range. */
#define IN_ORDER __attribute__((used)) static

static bool racy;
static const struct sundew_bug bugs[] = {{"racy", "", &racy, 0, NULL}, {0}};

static long seed;
static const struct sundew_option options[] = {{.name = "seed", .value = &seed, .maximum = 1000},
                                               {0}};

static void *task;
static unsigned long is_atomic;
static long shared;
static long flag;
static char locks[2];
static bool is_held[2];
static long slab;

IN_ORDER void unwatched_code(void)
{
}

IN_ORDER void spin_lock(void)
{
    sundew_before_lock(locks, false, false);
    is_atomic++;
    sundew_after_lock(locks, false);
}

IN_ORDER void spin_unlock(void)
{
    sundew_before_unlock(locks, false);
    is_atomic--;
}

IN_ORDER void take(size_t lock, bool is_shared)
{
    sundew_before_lock(&locks[lock], is_shared, false);
    while (sundew_prepare_wait(&is_held[lock]), is_held[lock])
        sundew_wait(false);
    is_held[lock] = true;
    sundew_after_lock(&locks[lock], is_shared);
}

IN_ORDER void give_back(size_t lock, bool is_shared)
{
    sundew_before_unlock(&locks[lock], is_shared);
    is_held[lock] = false;
    sundew_wake(&is_held[lock]);
}

/* As a scheduler's own, these orderings are nobody else's business. */
IN_ORDER void pass_scheduler(void)
{
    static long switches;
    ++*(long *)sundew_mark_update(&switches, __ATOMIC_SEQ_CST);
}

IN_ORDER long *allocate(void)
{
    if (!racy)
        sundew_forget_accesses(&slab, sizeof slab);
    return &slab;
}

IN_ORDER void disable_preemption(unsigned long count)
{
    is_atomic = count;
}

IN_ORDER void focus(void)
{
}

IN_ORDER void count(void)
{
    shared++;
}

IN_ORDER long look(void)
{
    return shared;
}

IN_ORDER void count_elsewhere(void)
{
    flag += 3;
}

IN_ORDER void use_memory(void)
{
    *allocate() = 1;
}

IN_ORDER void touch(size_t offset, size_t size, bool writes)
{
    static char bytes[136];
    char copy[16];
    if (writes)
        memset(bytes + offset, 1, size);
    else
        memcpy(copy, bytes + offset, size);
}

IN_ORDER void other_code(void)
{
}

static void count_outside(void)
{
    shared++;
}

static long load(long *address, int order)
{
    return *(long *)sundew_mark_load(address, order);
}

static void store(long *address, long value, int order)
{
    *(long *)sundew_mark_store(address, order) = value;
}

static void boot(void *device, size_t size)
{
    (void)device, (void)size;
    sundew_use_processor(&(struct sundew_processor){
        .task = &task,
        .is_atomic = &is_atomic,
        .focus = {(const void *)(uintptr_t)focus, (const void *)(uintptr_t)other_code},
        .unwatched = {(const void *)(uintptr_t)unwatched_code, (const void *)(uintptr_t)focus}});
    sundew_statistic(&task, sizeof task);
}

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    if (*(const long *)device > 1)
        sundew_error("too many");
}

/* Each body gets NULL in one task, and something else in the other. */
#define PAIR(name, check)                                                                          \
    static void run_##name(void *device, size_t size)                                              \
    {                                                                                              \
        (void)size;                                                                                \
        sundew_thread other = sundew_spawn(name##_body, &flag, "other");                           \
        name##_body(NULL);                                                                         \
        sundew_join(other);                                                                        \
        if (!(check))                                                                              \
            sundew_error("not so: " #check);                                                       \
        *(long *)device = 1;                                                                       \
    }                                                                                              \
    SUNDEW_UNIT(name) = {.api_version = SUNDEW_API_VERSION,                                        \
                         .device_size = 64,                                                        \
                         .bugs = bugs,                                                             \
                         .options = options,                                                       \
                         .setup = boot,                                                            \
                         .operations = SUNDEW_OPERATIONS({"run", run_##name}),                     \
                         .recover = recover}

/* The lock orders the two in the first schedule. */
static void spinlock_body(void *is_other)
{
    if (racy && !is_other)
        count();
    spin_lock();
    if (!racy)
        count();
    spin_unlock();
    if (racy && is_other)
        count();
}
PAIR(spinlock, true);

static void mutex_body(void *is_other)
{
    take(racy && is_other, false);
    count();
    give_back(racy && is_other, false);
}
PAIR(mutex, true);

static void readers_body(void *is_other)
{
    sundew_before_lock(locks, racy || is_other, false);
    disable_preemption(1);
    sundew_after_lock(locks, racy || is_other);
    if (is_other)
        look();
    else
        count();
    sundew_before_unlock(locks, racy || is_other);
    disable_preemption(0);
}
PAIR(readers, true);

static void scheduler_body(void *is_other)
{
    pass_scheduler();
    if (racy || is_other)
        count();
    pass_scheduler();
}
PAIR(scheduler, true);

static void release_body(void *is_other)
{
    if (!is_other) {
        count();
        store(&flag, 1, racy ? __ATOMIC_RELAXED : __ATOMIC_RELEASE);
    } else if (load(&flag, __ATOMIC_ACQUIRE)) {
        look();
    }
}
PAIR(release, true);

static void fences_body(void *is_other)
{
    if (!is_other) {
        count();
        sundew_mark_fence(__ATOMIC_RELEASE);
        store(&flag, 1, __ATOMIC_RELAXED);
    } else if (load(&flag, __ATOMIC_RELAXED)) {
        sundew_mark_fence(racy ? __ATOMIC_RELEASE : __ATOMIC_ACQUIRE);
        look();
    }
}
PAIR(fences, true);

/* A seqlock's count is stored plainly. */
static void sequence_body(void *is_other)
{
    if (!is_other) {
        count();
        sundew_mark_fence(__ATOMIC_RELEASE);
        flag = 2;
    } else if (load(&flag, racy ? __ATOMIC_RELAXED : __ATOMIC_ACQUIRE)) {
        look();
    }
}
PAIR(sequence, true);

static void references_body(void *is_other)
{
    (void)is_other;
    look();
    long *references = sundew_mark_update(&flag, racy ? __ATOMIC_RELAXED : __ATOMIC_SEQ_CST);
    if (++*references == 2)
        count();
}
PAIR(references, flag == 2);

static void allocator_body(void *is_other)
{
    (void)is_other;
    use_memory();
}
PAIR(allocator, true);

static void overlooked_body(void *is_other)
{
    sundew_overlook_accesses(is_other != NULL);
    if (racy)
        sundew_overlook_accesses(-(is_other != NULL));
    count();
}
PAIR(overlooked, true);

static void retried_body(void *is_other)
{
    if (!is_other) {
        count();
        return;
    }
    sundew_overlook_loads(racy ? 1 : 2);
    look();
    look();
}
PAIR(retried, true);

static void outside_body(void *is_other)
{
    if (racy && is_other)
        count();
    else
        count_outside();
}
PAIR(outside, true);

static void atomic_body(void *is_other)
{
    (void)is_other;
    disable_preemption(!racy);
    store(&flag, load(&flag, __ATOMIC_RELAXED) + 1, __ATOMIC_RELAXED);
    disable_preemption(0);
}
PAIR(atomic, flag == 2);

static void lock_order_body(void *is_other)
{
    size_t first = racy && is_other;
    take(first, false);
    take(!first, false);
    give_back(!first, false);
    give_back(first, false);
}
PAIR(lock_order, true);

static void sleep_body(void *is_other)
{
    disable_preemption(racy);
    if (!is_other)
        sundew_yield();
    disable_preemption(0);
}
PAIR(sleep, true);

static void own_task_body(void *is_other)
{
    if (task)
        sundew_error("a new thread has a task");
    task = is_other ? &shared : &flag;
    spin_lock();
    spin_unlock();
    if (task != (is_other ? &shared : &flag))
        sundew_error("a thread has another's task");
    if (is_other && racy)
        sundew_end_thread();
    flag += is_other != NULL;
}
PAIR(own_task, flag == 1);

/* The idle loop must come last, however much the other yields. */
static void idle_body(void *is_other)
{
    if (is_other && !racy)
        sundew_await_idle();
    for (int i = 0; i < 3 && !is_other; i++) {
        spin_lock();
        spin_unlock();
    }
    store(&flag, is_other ? 2 : 1, __ATOMIC_RELAXED);
}
PAIR(idle, flag == 2);

/* Its first schedule has one race. Another has a second, and loses an update. */
static void several_body(void *is_other)
{
    if (is_other)
        look();
    else
        count();
    spin_lock();
    spin_unlock();
    if (!is_other)
        count_elsewhere();
    long seen = load(&slab, __ATOMIC_ACQUIRE);
    store(&slab, seen + 1, __ATOMIC_RELEASE);
    if (is_other)
        count_elsewhere();
}
PAIR(several, slab == 2 || !racy);

/* Mostly under the lock. A declared lock makes the detector take its slow way from then on. */
static void random_body(void *is_other)
{
    if (racy) {
        sundew_lock_taken(&seed, SUNDEW_HOLD_OPTIMISTIC);
        sundew_lock_released(&seed);
    }
    uint64_t state = 2 * (uint64_t)seed + (is_other != NULL);
    for (int i = 0; i < 24; i++) {
        state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
        bool is_locked = (state >> 32) % 16 != 0;
        if (is_locked)
            spin_lock();
        touch((state >> 40) % 8 * 12, (size_t)2 << (state >> 48) % 4, (state >> 56) % 4 == 0);
        if (is_locked)
            spin_unlock();
    }
}
PAIR(random, true);
