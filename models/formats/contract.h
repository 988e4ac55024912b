/* models/formats/contract.h: what a file system promises about crashes.  */
#ifndef SD_MODELS_FORMATS_CONTRACT_H
#define SD_MODELS_FORMATS_CONTRACT_H

#include "models/reference/call.h"

/* A zeroed contract is the strictest about calls, and compares neither modes nor times. */
struct sd_contract {
    const char *name;
    const char *summary;
    bool tears[SD_OP_COUNT];    /* Interrupted, it may leave each byte old or new. */
    bool deferred[SD_OP_COUNT]; /* Durable only after a later sync; calls still persist in order. */
    bool is_unordered;          /* Every call is deferred, and they persist in no order. */
    bool commits_on_close; /* Until then, only its descriptor sees a change to a file's contents. */
    bool keeps_names;      /* If it is unordered: fsync also makes a file's own names durable. */
    bool is_repaired; /* If it is unordered: fsck follows a crash, and spares what was synced. */
    enum sd_keeping {
        SD_KEEPS_ALL,
        SD_KEEPS_CLOSED_FILES, /* These two are weak: see oracle/exposed.h. */
        SD_KEEPS_NOTHING
    } keeps;
    bool compare_modes;
    bool compare_times;
};

/* `name` is a file, or the name of one in `folder`. Strings go to the arena. */
enum sd_status sd_contract_load(const char *name, const char *folder, struct sd_arena *arena,
                                struct sd_contract *contract, struct sd_error *err);

/* Sets flags[op] = value for a list of call names, in which "all" stands for every call. */
enum sd_status sd_contract_set(const char *calls, bool value, bool flags[SD_OP_COUNT],
                               struct sd_error *err);

static inline bool sd_contract_is_weak(const struct sd_contract *contract)
{
    return contract->keeps != SD_KEEPS_ALL;
}

/* As the attribute `keeps` spells it. NULL stands for SD_KEEPS_ALL. */
const char *sd_keeping_name(enum sd_keeping keeps);
enum sd_keeping sd_keeping_of(const char *name);

/* Whether some call's effect may still be lost after it has returned. */
bool sd_contract_defers(const struct sd_contract *contract);

/* Refuses a promise that the oracle cannot judge. */
enum sd_status sd_contract_check(const struct sd_contract *contract, struct sd_error *err);

#endif
