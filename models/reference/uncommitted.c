#include "models/reference/uncommitted.h"

static bool changes_contents(enum sd_op op)
{
    return op == SD_WRITE || op == SD_TRUNCATE || op == SD_FALLOCATE;
}

static struct sd_descriptor *file_of(const struct sd_tree *tree, const struct sd_call *step)
{
    return step->descriptor && step->op != SD_OPEN ? sd_tree_descriptor(tree, step->descriptor)
                                                   : NULL;
}

const struct sd_content *sd_drafts_content(const struct sd_tree *tree,
                                           const struct sd_descriptor *file)
{
    return file->has_draft ? &file->draft : &tree->nodes[file->node].content;
}

static bool has_other_draft(const struct sd_tree *tree, uint32_t node,
                            const struct sd_descriptor *own)
{
    for (const struct sd_descriptor *file = tree->descriptors;
         file < tree->descriptors + tree->descriptor_count; file++) {
        if (file != own && file->node == node && file->has_draft)
            return true;
    }
    return false;
}

bool sd_drafts_admit(const struct sd_tree *tree, const struct sd_call *step)
{
    struct sd_place place;
    if (step->op == SD_OPEN && step->flags & SUNDEW_O_TRUNC)
        return sd_tree_resolve(tree, step->path, true, &place) != 0 ||
               !has_other_draft(tree, place.node, NULL);
    const struct sd_descriptor *file = file_of(tree, step);
    if (!file || (!changes_contents(step->op) && step->op != SD_READ))
        return true;
    return !file->is_stale && (step->op == SD_READ || !has_other_draft(tree, file->node, file));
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
    node->content = file->draft;
    node->attributes.mtime = node->attributes.ctime = 0; /* Either that of the change, or now. */
    for (size_t i = 0; i < tree->descriptor_count; i++)
        tree->descriptors[i].is_stale |= i != index && tree->descriptors[i].node == file->node;
    file->has_draft = false;
}

bool sd_drafts_commit_one(struct sd_tree *tree, struct sd_arena *arena)
{
    for (size_t i = 0; i < tree->descriptor_count; i++) {
        if (tree->descriptors[i].has_draft) {
            commit(tree, &tree->descriptors[i], arena);
            return true;
        }
    }
    return false;
}

int64_t sd_drafts_apply(struct sd_tree *tree, struct sd_call *step, struct sd_arena *arena)
{
    const struct sd_descriptor *file = file_of(tree, step);
    bool commits = step->op == SD_CLOSE || step->op == SD_FSYNC || step->op == SD_FDATASYNC;
    if (file && file->has_draft && commits)
        commit(tree, file, arena);
    const struct sd_tree committed = *tree;
    if (file && file->has_draft && !commits) {
        own_arrays(tree, arena);
        tree->nodes[file->node].content = file->draft;
    }
    *step = sd_tree_complete(tree, step);
    int64_t result = sd_tree_apply(tree, step, arena);

    bool truncates = step->op == SD_OPEN && step->flags & SUNDEW_O_TRUNC && result == 0;
    struct sd_descriptor *after = truncates ? &tree->descriptors[tree->descriptor_count - 1]
                                  : commits ? NULL
                                            : file_of(tree, step);
    if (!after || after->node >= committed.node_count)
        return result;
    if (result >= (step->op == SD_WRITE) && (truncates || changes_contents(step->op))) {
        after->has_draft = true;
        after->draft = tree->nodes[after->node].content;
    }
    tree->nodes[after->node] = committed.nodes[after->node];
    if (result > 0 && step->op == SD_WRITE && after->flags & SUNDEW_O_SYNC)
        commit(tree, after, arena);
    return result;
}
