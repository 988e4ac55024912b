#include "models/reference/keys.h"

#include <inttypes.h>
#include <string.h>

enum {
    LETTERS = 26,
    LETTER_LIMIT = 3, /* That tell two keys of sd_key_at apart. */
    ODD_KEY_LIMIT = 8
};

static enum sd_status check_key(const struct sd_key_limits *limits, const char *key,
                                struct sd_error *err)
{
    uint64_t number = strlen(key);
    bool is_spelt = !limits->are_numbers ||
                    (sd_parse_number(key, &number) && (key[0] != '0' || key[1] == '\0'));
    if (is_spelt && number >= limits->first_key && number <= limits->last_key)
        return SD_OK;
    if (limits->are_numbers)
        return sd_fail(err, SD_EINPUT,
                       "'%.80s' is no key of this store, whose keys are the numbers from %" PRIu64
                       " to %" PRIu64 ", without leading zeros",
                       key, limits->first_key, limits->last_key);
    return sd_fail(err, SD_EINPUT,
                   "the key '%.80s' has %" PRIu64 " byte%s, but the store declares keys of %" PRIu64
                   " to %" PRIu64,
                   key, number, sd_plural(number), limits->first_key, limits->last_key);
}

enum sd_status sd_key_limits_check(const struct sd_key_limits *limits, const struct sd_call *call,
                                   struct sd_error *err)
{
    if (sd_op_is(call->op, SD_NAMES_KEY))
        SD_TRY(check_key(limits, call->target, err));
    if (call->op != SD_PUT)
        return SD_OK;
    if (call->length != sd_value_size_near(limits, call->length))
        return sd_fail(err, SD_EINPUT,
                       "the value has %" PRIu64 " byte%s, but the store declares values of %" PRIu64
                       " to %" PRIu64,
                       call->length, sd_plural(call->length), limits->value_min, limits->value_max);
    if (limits->reserves_values && call->flags)
        return sd_fail(err, SD_EINPUT, "the store reserves values of only zeros or only ones");
    return SD_OK;
}

/* ---- Keys ---- */

/* The keys of one letter come first, then those of two, and so on, if the limits allow them. */
static uint64_t count_of_size(uint64_t size)
{
    uint64_t count = 1;
    for (uint64_t i = 0; i < SD_MIN(size, (uint64_t)LETTER_LIMIT); i++)
        count *= LETTERS;
    return count;
}

uint64_t sd_key_count(const struct sd_key_limits *limits)
{
    if (limits->are_numbers)
        return SD_MIN(limits->last_key - limits->first_key, UINT64_MAX - 1) + 1;
    uint64_t count = count_of_size(limits->first_key);
    for (uint64_t size = limits->first_key + 1;
         size <= SD_MIN(limits->last_key, (uint64_t)LETTER_LIMIT); size++)
        count += count_of_size(size);
    return count;
}

static char *repeated(char letter, uint64_t size, struct sd_arena *arena)
{
    return memset(SD_NEW(arena, char, size + 1), letter, size);
}

const char *sd_key_at(const struct sd_key_limits *limits, uint64_t index, struct sd_arena *arena)
{
    if (limits->are_numbers)
        return sd_arena_format(arena, "%" PRIu64, limits->first_key + index);
    uint64_t size = limits->first_key;
    for (; index >= count_of_size(size); size++)
        index -= count_of_size(size);
    char *key = repeated('a', size, arena);
    for (; index > 0; index /= LETTERS)
        key[--size] = (char)('a' + index % LETTERS);
    return key;
}

static void list_odd_numbers(const struct sd_key_limits *limits, struct sd_arena *arena,
                             struct sd_words *keys)
{
    /* These equal the first in their low byte, their low two and their low four. */
    static const uint64_t steps[] = {0, 1 << 8, 1 << 16, UINT64_C(1) << 32};
    for (size_t i = 0; i < SD_COUNT(steps) && steps[i] < sd_key_count(limits); i++)
        keys->items[keys->count++] = sd_key_at(limits, steps[i], arena);
    keys->items[keys->count++] = sd_arena_format(arena, "%" PRIu64, limits->last_key);
}

static void list_odd_texts(const struct sd_key_limits *limits, struct sd_arena *arena,
                           struct sd_words *keys)
{
    char *longest = repeated('a', limits->last_key, arena);
    longest[limits->last_key - 1] = 'b';
    keys->items[keys->count++] = longest;
    keys->items[keys->count++] = repeated('a', limits->last_key, arena);
    keys->items[keys->count++] = repeated('a', limits->first_key, arena);
    keys->items[keys->count++] = repeated('A', limits->first_key, arena);
    if (limits->first_key < limits->last_key)
        keys->items[keys->count++] = repeated('a', limits->first_key + 1, arena);
}

struct sd_words sd_odd_keys(const struct sd_key_limits *limits, struct sd_arena *arena)
{
    struct sd_words keys = {.items = SD_NEW(arena, const char *, ODD_KEY_LIMIT)};
    if (limits->are_numbers)
        list_odd_numbers(limits, arena, &keys);
    else
        list_odd_texts(limits, arena, &keys);
    sd_words_sort(&keys);
    return keys;
}

/* ---- Values ---- */

uint64_t sd_value_size_near(const struct sd_key_limits *limits, uint64_t size)
{
    return SD_MIN(SD_MAX(size, limits->value_min), limits->value_max);
}

static int compare_sizes(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first;
    uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

size_t sd_value_sizes(const struct sd_key_limits *limits, uint64_t sizes[SD_VALUE_SIZE_LIMIT])
{
    uint64_t unit = limits->unit;
    uint64_t block = limits->block;
    uint64_t wanted[] = {0,
                         1,
                         unit - 1,
                         unit,
                         unit + 1,
                         2 * unit,
                         block / 4,
                         block / 2,
                         block,
                         block + 1,
                         limits->value_max - 1,
                         limits->value_max};
    qsort(wanted, SD_COUNT(wanted), sizeof *wanted, compare_sizes);
    size_t count = 0;
    for (size_t i = 0; i < SD_COUNT(wanted); i++) {
        uint64_t size = sd_value_size_near(limits, wanted[i]);
        if (count == 0 || size != sizes[count - 1])
            sizes[count++] = size;
    }
    return count;
}

void sd_put_value(const struct sd_call *put, uint8_t *value)
{
    if (put->flags & (SD_ALL_ZEROS | SD_ALL_ONES)) {
        memset(value, put->flags & SD_ALL_ONES ? UINT8_MAX : 0, put->length);
        return;
    }
    /* Even a short one is neither of those two, which the store may reserve. */
    sd_call_data(put, 0, value, put->length);
    if (put->length > 0 && value[0] == UINT8_MAX)
        value[0] = UINT8_MAX / 2;
}
