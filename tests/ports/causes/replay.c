/* Two units on a disk, where no barrier is missing. */
#include <sundew/sundew.h>

#include <assert.h>

enum {
    SECTOR = 512,
    HEAD = 0,
    BODY = 1
};

static void put(uint64_t sector, uint8_t value)
{
    sundew_write(sector * SECTOR, (uint8_t[SECTOR]){value}, SECTOR);
    sundew_barrier();
}

static uint8_t get(uint64_t sector)
{
    uint8_t bytes[SECTOR];
    sundew_read(sector * SECTOR, bytes, SECTOR);
    return bytes[0];
}

static void publish(void *device, size_t size)
{
    (void)device, (void)size;
    put(HEAD, 1);
    put(BODY, 1);
}

static void check_body(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)started, (void)returned;
    assert(!get(HEAD) || get(BODY));
}

SUNDEW_UNIT(backwards) = {.api_version = SUNDEW_API_VERSION,
                          .device_size = 4096,
                          .models = "block",
                          .operations = SUNDEW_OPERATIONS({"publish", publish}),
                          .recover = check_body};

static void replay_stale(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)started;
    put(BODY, 2);
    assert(returned == 0 || get(BODY) == 1);
}

SUNDEW_UNIT(stale) = {.api_version = SUNDEW_API_VERSION,
                      .device_size = 4096,
                      .models = "block",
                      .operations = SUNDEW_OPERATIONS({"publish", publish}),
                      .recover = replay_stale};
