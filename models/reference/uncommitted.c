#include "models/reference/uncommitted.h"

static struct sd_descriptor *file_of(const struct sd_tree *tree, const struct sd_call *step)
{
    return sd_call_uses_descriptor(step) ? sd_tree_descriptor(tree, step->descriptor) : NULL;
}

static bool truncates_on_opening(const struct sd_call *step)
{
    return step->op == SD_OPEN && step->flags & SUNDEW_O_TRUNC;
}

const struct sd_content *sd_uncommitted_content(const struct sd_tree *tree,
                                                const struct sd_descriptor *file)
{
    return file->has_uncommitted ? &file->uncommitted : &tree->nodes[file->node].content;
}

static bool has_other_uncommitted(const struct sd_tree *tree, uint32_t node,
                                  const struct sd_descriptor *own)
{
    for (const struct sd_descriptor *file = tree->descriptors;
         file < tree->descriptors + tree->descriptor_count; file++) {
        if (file != own && file->node == node && file->has_uncommitted)
            return true;
    }
    return false;
}

bool sd_uncommitted_admit(const struct sd_tree *tree, const struct sd_call *step)
{
    struct sd_place place;
    if (truncates_on_opening(step))
        return sd_tree_resolve(tree, step->path, true, &place) != 0 ||
               !has_other_uncommitted(tree, place.node, NULL);
    const struct sd_descriptor *file = file_of(tree, step);
    if (!file || !sd_op_is(step->op, SD_EDITS_DATA | SD_READS_BYTES))
        return true;
    if (file->is_stale)
        return false;
    return !sd_op_is(step->op, SD_EDITS_DATA) || !has_other_uncommitted(tree, file->node, file);
}

static void own_arrays(struct sd_tree *tree, struct sd_arena *arena)
{
    tree->nodes = sd_arena_copy(arena, tree->nodes, tree->node_count * sizeof *tree->nodes);
    tree->descriptors =
        sd_arena_copy(arena, tree->descriptors, tree->descriptor_count * sizeof *tree->descriptors);
}

static void commit(struct sd_tree *tree, const struct sd_descriptor *shared, struct sd_arena *arena)
{
    size_t index = (size_t)(shared - tree->descriptors);
    own_arrays(tree, arena);
    struct sd_descriptor *file = &tree->descriptors[index];
    struct sd_node *node = &tree->nodes[file->node];
    node->content = file->uncommitted;
    node->attributes.mtime = node->attributes.ctime = 0; /* Either that of the change, or now. */
    for (size_t i = 0; i < tree->descriptor_count; i++)
        tree->descriptors[i].is_stale |= i != index && tree->descriptors[i].node == file->node;
    file->has_uncommitted = false;
}

bool sd_uncommitted_commit_one(struct sd_tree *tree, struct sd_arena *arena)
{
    for (size_t i = 0; i < tree->descriptor_count; i++) {
        if (tree->descriptors[i].has_uncommitted) {
            commit(tree, &tree->descriptors[i], arena);
            return true;
        }
    }
    return false;
}

int64_t sd_uncommitted_apply(struct sd_tree *tree, struct sd_call *step, struct sd_arena *arena)
{
    const struct sd_descriptor *file = file_of(tree, step);
    if (file && file->has_uncommitted &&
        (step->op == SD_CLOSE || sd_op_is(step->op, SD_SYNCS_FILE)))
        commit(tree, file, arena);

    /* A step on the contents meets those of its descriptor, and then the node is put back. */
    const struct sd_tree committed = *tree;
    bool meets_contents = file && sd_op_is(step->op, SD_EDITS_DATA | SD_READS_BYTES);
    if (meets_contents && file->has_uncommitted) {
        own_arrays(tree, arena);
        tree->nodes[file->node].content = file->uncommitted;
    }
    *step = sd_tree_complete(tree, step);
    int64_t result = sd_tree_apply(tree, step, arena);

    bool truncates = truncates_on_opening(step) && result == 0;
    if (!truncates && !meets_contents)
        return result;
    struct sd_descriptor *after = sd_tree_descriptor(tree, step->descriptor);
    if (after->node >= committed.node_count)
        return result;
    if (truncates || (sd_op_is(step->op, SD_EDITS_DATA) && sd_step_succeeded(step, result))) {
        after->has_uncommitted = true;
        after->uncommitted = tree->nodes[after->node].content;
    }
    tree->nodes[after->node] = committed.nodes[after->node];
    if (result > 0 && sd_op_is(step->op, SD_WRITES_BYTES) && after->flags & SUNDEW_O_SYNC)
        commit(tree, after, arena);
    return result;
}
