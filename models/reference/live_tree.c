#include "models/reference/live_tree.h"

#include <assert.h>
#include <string.h>

enum owner {
    BORROWED, /* LIVE2 */
    OWNED,
    OF_TRIAL
};

struct sd_live_undo {
    enum {
        UNDO_BINDING,
        UNDO_MODE,
        UNDO_SIZE,
        UNDO_PAGE
    } kind;
    uint32_t subject; /* A slot, or a node. */
    uint64_t value;   /* The old one, or the page's number. */
    const uint8_t *bytes;
    uint8_t owner;
};

static const uint8_t zeros[SD_PAGE];

/* ---- Counting ---- */

static void count_run(struct sd_histogram *histogram, const uint8_t *bytes, size_t length, int sign)
{
    if (!bytes)
        histogram->counts[0] += sign * (int64_t)length;
    for (size_t i = 0; bytes && i < length; i++)
        histogram->counts[bytes[i]] += sign;
}

void sd_histogram_add(struct sd_histogram *histogram, const struct sd_content *content,
                      uint64_t start, uint64_t end, int sign)
{
    for (size_t length; start < end; start += length) {
        const uint8_t *page = content->pages[start / SD_PAGE].bytes;
        length = sd_until_boundary(start, end - start, SD_PAGE);
        count_run(histogram, page ? page + start % SD_PAGE : NULL, length, sign);
    }
}

/* A run of bytes within one page is about to change from `old` to `new`. */
static void recount(struct sd_live_tree *tree, const struct sd_live_node *file, uint64_t offset,
                    const uint8_t *old, const uint8_t *new, size_t length)
{
    enum {
        STRIDE = 256
    };
    length = offset < file->counted ? SD_MIN(length, file->counted - offset) : 0;
    for (size_t done = 0; done < length; done += STRIDE) {
        size_t part = SD_MIN(length - done, (size_t)STRIDE);
        if (memcmp(old + done, new + done, part) == 0)
            continue;
        count_run(&tree->bytes, old + done, part, -1);
        count_run(&tree->bytes, new + done, part, 1);
    }
}

static void make_stale(struct sd_live_tree *tree, uint32_t node)
{
    if (!tree->counts_bytes || tree->nodes[node].is_stale ||
        tree->nodes[node].attributes.type != SUNDEW_FILE)
        return;
    tree->nodes[node].is_stale = true;
    SD_PUSH(tree->stale, node);
}

static uint64_t shown_bytes(const struct sd_live_node *file)
{
    return file->attributes.type == SUNDEW_FILE && file->attributes.links > 0 ? file->size : 0;
}

const struct sd_histogram *sd_live_tree_count(struct sd_live_tree *tree)
{
    assert(tree->counts_bytes);
    SD_EACH(node, tree->stale) {
        struct sd_live_node *file = &tree->nodes[*node];
        uint64_t shown = shown_bytes(file);
        sd_histogram_add(&tree->bytes, &(struct sd_content){.pages = file->pages},
                         SD_MIN(shown, file->counted), SD_MAX(shown, file->counted),
                         shown > file->counted ? 1 : -1);
        file->counted = shown;
        file->is_stale = false;
    }
    tree->stale.count = 0;
    return &tree->bytes;
}

/* ---- Names ---- */

static void note(struct sd_live_tree *tree, struct sd_live_undo undo)
{
    if (tree->is_on_trial)
        SD_PUSH(tree->undo, undo);
}

/* LIVE4. A directory has one link if it has a name. */
static void add_link(struct sd_live_tree *tree, uint32_t node, bool gains)
{
    uint32_t *links = &tree->nodes[node].attributes.links;
    *links = gains ? *links + 1 : *links - 1;
    make_stale(tree, node);
    if (*links != (gains ? 1U : 0U))
        return;
    for (uint32_t slot = tree->nodes[node].first_slot; slot != SD_NO_SLOT;
         slot = tree->slots[slot].next)
        add_link(tree, tree->slots[slot].node, gains);
}

void sd_live_tree_bind(struct sd_live_tree *tree, uint32_t slot, uint32_t node)
{
    struct sd_live_slot *place = &tree->slots[slot];
    struct sd_live_node *directory = &tree->nodes[tree->changes->slots.items[slot].directory];
    uint32_t old = place->node;
    note(tree, (struct sd_live_undo){.kind = UNDO_BINDING, .subject = slot, .value = old});
    if (old != SD_NO_NODE) {
        if (place->previous == SD_NO_SLOT)
            directory->first_slot = place->next;
        else
            tree->slots[place->previous].next = place->next;
        if (place->next != SD_NO_SLOT)
            tree->slots[place->next].previous = place->previous;
        place->node = SD_NO_NODE;
        if (directory->attributes.links > 0)
            add_link(tree, old, false);
    }
    if (node == SD_NO_NODE)
        return;
    *place = (struct sd_live_slot){node, directory->first_slot, SD_NO_SLOT};
    if (place->next != SD_NO_SLOT)
        tree->slots[place->next].previous = slot;
    directory->first_slot = slot;
    if (directory->attributes.links > 0)
        add_link(tree, node, true);
}

void sd_live_tree_set_mode(struct sd_live_tree *tree, uint32_t node, uint32_t mode)
{
    uint32_t *own = &tree->nodes[node].attributes.mode;
    note(tree, (struct sd_live_undo){.kind = UNDO_MODE, .subject = node, .value = *own});
    *own = mode;
}

/* ---- Contents ---- */

static void reserve(struct sd_live_node *file, uint64_t size)
{
    size_t old = file->page_capacity;
    if (sd_page_count(size) <= old)
        return;
    file->page_capacity = SD_MAX(sd_page_count(size), old + old / 2);
    file->pages = sd_realloc(file->pages, file->page_capacity * sizeof *file->pages);
    file->owners = sd_realloc(file->owners, file->page_capacity);
    memset(file->pages + old, 0, (file->page_capacity - old) * sizeof *file->pages);
    memset(file->owners + old, BORROWED, file->page_capacity - old);
}

void sd_live_tree_set_size(struct sd_live_tree *tree, uint32_t node, uint64_t size)
{
    struct sd_live_node *file = &tree->nodes[node];
    note(tree, (struct sd_live_undo){.kind = UNDO_SIZE, .subject = node, .value = file->size});
    reserve(file, size);
    file->size = size;
    make_stale(tree, node);
}

const uint8_t *sd_live_tree_bytes(const struct sd_live_tree *tree, uint32_t node, uint64_t offset)
{
    const struct sd_live_node *file = &tree->nodes[node];
    const uint8_t *page =
        offset / SD_PAGE < file->page_capacity ? file->pages[offset / SD_PAGE].bytes : NULL;
    return (page ? page : zeros) + offset % SD_PAGE;
}

bool sd_live_tree_page_lasts(const struct sd_live_tree *tree, uint32_t node, size_t page)
{
    const struct sd_live_node *file = &tree->nodes[node];
    return page >= file->page_capacity || file->owners[page] == BORROWED;
}

/* The histogram is the caller's to mend. */
static void replace_page(struct sd_live_tree *tree, uint32_t node, size_t page,
                         const uint8_t *bytes, enum owner owner)
{
    struct sd_live_node *file = &tree->nodes[node];
    assert(file->pages && page < file->page_capacity);
    note(tree, (struct sd_live_undo){.kind = UNDO_PAGE,
                                     .subject = node,
                                     .value = page,
                                     .bytes = file->pages[page].bytes,
                                     .owner = file->owners[page]});
    if (!tree->is_on_trial && file->owners[page] == OWNED)
        free((void *)file->pages[page].bytes);
    file->pages[page].bytes = bytes;
    file->owners[page] = (uint8_t)owner;
}

static uint8_t *writable_page(struct sd_live_tree *tree, uint32_t node, size_t page)
{
    struct sd_live_node *file = &tree->nodes[node];
    enum owner wanted = tree->is_on_trial ? OF_TRIAL : OWNED;
    if (file->owners[page] != wanted) {
        uint8_t *copy = tree->is_on_trial ? sd_arena_take(&tree->trial_arena, SD_PAGE)
                                          : sd_realloc(NULL, SD_PAGE);
        memcpy(copy, sd_live_tree_bytes(tree, node, page * SD_PAGE), SD_PAGE);
        replace_page(tree, node, page, copy, wanted);
    }
    return (uint8_t *)file->pages[page].bytes;
}

void sd_live_tree_put(struct sd_live_tree *tree, uint32_t node, uint64_t offset,
                      const uint8_t *data, uint64_t length, bool lasts)
{
    struct sd_live_node *file = &tree->nodes[node];
    uint64_t end = data ? offset + length : SD_MIN(offset + length, file->extent);
    reserve(file, end);
    file->extent = SD_MAX(file->extent, end);
    for (uint64_t start = offset; start < end; start += length) {
        size_t page = start / SD_PAGE;
        const uint8_t *new = data ? data + (start - offset) : NULL;
        length = sd_until_boundary(start, end - start, SD_PAGE);
        if (!new && !file->pages[page].bytes)
            continue;
        recount(tree, file, start, sd_live_tree_bytes(tree, node, start), new ? new : zeros,
                length);
        if (length == SD_PAGE && (lasts || !new))
            replace_page(tree, node, page, new, BORROWED);
        else
            memcpy(writable_page(tree, node, page) + start % SD_PAGE, new ? new : zeros, length);
    }
}

void sd_live_tree_copy(struct sd_live_tree *tree, const struct sd_live_tree *from, uint32_t node,
                       uint64_t offset, uint64_t length)
{
    for (uint64_t end = offset + length; offset < end; offset += length) {
        length = sd_until_boundary(offset, end - offset, SD_PAGE);
        sd_live_tree_put(tree, node, offset, sd_live_tree_bytes(from, node, offset), length,
                         sd_live_tree_page_lasts(from, node, offset / SD_PAGE));
    }
}

void sd_live_tree_trim(struct sd_live_tree *tree, uint32_t node)
{
    assert(!tree->is_on_trial);
    struct sd_live_node *file = &tree->nodes[node];
    if (file->extent <= file->size)
        return;
    sd_live_tree_put(tree, node, file->size, NULL, file->extent - file->size, true);
    file->extent = file->size;
}

/* ---- Trials ---- */

void sd_live_tree_begin_trial(struct sd_live_tree *tree)
{
    assert(!tree->is_on_trial); /* LIVE3 */
    tree->is_on_trial = true;
}

static void restore_page(struct sd_live_tree *tree, const struct sd_live_undo *undo)
{
    uint64_t offset = undo->value * SD_PAGE;
    recount(tree, &tree->nodes[undo->subject], offset,
            sd_live_tree_bytes(tree, undo->subject, offset), undo->bytes ? undo->bytes : zeros,
            SD_PAGE);
    replace_page(tree, undo->subject, undo->value, undo->bytes, undo->owner);
}

void sd_live_tree_end_trial(struct sd_live_tree *tree)
{
    assert(tree->is_on_trial);
    tree->is_on_trial = false;
    while (tree->undo.count > 0) {
        const struct sd_live_undo undo = tree->undo.items[--tree->undo.count];
        if (undo.kind == UNDO_BINDING)
            sd_live_tree_bind(tree, undo.subject, (uint32_t)undo.value);
        else if (undo.kind == UNDO_MODE)
            sd_live_tree_set_mode(tree, undo.subject, (uint32_t)undo.value);
        else if (undo.kind == UNDO_SIZE)
            sd_live_tree_set_size(tree, undo.subject, undo.value);
        else
            restore_page(tree, &undo);
    }
    sd_arena_release(&tree->trial_arena, 0);
}

/* ---- Calls ---- */

static void change_data(struct sd_live_tree *tree, const struct sd_call *call,
                        const struct sd_change *change)
{
    uint64_t before = change->size.before;
    uint64_t gap_end = change->kind == SD_CHANGES_BYTES ? call->offset : change->size.after;
    if (gap_end > before)
        sd_live_tree_put(tree, change->node, before, NULL, gap_end - before, true); /* LIVE1 */
    if (change->kind == SD_CHANGES_BYTES)
        sd_live_tree_put(tree, change->node, call->offset, call->data, call->length, true);
    sd_live_tree_set_size(tree, change->node, change->size.after);
    tree->nodes[change->node].attributes.mtime = sd_stamp_time((uint32_t)tree->call_count + 1);
}

static void apply_next(struct sd_live_tree *tree)
{
    const struct sd_call *call = &tree->changes->program->calls.items[tree->call_count].call;
    const struct sd_change *change = &tree->changes->by_call[tree->call_count];
    if (sd_changes_data(change))
        change_data(tree, call, change);
    if (change->kind == SD_CHANGES_MODE)
        sd_live_tree_set_mode(tree, change->node, (uint32_t)call->length);
    if (change->kind == SD_CHANGES_NAMES) {
        SD_EACH(name, change->names)
            sd_live_tree_bind(tree, name->slot, name->after);
    }
    tree->call_count++;
}

static void init_node(struct sd_live_tree *tree, uint32_t node)
{
    const struct sd_node_origin *origin = &tree->changes->nodes.items[node];
    tree->nodes[node] = (struct sd_live_node){
        .attributes = {.type = origin->type,
                       .links = node == SD_ROOT_NODE,
                       .mode = origin->type == SUNDEW_FILE ? SD_FILE_MODE : SD_DIRECTORY_MODE,
                       .mtime = sd_stamp_time(origin->call + 1)},
        .first_slot = SD_NO_SLOT};
    if (origin->type != SUNDEW_SYMLINK)
        return;
    tree->nodes[node].attributes.mode = 0777;
    sd_live_tree_put(tree, node, 0, (const uint8_t *)origin->target, strlen(origin->target), true);
    sd_live_tree_set_size(tree, node, strlen(origin->target));
}

void sd_live_tree_init(struct sd_live_tree *tree, const struct sd_changes *changes,
                       bool counts_bytes)
{
    *tree = (struct sd_live_tree){.changes = changes,
                                  .nodes = sd_alloc(changes->nodes.count * sizeof *tree->nodes),
                                  .slots = sd_alloc(changes->slots.count * sizeof *tree->slots)};
    for (uint32_t node = 0; node < changes->nodes.count; node++)
        init_node(tree, node);
    for (size_t slot = 0; slot < changes->slots.count; slot++)
        tree->slots[slot].node = SD_NO_NODE;
    while (tree->call_count < changes->program->setup_count)
        apply_next(tree);
    tree->counts_bytes = counts_bytes;
    for (size_t node = 0; counts_bytes && node < changes->nodes.count; node++)
        tree->nodes[node].counted = shown_bytes(&tree->nodes[node]);
}

void sd_live_tree_free(struct sd_live_tree *tree)
{
    assert(!tree->is_on_trial);
    for (size_t node = 0; tree->nodes && node < tree->changes->nodes.count; node++) {
        struct sd_live_node *file = &tree->nodes[node];
        for (size_t page = 0; page < file->page_capacity; page++) {
            if (file->owners[page] == OWNED)
                free((void *)file->pages[page].bytes);
        }
        free(file->pages);
        free(file->owners);
    }
    free(tree->nodes);
    free(tree->slots);
    free(tree->stale.items);
    free(tree->undo.items);
    sd_arena_free(&tree->trial_arena);
}

void sd_live_tree_seek(struct sd_live_tree *tree, size_t call_count)
{
    const struct sd_changes *changes = tree->changes;
    assert(!tree->is_on_trial);
    assert(changes->program->setup_count <= call_count);
    assert(call_count <= changes->program->calls.count);
    if (call_count < tree->call_count) {
        bool counts_bytes = tree->counts_bytes;
        sd_live_tree_free(tree);
        sd_live_tree_init(tree, changes, counts_bytes);
    }
    while (tree->call_count < call_count)
        apply_next(tree);
}

/* ---- Looking ---- */

uint32_t sd_live_tree_find(const struct sd_live_tree *tree, const char *path)
{
    uint32_t node = SD_ROOT_NODE;
    for (size_t length; node != SD_NO_NODE && *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        uint32_t slot = sd_changes_slot(tree->changes, node, path, length);
        node = slot == SD_NO_SLOT ? SD_NO_NODE : tree->slots[slot].node;
    }
    return node;
}

struct sd_entry sd_live_tree_entry(const struct sd_live_tree *tree, uint32_t node)
{
    const struct sd_live_node *file = &tree->nodes[node];
    return (struct sd_entry){.inode = (uint64_t)node + 1,
                             .attributes = file->attributes,
                             .content = {.size = file->size, .pages = file->pages}};
}

struct sd_view sd_live_tree_view(const struct sd_live_tree *tree, struct sd_arena *arena)
{
    SD_VEC(struct sd_entry) entries = {0};
    SD_PUSH(entries, sd_live_tree_entry(tree, SD_ROOT_NODE));
    entries.items[0].path = "/";
    for (size_t i = 0; i < entries.count; i++) {
        uint32_t subdirectories = 0;
        for (uint32_t slot = tree->nodes[entries.items[i].inode - 1].first_slot; slot != SD_NO_SLOT;
             slot = tree->slots[slot].next) {
            struct sd_entry entry = sd_live_tree_entry(tree, tree->slots[slot].node);
            entry.path =
                sd_path_join(arena, entries.items[i].path, tree->changes->slots.items[slot].name);
            subdirectories += entry.attributes.type == SUNDEW_DIRECTORY;
            SD_PUSH(entries, entry);
        }
        if (entries.items[i].attributes.type == SUNDEW_DIRECTORY)
            entries.items[i].attributes.links = 2 + subdirectories;
    }
    struct sd_view view = {SD_KEEP(arena, entries), entries.count};
    free(entries.items);
    sd_view_finish(&view);
    return view;
}
