/* models/reference/tree_changes.c: what one step has changed, so that a large tree costs little
 * more than a copy for each step. */
#include "models/reference/tree.h"

#include <assert.h>
#include <string.h>

/* A name keeps its text's address for as long as it lasts. */
static bool is_same(const struct sd_name *a, const struct sd_name *b)
{
    return a->text == b->text && a->directory == b->directory && a->node == b->node;
}

static bool is_in_place(const struct sd_tree *tree, const struct sd_tree *other, size_t index)
{
    return index < other->name_count && is_same(&tree->names[index], &other->names[index]);
}

static struct sd_names find_displaced(const struct sd_tree *tree, const struct sd_tree *other,
                                      struct sd_arena *arena)
{
    SD_VEC(struct sd_name) found = {0};
    for (size_t i = 0; i < tree->name_count; i++) {
        if (!is_in_place(tree, other, i))
            SD_PUSH(found, tree->names[i]);
    }
    struct sd_names names = {SD_KEEP(arena, found), found.count};
    free(found.items);
    return names;
}

struct sd_renaming sd_tree_renaming(const struct sd_tree *old, const struct sd_tree *new,
                                    struct sd_arena *arena)
{
    struct sd_names gone = find_displaced(old, new, arena);
    struct sd_names come = find_displaced(new, old, arena);
    for (size_t i = gone.count; i-- > 0;) {
        size_t moved = 0;
        while (moved < come.count && !is_same(&gone.items[i], &come.items[moved]))
            moved++;
        if (moved == come.count)
            continue;
        gone.items[i] = gone.items[--gone.count];
        come.items[moved] = come.items[--come.count];
    }
    return (struct sd_renaming){gone, come};
}

static const char *path_of(const struct sd_view *view, const struct sd_name *name,
                           struct sd_arena *arena)
{
    const struct sd_entry *directory = view->items;
    while (directory->inode != name->directory + 1) {
        directory++;
        assert(directory < view->items + view->count);
    }
    return sd_path_join(arena, directory->path, name->text);
}

/* The index of the path, or of where it belongs. */
static size_t locate(const struct sd_view *view, const char *path)
{
    size_t low = 0;
    for (size_t high = view->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (sd_path_compare(view->items[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void refresh(struct sd_view *view, const struct sd_tree *tree)
{
    size_t *first_links = sd_alloc(tree->node_count * sizeof *first_links);
    for (size_t i = view->count; i-- > 0;)
        first_links[view->items[i].inode - 1] = i;
    SD_EACH(entry, *view) {
        const struct sd_node *node = &tree->nodes[entry->inode - 1];
        entry->first_link = first_links[entry->inode - 1];
        entry->attributes = node->attributes;
        entry->content = node->content;
        entry->xattrs = node->xattrs;
    }
    free(first_links);
}

void sd_tree_update_view(const struct sd_tree *tree, struct sd_renaming renaming,
                         struct sd_arena *arena, struct sd_view *view)
{
    SD_EACH(name, renaming.gone) {
        /* What a directory holds moves with it. */
        if (tree->nodes[name->node].attributes.type == SUNDEW_DIRECTORY) {
            sd_tree_view(tree, arena, view);
            return;
        }
    }
    struct sd_entry *items =
        sd_arena_take(arena, (view->count + renaming.come.count) * sizeof *items);
    view->items = memcpy(items, view->items, view->count * sizeof *items);
    SD_EACH(name, renaming.gone) {
        size_t index = locate(view, path_of(view, name, arena));
        memmove(items + index, items + index + 1, (--view->count - index) * sizeof *items);
    }
    SD_EACH(name, renaming.come) {
        const char *path = path_of(view, name, arena);
        size_t index = locate(view, path);
        memmove(items + index + 1, items + index, (view->count++ - index) * sizeof *items);
        items[index] = (struct sd_entry){.path = path, .inode = (uint64_t)name->node + 1};
    }
    refresh(view, tree);
}

void sd_tree_drop_unused(struct sd_tree *tree)
{
    /* 1 + the new number, or 0. */
    uint32_t *numbers = sd_alloc(tree->node_count * sizeof *numbers);
    for (size_t i = 0; i < tree->descriptor_count; i++)
        numbers[tree->descriptors[i].node] = 1;
    uint32_t count = 0;
    for (size_t node = 0; node < tree->node_count; node++) {
        if (!numbers[node] && tree->nodes[node].attributes.links == 0)
            continue;
        tree->nodes[count] = tree->nodes[node];
        numbers[node] = ++count;
    }
    tree->node_count = count;
    /* Only a named directory is sure to have its parent still. */
    for (struct sd_node *node = tree->nodes; node < tree->nodes + count; node++)
        node->parent = SD_MAX(numbers[node->parent], 1) - 1;
    for (struct sd_name *name = tree->names; name < tree->names + tree->name_count; name++) {
        name->directory = numbers[name->directory] - 1;
        name->node = numbers[name->node] - 1;
    }
    for (size_t i = 0; i < tree->descriptor_count; i++)
        tree->descriptors[i].node = numbers[tree->descriptors[i].node] - 1;
    free(numbers);
}
