/* A list whose operations keep its length in memory. `recover` only asserts, so they can go on only
 * through `resume`. */
#include <sundew/sundew.h>

#include <assert.h>

enum {
    ROOM = 16
};

static size_t length;
static bool is_open;

static void open_list(void *device, size_t size)
{
    (void)device, (void)size;
    is_open = true;
}

static void append(void *device, size_t size)
{
    (void)size;
    uint64_t *items = device;
    assert(is_open);
    items[length] = 1;
    sundew_persist(&items[length++], sizeof *items);
}

static size_t count(const uint64_t *items)
{
    size_t found = 0;
    while (found < ROOM && items[found])
        found++;
    return found;
}

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)size;
    assert(count(device) >= returned && count(device) <= started);
}

static size_t resume(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    is_open = true;
    length = count(device);
    return length;
}

static size_t resume_at_the_start(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    is_open = true;
    return count(device);
}

static size_t resume_too_late(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)returned;
    return started + 1;
}

static size_t stop(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)started, (void)returned;
    return SUNDEW_STOP;
}

#define LIST(name, how)                                                                            \
    SUNDEW_UNIT(name) = {.api_version = SUNDEW_API_VERSION,                                        \
                         .device_size = 4096,                                                      \
                         .setup = open_list,                                                       \
                         .operations = SUNDEW_OPERATIONS({"append", append}, {"append", append}),  \
                         .recover = recover,                                                       \
                         .resume = (how)}

LIST(sound, resume);
LIST(misplaced, resume_at_the_start);
LIST(hasty, resume_too_late);
LIST(stopped, stop);
LIST(silent, NULL);
