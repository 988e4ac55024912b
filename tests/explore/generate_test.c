#include "tests/support/engine.h"

#include "explore/workloads/background.h"
#include "subjects/fs/profile.h"
#include "traces/rows.h"

static const struct {
    const char *bounds;
    unsigned seq;
    uint64_t size;
} sizes[] = {{"ace", 1, 56}, {"ace", 2, 3136}, {"ace-metadata", 3, 50653}, {"wide-data", 1, 16}};

static const char *line_of(const struct sd_workload *workload)
{
    struct sd_finding finding = {.settings = &(struct sd_settings){.profile = &sd_fs_profile},
                                 .workload = *workload};
    return sd_workload_line(&finding, SIZE_MAX, &test_arena);
}

START_TEST(sets_have_their_sizes)
{
    struct sd_plan plan;
    load_plan(&plan, sizes[_i].bounds, sizes[_i].seq);
    ck_assert_uint_eq(plan.size, sizes[_i].size);
    sd_plan_free(&plan);
    load_plan(&plan, "wide", 1);
    ck_assert(plan.size > 56 && plan.size <= 100);
    sd_plan_free(&plan);
}

/* Operations are numbered from 1, as ACE's seq-1 workloads are. */
static const struct {
    unsigned first;
    unsigned second;
    const char *calls;
} samples[] = {
    {2, 2, "mkdir /A; open Afoo /A/foo creat; unlink /A/foo; open Afoo /A/foo creat; close Afoo"},
    {6, 4,
     "open foo /foo creat; write foo 0 4096; fallocate foo 3072 2048 keep-size; fallocate foo 5120 4096 keep-size; close foo"},
    {10, 52,
     "open foo /foo creat; close foo; open foo /foo sync; write foo 0 4096; open foo /foo creat; truncate /foo 0; close foo"},
    {14, 14, "open foo /foo creat; link /foo /bar; unlink /bar; link /foo /bar; close foo"},
    {30, 3,
     "mkdir /A; mkdir /A/C; open ACbar /A/C/bar creat; close ACbar; unlink /A/C/bar; rmdir /A/C; rmdir /A; mkdir /A"},
    {56, 56, "mkdir /A; rmdir /A; rmdir /A"},
    {50, 36,
     "mkdir /A; mkdir /B; open B /B; close B; rename /B /A/C; open foo /foo creat; close foo; rename /foo /bar"},
};

START_TEST(dependencies_come_first)
{
    struct sd_plan plan;
    struct sd_workload workload = {0};
    load_plan(&plan, "ace", 2);
    sd_plan_workload(&plan, (samples[_i].first - 1) * 56 + samples[_i].second - 1, &test_arena,
                     &workload);
    ck_assert_str_eq(line_of(&workload), samples[_i].calls);
    free(workload.calls.items);
    sd_plan_free(&plan);
}

START_TEST(each_persistence_point_follows_its_operation)
{
    static const char *const endings[] = {"", "sync; ", "fsync foo; ",
                                          "open bar /bar creat; fsync bar; ",
                                          "open root /; fsync root; "};
    struct sd_plan plan;
    struct sd_workload workload = {0};
    load_plan(&plan, "crashmonkey", 1);
    sd_plan_workload(&plan, (uint64_t)_i, &test_arena, &workload);
    assert_contains(line_of(&workload), formatted("open foo /foo creat; %sclose foo", endings[_i]));
    free(workload.calls.items);
    sd_plan_free(&plan);
}

/* Three calls leave three places, and k lines of two kinds fill those in 2^k C(k + 2, 2) ways. */
START_TEST(each_placement_of_background_actions_comes_once)
{
    static const size_t totals[] = {1, 1 + 6, 1 + 6 + 24, 1 + 6 + 24 + 80};
    struct sd_workload workload = {0};
    struct sd_variant variant = {0};
    struct sd_words seen = {0};
    for (int i = 0; i < 3; i++)
        sd_workload_add(&workload, (struct sd_call){.op = SD_SYNC});
    do {
        const char *name = "";
        for (size_t i = 0; i < variant.count; i++)
            name = formatted("%s %u:%u", name, variant.positions[i], variant.actions[i]);
        SD_PUSH(seen, name);
    } while (sd_variant_advance(&workload, 2, (uint64_t)_i, &variant));
    ck_assert_uint_eq(seen.count, totals[_i]);
    sd_words_sort(&seen); /* It drops repeats. */
    ck_assert_uint_eq(seen.count, totals[_i]);
    free(seen.items);
    free(workload.calls.items);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_placement_of_background_actions_comes_once, 0, 4);
    tcase_add_loop_test(tests, each_persistence_point_follows_its_operation, 0, 5);
    tcase_add_loop_test(tests, sets_have_their_sizes, 0, SD_COUNT(sizes));
    tcase_add_loop_test(tests, dependencies_come_first, 0, SD_COUNT(samples));
}
