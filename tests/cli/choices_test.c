/* Units whose operations take arguments. */
#include "tests/support/program.h"

#define BANK "$PORTS/choices.so --jobs 1"

START_TEST(every_sequence_runs)
{
    static const struct {
        const char *flags;
        int workloads;
    } runs[] = {{"--seq 1 --crashes 2", 6}, {"", 36}, {"--seq 3 --option resumes=no", 216}};
    json_t *report = expect_json(0, "check " BANK " %s", runs[_i].flags);
    ck_assert_str_eq(text_of(report, "verdict"), "clean");
    ck_assert_int_eq(number_of(report, "workloads"), runs[_i].workloads);
}

START_TEST(a_bug_of_one_argument_is_found_and_replayed)
{
    json_t *report = expect_json(1, "check " BANK " --bug large --option resumes=no");
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    ck_assert_str_eq(json_of(report, "findings.0.workload"), "[\"run pay 2,500\"]");
    expect(1, "sundew replay %s --trust", text_of(report, "findings.0.trace"));
}

START_TEST(a_longer_sequence_or_the_fuzzer_finds_more)
{
    expect(0, "sundew check " BANK " --bug third --option resumes=no");
    json_t *report = expect_json(1, "%s " BANK " --bug third --option resumes=no --first",
                                 _i ? "fuzz --runs 20000" : "check --seq 3");
    ck_assert_str_eq(text_of(report, "findings.0.workload.1"), "run deposit large");
}

START_TEST(calls_run_on_what_a_recovery_leaves)
{
    assert_contains(expect(1, "sundew check " BANK " --bug count --first").out,
                    "runs after recovery");
    expect(0, "sundew check " BANK " --bug count --option resumes=no");
    write_text("w", "run pay 1,-1\r\ncrash\r\nRUN Deposit LARGE\r\n");
    expect(0, "sundew check " BANK " --workload w");
    expect(0, "sundew check " BANK " --workload w --option resumes=no");
    expect(0, "sundew fuzz " BANK " --runs 100");
}

/* Two lines fill an object, which is published unflushed. Recovery needs one field or the other. */
START_TEST(stores_that_one_flush_would_cover_are_one_finding)
{
    write_text("fill.c",
               "#include <sundew/sundew.h>\n#include <assert.h>\n"
               "static void fill(long *object) {\n"
               "object[0] = 1;\n"
               "object[SECOND] = 1; }\n"
               "static void publish(void *device, size_t size, const long *arguments) {\n"
               "long *words = device; fill(words + 8);\n"
               "words[0] = 1 + arguments[0]; sundew_persist(words, 8); }\n"
               "static void recover(void *device, size_t size, size_t started, size_t returned) {\n"
               "long *words = device; assert(words[0] != 1 || words[8]);\n"
               "assert(words[0] != 2 || words[8 + SECOND]); }\n"
               "SUNDEW_UNIT(object) = {2, .device_size = 256, .recover = recover,\n"
               ".choices = SUNDEW_CHOICES({\"publish\", publish, {\"0..1\"}})};\n");
    expect(0, "sundew cc -DSECOND=%d fill.c -o fill.so", _i ? 8 : 1);
    ck_assert_uint_eq(size_of(expect_json(1, "check ./fill.so --seq 1"), "findings"), _i ? 2 : 1);
}

START_TEST(a_bad_line_is_refused)
{
    static const char *const lines[][2] = {
        {"run pya 1,500", "did you mean 'pay'"},
        {"run pay 3,500", "w:1: argument 1 of pay is one of 1..2"},
        {"run pay 1", "takes 2 arguments"},
        {"run pay 1 500", "ARGUMENT,ARGUMENT"},
        {"run deposit 0", "small|large"},
        {"remount", "a unit has no call remount"}};
    for (size_t i = 0; i < SD_COUNT(lines); i++) {
        write_text("w", lines[i][0]);
        assert_contains(expect(2, "sundew check " BANK " --workload w").err, lines[i][1]);
    }
}

START_TEST(a_bad_set_is_refused)
{
    static const char *const sets[][2] = {{"\"1|x\"", "choice f: 'x' does not belong"},
                                          {"\"3..1\"", "'3..1' does not belong"},
                                          {"\"\"", "'' does not belong"},
                                          {"\"0..9223372036854775807\"", "limited to 10000"},
                                          {"\"1..200\", \"1..200\"", "limited to 10000"},
                                          {"0, \"1\"", "no gap"}};
    struct sd_text source = {0};
    sd_text_add(&source,
                "#include <sundew/unit.h>\nstatic void f() {}\n"
                "SUNDEW_UNIT(a) = {2, .recover = f, .choices = SUNDEW_CHOICES({\"f\", f})};\n");
    for (size_t i = 0; i < SD_COUNT(sets); i++)
        sd_text_add(&source,
                    "SUNDEW_UNIT(u%zu) = {2, .device_size = 64, .recover = f, "
                    ".choices = SUNDEW_CHOICES({\"f\", f, {%s}})};\n",
                    i, sets[i][0]);
    write_text("bad.c", sd_text_finish(&source, &test_arena));
    expect(0, "sundew cc -w bad.c -o bad.so");
    for (size_t i = 0; i < SD_COUNT(sets); i++)
        assert_contains(expect(2, "sundew check ./bad.so --unit u%zu", i).err, sets[i][1]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_sequence_runs, 0, 3);
    tcase_add_test(tests, a_bug_of_one_argument_is_found_and_replayed);
    tcase_add_loop_test(tests, a_longer_sequence_or_the_fuzzer_finds_more, 0, 2);
    tcase_add_test(tests, calls_run_on_what_a_recovery_leaves);
    tcase_add_loop_test(tests, stores_that_one_flush_would_cover_are_one_finding, 0, 2);
    tcase_add_test(tests, a_bad_line_is_refused);
    tcase_add_test(tests, a_bad_set_is_refused);
}
