/* `commit` lacks a barrier between its body and its seal. Both leave through the same layers. */
#include <sundew/sundew.h>

#include <assert.h>

enum {
    SECTOR = 512,
    SEAL = 3
};

static void driver_write(uint64_t sector)
{
    sundew_write(sector * SECTOR, (uint8_t[SECTOR]){1}, SECTOR);
}

#define LAYER(name, below)                                                                         \
    static void name(uint64_t sector)                                                              \
    {                                                                                              \
        below(sector);                                                                             \
    }
LAYER(partition_write, driver_write)
LAYER(queue_submit, partition_write)
LAYER(cache_flush, queue_submit)
LAYER(cache_release, cache_flush)
LAYER(block_put, cache_release)

static void commit(void *device, size_t size)
{
    (void)device, (void)size;
    for (uint64_t body = 0; body < SEAL; body++)
        block_put(body);
    block_put(SEAL);
    sundew_barrier();
}

static bool is_written(uint64_t sector)
{
    uint8_t bytes[SECTOR];
    sundew_read(sector * SECTOR, bytes, SECTOR);
    return bytes[0];
}

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)started, (void)returned;
    for (uint64_t body = 0; is_written(SEAL) && body < SEAL; body++)
        assert(is_written(body));
}

SUNDEW_UNIT(layers) = {.api_version = SUNDEW_API_VERSION,
                       .device_size = 4096,
                       .models = "block",
                       .operations = SUNDEW_OPERATIONS({"commit", commit}),
                       .recover = recover};
