/* A unit whose operations and recovery are a random program, fixed by the option `seed`. */
#include <sundew/sundew.h>

#include <stdlib.h>
#include <string.h>

enum {
    LINES = 3,
    USED = 24
};

static long seed;
static uint64_t state;

static size_t below(size_t limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % limit;
}

/* Few bytes of each line are used, so that accesses overlap. */
static uint8_t *place(uint8_t *device, size_t size, size_t alignment)
{
    size_t line = below(LINES);
    return device + line * SUNDEW_CACHE_LINE + below(USED - size + 1) / alignment * alignment;
}

static void change(uint8_t *device)
{
    size_t size = 1 + below(12);
    uint8_t *bytes = place(device, size, 1);
    uint64_t *word = (uint64_t *)place(device, 8, 8);
    uint8_t value = (uint8_t)below(3);
    switch (below(12)) {
    case 0:
        *bytes = value;
        break;
    case 1:
        *word = value * UINT64_C(0x0100000001);
        break;
    case 2:
        memset(bytes, value, size);
        break;
    case 3:
        memmove(bytes, place(device, size, 1), size);
        break;
    case 4:
        sundew_set_nt(bytes, value, size);
        break;
    case 5:
        sundew_copy_nt(word, place(device, 8, 8), 8);
        break;
    case 6:
        sundew_clflush(bytes, 1);
        break;
    case 7:
        __atomic_fetch_add(word, value, __ATOMIC_SEQ_CST);
        break;
    case 8:
        sundew_store16(place(device, 16, 16), value, 1);
        break;
    case 9:
        sundew_fence();
        break;
    default:
        sundew_flush(bytes, 1);
    }
}

static void operate(void *device, size_t size)
{
    (void)size;
    state += (uint64_t)seed;
    for (int i = 0; i < 5; i++)
        change(device);
}

/* What it reads steers what it does next. Some bytes only pass through the stack or the heap. */
static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started;
    uint8_t *heap = calloc(1, USED);
    uint8_t stack[USED] = {0};
    state = (uint64_t)seed * 31 + returned;
    for (int i = 0; i < 7; i++) {
        size_t length = 1 + below(12);
        size_t index = below(USED);
        uint64_t seen = 0;
        switch (below(8)) {
        case 0:
            seen = *place(device, 1, 1);
            break;
        case 1:
            seen = *(uint64_t *)place(device, 8, 8);
            break;
        case 2:
            memcpy(heap + index / 2, place(device, length, 1), length);
            break;
        case 3:
            memcpy(stack, heap + index / 2, length);
            memcpy(place(device, length, 1), stack, length);
            break;
        case 4:
            seen = heap[index] + 256U * stack[index / 2];
            break;
        case 5:
            seen = strnlen((char *)place(device, length, 1), length);
            break;
        default:
            change(device);
        }
        state ^= seen;
    }
    state += (uint64_t)(memcmp(heap, place(device, 8, 8), 8) > 0);
    free(heap);
    sundew_error("%llx", (unsigned long long)state);
}

SUNDEW_UNIT(random) = {
    .api_version = SUNDEW_API_VERSION,
    .device_size = LINES * SUNDEW_CACHE_LINE,
    .options = (const struct sundew_option[]){{"seed", "", &seed, NULL, 0, 1 << 30, NULL}, {0}},
    .operations = SUNDEW_OPERATIONS({"step", operate}, {"step", operate}),
    .recover = recover,
};
