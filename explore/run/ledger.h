/* explore/run/ledger.h: what a run has done so far, as a file from which it can be resumed or
 * merged.
 *
 * It holds symptoms and not findings. Whoever finishes the run explains them, so the report does
 * not depend on how the work was divided or interrupted. A *hole* is a batch that is undone though
 * a later one is done.
 *
 * LED1  The shard's batches below `next` are done, but for the holes, which ascend.
 * LED2  A batch is marked done once, and a file holds the results of just the batches that are.
 * LED3  Symptoms have distinct keys, and each syndrome lists only symptoms of its ledger.
 * LED4  Results add up only if they are of one run: they have the same identity and search.
 * LED5  The results of an earlier search are never resumed, and never make a verdict clean.
 * LED6  I-of-N.ledger belongs to the latest run of that shard.
 * LED7  A ledger of unfinished work or of an earlier search is never written over, but *shelved*
 *       under its run's tag.
 * LED8  A run has at most one ledger on the shelf, and it goes only once another has come as far.
 * LED9  A file holds names, and no number of an enum. Keys depend on names alone (oracle/codes.h).
 * LED10 A race that a baseline passes leaves no symptom, so schedules count only under the same
 * list.
 */
#ifndef SD_EXPLORE_RUN_LEDGER_H
#define SD_EXPLORE_RUN_LEDGER_H

#include "explore/run/batch_results.h"

enum {
    SD_LEDGER_VERSION = 3, /* Of the file. Before 3, it was that of the search too. */

    /* It rises whenever Sundew comes to check more, or to key failures in another way. */
    SD_SEARCH_VERSION = 2
};

/* Equal for runs that check the same workloads on the same code in the same way. */
struct sd_run_identity {
    uint64_t tag;       /* Names the run's shelf. */
    uint64_t digest[2]; /* Decides. Zero in a file before version 3, whose tag must do. */
};

struct sd_ledger {
    uint64_t search;          /* The version of the search that gave its results. */
    struct sd_words command;  /* The words after `sundew check`, */
    const char *folder;       /* and where they were given. */
    const char *start_digest; /* Of the image that its mkfs made, or NULL. */
    struct sd_run_identity identity;
    uint64_t passed_races; /* A hash of those that its baseline listed, or 0. */
    uint64_t shard;
    uint64_t shard_count;

    uint64_t next;
    SD_VEC(uint64_t) holes;
    bool is_finished; /* Resuming it would do no more. */

    struct sd_batch_results results;
    struct sd_words actions; /* The names of the symptoms' background actions, if it has them. */
    SD_VEC(bool) reached;    /* By basic block. */
    double cpu_seconds;
    uint64_t worker_kilobytes;
};

void sd_ledger_init(struct sd_ledger *ledger);
void sd_ledger_free(struct sd_ledger *ledger);

void sd_ledger_mark_done(struct sd_ledger *ledger, uint64_t batch);

static inline uint64_t sd_ledger_batches_done(const struct sd_ledger *ledger)
{
    return ledger->next - ledger->holes.count;
}

/* Asserts LED1 and LED3. */
void sd_ledger_assert(const struct sd_ledger *ledger);

/* Fails unless everything in it can belong to this target and plan. */
enum sd_status sd_ledger_check(const struct sd_ledger *ledger, const struct sd_target *target,
                               const struct sd_plan *plan, struct sd_error *err);

/* ---- Which run it is of: ledger_identity.c ---- */

struct sd_run_identity sd_run_identity(const struct sd_target *target, const struct sd_plan *plan,
                                       bool first, uint64_t search);
bool sd_is_same_run(struct sd_run_identity a, struct sd_run_identity b);

/* Like the tag, but without the port's code and bug switches, so that it outlives a fix. */
uint64_t sd_run_scope(const struct sd_target *target, const struct sd_plan *plan);

/* ---- The output folder: ledger_folder.c ---- */

const char *sd_ledger_path(const char *folder, uint64_t shard, uint64_t shard_count,
                           struct sd_arena *arena);

/* Appends those that a merge of the folder must account for. */
void sd_ledgers_find(const char *folder, struct sd_arena *arena, struct sd_words *paths);

/* The shelved ledger of this run if it has come further than the one at `path`, or else that one,
 * whatever its run. NULL if there is neither. */
const char *sd_ledger_to_resume(const char *path, struct sd_run_identity identity,
                                struct sd_arena *arena);

/* Whether it is the ledger of an earlier search. */
bool sd_ledger_is_outdated(const char *path);

/* Makes `path` free to write. *shelf is where its ledger now lies, or NULL. */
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
