/* The suite thorough finds small slips in the logic of the built-in ports, and nothing without
 * them.
 */
#include "tests/support/program.h"

enum {
    SLIP_COUNT = 24
};

/* Writes the slip's file, as changed, to slip.c. */
static void write_changed(json_t *slip)
{
    const char *source = read_text(formatted(SOURCE_ROOT "/fsimpl/%s", text_of(slip, "file")));
    const char *old = text_of(slip, "old");
    const char *place = strstr(source, old);
    ck_assert_msg(place && !strstr(place + 1, old),
                  "%s must hold this once, or slips.json change: %s", text_of(slip, "file"), old);
    write_text("slip.c", formatted("%.*s%s%s", (int)(place - source), source, text_of(slip, "new"),
                                   place + strlen(old)));
}

START_TEST(thorough_finds_the_slip)
{
    json_t *all = json_load_file(SOURCE_ROOT "/tests/fsimpl/slips.json", 0, NULL);
    ck_assert_uint_eq(size_of(all, "mutants"), SLIP_COUNT);
    json_t *slip = member(all, formatted("mutants.%d", _i));
    write_changed(slip);
    expect(0, "$SOURCE/tests/fsimpl/link-slip " BUILD_ROOT " %s %s slip.c slip.so",
           text_of(slip, "port"), text_of(slip, "file"));
    json_t *report = expect_json(1, "check ./slip.so --bounds thorough --first");
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    json_decref(all);
}

static const char *const ports[] = {"nova", "nova-fortis", "pmfs", "winefs", "ext4"};

/* Each takes another shard, since the whole takes minutes. */
START_TEST(thorough_finds_nothing_in_a_port)
{
    json_t *report =
        expect_json(0, "check %s --bounds thorough --shard %d/%zu", ports[_i], _i, SD_COUNT(ports));
    ck_assert_int_eq(number_of(report, "workloads"), number_of(report, "workloads_planned"));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, thorough_finds_the_slip, 0, SLIP_COUNT);
    tcase_add_loop_test(tests, thorough_finds_nothing_in_a_port, 0, SD_COUNT(ports));
}
