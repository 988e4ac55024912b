#include "explore/subject/needs.h"

#include "models/reference/tree.h"

#include <string.h>
#include <xxhash.h>

enum {
    NEEDS_OF_A_CALL = 3
};

static bool settles_all(enum sd_op op)
{
    return op == SD_CRASH || sd_op_is(op, SD_SYNCS_ALL);
}

/* Any other call may be swapped for one of these, or added, without making another bug. */
static bool counts(enum sd_op op)
{
    return !settles_all(op) && op != SD_BACKGROUND && op != SD_OPEN && op != SD_CLOSE &&
           !sd_op_is(op, SD_READS_BYTES);
}

/* Damage may be older than the last sync, so the stretch holds at least one change. */
static size_t find_start(const struct sd_call *calls, size_t count)
{
    bool has_change = false;
    while (count > 0 && !(has_change && settles_all(calls[count - 1].op))) {
        enum sd_op op = calls[--count].op;
        has_change = has_change || (counts(op) && !sd_op_is(op, SD_SYNCS_FILE));
    }
    return count;
}

static bool is_of_directory(const struct sd_tree *tree, const struct sd_call *call)
{
    struct sd_place place = {.node = SD_NO_NODE};
    if (call->descriptor) {
        const struct sd_descriptor *descriptor = sd_tree_descriptor(tree, call->descriptor);
        place.node = descriptor ? descriptor->node : SD_NO_NODE;
    } else if (sd_tree_resolve(tree, call->path, !call->new_path, &place) != 0) {
        return false;
    }
    return place.node != SD_NO_NODE && tree->nodes[place.node].attributes.type == SUNDEW_DIRECTORY;
}

/* Appends at most NEEDS_OF_A_CALL. */
static void add_needs(struct sd_words *needs, const struct sd_tree *tree,
                      const struct sd_call *call, struct sd_arena *arena)
{
    const char *name = sd_op_name(call->op);
    if ((call->new_path || sd_op_is(call->op, SD_SYNCS_FILE)) && is_of_directory(tree, call))
        name = sd_arena_format(arena, "%s-directory", name);
    needs->items[needs->count++] = name;
    struct sd_place from = {0};
    struct sd_place to = {0};
    if (!call->new_path || sd_tree_walk(tree, call->path, &from) != 0 ||
        sd_tree_walk(tree, call->new_path, &to) != 0 || sd_tree_lookup(tree, &to) != 0)
        return;
    if (from.directory != to.directory)
        needs->items[needs->count++] = sd_arena_format(arena, "%s-across", name);
    if (to.node != SD_NO_NODE)
        needs->items[needs->count++] = sd_arena_format(arena, "%s-over", name);
}

/* Only names and descriptors are followed. */
static void follow(struct sd_tree *tree, const struct sd_call *call, struct sd_arena *arena)
{
    if (call->op != SD_OPEN && !sd_op_is(call->op, SD_EDITS_NAMES))
        return;
    struct sd_call steps[SD_STEP_LIMIT];
    sd_call_steps(call, steps);
    struct sd_call step = sd_tree_complete(tree, &steps[0]);
    sd_tree_apply(tree, &step, arena);
}

struct sd_words sd_needs_of(const struct sd_settings *settings, const struct sd_workload *workload,
                            size_t call_count, struct sd_arena *arena)
{
    struct sd_words needs = {0};
    if (!settings->profile->has_contract || !settings->contract.is_unordered ||
        workload->has_threads)
        return needs;
    size_t count = SD_MIN(call_count, workload->calls.count);
    size_t start = find_start(workload->calls.items, count);
    struct sd_arena scratch = {0};
    struct sd_tree tree;
    sd_tree_init(&tree, &(struct sundew_config){0}, &scratch);
    needs.items = SD_NEW(arena, const char *, (count - start) * NEEDS_OF_A_CALL);
    for (size_t i = 0; i < count; i++) {
        const struct sd_call *call = &workload->calls.items[i];
        if (i >= start && counts(call->op))
            add_needs(&needs, &tree, call, arena);
        follow(&tree, call, &scratch);
    }
    sd_arena_free(&scratch);
    sd_words_sort(&needs);
    return needs;
}

bool sd_needs_include(const struct sd_words *needs, const struct sd_words *known)
{
    SD_EACH(need, *known) {
        if (!sd_words_hold(needs, *need))
            return false;
    }
    return true;
}

uint64_t sd_needs_hash(const struct sd_words *needs)
{
    uint64_t hash = 0;
    SD_EACH(need, *needs)
        hash = XXH3_64bits_withSeed(*need, strlen(*need), hash);
    return hash;
}
