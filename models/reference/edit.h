/* models/reference/edit.h: what the rows of calls/ use to change the reference tree. */
#ifndef SD_MODELS_REFERENCE_EDIT_H
#define SD_MODELS_REFERENCE_EDIT_H

#include "models/reference/tree.h"

#include <errno.h>

/* Returns a negative result to the caller. */
#define SD_RETURN_ERRNO(call)                                                                      \
    do {                                                                                           \
        int failure = (call);                                                                      \
        if (failure < 0)                                                                           \
            return failure;                                                                        \
    } while (0)

/* One step on its way into a tree. */
struct sd_edit {
    struct sd_tree *tree; /* Owns its arrays, each with room for one more item. */
    const struct sd_call *step;
    struct sd_arena *arena;
    uint32_t now;

    /* What the step's descriptor names. Only for open can they be NULL. */
    struct sd_descriptor *file;
    struct sd_node *node;
};

static inline bool sd_is_directory(const struct sd_tree *tree, uint32_t node)
{
    return tree->nodes[node].attributes.type == SUNDEW_DIRECTORY;
}

bool sd_is_empty(const struct sd_tree *tree, uint32_t directory);
bool sd_is_within(const struct sd_tree *tree, uint32_t directory, uint32_t ancestor);

/* These return 0 or a negated errno value. The first walks to a name that must not exist, and the
 * second looks up one that has been walked to and must. */
int sd_find_free_name(const struct sd_tree *tree, const char *path, bool for_directory,
                      struct sd_place *place);
int sd_find_existing(const struct sd_tree *tree, struct sd_place *place);

/* They keep link counts and times right. */
void sd_edit_add_name(const struct sd_edit *edit, struct sd_place *place, uint32_t node);
void sd_edit_remove_name(const struct sd_edit *edit, struct sd_place *place);
int sd_edit_create(const struct sd_edit *edit, struct sd_place *place, enum sundew_type type,
                   uint32_t mode);

void sd_edit_touch(const struct sd_edit *edit, uint32_t node);

/* What every mode of fallocate begins with: it checks the range, grows the file to hold it unless
 * `keeps_size`, and leaves the times open. */
int sd_edit_allocate(const struct sd_edit *edit, bool keeps_size);

#endif
