/* oracle/move.c: copies a reference to another arena, and leaves behind what only earlier steps
 * needed. Contents that were shared stay shared, since their addresses tell whether they changed.
 */
#include "oracle/oracle.h"

#include "base/map.h"
#include "oracle/forfeits.h"
#include "oracle/history.h"

struct copy {
    const void *address;
    size_t size;
};

struct mover {
    struct sd_arena *arena;
    struct sd_map known; /* By the original's address: 1 + the index of its copy. */
    SD_VEC(struct copy) copies;
};

#define COPY_ITEMS(mover, items, count)                                                            \
    sd_arena_copy((mover)->arena, (items), (count) * sizeof *(items))

/* NULL unless this much of it has been copied. */
static const void *find(const struct mover *mover, const void *original, size_t size)
{
    uint32_t position = sd_map_get(&mover->known, (uintptr_t)original);
    const struct copy *copy =
        position && mover->copies.items ? &mover->copies.items[position - 1] : NULL;
    return copy && copy->size >= size ? copy->address : NULL;
}

static void remember(struct mover *mover, const void *original, const void *copy, size_t size)
{
    SD_PUSH(mover->copies, (struct copy){.address = copy, .size = size});
    sd_map_put(&mover->known, (uintptr_t)original, (uint32_t)mover->copies.count);
}

static void *add(struct mover *mover, const void *original, size_t size)
{
    void *copy = sd_arena_copy(mover->arena, original, size);
    remember(mover, original, copy, size);
    return copy;
}

static void move_content(struct mover *mover, struct sd_content *content)
{
    size_t count = sd_page_count(content->size);
    const struct sd_page *known = find(mover, content->pages, count * sizeof *known);
    if (count == 0 || known) {
        content->pages = count ? known : NULL;
        return;
    }
    struct sd_page *pages = add(mover, content->pages, count * sizeof *pages);
    content->pages = pages;
    for (size_t i = 0; i < count; i++) {
        if (!pages[i].bytes)
            continue;
        size_t size = (size_t)SD_MIN(content->size - i * SD_PAGE, (uint64_t)SD_PAGE);
        const uint8_t *bytes = find(mover, pages[i].bytes, size);
        pages[i].bytes = bytes ? bytes : add(mover, pages[i].bytes, size);
    }
}

static void move_xattrs(struct mover *mover, const struct sd_xattr **list)
{
    const struct sd_xattr *known = find(mover, *list, sizeof *known);
    if (*list && !known) {
        known = sd_xattrs_copy(*list, mover->arena);
        remember(mover, *list, known, sizeof *known);
    }
    *list = known;
}

static void move_text(struct mover *mover, const char **text)
{
    *text = sd_arena_string(mover->arena, *text);
}

static void move_tree(struct mover *mover, struct sd_tree *tree, bool drops_unused)
{
    tree->nodes = COPY_ITEMS(mover, tree->nodes, tree->node_count);
    tree->names = COPY_ITEMS(mover, tree->names, tree->name_count);
    tree->descriptors = COPY_ITEMS(mover, tree->descriptors, tree->descriptor_count);
    if (drops_unused)
        sd_tree_drop_unused(tree);
    for (size_t i = 0; i < tree->node_count; i++) {
        move_content(mover, &tree->nodes[i].content);
        move_xattrs(mover, &tree->nodes[i].xattrs);
        move_text(mover, &tree->nodes[i].target);
    }
    for (size_t i = 0; i < tree->name_count; i++)
        move_text(mover, &tree->names[i].text);
    for (size_t i = 0; i < tree->descriptor_count; i++) {
        struct sd_descriptor *file = &tree->descriptors[i];
        file->uncommitted = file->has_uncommitted ? file->uncommitted : (struct sd_content){0};
        move_content(mover, &file->uncommitted);
        move_text(mover, &file->name);
    }
}

static void move_view(struct mover *mover, struct sd_view *view)
{
    if (!view->items)
        return;
    view->items = COPY_ITEMS(mover, view->items, view->count);
    SD_EACH(entry, *view) {
        move_content(mover, &entry->content);
        move_xattrs(mover, &entry->xattrs);
        move_text(mover, &entry->path);
    }
}

static void move_changes(struct mover *mover, struct sd_allowed *allowed)
{
    for (const struct sd_node_change **link = &allowed->node_changes; *link;) {
        struct sd_node_change *change = COPY_ITEMS(mover, *link, 1);
        move_content(mover, &change->content);
        move_xattrs(mover, &change->xattrs);
        *link = change;
        link = &change->older;
    }
    for (const struct sd_name_change **link = &allowed->name_changes; *link;) {
        struct sd_name_change *change = COPY_ITEMS(mover, *link, 1);
        move_text(mover, &change->name.text);
        *link = change;
        link = &change->older;
    }
    for (const struct sd_synced_range **link = &allowed->ranges; *link;) {
        struct sd_synced_range *range = COPY_ITEMS(mover, *link, 1);
        *link = range;
        link = &range->older;
    }
}

void sd_reference_move(struct sd_reference *reference, struct sd_arena *arena)
{
    struct mover mover = {.arena = arena};
    struct sd_allowed *after = &reference->after;
    /* Of one tree, the syncs say nothing more, and no history names its nodes. */
    if (after->count == 1)
        *after = (struct sd_allowed){.items = after->items, .count = 1};
    reference->forfeits = after->count == 1 ? NULL : sd_forfeits_copy(reference->forfeits, arena);
    move_tree(&mover, &reference->tree, after->count == 1);
    sd_tree_view(&reference->tree, arena, &reference->view);

    struct sd_expected *items = COPY_ITEMS(&mover, after->items, after->count);
    for (size_t i = 0; i < after->count; i++) {
        move_view(&mover, &items[i].torn_from);
        if (i + 1 == after->count) {
            items[i].tree = reference->tree;
            items[i].view = reference->view;
        } else {
            move_tree(&mover, &items[i].tree, false);
            move_view(&mover, &items[i].view);
        }
    }
    after->items = items;
    after->synced = COPY_ITEMS(&mover, after->synced, after->synced_count);
    move_changes(&mover, after);
    reference->during = *after;
    reference->exposed_during = (struct sd_words){0};

    struct sd_words *paths = &reference->paths;
    paths->items = COPY_ITEMS(&mover, paths->items, paths->count);
    paths->capacity = paths->count;
    SD_EACH(path, *paths)
        move_text(&mover, path);
    sd_map_free(&mover.known);
    free(mover.copies.items);
    if (reference->rival) {
        struct sd_reference *rival = sd_arena_copy(arena, reference->rival, sizeof *rival);
        sd_reference_move(rival, arena);
        reference->rival = rival;
    }
}
