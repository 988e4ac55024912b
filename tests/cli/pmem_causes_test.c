/* `sundew pmem` makes one finding of each cause, and blames nothing else. */
#include "tests/support/program.h"

#define SOURCE "tests/programs/account.c"
#define CHECKED "pmem --jobs 1 --pool pool --check './account {} check'"

static void build(void)
{
    expect(0, "sundew cc --program $SOURCE/" SOURCE " -o account -lpmem");
}

static void clear_pool(void)
{
    expect(0, "rm -f pool && truncate -s 4096 pool");
}

static json_t *check(int exit_code, const char *flags, const char *steps)
{
    clear_pool();
    return expect_json(exit_code, CHECKED " %s -- ./account pool %s", flags, steps);
}

/* The index of the one finding that blames the line. */
static size_t blaming(json_t *report, const char *code)
{
    size_t found = SIZE_MAX;
    for (size_t i = 0; i < size_of(report, "findings"); i++) {
        if (!strstr(json_of(report, formatted("findings.%zu.sources", i)), line_with(SOURCE, code)))
            continue;
        ck_assert_uint_eq(found, SIZE_MAX);
        found = i;
    }
    ck_assert_msg(found != SIZE_MAX, "nothing blames %s", code);
    return found;
}

START_TEST(a_baseline_accepts_one_bug_and_not_the_next)
{
    build();
    check(0, "--baseline known.xml --update-baseline", "opEn");
    check(0, "--baseline known.xml", "opEn");
    json_t *report = check(1, "--baseline known.xml", "open");
    ck_assert_uint_eq(size_of(report, "findings"), 2);
    ck_assert_uint_ne(blaming(report, "name.value = 7"), blaming(report, "balance.value = 100"));
    check(1, "--baseline known.xml", "opEn attach");
    check(1, "--baseline known.xml", "opEn grow");
    ck_assert_str_eq(text_of(check(0, "", "OPEN"), "verdict"), "clean");
}

START_TEST(a_helper_may_have_two_bugs_and_one_fence_two_losses)
{
    build();
    check(0, "--baseline known.xml --update-baseline", "put-name");
    check(0, "--baseline known.xml", "put-name");
    check(1, "--baseline known.xml", "put-balance");
    ck_assert_uint_eq(size_of(check(1, "", "put"), "findings"), 2);
    ck_assert_uint_eq(size_of(check(1, "", "unfenced"), "findings"), 1);
}

START_TEST(each_cause_is_one_finding_and_replays_as_itself)
{
    static const char *const lines[] = {"limit.value += 8", "target.value = 1", "name.value = 7",
                                        "balance.value = 100"};
    build();
    json_t *report = check(1, "", "grow attach grow open grow");
    ck_assert_uint_eq(size_of(report, "findings"), SD_COUNT(lines));
    /* Another build has other keys. */
    expect(0, "sundew cc --program -O1 $SOURCE/" SOURCE " -o account -lpmem");
    for (size_t i = 0; i < SD_COUNT(lines); i++) {
        const char *trace =
            text_of(report, formatted("findings.%zu.trace", blaming(report, lines[i])));
        blaming(expect_json(1, "replay --trust %s", trace), lines[i]);
    }
}

START_TEST(the_fuzzer_looks_behind_a_failing_command)
{
    build();
    write_text("input", "opEn\n");
    expect(0, "mkdir c && printf 'opEn\\nattach\\n' >c/both.seed");
    json_t *report = check(1, "--input input --fuzz --runs 1 --corpus c", "");
    blaming(report, "name.value = 7");
    blaming(report, "target.value = 1");
}

START_TEST(a_hang_hides_no_later_bug)
{
    build();
    clear_pool();
    json_t *report = expect_json(
        1, "pmem --pool pool --check './account {} follow check' -- ./account pool attach grow");
    assert_contains(json_of(report, "findings"), "hangs");
    blaming(report, "limit.value += 8");
}

START_TEST(a_check_that_fails_before_the_run_blames_no_store)
{
    static const char *const checks[] = {"./account {} done </dev/null",
                                         "./account {} done || exit 1",
                                         "bash -c \"./account {} done; exit\""};
    build();
    write_text("input", "fill\nOPEN\n");
    for (size_t i = 0; i < SD_COUNT(checks); i++) {
        clear_pool();
        json_t *report =
            expect_json(1, "pmem --jobs 1 --budget 4 --pool pool --check '%s' %s", checks[i],
                        i ? "-- ./account pool OPEN" : "--input input -- ./account pool");
        ck_assert_uint_eq(size_of(report, "findings"), 1);
        assert_lacks(json_of(report, "findings.0.sources"), line_with(SOURCE, "name.value = 7"));
        assert_contains(text_of(report, "findings.0.summary"), "as it was before the run");
        assert_contains(text_of(report, "findings.0.summary"), "Assertion");
        expect(1, "sundew replay --trust %s", text_of(report, "findings.0.trace"));
    }
}

START_TEST(an_unlogged_store_is_named_only_if_it_matters)
{
    const char *source = "tests/programs/unlogged.c";
    expect(0, "sundew cc --program $SOURCE/%s -o unlogged -lpmemobj && ./unlogged blank create",
           source);
    for (int matters = 0; matters < 2; matters++) {
        expect(0, "cp blank pool");
        json_t *report = expect_json(
            1,
            "pmem --jobs 1 --budget 8 --pool pool --check './unlogged {} check' -- ./unlogged pool %s",
            matters ? "lost" : "early");
        assert_lacks(json_of(report, "findings"), line_with(source, "The bystander."));
        if (matters)
            assert_contains(json_of(report, "findings.0.sources"),
                            line_with(source, "Never added."));
    }
}

/* Following is given up where it prunes nothing, but not before each line has been lost once. */
START_TEST(reads_are_still_pruned_after_fruitless_states)
{
    build();
    for (int prunes = 0; prunes < 2; prunes++) {
        clear_pool();
        json_t *report = expect_json(
            0, "pmem --budget 140 --pool pool --check './account {} %s' -- ./account pool fill",
            prunes ? "scan-if-filled" : "scan");
        ck_assert_str_eq(text_of(report, "verdict"), prunes ? "clean" : "bounded");
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_baseline_accepts_one_bug_and_not_the_next);
    tcase_add_test(tests, a_helper_may_have_two_bugs_and_one_fence_two_losses);
    tcase_add_test(tests, each_cause_is_one_finding_and_replays_as_itself);
    tcase_add_test(tests, the_fuzzer_looks_behind_a_failing_command);
    tcase_add_test(tests, a_hang_hides_no_later_bug);
    tcase_add_test(tests, a_check_that_fails_before_the_run_blames_no_store);
    tcase_add_test(tests, an_unlogged_store_is_named_only_if_it_matters);
    tcase_add_test(tests, reads_are_still_pruned_after_fruitless_states);
}
