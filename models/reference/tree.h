/* models/reference/tree.h: the POSIX reference file system, with Linux's choice of errors.
 *
 * A tree is a value: applying a step makes a new one in an arena and leaves the old one intact.
 * There are no owners and no permission checks. */
#ifndef SD_MODELS_REFERENCE_TREE_H
#define SD_MODELS_REFERENCE_TREE_H

#include "models/reference/call.h"
#include "models/reference/view.h"

enum {
    SD_ROOT_NODE = 0
};
#define SD_NO_NODE UINT32_MAX

struct sd_node {
    struct sd_attributes attributes;
    uint32_t parent; /* Of a directory. */
    struct sd_content content;
    const char *target; /* Of a symlink: its content as a string. */
    const struct sd_xattr *xattrs;
};

struct sd_name {
    uint32_t directory;
    uint32_t node;
    const char *text;
};

/* Opening a name that is in use leaves the older descriptor open, but out of reach. */
struct sd_descriptor {
    const char *name;
    uint32_t node;
    unsigned flags;
    sundew_handle handle; /* The port's. The model only carries it. */

    /* See uncommitted.h. */
    bool has_uncommitted;
    bool is_stale;
    struct sd_content uncommitted;
};

struct sd_tree {
    struct sundew_config limits;
    struct sd_node *nodes;
    size_t node_count;
    struct sd_name *names;
    size_t name_count;
    struct sd_descriptor *descriptors; /* Oldest first. */
    size_t descriptor_count;
};

/* ---- tree.c ---- */

/* Limits of 0 take their defaults. */
void sd_tree_init(struct sd_tree *tree, const struct sundew_config *limits, struct sd_arena *arena);

/* Replaces everything but the limits. The view must hold no undecided byte. Copies all it needs. */
void sd_tree_from_view(struct sd_tree *tree, const struct sd_view *view, struct sd_arena *arena);

void sd_tree_view(const struct sd_tree *tree, struct sd_arena *arena, struct sd_view *view);

struct sd_descriptor *sd_tree_descriptor(const struct sd_tree *tree, const char *name);

/* Where a path leads. */
struct sd_place {
    uint32_t directory;
    const char *name; /* The last component; not terminated. */
    size_t length;
    enum sd_component {
        SD_PLAIN_NAME,
        SD_DOT,
        SD_DOT_DOT,
        SD_ONLY_SLASHES
    } last;
    bool trailing_slash;
    unsigned links_followed;
    uint32_t node; /* Set by sd_tree_lookup; SD_NO_NODE if the name is absent. */
    size_t name_index;
};

/* These return 0 or a negated errno value. The first walks up to the last component, the second
 * looks that up, and the third does both and follows a final symlink if asked or implied. */
int sd_tree_walk(const struct sd_tree *tree, const char *path, struct sd_place *place);
int sd_tree_lookup(const struct sd_tree *tree, struct sd_place *place);
int sd_tree_resolve(const struct sd_tree *tree, const char *path, bool follow,
                    struct sd_place *place);

/* Moves `place`, which names a symlink, to the last component of the target. */
int sd_tree_follow(const struct sd_tree *tree, struct sd_place *place);

/* ---- tree_changes.c ---- */

struct sd_names {
    struct sd_name *items;
    size_t count;
};

struct sd_renaming {
    struct sd_names gone;
    struct sd_names come;
};

/* Between a tree and the one that a step has made of it. */
struct sd_renaming sd_tree_renaming(const struct sd_tree *old, const struct sd_tree *new,
                                    struct sd_arena *arena);

/* As sd_tree_view, given the view from before the step. That one's entries stay as they are. */
void sd_tree_update_view(const struct sd_tree *tree, struct sd_renaming renaming,
                         struct sd_arena *arena, struct sd_view *view);

/* Removes the nodes that have neither a name nor a descriptor, and numbers the others anew. It
 * works in place, so no other tree may share the arrays. */
void sd_tree_drop_unused(struct sd_tree *tree);

/* ---- edit.c ---- */

/* Fills in what a caller's kernel would: an open for writing unless it names a directory, and an
 * append's offset. The result is the step that both the model and the port receive. */
struct sd_call sd_tree_complete(const struct sd_tree *tree, const struct sd_call *step);

/* Applies a completed step. Returns its result: 0, a byte count, or a negated errno value. */
int64_t sd_tree_apply(struct sd_tree *tree, const struct sd_call *step, struct sd_arena *arena);

#endif
