/* Stores absolute pointers on the device. Its recovery reports in which MiB they say that the
 * device, the heap, the globals and the stack lie. */
#include <sundew/sundew.h>

#include <stdlib.h>

static int global;

struct record {
    uintptr_t places[4];
    _Alignas(SUNDEW_CACHE_LINE) void *self;
};

static void store(void *device, size_t size)
{
    struct record *record = device;
    void *block = malloc(size);
    record->places[0] = (uintptr_t)device;
    record->places[1] = (uintptr_t)block;
    record->places[2] = (uintptr_t)&global;
    record->places[3] = (uintptr_t)&size;
    sundew_persist(record->places, sizeof record->places);
    free(block);
    record->self = record;
    sundew_persist(&record->self, sizeof record->self);
}

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    const struct record *record = device;
    const uintptr_t *places = record->places;
    if (record->self == device)
        sundew_error("%lx %lx %lx %lx", places[0] >> 20, places[1] >> 20, places[2] >> 20,
                     places[3] >> 20);
}

SUNDEW_UNIT(pointers) = {.api_version = SUNDEW_API_VERSION,
                         .device_size = sizeof(struct record),
                         .operations = SUNDEW_OPERATIONS({"store", store}),
                         .recover = recover};
