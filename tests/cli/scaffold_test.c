/* Each kind of `sundew new`, on each device. */
#include "tests/support/program.h"

static const char *const kinds[] = {"fs", "kv", "unit"};

/* Those of a row share their storage, so their projects differ only in which is the default. */
static const char *const devices[][4] = {
    {"eadr", "x86"}, {"block"}, {"nand", "nor-ecc", "nor", "flash"}};

START_TEST(each_scaffold_passes_on_each_device)
{
    const char *kind = kinds[_i % 3];
    const char *const *models = devices[_i / 3];
    expect(
        0,
        "sundew new mine --kind %s --model %s && sundew cc -Wall -Wextra -Wconversion -Werror mine/mine.c -o mine.so",
        kind, models[0]);
    write_text("w", "creat /a; write /a 100 5000; rename /a /b; remount; unlink /b\n");
    for (size_t i = 0; i < SD_COUNT(devices[0]) && models[i]; i++) {
        json_t *report = expect_json(0, "check ./mine.so --jobs 1 %s %s%s",
                                     strcmp(kind, "fs") == 0 ? "--workload w" : "",
                                     i ? "--model " : "", i ? models[i] : "");
        ck_assert_str_eq(text_of(report, "bounds.model"), models[i]);
        ck_assert_str_eq(text_of(report, "verdict"), "clean");
    }
}

START_TEST(an_unknown_kind_writes_nothing)
{
    assert_contains(expect(2, "sundew new mine --kind unti").err, "did you mean 'unit'");
    expect(1, "test -e mine");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_scaffold_passes_on_each_device, 0,
                        SD_COUNT(kinds) * SD_COUNT(devices));
    tcase_add_test(tests, an_unknown_kind_writes_nothing);
}
