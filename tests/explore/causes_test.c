/* Two causes are two findings, each with its own help. */
#include "tests/support/program.h"

#define PAIRS "check $PORTS/pairs.so --jobs 1 --unit "

static void compile(const char *flags, const char *name)
{
    expect(0, "sundew cc %s $SOURCE/tests/ports/causes/%s -o port.so", flags, name);
}

static const char *line_of(const char *name, const char *part)
{
    return line_with(formatted("tests/ports/causes/%s", name), part);
}

static size_t count_accepted(json_t *report)
{
    size_t count = 0;
    for (size_t i = 0; i < size_of(report, "findings"); i++)
        count += json_is_true(member(report, formatted("findings.%zu.accepted", i)));
    return count;
}

START_TEST(a_second_unflushed_store_is_a_new_finding)
{
    compile("-DONE_BUG", "account.c");
    expect(0, "sundew check ./port.so --baseline known.xml --update-baseline");
    compile("", "account.c");
    json_t *report = expect_json(1, "check ./port.so --baseline known.xml");
    ck_assert_uint_eq(size_of(report, "findings"), 2);
    ck_assert_uint_eq(count_accepted(report), 1);
    const char *balance = line_of("account.c", "balance = 100");
    ck_assert_str_eq(text_of(report, "findings.1.sources.0"), balance);

    /* Its trace selects it, though the other failure looks the same. */
    report = expect_json(1, "replay %s --target ./port.so", text_of(report, "findings.1.trace"));
    ck_assert_str_eq(text_of(report, "findings.0.sources.0"), balance);
    compile("-DFIXED", "account.c");
    expect(0, "sundew check ./port.so");
}

static const char *const pairs[] = {"one_function", "two_functions", "helper", "many_failures",
                                    "lasting",      "order",         "fences", "disk"};

START_TEST(a_baseline_accepts_one_bug_of_a_pair)
{
    static const char *const bugs[] = {"first", "second"};
    const char *check = formatted(PAIRS "%s", pairs[_i]);
    ck_assert_str_eq(text_of(expect_json(0, "%s", check), "verdict"), "clean");
    for (size_t own = 0; own < 2; own++) {
        const char *known = formatted("%s --baseline %s.xml", check, bugs[own]);
        json_t *report = expect_json(0, "%s --bug %s --update-baseline", known, bugs[own]);
        ck_assert_uint_eq(size_of(report, "findings"), 1);
        expect(0, "sundew %s --bug %s", known, bugs[own]);
        expect(1, "sundew %s --bug %s", known, bugs[!own]);
        report = expect_json(1, "%s --bug first --bug second %s", known, own ? "" : "--first");
        ck_assert_uint_eq(size_of(report, "findings"), 2);
        ck_assert_uint_eq(count_accepted(report), 1);
    }
}

START_TEST(inlining_merges_no_bugs)
{
    static const char *const units[] = {"helper", "disk"};
    expect(0, "sundew cc -O2 $SOURCE/tests/ports/pairs.c -o port.so");
    for (size_t i = 0; i < SD_COUNT(units); i++) {
        const char *known =
            formatted("check ./port.so --unit %s --baseline %s.xml", units[i], units[i]);
        expect(0, "sundew %s --bug first --update-baseline", known);
        expect(0, "sundew %s --bug first", known);
        expect(1, "sundew %s --bug second", known);
        json_t *report = expect_json(1, "%s --bug first --bug second", known);
        ck_assert_uint_eq(size_of(report, "findings"), 2);
        ck_assert_uint_eq(count_accepted(report), 1);
    }
}

/* No flush would end the first failure, so the later operation is checked only in part. */
START_TEST(what_an_accepted_failure_hides_does_not_pass)
{
    const char *check = PAIRS "lasting_logic --baseline known.xml --bug first";
    ck_assert_uint_eq(count_accepted(expect_json(0, "%s --update-baseline", check)), 1);
    assert_contains(expect(3, "sundew %s", check).out, "keeps from being checked");
    ck_assert_uint_eq(size_of(expect_json(1, "%s --bug second", check), "findings"), 2);
}

START_TEST(a_second_race_in_one_schedule_is_a_new_finding)
{
    const char *check = "check $PORTS/races.so --jobs 1 --baseline known.xml";
    expect(0, "sundew check $PORTS/races.so");
    expect(0, "sundew %s --bug first --update-baseline && sundew %s --bug first", check, check);
    json_t *report = expect_json(1, "%s --bug first --bug second", check);
    ck_assert_uint_eq(size_of(report, "findings"), 2);
    ck_assert_uint_eq(count_accepted(report), 1);
}

/* No rename can be checked until the failure in creat is passed. */
START_TEST(a_bug_behind_a_lasting_one_is_found)
{
    static const char *const commands[] = {"check --bounds ace", "fuzz --runs 20 --seed 1"};
    const char *run =
        formatted("%s nova --jobs 1 --bug inode-not-flushed --baseline known.xml", commands[_i]);
    expect(0, "sundew %s --update-baseline && sundew %s", run, run);
    assert_contains(expect(1, "sundew %s --bug rename-removes-in-place", run).out,
                    "violation[atomicity]: after a crash in rename");
}

START_TEST(help_is_judged_on_its_own_finding)
{
    compile(_i ? "-DLOGIC" : "", "two-cures.c");
    json_t *report = expect_json(1, "check ./port.so");
    ck_assert_uint_eq(size_of(report, "findings"), 2);
    assert_contains(text_of(report, "findings.0.suggestion"), _i ? "logic bug" : "flush and fence");
    assert_contains(text_of(report, "findings.1.suggestion"),
                    formatted("flush and fence what is stored at %s;",
                              line_of("two-cures.c", "table->name = 42")));
}

START_TEST(a_missing_flush_and_a_logic_bug_of_one_store_are_two_findings)
{
    compile("", "one-line.c");
    json_t *report = expect_json(1, "check ./port.so --seq 1");
    ck_assert_uint_eq(size_of(report, "findings"), 2);
    assert_contains(json_of(report, "findings"), "flush and fence what is stored");
    assert_contains(json_of(report, "findings"), "it is a logic bug");
}

START_TEST(an_accepted_missing_flush_hides_no_logic_bug_of_its_store)
{
    const char *check = "sundew check ./port.so --baseline known.xml --workload";
    compile("-DONE_CHECK", "one-line.c");
    write_text("short", "run put 1\n");
    write_text("long", "run put 128\n");
    expect(0, "%s short --update-baseline", check);
    expect(0, "%s short", check);
    expect(1, "%s long", check);
    expect(0, "sed 's/ logic-bug=\"no\"//' known.xml > either.xml");
    expect(0, "sundew check ./port.so --baseline either.xml --workload long");
    expect(0, "%s long --update-baseline", check);
    expect(0, "%s long && %s short", check, check);
}

START_TEST(help_names_no_bystander)
{
    compile("", "bystanders.c");
    json_t *report = expect_json(1, "check ./port.so");
    ck_assert_uint_eq(size_of(report, "findings"), 2);
    for (int i = 0; i < 2; i++)
        assert_contains(text_of(report, formatted("findings.%d.suggestion", i)),
                        formatted("flush what is stored at %s;",
                                  line_of("bystanders.c", i ? "key = 5" : "value = 42")));
}

START_TEST(unflushed_fields_are_one_finding_for_each_cache_line)
{
    static const char *const variants[] = {"", "-DHELPER", "-DTORN"};
    bool is_apart = _i % 2;
    compile(formatted("%s %s", variants[_i / 2], is_apart ? "-DAPART" : ""), "fields.c");
    ck_assert_uint_eq(size_of(expect_json(1, "check ./port.so"), "findings"), is_apart ? 2 : 1);
}

START_TEST(one_missing_fence_gets_one_help)
{
    assert_contains(text_of(expect_json(1, PAIRS "fences --bug first"), "findings.0.suggestion"),
                    formatted("add a fence after %s; with that, this workload passes",
                              line_with("tests/ports/pairs.c", "at last flush")));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_second_unflushed_store_is_a_new_finding);
    tcase_add_test(tests, a_missing_flush_and_a_logic_bug_of_one_store_are_two_findings);
    tcase_add_test(tests, an_accepted_missing_flush_hides_no_logic_bug_of_its_store);
    tcase_add_loop_test(tests, a_baseline_accepts_one_bug_of_a_pair, 0, SD_COUNT(pairs));
    tcase_add_test(tests, inlining_merges_no_bugs);
    tcase_add_test(tests, what_an_accepted_failure_hides_does_not_pass);
    tcase_add_test(tests, a_second_race_in_one_schedule_is_a_new_finding);
    tcase_add_loop_test(tests, a_bug_behind_a_lasting_one_is_found, 0, 2);
    tcase_add_loop_test(tests, help_is_judged_on_its_own_finding, 0, 2);
    tcase_add_test(tests, help_names_no_bystander);
    tcase_add_loop_test(tests, unflushed_fields_are_one_finding_for_each_cache_line, 0, 6);
    tcase_add_test(tests, one_missing_fence_gets_one_help);
}
