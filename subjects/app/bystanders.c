#include "subjects/app/bystanders.h"

#include <string.h>

enum {
    TRIAL_LIMIT = 8
};

static struct sd_crash_tree with_whole_file(struct sd_crash_tree tree, struct sd_live_tree *live,
                                            uint32_t node, struct sd_arena *arena)
{
    tree.view.items = SD_KEEP(arena, tree.view);
    SD_EACH(entry, tree.view) {
        if (sd_live_tree_find(live, entry->path) == node)
            entry->content = sd_live_tree_entry(live, node).content;
    }
    return tree;
}

const bool *sd_find_bystanders(struct sd_crash_trees *crash_trees,
                               const struct sd_program_crash *crash, struct sd_arena *arena)
{
    const struct sd_changes *changes = &crash_trees->changes;
    bool *is_bystander = SD_NEW(arena, bool, changes->nodes.count);
    bool *has_loss = SD_NEW(arena, bool, changes->nodes.count);
    size_t suspects = 0;
    for (size_t i = changes->program->setup_count; i < crash->made; i++) {
        const struct sd_change *change = &changes->by_call[i];
        if (crash->fates[i] < SD_LOST || !sd_changes_data(change))
            continue;
        suspects += !has_loss[change->node];
        has_loss[change->node] = true;
    }
    if (!changes->program->check || crash->later_crashes > 0 || suspects < 2)
        return is_bystander;
    struct sd_crash_tree tree = *crash->tree;
    const struct sd_problem problem = sd_crash_trees_judge(crash_trees, &tree, arena, NULL);
    struct sd_live_tree live;
    sd_live_tree_init(&live, changes, false);
    sd_live_tree_seek(&live, crash->made);
    size_t trials = problem.kind == SD_CHECK_FAILS ? TRIAL_LIMIT : 0;
    for (uint32_t node = 0; node < changes->nodes.count && suspects > 1 && trials > 0; node++) {
        if (!has_loss[node])
            continue;
        trials--;
        const struct sd_crash_tree mended = with_whole_file(tree, &live, node, arena);
        const struct sd_problem left = sd_crash_trees_judge(crash_trees, &mended, arena, NULL);
        if (left.kind != problem.kind || strcmp(left.text, problem.text) != 0)
            continue;
        is_bystander[node] = true;
        suspects--;
        tree = mended;
    }
    sd_live_tree_free(&live);
    return is_bystander;
}
