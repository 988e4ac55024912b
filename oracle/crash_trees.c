#include "oracle/crash_trees.h"

#include "base/plural.h"
#include "oracle/compare.h"
#include "sim/record/program/checker.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

enum {
    NAMED_FILES = 3
};

void sd_crash_trees_init(struct sd_crash_trees *crash_trees, const struct sd_program *program)
{
    *crash_trees = (struct sd_crash_trees){.program = program};
    sd_changes_init(&crash_trees->changes, program);
    sd_live_tree_init(&crash_trees->last, &crash_trees->changes, false);
    sd_live_tree_seek(&crash_trees->last, program->calls.count);
    crash_trees->final = sd_live_tree_view(&crash_trees->last, &crash_trees->arena);
}

void sd_crash_trees_free(struct sd_crash_trees *crash_trees)
{
    sd_live_tree_free(&crash_trees->last);
    sd_live_tree_free(&crash_trees->earlier);
    sd_changes_free(&crash_trees->changes);
    free(crash_trees->snapshots.items);
    sd_arena_free(&crash_trees->arena);
}

struct sd_live_tree *sd_crash_trees_after(struct sd_crash_trees *crash_trees, size_t call_count)
{
    if (!crash_trees->earlier.changes)
        sd_live_tree_init(&crash_trees->earlier, &crash_trees->changes, false);
    sd_live_tree_seek(&crash_trees->earlier, call_count);
    return &crash_trees->earlier;
}

struct sd_snapshots *sd_crash_trees_snapshots(struct sd_crash_trees *crash_trees)
{
    if (crash_trees->snapshots.count == 0)
        crash_trees->snapshots = sd_snapshots_of(&crash_trees->changes);
    return &crash_trees->snapshots;
}

static bool changes_folder(struct sd_crash_trees *crash_trees, size_t index)
{
    const struct sd_change *change = &crash_trees->changes.by_call[index];
    if (change->kind != SD_CHANGES_MODE)
        return change->kind != SD_CHANGES_NOTHING;
    return sd_crash_trees_after(crash_trees, index)->nodes[change->node].attributes.mode !=
           crash_trees->program->calls.items[index].call.length;
}

struct sd_exposure sd_crash_trees_exposure(struct sd_crash_trees *crash_trees)
{
    struct sd_exposure exposure = {0};
    for (size_t i = crash_trees->program->setup_count; i < crash_trees->program->calls.count; i++)
        exposure.changes = exposure.changes || changes_folder(crash_trees, i);
    if (!crash_trees->program->check) {
        exposure.fewest_bytes = sd_crash_trees_snapshots(crash_trees)->fewest_bytes;
        exposure.most_bytes = sd_crash_trees_snapshots(crash_trees)->most_bytes;
    }
    return exposure;
}

/* ---- Counting bytes ---- */

static void count_view(struct sd_histogram *histogram, const struct sd_view *view, int sign)
{
    for (size_t i = 0; i < view->count; i++) {
        const struct sd_entry *entry = &view->items[i];
        if (entry->attributes.type == SUNDEW_FILE && entry->first_link == i)
            sd_histogram_add(histogram, &entry->content, 0, entry->content.size, sign);
    }
}

static const struct sd_histogram *count_held(struct sd_crash_trees *crash_trees,
                                             const struct sd_crash_tree *tree,
                                             struct sd_histogram *room)
{
    if (tree->bytes)
        return tree->bytes;
    if (tree->live && tree->live->counts_bytes)
        return sd_live_tree_count(tree->live);
    struct sd_arena arena = {0};
    if (!crash_trees->initial) {
        const struct sd_view initial = sd_live_tree_view(
            sd_crash_trees_after(crash_trees, crash_trees->program->setup_count), &arena);
        crash_trees->initial = SD_NEW(&crash_trees->arena, struct sd_histogram, 1);
        count_view(crash_trees->initial, &initial, -1);
    }
    const struct sd_view view = sd_crash_tree_view(tree, &arena);
    *room = *crash_trees->initial;
    count_view(room, &view, 1);
    sd_arena_free(&arena);
    return room;
}

size_t sd_crash_trees_nearest(struct sd_crash_trees *crash_trees, const struct sd_crash_tree *tree)
{
    struct sd_histogram room;
    const struct sd_histogram *held = count_held(crash_trees, tree, &room);
    return sd_snapshots_nearest(sd_crash_trees_snapshots(crash_trees), held, &(uint64_t){0})
        ->call_count;
}

uint64_t sd_count_wrong_bytes(const struct sd_content *a, const struct sd_content *b)
{
    static const uint8_t hole[SD_PAGE];
    uint64_t size = SD_MIN(a->size, b->size);
    uint64_t wrong = 0;
    for (size_t page = 0; page < sd_page_count(size); page++) {
        const uint8_t *left = a->pages[page].bytes ? a->pages[page].bytes : hole;
        const uint8_t *right = b->pages[page].bytes ? b->pages[page].bytes : hole;
        size_t length = SD_MIN(size - page * SD_PAGE, (uint64_t)SD_PAGE);
        if (left == right || memcmp(left, right, length) == 0)
            continue;
        for (size_t i = 0; i < length; i++)
            wrong += left[i] != right[i];
    }
    return wrong;
}

/* ---- Judging ---- */

static const char *describe_damage(const struct sd_entry *expected, const struct sd_entry *found,
                                   struct sd_arena *arena)
{
    uint64_t size = expected->content.size;
    const char *path = sd_quoted(arena, expected->path);
    if (!found)
        return size ? sd_arena_format(arena, "%s is missing", path) : NULL;
    if (found->content.size < size)
        return sd_arena_format(arena, "%s has %" PRIu64 " of its %" PRIu64 " byte%s", path,
                               found->content.size, size, sd_plural(size));
    uint64_t wrong = sd_count_wrong_bytes(&found->content, &expected->content);
    if (wrong == 0)
        return NULL;
    return sd_arena_format(arena, "%" PRIu64 " byte%s of %s %s wrong", wrong, sd_plural(wrong),
                           path, wrong == 1 ? "is" : "are");
}

static struct sd_problem judge_bytes(struct sd_crash_trees *crash_trees,
                                     const struct sd_crash_tree *tree, struct sd_arena *arena)
{
    struct sd_snapshots *snapshots = sd_crash_trees_snapshots(crash_trees);
    struct sd_histogram room;
    const struct sd_histogram *held = count_held(crash_trees, tree, &room);
    if (sd_snapshots_are_near(snapshots, held, crash_trees->program->threshold))
        return (struct sd_problem){0};
    uint64_t distance;
    size_t call_count = sd_snapshots_nearest(snapshots, held, &distance)->call_count;
    const struct sd_view found = sd_crash_tree_view(tree, arena);
    const struct sd_view expected =
        sd_live_tree_view(sd_crash_trees_after(crash_trees, call_count), arena);
    struct sd_text text = {0};
    size_t damaged = 0;
    sd_text_add(&text, "%" PRIu64 " byte%s lost", distance, distance == 1 ? " is" : "s are");
    SD_EACH(entry, expected) {
        const char *damage = entry->attributes.type == SUNDEW_FILE
                                 ? describe_damage(entry, sd_view_find(&found, entry->path), arena)
                                 : NULL;
        if (damage && damaged++ < NAMED_FILES)
            sd_text_add(&text, "%s%s", damaged == 1 ? ": " : "; ", damage);
    }
    if (damaged > NAMED_FILES)
        sd_text_add(&text, "; %zu more %s damaged", damaged - NAMED_FILES,
                    sd_agree(damaged - NAMED_FILES, "file is", "files are"));
    return (struct sd_problem){.kind = SD_DATA_LOSS, .text = sd_text_finish(&text, arena)};
}

static struct sd_problem judge_durability(const struct sd_crash_trees *crash_trees,
                                          const struct sd_crash_tree *tree, struct sd_arena *arena)
{
    const struct sd_view view = sd_crash_tree_view(tree, arena);
    struct sd_difference difference =
        sd_compare(&view, &(struct sd_expected){.view = crash_trees->final},
                   &(struct sd_contract){.compare_modes = crash_trees->compares_modes}, NULL);
    if (difference.kind == SD_SAME)
        return (struct sd_problem){0};
    return (struct sd_problem){.kind = SD_DURABILITY,
                               .text = sd_difference_text(arena, &difference)};
}

struct sd_problem sd_crash_trees_judge(struct sd_crash_trees *crash_trees,
                                       const struct sd_crash_tree *tree, struct sd_arena *arena,
                                       struct sd_looks *looks)
{
    const struct sd_program *program = crash_trees->program;
    bool must_be_final = tree->has_exited && program->durable;
    struct sd_looks taken = {.is_everything = true};
    struct sd_problem problem = {0};
    /* Such a tree lies within calls that stand for one atomic system call, so no crash leaves it.
     */
    if (!tree->live && sd_view_find(&tree->view, SD_SPARE_NAME))
        return problem;
    if (must_be_final)
        problem = judge_durability(crash_trees, tree, arena);
    if (!problem.kind && program->check) {
        assert(program->checker && program->memo);
        problem.text = sd_check_memo_ask(program, tree, crash_trees->stop, arena, &taken);
        problem.kind = problem.text ? SD_CHECK_FAILS : SD_NO_PROBLEM;
        taken.is_everything = taken.is_everything || must_be_final;
        sd_checker_status(program->checker, &crash_trees->failure);
    } else if (!problem.kind) {
        problem = judge_bytes(crash_trees, tree, arena);
    }
    if (looks)
        *looks = taken;
    return problem;
}
