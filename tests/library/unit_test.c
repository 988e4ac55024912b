#include "tests/support/program.h"

#include <sundew/check.h>

static void compile_journal(void)
{
    expect(0, "sundew cc $SOURCE/examples/journal/journal.c -o journal.so");
}

START_TEST(one_process_checks_a_unit_many_times)
{
    const char *const bugs[] = {"skips-fence", NULL};
    compile_journal();
    for (unsigned round = 0; round < 4; round++) {
        struct sundew_settings settings = {.crashes = 1 + round / 2,
                                           .bugs = round % 2 ? bugs : NULL};
        struct sundew_result result = sundew_check_unit("journal.so", "payments", &settings);
        ck_assert_msg(result.verdict == (round % 2 ? SUNDEW_VIOLATED : SUNDEW_CLEAN), "%.3000s",
                      result.text);
        assert_contains(result.json, round % 2 ? "add a fence after journal.c:" : "\"clean\"");
        sundew_result_free(&result);
    }
    expect(1, "test -e sundew-out");
}

START_TEST(a_units_finding_replays)
{
    compile_journal();
    struct sundew_result result = sundew_check_unit(
        "./journal.so", NULL,
        &(struct sundew_settings){.bugs = (const char *[]){"skips-fence", NULL}, .out = "out"});
    ck_assert_uint_gt(result.findings, 0);
    sundew_result_free(&result);
    assert_contains(expect(1, "sundew replay out/pay-1.xml --trust").out, "after a crash in pay");
}

/* Without the last flush the payment is still atomic, but may be undone after it has returned. */
START_TEST(recovery_is_told_what_has_returned)
{
    expect(
        0,
        "sed '0,/sundew_persist(&bank->journal_is_valid/{//d}' $SOURCE/examples/journal/journal.c >j.c && sundew cc j.c -o j.so");
    assert_contains(expect(1, "sundew check j.so --first").out, "once pay has returned");
}

START_TEST(flash_tears_in_any_order_unless_words_are_asked_for)
{
    struct sundew_result result = sundew_check_unit(BUILD_ROOT "/tests/flash_order.so", "record",
                                                    &(struct sundew_settings){.tear_words = _i});
    ck_assert_int_eq(result.verdict, _i ? SUNDEW_CLEAN : SUNDEW_VIOLATED);
    sundew_result_free(&result);
}

START_TEST(a_mistake_is_a_result)
{
    static const char *const mistakes[][3] = {
        {"./journal.so", "paymnets", "did you mean 'payments'"},
        {"./absent.so", NULL, "absent.so"},
        {BUILD_ROOT "/tests/tiny.so", NULL, "is a file system"}};
    compile_journal();
    for (size_t i = 0; i < SD_COUNT(mistakes); i++) {
        struct sundew_result result = sundew_check_unit(mistakes[i][0], mistakes[i][1], NULL);
        ck_assert_int_eq(result.verdict, SUNDEW_BAD_INPUT);
        assert_contains(result.text, mistakes[i][2]);
        sundew_result_free(&result);
    }
    assert_contains(expect(2, "sundew check journal.so --seq 2").err, "do not apply");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, one_process_checks_a_unit_many_times);
    tcase_add_test(tests, a_units_finding_replays);
    tcase_add_test(tests, recovery_is_told_what_has_returned);
    tcase_add_loop_test(tests, flash_tears_in_any_order_unless_words_are_asked_for, 0, 2);
    tcase_add_test(tests, a_mistake_is_a_result);
}
