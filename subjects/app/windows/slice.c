#include "subjects/app/windows/slice.h"

#include <assert.h>
#include <string.h>

enum {
    FURTHER_CARRIERS = 2 /* Of SLICE4: so many of the oldest, and of the newest. */
};

static const struct sd_call *call_at(const struct sd_slicer *slicer, size_t index)
{
    return &slicer->changes.program->calls.items[index].call;
}

/* ---- The past ---- */

static void forget_pasts(struct sd_slicer *slicer)
{
    for (size_t node = 0; node < slicer->changes.nodes.count; node++)
        free(slicer->pasts[node].old_bytes);
    memset(slicer->pasts, 0, slicer->changes.nodes.count * sizeof *slicer->pasts);
    slicer->carriers.count = 0;
}

static void drop_carried(struct sd_past *past)
{
    free(past->old_bytes);
    past->old_bytes = NULL;
    past->carried = 0;
}

static void carry(struct sd_slicer *slicer, size_t index)
{
    const struct sd_call *write = call_at(slicer, index);
    const struct sd_change *change = &slicer->changes.by_call[index];
    struct sd_past *past = &slicer->pasts[change->node];
    uint64_t end = write->offset + write->length;
    if (!past->carried) {
        past->place = slicer->carriers.count;
        SD_PUSH(slicer->carriers, change->node);
    }
    past->carried = index + 1;
    past->offset = SD_MAX(write->offset, (end - 1) / SD_PAGE * SD_PAGE);
    past->length = end - past->offset;
    past->old_bytes = sd_realloc(past->old_bytes, past->length);
    memcpy(past->old_bytes, sd_live_tree_bytes(&slicer->base, change->node, past->offset),
           past->length);
}

static void pass_call(struct sd_slicer *slicer)
{
    size_t index = slicer->base.call_count;
    const struct sd_call *call = call_at(slicer, index);
    const struct sd_change *change = &slicer->changes.by_call[index];
    for (; call->op == SD_SYNC && slicer->carriers.count > 0; slicer->carriers.count--)
        drop_carried(&slicer->pasts[SD_LAST(slicer->carriers)]);
    if (change->node == SD_NO_NODE)
        return;
    struct sd_past *past = &slicer->pasts[change->node];
    bool truncates = change->kind == SD_CHANGES_SIZE && change->size.after == 0;
    bool replaces = change->kind == SD_CHANGES_NAMES && change->names.count == 2 &&
                    change->names.items[1].before != SD_NO_NODE;
    bool may_flush = replaces || (call->op == SD_CLOSE && past->is_truncated) ||
                     call->op == SD_WRITEBACK || sd_op_is(call->op, SD_SYNCS_FILE);
    if (call->op == SD_OPEN || call->op == SD_CLOSE)
        past->descriptor = call->op == SD_OPEN ? call->descriptor : NULL;
    past->is_truncated = past->descriptor && (past->is_truncated || truncates);
    if (change->kind == SD_CHANGES_BYTES && !call->flags)
        carry(slicer, index);
    else if (sd_changes_data(change) || may_flush)
        drop_carried(past);
}

static void seek(struct sd_slicer *slicer, size_t start)
{
    if (start < slicer->base.call_count) {
        sd_live_tree_seek(&slicer->base, slicer->changes.program->setup_count);
        forget_pasts(slicer);
    }
    while (slicer->base.call_count < start) {
        pass_call(slicer);
        sd_live_tree_seek(&slicer->base, slicer->base.call_count + 1);
    }
}

/* ---- Which files ---- */

static void give_role(struct sd_slicer *slicer, uint32_t node, enum sd_slice_role role)
{
    if (node == SD_NO_NODE)
        return;
    if (slicer->roles[node] == SD_LEFT_OUT)
        SD_PUSH(slicer->slice.nodes, node);
    slicer->roles[node] = (uint8_t)SD_MAX(slicer->roles[node], role);
}

/* A directory that moves takes along all that it holds. */
static void involve_all_below(struct sd_slicer *slicer, uint32_t directory)
{
    const struct sd_live_tree *base = &slicer->base;
    for (uint32_t slot = base->nodes[directory].first_slot; slot != SD_NO_SLOT;
         slot = base->slots[slot].next) {
        give_role(slicer, base->slots[slot].node, SD_IDLE);
        involve_all_below(slicer, base->slots[slot].node);
    }
}

static bool is_named(const struct sd_slicer *slicer, uint32_t node)
{
    return slicer->base.nodes[node].attributes.links > 0;
}

/* Made within the window, or named at its start. Any other shows in no crash tree. */
static bool is_present(const struct sd_slicer *slicer, uint32_t node)
{
    return slicer->changes.nodes.items[node].call >= slicer->slice.window.start ||
           is_named(slicer, node);
}

static bool is_carried(const struct sd_slicer *slicer, uint32_t node)
{
    return slicer->pasts[node].carried && is_named(slicer, node);
}

/* A file that is synced and written again is listed again, and only its latest entry counts. */
static void drop_stale_carriers(struct sd_slicer *slicer)
{
    size_t kept = 0;
    for (size_t i = 0; i < slicer->carriers.count; i++) {
        uint32_t node = slicer->carriers.items[i];
        if (!slicer->pasts[node].carried || slicer->pasts[node].place != i)
            continue;
        if (!is_named(slicer, node)) {
            drop_carried(&slicer->pasts[node]);
            continue;
        }
        slicer->pasts[node].place = kept;
        slicer->carriers.items[kept++] = node;
    }
    slicer->carriers.count = kept;
}

static void involve_carriers(struct sd_slicer *slicer)
{
    drop_stale_carriers(slicer);
    const uint32_t *nodes = slicer->carriers.items;
    size_t count = slicer->carriers.count;
    for (size_t i = 0; i < SD_MIN(count, (size_t)FURTHER_CARRIERS); i++) {
        give_role(slicer, nodes[i], SD_IDLE);
        give_role(slicer, nodes[count - 1 - i], SD_IDLE);
    }
    SD_EACH(node, slicer->slice.nodes) {
        if (is_carried(slicer, *node) || slicer->pasts[*node].is_truncated)
            slicer->roles[*node] = SD_SQUEEZED;
    }
}

/* SLICE1 */
static void involve_files(struct sd_slicer *slicer)
{
    struct sd_slice *slice = &slicer->slice;
    for (size_t i = slice->window.start; i < slice->window.end; i++) {
        const struct sd_change *change = &slicer->changes.by_call[i];
        give_role(slicer, change->node, sd_changes_data(change) ? SD_SQUEEZED : SD_IDLE);
        for (size_t j = 0; change->kind == SD_CHANGES_NAMES && j < change->names.count; j++) {
            const struct sd_rebinding *name = &change->names.items[j];
            give_role(slicer, slicer->changes.slots.items[name->slot].directory, SD_IDLE);
            give_role(slicer, name->before, SD_IDLE);
        }
    }
    involve_carriers(slicer);
    for (size_t i = slice->window.start; i < slice->window.end; i++) {
        const struct sd_change *change = &slicer->changes.by_call[i];
        for (size_t j = 0; change->kind == SD_CHANGES_NAMES && j < change->names.count; j++) {
            if (change->names.items[j].before != SD_NO_NODE)
                involve_all_below(slicer, change->names.items[j].before);
        }
    }
    give_role(slicer, SD_ROOT_NODE, SD_IDLE);
    SD_EACH(entry, slice->start) {
        if (slicer->roles[entry->inode - 1] == SD_LEFT_OUT)
            continue;
        char *path = sd_arena_string(&slice->arena, entry->path);
        for (char *slash; (slash = strrchr(path, '/')) > path;) {
            *slash = '\0';
            give_role(slicer, sd_live_tree_find(&slicer->base, path), SD_IDLE);
        }
    }
}

/* ---- Which pages ---- */

struct page_list {
    uint64_t *items;
    size_t count;
    size_t capacity;
};

static void add_last_page(struct page_list *pages, uint64_t size)
{
    if (size > 0)
        SD_PUSH(*pages, (size - 1) / SD_PAGE);
}

static int compare_pages(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first;
    uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static uint64_t size_before_carried(const struct sd_slicer *slicer, uint32_t node)
{
    const struct sd_past *past = &slicer->pasts[node];
    uint64_t before = slicer->changes.by_call[past->carried - 1].size.before;
    return past->offset > call_at(slicer, past->carried - 1)->offset ? SD_MAX(before, past->offset)
                                                                     : before;
}

/* SLICE2. Every size ends in a real page, so a gap lies wholly within a file or wholly past it. */
static void map_pages(struct sd_slicer *slicer)
{
    struct sd_slice *slice = &slicer->slice;
    struct page_list pages = {0};
    SD_EACH(node, slice->nodes) {
        if (slicer->roles[*node] == SD_SQUEEZED)
            add_last_page(&pages, slicer->base.nodes[*node].size);
        if (slicer->roles[*node] == SD_SQUEEZED && is_carried(slicer, *node)) {
            SD_PUSH(pages, slicer->pasts[*node].offset / SD_PAGE);
            add_last_page(&pages, size_before_carried(slicer, *node));
        }
    }
    for (size_t i = slice->window.start; i < slice->window.end; i++) {
        const struct sd_call *call = call_at(slicer, i);
        const struct sd_change *change = &slicer->changes.by_call[i];
        if (sd_changes_data(change))
            add_last_page(&pages, change->size.after);
        for (uint64_t page = call->offset / SD_PAGE;
             change->kind == SD_CHANGES_BYTES && page * SD_PAGE < call->offset + call->length;
             page++)
            SD_PUSH(pages, page);
    }
    if (pages.count > 1)
        qsort(pages.items, pages.count, sizeof *pages.items, compare_pages);
    uint64_t next = 0;
    SD_EACH(page, pages) {
        if (*page > next)
            SD_PUSH(slice->pages, (struct sd_slice_page){.first = next, .is_gap = true});
        if (*page >= next)
            SD_PUSH(slice->pages, (struct sd_slice_page){.first = *page});
        next = *page + 1;
    }
    SD_PUSH(slice->pages, (struct sd_slice_page){.first = next, .is_gap = true});
    free(pages.items);
}

/* An offset in a gap becomes the start of its page. */
static uint64_t squeeze_start(const struct sd_slice *slice, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = slice->pages.count - 1; low < high;) {
        size_t middle = (low + high + 1) / 2;
        if (slice->pages.items[middle].first <= offset / SD_PAGE)
            low = middle;
        else
            high = middle - 1;
    }
    return low * SD_PAGE + (slice->pages.items[low].is_gap ? 0 : offset % SD_PAGE);
}

/* And an end, the end of its page. */
static uint64_t squeeze_end(const struct sd_slice *slice, uint64_t end)
{
    if (end == 0)
        return 0;
    uint64_t last = squeeze_start(slice, end - 1);
    return last + (slice->pages.items[last / SD_PAGE].is_gap ? SD_PAGE : 1);
}

/* ---- The prologue ---- */

static void add_call(struct sd_slice *slice, struct sd_call call, size_t made, bool continues)
{
    sd_program_add(&slice->program, call, "");
    SD_LAST(slice->program.calls).continues = continues;
    SD_PUSH(slice->made, (struct sd_made){made, made});
    slice->bytes += call.op == SD_WRITE || call.op == SD_FALLOCATE ? call.length : 0;
    slice->files += call.op == SD_MKDIR || call.op == SD_SYMLINK || call.flags & SUNDEW_O_CREAT;
}

static void prepare(struct sd_slice *slice, const struct sd_entry *entry, struct sd_call call)
{
    add_call(slice, call, slice->window.start, false);
    SD_PUSH(slice->times, entry->attributes.mtime);
}

static void prepare_write(struct sd_slice *slice, const struct sd_entry *entry,
                          const char *descriptor, uint64_t offset, const uint8_t *data,
                          size_t length)
{
    prepare(slice, entry,
            (struct sd_call){.op = SD_WRITE,
                             .descriptor = descriptor,
                             .offset = offset,
                             .length = length,
                             .data = sd_arena_copy(&slice->arena, data, length)});
}

/* As it is before the write that is carried. */
static void prepare_contents(struct sd_slicer *slicer, const struct sd_entry *entry,
                             const char *descriptor)
{
    struct sd_slice *slice = &slicer->slice;
    uint32_t node = (uint32_t)entry->inode - 1;
    const struct sd_past *past = &slicer->pasts[node];
    bool is_idle = slicer->roles[node] == SD_IDLE;
    uint8_t bytes[SD_PAGE];
    sd_tag_write(bytes, node, true);
    if (is_idle && entry->content.size > 0)
        prepare_write(slice, entry, descriptor, 0, bytes, SD_TAG_SIZE);
    if (is_idle)
        return;
    uint64_t size =
        squeeze_end(slice, past->carried ? size_before_carried(slicer, node) : entry->content.size);
    uint64_t written = 0;
    for (size_t i = 0; i < sd_page_count(size); i++) {
        const struct sd_slice_page *page = &slice->pages.items[i];
        size_t length = page->is_gap ? SD_TAG_SIZE : SD_MIN(size - i * SD_PAGE, (uint64_t)SD_PAGE);
        if (page->is_gap)
            sd_tag_write(bytes, node, false);
        else if (entry->content.pages[page->first].bytes)
            memcpy(bytes, entry->content.pages[page->first].bytes, length);
        else
            continue;
        if (!page->is_gap && past->carried && past->offset / SD_PAGE == page->first)
            memcpy(bytes + past->offset % SD_PAGE, past->old_bytes, past->length);
        prepare_write(slice, entry, descriptor, i * SD_PAGE, bytes, length);
        written = i * SD_PAGE + length;
    }
    if (written < size)
        prepare(slice, entry,
                (struct sd_call){.op = SD_TRUNCATE, .descriptor = descriptor, .length = size});
}

static void prepare_entry(struct sd_slicer *slicer, const struct sd_entry *entry)
{
    struct sd_slice *slice = &slicer->slice;
    const struct sd_entry *first = &slice->start.items[entry->first_link];
    enum sundew_type type = entry->attributes.type;
    const char *path = entry->path;
    if (first != entry) {
        prepare(slice, entry,
                (struct sd_call){.op = SD_LINK, .path = first->path, .new_path = path});
    } else if (type == SUNDEW_SYMLINK) {
        prepare(slice, entry,
                (struct sd_call){.op = SD_SYMLINK,
                                 .path = path,
                                 .target = slicer->changes.nodes.items[entry->inode - 1].target});
    } else if (type == SUNDEW_FILE) {
        prepare(slice, entry,
                (struct sd_call){
                    .op = SD_OPEN, .flags = SUNDEW_O_CREAT, .path = path, .descriptor = "new"});
        prepare_contents(slicer, entry, "new");
        prepare(slice, entry, (struct sd_call){.op = SD_CLOSE, .descriptor = "new"});
    } else if (path[1]) {
        prepare(slice, entry, (struct sd_call){.op = SD_MKDIR, .path = path});
    }
    if (first == entry && type != SUNDEW_SYMLINK &&
        entry->attributes.mode != (type == SUNDEW_FILE ? SD_FILE_MODE : SD_DIRECTORY_MODE))
        prepare(slice, entry,
                (struct sd_call){.op = SD_CHMOD, .path = path, .length = entry->attributes.mode});
}

/* SLICE4, SLICE5. True if it carries a write. */
static bool reopen(struct sd_slicer *slicer, const struct sd_entry *entry)
{
    struct sd_slice *slice = &slicer->slice;
    uint32_t node = (uint32_t)entry->inode - 1;
    const struct sd_past *past = &slicer->pasts[node];
    bool is_squeezed = slicer->roles[node] == SD_SQUEEZED;
    bool carries = past->carried && is_squeezed;
    bool truncates = past->is_truncated && is_squeezed;
    const char *descriptor = past->descriptor ? past->descriptor : "new";
    if (past->descriptor || carries)
        prepare(slice, entry,
                (struct sd_call){.op = SD_OPEN,
                                 .flags = truncates ? SUNDEW_O_TRUNC : 0,
                                 .path = entry->path,
                                 .descriptor = descriptor});
    if (truncates) {
        prepare_contents(slicer, entry, descriptor);
        prepare(slice, entry, (struct sd_call){.op = SD_FSYNC, .descriptor = descriptor});
    }
    if (carries)
        prepare_write(slice, entry, descriptor, squeeze_start(slice, past->offset),
                      sd_live_tree_bytes(&slicer->base, node, past->offset), past->length);
    if (carries && !past->descriptor)
        prepare(slice, entry, (struct sd_call){.op = SD_CLOSE, .descriptor = descriptor});
    return carries;
}

static void add_prologue(struct sd_slicer *slicer)
{
    struct sd_slice *slice = &slicer->slice;
    const struct sd_entry *root = slice->start.items;
    uint64_t most = 0;
    SD_EACH(entry, slice->start) {
        uint64_t before = slice->bytes;
        if (slicer->roles[entry->inode - 1] != SD_LEFT_OUT)
            prepare_entry(slicer, entry);
        slice->largest = slice->bytes - before > most ? entry->path : slice->largest;
        most = SD_MAX(most, slice->bytes - before);
    }
    prepare(slice, root, (struct sd_call){.op = SD_REMOUNT});
    bool carries = false;
    SD_EACH(entry, slice->start) {
        if (slicer->roles[entry->inode - 1] != SD_LEFT_OUT &&
            entry == &slice->start.items[entry->first_link])
            carries = reopen(slicer, entry) || carries;
    }
    /* A file system that writes everything back for any sync may have done so by now. */
    if (carries)
        prepare(slice, root, (struct sd_call){.op = SD_FSYNC, .path = "/"});
    slice->program.setup_count = slice->program.calls.count;
}

/* ---- The window's calls ---- */

/* WIN3. Returns the index of the last call that it takes. */
static size_t join_writes(struct sd_slicer *slicer, size_t first, struct sd_call *call)
{
    size_t last = first;
    while (slicer->joins[last] && last + 1 < slicer->slice.window.end)
        call->length += call_at(slicer, ++last)->length;
    if (last == first)
        return last;
    uint8_t *data = sd_arena_take(&slicer->slice.arena, call->length);
    for (size_t i = first; i <= last; i++)
        memcpy(data + (call_at(slicer, i)->offset - call->offset), call_at(slicer, i)->data,
               call_at(slicer, i)->length);
    call->data = data;
    return last;
}

static void squeeze_call(const struct sd_slice *slice, struct sd_call *call)
{
    if (call->op == SD_TRUNCATE) {
        call->length = squeeze_end(slice, call->length);
    } else if (call->op != SD_CHMOD && call->length > 0) {
        uint64_t end = squeeze_end(slice, call->offset + call->length);
        call->offset = squeeze_start(slice, call->offset);
        call->length = end - call->offset;
    }
}

static void add_window(struct sd_slicer *slicer)
{
    struct sd_slice *slice = &slicer->slice;
    uint64_t most = slice->bytes;
    slice->unchecked_count = slice->program.calls.count;
    for (size_t i = slice->window.start; i < slice->window.end; i++) {
        struct sd_call call = *call_at(slicer, i);
        uint32_t node = slicer->changes.by_call[i].node;
        if (node == SD_NO_NODE ? call.op != SD_SYNC : !is_present(slicer, node)) {
            SD_LAST(slice->made).most = i + 1;
            continue;
        }
        i = join_writes(slicer, i, &call);
        /* An idle file is one page. */
        if (node != SD_NO_NODE && slicer->roles[node] == SD_IDLE && call.op != SD_CHMOD &&
            call.length > 0) {
            call.offset = 0;
            call.length = SD_PAGE;
        } else {
            squeeze_call(slice, &call);
        }
        add_call(slice, call, i + 1, slicer->changes.program->calls.items[i].continues);
        if (i < slice->window.first)
            slice->unchecked_count = slice->program.calls.count;
        if (call.op == SD_RENAME && sd_starts_with(slice->largest, call.path))
            slice->largest = call.new_path;
        if (call.op == SD_WRITE && slice->bytes > 2 * most) {
            most = slice->bytes;
            slice->largest = sd_changes_path(&slicer->changes,
                                             slicer->changes.nodes.items[node].slot, &slice->arena);
        }
    }
}

static void clear_slice(struct sd_slicer *slicer)
{
    struct sd_slice *slice = &slicer->slice;
    SD_EACH(node, slice->nodes)
        slicer->roles[*node] = SD_LEFT_OUT;
    free(slice->program.calls.items);
    free(slice->made.items);
    free(slice->times.items);
    free(slice->pages.items);
    free(slice->nodes.items);
    free(slice->gap_bytes.items);
    sd_map_free(&slice->gap_index);
    sd_arena_free(&slice->arena);
    *slice = (struct sd_slice){0};
}

void sd_slicer_cut(struct sd_slicer *slicer, struct sd_call_window window)
{
    struct sd_slice *slice = &slicer->slice;
    assert(window.start <= window.first && window.first <= window.end);
    clear_slice(slicer);
    seek(slicer, window.start);
    slice->window = window;
    slice->program.amplifies = slicer->changes.program->amplifies;
    slice->start = sd_live_tree_view(&slicer->base, &slice->arena);
    slice->largest = "/";
    SD_PUSH(slice->made, (struct sd_made){window.start, window.start});
    involve_files(slicer);
    map_pages(slicer);
    add_prologue(slicer);
    add_window(slicer);
}

void sd_slicer_init(struct sd_slicer *slicer, const struct sd_program *program, uint64_t scale)
{
    *slicer = (struct sd_slicer){0};
    sd_changes_init(&slicer->changes, program);
    sd_live_tree_init(&slicer->base, &slicer->changes, !program->check);
    slicer->joins = sd_list_joined_writes(&slicer->changes, scale, &slicer->arena);
    slicer->pasts = SD_NEW(&slicer->arena, struct sd_past, slicer->changes.nodes.count);
    slicer->roles = SD_NEW(&slicer->arena, uint8_t, slicer->changes.nodes.count);
}

void sd_slicer_free(struct sd_slicer *slicer)
{
    clear_slice(slicer);
    forget_pasts(slicer);
    free(slicer->carriers.items);
    sd_live_tree_free(&slicer->base);
    sd_changes_free(&slicer->changes);
    sd_arena_free(&slicer->arena);
}
