/* subjects/kv/oracle.h: runs a key-value store beside its reference, and reads what it holds. */
#ifndef SD_SUBJECTS_KV_ORACLE_H
#define SD_SUBJECTS_KV_ORACLE_H

#include "oracle/later_steps.h"
#include "oracle/problem.h"
#include "sim/machine/event_log.h"
#include "sim/machine/kv.h"

/* What one recovery showed, whichever maps are allowed. */
struct sd_kv_outcome {
    struct sd_problem early; /* If there is one, there is no map. */
    struct sd_key_map found;
    struct sd_problem late;             /* From the store's check, or the probe. */
    const struct sd_later_steps *later; /* NULL unless the probe has logged its steps. */
    bool lacks_commit;                  /* The one before a clean restart was refused. */
};

/* ---- step.c ---- */

/* Formats and opens. */
struct sd_problem sd_kv_start(const struct sd_port *port, struct sd_key_reference *reference,
                              struct sd_arena *arena);

/* Each reports a result other than 0. The first reboots. */
struct sd_problem sd_kv_open(const struct sd_port *port, struct sd_arena *arena);
struct sd_problem sd_kv_close(const struct sd_port *port, struct sd_arena *arena);

/* Makes the step on the store and on the reference, and compares their results. */
struct sd_problem sd_kv_step(const struct sd_port *port, struct sd_key_reference *reference,
                             const struct sd_call *step, struct sd_arena *arena, int64_t *result);

/* ---- reading.c ---- */

struct sd_problem sd_kv_get(const struct sd_port *port, const char *key, struct sd_arena *arena,
                            const struct sd_key_value **value);

/* Gets each key of `known`, and holds the store's own list of keys against that. */
struct sd_problem sd_kv_read(const struct sd_port *port, const struct sd_key_map *known,
                             struct sd_arena *arena, struct sd_key_map *found);

/* ---- words.c ---- */

/* Such as "8 bytes: 1f 20 …". */
const char *sd_kv_value_text(const struct sd_key_value *value, struct sd_arena *arena);

struct sd_kv_difference {
    const char *name; /* Constant, as for a problem. */
    const char *text;
};

/* Of an entry whose value is not among those allowed. */
struct sd_kv_difference sd_kv_difference(const struct sd_key_entry *found,
                                         const struct sd_key_value *allowed,
                                         struct sd_arena *arena);

/* ---- probe.c ---- */

enum {
    SD_CHURN_LIMIT = 16 /* Puts by which the probe tries to make the store erase. */
};

enum sd_kv_extent {
    SD_KV_FIRST_CALLS, /* Just those that a log receives, so the device is as after its last event.
                        */
    SD_KV_ALL_ROUNDS
};

/* The store is as the outcome's reading has left it. Sets `late`, and with a `log` also `later`. */
void sd_kv_probe(const struct sd_port *port, const struct sd_key_reference *reference,
                 enum sd_kv_extent extent, struct sd_log *log, struct sd_arena *arena,
                 struct sd_kv_outcome *outcome);

#endif
