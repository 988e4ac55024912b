/* oracle/history.h: what the tree has been since the last sync, under an unordered contract.
 *
 * Each step that changes the tree begins a new *time*; the sync is time 0. Only the first and the
 * last tree are kept whole. The rest is a list of changes, so a history grows with the number of
 * calls and not with that times the size of the tree. */
#ifndef SD_ORACLE_HISTORY_H
#define SD_ORACLE_HISTORY_H

#include "oracle/compare.h"

/* From `time` on, a node is like this. */
struct sd_node_change {
    size_t time;
    uint32_t node;
    uint32_t links;
    struct sd_content content;
    const struct sd_xattr *xattrs;
    const struct sd_node_change *older;
};

/* From `time` on, a name refers to this node, or with SD_NO_NODE is absent. */
struct sd_name_change {
    size_t time;
    struct sd_name name;
    const struct sd_name_change *older;
};

/* Begins the next time. It does not touch the history's trees. */
void sd_history_extend(struct sd_allowed *history, const struct sd_tree *old,
                       const struct sd_tree *new, struct sd_renaming renaming,
                       struct sd_arena *arena);

/* A name refers to a node from one time to just before another, which is SIZE_MAX if it lasts. */
struct sd_naming {
    struct sd_name name;
    size_t from;
    size_t until;
};

struct sd_namings {
    const struct sd_naming *items;
    size_t count;
};

/* Oldest first. */
struct sd_node_past {
    struct sd_node_change *items;
    size_t count;
    const struct sd_name *only_name; /* NULL unless it has had just this one. */
};

/* A history, arranged for look-up. */
struct sd_past {
    struct sd_node_past *nodes;
    struct sd_namings namings; /* By directory, text and time. */
};

struct sd_past sd_past_of(const struct sd_allowed *history, struct sd_arena *arena);

/* Of one name, or if `text` is NULL of all in the directory. */
struct sd_namings sd_past_namings(const struct sd_past *past, uint32_t directory, const char *text);

/* The index of the change that holds at this time, or 0 if the node is younger. */
size_t sd_past_index(const struct sd_node_past *past, size_t time);

#endif
