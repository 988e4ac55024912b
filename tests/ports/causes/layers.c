/* Every write reaches the device through the same layers. `commit` lacks one barrier, between its
 * body and its seal, and recovery checks each sector of the body with an assertion of its own.
 * With -DTWO_CALLS, two operations each lack the barrier at their end instead. */
#include <sundew/sundew.h>

#include <assert.h>

enum {
    SECTOR = 512,
    BODY = 1,
    SEAL = 4
};

static void driver_write(uint64_t sector)
{
    sundew_write(sector * SECTOR, (uint8_t[SECTOR]){1}, SECTOR);
}

static void queue_submit(uint64_t sector)
{
    driver_write(sector);
}

static void cache_write(uint64_t sector)
{
    queue_submit(sector);
}

static void cache_flush(uint64_t sector)
{
    cache_write(sector);
}

static void cache_release(uint64_t sector)
{
    cache_flush(sector);
}

static void block_put(uint64_t sector)
{
    cache_release(sector);
}

static bool is_written(uint64_t sector)
{
    uint8_t bytes[SECTOR];
    sundew_read(sector * SECTOR, bytes, SECTOR);
    return bytes[0];
}

#ifdef TWO_CALLS
static void first(void *device, size_t size)
{
    (void)device, (void)size;
    block_put(0);
}

static void second(void *device, size_t size)
{
    (void)device, (void)size;
    block_put(1);
}

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)started;
    for (size_t i = 0; i < returned; i++)
        assert(is_written(i));
}

#define OPERATIONS SUNDEW_OPERATIONS({"first", first}, {"second", second})
#else
static void commit(void *device, size_t size)
{
    (void)device, (void)size;
    for (uint64_t sector = BODY; sector < SEAL; sector++)
        block_put(sector);
    block_put(SEAL);
    sundew_barrier();
}

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)started, (void)returned;
    if (!is_written(SEAL))
        return;
    assert(is_written(BODY));
    assert(is_written(BODY + 1));
    assert(is_written(BODY + 2));
}

#define OPERATIONS SUNDEW_OPERATIONS({"commit", commit})
#endif

SUNDEW_UNIT(layers) = {
    .api_version = SUNDEW_API_VERSION,
    .device_size = 4096,
    .models = "block",
    .operations = OPERATIONS,
    .recover = recover,
};
