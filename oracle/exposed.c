#include "oracle/exposed.h"

#include <string.h>

static bool is_open(const struct sd_tree *tree, uint32_t node, unsigned flags)
{
    for (size_t i = 0; i < tree->descriptor_count; i++) {
        const struct sd_descriptor *file = &tree->descriptors[i];
        if (file->node == node && (file->flags & flags) == flags)
            return true;
    }
    return false;
}

/* In the reference's view, an inode is its node plus 1. */
static void add_open_files(struct sd_words *paths, const struct sd_tree *tree,
                           const struct sd_view *view)
{
    SD_EACH(entry, *view) {
        if (entry->attributes.type == SUNDEW_FILE &&
            is_open(tree, (uint32_t)entry->inode - 1, SUNDEW_O_WRITE))
            SD_PUSH(*paths, entry->path);
    }
}

static void add_changed(struct sd_words *paths, const struct sd_view *view,
                        const struct sd_view *other)
{
    SD_EACH(entry, *view) {
        const struct sd_entry *twin = sd_view_find(other, entry->path);
        if (!twin || twin->inode != entry->inode)
            SD_PUSH(*paths, entry->path);
    }
}

void sd_note_exposure(struct sd_reference *reference, const struct sd_tree *before,
                      const struct sd_view *old_view, struct sd_arena *arena)
{
    struct sd_words paths = {0};
    add_open_files(&paths, before, old_view);
    add_changed(&paths, old_view, &reference->view);
    add_changed(&paths, &reference->view, old_view);
    reference->obliges |= before->descriptor_count > reference->tree.descriptor_count;
    reference->exposed_during =
        (struct sd_words){.items = SD_KEEP(arena, paths), .count = paths.count};
    free(paths.items);
}

static bool is_covered(const char *path, const struct sd_words *exposed)
{
    SD_EACH(each, *exposed) {
        if (sd_starts_with(path, *each) && strchr("/", path[strlen(*each)]))
            return true;
    }
    return false;
}

/* Links are counted among the paths that are left out, so no count is compared then. */
static struct sd_view without(const struct sd_view *view, const struct sd_words *exposed,
                              struct sd_arena *arena)
{
    struct sd_view rest = {.items = SD_NEW(arena, struct sd_entry, view->count)};
    SD_EACH(entry, *view) {
        if (is_covered(entry->path, exposed))
            continue;
        rest.items[rest.count] = *entry;
        rest.items[rest.count++].attributes.links = 0;
    }
    sd_view_finish(&rest);
    return rest;
}

void sd_leave_out_exposed(const struct sd_reference *reference, bool is_within_step,
                          struct sd_view *found, struct sd_allowed *allowed, struct sd_arena *arena)
{
    struct sd_words exposed = {0};
    add_open_files(&exposed, &reference->tree, &reference->view);
    bool has_step = is_within_step || reference->stays_exposed;
    for (size_t i = 0; has_step && i < reference->exposed_during.count; i++)
        SD_PUSH(exposed, reference->exposed_during.items[i]);
    if (exposed.count == 0)
        return;
    *found = without(found, &exposed, arena);
    struct sd_expected *items = SD_KEEP(arena, *allowed);
    for (size_t i = 0; i < allowed->count; i++)
        items[i].view = without(&items[i].view, &exposed, arena);
    allowed->items = items;
    free(exposed.items);
}

static bool names_open_file(const struct sd_tree *tree, const char *path, unsigned flags)
{
    struct sd_place place;
    return path && sd_tree_resolve(tree, path, true, &place) == 0 &&
           tree->nodes[place.node].attributes.type == SUNDEW_FILE &&
           is_open(tree, place.node, flags);
}

bool sd_is_open_for_writing(const struct sd_reference *reference, const char *path)
{
    return names_open_file(&reference->tree, path, SUNDEW_O_WRITE);
}

bool sd_exposure_admits(const struct sd_tree *tree, const struct sd_call *step)
{
    if (sd_call_uses_descriptor(step))
        return true;
    bool opens_to_write = step->op == SD_OPEN && step->flags & SUNDEW_O_WRITE;
    return !names_open_file(tree, step->path, opens_to_write ? 0 : SUNDEW_O_WRITE) &&
           !names_open_file(tree, step->new_path, SUNDEW_O_WRITE);
}
