/* explore/ledger.h: what a run has done so far, as a file from which it can be resumed or merged.
 *
 * It holds symptoms and not findings. Whoever finishes the run explains them, so the report does
 * not depend on how the work was divided or interrupted. */
#ifndef SD_EXPLORE_LEDGER_H
#define SD_EXPLORE_LEDGER_H

#include "explore/tally.h"

enum {
    SD_LEDGER_VERSION = 1
};

struct sd_ledger {
    struct sd_words command; /* The words after `sundew check`, */
    const char *folder;      /* and where they were given. */
    uint64_t identity;
    uint64_t shard;
    uint64_t shard_count;

    /* The shard's units below `next` are done, but for the holes, which are in order. */
    uint64_t next;
    SD_VEC(uint64_t) holes;

    struct sd_tally tally;
    SD_VEC(bool) reached; /* By basic block. */
    double cpu_seconds;
    uint64_t worker_kilobytes;
};

void sd_ledger_init(struct sd_ledger *ledger);
void sd_ledger_free(struct sd_ledger *ledger);

/* Equal for runs that check the same workloads on the same code in the same way. */
uint64_t sd_run_identity(const struct sd_target *target, const struct sd_plan *plan, bool first);

void sd_ledger_mark_done(struct sd_ledger *ledger, uint64_t unit);

/* Its file in an output folder. */
const char *sd_ledger_path(const char *folder, uint64_t shard, uint64_t shard_count,
                           struct sd_arena *arena);

void sd_ledgers_find(const char *folder, struct sd_arena *arena, struct sd_words *paths);

/* Fails unless everything in it can belong to this target and plan. */
enum sd_status sd_ledger_check(const struct sd_ledger *ledger, const struct sd_target *target,
                               const struct sd_plan *plan, struct sd_error *err);

/* ---- The file: ledger_file.c ---- */

enum sd_status sd_ledger_write(const struct sd_ledger *ledger, const char *path,
                               struct sd_error *err);

/* Adds the file's results to the ledger's, and replaces all else. */
enum sd_status sd_ledger_read(struct sd_ledger *ledger, const char *path, struct sd_error *err);

/* Whether the file is absent or a ledger, so that writing one loses nothing of a user's. */
bool sd_ledger_may_replace(const char *path);

#endif
