/* What a compiled port's stores, threads and library calls are judged to be. */
#include "tests/support/program.h"

static json_t *build_units(const char *name, const char *flags)
{
    expect(0, "sundew cc -w -I. %s $SOURCE/tests/ports/compiled/%s.c -o port.so", flags, name);
    json_t *units = member(expect_json(0, "list ./port.so"), "units");
    ck_assert_uint_gt(json_array_size(units), 0);
    return units;
}

static json_t *check_unit(int exit_code, const char *unit)
{
    return expect_json(exit_code, "check ./port.so --jobs 1 --preemptions 1 --unit %s", unit);
}

static void assert_clean(const char *unit)
{
    json_t *report = check_unit(0, unit);
    ck_assert_msg(strcmp(text_of(report, "verdict"), "clean") == 0, "%s is not clean", unit);
    assert_lacks(json_of(report, "warnings"), "race");
}

/* Every unit of the port is clean, or has a finding with these words. */
static const struct {
    const char *port;
    const char *flags;
    const char *finding;
} builds[] = {
    {"operands", "-O0", "record->value == 42"},
    {"operands", "-O2", "record->value == 42"},
    {"operands", "-O0 -DFIXED", NULL},
    {"operands", "-O2 -DFIXED", NULL},
    {"shipped", "-O2", "record->value == 42"},
    {"shipped", "-O2 -DFIXED", NULL},
    {"shipped", "-O2 -O0", NULL},
    {"unhooked", "-O0", "outside any heap block"},
    {"unhooked", "-O2", "outside any heap block"},
    {"unhooked", "-O0 -DFIXED", NULL},
    {"unhooked", "-O2 -DFIXED", NULL},
    {"posix", "-O0", NULL},
    {"posix", "-O2", NULL},
};

START_TEST(each_unit_gets_the_verdict_of_its_build)
{
    json_t *units = build_units(builds[_i].port, builds[_i].flags);
    for (size_t i = 0; i < json_array_size(units); i++) {
        const char *unit = json_string_value(json_array_get(units, i));
        if (builds[_i].finding)
            assert_contains(text_of(check_unit(1, unit), "findings.0.summary"), builds[_i].finding);
        else
            assert_clean(unit);
    }
}

START_TEST(misused_threads_are_found)
{
    static const char *const kinds[][2] = {
        {"free_after_broadcast", "deadlock"}, {"free_after_barrier", "memory"},
        {"early_signal", "deadlock"},         {"spurious_wake", "fault"},
        {"atomic_operators", "race"},         {"atomic_loop", "race"}};
    build_units("posix", "-O2 -DBROKEN");
    for (size_t i = 0; i < SD_COUNT(kinds); i++)
        assert_contains(json_of(check_unit(1, kinds[i][0]), "findings"),
                        formatted("\"%s\"", kinds[i][1]));
}

START_TEST(printf_formats_as_the_c_library_does)
{
    expect(0, "clang -w $SOURCE/tests/ports/compiled/printing.c -o native && ./native >expected.h");
    build_units("printing", "");
    assert_clean("printing");
}

START_TEST(what_sundew_lacks_is_no_finding)
{
    static const char *const limits[][2] = {{"large_block", "256 MiB of heap"},
                                            {"large_store", "16 MiB of stores"},
                                            {"many_fences", "1,048,576 stores"},
                                            {"deep_thread", "512 KiB of stack"},
                                            {"wide_field", "printf pads"}};
    build_units("greedy", "");
    for (size_t i = 0; i < SD_COUNT(limits); i++) {
        json_t *report = check_unit(3, limits[i][0]);
        ck_assert_uint_eq(size_of(report, "findings"), 0);
        assert_contains(json_of(report, "notes"), limits[i][1]);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_unit_gets_the_verdict_of_its_build, 0, SD_COUNT(builds));
    tcase_add_test(tests, misused_threads_are_found);
    tcase_add_test(tests, printf_formats_as_the_c_library_does);
    tcase_add_test(tests, what_sundew_lacks_is_no_finding);
}
