/* Two counters, each of which a switch leaves without its lock. */
#include <sundew/sundew.h>

#include <pthread.h>

static bool first;
static bool second;
static const struct sundew_bug bugs[] = {
    {"first", "", &first, 0, NULL}, {"second", "", &second, 0, NULL}, {0}};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t counters[2];

static void *count(void *unused)
{
    if (first)
        counters[0]++;
    if (second)
        counters[1]++;
    pthread_mutex_lock(&lock);
    if (!first)
        counters[0]++;
    if (!second)
        counters[1]++;
    pthread_mutex_unlock(&lock);
    return unused;
}

static void count_twice(void *device, size_t size)
{
    pthread_t other;
    pthread_create(&other, NULL, count, NULL);
    count(NULL);
    pthread_join(other, NULL);
    (void)size;
    *(uint64_t *)device = counters[0];
}

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    if (*(const uint64_t *)device > 2)
        sundew_error("too many");
}

SUNDEW_UNIT(races) = {.api_version = SUNDEW_API_VERSION,
                      .device_size = 64,
                      .bugs = bugs,
                      .operations = SUNDEW_OPERATIONS({"count", count_twice}),
                      .recover = recover};
