/* A history of changes, and a view that is updated, against whole trees and whole views. */
#include "oracle/history.h"
#include "oracle/oracle.h"
#include "tests/support/test.h"

enum {
    SEQUENCES = 150,
    CALLS = 60
};

static const char *const names[] = {"a", "b", "c"};

static const char *random_path(uint64_t *seed)
{
    const char *path = formatted("/%s", names[random_below(seed, SD_COUNT(names))]);
    return random_below(seed, 3) ? path : formatted("%s%s", path, random_path(seed));
}

static struct sd_call random_step(uint64_t *seed, uint32_t stamp)
{
    static const enum sd_op ops[] = {SD_MKDIR, SD_RMDIR, SD_OPEN,   SD_OPEN,   SD_UNLINK,
                                     SD_LINK,  SD_WRITE, SD_RENAME, SD_RENAME, SD_TRUNCATE};
    struct sd_call step = {.op = ops[random_below(seed, SD_COUNT(ops))], .stamp = stamp};
    if (step.op == SD_OPEN || step.op == SD_WRITE || step.op == SD_TRUNCATE)
        step.descriptor = "f";
    if (step.op == SD_WRITE || step.op == SD_TRUNCATE) {
        step.length = random_below(seed, 2 * SD_PAGE);
        return step;
    }
    step.flags = step.op == SD_OPEN ? SUNDEW_O_CREAT | SUNDEW_O_WRITE : 0;
    step.path = random_path(seed);
    step.new_path = random_path(seed);
    return step;
}

static bool contents_agree(const struct sd_content *a, const struct sd_content *b)
{
    bool agree = a->size == b->size;
    for (uint64_t i = 0; agree && i < a->size; i += 13)
        agree = sd_content_at(a, i) == sd_content_at(b, i);
    return agree;
}

static bool view_agrees(const struct sd_view *view, const struct sd_tree *tree)
{
    struct sd_view whole;
    sd_tree_view(tree, &test_arena, &whole);
    bool agrees = view->count == whole.count;
    for (size_t i = 0; agrees && i < whole.count; i++) {
        const struct sd_entry *a = &view->items[i];
        const struct sd_entry *b = &whole.items[i];
        agrees = strcmp(a->path, b->path) == 0 && a->first_link == b->first_link &&
                 memcmp(&a->attributes, &b->attributes, sizeof a->attributes) == 0 &&
                 contents_agree(&a->content, &b->content);
    }
    return agrees;
}

static bool past_agrees(const struct sd_past *past, size_t time, const struct sd_tree *tree)
{
    size_t count = 0;
    SD_EACH(naming, past->namings)
        count += naming->from <= time && time < naming->until;
    bool agrees = count == tree->name_count;
    for (const struct sd_name *name = tree->names; name < tree->names + tree->name_count; name++) {
        struct sd_namings namings = sd_past_namings(past, name->directory, name->text);
        uint32_t node = SD_NO_NODE;
        SD_EACH(naming, namings)
            node = naming->from <= time && time < naming->until ? naming->name.node : node;
        agrees = agrees && node == name->node;
    }
    for (size_t i = 0; agrees && i < tree->node_count; i++) {
        const struct sd_node_change *change =
            &past->nodes[i].items[sd_past_index(&past->nodes[i], time)];
        agrees = change->time <= time && change->links == tree->nodes[i].attributes.links &&
                 contents_agree(&change->content, &tree->nodes[i].content);
    }
    return agrees;
}

/* The reference hops between two arenas, of which the one that it leaves is freed. */
static void run_sequence(uint64_t seed, const struct sd_contract *contract)
{
    struct sd_arena arenas[2] = {0};
    struct sd_arena *arena = arenas;
    struct sd_reference reference = {0};
    struct sd_tree plain;
    struct sd_tree trees[CALLS + 1];
    sd_tree_init(&plain, &(struct sundew_config){0}, &test_arena);
    sd_tree_init(&reference.tree, &(struct sundew_config){0}, arena);
    sd_reference_restart(&reference, arena);
    trees[0] = plain;
    for (uint32_t stamp = 1; stamp <= CALLS; stamp++) {
        struct sd_call step = random_step(&seed, stamp);
        struct sd_tree tree = reference.tree;
        int64_t result = sd_tree_apply(&tree, &step, arena);
        sd_reference_advance(&reference, contract, &tree, &step, result >= 0, arena);
        if (result != sd_tree_apply(&plain, &step, &test_arena) ||
            !view_agrees(&reference.view, &plain))
            ck_abort_msg("the trees part at %s", sd_call_string(&test_arena, &step));
        trees[reference.after.time] = plain;
        if (random_below(&seed, 8) > 0)
            continue;
        struct sd_arena *left = arena;
        arena = arena == arenas ? arenas + 1 : arenas;
        sd_reference_move(&reference, arena);
        sd_arena_free(left);
    }
    if (contract->is_unordered) {
        struct sd_past past = sd_past_of(&reference.after, &test_arena);
        for (size_t time = 0; time <= reference.after.time; time++)
            ck_assert_msg(past_agrees(&past, time, &trees[time]), "at time %zu", time);
    }
    sd_arena_free(arena);
}

START_TEST(changes_say_what_whole_trees_do)
{
    for (uint64_t seed = 0; seed < SEQUENCES; seed++) {
        run_sequence(seed, &(struct sd_contract){.is_unordered = _i});
        sd_arena_release(&test_arena, 0);
    }
}

static struct sd_content random_content(uint64_t *seed)
{
    struct sd_content content = {0};
    uint8_t data[2 * SD_PAGE];
    for (uint32_t writes = 1 + random_below(seed, 3); writes > 0; writes--) {
        memset(data, 1 + (int)random_below(seed, UINT8_MAX), sizeof data);
        content = sd_content_write(&test_arena, content, random_below(seed, 4 * SD_PAGE), data,
                                   1 + random_below(seed, sizeof data));
    }
    return sd_content_resize(&test_arena, content, 1 + random_below(seed, 6 * SD_PAGE));
}

START_TEST(an_overlay_is_a_series_of_writes)
{
    for (uint64_t seed = 0, round = 0; round < SEQUENCES; round++) {
        struct sd_content base = random_content(&seed);
        struct sd_content written = base;
        struct sd_content sources[3];
        struct sd_excerpt parts[SD_COUNT(sources)];
        for (size_t i = 0; i < SD_COUNT(parts); i++) {
            sources[i] = i == 1 ? base : random_content(&seed);
            uint32_t offset = random_below(&seed, (uint32_t)sources[i].size);
            uint32_t length = 1 + random_below(&seed, (uint32_t)sources[i].size - offset);
            parts[i] = (struct sd_excerpt){&sources[i], offset, length};
            uint8_t *bytes = sd_arena_take(&test_arena, length);
            for (uint32_t at = 0; at < length; at++)
                bytes[at] = (uint8_t)sd_content_at(&sources[i], offset + at);
            while (length > 0 && offset + length > written.size && bytes[length - 1] == 0)
                length--;
            if (length > 0)
                written = sd_content_write(&test_arena, written, offset, bytes, length);
        }
        struct sd_content overlaid = sd_content_overlay(&test_arena, base, parts, SD_COUNT(parts));
        ck_assert(contents_agree(&overlaid, &written));
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_overlay_is_a_series_of_writes);
    tcase_add_loop_test(tests, changes_say_what_whole_trees_do, 0, 2);
}
