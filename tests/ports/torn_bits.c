/* Units for flash that tears by bits. Those with an option `fixed` are right when it is on. */
#include <sundew/sundew.h>

#include <assert.h>
#include <pthread.h>
#include <string.h>

enum {
    BLOCK = 4096,
    ERASED = 0xff,
    TINY = 4 /* The bytes in use of the devices that the test brings, each an erase block. */
};

static long fixed;
static long seed;
static const struct sundew_option options[] = {
    {"fixed", "", &fixed, "off|on", 0, 0, NULL}, {"seed", "", &seed, NULL, 0, 1 << 30, NULL}, {0}};

#define COMMON .api_version = SUNDEW_API_VERSION, .blank = ERASED, .options = options
#define FLASH COMMON, .device_size = 2 * BLOCK, .models = "flash"
#define TINY_FLASH COMMON, .device_size = 64, .models = "tiny-flash tiny-ecc"
#define STEP(name)                                                                                 \
    static void name(void *device __attribute__((unused)), size_t size __attribute__((unused)))
#define RECOVERY(name)                                                                             \
    static void name(void *device __attribute__((unused)), size_t size __attribute__((unused)),    \
                     size_t started __attribute__((unused)),                                       \
                     size_t returned __attribute__((unused)))

static uint8_t buffer[BLOCK];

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

static int compare(uint64_t offset, uint8_t value)
{
    uint8_t byte;
    sundew_read(offset, &byte, 1);
    return memcmp(&byte, &value, 1);
}

/* ---- Tiny devices ---- */

static uint64_t state;

static uint8_t below(unsigned limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint8_t)((state >> 33) % limit);
}

static void change(void)
{
    uint8_t offset = below(TINY - 1);
    uint8_t data[2] = {(uint8_t)(ERASED ^ below(8)), (uint8_t)(ERASED ^ below(4) << 6)};
    if (below(4) == 0)
        sundew_read(TINY - 1 - offset, data, 1);
    for (size_t i = 0; i < sizeof data; i++) {
        if (compare(offset + i, ERASED) != 0)
            sundew_erase(offset + i, 1);
    }
    sundew_write(offset, data, sizeof data);
}

STEP(operate)
{
    state += (uint64_t)seed;
    change();
}

RECOVERY(wander)
{
    state = (uint64_t)seed * 31 + returned;
    for (int i = 0; i < 4; i++) {
        uint8_t choice = below(8);
        uint8_t offset = below(TINY);
        if (choice == 0)
            change();
        else if (choice < 3)
            state ^= get(offset) & 0x41;
        else
            state += (uint64_t)compare(offset, (uint8_t)(ERASED - below(8)));
    }
    sundew_error("%llx", (unsigned long long)state);
}

SUNDEW_UNIT(random) = {TINY_FLASH,
                       .operations = SUNDEW_OPERATIONS({"step", operate}, {"step", operate}),
                       .recover = wander};

STEP(program_three_bits)
{
    sundew_write(0, "\xfa\x7f", 2);
}

STEP(erase_a_byte)
{
    sundew_erase(0, 1);
}

RECOVERY(show)
{
    sundew_error("%02x%02x%s", get(0), get(1), returned ? "!" : "");
}

RECOVERY(only_read)
{
    sundew_read(0, buffer, 2);
}

SUNDEW_UNIT(programmed) = {TINY_FLASH, .operations = SUNDEW_OPERATIONS({"run", program_three_bits}),
                           .recover = show};
SUNDEW_UNIT(erased) = {TINY_FLASH, .operations = SUNDEW_OPERATIONS({"run", erase_a_byte}),
                       .recover = show};
SUNDEW_UNIT(read) = {TINY_FLASH, .operations = SUNDEW_OPERATIONS({"run", program_three_bits}),
                     .recover = only_read};

/* ---- Flash ---- */

STEP(erase_a_block)
{
    sundew_erase(0, BLOCK);
}

RECOVERY(copy_and_compare)
{
    static uint8_t copy[BLOCK];
    sundew_read(0, buffer, BLOCK);
    memcpy(copy, buffer, BLOCK);
    if (memcmp(copy, "magic", 5) == 0)
        sundew_read(BLOCK, buffer, BLOCK);
}

SUNDEW_UNIT(compared) = {FLASH, .operations = SUNDEW_OPERATIONS({"erase", erase_a_block}),
                         .recover = copy_and_compare};

/* A block is erased, filled, and marked valid by a zero. Fixed, the mark lies in another block. */
static uint64_t mark(void)
{
    return fixed ? BLOCK : 0;
}

STEP(update)
{
    sundew_erase(0, BLOCK);
    put(1, 42);
    put(mark(), 0);
}

RECOVERY(trust_the_mark)
{
    assert(get(mark()) == 0 ? get(1) == 42 : returned == 0);
}

SUNDEW_UNIT(mark) = {FLASH, .operations = SUNDEW_OPERATIONS({"update", update}),
                     .recover = trust_the_mark};

/* A byte is taken to be old or new. Fixed, it counts only once it is marked. */
STEP(set_length)
{
    put(0, 12);
    put(1, 0);
}

RECOVERY(trust_the_byte)
{
    uint8_t length = fixed && get(1) == ERASED ? ERASED : get(0);
    assert(length == 12 || (length == ERASED && returned == 0));
}

SUNDEW_UNIT(length) = {FLASH, .operations = SUNDEW_OPERATIONS({"set", set_length}),
                       .recover = trust_the_byte};

/* Recovery erases the block, and trusts its mark. Only a second crash shows that. */
STEP(ask_for_cleaning)
{
    put(BLOCK + 1, 0);
}

RECOVERY(clean)
{
    assert(compare(mark(), 0) != 0);
    if (compare(BLOCK + 1, ERASED) != 0)
        sundew_erase(0, BLOCK);
}

SUNDEW_UNIT(again) = {FLASH, .operations = SUNDEW_OPERATIONS({"ask", ask_for_cleaning}),
                      .recover = clean};

/* The second erase is of bytes that the first has left undecided. It takes both to be torn. */
RECOVERY(clean_twice)
{
    if (compare(BLOCK, ERASED) != 0) {
        assert(fixed || compare(0, 0x5a) != 0);
    } else if (compare(0, 0x11) == 0) {
        put(BLOCK, 0);
        sundew_erase(0, BLOCK);
    }
}

SUNDEW_UNIT(twice) = {FLASH, .operations = SUNDEW_OPERATIONS({"erase", erase_a_block}),
                      .recover = clean_twice};

/* Recovery erases a byte that it has not looked at, and that the first crash may have left erased.
 */
RECOVERY(erase_unseen)
{
    if (get(BLOCK) != ERASED) {
        assert(get(2) == ERASED || get(1) != ERASED);
        return;
    }
    put(BLOCK, 0);
    if (get(0) == ERASED)
        put(2, 0);
    sundew_erase(0, BLOCK);
}

SUNDEW_UNIT(unseen) = {FLASH, .operations = SUNDEW_OPERATIONS({"run", program_three_bits}),
                       .recover = erase_unseen};

/* Two threads program a byte each, with no lock. `seed` names one that is trusted to come first. */
static void *program_far(void *argument)
{
    put(BLOCK, 0xf0);
    return argument;
}

STEP(program_both)
{
    pthread_t other;
    pthread_create(&other, NULL, program_far, NULL);
    put(0, 0xf0);
    pthread_join(other, NULL);
}

static bool is_torn(uint64_t offset)
{
    return get(offset) != ERASED && get(offset) != 0xf0;
}

RECOVERY(see_one_torn)
{
    assert(!is_torn(0) || !is_torn(BLOCK));
    assert(seed != 1 || get(0) != ERASED || get(BLOCK) == ERASED);
    assert(seed != 2 || get(BLOCK) != ERASED || get(0) == ERASED);
}

SUNDEW_UNIT(pair) = {FLASH, .operations = SUNDEW_OPERATIONS({"both", program_both}),
                     .recover = see_one_torn};

/* Recovery loads the whole block, and objects to one telling state of far too many. */
static size_t count_bits(void)
{
    size_t count = 0;
    sundew_read(0, buffer, BLOCK / 16);
    for (size_t i = 0; i < BLOCK / 16; i++)
        count += (size_t)__builtin_popcount(buffer[i]);
    return count;
}

STEP(fill)
{
    sundew_write(0, memset(buffer, 0x0f, BLOCK / 16), BLOCK / 16);
}

RECOVERY(object_to_one_state)
{
    const size_t bits[] = {BLOCK / 4, 0, BLOCK / 2 - 1}; /* All old, zeroes, one bit short. */
    assert(started == 0 || count_bits() != bits[seed]);
}

SUNDEW_UNIT(telling) = {FLASH, .setup = fill,
                        .operations = SUNDEW_OPERATIONS({"erase", erase_a_block}),
                        .recover = object_to_one_state};
