/* Correct code that needs more than Sundew has. */
#include "units.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MIB = 1 << 20
};

static void large_block(void *device)
{
    (void)device;
    char *block = malloc((size_t)300 * MIB);
    *block = 1;
    free(block);
}
UNIT(large_block, 64, accept_anything)

static void large_store(void *device)
{
    memset(device, 1, (size_t)17 * MIB);
}
UNIT(large_store, (size_t)17 * MIB, accept_anything)

static void many_fences(void *device)
{
    (void)device;
    for (int i = 0; i <= MIB; i++)
        sundew_fence();
}
UNIT(many_fences, 64, accept_anything)

static int descend(int depth)
{
    volatile char frame[4096];
    frame[0] = 1;
    return depth > 0 ? descend(depth - 1) + frame[0] : 0;
}

static void *use_stack(void *unused)
{
    descend(256);
    return unused;
}

static void deep_thread(void *device)
{
    pthread_t thread;
    pthread_create(&thread, NULL, use_stack, device);
    pthread_join(thread, NULL);
}
UNIT(deep_thread, 64, accept_anything)

static void wide_field(void *device)
{
    (void)device;
    printf("%*d", 2 * MIB, 1);
}
UNIT(wide_field, 64, accept_anything)
