/* What the units of this folder share. Their tests compile them, each with flags of its own. */
#ifndef UNITS_H
#define UNITS_H

#include <sundew/sundew.h>

#include <assert.h>

/* A unit whose one operation is the function `name`. */
#define UNIT(name, size, check)                                                                    \
    static void run_##name(void *device, size_t device_size)                                       \
    {                                                                                              \
        (void)device_size;                                                                         \
        name(device);                                                                              \
    }                                                                                              \
    static void recover_##name(void *device, size_t device_size, size_t started, size_t returned)  \
    {                                                                                              \
        (void)device_size, (void)started;                                                          \
        check(device, returned > 0);                                                               \
    }                                                                                              \
    SUNDEW_UNIT(name) = {SUNDEW_API_VERSION, .device_size = (size),                                \
                         .operations = SUNDEW_OPERATIONS({"run", run_##name}),                     \
                         .recover = recover_##name};

static inline void accept_anything(const void *device, bool has_returned)
{
    (void)device, (void)has_returned;
}

#endif
