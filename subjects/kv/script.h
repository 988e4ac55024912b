/* subjects/kv/script.h: writes long workloads beside the running store, and finds the few of their
 * calls that are worth crashing.
 *
 * A *script* is such a workload. Its next call may depend on the store's last result, so it reaches
 * a full store or a third lap of the device whatever the sizes are. A call's *path* is the set of
 * the stacks of its events. A split, a rehash, a new block or a collection each has its own.
 *
 * What a faulty store makes of a script is no finding here. It ends the script, whose last call
 * then meets the fault again in the search. */
#ifndef SD_SUBJECTS_KV_SCRIPT_H
#define SD_SUBJECTS_KV_SCRIPT_H

#include "base/map.h"
#include "models/reference/keys.h"
#include "subjects/kv/oracle.h"

struct sd_script_step {
    uint64_t path;

    /* The path, and where it has stored: on flash in which blocks, and whether the script had
     * erased them; otherwise at which offsets in a cache line. */
    uint64_t place;
};

struct sd_script {
    const struct sd_port *port;
    const struct sd_key_limits *limits;
    struct sd_arena *arena; /* Receives the keys. */
    struct sd_calls calls;
    SD_VEC(struct sd_script_step) steps; /* One a call. */
    int64_t result;                      /* Of the last. */
    uint64_t stored_bytes;
    uint64_t erased_bytes;
    bool is_broken;

    struct sd_key_reference reference;
    uint32_t first_stamp;
    struct sd_mark mark;
    struct sd_map erased; /* The blocks that it has erased. */
    struct sd_arena scratch;
};

/* Starts from a new store, after the set-up's calls. Ending it leaves the machine as it was. */
void sd_script_begin(struct sd_script *script, const struct sd_port *port,
                     const struct sd_calls *setup, struct sd_arena *arena);
void sd_script_end(struct sd_script *script);

/* Appends and makes the call, unless the store lacks it or the script is broken. True if it has
 * succeeded. */
bool sd_script_call(struct sd_script *script, struct sd_call call);

/* A digest of the lines that the put stores to, with its commit. It undoes both.
 */
uint64_t sd_script_footprint(struct sd_script *script, struct sd_call put);

#endif
