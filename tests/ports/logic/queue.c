/* A correct append-only list, in which each kind of logic mutant has each fate. */
#include <sundew/sundew.h>

#include <assert.h>
#include <stdbool.h>

#define SMALLER(a, b) ((a) < (b) ? (a) : (b))

enum {
    ROOM = 4
};

/* One cache line, whose stores persist in order. */
struct queue {
    uint64_t count;
    uint64_t items[ROOM];
    uint64_t hint;
    uint64_t spare;
};

static struct {
    unsigned calls;
    unsigned bytes;
} statistics;

static void append(void *device, size_t size)
{
    struct queue *queue = device;
    uint64_t count = queue->count;
    bool has_room = count < ROOM;
    if (size > 0 && !has_room)
        queue->spare = 1;
    statistics.calls++;
    statistics.bytes += (unsigned)SMALLER(size, 8);
    queue->hint = count;
    queue->items[count] = count + 7;
    queue->count = count + 1;
    sundew_persist(queue, sizeof *queue);
}

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)size;
    const struct queue *queue = device;
    assert(queue->count >= returned && queue->count <= started);
    for (uint64_t i = 0; i < queue->count; i++)
        assert(queue->items[i] == i + 7);
    uint64_t left = queue->count;
    while (left)
        left--;
}

SUNDEW_UNIT(queue) = {
    .api_version = SUNDEW_API_VERSION,
    .device_size = 4096,
    .operations = SUNDEW_OPERATIONS({"first", append}, {"second", append}),
    .recover = recover,
};
