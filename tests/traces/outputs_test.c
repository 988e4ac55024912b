/* Users' names stay text in every output, and nothing of theirs is lost. */
#include "tests/support/program.h"

#include "subjects/subjects.h"
#include "traces/trace.h"

#define ODD_NAME "/<script>a&b\\\\N\\\"'\\xff]]>"

static json_t *find_with_odd_name(const char *flags)
{
    write_text("w", "creat \"" ODD_NAME "\"\nrename \"" ODD_NAME "\" \"/é x\"\n");
    return expect_json(1, "check nova --bug flytrap-4 --workload w %s", flags);
}

START_TEST(names_stay_text)
{
    json_t *report = find_with_odd_name("--junit reports/j.xml");
    ck_assert_str_eq(text_of(report, "findings.0.workload.0"), "creat \"" ODD_NAME "\"");
    const char *trace = text_of(report, "findings.0.trace");
    expect(0, "xmllint --nonet --noout --schema $SOURCE/traces/trace.xsd %s", trace);
    const char *words =
        expect(0, "xmllint --nonet --xpath 'string(/)' %s", text_of(report, "findings.0.picture"))
            .out;
    assert_contains(words, "creat \"" ODD_NAME "\"");
    assert_contains(expect(0, "xmllint --xpath 'string(//failure/@message)' reports/j.xml").out,
                    "<script>");
    expect(1, "sundew replay %s --trust", trace);
}

START_TEST(a_trace_reads_back_whole)
{
    struct sd_finding finding;
    struct sd_text text = {0};
    const char *trace = text_of(find_with_odd_name("--crashes 2 --tear byte"), "findings.0.trace");
    assert_ok(sd_trace_read(trace, sd_profiles, &test_arena, &finding, &test_error));
    sd_trace_write(&text, &finding);
    ck_assert(strcmp(sd_text_finish(&text, &test_arena), read_text(trace)) == 0);
}

START_TEST(files_of_each_format_version_still_open)
{
    expect(1, "sundew replay $SOURCE/tests/traces/version-1/trace.xml");
    expect(0, "sundew draw $SOURCE/tests/traces/version-1/trace.xml old.svg");
    expect(
        0,
        "sundew check " TINY
        " --bounds %s --seq 2 --bug rename_in_two_steps --baseline $SOURCE/tests/traces/version-1/baseline.xml",
        tiny_bounds());
}

START_TEST(draw_needs_no_port)
{
    static const char *const formats[][2] = {
        {"svg", "<svg"}, {"png", "PNG"}, {"pdf", "%PDF"}, {"dot", "digraph"}};
    expect(1, "cp " TINY " gone.so && sundew check gone.so --bounds %s --bug name_unfenced --first",
           tiny_bounds());
    expect(
        0,
        "rm gone.so && sundew draw sundew-out/creat-1.xml p.%s && head -c 400 p.%s | grep -aq '%s'",
        formats[_i][0], formats[_i][0], formats[_i][1]);
    assert_contains(expect(2, "sundew replay sundew-out/creat-1.xml --trust").err, "gone.so");
    if (strcmp(formats[_i][0], "dot") == 0)
        assert_contains(expect(0, "dot -Tsvg p.dot").out, "LOST");
}

START_TEST(only_sundews_own_files_are_replaced)
{
    expect(
        0,
        "mkdir sundew-out && cd sundew-out && for f in rename-1.svg index.html coverage.info notes; do echo mine >$f; done");
    for (int run = 0; run < 2; run++)
        ck_assert_str_eq(text_of(find_with_odd_name(""), "findings.0.trace"),
                         "sundew-out/rename-2.xml");
    ck_assert_str_eq(
        expect(
            0,
            "cd sundew-out && cat rename-1.svg index.html coverage.info notes | uniq && ls -A | wc -l")
            .out,
        "mine\n9\n");
}

START_TEST(coverage_tells_reached_from_unreached)
{
    write_text("w", "creat /a\n");
    expect(0, "sundew check " TINY " --workload w");
    const char *lcov = read_text("sundew-out/coverage.info");
    assert_contains(lcov, "/tests/ports/tiny.c\n");
    assert_contains(
        lcov,
        formatted("DA:%s,1\n", strchr(line_with("tests/ports/tiny.c", "at publish"), ':') + 1));
    assert_contains(
        lcov,
        formatted("DA:%s,0\n", strchr(line_with("tests/ports/tiny.c", "at early name"), ':') + 1));
}

START_TEST(junit_tells_an_unfinished_run_from_a_clean_one)
{
    const char *counts =
        "xmllint --xpath 'concat(//testsuite/@tests, //testsuite/@failures, //testsuite/@errors)' j.xml";
    assert_contains(expect(0, "sundew check nova --junit j.xml >out && %s", counts).out, "100");
    assert_contains(
        expect(0, "! sundew check nova --seq 5 --time 0.1 --junit j.xml >out && %s", counts).out,
        "101");
    assert_contains(
        expect(0, "! sundew check nova --bug flytrap-4 --first --junit j.xml >out && %s", counts)
            .out,
        "210");
}

START_TEST(a_terminal_gets_progress_and_colour)
{
    const char *command =
        "TERM=xterm script -qec 'sundew check nova --seq 5 --time 0.5' typescript";
    const char *text = expect(3, "NO_COLOR= %s", command).out;
    assert_contains(text, " workloads, 0 failing");
    assert_contains(text, "\033[1;33mincomplete");
    assert_lacks(expect(3, "NO_COLOR=1 %s", command).out, "\033[1");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, names_stay_text);
    tcase_add_test(tests, a_trace_reads_back_whole);
    tcase_add_test(tests, files_of_each_format_version_still_open);
    tcase_add_loop_test(tests, draw_needs_no_port, 0, 4);
    tcase_add_test(tests, only_sundews_own_files_are_replaced);
    tcase_add_test(tests, coverage_tells_reached_from_unreached);
    tcase_add_test(tests, junit_tells_an_unfinished_run_from_a_clean_one);
    tcase_add_test(tests, a_terminal_gets_progress_and_colour);
}
