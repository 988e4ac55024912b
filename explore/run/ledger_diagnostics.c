#include "explore/run/ledger_diagnostics.h"

#include "oracle/codes.h"

#include <assert.h>
#include <string.h>

enum {
    IS_ABOUT_CODE = 1 << 0, /* It says nothing without its address. */
    HAS_CALL = 1 << 1,
    HAS_SHORTFALL = 1 << 2, /* Its address is then that of the code to blame, or 0. */
    HAS_ERROR = 1 << 3
};

struct row {
    const char *name;
    unsigned value;
    unsigned traits;
};

/* A file before version 3 holds a row's position, so new rows go at the end. */
static const struct row kinds[] = {
    {"clean-flush", SD_CLEAN_FLUSH, IS_ABOUT_CODE},
    {"repeated-flush", SD_REPEATED_FLUSH, IS_ABOUT_CODE},
    {"idle-fence", SD_IDLE_FENCE, IS_ABOUT_CODE},
    {"unflushed-store", SD_UNFLUSHED_STORE, IS_ABOUT_CODE},
    {"bit-race", SD_BIT_RACE, IS_ABOUT_CODE},
    {"half-marked-race", SD_HALF_MARKED_RACE, IS_ABOUT_CODE},
    {"repeated-addition", SD_REPEATED_ADDITION, IS_ABOUT_CODE},
    {"unlogged-store", SD_UNLOGGED_STORE, IS_ABOUT_CODE},
    {"useful-addition", SD_USEFUL_ADDITION, IS_ABOUT_CODE},
    {"useful-flush", SD_USEFUL_FLUSH, IS_ABOUT_CODE},
    {"useful-fence", SD_USEFUL_FENCE, IS_ABOUT_CODE},
    {"seen-flush", SD_SEEN_FLUSH, IS_ABOUT_CODE},
    {"seen-fence", SD_SEEN_FENCE, IS_ABOUT_CODE},
    {"called", SD_CALLED, HAS_CALL},
    {"fell-short", SD_FELL_SHORT, HAS_CALL | HAS_SHORTFALL},
    {"crash-line", SD_CRASH_LINE, 0},
    {"many-schedules", SD_MANY_SCHEDULES, 0},
    {"random-schedules", SD_RANDOM_SCHEDULES, 0},
    {"mixed-orders", SD_MIXED_ORDERS, 0},
    {"many-orders", SD_MANY_ORDERS, 0},
    {"call-fails", SD_CALL_FAILS, HAS_ERROR},
    {"file-fails", SD_FILE_FAILS, 0},
    {"some-call-fails", SD_SOME_CALL_FAILS, 0},
    {"some-call-succeeds", SD_SOME_CALL_SUCCEEDS, 0},
    {"no-effect", SD_NO_EFFECT, 0},
    {"some-effect", SD_SOME_EFFECT, 0},
    {"no-recovery", SD_NO_RECOVERY, 0},
    {"stock-tree", SD_STOCK_TREE, 0},
    {"sampled-paths", SD_SAMPLED_PATHS, 0},
    {"call-runs", SD_CALL_RUNS, HAS_CALL},
    {"call-cut-off", SD_CALL_CUT_OFF, HAS_CALL},
};
static_assert(SD_COUNT(kinds) == SD_DIAGNOSTIC_KIND_COUNT, "each kind of diagnostic needs a name");

static const struct row shortfalls[] = {
    {"budget", SD_OVER_BUDGET, 0},
    {"subsets", SD_SUBSETS_ONLY, 0},
    {"failures", SD_MANY_FAILURES, 0},
};

static const struct row *row_of(const struct row *rows, size_t count, unsigned value)
{
    size_t i = 0;
    while (i < count && rows[i].value != value)
        i++;
    assert(i < count);
    return &rows[i];
}

json_t *sd_diagnostic_json(const struct sd_diagnostic *diagnostic)
{
    const struct row *kind = row_of(kinds, SD_COUNT(kinds), diagnostic->kind);
    json_t *object = json_pack("{ss}", "kind", kind->name);
    if (diagnostic->address)
        json_object_set_new(object, "at", json_integer(diagnostic->address));
    if (kind->traits & HAS_SHORTFALL)
        json_object_set_new(
            object, "why",
            json_string(row_of(shortfalls, SD_COUNT(shortfalls), diagnostic->shortfall)->name));
    if (kind->traits & HAS_ERROR)
        json_object_set_new(object, "why", json_string(sd_errno_name(diagnostic->shortfall)));
    if (kind->traits & HAS_CALL)
        json_object_set_new(object, "call", json_string(sd_op_name(diagnostic->op)));
    return object;
}

/* Each of these takes a name, or the number that a file before version 3 has for it. */

static const struct row *read_row(const json_t *value, const struct row *rows, size_t count)
{
    if (json_is_integer(value))
        return (uint64_t)json_integer_value(value) < count ? &rows[json_integer_value(value)]
                                                           : NULL;
    for (size_t i = 0; json_is_string(value) && i < count; i++) {
        if (strcmp(rows[i].name, json_string_value(value)) == 0)
            return &rows[i];
    }
    return NULL;
}

static bool read_error(const json_t *value, uint8_t *error)
{
    for (unsigned number = 0; number <= UINT8_MAX; number++) {
        *error = (uint8_t)number;
        if (json_is_integer(value) && json_integer_value(value) == number)
            return true;
        if (json_is_string(value) && strcmp(json_string_value(value), sd_errno_name(*error)) == 0)
            return true;
    }
    return false;
}

static bool read_call(const json_t *value, uint16_t *call)
{
    const char *name = json_string_value(value);
    if (json_is_integer(value))
        name = sd_listed_name(SD_CALL_NAMES, (uint32_t)json_integer_value(value));
    for (*call = 0; name && *call < SD_OP_COUNT; ++*call) {
        if (strcmp(sd_op_name(*call), name) == 0)
            return true;
    }
    return false;
}

static const json_t *part(const json_t *value, const char *name, size_t position)
{
    return json_is_array(value) ? json_array_get(value, position) : json_object_get(value, name);
}

bool sd_diagnostic_read(const json_t *value, struct sd_diagnostic *diagnostic)
{
    uint64_t address = (uint64_t)json_integer_value(part(value, "at", 0));
    const struct row *kind = read_row(part(value, "kind", 1), kinds, SD_COUNT(kinds));
    const json_t *why = part(value, "why", 2);
    if (!kind || address > UINT32_MAX)
        return false;
    *diagnostic =
        (struct sd_diagnostic){.address = (uint32_t)address, .kind = (uint8_t)kind->value};
    if (kind->traits & HAS_SHORTFALL) {
        const struct row *shortfall = read_row(why, shortfalls, SD_COUNT(shortfalls));
        if (!shortfall)
            return false;
        diagnostic->shortfall = (uint8_t)shortfall->value;
    }
    if (kind->traits & HAS_ERROR && !read_error(why, &diagnostic->shortfall))
        return false;
    return !(kind->traits & HAS_CALL) || read_call(part(value, "call", 3), &diagnostic->op);
}

bool sd_diagnostic_forget_code(struct sd_diagnostic *diagnostic)
{
    unsigned traits = row_of(kinds, SD_COUNT(kinds), diagnostic->kind)->traits;
    if (traits & HAS_SHORTFALL)
        diagnostic->address = 0;
    return !(traits & IS_ABOUT_CODE);
}
