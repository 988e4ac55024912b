/* oracle/crash_trees.h: judges what a crash leaves of a recorded program's files: a *crash tree*.
 *
 * Without a check command this is C3's oracle: a crash tree is sound if it is near any snapshot
 * (snapshots.h). */
#ifndef SD_ORACLE_CRASH_TREES_H
#define SD_ORACLE_CRASH_TREES_H

#include "oracle/check_memo.h"
#include "oracle/problem.h"
#include "oracle/snapshots.h"

/* What is dear is made when it is first needed. */
struct sd_crash_trees {
    const struct sd_program *program;
    struct sd_changes changes;
    struct sd_live_tree last; /* As the program leaves it. */
    struct sd_view final;
    struct sd_live_tree earlier; /* For sd_crash_trees_after. */
    struct sd_snapshots snapshots;
    struct sd_histogram *initial; /* Of the files before the run, against none. */
    bool compares_modes;          /* Of a final state that must be durable. */

    struct sd_error failure;           /* Unless empty: why the check command could not be run. */
    const volatile sig_atomic_t *stop; /* A worker's, which ends a running command. Or NULL. */
    struct sd_arena arena;
};

/* It must not move afterwards. */
void sd_crash_trees_init(struct sd_crash_trees *crash_trees, const struct sd_program *program);
void sd_crash_trees_free(struct sd_crash_trees *crash_trees);

/* Unless NULL, *looks is what the verdict rests on, in the arena. */
struct sd_problem sd_crash_trees_judge(struct sd_crash_trees *crash_trees,
                                       const struct sd_crash_tree *tree, struct sd_arena *arena,
                                       struct sd_looks *looks);

/* The tree that so many calls leave without a crash. It lasts until the next is asked for. */
struct sd_live_tree *sd_crash_trees_after(struct sd_crash_trees *crash_trees, size_t call_count);

struct sd_snapshots *sd_crash_trees_snapshots(struct sd_crash_trees *crash_trees);

/* The number of calls that the nearest snapshot follows. */
size_t sd_crash_trees_nearest(struct sd_crash_trees *crash_trees, const struct sd_crash_tree *tree);

/* What a crash of the run could damage. */
struct sd_exposure {
    bool changes;          /* A name, a mode or a file's contents. */
    uint64_t fewest_bytes; /* In any snapshot. These two are 0 if a check command judges. */
    uint64_t most_bytes;
};

struct sd_exposure sd_crash_trees_exposure(struct sd_crash_trees *crash_trees);

/* How many of the bytes that both have differ. */
uint64_t sd_count_wrong_bytes(const struct sd_content *a, const struct sd_content *b);

#endif
