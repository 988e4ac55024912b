/* A live tree is what the reference's is, and counts what counting again would. */
#include "models/reference/live_tree.h"
#include "tests/support/recordings.h"

static struct sd_histogram count_slowly(const struct sd_view *view)
{
    struct sd_histogram histogram = {0};
    for (size_t i = 0; i < view->count; i++) {
        const struct sd_entry *entry = &view->items[i];
        for (uint64_t offset = 0; entry->first_link == i && offset < entry->content.size; offset++)
            histogram.counts[sd_content_at(&entry->content, offset)]++;
    }
    return histogram;
}

static void assert_counted(struct sd_live_tree *tree, const struct sd_histogram *initial)
{
    const struct sd_view view = sd_live_tree_view(tree, &test_arena);
    struct sd_histogram wanted = count_slowly(&view);
    for (size_t value = 0; value < SD_COUNT(wanted.counts); value++)
        wanted.counts[value] -= initial->counts[value];
    ck_assert_mem_eq(sd_live_tree_count(tree), &wanted, sizeof wanted);
}

static void change_at_random(struct sd_live_tree *tree, uint64_t *seed)
{
    static uint8_t data[2 * SD_PAGE];
    uint32_t node = random_below(seed, (uint32_t)tree->changes->nodes.count);
    memset(data, (int)random_below(seed, 256), sizeof data);
    if (tree->nodes[node].attributes.type != SUNDEW_FILE)
        sd_live_tree_bind(tree, random_below(seed, (uint32_t)tree->changes->slots.count),
                          SD_NO_NODE);
    else if (random_below(seed, 2))
        sd_live_tree_set_size(tree, node, random_below(seed, sizeof data));
    else
        sd_live_tree_put(tree, node, random_below(seed, 600), random_below(seed, 4) ? data : NULL,
                         random_below(seed, sizeof data), false);
}

START_TEST(it_follows_the_reference_through_trials)
{
    uint64_t seed = 1 + (uint64_t)_i;
    const struct sd_program program = random_recording(&seed, 150, ALL_CALLS);
    struct sd_changes changes;
    struct sd_live_tree tree;
    struct sd_tree reference;
    sd_changes_init(&changes, &program);
    sd_live_tree_init(&tree, &changes, true);
    sd_tree_init(&reference, &(struct sundew_config){0}, &test_arena);
    const struct sd_view first = sd_live_tree_view(&tree, &test_arena);
    const struct sd_histogram initial = count_slowly(&first);
    for (size_t made = 1; made <= program.calls.count; made++) {
        sd_program_apply(&reference, &program.calls.items[made - 1].call, &test_arena);
        if (made < program.setup_count)
            continue;
        sd_live_tree_seek(&tree, made);
        sd_live_tree_begin_trial(&tree);
        for (uint32_t i = random_below(&seed, 4); i > 0; i--)
            change_at_random(&tree, &seed);
        if (random_below(&seed, 2))
            assert_counted(&tree, &initial);
        sd_live_tree_end_trial(&tree);
        if (random_below(&seed, 2))
            assert_counted(&tree, &initial);
        const struct sd_view view = sd_live_tree_view(&tree, &test_arena);
        struct sd_view wanted;
        sd_tree_view(&reference, &test_arena, &wanted);
        ck_assert(XXH128_isEqual(digest_view(&view), digest_view(&wanted)));
        for (size_t i = 0; i < view.count; i++)
            ck_assert_uint_eq(view.items[i].attributes.links, wanted.items[i].attributes.links);
    }
    sd_live_tree_free(&tree);
    sd_changes_free(&changes);
}

/* An edited trace may hold any of these. */
START_TEST(a_call_that_could_not_succeed_changes_nothing)
{
    const struct sd_program program = recording_of(
        "rmdir /d; unlink /d; rename /d /d/e; rename /a /d; rename /d /a; link /d /e; mkdir /a; "
        "mkdir /a/e; write /d 0 1; write /none 0 1; rename /none /a; rename /a /d/../e; "
        "rename-exchange /d /d/b");
    struct sd_changes changes;
    sd_changes_init(&changes, &program);
    for (size_t i = program.setup_count; i < program.calls.count; i++)
        ck_assert_int_eq(changes.by_call[i].kind, SD_CHANGES_NOTHING);
    sd_changes_free(&changes);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_follows_the_reference_through_trials, 0, 12);
    tcase_add_test(tests, a_call_that_could_not_succeed_changes_nothing);
}
