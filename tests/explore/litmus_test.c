#include "tests/support/program.h"

START_TEST(every_case_matches)
{
    struct sd_words names = {0};
    size_t checked = 0;
    sd_list_folder(SOURCE_ROOT "/tests/litmus", ".litmus", &test_arena, &names);
    SD_EACH(name, names) {
        const char *stem = formatted(SOURCE_ROOT "/tests/litmus/%s", *name);
        const char *flags = _i % 2 ? "--strategy brute" : "";
        const char *found = expect(0, "sundew litmus '%s.litmus' --model %s %s", stem,
                                   _i / 2 ? "eadr" : "x86", flags)
                                .out;
        ck_assert_msg(
            strcmp(found, read_text(formatted("%s.%s", stem, _i / 2 ? "eadr" : "expected"))) == 0,
            "%s gives\n%s", *name, found);
        checked++;
    }
    ck_assert_uint_eq(checked, 38);
    free(names.items);
}

static const char *const mistakes[][2] = {
    {"thread\nstroe x 1\n", "t:2: unknown statement 'stroe'; did you mean 'store'"},
    {"thread\nstore x 01\n", "t:2: '01' is not a value"},
    {"thread\nstore x 18446744073709551616\n", "is not a value"},
    {"thread\nstore X 1\n", "t:2: 'X' is not a name"},
    {"thread\nclwb\n", "t:2: clwb takes 1 argument"},
    {"store x 1\n", "t:1: an instruction must follow a thread"},
    {"line a b c d e f g h i\n", "1 to 8 variables"},
    {"line a\nline a\n", "t:2: 'a' is placed twice"},
    {"thread\nline a\n", "t:2: line statements come before"},
    {"thread\nif r == 0 if r == 0 sfence\n", "t:2: guards do not nest"},
    {"thread\nsfence\n", "needs a thread and a variable"},
};

START_TEST(a_mistake_is_named_with_its_line)
{
    write_text("t", mistakes[_i][0]);
    assert_contains(expect(2, "sundew litmus t").err, mistakes[_i][1]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_case_matches, 0, 4);
    tcase_add_loop_test(tests, a_mistake_is_named_with_its_line, 0, SD_COUNT(mistakes));
}
