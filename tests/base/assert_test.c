/* A failed assertion is Sundew's own fault, wherever it happens. mistakes.c provides them. */
#include "base/assert.h"
#include "tests/support/program.h"

#include <sundew/check.h>

#define MUTEX "$PORTS/primitives.so --unit mutex"
#define WORKLOAD TINY " --workload w"
#define IN_ROLLBACK "sim/machine/memory.c:"
#define IN_MISTAKES "tests/base/mistakes.c:"

static const struct {
    const char *mistake;
    const char *command;
    const char *place;
} cases[] = {
    {"parent", "check " WORKLOAD, IN_ROLLBACK},
    {"worker", "check " WORKLOAD, IN_ROLLBACK},
    {"worker", "check " TINY " --bounds tiny.xml --jobs 2 --json", IN_ROLLBACK},
    {"worker", "fuzz " TINY " --time 60 --jobs 1", IN_ROLLBACK},
    {"hook", "check " WORKLOAD, IN_MISTAKES},
    {"hook", "fuzz " TINY " --time 60 --jobs 1", IN_MISTAKES},
    {"stack", "check " WORKLOAD, IN_MISTAKES},
    {"scheduler", "check " MUTEX, IN_MISTAKES},
    {"scheduler", "check " MUTEX " --bug racy", IN_MISTAKES},
};

static void assert_is_own_fault(const char *text, const char *place)
{
    ck_assert_msg(sd_starts_with(text, "error: internal error at "), "%s", text);
    assert_contains(text, place);
    assert_contains(text, "a fault in Sundew");
    ck_assert_msg(strchr(text, '\n')[1] == '\0', "more than one line: %s", text);
}

START_TEST(the_program_reports_its_own_fault)
{
    write_text("w", "creat /a\n");
    tiny_bounds();
    struct run run =
        expect(3, "MISTAKE=%s $PORTS/mistaken-sundew %s", cases[_i].mistake, cases[_i].command);
    assert_is_own_fault(run.err, cases[_i].place);
    ck_assert_str_eq(run.out, "");
    expect(1, "ls sundew-out | grep -E '[.](xml|svg)$'");
}

START_TEST(only_the_sanitized_build_evaluates_a_costly_assertion)
{
    write_text("w", "creat /a\n");
    expect(SD_SANITIZED ? 3 : 0, "MISTAKE=costly $PORTS/mistaken-sundew check " WORKLOAD);
}

START_TEST(the_library_returns_its_own_fault_and_goes_on)
{
    static const char *const mistakes[][2] = {
        {"worker", IN_ROLLBACK}, {"hook", IN_MISTAKES}, {"scheduler", IN_MISTAKES}};
    setenv("MISTAKE", mistakes[_i][0], 1);
    struct sundew_result result =
        sundew_check_unit(BUILD_ROOT "/tests/primitives.so", "mutex", NULL);
    ck_assert_int_eq(result.verdict, SUNDEW_INCOMPLETE);
    ck_assert_uint_eq(result.findings, 0);
    assert_is_own_fault(result.text, mistakes[_i][1]);
    sundew_result_free(&result);

    unsetenv("MISTAKE");
    result = sundew_check_unit(BUILD_ROOT "/tests/primitives.so", "mutex", NULL);
    ck_assert_int_eq(result.verdict, SUNDEW_CLEAN);
    sundew_result_free(&result);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_program_reports_its_own_fault, 0, SD_COUNT(cases));
    tcase_add_test(tests, only_the_sanitized_build_evaluates_a_costly_assertion);
    tcase_add_loop_test(tests, the_library_returns_its_own_fault_and_goes_on, 0, 3);
}
