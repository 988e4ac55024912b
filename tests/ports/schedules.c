/* A unit whose threads run a random program, fixed by the option `seed`. Its accesses are marked or
 * locked, and all that a thread sees ends up on the device. */
#include <sundew/sundew.h>
#include <sundew/sync.h>

#include <stdio.h>

enum {
    WORDS = 4, /* Two a line. */
    STEPS = 4
};

static long seed;
static long thread_count = 2;
static uint64_t *device_words;
static uint64_t guarded;
static DEFINE_MUTEX(lock);

static size_t below(uint64_t *state, size_t limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 33) % limit;
}

static uint64_t *word_at(uint64_t *words, size_t index)
{
    return &words[index / 2 * 8 + index % 2];
}

static void run_thread(void *argument)
{
    uint64_t self = (uintptr_t)argument;
    uint64_t state = (uint64_t)seed * 7919 + self;
    uint64_t seen = self + 1;
    for (int step = 0; step < STEPS + 2 - thread_count; step++) {
        uint64_t *word = word_at(device_words, below(&state, WORDS));
        switch (below(&state, 10)) {
        case 0:
        case 1:
            seen = seen * 5 + READ_ONCE(*word);
            break;
        case 2:
            sundew_flush(word, 8);
            break;
        case 3:
            sundew_clflush(word, 8);
            break;
        case 4:
            sundew_fence();
            break;
        case 5:
            seen = seen * 5 + xchg(word, seen);
            break;
        case 6:
            mutex_lock(&lock);
            seen = guarded = guarded * 3 + seen;
            mutex_unlock(&lock);
            break;
        default:
            WRITE_ONCE(*word, seen);
        }
    }
    *word_at(device_words, WORDS + 2 * self) = seen;
}

static void operate(void *device, size_t size)
{
    (void)size;
    sundew_thread threads[3] = {0};
    device_words = device;
    /* A crash point before the threads, which every search has. */
    device_words[7] = 1;
    sundew_clflush(device_words, 8);
    for (long i = 1; i < thread_count; i++)
        threads[i] = sundew_spawn(run_thread, (void *)i, "other");
    run_thread(NULL);
    for (long i = 1; i < thread_count; i++)
        sundew_join(threads[i]);
}

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started;
    char text[256];
    int length = 0;
    for (size_t i = 0; i < WORDS + 6; i += i < WORDS ? 1 : 2)
        length += sprintf(text + length, "%llu ", (unsigned long long)*word_at(device, i));
    /* Odd seeds show every state, and even ones those that are left once the operation has
     * returned. */
    sundew_error("%s", seed % 2 || returned ? text : "early");
}

SUNDEW_UNIT(schedules) = {
    .api_version = SUNDEW_API_VERSION,
    .device_size = 5 * SUNDEW_CACHE_LINE,
    .options = (const struct sundew_option[]){{"seed", "", &seed, NULL, 0, 1 << 30, NULL},
                                              {"threads", "", &thread_count, NULL, 2, 3, NULL},
                                              {0}},
    .operations = SUNDEW_OPERATIONS({"run", operate}),
    .recover = recover,
};
