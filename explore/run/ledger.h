/* explore/run/ledger.h: what a run has done so far, as a file from which it can be resumed or
 * merged.
 *
 * It holds symptoms and not findings. Whoever finishes the run explains them, so the report does
 * not depend on how the work was divided or interrupted. */
#ifndef SD_EXPLORE_RUN_LEDGER_H
#define SD_EXPLORE_RUN_LEDGER_H

#include "explore/run/batch_results.h"

/* It rises whenever Sundew comes to check more, or to key failures in another way. */
enum {
    SD_LEDGER_VERSION = 2
};

struct sd_ledger {
    bool is_outdated;        /* It was read from a file of a lower version. */
    struct sd_words command; /* The words after `sundew check`, */
    const char *folder;      /* and where they were given. */
    uint64_t identity;
    uint64_t shard;
    uint64_t shard_count;

    /* The shard's batches below `next` are done, but for the holes, which are in order. */
    uint64_t next;
    SD_VEC(uint64_t) holes;
    bool is_finished; /* Resuming it would do no more. */

    struct sd_batch_results results;
    SD_VEC(bool) reached; /* By basic block. */
    double cpu_seconds;
    uint64_t worker_kilobytes;
};

void sd_ledger_init(struct sd_ledger *ledger);
void sd_ledger_free(struct sd_ledger *ledger);

/* Equal for runs that check the same workloads on the same code in the same way. */
uint64_t sd_run_identity(const struct sd_target *target, const struct sd_plan *plan, bool first);

/* The same, but for the port's code and bug switches, so that it outlives a fix. */
uint64_t sd_run_scope(const struct sd_target *target, const struct sd_plan *plan);

void sd_ledger_mark_done(struct sd_ledger *ledger, uint64_t batch);

/* Fails if the results in the ledger read from `path` no longer count. */
enum sd_status sd_ledger_check_age(const struct sd_ledger *ledger, const char *path,
                                   const char *remedy, struct sd_error *err);

/* Fails unless everything in it can belong to this target and plan. */
enum sd_status sd_ledger_check(const struct sd_ledger *ledger, const struct sd_target *target,
                               const struct sd_plan *plan, struct sd_error *err);

/* ---- The output folder: ledger_folder.c ---- */

const char *sd_ledger_path(const char *folder, uint64_t shard, uint64_t shard_count,
                           struct sd_arena *arena);

/* Appends those that a merge of the folder must account for. */
void sd_ledgers_find(const char *folder, struct sd_arena *arena, struct sd_words *paths);

/* The shelved ledger of this run if it has come further than the one at `path`, or else that one,
 * whatever its run. NULL if there is neither. */
const char *sd_ledger_to_resume(const char *path, uint64_t identity, struct sd_arena *arena);

bool sd_ledger_is_outdated(const char *path);

/* Makes `path` free to write. *shelf is where its unfinished work now lies, or NULL. */
enum sd_status sd_ledger_shelve(const char *path, struct sd_arena *arena, const char **shelf,
                                struct sd_error *err);

/* Removes the shelved ledger of the run at `path`, if that has caught up with it. */
void sd_ledger_clear_shelf(const char *path, struct sd_arena *arena);

/* ---- The file: ledger_file.c ---- */

enum sd_status sd_ledger_write(const struct sd_ledger *ledger, const char *path,
                               struct sd_error *err);

/* Adds the file's results to the ledger's, and replaces all else. */
enum sd_status sd_ledger_read(struct sd_ledger *ledger, const char *path, struct sd_error *err);

/* Whether the file is absent or a ledger, so that writing one loses nothing of a user's. */
bool sd_ledger_may_replace(const char *path);

#endif
