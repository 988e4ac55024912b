/* models/reference/changes.h: a recording, with its paths and descriptors resolved once.
 *
 * A *node* is a file, directory or symlink. A *slot* is one name in one directory, whatever it
 * holds over time. Both are numbered in the order in which the calls first mention them. Recorded
 * paths pass through no symlink. A call that could not have succeeded changes nothing. */
#ifndef SD_MODELS_REFERENCE_CHANGES_H
#define SD_MODELS_REFERENCE_CHANGES_H

#include "base/digest.h"
#include "models/reference/program.h"

#define SD_NO_SLOT UINT32_MAX

enum sd_change_kind {
    SD_CHANGES_NOTHING, /* It may still concern a node, as an open, a close or a sync does. */
    SD_CHANGES_NAMES,
    SD_CHANGES_BYTES, /* And the size, if it writes past the end. */
    SD_CHANGES_SIZE,  /* Which may stay the same. */
    SD_CHANGES_MODE
};

struct sd_rebinding {
    uint32_t slot;
    uint32_t before; /* A node, or SD_NO_NODE. */
    uint32_t after;
};

struct sd_change {
    enum sd_change_kind kind;
    uint32_t node; /* That it concerns, or SD_NO_NODE. */
    union {
        struct {
            struct sd_rebinding items[2]; /* Of a rename, the source comes first. */
            uint32_t count;
        } names;
        struct {
            uint64_t before;
            uint64_t after;
        } size;
    };
};

struct sd_node_origin {
    enum sundew_type type;
    uint32_t call;      /* The index of the one that makes it. */
    uint32_t slot;      /* Its first. */
    bool is_linked;     /* At some time it has several names. */
    const char *target; /* Of a symlink. */
};

struct sd_slot {
    uint32_t directory;
    const char *name;
};

struct sd_changes {
    const struct sd_program *program;
    struct sd_change *by_call;
    SD_VEC(struct sd_node_origin) nodes;
    SD_VEC(struct sd_slot) slots;
    struct sd_digest_map slot_index; /* By directory and name: 1 + the slot. */
    struct sd_arena arena;
};

void sd_changes_init(struct sd_changes *changes, const struct sd_program *program);
void sd_changes_free(struct sd_changes *changes);

/* SD_NO_SLOT if no call mentions the name. */
uint32_t sd_changes_slot(const struct sd_changes *changes, uint32_t directory, const char *name,
                         size_t length);

/* The slot's path, going by the first name of each directory above it. */
const char *sd_changes_path(const struct sd_changes *changes, uint32_t slot,
                            struct sd_arena *arena);

static inline bool sd_changes_data(const struct sd_change *change)
{
    return change->kind == SD_CHANGES_BYTES || change->kind == SD_CHANGES_SIZE;
}

#endif
