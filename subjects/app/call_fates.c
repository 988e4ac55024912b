#include "subjects/app/call_fates.h"

#include "oracle/crash_trees.h"

struct inquiry {
    const struct sd_changes *changes;
    const struct sd_view *crash_tree;
    size_t named; /* The crash tree has the names that so many calls leave. 0 if there is no such
                     number. */
    const struct sd_content **on_disk; /* By node, going by those names. */
    struct sd_live_tree before;        /* The call in question. */
    struct sd_live_tree latest;
};

static bool has_all_names(const struct sd_live_tree *tree, const struct sd_view *view)
{
    SD_EACH(entry, *view) {
        if (sd_live_tree_find(tree, entry->path) == SD_NO_NODE)
            return false;
    }
    return true;
}

static void match_names(struct inquiry *inquiry, size_t made, struct sd_arena *arena)
{
    struct sd_live_tree *tree = &inquiry->latest;
    size_t entries = sd_live_tree_view(tree, arena).count;
    bool matches =
        entries == inquiry->crash_tree->count && has_all_names(tree, inquiry->crash_tree);
    inquiry->named = matches ? tree->call_count : 0;
    while (tree->call_count < made) {
        const struct sd_change *change = &inquiry->changes->by_call[tree->call_count];
        sd_live_tree_seek(tree, tree->call_count + 1);
        if (change->kind == SD_CHANGES_NAMES) {
            SD_EACH(name, change->names)
                entries = entries + (name->after != SD_NO_NODE) - (name->before != SD_NO_NODE);
            matches =
                entries == inquiry->crash_tree->count && has_all_names(tree, inquiry->crash_tree);
        }
        inquiry->named = matches ? tree->call_count : inquiry->named;
    }
    if (!inquiry->named)
        return;
    sd_live_tree_seek(&inquiry->before, inquiry->named);
    SD_EACH(entry, *inquiry->crash_tree)
        inquiry->on_disk[sd_live_tree_find(&inquiry->before, entry->path)] = &entry->content;
}

/* Bytes that a later call has replaced, and zeros, tell nothing. */
static enum sd_fate fate_of_write(const struct inquiry *inquiry, const struct sd_call *call,
                                  uint32_t node)
{
    const struct sd_content *content = inquiry->on_disk[node];
    const struct sd_entry latest = sd_live_tree_entry(&inquiry->latest, node);
    const struct sd_entry before = sd_live_tree_entry(&inquiry->before, node);
    bool has_lost = false;
    bool has_kept = false;
    if (!content && latest.attributes.links == 0)
        return SD_NO_FATE;
    for (uint64_t i = 0; i < call->length; i++) {
        uint64_t offset = call->offset + i;
        if (call->data[i] != sd_content_at(&latest.content, offset) ||
            call->data[i] == sd_content_at(&before.content, offset))
            continue;
        if (content && sd_content_at(content, offset) == call->data[i])
            has_kept = true;
        else
            has_lost = true;
    }
    if (has_lost)
        return has_kept ? SD_TORN : SD_LOST;
    return has_kept ? SD_PERSISTED : SD_NO_FATE;
}

static enum sd_fate fate_of_truncation(const struct inquiry *inquiry,
                                       const struct sd_change *change)
{
    const struct sd_content *content = inquiry->on_disk[change->node];
    const struct sd_entry before = sd_live_tree_entry(&inquiry->before, change->node);
    if (!content || change->size.before == change->size.after)
        return SD_NO_FATE;
    return content->size == before.content.size &&
                   sd_count_wrong_bytes(content, &before.content) == 0
               ? SD_LOST
               : SD_PERSISTED;
}

static enum sd_fate fate_of(struct inquiry *inquiry, size_t index)
{
    const struct sd_call *call = &inquiry->changes->program->calls.items[index].call;
    const struct sd_change *change = &inquiry->changes->by_call[index];
    if (change->kind == SD_CHANGES_NAMES)
        return index < inquiry->named ? SD_PERSISTED : SD_LOST;
    if (!sd_changes_data(change) || call->op == SD_FALLOCATE)
        return SD_NO_FATE;
    sd_live_tree_seek(&inquiry->before, index);
    return change->kind == SD_CHANGES_BYTES ? fate_of_write(inquiry, call, change->node)
                                            : fate_of_truncation(inquiry, change);
}

const enum sd_fate *sd_infer_call_fates(const struct sd_changes *changes, size_t made,
                                        const struct sd_view *crash_tree, struct sd_arena *arena)
{
    enum sd_fate *fates = SD_NEW(arena, enum sd_fate, made);
    struct sd_arena scratch = {0};
    struct inquiry inquiry = {
        .changes = changes,
        .crash_tree = crash_tree,
        .on_disk = SD_NEW(&scratch, const struct sd_content *, changes->nodes.count)};
    sd_live_tree_init(&inquiry.before, changes, false);
    sd_live_tree_init(&inquiry.latest, changes, false);
    match_names(&inquiry, made, &scratch);
    for (size_t i = changes->program->setup_count; inquiry.named && i < made; i++)
        fates[i] = fate_of(&inquiry, i);
    sd_live_tree_free(&inquiry.before);
    sd_live_tree_free(&inquiry.latest);
    sd_arena_free(&scratch);
    return fates;
}
