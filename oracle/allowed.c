/* oracle/allowed.c: derives what a crash may leave from the contract and the steps so far. */
#include "oracle/oracle.h"

#include "models/reference/uncommitted.h"
#include "oracle/exposed.h"
#include "oracle/forfeits.h"
#include "oracle/history.h"
#include "oracle/unordered.h"

#include <string.h>

void sd_reference_restart(struct sd_reference *reference, struct sd_arena *arena)
{
    struct sd_view old = reference->view;
    sd_tree_view(&reference->tree, arena, &reference->view);
    sd_reference_note_paths(reference, &old, arena);
    reference->changed = true;
    struct sd_expected expected = {.view = reference->view, .tree = reference->tree};
    reference->during = reference->after =
        (struct sd_allowed){.items = sd_arena_copy(arena, &expected, sizeof expected), .count = 1};
    reference->exposed_during = (struct sd_words){0};
    reference->forfeits = NULL;
    reference->obliges = true;
}

static bool nodes_equal(const struct sd_node *a, const struct sd_node *b)
{
    return memcmp(&a->attributes, &b->attributes, sizeof a->attributes) == 0 &&
           sd_content_is(&a->content, &b->content) && !sd_xattrs_differ(a->xattrs, b->xattrs);
}

static bool trees_equal(const struct sd_tree *a, const struct sd_tree *b)
{
    bool equal =
        a->node_count == b->node_count && a->name_count == b->name_count &&
        (a->name_count == 0 || memcmp(a->names, b->names, a->name_count * sizeof *a->names) == 0);
    for (size_t i = 0; equal && i < a->node_count; i++)
        equal = nodes_equal(&a->nodes[i], &b->nodes[i]);
    return equal;
}

static void allow(struct sd_reference *reference, const struct sd_contract *contract,
                  const struct sd_tree *tree, bool tears, struct sd_arena *arena)
{
    struct sd_view old = reference->view;
    struct sd_tree before = reference->tree;
    reference->tree = *tree;
    if (trees_equal(&before, tree))
        return;
    struct sd_renaming renaming = sd_tree_renaming(&before, tree, arena);
    sd_tree_update_view(tree, renaming, arena, &reference->view);
    sd_reference_note_paths(reference, &old, arena);
    reference->changed = true;
    struct sd_allowed *during = &reference->during;
    if (contract->is_unordered) {
        sd_history_extend(during, &before, tree, renaming, arena);
        during->count = 1;
    }
    struct sd_expected *items = SD_NEW(arena, struct sd_expected, during->count + 1);
    during->items = memcpy(items, during->items, during->count * sizeof *items);
    items[during->count++] = (struct sd_expected){
        .view = reference->view, .torn_from = tears ? old : (struct sd_view){0}, .tree = *tree};
}

/* How many of the trees allowed during the step its return rules out. Calls persist in order, so
 * whatever makes one tree durable rules out all before it. */
static size_t count_superseded(const struct sd_reference *reference, uint32_t synced,
                               bool syncs_xattrs)
{
    size_t last = synced == SD_NO_NODE ? 0 : reference->during.count - 1;
    for (; last > 0; last--) {
        const struct sd_tree *older = &reference->during.items[last - 1].tree;
        if (synced >= older->node_count)
            break;
        /* A step that changes extended attributes changes nothing else but a time. */
        const struct sd_node *next = &reference->during.items[last].tree.nodes[synced];
        bool changes_xattrs = sd_xattrs_differ(older->nodes[synced].xattrs, next->xattrs);
        if (!nodes_equal(&older->nodes[synced], next) && (syncs_xattrs || !changes_xattrs))
            break;
    }
    return last;
}

static void supersede(struct sd_reference *reference, size_t superseded, struct sd_arena *arena)
{
    size_t count = reference->during.count - superseded;
    struct sd_expected *kept =
        sd_arena_copy(arena, reference->during.items + superseded, count * sizeof *kept);
    kept[0].torn_from = (struct sd_view){0};
    reference->after = (struct sd_allowed){.items = kept, .count = count};
    reference->obliges = superseded > 0;
}

static void note_synced(struct sd_reference *reference, uint32_t node, bool syncs_xattrs,
                        struct sd_arena *arena)
{
    struct sd_allowed *after = &reference->after;
    *after = reference->during;
    reference->obliges = node != SD_NO_NODE;
    if (!reference->obliges)
        return;
    struct sd_synced *synced = SD_NEW(arena, struct sd_synced, reference->tree.node_count);
    for (size_t i = 0; i < after->synced_count; i++)
        synced[i] = after->synced[i];
    synced[node].data = after->time + 1;
    if (syncs_xattrs)
        synced[node].metadata = after->time + 1;
    after->synced = synced;
    after->synced_count = reference->tree.node_count;
}

/* Whether the last tree of the history is the first since the node's sync to change its data. */
static bool was_clean(const struct sd_allowed *history, uint32_t node)
{
    size_t first = sd_synced_at(history, node);
    const struct sd_tree *oldest = &history->items->tree;
    const struct sd_content *kept = NULL;
    for (const struct sd_node_change *each = history->node_changes; each; each = each->older) {
        if (each->node != node || each->time == history->time)
            continue;
        if (kept && !sd_content_is(&each->content, kept))
            return false;
        if (each->time <= first)
            return true;
        kept = &each->content;
    }
    return !kept || node >= oldest->node_count || sd_content_is(&oldest->nodes[node].content, kept);
}

/* A synchronous write, or a ranged sync, fixes only its own bytes and the size that they need. */
static void note_synced_range(struct sd_reference *reference, uint32_t node,
                              const struct sd_call *step, struct sd_arena *arena)
{
    bool is_write = sd_op_is(step->op, SD_WRITES_BYTES);
    /* This is the same promise, and keeps a long run of synchronous writes cheap. */
    if (is_write && was_clean(&reference->during, node)) {
        note_synced(reference, node, false, arena);
        return;
    }
    struct sd_allowed *after = &reference->after;
    *after = reference->during;
    uint64_t size = reference->tree.nodes[node].content.size;
    uint64_t offset = SD_MIN(step->offset, size);
    struct sd_synced_range range = {.node = node,
                                    .time = after->time,
                                    .offset = offset,
                                    .length = SD_MIN(step->length, size - offset),
                                    .is_write = is_write,
                                    .older = after->ranges};
    after->ranges = sd_arena_copy(arena, &range, sizeof range);
    reference->obliges = true;
}

void sd_reference_advance(struct sd_reference *reference, const struct sd_contract *contract,
                          const struct sd_tree *tree, const struct sd_call *step, bool succeeded,
                          struct sd_arena *arena)
{
    const struct sd_descriptor *file = step->descriptor && succeeded
                                           ? sd_tree_descriptor(&reference->tree, step->descriptor)
                                           : NULL;
    bool is_write = sd_op_is(step->op, SD_WRITES_BYTES);
    bool syncs_file =
        file && (sd_op_is(step->op, SD_SYNCS_FILE) || (is_write && file->flags & SUNDEW_O_SYNC));
    uint32_t synced = syncs_file ? file->node : SD_NO_NODE;
    bool is_ranged = syncs_file && (is_write || step->flags & SD_RANGED);
    bool syncs_xattrs = sd_op_is(step->op, SD_SYNCS_METADATA) && !is_ranged;
    const struct sd_tree before = reference->tree;
    const struct sd_view old_view = reference->view;
    reference->changed = false;
    reference->during = reference->after;
    if (step->op == SD_REMOUNT) {
        struct sd_tree closed = reference->tree;
        while (sd_uncommitted_commit_one(&closed, arena))
            allow(reference, contract, &closed, false, arena);
        reference->tree.descriptor_count = 0;
    } else {
        allow(reference, contract, tree, contract->tears[step->op], arena);
    }

    bool is_deferred = contract->is_unordered || contract->deferred[step->op];
    if (sd_op_is(step->op, SD_SYNCS_ALL) || (reference->changed && !is_deferred))
        supersede(reference, reference->during.count - 1, arena);
    else if (!is_write && sd_has_forfeited(reference, synced))
        sd_sync_rewritten(reference, synced, step, arena);
    else if (contract->is_unordered && is_ranged)
        note_synced_range(reference, synced, step, arena);
    else if (contract->is_unordered)
        note_synced(reference, synced, syncs_xattrs, arena);
    else
        supersede(reference, count_superseded(reference, synced, syncs_xattrs), arena);
    if (file && is_write)
        sd_note_rewrite(reference, file->node, step, arena);
    if (sd_contract_is_weak(contract))
        sd_note_exposure(reference, &before, &old_view, arena);
}

struct sd_expected sd_reference_live(const struct sd_reference *reference, bool remounted,
                                     struct sd_arena *arena)
{
    struct sd_expected expected = {.view = reference->view, .tree = reference->tree};
    while (remounted && sd_uncommitted_commit_one(&expected.tree, arena))
        sd_tree_view(&expected.tree, arena, &expected.view);
    return expected;
}
