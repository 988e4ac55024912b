/* Units that rely on an order among the bytes of one flash operation, unless `fixed` is on. */
#include <sundew/sundew.h>

#include <assert.h>

enum {
    UNIT = 8,
    BLOCK = 256,
    VALUE = 128,
    COMPLETE = 129,
    OBSOLETE = BLOCK - 1,
    BLANK = 0xff
};

static long fixed;
static const struct sundew_option options[] = {{"fixed", "", &fixed, "off|on", 0, 0, NULL}, {0}};

#define FLASH                                                                                      \
    .api_version = SUNDEW_API_VERSION, .device_size = 2 * BLOCK, .blank = BLANK,                   \
    .models = "flash", .erase_size = BLOCK, .options = options

static uint8_t get(uint64_t offset)
{
    uint8_t byte;
    sundew_read(offset, &byte, 1);
    return byte;
}

static void put(uint64_t offset, uint8_t byte)
{
    sundew_write(offset, &byte, 1);
}

/* The last byte of a record's program unit is its commit mark. Fixed, the mark has its own unit. */
static size_t mark(void)
{
    return fixed ? 2 * UNIT - 1 : UNIT - 1;
}

static void save(void *device, size_t size)
{
    (void)device, (void)size;
    uint8_t bytes[2 * UNIT] = {1, 2, 3, 4, 5, 6, 7, BLANK};
    bytes[mark()] = 0;
    for (size_t offset = 0; offset < mark(); offset += UNIT)
        sundew_write(offset, bytes + offset, UNIT);
}

static void load(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)started;
    assert(get(mark()) == 0 || returned == 0);
    for (size_t i = 0; get(mark()) == 0 && i < UNIT - 1; i++)
        assert(get(i) == i + 1);
}

SUNDEW_UNIT(record) = {FLASH, .program_size = UNIT, .operations = SUNDEW_OPERATIONS({"save", save}),
                       .recover = load};

/* A value moves to block 1, and the last byte of block 0 says so until that block is erased. Fixed,
 * block 1 counts whenever it is complete. */
static void start(void *device, size_t size)
{
    (void)device, (void)size;
    put(VALUE, 1);
    put(COMPLETE, 0);
}

static void move(void *device, size_t size)
{
    (void)device, (void)size;
    put(BLOCK + VALUE, 2);
    put(BLOCK + COMPLETE, 0);
    put(OBSOLETE, 0);
}

static void reclaim(void *device, size_t size)
{
    (void)device, (void)size;
    sundew_erase(0, BLOCK);
}

static void find(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)started;
    bool is_old =
        fixed ? get(BLOCK + COMPLETE) == BLANK : get(COMPLETE) != BLANK && get(OBSOLETE) == BLANK;
    uint8_t value = get(is_old ? VALUE : BLOCK + VALUE);
    assert(value == 2 || (value == 1 && returned == 0));
}

SUNDEW_UNIT(tail) = {FLASH, .setup = start,
                     .operations = SUNDEW_OPERATIONS({"move", move}, {"reclaim", reclaim}),
                     .recover = find};
