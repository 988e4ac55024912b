#include "models/reference/edit.h"

#include "models/reference/calls/row.h"

#include <string.h>

static struct sd_attributes *attributes(const struct sd_edit *edit, uint32_t node)
{
    return &edit->tree->nodes[node].attributes;
}

void sd_edit_touch(const struct sd_edit *edit, uint32_t node)
{
    attributes(edit, node)->mtime = attributes(edit, node)->ctime = edit->now;
}

bool sd_is_empty(const struct sd_tree *tree, uint32_t directory)
{
    for (size_t i = 0; i < tree->name_count; i++) {
        if (tree->names[i].directory == directory)
            return false;
    }
    return true;
}

bool sd_is_within(const struct sd_tree *tree, uint32_t directory, uint32_t ancestor)
{
    while (directory != ancestor && directory != SD_ROOT_NODE)
        directory = tree->nodes[directory].parent;
    return directory == ancestor;
}

int sd_find_free_name(const struct sd_tree *tree, const char *path, bool for_directory,
                      struct sd_place *place)
{
    SD_RETURN_ERRNO(sd_tree_walk(tree, path, place));
    SD_RETURN_ERRNO(sd_tree_lookup(tree, place));
    if (place->node != SD_NO_NODE)
        return -EEXIST;
    return place->trailing_slash && !for_directory ? -ENOENT : 0;
}

int sd_find_existing(const struct sd_tree *tree, struct sd_place *place)
{
    SD_RETURN_ERRNO(sd_tree_lookup(tree, place));
    return place->node == SD_NO_NODE ? -ENOENT : 0;
}

void sd_edit_add_name(const struct sd_edit *edit, struct sd_place *place, uint32_t node)
{
    struct sd_tree *tree = edit->tree;
    bool is_directory = sd_is_directory(tree, node);
    tree->names[tree->name_count++] =
        (struct sd_name){.directory = place->directory,
                         .node = node,
                         .text = sd_arena_substring(edit->arena, place->name, place->length)};
    tree->nodes[node].parent = place->directory;
    attributes(edit, node)->links += is_directory ? 2 : 1;
    attributes(edit, node)->ctime = edit->now;
    attributes(edit, place->directory)->links += is_directory;
    sd_edit_touch(edit, place->directory);
    place->node = node;
}

void sd_edit_remove_name(const struct sd_edit *edit, struct sd_place *place)
{
    struct sd_tree *tree = edit->tree;
    sd_tree_lookup(tree, place);
    bool is_directory = sd_is_directory(tree, place->node);
    tree->names[place->name_index] = tree->names[--tree->name_count];
    attributes(edit, place->node)->links -= is_directory ? 2 : 1;
    attributes(edit, place->node)->ctime = edit->now;
    attributes(edit, place->directory)->links -= is_directory;
    sd_edit_touch(edit, place->directory);
}

static size_t nodes_in_use(const struct sd_tree *tree)
{
    size_t count = 0;
    for (uint32_t node = SD_ROOT_NODE + 1; node < tree->node_count; node++) {
        bool used = tree->nodes[node].attributes.links > 0;
        for (size_t i = 0; !used && i < tree->descriptor_count; i++)
            used = tree->descriptors[i].node == node;
        count += used;
    }
    return count;
}

int sd_edit_create(const struct sd_edit *edit, struct sd_place *place, enum sundew_type type,
                   uint32_t mode)
{
    struct sd_tree *tree = edit->tree;
    if (tree->limits.file_max && nodes_in_use(tree) >= tree->limits.file_max)
        return -ENOSPC;
    tree->nodes[tree->node_count] =
        (struct sd_node){.attributes = {.type = type, .mode = mode, .mtime = edit->now}};
    sd_edit_add_name(edit, place, (uint32_t)tree->node_count++);
    return 0;
}

int sd_edit_allocate(const struct sd_edit *edit, bool keeps_size)
{
    struct sd_node *node = edit->node;
    uint64_t end = edit->step->offset + edit->step->length;
    if (edit->step->length == 0)
        return -EINVAL;
    if (!(edit->file->flags & SUNDEW_O_WRITE))
        return -EBADF;
    if (end > edit->tree->limits.size_max)
        return -EFBIG;
    uint64_t size = keeps_size ? node->content.size : SD_MAX(node->content.size, end);
    node->content = sd_content_resize(edit->arena, node->content, size);
    node->attributes.mtime = node->attributes.ctime = 0;
    return 0;
}

struct sd_call sd_tree_complete(const struct sd_tree *tree, const struct sd_call *step)
{
    struct sd_call complete = *step;
    if (sd_op_rows[step->op]->complete)
        sd_op_rows[step->op]->complete(tree, &complete);
    return complete;
}

static void *copy_with_room(struct sd_arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = sd_arena_take(arena, (count + 1) * size);
    return count ? memcpy(copy, items, count * size) : copy;
}

int64_t sd_tree_apply(struct sd_tree *tree, const struct sd_call *step, struct sd_arena *arena)
{
    const struct sd_op_row *row = sd_op_rows[step->op];
    tree->nodes = copy_with_room(arena, tree->nodes, tree->node_count, sizeof *tree->nodes);
    tree->names = copy_with_room(arena, tree->names, tree->name_count, sizeof *tree->names);
    tree->descriptors =
        copy_with_room(arena, tree->descriptors, tree->descriptor_count, sizeof *tree->descriptors);
    struct sd_edit edit = {
        .tree = tree, .step = step, .arena = arena, .now = sd_stamp_time(step->stamp)};
    edit.file = step->descriptor ? sd_tree_descriptor(tree, step->descriptor) : NULL;
    edit.node = edit.file ? &tree->nodes[edit.file->node] : NULL;
    if (sd_call_uses_descriptor(step) && !edit.file)
        return -EBADF;
    return row->apply ? row->apply(&edit) : 0;
}
