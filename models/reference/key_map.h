/* models/reference/key_map.h: the reference of a key-value store, and what a crash may leave of it.
 *
 * KV1  A put or a delete is atomic, and changes no other key. One that is refused changes nothing.
 * KV2  Once it has returned it is durable, or else once a later commit has. Until then a crash
 *      leaves what enum sundew_durability says.
 * KV3  A call that fails, after an injected error, leaves whatever a crash within it could. The
 *      store may go on showing any of that, until a put or a delete of the key succeeds.
 *
 * All of it is immutable, and lies in the arena of the function that made it. */
#ifndef SD_MODELS_REFERENCE_KEY_MAP_H
#define SD_MODELS_REFERENCE_KEY_MAP_H

#include "models/reference/call.h"

#include <sundew/kv.h>

/* A list of the values that a key may have, the newest first. A store's own has just one. */
struct sd_key_value {
    const uint8_t *bytes;
    size_t size;
    bool is_absent;
    const struct sd_key_value *other;
};

extern const struct sd_key_value sd_no_value;

struct sd_key_entry {
    const char *key;
    const struct sd_key_value *value;
};

/* Sorted by size and then bytewise, which for numbers is by value. Any other key is absent. */
struct sd_key_map {
    struct sd_key_entry *items;
    size_t count;
};

/* A list of the maps that a store may show, the newest first. */
struct sd_key_maps {
    struct sd_key_map map;
    const struct sd_key_maps *older;
};

struct sd_key_reference {
    enum sundew_durability durability;
    struct sd_key_map live;           /* It lists every key that a put has named. */
    const struct sd_key_maps *during; /* After a crash within the last step. */
    const struct sd_key_maps *after;  /* After a later crash. */
    const char *last_key;             /* Of the last put or delete, or NULL. */
    bool obliges;                     /* The last step's return rules out some of `during`. */
    bool has_uncommitted;
    bool is_degraded;  /* An injected error has struck since the store was opened. */
    bool is_collected; /* Nothing has changed since garbage was collected. */

    /* No crash will strike, so only `live` moves on. It does so in place, and must list each key.
     */
    bool is_scratch;
};

const struct sd_key_value *sd_key_map_find(const struct sd_key_map *map, const char *key);

/* Whether the first of `value` is among `allowed`. */
bool sd_key_value_is_among(const struct sd_key_value *value, const struct sd_key_value *allowed);

/* The first entry of `found` that `allowed` rules out, or NULL. `found` lists all of its keys. */
const struct sd_key_entry *sd_key_map_differs(const struct sd_key_map *found,
                                              const struct sd_key_map *allowed);

/* Goes on from a map that is durable. */
void sd_key_reference_adopt(struct sd_key_reference *reference, struct sd_key_map map,
                            struct sd_arena *arena);

/* Makes `live` list the key. */
void sd_key_reference_name(struct sd_key_reference *reference, const char *key,
                           struct sd_arena *arena);

enum sd_key_result {
    SD_KEY_DONE,
    SD_KEY_REFUSED,
    SD_KEY_FAILED /* KV3 */
};

void sd_key_reference_advance(struct sd_key_reference *reference, const struct sd_call *step,
                              enum sd_key_result result, struct sd_arena *arena);

/* Lets `live` be whatever a crash may leave now. */
void sd_key_reference_doubt(struct sd_key_reference *reference, struct sd_arena *arena);

/* Between steps. Afterwards the reference lies wholly in this arena, and `during` is `after`. */
void sd_key_reference_move(struct sd_key_reference *reference, struct sd_arena *arena);

#endif
