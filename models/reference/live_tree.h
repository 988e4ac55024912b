/* models/reference/live_tree.h: a recorded program's files, changed in place. Unlike with tree.h,
 * a change costs what it writes, however large the files are and however many.
 *
 * LIVE1  A file keeps the bytes that a truncation has cut off, unseen, until it grows over them or
 *        is trimmed. So setting an older size shows them again.
 * LIVE2  A whole page that one call wrote is that call's data, and no copy.
 * LIVE3  A *trial* undoes every change made since it began. Trials do not nest.
 * LIVE4  What lies in a directory without a name has no links, and is not counted. */
#ifndef SD_MODELS_REFERENCE_LIVE_TREE_H
#define SD_MODELS_REFERENCE_LIVE_TREE_H

#include "models/reference/changes.h"

/* How many more bytes of each value some files hold than they did before the run. */
struct sd_histogram {
    int64_t counts[256];
};

struct sd_live_node {
    struct sd_attributes attributes;
    uint64_t size;
    uint64_t extent; /* Only zeros lie from here on, whatever the size. */
    struct sd_page *pages;
    uint8_t *owners; /* By page: whose its bytes are. */
    size_t page_capacity;
    uint32_t first_slot; /* Of a directory: of those that hold something. */
    uint64_t counted;    /* So many of its first bytes are in the histogram. */
    bool is_stale;       /* Those may not be the bytes that it shows. */
};

struct sd_live_slot {
    uint32_t node;
    uint32_t next;
    uint32_t previous;
};

struct sd_live_tree {
    const struct sd_changes *changes;
    size_t call_count; /* That sd_live_tree_seek has applied. */
    struct sd_live_node *nodes;
    struct sd_live_slot *slots;

    bool counts_bytes; /* Since the set-up. */
    struct sd_histogram bytes;
    SD_VEC(uint32_t) stale;

    bool is_on_trial;
    SD_VEC(struct sd_live_undo) undo;
    struct sd_arena trial_arena;
};

/* The tree starts as the set-up leaves it. Only one that `counts_bytes` has a histogram. */
void sd_live_tree_init(struct sd_live_tree *tree, const struct sd_changes *changes,
                       bool counts_bytes);
void sd_live_tree_free(struct sd_live_tree *tree);

/* Makes it the tree that so many calls leave. Going back takes as long as starting again. */
void sd_live_tree_seek(struct sd_live_tree *tree, size_t call_count);

/* ---- Single changes ---- */

void sd_live_tree_bind(struct sd_live_tree *tree, uint32_t slot, uint32_t node);
void sd_live_tree_set_mode(struct sd_live_tree *tree, uint32_t node, uint32_t mode);
void sd_live_tree_set_size(struct sd_live_tree *tree, uint32_t node, uint64_t size); /* LIVE1 */

/* Leaves the size alone. NULL stands for zeros. With `lasts`, the data outlives the tree. */
void sd_live_tree_put(struct sd_live_tree *tree, uint32_t node, uint64_t offset,
                      const uint8_t *data, uint64_t length, bool lasts);

/* Gives a range of the node the bytes that it has in another tree. */
void sd_live_tree_copy(struct sd_live_tree *tree, const struct sd_live_tree *from, uint32_t node,
                       uint64_t offset, uint64_t length);

/* Forgets the bytes past the size. */
void sd_live_tree_trim(struct sd_live_tree *tree, uint32_t node);

void sd_live_tree_begin_trial(struct sd_live_tree *tree);
void sd_live_tree_end_trial(struct sd_live_tree *tree);

/* ---- Looking. What these return lasts until the tree changes. ---- */

/* The rest of the page from `offset` on, whatever the size. Never NULL. */
const uint8_t *sd_live_tree_bytes(const struct sd_live_tree *tree, uint32_t node, uint64_t offset);

/* Whether the page is a call's data or a hole, and so outlives the tree. */
bool sd_live_tree_page_lasts(const struct sd_live_tree *tree, uint32_t node, size_t page);

uint32_t sd_live_tree_find(const struct sd_live_tree *tree, const char *path); /* Or SD_NO_NODE. */

/* Its inode is 1 + the node. It has no path, and no first link. */
struct sd_entry sd_live_tree_entry(const struct sd_live_tree *tree, uint32_t node);

struct sd_view sd_live_tree_view(const struct sd_live_tree *tree, struct sd_arena *arena);

/* Of the files that have a name, each once. */
const struct sd_histogram *sd_live_tree_count(struct sd_live_tree *tree);

/* Adds a range of the contents to the histogram, or with a `sign` of -1 takes it away. */
void sd_histogram_add(struct sd_histogram *histogram, const struct sd_content *content,
                      uint64_t start, uint64_t end, int sign);

#endif
