/* Units for the devices nor, nor-ecc and nand. Those of the second half are each wrong under one
 * rule alone. */
#include <sundew/sundew.h>

#include <assert.h>
#include <errno.h>
#include <string.h>

enum {
    ERASED = 0xff,
    TINY = 4, /* The bytes that the random unit uses. */
    UNIT = 8,
    BLOCK = 64
};

static long seed;
static const struct sundew_option options[] = {{"seed", "", &seed, NULL, 0, 1 << 30, NULL}, {0}};

#define CHIP                                                                                       \
    .api_version = SUNDEW_API_VERSION, .blank = ERASED, .options = options,                        \
    .models = "nor nor-ecc nand flash"
#define STEP(name)                                                                                 \
    static void name(void *device __attribute__((unused)), size_t size __attribute__((unused)))
#define RECOVERY(name)                                                                             \
    static void name(void *device __attribute__((unused)), size_t size __attribute__((unused)),    \
                     size_t started __attribute__((unused)),                                       \
                     size_t returned __attribute__((unused)))

/* -1 if it cannot be read. */
static int get(uint64_t offset)
{
    uint8_t byte;
    return sundew_read(offset, &byte, 1) == 0 ? byte : -1;
}

/* Fills a program unit. */
static int put(uint64_t offset, uint8_t byte)
{
    uint8_t unit[BLOCK];
    return sundew_write(offset, memset(unit, byte, sizeof unit), sundew_geometry().write_size);
}

static size_t go_on(void *device, size_t size, size_t started, size_t returned)
{
    (void)device, (void)size, (void)returned;
    return started;
}

/* ---- Devices whose units and blocks are one byte, so that brute force can list every state ----
 */

#define TINY_UNIT(name, operation, recovery)                                                       \
    SUNDEW_UNIT(name) = {CHIP,                                                                     \
                         .device_size = 64,                                                        \
                         .program_size = 1,                                                        \
                         .erase_size = 1,                                                          \
                         .operations = SUNDEW_OPERATIONS({"run", operation}),                      \
                         .recover = (recovery)}

static uint64_t state;

static uint8_t below(unsigned limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint8_t)((state >> 33) % limit);
}

static int compare(uint64_t offset, uint8_t value)
{
    uint8_t byte;
    int status = sundew_read(offset, &byte, 1);
    int order = memcmp(&byte, &value, 1);
    return status != 0 ? 2 : (order > 0) - (order < 0);
}

/* What the device refuses is an outcome like any other. */
static void change(bool may_be_refused)
{
    uint8_t offset = below(TINY);
    uint8_t data = (uint8_t)(ERASED ^ below(4));
    uint8_t spare = (uint8_t)(ERASED ^ below(2));
    if (may_be_refused ? compare(offset, ERASED) != 0 && below(3) != 0 : state >> 40 & 1)
        sundew_erase(offset, 1);
    if (may_be_refused && below(4) == 0)
        sundew_read(TINY - 1 - offset, &data, 1);
    sundew_write_page(offset, &data, &spare, sundew_spare_size());
}

STEP(operate)
{
    state = (uint64_t)seed;
    change(false);
}

RECOVERY(wander)
{
    state = (uint64_t)seed * 31 + returned;
    for (int i = 0; i < 5; i++) {
        uint8_t choice = below(8);
        uint8_t offset = below(TINY);
        uint8_t spare = 0;
        if (choice < 2 && i > 2)
            change(true);
        else if (choice < 4)
            state ^= (unsigned)get(offset) & 0x101;
        else if (choice == 4 && sundew_read_spare(offset, &spare, sundew_spare_size()) == 0)
            state ^= spare & 1;
        else
            state += (uint64_t)compare(offset, (uint8_t)(ERASED - below(4)));
    }
    sundew_error("%llx", (unsigned long long)state);
}

TINY_UNIT(random, operate, wander);

STEP(program_three_bits)
{
    sundew_write(0, "\xfa\x7f", 2);
}

STEP(erase_a_byte)
{
    put(0, 0x7f);
    sundew_erase(0, 1);
}

/* An uncorrectable byte shows as ??. */
RECOVERY(show)
{
    static const char digits[] = "0123456789abcdef";
    char text[] = "????";
    for (size_t i = 0; i < 2; i++) {
        int byte = get(i);
        if (byte >= 0) {
            text[2 * i] = digits[byte / 16];
            text[2 * i + 1] = digits[byte % 16];
        }
    }
    sundew_error("%s%s", text, returned ? "!" : "");
}

TINY_UNIT(programmed, program_three_bits, show);
TINY_UNIT(erased, erase_a_byte, show);

/* ---- One rule each ---- */

#define STORE(name, operation, ...)                                                                \
    SUNDEW_UNIT(name) = {CHIP,                                                                     \
                         .device_size = 4 * BLOCK,                                                 \
                         .program_size = UNIT,                                                     \
                         .erase_size = BLOCK,                                                      \
                         .operations = SUNDEW_OPERATIONS({"run", operation}),                      \
                         .recover = __VA_ARGS__}

RECOVERY(read_all)
{
    uint8_t block[BLOCK];
    sundew_read(0, block, BLOCK);
}

RECOVERY(do_nothing)
{
    sundew_geometry();
}

STEP(write_pair)
{
    sundew_write(0, "\0\0", 2);
}

RECOVERY(expect_both_or_neither)
{
    assert(get(0) == get(1));
}

RECOVERY(expect_first_before_second)
{
    assert(get(0) == 0 || get(1) == ERASED);
}

STORE(atomic_pair, write_pair, expect_both_or_neither);
STORE(ordered_pair, write_pair, expect_first_before_second);

STEP(write_twelve)
{
    put(0, 12);
}

RECOVERY(expect_old_or_new)
{
    int byte = get(0);
    assert(byte == 12 || byte == ERASED || byte < 0);
}

RECOVERY(expect_readable)
{
    assert(get(0) >= 0);
}

RECOVERY(write_if_erased)
{
    uint8_t unit[UNIT];
    if (sundew_read(0, unit, UNIT) == 0 &&
        memcmp(unit, "\xff\xff\xff\xff\xff\xff\xff\xff", UNIT) == 0)
        put(0, 12);
}

/* The first recovery notes what it has seen, and the next compares. */
RECOVERY(expect_same_again)
{
    uint8_t seen = get(0) == 12;
    if (get(BLOCK) == ERASED)
        put(BLOCK, seen);
    assert(get(BLOCK) == seen);
}

STORE(whole_byte, write_twelve, expect_old_or_new);
STORE(readable, write_twelve, expect_readable);
STORE(reader, write_twelve, read_all);
STORE(appender, write_twelve, write_if_erased);
STORE(steady, write_twelve, expect_same_again, .resume = go_on);

STEP(erase_first_block)
{
    sundew_erase(0, BLOCK);
}

RECOVERY(expect_no_mark)
{
    assert(get(0) != 0);
}

STORE(mark_in_block, erase_first_block, expect_no_mark);

STEP(write_or_give_up)
{
    if (put(0, 12) != 0) {
        assert(get(0) == ERASED);
        sundew_operation_fails();
    }
}

STORE(failed_is_undone, write_or_give_up, do_nothing);

STEP(pad_then_write)
{
    put(0, ERASED);
    put(0, 12);
}

STEP(clear_more_bits)
{
    put(0, 0xfe);
    put(0, 0xfc);
}

STEP(clear_another_bit)
{
    put(0, 0xfe);
    put(0, 0xfd);
    assert(get(0) == 0xfc);
}

STEP(write_backwards)
{
    put(2 * UNIT, 1);
    put(0, 2);
}

STORE(padding, pad_then_write, do_nothing);
STORE(flags, clear_more_bits, do_nothing);
STORE(blind, clear_another_bit, do_nothing);
STORE(backwards, write_backwards, do_nothing);

/* A tag in the spare area, or else in the next page, says that the data counts. */
STEP(write_tagged)
{
    const uint8_t data[UNIT] = {12};
    sundew_write_page(0, data, "", sundew_spare_size());
    put(UNIT, 0);
}

RECOVERY(trust_the_tag)
{
    uint8_t tag = ERASED;
    if (sundew_spare_size() > 0)
        sundew_read_spare(0, &tag, 1);
    else
        sundew_read(UNIT, &tag, 1);
    assert(tag == 0 || returned == 0);
    assert(tag != 0 || get(0) == 12);
}

STORE(tagged, write_tagged, trust_the_tag);

STEP(scan_blocks)
{
    for (uint64_t block = 0; block < size; block += BLOCK)
        assert(get(block) == ERASED);
    put(0, 12);
}

STEP(retire_then_erase)
{
    sundew_mark_bad(BLOCK);
    sundew_erase(0, size);
}

STEP(retry_in_place)
{
    if (sundew_erase(0, BLOCK) != 0)
        assert(sundew_erase(0, BLOCK) == 0);
}

STEP(retire)
{
    sundew_mark_bad(BLOCK);
}

RECOVERY(expect_retired)
{
    assert(!started || sundew_is_bad(BLOCK) || sundew_mark_bad(0) == -EOPNOTSUPP);
}

STORE(scanner, scan_blocks, do_nothing);
STORE(formatter, retire_then_erase, do_nothing);
STORE(retrier, retry_in_place, do_nothing);
STORE(retirer, retire, expect_retired);

/* ---- A store that is right on all three: it takes the first good block that works ---- */

STEP(save)
{
    for (uint64_t block = 0; block < size; block += BLOCK) {
        if (sundew_is_bad(block))
            continue;
        if (sundew_erase(block, BLOCK) == 0 && put(block, 12) == 0)
            return;
        sundew_mark_bad(block);
    }
    sundew_operation_fails();
}

RECOVERY(find)
{
    bool is_found = false;
    for (uint64_t block = 0; block < size; block += BLOCK)
        is_found = is_found || (!sundew_is_bad(block) && compare(block, 12) == 0);
    assert(is_found || !returned);
}

STORE(careful, save, find);

/* ---- Two calls that go through one function ---- */

static void append(uint64_t offset)
{
    if (get(offset) == ERASED)
        put(offset, 12);
}

STEP(append_first)
{
    append(0);
}

STEP(append_second)
{
    append(BLOCK);
}

RECOVERY(append_again)
{
    if (started > returned)
        append(returned * BLOCK);
}

SUNDEW_UNIT(two_logs) = {
    CHIP,
    .device_size = 2 * BLOCK,
    .program_size = UNIT,
    .erase_size = BLOCK,
    .operations = SUNDEW_OPERATIONS({"first", append_first}, {"second", append_second}),
    .recover = append_again};
