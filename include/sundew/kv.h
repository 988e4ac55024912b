/* sundew/kv.h: checks a key-value store. Sundew holds the reference and makes the workloads.
 *
 *     SUNDEW_KV(settings) = {
 *         .api_version = SUNDEW_API_VERSION,
 *         .config = {.models = "nor", .device_size = 4 * 256, .erase_size = 256},
 *         .last_key = 100, .value_max = 64,
 *         .open = open_store, .put = put, .get = get, .remove = remove_key,
 *     };
 *
 * Functions return 0, or a size, on success and a negated errno value on failure. `format` and
 * every `open` start with pristine globals and an empty heap. Arguments are borrowed for the call.
 */
#ifndef SUNDEW_KV_H
#define SUNDEW_KV_H

#include <sundew/port.h>

enum {
    SUNDEW_KEY_LIMIT = 1024,     /* The largest key_max, */
    SUNDEW_VALUE_LIMIT = 1 << 20 /* and the largest value_max. */
};

struct sundew_key {
    uint64_t number; /* If keys are numbers. */
    const char
        *text; /* If they are text: `size` bytes that are not 0, then zeros to key_max + 1. */
    size_t size;
};

/* Receives one key of the store: its number, or its text and size. */
typedef void sundew_emit_key(const struct sundew_key *key);

/* What a crash may leave of the puts and deletes so far. Each of them is atomic. */
enum sundew_durability {
    SUNDEW_DURABLE_ON_RETURN, /* All that have returned. */

    /* With the rest, all before the last commit that has returned, and of the later ones: */
    SUNDEW_DURABLE_AT_COMMIT, /* any, */
    SUNDEW_DURABLE_IN_ORDER,  /* the first few, */
    SUNDEW_DURABLE_TOGETHER   /* or none, unless the crash strikes a commit: then all or none. */
};

struct sundew_kv {
    uint32_t api_version; /* SUNDEW_API_VERSION */
    const char *summary;
    struct sundew_config config; /* The device: its size, `models`, and its geometry. */

    /* Keys are text of key_min to key_max bytes, or without a key_max the numbers from first_key to
     * last_key. Values have value_min to value_max bytes. A minimum size of 0 means 1. */
    uint32_t key_min;
    uint32_t key_max;
    uint64_t first_key;
    uint64_t last_key;
    uint32_t value_min;
    uint32_t value_max;

    bool takes_empty_values;
    bool reserves_values; /* A value of only zero bits, or only one bits, cannot be stored. */
    bool never_reclaims;  /* It may stay full even once every key is deleted. */
    uint32_t capacity;    /* So many keys always fit, whatever their values. 0 promises none. */
    enum sundew_durability durability;

    /* Optional. It never crashes, and all that it stores is taken to be durable. Without it, `open`
     * meets a blank device, and that is crashed too. On a block or flash device, `device` is NULL.
     */
    int (*format)(void *device, size_t size);

    /* Required. `open` also recovers. `put` adds a key or replaces its value. `get` copies the
     * value to a buffer of `size` bytes, at least value_max, and returns its size, or -ENOENT.
     * Refusals change nothing: -ENOSPC from any writer, -EEXIST from a put that never replaces. */
    int (*open)(void *device, size_t size);
    int (*put)(const struct sundew_key *key, const void *value, size_t size);
    int64_t (*get)(const struct sundew_key *key, void *buffer, size_t size);

    /* The rest is optional. */

    int (*remove)(const struct sundew_key *key); /* For an absent key, 0 or -ENOENT. */
    int (*iterate)(sundew_emit_key *emit);       /* Each key once, in any order. */
    int (*commit)(void);                         /* Needed unless puts are durable on return. */
    int (*collect)(void);                        /* Collects garbage, and changes no value. */
    int (*close)(void);                          /* Sundew commits first. */
    const char *(*check)(void); /* The store's own invariants: NULL, or what is wrong. */

    /* As for a port. `configure` adapts a copy of this description to the options. */
    const struct sundew_option *options;
    const struct sundew_bug *bugs;
    int (*configure)(struct sundew_kv *kv);
};

/* One compiled file may define any number of stores and units. --unit chooses among them all. */
#ifdef __cplusplus
#define SUNDEW_KV(name) extern "C" const struct sundew_kv sundew_kv_##name
#else
#define SUNDEW_KV(name) const struct sundew_kv sundew_kv_##name
#endif

#endif
