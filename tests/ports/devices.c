/* Units on block and flash devices: random programs, and fixed ones whose states are known. */
#include <sundew/sundew.h>

#include <string.h>

enum {
    UNIT = 64,
    UNITS = 4
};

static long seed;
static uint64_t state;
static const struct sundew_option options[] = {{"seed", "", &seed, NULL, 0, 1 << 30, NULL}, {0}};

static size_t below(size_t limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % limit;
}

static void change_sectors(void)
{
    uint8_t data[4 * UNIT] = {0};
    size_t first = below(UNITS) * 2 * UNIT;
    size_t size = (1 + below(2)) * 2 * UNIT;
    size = first + size > 2 * UNIT * UNITS ? 2 * UNIT : size;
    if (below(2))
        sundew_read(below(UNITS - 1) * 2 * UNIT, data, sizeof data);
    for (size_t i = below(3) * UNIT; i < size; i += UNIT)
        data[i] = (uint8_t)below(3);
    size_t choice = below(6);
    if (choice == 0)
        sundew_barrier();
    else
        (choice == 1 ? sundew_write_fua : sundew_write)(first, data, size);
}

/* Erases only if it must, and so inspects what is there. */
static void change_flash(void)
{
    uint8_t old[3];
    uint8_t data[3] = {(uint8_t)below(2), below(2) ? 0xff : 1, 2};
    size_t offset = below(UNITS) * UNIT + below(4);
    sundew_read(offset, old, sizeof old);
    if (below(3) == 0)
        sundew_read(below(UNITS) * UNIT, data, 2);
    if (memcmp(old, "\xff\xff\xff", sizeof old) != 0)
        sundew_erase(offset - offset % (2 * UNIT), 2 * UNIT);
    sundew_write(offset, data, sizeof data);
}

static void change(void)
{
    (sundew_geometry().is_flash ? change_flash : change_sectors)();
}

static void operate(void *device, size_t size)
{
    (void)device, (void)size;
    state += (uint64_t)seed;
    for (int i = 0; i < 3; i++)
        change();
}

static void wander(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)started;
    uint8_t copy[2 * UNIT * UNITS];
    state = (uint64_t)seed * 31 + returned;
    for (int i = 0; i < 6; i++) {
        sundew_read(0, copy, size);
        if (below(4) == 0) {
            change();
            continue;
        }
        size_t offset =
            sundew_geometry().is_flash ? below(UNITS) * UNIT + below(6) : below(2 * UNITS) * UNIT;
        state ^= copy[offset];
    }
    sundew_error("%llx", (unsigned long long)state);
}

#define DEVICE                                                                                     \
    .api_version = SUNDEW_API_VERSION, .device_size = 2 * UNIT * UNITS, .blank = 0xff,             \
    .models = "block flash", .sector_size = 2 * UNIT, .erase_size = 2 * UNIT

SUNDEW_UNIT(random) = {DEVICE, .options = options,
                       .operations = SUNDEW_OPERATIONS({"step", operate}, {"step", operate}),
                       .recover = wander};

/* Shows the first and the last byte of the first three sectors, or bytes 0, 1, 2 and 64 of flash.
 */
static void show(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)started;
    char copy[2 * UNIT * UNITS];
    char text[8] = "";
    bool is_flash = sundew_geometry().is_flash;
    sundew_read(0, copy, size);
    for (size_t i = 0; i < (is_flash ? 4 : 6); i++) {
        char byte = copy[is_flash ? (i < 3 ? i : UNIT) : i / 2 * 2 * UNIT + i % 2 * (2 * UNIT - 1)];
        text[i] = byte;
        if (byte == '\xff')
            text[i] = '-';
    }
    sundew_error("%s%s", text, returned ? "!" : "");
}

static void put(int (*write)(uint64_t, const void *, size_t), size_t sector, size_t count,
                char letter)
{
    char data[4 * UNIT];
    write(sector * 2 * UNIT, memset(data, letter, sizeof data), count * 2 * UNIT);
}

#define FIXED(name, ...)                                                                           \
    static void run_##name(void *device, size_t size)                                              \
    {                                                                                              \
        (void)device, (void)size;                                                                  \
        __VA_ARGS__;                                                                               \
    }                                                                                              \
    SUNDEW_UNIT(name) = {DEVICE, .operations = SUNDEW_OPERATIONS({"run", run_##name}),             \
                         .recover = show};

FIXED(torn, put(sundew_write, 0, 2, 'a'))
FIXED(rewritten, put(sundew_write, 0, 1, 'a'); put(sundew_write, 0, 1, 'b'); sundew_fence())
FIXED(barrier, put(sundew_write, 0, 1, 'a'); sundew_barrier(); put(sundew_write, 1, 1, 'b'))
FIXED(forced, put(sundew_write, 0, 1, 'a'); put(sundew_write_fua, 1, 1, 'b'))
FIXED(programmed, sundew_write(0, "abc", 3))
FIXED(erased, sundew_write(0, "ab", 2); sundew_erase(0, 2 * UNIT))
FIXED(headless, sundew_write(0, "a", 1); sundew_write(UNIT, "b", 1); sundew_erase(0, 2 * UNIT))
FIXED(reprogrammed, sundew_write(0, "ab", 2); sundew_write(1, "b", 1))
FIXED(misaligned, sundew_erase(1, UNIT))
FIXED(outside, put(sundew_write, UNITS - 1, 2, 'a'))

/* As an index of -1 does in 32 bits, this reaches gigabytes past its array. */
static volatile uint64_t table[1];
static uint32_t last = UINT32_MAX;
FIXED(wrapped, table[last] = 1)
