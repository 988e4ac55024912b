/* The parsers' seeds open, and what once broke a parser is now read or refused. */
#include "tests/support/parsers.h"
#include "tests/support/test.h"

#include <glob.h>

START_TEST(each_kept_input_has_its_outcome)
{
    glob_t files;
    ck_assert_int_eq(
        glob(formatted(SOURCE_ROOT "/tests/parsers/%s/*", parsers[_i].name), 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *file = files.gl_pathv[i];
        enum sd_status status = parsers[_i].read(file, &test_arena, &test_error);
        if (sd_ends_with(file, ".refused"))
            ck_assert_msg(status != SD_OK, "%s is accepted", file);
        else
            assert_ok(status);
    }
    globfree(&files);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_kept_input_has_its_outcome, 0, SD_COUNT(parsers));
}
