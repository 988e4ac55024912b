/* oracle/crash_trees.h: judges what a crash leaves of a recorded program's files: a *crash tree*.
 *
 * Without a check command this is C3's oracle. The program's *snapshots* are the states that it
 * evidently meant to reach. A crash tree's distance to one is the number of bytes, counted by value
 * over all files, that the snapshot has and the crash tree lacks. A crash tree is sound if it is
 * near any snapshot.
 */
#ifndef SD_ORACLE_CRASH_TREES_H
#define SD_ORACLE_CRASH_TREES_H

#include "base/digest.h"
#include "models/reference/program.h"
#include "oracle/problem.h"

#include <signal.h>

struct sd_histogram {
    uint32_t counts[256];
};

struct sd_snapshot {
    struct sd_histogram bytes;
    size_t call_count; /* It follows so many of the program's calls. */
};

struct sd_crash_trees {
    const struct sd_program *program;
    struct sd_tree *trees; /* By the number of calls made. */
    uint32_t *changed;     /* By call: the node whose contents it changes, or SD_NO_NODE. */
    SD_VEC(struct sd_snapshot) snapshots;
    struct sd_view final;
    struct sd_words lasting; /* The paths that hold data both at the start and at the end. */
    bool compares_modes;     /* Of a final state that must be durable. */

    /* The check command runs once for each distinct crash tree. */
    struct sd_words objections;        /* NULL where it has passed. */
    struct sd_digest_map checked;      /* By name: 1 + the index of its objection. */
    struct sd_error failure;           /* Unless empty: why it could not be run. */
    const volatile sig_atomic_t *stop; /* A worker's, which ends a running command. Or NULL. */
    struct sd_arena arena;
};

void sd_crash_trees_init(struct sd_crash_trees *crash_trees, const struct sd_program *program);
void sd_crash_trees_free(struct sd_crash_trees *crash_trees);

/* The crash tree must hold no undecided byte. `exited`: the crash follows the program's last call.
 */
struct sd_problem sd_crash_trees_judge(struct sd_crash_trees *crash_trees,
                                       const struct sd_view *crash_tree, bool exited,
                                       struct sd_arena *arena);

/* Two crash trees have one name only if a check command could not tell them apart. */
XXH128_hash_t sd_crash_tree_name(const struct sd_program *program,
                                 const struct sd_view *crash_tree);

/* What a crash of the run could damage. */
struct sd_exposure {
    bool changes;          /* A name, a mode or a file's contents. */
    uint64_t fewest_bytes; /* In any snapshot. */
    uint64_t most_bytes;
};

struct sd_exposure sd_crash_trees_exposure(const struct sd_crash_trees *crash_trees);

const struct sd_snapshot *sd_crash_trees_nearest(const struct sd_crash_trees *crash_trees,
                                                 const struct sd_view *crash_tree,
                                                 uint64_t *distance);

#endif
