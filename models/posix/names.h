/* models/posix/names.h: the pending effects on names, POSIX6 and POSIX7.
 *
 * Effects that needs connect, in either direction, form a *cluster*. Its options are the sets of
 * its effects that hold all that they need. Clusters are independent.
 *
 * NAMES1  Effects are numbered in the order of their calls, and need only earlier ones.
 * NAMES2  A cluster lists its effects in that order, and all of them are pending. */
#ifndef SD_MODELS_POSIX_NAMES_H
#define SD_MODELS_POSIX_NAMES_H

#include "models/reference/live_tree.h"

#include <gmp.h>

struct sd_indexes {
    uint32_t *items;
    size_t count;
    size_t capacity;
};

struct sd_cluster {
    struct sd_indexes effects;
    size_t place;  /* In the list of clusters. */
    bool is_chain; /* Each effect needs the one before. */

    /* Of its options. That takes too long for some, which then have a lower bound. */
    mpz_t count;
    bool is_counted;
    bool is_exact;
};

struct sd_name_effect {
    struct sd_change change;
    uint32_t call;
    uint32_t first_need; /* In the list of needs. Those may have become durable since. */
    uint32_t need_count;
    struct sd_cluster *cluster; /* NULL once it is durable. */
    uint32_t mark;              /* Scratch. */
};

struct sd_pending_names {
    const struct sd_changes *changes;
    bool is_ordered;
    SD_VEC(struct sd_name_effect) effects;
    struct sd_indexes needs;
    SD_VEC(struct sd_cluster *) clusters; /* Those that are not counted come last. */
    size_t counted;
    size_t inexact;
    mpz_t product; /* Of the counts of the counted ones. */

    /* Each holds 1 + an effect, or 0. */
    uint32_t *by_call;
    uint32_t *by_slot; /* The latest. */
    uint32_t last_move;

    struct sd_indexes *by_directory; /* Those on names in it. Some may have become durable. */
    uint32_t *parents;               /* By directory, in the newest tree. */
    uint32_t mark;
};

void sd_names_init(struct sd_pending_names *names, const struct sd_changes *changes,
                   bool is_ordered);
void sd_names_free(struct sd_pending_names *names);

/* Notes where a directory lies, whether or not the change is pending. */
void sd_names_follow(struct sd_pending_names *names, const struct sd_change *change);

void sd_names_add(struct sd_pending_names *names, const struct sd_change *change, size_t call);

/* Appends, in order, the pending effects on names in the directory. SD_NO_NODE stands for all. */
void sd_names_list(struct sd_pending_names *names, uint32_t directory, struct sd_indexes *effects);

/* Each adds to a list of pending effects, and sorts it: all that they need, or all that needs them.
 */
void sd_names_add_needs(struct sd_pending_names *names, struct sd_indexes *effects);
void sd_names_add_dependents(struct sd_pending_names *names, struct sd_indexes *effects);

/* The effects are sorted, and hold all that they need. */
void sd_names_make_durable(struct sd_pending_names *names, const struct sd_indexes *effects);

/* Brings `product`, `inexact` and each cluster's count up to date. */
void sd_names_count(struct sd_pending_names *names);

/* ---- cluster.c ---- */

/* Sets `count` and `is_exact`. */
void sd_cluster_count(const struct sd_pending_names *names, struct sd_cluster *cluster);

/* Appends the effects that an option of a counted cluster loses. Option 0 loses none. */
void sd_cluster_losses(const struct sd_pending_names *names, const struct sd_cluster *cluster,
                       uint64_t option, struct sd_indexes *lost);

#endif
