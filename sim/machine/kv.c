#include "sim/machine/kv.h"

#include "models/reference/calls/row.h"
#include "models/reference/keys.h"
#include "sim/machine/behaviour.h"
#include "sim/machine/device.h"
#include "sim/machine/driver.h"
#include "sim/machine/memory.h"

#include <inttypes.h>
#include <string.h>

enum {
    JUNK = 0xaa
};

/* ---- The description ---- */

static void present(struct sd_port *port)
{
    const struct sundew_kv *kv = port->kv;
    port->calls.mkfs = kv->format;
    port->calls.mount = kv->open;
    port->calls.unmount = kv->close;
    port->calls.check = kv->check;
}

void sd_kv_select(struct sd_port *port, const char *name, const void *description, size_t size)
{
    struct sundew_kv *kv = port->kv = SD_NEW(&port->arena, struct sundew_kv, 1);
    memcpy(kv, description, SD_MIN(size, sizeof *kv));
    port->calls = (struct sundew_port){.api_version = kv->api_version,
                                       .name = name,
                                       .summary = kv->summary,
                                       .config = kv->config,
                                       .options = kv->options,
                                       .bugs = kv->bugs};
    present(port);
}

/* The register of a function that returns int has undefined upper bits. */
static int64_t call_narrow(sd_function *function, const void *a, const void *b, uint64_t c)
{
    int64_t result = sd_run_call(function, (uintptr_t)a, (uintptr_t)b, c, 0);
    return result == SD_FAULTED ? result : (int32_t)result;
}

int64_t sd_drive_kv_configure(struct sd_port *port)
{
    if (!port->kv->configure)
        return 0;
    sd_drive_forget_arguments();
    struct sundew_kv *lent = sd_drive_lend(sizeof *lent, true);
    *lent = *port->kv;
    lent->config = port->config;
    int64_t result = call_narrow((sd_function *)port->kv->configure, lent, NULL, 0);
    *port->kv = *lent;
    port->config = lent->config;
    present(port);
    return result;
}

static enum sd_status check_functions(const struct sundew_kv *kv, const char *name,
                                      struct sd_error *err)
{
    static const enum sd_op required[] = {SD_PUT, SD_GET};
    if (!kv->open)
        return sd_fail(err, SD_EINPUT, "the store %s lacks the required function open", name);
    for (size_t i = 0; i < SD_COUNT(required); i++) {
        if (!sd_kv_supports(kv, required[i]))
            return sd_fail(err, SD_EINPUT, "the store %s lacks the required function %s", name,
                           sd_op_name(required[i]));
    }
    if ((unsigned)kv->durability > SUNDEW_DURABLE_TOGETHER)
        return sd_fail(err, SD_EINPUT, "the durability of the store %s is no SUNDEW_DURABLE_ value",
                       name);
    if (kv->durability != SUNDEW_DURABLE_ON_RETURN && !kv->commit)
        return sd_fail(err, SD_EINPUT,
                       "the store %s is not durable on return, so it needs the function commit",
                       name);
    return SD_OK;
}

static enum sd_status check_sizes(const struct sundew_kv *kv, const char *name,
                                  struct sd_error *err)
{
    if ((kv->key_max == 0) == (kv->last_key == 0) || (kv->key_max ? kv->first_key : kv->key_min))
        return sd_fail(
            err, SD_EINPUT,
            "the store %s must declare either key_max, for keys that are text, or last_key, for numbers",
            name);
    if (kv->first_key > kv->last_key)
        return sd_fail(err, SD_EINPUT, "the store %s has a first_key beyond its last_key", name);
    if (kv->key_min > kv->key_max || kv->key_max > SUNDEW_KEY_LIMIT)
        return sd_fail(err, SD_EINPUT, "the store %s needs key_min <= key_max <= %d", name,
                       SUNDEW_KEY_LIMIT);
    if (kv->value_max == 0 || kv->value_min > kv->value_max || kv->value_max > SUNDEW_VALUE_LIMIT)
        return sd_fail(err, SD_EINPUT,
                       "the store %s needs a value_max from 1 to %d, and no less than value_min",
                       name, SUNDEW_VALUE_LIMIT);
    if (kv->takes_empty_values && kv->value_min > 0)
        return sd_fail(err, SD_EINPUT, "the store %s takes empty values, but has a value_min",
                       name);
    return SD_OK;
}

enum sd_status sd_kv_prepare(struct sd_port *port, struct sd_error *err)
{
    const struct sundew_kv *kv = port->kv;
    SD_TRY(check_functions(kv, port->calls.name, err));
    SD_TRY(check_sizes(kv, port->calls.name, err));
    struct sd_key_limits *limits = SD_NEW(&port->arena, struct sd_key_limits, 1);
    *limits =
        (struct sd_key_limits){.are_numbers = kv->key_max == 0,
                               .first_key = kv->key_max ? SD_MAX(kv->key_min, 1) : kv->first_key,
                               .last_key = kv->key_max ? kv->key_max : kv->last_key,
                               .value_min = SD_MAX(kv->value_min, !kv->takes_empty_values),
                               .value_max = kv->value_max,
                               .reserves_values = kv->reserves_values,
                               .unit = SD_WORD,
                               .block = SD_LINE};
    if (!sd_device.model.is_mapped) {
        limits->unit = sd_device.model.geometry.write_size;
        limits->block = sd_device.model.geometry.erase_size;
    }
    port->domain.keys = limits;
    return SD_OK;
}

static sd_function *function_of(const struct sundew_kv *kv, enum sd_op op)
{
    const struct sd_port_entry *entry = &sd_op_rows[op]->store_entry;
    sd_function *function = NULL;
    if (entry->name)
        memcpy(&function, (const char *)kv + entry->offset, sizeof function);
    return function;
}

bool sd_kv_supports(const struct sundew_kv *kv, enum sd_op op)
{
    if (op == SD_FIRST_OPEN)
        return !kv->format;
    return op == SD_REMOUNT || op == SD_CRASH || function_of(kv, op);
}

/* ---- Calls ---- */

static const struct sundew_key *lend_key(const struct sd_port *port, const char *word)
{
    const struct sd_key_limits *limits = port->domain.keys;
    struct sundew_key *key = sd_drive_lend(sizeof *key, false);
    *key = (struct sundew_key){0};
    if (limits->are_numbers) {
        sd_parse_number(word, &key->number);
    } else {
        size_t room = limits->last_key + 1;
        key->size = strlen(word);
        key->text = memcpy(memset(sd_drive_lend(room, false), 0, room), word, key->size);
    }
    return key;
}

int64_t sd_drive_kv_step(const struct sd_port *port, const struct sd_call *step)
{
    sd_drive_forget_arguments();
    const struct sundew_key *key =
        sd_op_is(step->op, SD_NAMES_KEY) ? lend_key(port, step->target) : NULL;
    uint8_t *value = NULL;
    if (sd_op_takes(step->op, SD_ARG_LENGTH)) {
        value = sd_drive_lend(step->length, false);
        sd_put_value(step, value);
    }
    int64_t result = call_narrow(function_of(port->kv, step->op), key, value, step->length);
    if (sd_behaviour.is_noted)
        sd_behaviour_note_result(result);
    return result;
}

int64_t sd_drive_kv_get(const struct sd_port *port, const char *key, struct sd_arena *arena,
                        struct sd_key_value *value)
{
    size_t room = port->kv->value_max;
    sd_drive_forget_arguments();
    const struct sundew_key *lent = lend_key(port, key);
    void *buffer = memset(sd_drive_lend(room, true), JUNK, room);
    int64_t size =
        sd_run_call((sd_function *)port->kv->get, (uintptr_t)lent, (uintptr_t)buffer, room, 0);
    if (size < 0 || (uint64_t)size > room)
        return size;
    sd_drive_decide(buffer, (size_t)size);
    *value = (struct sd_key_value){.bytes = sd_arena_copy(arena, buffer, (size_t)size),
                                   .size = (size_t)size};
    return sd_run.fault.kind == SD_NO_FAULT ? size : SD_FAULTED;
}

/* The store gets no pointer to this, so it cannot pass a wrong one back. */
static struct {
    struct sd_arena *arena;
    struct sd_words *keys;
    bool are_numbers;
} listing;

/* A key that no call could spell must not pass for one that a call does. */
static const char *spell_text(const struct sundew_key *key)
{
    sd_memory_inspect(&key->text, sizeof key->text);
    sd_memory_inspect(&key->size, sizeof key->size);
    size_t size = SD_MIN(key->size, (size_t)SUNDEW_KEY_LIMIT + 1);
    sd_memory_inspect(key->text, size);
    if (size == 0 || !memchr(key->text, '\0', size))
        return sd_arena_substring(listing.arena, size ? key->text : "", size);
    struct sd_text text = {0};
    sd_text_printable(&text, key->text, size);
    return sd_text_finish(&text, listing.arena);
}

static void emit(const struct sundew_key *key)
{
    if (!listing.keys)
        sd_run_fault(SD_FAULT_CRASH, "emit was called after iterate had returned");
    if (listing.keys->count >= SD_LISTING_LIMIT)
        sd_run_fault(SD_FAULT_HANG, "an endless list of keys");
    sd_run_need_stack();
    const char *word;
    if (listing.are_numbers) {
        sd_memory_inspect(&key->number, sizeof key->number);
        word = sd_arena_format(listing.arena, "%" PRIu64, key->number);
    } else {
        word = spell_text(key);
    }
    SD_PUSH(*listing.keys, word);
}

int64_t sd_drive_kv_iterate(const struct sd_port *port, struct sd_arena *arena,
                            struct sd_words *keys)
{
    sd_drive_forget_arguments();
    listing.arena = arena;
    listing.keys = keys;
    listing.are_numbers = port->domain.keys->are_numbers;
    int64_t result = sd_run_call((sd_function *)port->kv->iterate, (uintptr_t)emit, 0, 0, 0);
    listing.keys = NULL;
    return result == SD_FAULTED ? result : (int32_t)result;
}
