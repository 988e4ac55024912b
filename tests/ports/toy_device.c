/* Units for the queued EEPROM of tests/models/toy_device_test.c. */
#include <sundew/sundew.h>

#include <assert.h>

enum {
    PAGE = 64,
    PAGES = 4
};

static long drains;
static long seed;
static const struct sundew_option options[] = {{"drains", "", &drains, "off|on", 0, 0, NULL},
                                               {"seed", "", &seed, NULL, 0, 1 << 30, NULL},
                                               {0}};

#define EEPROM                                                                                     \
    .api_version = SUNDEW_API_VERSION, .device_size = PAGES * PAGE, .models = "eeprom",            \
    .options = options
#define UNUSED __attribute__((unused))
#define STEP(name) static void name(void *device UNUSED, size_t size UNUSED)
#define RECOVERY(name)                                                                             \
    static void name(void *device UNUSED, size_t size UNUSED, size_t started UNUSED,               \
                     size_t returned UNUSED)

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

/* ---- Few enough states to count by hand ---- */

STEP(mark_each_page)
{
    for (uint64_t page = 0; page < PAGES; page++)
        put(page * PAGE, 1);
}

STEP(mark_a_pair_and_drain)
{
    sundew_write(0, "\1\1", 2);
    put(PAGE, 1);
    sundew_barrier();
}

RECOVERY(show_pages)
{
    sundew_error("%d%d%d%d%s", get(0), get(PAGE), get(2 * PAGE), get(3 * PAGE),
                 returned ? "!" : "");
}

RECOVERY(show_pair)
{
    sundew_error("%d%d-%d%s", get(0), get(1), get(PAGE), returned ? "!" : "");
}

RECOVERY(accept)
{
}

SUNDEW_UNIT(queue) = {EEPROM, .operations = SUNDEW_OPERATIONS({"mark", mark_each_page}),
                      .recover = accept};
SUNDEW_UNIT(pages) = {EEPROM, .operations = SUNDEW_OPERATIONS({"mark", mark_each_page}),
                      .recover = show_pages};
SUNDEW_UNIT(pair) = {EEPROM, .operations = SUNDEW_OPERATIONS({"mark", mark_a_pair_and_drain}),
                     .recover = show_pair};

/* ---- Random programs ---- */

static uint64_t state;

static uint8_t below(unsigned limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint8_t)((state >> 33) % limit);
}

static uint64_t somewhere(void)
{
    uint64_t page = below(2);
    return page * PAGE + below(3);
}

static void change(void)
{
    uint8_t data[2] = {below(3), below(3)};
    uint64_t offset = somewhere();
    if (below(4) == 0)
        sundew_read(somewhere(), data, 1);
    sundew_write(offset, data, 1U + below(2));
    if (below(6) == 0)
        sundew_barrier();
}

STEP(scribble)
{
    state += (uint64_t)seed;
    for (int i = 0; i < 3; i++)
        change();
}

RECOVERY(wander)
{
    state = (uint64_t)seed * 31 + returned;
    for (int i = 0; i < 4; i++) {
        if (below(4) == 0)
            change();
        else
            state += get(somewhere());
    }
    sundew_error("%llx", (unsigned long long)state);
}

SUNDEW_UNIT(random) = {EEPROM,
                       .operations = SUNDEW_OPERATIONS({"step", scribble}, {"step", scribble}),
                       .recover = wander};

/* ---- A store. The queue orders its value before its flag, but only a drain saves them. ---- */

STEP(save)
{
    sundew_write(0, "\4\2", 2);
    put(PAGE, 1);
    if (drains)
        sundew_barrier();
}

RECOVERY(load)
{
    assert(get(PAGE) ? get(0) == 4 && get(1) == 2 : returned == 0);
}

SUNDEW_UNIT(store) = {EEPROM, .operations = SUNDEW_OPERATIONS({"save", save}), .recover = load};

/* ---- Misuse ---- */

STEP(cross_a_page)
{
    sundew_write(PAGE - 1, "\1\1", 2);
}

STEP(erase_a_page)
{
    sundew_erase(0, PAGE);
}

SUNDEW_UNIT(crossing) = {EEPROM, .operations = SUNDEW_OPERATIONS({"cross", cross_a_page}),
                         .recover = accept};
SUNDEW_UNIT(erasing) = {EEPROM, .operations = SUNDEW_OPERATIONS({"wipe", erase_a_page}),
                        .recover = accept};
