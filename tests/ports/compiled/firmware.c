/* The C library as firmware uses it. Each unit's assertions hold in every crash state only if the
 * library's state rolls back, and starts afresh at each boot. */
#include <sundew/sundew.h>

#include <assert.h>
#include <errno.h>
#include <malloc.h>
#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

/* It leaves several crash states, so that `recover` runs again and again. */
static void scatter(void *device)
{
    volatile uint64_t *words = device;
    words[0] = words[8] = 1;
}

#define UNIT(unit)                                                                                 \
    static void run_##unit(void *device, size_t size)                                              \
    {                                                                                              \
        (void)size;                                                                                \
        unit(device);                                                                              \
        scatter(device);                                                                           \
    }                                                                                              \
    static void recover_##unit(void *device, size_t size, size_t started, size_t returned)         \
    {                                                                                              \
        (void)size, (void)started, (void)returned;                                                 \
        volatile uint64_t *words = device;                                                         \
        assert(words[0] + words[8] <= 2);                                                          \
        unit(device);                                                                              \
    }                                                                                              \
    static size_t stop_##unit(void *device, size_t size, size_t started, size_t returned)          \
    {                                                                                              \
        (void)device, (void)size, (void)started, (void)returned;                                   \
        return SUNDEW_STOP;                                                                        \
    }                                                                                              \
    SUNDEW_UNIT(unit) = {.api_version = SUNDEW_API_VERSION,                                        \
                         .device_size = 4096,                                                      \
                         .operations = SUNDEW_OPERATIONS({"run", run_##unit}),                     \
                         .recover = recover_##unit,                                                \
                         .resume = stop_##unit}

/* The numbers are those of a plain program. */
static void generators(void *device)
{
    (void)device;
    /* NOLINTBEGIN(cert-msc30-c,cert-msc50-cpp,cert-msc32-c,cert-msc51-cpp) */
    assert(rand() == 1804289383 && random() == 846930886);
    srand(42);
    assert(rand() == 71876166);
    /* NOLINTEND(cert-msc30-c,cert-msc50-cpp,cert-msc32-c,cert-msc51-cpp) */
    unsigned seed = 1;
    assert(rand_r(&seed) == 476707713 && seed != 1);
    assert(lrand48() == 0);
    srand48(1);
    assert(lrand48() == 89400484);
}
UNIT(generators);

static uint64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void clocks(void *device)
{
    (void)device;
    uint64_t start = __rdtsc();
    assert(start % 1000000000 == 1000 && time(NULL) == sundew_now());
    unsigned cpu = 7;
    while (__rdtscp(&cpu) < start + 50000)
        _mm_pause();
    uint32_t low;
    __asm__ volatile(".byte 0x0f, 0x31" : "=a"(low) : : "rdx");
    assert(cpu == 0 && low == (uint32_t)(start + 51000));
    sleep(2);
    usleep(500000);
    assert(nanoseconds() == start + 2500052000 && clock() == (clock_t)(start / 1000 + 2500053));
    struct timeval day;
    gettimeofday(&day, NULL);
    assert(day.tv_sec == sundew_now() + 2 && day.tv_usec == 500055);
    assert(nanosleep(&(struct timespec){.tv_nsec = -1}, NULL) == -1 && errno == EINVAL);
}
UNIT(clocks);

static void mathematics(void *device)
{
    (void)device;
    volatile double two = 2;
    assert(pow(two, 10) == 1024 && log2f((float)two) == 1 && ceill(two / 3) == 1);
    int exponent = 0;
    assert(frexp(two, &exponent) == 0.5 && exponent == 2 && lround(two / 3) == 1);
    assert(errno == 0 && isnan(sqrt(-two)) && errno == EDOM);
    assert((uintptr_t)memalign(256, 8) % 256 == 0 && !getenv("PATH"));
}
UNIT(mathematics);

static jmp_buf escape;

/* Its frame holds undecided bytes when it is left. */
__attribute__((noinline)) static void descend(const void *device, int value)
{
    char copy[128];
    memcpy(copy, device, sizeof copy);
    __asm__ volatile("" : : "r"(copy) : "memory");
    longjmp(escape, value);
}

static void jumps(void *device)
{
    volatile int visits = 0;
    switch (setjmp(escape)) {
    case 0:
        visits++;
        descend(device, 5);
        break;
    case 5:
        visits++;
        descend(device, 0);
        break;
    case 1:
        assert(visits == 2);
        return;
    default:
        break;
    }
    abort();
}
UNIT(jumps);

__attribute__((noinline)) static void set_and_return(void)
{
    if (setjmp(escape))
        abort();
}

static void stale_jump(void *device)
{
    set_and_return();
    descend(device, 1);
}
UNIT(stale_jump);

static _Thread_local _Alignas(64) long counter = 5;
static _Thread_local char zeros[100];

static void count(void *address)
{
    assert(counter == 5 && zeros[99] == 0 && (uintptr_t)&counter % 64 == 0 && &counter != address);
    counter++;
    zeros[99] = 1;
    sundew_yield();
    assert(counter == 6);
}

static void thread_locals(void *device)
{
    count(device);
    sundew_thread first = sundew_spawn(count, &counter, "first");
    sundew_thread second = sundew_spawn(count, &counter, "second");
    sundew_join(first);
    sundew_join(second);
    assert(counter == 6);
}
UNIT(thread_locals);
