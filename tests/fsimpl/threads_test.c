/* The ports' thread switches are found without a supplied workload, and their traces replay. */
#include "tests/support/program.h"

static const struct {
    const char *bug;
    const char *search;
    const char *kind;
    int replays;
} hunts[] = {
    {"position-not-locked", "check nova --threads 2 --bounds wide-data", "race", 100},
    {"rename-locks-in-call-order", "check nova --threads 2 --bounds ace-metadata --preemptions 1",
     "deadlock", 5},
    {"reservation-flag-not-locked", "fuzz ext4 --threads 2 --seed 2 --budget 1 --runs 10000",
     "race", 5},
};

START_TEST(a_search_finds_the_switch_and_its_trace_replays)
{
    json_t *report =
        expect_json(1, "%s --first --jobs 1 --bug %s", hunts[_i].search, hunts[_i].bug);
    ck_assert_str_eq(text_of(report, "findings.0.kind"), hunts[_i].kind);
    for (int i = 0; i < hunts[_i].replays; i++)
        expect(1, "sundew replay %s", text_of(report, "findings.0.trace"));
}

/* From nothing, it takes luck to draw these calls. Given them, any seed soon finds the schedule. */
static const struct {
    const char *port;
    const char *bug;
    const char *kind;
    int seed;
} rare[] = {{"ext4", "disksize-not-locked", "race", 3},
            /* No data race: one thread commits a block whose release another has yet to flush. */
            {"pmfs", "truncate-frees-early", "port-error", 2}};

START_TEST(the_fuzzer_finds_a_rare_schedule)
{
    const char *port = rare[_i].port;
    expect(0,
           "mkdir corpus && cp $SOURCE/tests/fsimpl/%s/%s/%s.workload corpus/near.seed && "
           "echo delays 0 1 >>corpus/near.seed",
           port, port, rare[_i].bug);
    json_t *report = expect_json(
        1, "fuzz %s --bug %s --threads 2 --seed %d --corpus corpus --runs 10000 --first --jobs 1",
        port, rare[_i].bug, rare[_i].seed);
    ck_assert_str_eq(text_of(report, "findings.0.kind"), rare[_i].kind);
    ck_assert_int_gt(number_of(report, "fuzzing.runs"), 0); /* The seed itself passes. */
    expect(1, "sundew replay %s", text_of(report, "findings.0.trace"));
}

START_TEST(seeds_are_merged_only_on_request)
{
    static const char fuzz[] =
        "sundew fuzz ext4 --threads 2 --seed 1 --runs 100 --budget 1 --jobs 1";
    expect(0, "%s --corpus plain", fuzz);
    expect(0, "%s --corpus merged --merge-seeds", fuzz);
    expect(0, "%s --corpus unmerged --without merging", fuzz);
    expect(1, "diff -r plain merged");
    expect(0, "diff -r plain unmerged");
    assert_contains(expect(2, "sundew fuzz ext4 --merge-seeds").err, "add --threads");
}

/* With one CPU, the threads share every journal, pool and table. */
START_TEST(novas_thread_workloads_pass)
{
    json_t *report = expect_json(
        0, "check nova --jobs 1 --option cpus=%d --workload $SOURCE/tests/fsimpl/nova/threads/*",
        _i);
    ck_assert_str_eq(text_of(report, "verdict"), "clean");
    ck_assert_int_eq(number_of(report, "workloads_skipped"), 0);
}

/* In each, two orders of the threads' calls leave one tree but promise different things. */
START_TEST(ext4s_thread_workloads_pass)
{
    json_t *report = expect_json(0, "check ext4 --workload $SOURCE/tests/fsimpl/ext4/threads/*");
    ck_assert_int_eq(number_of(report, "workloads"), 4);
    assert_contains(json_of(report, "limits"), "too many orders");
}

START_TEST(background_actions_are_inserted_among_threads)
{
    const char *check = "check ext4 --workload w --preemptions 0 --first";
    write_text("w", "creat /foo\nthread\nwrite /foo 0 4096\nthread\nmkdir /A\n");
    expect_json(0, "%s", check);
    expect_json(0, "%s --bug data-after-commit --background 0", check);
    json_t *report = expect_json(1, "%s --bug data-after-commit", check);
    assert_contains(json_of(report, "findings.0.workload"), "background");
    expect(1, "sundew replay %s", text_of(report, "findings.0.trace"));
}

START_TEST(generated_threads_get_background_actions_only_if_asked)
{
    const char *check =
        "check ext4 --option data=writeback --option dioread_nolock=off --threads 2 --bounds wide-data --preemptions 0 --first";
    json_t *report = expect_json(0, "%s", check);
    ck_assert_int_eq(number_of(report, "bounds.background"), 0);
    assert_contains(json_of(report, "notes"), "--background 1");
    expect_json(1, "%s --background 1", check);
}

START_TEST(a_run_stopped_before_its_first_schedule_still_assumes_threads)
{
    json_t *report = expect_json(3, "check nova --threads 4 --time 0.001");
    assert_contains(json_of(report, "bounds.assumptions"), "every schedule");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_fuzzer_finds_a_rare_schedule, 0, SD_COUNT(rare));
    tcase_add_test(tests, seeds_are_merged_only_on_request);
    tcase_add_test(tests, background_actions_are_inserted_among_threads);
    tcase_add_test(tests, generated_threads_get_background_actions_only_if_asked);
    tcase_add_test(tests, a_run_stopped_before_its_first_schedule_still_assumes_threads);
    tcase_add_test(tests, ext4s_thread_workloads_pass);
    tcase_add_loop_test(tests, a_search_finds_the_switch_and_its_trace_replays, 0, SD_COUNT(hunts));
    tcase_add_loop_test(tests, novas_thread_workloads_pass, 1, 3);
}
