/* A pass means that everything asked for was checked. */
#include "oracle/verdict.h"
#include "tests/support/program.h"

static const char *one_word[] = {"rename"};

static const struct {
    struct sd_report report;
    struct sd_decision decision;
} cases[] = {
    {{.workloads = 1}, {SD_CLEAN, SD_EXIT_PASSED}},
    {{.must_be_exhaustive = true}, {SD_CLEAN, SD_EXIT_PASSED}},
    {{.unfinished = true, .bounded_points = 1}, {SD_INCOMPLETE, SD_EXIT_INCOMPLETE}},
    {{.limits = {one_word, 1, 0}}, {SD_BOUNDED, SD_EXIT_PASSED}},
    {{.limits = {one_word, 1, 0}, .must_be_exhaustive = true}, {SD_BOUNDED, SD_EXIT_INCOMPLETE}},
    {{.bounded_points = 1, .must_be_exhaustive = true}, {SD_BOUNDED, SD_EXIT_INCOMPLETE}},
    {{.lacking = {one_word, 1, 0}}, {SD_CLEAN, SD_EXIT_PASSED}},
    {{.lacking = {one_word, 1, 0}, .must_be_exhaustive = true},
     {SD_INCOMPLETE, SD_EXIT_INCOMPLETE}},
    {{.lacking = {one_word, 1, 0}, .excused = {one_word, 1, 0}, .must_be_exhaustive = true},
     {SD_CLEAN, SD_EXIT_PASSED}},
};

START_TEST(findings_leave_the_other_rules_in_force)
{
    struct sd_report report = cases[_i].report;
    ck_assert_int_eq(sd_decide(&report).verdict, cases[_i].decision.verdict);
    ck_assert_int_eq(sd_decide(&report).exit_code, cases[_i].decision.exit_code);

    struct sd_finding finding = {0};
    report.findings.items = &finding;
    report.findings.count = 1;
    ck_assert_int_eq(sd_decide(&report).verdict, SD_VIOLATED);
    ck_assert_int_eq(sd_decide(&report).exit_code, SD_EXIT_VIOLATED);
    finding.accepted = true;
    ck_assert_int_eq(sd_decide(&report).exit_code, cases[_i].decision.exit_code);
}

START_TEST(exhaustive_fails_on_a_call_that_was_not_named)
{
    expect(
        0,
        "sundew new myfs && sed 's/^    SUNDEW_VFS_CALLS,/& .rename = NULL,/' myfs/myfs.c >p.c && sundew cc -w p.c -o p.so");
    const char *command = "sundew check ./p.so --jobs 1 --exhaustive";
    struct run run = expect(3, "%s --junit j.xml", command);
    assert_contains(run.out, "; 16 were skipped\n");
    assert_contains(run.out, "--lacks rename");
    assert_contains(read_text("j.xml"), "errors=\"1\" skipped=\"1\"");
    assert_contains(read_text("j.xml"), "<skipped message=\"16 of ");
    expect(3, "%s --lacks link", command);
    assert_contains(expect(0, "%s --lacks link,RENAME", command).out, "clean");
    expect(0, "sundew merge sundew-out --exhaustive");
}

START_TEST(junit_cases_have_distinct_names)
{
    expect(1, "sundew check ext4 --bounds ace --bug commit-without-fua --jobs 1 --junit j.xml");
    expect(0, "grep -o '<testcase [^>]* name=\"[^\"]*\"' j.xml | sort | uniq -c >names");
    expect(0, "test $(wc -l <names) -gt 1 && ! grep -v '^ *1 ' names");
}

static const char *const damages[] = {"truncate -s -8 c/failing-1.seed",
                                      "echo 'background none' >c/failing-1.seed"};

START_TEST(a_failing_seed_that_cannot_run_is_no_pass)
{
    expect(0, "mkdir c && echo 'creat /a' >c/mine.seed");
    write_text("c/failing-1.seed", "# sundew seed 1 nova\ncreat /a\nrename /a /b\n# end\n");
    const char *command = "sundew fuzz nova --jobs 1 --corpus c";
    expect(0, "%s --minimize && %s", command, damages[_i]);
    assert_contains(expect(3, "%s --minimize", command).out, "a known failure was not tried again");
    expect(3, "%s --runs 1", command);
}

START_TEST(minimizing_without_a_seed_that_runs_is_no_pass)
{
    expect(0, "mkdir c && echo 'background none' >c/mine.seed");
    assert_contains(expect(3, "sundew fuzz nova --corpus c --minimize").out, "no run was checked");
}

START_TEST(the_verdict_says_when_gone_names_are_sampled)
{
    const char *command =
        "for i in $(seq %d); do echo \"creat /f$i; unlink /f$i\"; done >w && sundew check nova --workload w";
    assert_lacks(expect(0, "%s", formatted(command, 50)).out, "long gone");
    assert_contains(expect(0, "%s", formatted(command, 200)).out, "long gone");
}

START_TEST(an_accepted_failure_that_hides_a_call_is_no_pass)
{
    const char *command = "sundew check nova --jobs 1 --bug root-in-second-bitmap --baseline k.xml";
    expect(0, "%s --update-baseline", command);
    struct run run = expect(3, "%s --bug flytrap-4", command);
    assert_contains(run.out, "keeps from being checked: ");
    assert_contains(strstr(run.out, "keeps from being checked: "), "rename");
}

START_TEST(the_verdict_says_how_a_program_was_written_back)
{
    const char *command = "rm -rf d && mkdir d && seq 9 >d/f && sundew app --jobs 1 --dir d";
    assert_contains(expect(0, "%s -- gzip --synchronous f", command).out, "not in every mix");
    assert_contains(expect(0, "%s --no-amplify -- gzip --synchronous f", command).out,
                    "no commit or writeback");
}

START_TEST(a_fuzzer_drops_a_run_that_outgrows_its_memory)
{
    expect(0,
           "mkdir c && echo 'creat /a' >c/small.seed && (echo 'creat /a'; for i in $(seq 40); do "
           "echo 'write /a 0 57344; background writeback'; done) >c/large.seed");
    const char *command = "fuzz ext4 --corpus c --minimize --memory 20";
    ck_assert_int_eq(number_of(expect_json(0, "%s", command), "workloads_skipped"), 1);
    expect(3, "mv c/large.seed c/failing-1.seed && sundew %s", command);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_fuzzer_drops_a_run_that_outgrows_its_memory);
    tcase_add_test(tests, the_verdict_says_how_a_program_was_written_back);
    tcase_add_test(tests, an_accepted_failure_that_hides_a_call_is_no_pass);
    tcase_add_test(tests, the_verdict_says_when_gone_names_are_sampled);
    tcase_add_loop_test(tests, findings_leave_the_other_rules_in_force, 0, SD_COUNT(cases));
    tcase_add_test(tests, exhaustive_fails_on_a_call_that_was_not_named);
    tcase_add_test(tests, junit_cases_have_distinct_names);
    tcase_add_loop_test(tests, a_failing_seed_that_cannot_run_is_no_pass, 0, SD_COUNT(damages));
    tcase_add_test(tests, minimizing_without_a_seed_that_runs_is_no_pass);
}
