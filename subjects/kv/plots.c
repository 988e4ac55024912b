#include "subjects/kv/plots.h"

#include "base/random.h"
#include "sim/machine/device.h"

#include <errno.h>

enum {
    COMMIT_PERIOD = 3,
    REFUSAL_LIMIT = 3,   /* A table that refuses one key may take the next. */
    FLASH_KEY_SHARE = 8, /* A log has no buckets to outgrow, and each get may read all of it. */
    CANDIDATES_PER_KEY = 8,
    COLLIDING_KEY_SHARE = 8,
    WORKING_KEYS = 5
};

struct sd_call sd_put_near(const struct sd_key_limits *limits, const char *key, uint64_t size)
{
    return (struct sd_call){
        .op = SD_PUT, .target = key, .length = sd_value_size_near(limits, size)};
}

const char *sd_key_near(const struct sd_key_limits *limits, uint64_t index, struct sd_arena *arena)
{
    return sd_key_at(limits, index % sd_key_count(limits), arena);
}

static const char *key_at(const struct sd_script *script, uint64_t index)
{
    return sd_key_near(script->limits, index, script->arena);
}

static void commit(struct sd_script *script)
{
    if (script->reference.has_uncommitted)
        sd_script_call(script, (struct sd_call){.op = SD_COMMIT});
}

/* As a user would: it commits now and then, and after a refusal tries to make room. */
static bool insist(struct sd_script *script, struct sd_call call)
{
    bool has_succeeded = sd_script_call(script, call);
    if (script->result == -EEXIST &&
        sd_script_call(script, (struct sd_call){.op = SD_DELETE, .target = call.target}))
        has_succeeded = sd_script_call(script, call);
    if (!has_succeeded && (script->reference.has_uncommitted || script->port->kv->collect)) {
        commit(script);
        sd_script_call(script, (struct sd_call){.op = SD_COLLECT});
        has_succeeded = sd_script_call(script, call);
    }
    if (script->calls.count % (COMMIT_PERIOD + 1) == COMMIT_PERIOD)
        commit(script);
    return has_succeeded;
}

static bool put(struct sd_script *script, const char *key, uint64_t size)
{
    return insist(script, sd_put_near(script->limits, key, size));
}

static void delete_key(struct sd_script *script, const char *key)
{
    if (script->port->kv->remove && !sd_key_map_find(&script->reference.live, key)->is_absent)
        insist(script, (struct sd_call){.op = SD_DELETE, .target = key});
}

/* ---- Growth ---- */

/* Puts the keys until the store is full, replaces each, deletes each, and puts some again. */
static void grow_and_shrink(struct sd_script *script, const struct sd_words *keys, uint64_t size,
                            bool deletes_last_first)
{
    size_t count = 0;
    for (unsigned refusals = 0; count < keys->count && refusals < REFUSAL_LIMIT; count++)
        refusals += !put(script, keys->items[count], size);
    for (size_t i = 0; i < count; i++)
        put(script, keys->items[i], size);
    for (size_t i = 0; i < count; i++)
        delete_key(script, keys->items[deletes_last_first ? count - 1 - i : i]);
    for (size_t i = 0; i < count / 2; i++)
        put(script, keys->items[i], size);
    commit(script);
}

enum order {
    ASCENDING,
    DESCENDING,
    SCATTERED
};

static void grow(struct sd_script *script, struct sd_reach reach, enum order order)
{
    bool is_flash = sd_device.model.geometry.is_flash;
    uint64_t count =
        SD_MIN(is_flash ? reach.keys / FLASH_KEY_SHARE : reach.keys, sd_key_count(script->limits));
    struct sd_words keys = {0};
    struct sd_random random = {0};
    for (uint64_t i = 0; i < count; i++)
        SD_PUSH(keys, key_at(script, order == DESCENDING ? count - 1 - i : i));
    for (size_t i = keys.count; order == SCATTERED && i > 1; i--) {
        const char **other = &keys.items[sd_random_below(&random, i)];
        const char *last = keys.items[i - 1];
        keys.items[i - 1] = *other;
        *other = last;
    }
    /* One order has values that fill the device before the keys run out. */
    uint64_t size = order == DESCENDING ? sd_memory.device_size / count : SD_WORD;
    grow_and_shrink(script, &keys, size, order == ASCENDING);
    free(keys.items);
}

static void grow_ascending(struct sd_script *script, struct sd_reach reach)
{
    grow(script, reach, ASCENDING);
}

static void grow_descending(struct sd_script *script, struct sd_reach reach)
{
    grow(script, reach, DESCENDING);
}

static void grow_scattered(struct sd_script *script, struct sd_reach reach)
{
    grow(script, reach, SCATTERED);
}

/* Keys collide if each, put into the new store, goes to the same place. In a log or a tree all do,
 * and then there is nothing to add. */
static void collide(struct sd_script *script, struct sd_reach reach)
{
    uint64_t count = SD_MIN(reach.keys * CANDIDATES_PER_KEY, sd_key_count(script->limits));
    SD_VEC(uint64_t) footprints = {0};
    struct sd_map sizes = {0};
    uint64_t commonest = 0;
    for (uint64_t i = 0; i < count && !script->is_broken; i++) {
        uint64_t footprint =
            sd_script_footprint(script, sd_put_near(script->limits, key_at(script, i), SD_WORD));
        SD_PUSH(footprints, footprint);
        sd_map_put(&sizes, footprint, sd_map_get(&sizes, footprint) + 1);
        if (sd_map_get(&sizes, footprint) > sd_map_get(&sizes, commonest))
            commonest = footprint;
        if (i == reach.keys / COLLIDING_KEY_SHARE && sd_map_get(&sizes, commonest) > i / 2)
            break;
    }
    struct sd_words keys = {0};
    for (size_t i = 0; i < footprints.count && keys.count < reach.keys / COLLIDING_KEY_SHARE; i++) {
        if (footprints.items[i] == commonest)
            SD_PUSH(keys, key_at(script, i));
    }
    if (script->is_broken && footprints.count > 0) {
        script->is_broken = false;
        put(script, key_at(script, footprints.count - 1), SD_WORD);
    } else if (sd_map_get(&sizes, commonest) <= footprints.count / 2) {
        grow_and_shrink(script, &keys, SD_WORD, false);
    }
    free(keys.items);
    free(footprints.items);
    sd_map_free(&sizes);
}

/* ---- Wear ---- */

static bool wears_on(const struct sd_script *script, struct sd_reach reach)
{
    bool is_flash = sd_device.model.geometry.is_flash;
    uint64_t worn = is_flash ? script->erased_bytes : script->stored_bytes;
    return !script->is_broken && script->calls.count < reach.calls &&
           worn < reach.laps * sd_memory.device_size;
}

/* Small enough for a block to hold several, and large enough to reach the last lap. */
static uint64_t wearing_size(const struct sd_script *script, struct sd_reach reach)
{
    return SD_MAX(script->limits->block / 8,
                  (reach.laps + 1) * sd_memory.device_size / reach.calls);
}

/* Some keys never change, so each collection must carry them along, and one must stay deleted. */
static void wear_one_key(struct sd_script *script, struct sd_reach reach)
{
    uint64_t size = wearing_size(script, reach);
    put(script, key_at(script, 1), SD_WORD);
    put(script, key_at(script, 2), size);
    put(script, key_at(script, 3), SD_WORD);
    delete_key(script, key_at(script, 3));
    const char *key = key_at(script, 0);
    for (unsigned refusals = 0; wears_on(script, reach) && refusals < REFUSAL_LIMIT;)
        refusals += !put(script, key, size >> refusals);
    commit(script);
}

static void wear_at_random(struct sd_script *script, struct sd_reach reach)
{
    struct sd_random random = {0};
    uint64_t largest = 3 * wearing_size(script, reach);
    while (wears_on(script, reach)) {
        const char *key = key_at(script, sd_random_below(&random, WORKING_KEYS));
        uint64_t draw = sd_random_below(&random, 16);
        if (draw == 0)
            sd_script_call(script, (struct sd_call){.op = SD_REMOUNT});
        else if (draw == 1)
            sd_script_call(script, (struct sd_call){.op = SD_COLLECT});
        else if (draw < 5)
            delete_key(script, key);
        else
            put(script, key, sd_random_below(&random, largest + 1));
    }
    commit(script);
}

/* Whatever a deleted key leaves behind adds up. */
static void wear_new_keys(struct sd_script *script, struct sd_reach reach)
{
    uint64_t size = wearing_size(script, reach) / 4;
    uint64_t filling = sd_memory.device_size / SD_MAX(script->limits->unit, SD_WORD);
    uint64_t limit = script->port->kv->remove ? SD_MIN(reach.keys, filling) : 0;
    unsigned refusals = 0;
    put(script, key_at(script, 0), size);
    for (uint64_t i = 1; i < limit && refusals < REFUSAL_LIMIT && !script->is_broken; i++) {
        refusals += !put(script, key_at(script, i), size >> 4 * refusals);
        delete_key(script, key_at(script, i));
    }
    commit(script);
}

/* Fills the store with ever smaller values, frees a little, and goes on replacing what is left. */
static void wear_when_full(struct sd_script *script, struct sd_reach reach)
{
    uint64_t limit = SD_MIN(reach.keys / FLASH_KEY_SHARE, sd_key_count(script->limits));
    uint64_t size = SD_MAX(script->limits->block / 3, 2 * sd_memory.device_size / limit);
    uint64_t count = 0;
    for (unsigned refusals = 0; count < limit && refusals < REFUSAL_LIMIT && !script->is_broken;) {
        if (put(script, key_at(script, count), size >> 2 * refusals))
            count++;
        else
            refusals++;
    }
    delete_key(script, key_at(script, 0));
    unsigned refusals = 0;
    for (uint64_t i = 0; count > 1 && wears_on(script, reach) && refusals < REFUSAL_LIMIT; i++) {
        const char *key = key_at(script, 1 + i % (count - 1));
        if (put(script, key, size / 2))
            continue;
        refusals++;
        delete_key(script, key);
    }
    commit(script);
}

const struct sd_plot sd_plots[] = {
    {"growth", grow_ascending}, {"growth", grow_descending}, {"growth", grow_scattered},
    {"collisions", collide},    {"wear", wear_one_key},      {"wear", wear_at_random},
    {"wear", wear_new_keys},    {"full", wear_when_full},    {0},
};
