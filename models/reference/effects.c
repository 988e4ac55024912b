#include "models/reference/effects.h"

#include "models/reference/live_tree.h"

#include <xxhash.h>

struct run {
    struct sd_changes changes;
    struct sd_live_tree tree;
    uint64_t *initial_sizes; /* By node, like the next. */
    bool *is_rewritten;
};

static bool alters_at_once(const struct run *run, const struct sd_call *call,
                           const struct sd_change *change)
{
    if (change->kind == SD_CHANGES_MODE)
        return run->tree.nodes[change->node].attributes.mode != call->length;
    if (call->op == SD_OPEN)
        return change->kind == SD_CHANGES_NAMES;
    return !sd_op_is(call->op, SD_SYNCS_FILE);
}

/* Leaves the tree as the program does. */
static void follow(const struct sd_program *program, struct run *run, struct sd_effects *effects)
{
    for (size_t node = 0; node < run->changes.nodes.count; node++)
        run->initial_sizes[node] = run->tree.nodes[node].size;
    for (size_t i = program->setup_count; i < program->calls.count; i++) {
        const struct sd_call *call = &program->calls.items[i].call;
        const struct sd_change *change = &run->changes.by_call[i];
        effects->alters[i] = alters_at_once(run, call, change);
        sd_live_tree_seek(&run->tree, i + 1);
        if (!sd_changes_data(change))
            continue;
        uint64_t initial = run->initial_sizes[change->node];
        run->is_rewritten[change->node] = true;
        effects->destroys |=
            change->size.after < initial || (call->op == SD_WRITE && call->offset < initial);
    }
}

/* The set-up writes each file by calls that follow one another. */
static void list_idle_files(const struct sd_program *program, const struct run *run,
                            struct sd_effects *effects)
{
    for (size_t i = 0; i < program->setup_count; i++) {
        const struct sd_change *change = &run->changes.by_call[i];
        if (change->kind != SD_CHANGES_BYTES)
            continue;
        const struct sd_live_node *file = &run->tree.nodes[change->node];
        bool is_removed = file->attributes.links == 0;
        effects->destroys |= is_removed;
        if (run->is_rewritten[change->node])
            continue;
        if (effects->idle.count > 0 && SD_LAST(effects->idle).end_write == i)
            SD_LAST(effects->idle).end_write++;
        else
            effects->idle.items[effects->idle.count++] =
                (struct sd_idle_file){file->size, i, i + 1, is_removed};
    }
}

struct sd_effects sd_effects_of(const struct sd_program *program, struct sd_arena *arena)
{
    size_t count = program->calls.count;
    struct sd_effects effects = {.alters = SD_NEW(arena, bool, count),
                                 .idle.items =
                                     SD_NEW(arena, struct sd_idle_file, program->setup_count)};
    struct run run;
    sd_changes_init(&run.changes, program);
    sd_live_tree_init(&run.tree, &run.changes, false);
    run.initial_sizes = SD_NEW(&run.changes.arena, uint64_t, run.changes.nodes.count);
    run.is_rewritten = SD_NEW(&run.changes.arena, bool, run.changes.nodes.count);
    follow(program, &run, &effects);
    for (size_t i = program->setup_count; i < count; i++) {
        uint32_t node = run.changes.by_call[i].node;
        effects.alters[i] |= program->calls.items[i].call.op == SD_OPEN && node != SD_NO_NODE &&
                             run.is_rewritten[node];
    }
    list_idle_files(program, &run, &effects);
    sd_live_tree_free(&run.tree);
    sd_changes_free(&run.changes);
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
