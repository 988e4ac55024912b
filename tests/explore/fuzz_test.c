/* The fuzzer, as a user drives it. */
#include "tests/support/program.h"

static const char *const beyond_ace[] = {"nova --bug flytrap-7", "nova --bug flytrap-8",
                                         "pmfs --bug flytrap-17", "winefs --bug flytrap-18"};

static void write_workload(json_t *finding, const char *path)
{
    struct sd_text text = {0};
    for (size_t i = 0; i < size_of(finding, "workload"); i++)
        sd_text_add(&text, "%s\n", text_of(finding, formatted("workload.%zu", i)));
    write_text(path, sd_text_finish(&text, &test_arena));
}

START_TEST(it_finds_and_shrinks_what_ace_misses)
{
    json_t *finding =
        member(expect_json(1, "fuzz %s --seed 1 --runs 20000 --first --jobs 1", beyond_ace[_i]),
               "findings.0");
    ck_assert_uint_le(size_of(finding, "workload"), 10);
    expect(1, "sundew replay %s", text_of(finding, "trace"));
    struct sd_text options = {0};
    for (size_t i = 0; i < size_of(finding, "options"); i++)
        sd_text_add(&options, " --option %s", text_of(finding, formatted("options.%zu", i)));
    write_workload(finding, "w");
    expect(1, "sundew check %s --workload w%s", beyond_ace[_i],
           sd_text_finish(&options, &test_arena));
}

START_TEST(it_reaches_the_collector_at_the_real_page_size)
{
    json_t *report = expect_json(
        1,
        "fuzz nova --bug gc-chain-not-fenced --option log-page-size=4096 --seed 1 --runs 20000 --first --jobs 1");
    ck_assert_uint_gt(size_of(report, "findings.0.workload"), 10);
    assert_contains(text_of(report, "findings.0.sources.0"), ".c:");
}

START_TEST(one_job_repeats_exactly)
{
    json_t *reports[3];
    for (int i = 0; i < 3; i++)
        reports[i] =
            expect_json(0, "fuzz winefs --jobs 1 --runs 300 --seed %d --corpus c%d", 7 + i / 2, i);
    ck_assert_str_eq(text_of(reports[0], "verdict"), "bounded");
    ck_assert_int_eq(number_of(reports[0], "workloads"), 300);
    ck_assert_str_eq(text_of(reports[0], "crash_states"), text_of(reports[1], "crash_states"));
    ck_assert_int_eq(number_of(reports[0], "recoveries"), number_of(reports[1], "recoveries"));
    expect(0, "diff -r c0 c1 && ! diff -rq c0 c2");
}

START_TEST(it_repeats_also_when_runs_fail)
{
    for (int i = 0; i < 2; i++)
        expect(1, "sundew fuzz nova --bug flytrap-4 --jobs 1 --seed 1 --runs 2500 --corpus c%d", i);
    expect(0, "diff -r c0 c1 && ls c0/failing-* >before");
    expect(0, "sundew fuzz pmfs --minimize --corpus c1 && diff -r c0 c1");
    expect(0, "sundew fuzz nova --minimize --corpus c0 && ls c0/failing-* | cmp - before");
}

START_TEST(a_failure_before_the_first_call_is_found)
{
    for (int i = 0; i < 2; i++) {
        json_t *report = expect_json(
            1, "fuzz " TINY " --bug never_mounts --option fault=none --runs 10 --corpus c");
        ck_assert_str_eq(text_of(report, "findings.0.kind"), "unmountable");
        ck_assert_uint_eq(size_of(report, "findings.0.workload"), 0);
        ck_assert_uint_eq(size_of(report, "warnings"), 0);
        expect(0, "ls c/failing-*");
        expect(1, "sundew replay %s --trust", text_of(report, "findings.0.trace"));
    }
}

START_TEST(a_limit_of_sundews_hides_no_first_finding)
{
    const char *run = _i ? "fuzz " TINY " --corpus c --runs 200 --seed 1"
                         : "check " TINY " --workload c/limit.seed w";
    const char *flags = "--bug hoards_locks --option fault=none --first --jobs 1";
    expect(0, "mkdir c && echo unlink /z >c/limit.seed");
    write_text("w", "creat /a\nrename /a /b\n");
    json_t *report = expect_json(3, "%s %s", run, flags);
    ck_assert_int_ge(number_of(report, "workloads"), 2);
    assert_contains(json_of(report, "notes"), "as in: unlink /z");
    report = expect_json(1, "%s %s --bug rename_in_two_steps", run, flags);
    ck_assert_str_eq(text_of(report, "findings.0.kind"), "atomicity");
}

START_TEST(a_limit_met_in_recovery_hides_no_later_finding)
{
    expect(0, "mkdir c && printf 'creat /a\\nunlink /a\\nunlink /c\\n' >c/w.seed");
    json_t *report = expect_json(
        1, "fuzz " TINY
           " --bug wrong_error --option fault=hoard --option when=recovery --corpus c --minimize");
    ck_assert_str_eq(text_of(report, "findings.0.kind"), "result");
}

START_TEST(stopping_at_an_accepted_finding_is_no_pass)
{
    const char *fuzz =
        "sundew fuzz " TINY
        " --bug wrong_error --option fault=none --jobs 1 --runs 50 --corpus c --baseline known.xml";
    expect(0, "mkdir c && echo unlink /a >c/w.seed");
    expect(0, "%s --update-baseline", fuzz);
    expect(0, "%s", fuzz);
    assert_contains(expect(3, "%s --first", fuzz).out, "stopped at the first finding");
}

START_TEST(a_seed_that_cannot_run_is_counted)
{
    expect(0, "mkdir c && echo background nope >c/x.seed");
    ck_assert_int_eq(
        number_of(expect_json(3, "fuzz nova --corpus c --minimize"), "workloads_skipped"), 1);
}

START_TEST(seeds_hold_crash_images_and_options_and_are_workloads)
{
    json_t *report = expect_json(0, "fuzz nova --jobs 2 --runs 600 --corpus c");
    expect(0, "grep -q '^crash [0-9]* [0-9]' c/*.seed && grep -q '^# option ' c/*.seed");
    expect(
        0,
        "sundew check nova --out other --workload $(grep -l '^crash' c/*.seed | xargs ls -Sr | head -20)");
    assert_contains(read_text("sundew-out/index.html"), "<polyline");
    ck_assert_int_gt(number_of(report, "fuzzing.pm_paths"), 1000);
}

START_TEST(a_corpus_resumes_and_minimizes_without_losing_coverage)
{
    json_t *first = expect_json(0, "fuzz pmfs --jobs 1 --runs 600 --corpus c");
    write_text("c/mine.seed", "creat /a\n");
    write_text("c/notes.txt", "not a seed\n");
    json_t *resumed = expect_json(0, "fuzz pmfs --jobs 1 --runs 1 --corpus c");
    ck_assert_int_ge(100 * number_of(resumed, "fuzzing.blocks"),
                     97 * number_of(first, "fuzzing.blocks"));
    json_t *minimized = expect_json(0, "fuzz pmfs --minimize --corpus c");
    ck_assert_int_gt(number_of(minimized, "fuzzing.seeds_removed"), 0);
    ck_assert_int_ge(
        100 * number_of(expect_json(0, "fuzz pmfs --jobs 1 --runs 1 --corpus c"), "fuzzing.blocks"),
        99 * number_of(resumed, "fuzzing.blocks"));
    expect(0, "test -f c/mine.seed -a -f c/notes.txt");
    /* Seeds name calls and choices, not addresses, so another port runs them too. */
    ck_assert_uint_eq(
        size_of(expect_json(0, "fuzz " TINY " --jobs 1 --runs 1 --corpus c"), "findings"), 0);
}

START_TEST(a_failing_seed_fails_again_on_resuming)
{
    expect(1, "sundew fuzz nova --bug flytrap-7 --jobs 1 --runs 20000 --first --corpus c");
    expect(1, "sundew fuzz nova --bug flytrap-7 --jobs 1 --runs 1 --corpus c");
    expect(0, "sundew fuzz nova --jobs 1 --runs 1 --corpus c");
}

START_TEST(a_killed_fuzzer_leaves_a_corpus_that_loads)
{
    expect(
        0,
        "sundew fuzz nova --corpus c & until ls c/*.seed; do sleep 0.1; done; sleep 0.3; kill -9 $!; wait; true");
    assert_lacks(expect(0, "sundew fuzz nova --runs 1 --corpus c --json").out, "damaged-seed");
}

START_TEST(damaged_seeds_are_skipped_with_a_warning)
{
    static const char *const seeds[][2] = {
        {"", "it holds no call"},
        {"# sundew seed 1\ncreat /a\n", "cut short"},
        {"# sundew seed 2\ncreat /a\n# end\n", "version '2'"},
        {"# sundew seed 1\ncreat <b>\n# end\n", "x.seed:2: paths are absolute"},
        {"creat /a\ncrash 1 3-2\n", "x.seed:2: crash takes"}};
    expect(0, "mkdir c && cp $SOURCE/tests/traces/version-1/image.seed c");
    write_text("c/x.seed", seeds[_i][0]);
    json_t *report = expect_json(0, "fuzz nova --runs 1 --feedback none --corpus c");
    assert_contains(text_of(report, "warnings.0.summary"), seeds[_i][1]);
    ck_assert_int_eq(number_of(report, "fuzzing.seeds"), 1);
    assert_lacks(read_text("sundew-out/index.html"), "<b>'");
}

/* Whatever a pinned line lists, the state is one that the model allows, and so passes. */
START_TEST(pinned_crashes_are_legal_states)
{
    static const char *const ports[] = {"nova", "nova --model eadr", "winefs", "ext4"};
    uint64_t seed = 1;
    for (int i = 0; i < 150; i++) {
        uint32_t first = random_below(&seed, 12);
        write_text(
            formatted("%d.w", i),
            formatted("creat /a\nwrite /a 0 5000\nrename /a /b\n%scrash %u %u-%u,%u\ncreat /c\n",
                      _i == 3 ? "sync\n" : "", random_below(&seed, _i == 3 ? 12 : 90), first,
                      first + random_below(&seed, 9), random_below(&seed, 200)));
    }
    expect(0, "sundew check %s --workload *.w", ports[_i]);
}

START_TEST(bad_usage_is_refused)
{
    assert_contains(expect(2, "sundew fuzz nova --minimize").err, "--corpus");
    assert_contains(expect(2, "sundew fuzz nova --minimize --corpus c").err, "holds no seed");
    assert_contains(expect(2, "touch f && sundew fuzz nova --corpus f").err, "f: cannot create");
    assert_contains(expect(2, "sundew fuzz nova --feedback ful").err, "did you mean");
    assert_contains(expect(2, "sundew fuzz $PORTS/random.so").err, "a unit");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_finds_and_shrinks_what_ace_misses, 0, SD_COUNT(beyond_ace));
    tcase_add_test(tests, it_reaches_the_collector_at_the_real_page_size);
    tcase_add_test(tests, one_job_repeats_exactly);
    tcase_add_test(tests, it_repeats_also_when_runs_fail);
    tcase_add_test(tests, a_failure_before_the_first_call_is_found);
    tcase_add_loop_test(tests, a_limit_of_sundews_hides_no_first_finding, 0, 2);
    tcase_add_test(tests, a_limit_met_in_recovery_hides_no_later_finding);
    tcase_add_test(tests, stopping_at_an_accepted_finding_is_no_pass);
    tcase_add_test(tests, a_seed_that_cannot_run_is_counted);
    tcase_add_test(tests, seeds_hold_crash_images_and_options_and_are_workloads);
    tcase_add_test(tests, a_corpus_resumes_and_minimizes_without_losing_coverage);
    tcase_add_test(tests, a_failing_seed_fails_again_on_resuming);
    tcase_add_test(tests, a_killed_fuzzer_leaves_a_corpus_that_loads);
    tcase_add_loop_test(tests, damaged_seeds_are_skipped_with_a_warning, 0, 5);
    tcase_add_loop_test(tests, pinned_crashes_are_legal_states, 0, 4);
    tcase_add_test(tests, bad_usage_is_refused);
}
