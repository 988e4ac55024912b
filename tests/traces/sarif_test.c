/* --sarif puts findings on their lines, in a form that outlasts edits and keeps SARIF's rules. */
#include "tests/support/program.h"

#define RESULT "runs.0.results.0."
#define PLACE RESULT "locations.0.physicalLocation."
#define SOURCE_FILE "src/t é#[1].c"
#define CHECK "check ./port.so --jobs 1 --workload w --sarif out/r.sarif "

/* Makes the test's folder a repository. */
static void prepare(const char *workload)
{
    expect(0, "mkdir .git src && cp $SOURCE/tests/ports/tiny.c '" SOURCE_FILE
              "' && sundew cc src/*.c -o port.so");
    write_text("w", workload);
}

/* What the standard demands beyond its schema, by section. */
static void check_rules(json_t *log)
{
    ck_assert_str_eq(text_of(log, "version"), "2.1.0");
    ck_assert(
        sd_ends_with(text_of(log, "runs.0.originalUriBaseIds.SRCROOT.uri"), "/")); /* 3.14.14 */
    for (size_t i = 0; i < size_of(log, "runs.0.results"); i++) {
        json_t *result = member(log, formatted("runs.0.results.%zu", i));
        const char *rule =
            formatted("runs.0.tool.driver.rules.%d.id", (int)number_of(result, "ruleIndex"));
        ck_assert_str_eq(text_of(log, rule), text_of(result, "ruleId")); /* 3.27.6 */
        ck_assert(json_is_array(member(result, "suppressions")));        /* 3.27.23: all or none */
        ck_assert_int_ge(number_of(result, "locations.0.physicalLocation.region.startLine"), 1);
        const char *message = text_of(result, "message.text");
        for (const char *brace = message; (brace = strpbrk(brace, "{}")); brace += 2)
            ck_assert_int_eq(brace[0], brace[1]); /* 3.11.5 */
        for (const char *link = message; (link = strstr(link, "](")); link++) {
            long id = strtol(link + 2, NULL, 10);
            if (link[-1] != '\\') /* 3.11.6 */
                ck_assert_int_eq(number_of(result, formatted("relatedLocations.%ld.id", id - 1)),
                                 id);
        }
    }
}

static json_t *run_sarif(int exit_code, const char *command)
{
    static json_t *log;
    expect(exit_code, "%s", command);
    json_decref(log);
    log = json_load_file("out/r.sarif", JSON_REJECT_DUPLICATES, NULL);
    ck_assert_ptr_nonnull(log);
    check_rules(log);
    return log;
}

static const char *fingerprint_of(json_t *log)
{
    return formatted("%s", text_of(log, RESULT "partialFingerprints.sundew/v1"));
}

START_TEST(a_finding_lies_on_its_line_wherever_that_moves)
{
    prepare("creat /a\n");
    json_t *log =
        run_sarif(1, "mkdir b && cd b && sundew check ../port.so --jobs 1 --workload ../w "
                     "--bug name_unfenced --sarif ../out/r.sarif");
    ck_assert_str_eq(text_of(log, PLACE "artifactLocation.uri"), "src/t%20%C3%A9%23%5B1%5D.c");
    ck_assert_str_eq(text_of(log, PLACE "artifactLocation.uriBaseId"), "SRCROOT");
    json_int_t line = number_of(log, PLACE "region.startLine");
    ck_assert_str_eq(formatted("tiny.c:%d", (int)line),
                     line_with("tests/ports/tiny.c", "at publish"));
    ck_assert_str_eq(text_of(log, RESULT "level"), "error");
    assert_contains(json_of(log, RESULT "codeFlows"), "lost");
    ck_assert(json_is_true(member(log, "runs.0.invocations.0.executionSuccessful")));
    const char *fingerprint = fingerprint_of(log);

    expect(
        0,
        "mv src lib && sed -i -e '1i\\\\' -e 's/^    /\\t/' lib/*.c && sundew cc lib/*.c -o port.so");
    log = run_sarif(1, "sundew " CHECK "--bug name_unfenced");
    ck_assert_int_eq(number_of(log, PLACE "region.startLine"), line + 1);
    ck_assert_str_eq(fingerprint_of(log), fingerprint);

    write_text("w", "creat /a\nrename /a /b\n");
    ck_assert_str_ne(fingerprint_of(run_sarif(1, "sundew " CHECK "--bug rename_in_two_steps")),
                     fingerprint);
}

START_TEST(an_accepted_finding_is_suppressed)
{
    write_text("w", "creat \"/{0}[a](9)\"\nrename \"/{0}[a](9)\" /b\n");
    const char *check =
        "sundew check nova --bug flytrap-4 --jobs 1 --workload w --sarif out/r.sarif";
    json_t *log = run_sarif(1, check);
    ck_assert_uint_eq(size_of(log, RESULT "suppressions"), 0);
    assert_contains(text_of(log, RESULT "message.text"), "/{{0}}\\[a\\](9)");
    /* The port's source lies elsewhere. */
    ck_assert_str_eq(text_of(log, PLACE "artifactLocation.uri"), "w");
    assert_contains(text_of(log, RESULT "relatedLocations.0.physicalLocation.artifactLocation.uri"),
                    "file:///");
    const char *fingerprint = fingerprint_of(log);

    expect(
        0,
        "%s --baseline k.xml --update-baseline && sed -i -e '/<reason/d' -e 's|<summary|<reason>Known.</reason>&|' k.xml",
        check);
    log = run_sarif(0, formatted("%s --baseline k.xml", check));
    ck_assert_str_eq(text_of(log, RESULT "level"), "note");
    ck_assert_str_eq(text_of(log, RESULT "suppressions.0.kind"), "external");
    ck_assert_str_eq(text_of(log, RESULT "suppressions.0.justification"), "Known.");
    ck_assert_str_eq(fingerprint_of(log), fingerprint);
}

START_TEST(a_finding_without_a_line_lies_on_top_of_its_script)
{
    write_text("save.sh", "echo new >f\n");
    json_t *log = run_sarif(1, "mkdir D && echo old >D/f && sundew app --jobs 1 --fs posix --dir D "
                               "--check 'test -s f' --sarif out/r.sarif -- sh $PWD/save.sh");
    ck_assert_str_eq(text_of(log, PLACE "artifactLocation.uri"), "save.sh");
    ck_assert_int_eq(number_of(log, PLACE "region.startLine"), 1);
    assert_contains(expect(2, "sundew app --dir D --sarif D/r.sarif -- true").err, "--sarif");
}

START_TEST(an_incomplete_run_is_no_pass)
{
    write_text("w", "creat /a\n");
    json_t *log = run_sarif(
        3, "sundew check nova --jobs 1 --workload w --budget 1 --exhaustive --sarif out/r.sarif");
    ck_assert(json_is_false(member(log, "runs.0.invocations.0.executionSuccessful")));
    ck_assert_str_eq(text_of(log, RESULT "ruleId"), "incomplete");
    ck_assert_uint_gt(size_of(log, "runs.0.invocations.0.toolExecutionNotifications"), 0);

    log = run_sarif(0, "sundew check nova --jobs 1 --workload w --sarif out/r.sarif");
    ck_assert_str_eq(text_of(log, "runs.0.properties.verdict"), "clean");
    assert_lacks(json_of(log, "runs.0.results"), "\"error\"");
    assert_contains(expect(2, "sundew check nova --workload w --sarif w").err, "would replace");
    expect(2, "sundew check nova --workload w --sarif same --junit same");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_finding_lies_on_its_line_wherever_that_moves);
    tcase_add_test(tests, an_accepted_finding_is_suppressed);
    tcase_add_test(tests, a_finding_without_a_line_lies_on_top_of_its_script);
    tcase_add_test(tests, an_incomplete_run_is_no_pass);
}
