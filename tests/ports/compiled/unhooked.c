/* Accesses that only the rewriter announces: those of optimised code, and of a function that opts
 * out of the sanitizer. Each goes wrong, unless -DFIXED keeps it within its block. */
#include "units.h"

#include <stdlib.h>

#ifdef FIXED
#define EXCESS 0
#else
#define EXCESS 1
#endif

typedef char vector __attribute__((vector_size(16), aligned(1)));
typedef long word __attribute__((aligned(1)));
typedef short half __attribute__((aligned(1)));
typedef long double extended __attribute__((aligned(1)));

static char *volatile block;

/* The access ends with the block, or one byte later. */
#define ACCESS(name, bytes, ...)                                                                   \
    __attribute__((no_sanitize("address"))) static void name(void *device)                         \
    {                                                                                              \
        (void)device;                                                                              \
        block = calloc(1, 32);                                                                     \
        void *end = block + 32 - (bytes) + EXCESS;                                                 \
        __VA_ARGS__;                                                                               \
        free(block);                                                                               \
    }                                                                                              \
    UNIT(name, 64, accept_anything)

ACCESS(load_byte, 1, (void)*(volatile char *)end)
ACCESS(update_half, 2, *(volatile half *)end += 1)
ACCESS(store_word, 8, *(volatile word *)end = 1)
ACCESS(store_extended, 10, *(volatile extended *)end = 1)
ACCESS(load_vector, 16, (void)*(volatile vector *)end)
