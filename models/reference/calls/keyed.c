/* models/reference/calls/keyed.c: the calls of a key-value store. key_map.h has their effects. */
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"
#include "models/reference/keys.h"

#include <sundew/kv.h>

#define STORE_ENTRY(member)                                                                        \
    {                                                                                              \
        .name = #member, .offset = offsetof(struct sundew_kv, member)                              \
    }

enum {
    KEY_BITS = 12, /* Most new keys are among the first 2^12. */
    RECENT_BITS = 6
};

static const char *choose_new_key(struct sd_choices *choices)
{
    const struct sd_key_limits *limits = choices->domain->keys;
    if (sd_one_in(choices->random, 8)) {
        struct sd_words odd = sd_odd_keys(limits, choices->arena);
        return odd.items[sd_choose_below(choices, odd.count)];
    }
    uint64_t index = sd_random_scale(choices->random, KEY_BITS) - 1;
    return sd_key_at(limits, index % sd_key_count(limits), choices->arena);
}

/* That of an earlier call, most likely a recent one. NULL if the draw meets none. */
static const char *choose_old_key(struct sd_choices *choices)
{
    const struct sd_calls *earlier = choices->earlier;
    size_t age = (size_t)sd_random_scale(choices->random, RECENT_BITS) - 1;
    for (size_t i = earlier->count - age % (earlier->count + 1); i-- > 0;) {
        if (earlier->items[i].op == SD_PUT)
            return earlier->items[i].target;
    }
    return NULL;
}

static bool choose_key(struct sd_choices *choices, struct sd_call *call)
{
    bool wants_new = sd_one_in(choices->random, call->op == SD_PUT ? 2 : 16);
    call->target = wants_new ? NULL : choose_old_key(choices);
    if (!call->target)
        call->target = choose_new_key(choices);
    return true;
}

static void choose_value(struct sd_choices *choices, struct sd_call *call)
{
    static const unsigned flags[] = {SD_ALL_ZEROS, SD_ALL_ONES};
    const struct sd_key_limits *limits = choices->domain->keys;
    uint64_t sizes[SD_VALUE_SIZE_LIMIT];
    size_t count = sd_value_sizes(limits, sizes);
    call->length = sizes[sd_choose_below(choices, count)];
    if (sd_one_in(choices->random, 2))
        call->length = sd_value_size_near(limits, sd_choose_below(choices, call->length + 1));
    call->flags = 0;
    if (!limits->reserves_values && sd_one_in(choices->random, 8))
        call->flags = SD_PICK(choices->random, flags);
}

static enum sd_status check_put(const struct sd_call *call, struct sd_error *err)
{
    if (call->length > SUNDEW_VALUE_LIMIT)
        return sd_fail(err, SD_EINPUT, "values are limited to %d bytes", SUNDEW_VALUE_LIMIT);
    if (call->flags == (SD_ALL_ZEROS | SD_ALL_ONES))
        return sd_fail(err, SD_EINPUT, "a value cannot be both zeros and ones");
    return SD_OK;
}

static bool simplify_put(struct sd_call *call)
{
    if (call->flags)
        call->flags = 0;
    else if (call->length > 1)
        call->length /= 2;
    else
        return false;
    return true;
}

const struct sd_op_row sd_put_row = {
    .name = "put",
    .traits = SD_ON_KEYS | SD_NAMES_KEY | SD_RUNS_ALONE,
    .usage = "KEY SIZE",
    .arguments = {SD_ARG_WORD, SD_ARG_LENGTH},
    .flags = {{"zeros", SD_ALL_ZEROS, NULL}, {"ones", SD_ALL_ONES, NULL}},
    .check = check_put,
    .store_entry = STORE_ENTRY(put),
    .weight = SD_WEIGHT_LIMIT,
    .choose_names = choose_key,
    .choose_numbers = choose_value,
    .varies_from_zero = true,
    .simplify = simplify_put,
};

/* Sundew's own reading is undone, so only this one can leave something in a cache. */
const struct sd_op_row sd_get_row = {
    .name = "get",
    .traits = SD_ON_KEYS | SD_NAMES_KEY | SD_RUNS_ALONE,
    .usage = "KEY",
    .arguments = {SD_ARG_WORD},
    .store_entry = STORE_ENTRY(get),
    .weight = 2,
    .choose_names = choose_key,
};

const struct sd_op_row sd_delete_row = {
    .name = "delete",
    .traits = SD_ON_KEYS | SD_NAMES_KEY | SD_RUNS_ALONE,
    .usage = "KEY",
    .arguments = {SD_ARG_WORD},
    .store_entry = STORE_ENTRY(remove),
    .weight = 8,
    .choose_names = choose_key,
};

const struct sd_op_row sd_commit_row = {
    .name = "commit",
    .traits = SD_ON_KEYS | SD_RUNS_ALONE,
    .store_entry = STORE_ENTRY(commit),
    .weight = 8,
};

const struct sd_op_row sd_collect_row = {
    .name = "collect",
    .traits = SD_ON_KEYS | SD_RUNS_ALONE,
    .store_entry = STORE_ENTRY(collect),
    .weight = 4,
};

/* A workload's first call only: opens a store that has no `format` on a blank device. Without it,
 * that has happened before the workload, and is not crashed. */
const struct sd_op_row sd_first_open_row = {
    .name = "first-open",
    .traits = SD_ON_KEYS | SD_RUNS_ALONE | SD_CANNOT_FAIL,
    .store_entry = STORE_ENTRY(open),
};
