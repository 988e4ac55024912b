#include "models/reference/effects.h"

#include <xxhash.h>

static uint32_t opened_node(const struct sd_tree *after, const struct sd_call *call)
{
    const struct sd_descriptor *file = call->op == SD_OPEN && call->descriptor
                                           ? sd_tree_descriptor(after, call->descriptor)
                                           : NULL;
    return file ? file->node : SD_NO_NODE;
}

static bool changes_mode(const struct sd_tree *before, const struct sd_tree *after)
{
    for (size_t node = 0; node < before->node_count; node++) {
        if (before->nodes[node].attributes.mode != after->nodes[node].attributes.mode)
            return true;
    }
    return false;
}

static bool alters_at_once(const struct sd_call *call, const struct sd_tree *before,
                           const struct sd_tree *after)
{
    if (call->op == SD_CHMOD)
        return changes_mode(before, after);
    if (opened_node(after, call) != SD_NO_NODE)
        return before->name_count != after->name_count;
    return !sd_op_is(call->op, SD_SYNCS_FILE);
}

static bool destroys(const struct sd_call *call, const struct sd_node *initial,
                     const struct sd_node *now)
{
    return now->content.size < initial->content.size ||
           (call->op == SD_WRITE && call->offset < initial->content.size);
}

struct run {
    struct sd_tree initial;
    struct sd_tree final;
    uint32_t *nodes;    /* By call: the one that it opens, or whose contents it changes. */
    bool *is_rewritten; /* By node. */
};

static void follow(const struct sd_program *program, struct run *run, struct sd_effects *effects,
                   struct sd_arena *arena)
{
    struct sd_tree *tree = &run->final;
    sd_tree_init(tree, &(struct sundew_config){0}, arena);
    run->initial = *tree;
    for (size_t i = 0; i < program->calls.count; i++) {
        const struct sd_call *call = &program->calls.items[i].call;
        const struct sd_tree before = *tree;
        uint32_t changed = sd_program_apply(tree, call, arena);
        run->nodes[i] = changed != SD_NO_NODE ? changed : opened_node(tree, call);
        if (i < program->setup_count) {
            run->initial = *tree;
            continue;
        }
        effects->alters[i] = alters_at_once(call, &before, tree);
        if (changed != SD_NO_NODE)
            run->is_rewritten[changed] = true;
        if (changed < run->initial.node_count)
            effects->destroys |=
                destroys(call, &run->initial.nodes[changed], &tree->nodes[changed]);
    }
}

/* The set-up writes each file by calls that follow one another. */
static void list_idle_files(const struct sd_program *program, const struct run *run,
                            struct sd_effects *effects)
{
    for (size_t i = 0; i < program->setup_count; i++) {
        uint32_t node = run->nodes[i];
        if (program->calls.items[i].call.op != SD_WRITE || node == SD_NO_NODE)
            continue;
        const struct sd_node *file = &run->final.nodes[node];
        bool is_removed = file->attributes.links == 0;
        effects->destroys |= is_removed;
        if (run->is_rewritten[node])
            continue;
        if (effects->idle.count > 0 && SD_LAST(effects->idle).end_write == i)
            SD_LAST(effects->idle).end_write++;
        else
            effects->idle.items[effects->idle.count++] =
                (struct sd_idle_file){file->content.size, i, i + 1, is_removed};
    }
}

struct sd_effects sd_effects_of(const struct sd_program *program, struct sd_arena *arena)
{
    size_t count = program->calls.count;
    struct sd_effects effects = {.alters = SD_NEW(arena, bool, count),
                                 .idle.items =
                                     SD_NEW(arena, struct sd_idle_file, program->setup_count)};
    struct sd_arena scratch = {0};
    /* There is the root, and a call makes at most one more node. */
    struct run run = {.nodes = SD_NEW(&scratch, uint32_t, count),
                      .is_rewritten = SD_NEW(&scratch, bool, count + 1)};
    follow(program, &run, &effects, &scratch);
    for (size_t i = program->setup_count; i < count; i++)
        effects.alters[i] |= run.nodes[i] != SD_NO_NODE && run.is_rewritten[run.nodes[i]];
    list_idle_files(program, &run, &effects);
    sd_arena_free(&scratch);
    return effects;
}

bool sd_idle_file_holds(const struct sd_idle_file *file, const struct sd_program *program,
                        const struct sd_content *content)
{
    bool same = content->size == file->size;
    for (size_t i = file->first_write; same && i < file->end_write; i++) {
        const struct sd_call *write = &program->calls.items[i].call;
        for (uint64_t done = 0; same && done < write->length; done++)
            same = sd_content_at(content, write->offset + done) == write->data[done];
    }
    return same;
}

void sd_idle_file_withhold(const struct sd_idle_file *file, struct sd_program *program)
{
    for (size_t i = file->first_write; i < file->end_write; i++)
        program->calls.items[i].is_withheld = true;
}

const uint8_t *sd_stand_in(size_t position, size_t length, struct sd_arena *arena)
{
    uint8_t *data = sd_arena_take(arena, length);
    for (uint64_t i = 0; i < length; i++)
        data[i] = (uint8_t)(1 + XXH3_64bits_withSeed(&i, sizeof i, position) % UINT8_MAX);
    return data;
}
