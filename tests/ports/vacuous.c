/* Units that store nothing to their device. */
#include <sundew/sundew.h>

#include <assert.h>

static int elsewhere;

static void store_elsewhere(void *device, size_t size)
{
    (void)device, (void)size;
    elsewhere = 1;
}

static void look(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    assert(*(int *)device <= 1);
}

static void ignore(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)started, (void)returned;
}

SUNDEW_UNIT(astray) = {.api_version = SUNDEW_API_VERSION,
                       .device_size = 4096,
                       .operations = SUNDEW_OPERATIONS({"store", store_elsewhere}),
                       .recover = look};

SUNDEW_UNIT(volatile_only) = {.api_version = SUNDEW_API_VERSION,
                              .device_size = 4096,
                              .operations = SUNDEW_OPERATIONS({"store", store_elsewhere}),
                              .recover = ignore};
