/* oracle/crash_tree.h: what one crash leaves of a recorded program: its files, and its output. */
#ifndef SD_ORACLE_CRASH_TREE_H
#define SD_ORACLE_CRASH_TREE_H

#include "models/reference/live_tree.h"

/* It has `live` or `view`, and no undecided byte. */
struct sd_crash_tree {
    struct sd_live_tree *live;
    struct sd_view view;
    const struct sd_histogram *bytes; /* Optional: saves counting those of `view`. */
    uint64_t printed;                 /* How much of the output has been seen. */
    bool has_exited;
};

static inline struct sd_view sd_crash_tree_view(const struct sd_crash_tree *tree,
                                                struct sd_arena *arena)
{
    return tree->live ? sd_live_tree_view(tree->live, arena) : tree->view;
}

#endif
