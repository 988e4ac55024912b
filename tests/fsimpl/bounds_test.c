/* The built-in ports pass whole bounds, and those bounds find their switches. */
#include "tests/support/program.h"

static const struct {
    const char *command;
    json_int_t workloads; /* 0: however many. */
} runs[] = {{"nova", 56},
            {"nova --seq 2", 3136},
            {"nova --seq 2 --option data=cow", 3136},
            {"nova --crashes 2", 56},
            {"nova --bounds wide --contract torn-data-attributes", 0},
            {"nova --bounds wide-data --seq 2", 256},
            {"nova --bounds full-device", 0},
            {"nova --model eadr --tear byte", 56},
            {"nova-fortis --option data=cow --bounds wide", 0},
            {"ext4 --seq 2", 4011},
            {"ext4 --bounds crashmonkey", 375},
            {"ext4 --bounds wide --crashes 2", 0},
            {"ext4 --option data=journal", 223},
            {"pmfs --seq 2", 3136},
            {"pmfs --crashes 2 --bounds wide", 0},
            {"pmfs --bounds wide-data --seq 2", 256},
            {"winefs --seq 2", 3136},
            {"winefs --crashes 2 --bounds wide", 0},
            {"winefs --option mode=relaxed --bounds wide", 0}};

START_TEST(a_port_without_switches_is_clean)
{
    json_t *report = expect_json(0, "check %s", runs[_i].command);
    ck_assert_str_eq(text_of(report, "verdict"), "clean");
    ck_assert_str_eq(text_of(report, "crash_states"), text_of(report, "crash_states_covered"));
    ck_assert_int_eq(number_of(report, "workloads_skipped"), 0);
    ck_assert_int_eq(number_of(report, "workloads"), runs[_i].workloads
                                                         ? runs[_i].workloads
                                                         : number_of(report, "workloads_planned"));
}

/* The first line of a switch's workload is always a header. */
static bool has_threads(const char *workload)
{
    return strstr(workload, "\nthread\n") || strstr(workload, "\nthread ");
}

START_TEST(seq_2_finds_each_switch_of_ext4)
{
    json_t *list = expect_json(0, "list ext4");
    for (size_t i = 0; i < size_of(list, "bugs"); i++) {
        const char *name = text_of(list, formatted("bugs.%zu.name", i));
        const char *path = formatted(SOURCE_ROOT "/tests/fsimpl/ext4/ext4/%s.workload", name);
        if (!has_threads(read_text(path)))
            expect(1, "sundew check ext4 --seq 2 --first --bug %s", name);
    }
}

static const char *const novas[] = {"nova", "nova-fortis"};

/* They reach the collectors and the growth of the inode table, which the short bounds do not. */
START_TEST(novas_deep_workloads_pass)
{
    expect(0, "sundew check %s --workload $SOURCE/tests/fsimpl/nova/deep/*", novas[_i]);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, seq_2_finds_each_switch_of_ext4);
    tcase_add_loop_test(tests, novas_deep_workloads_pass, 0, 2);
    tcase_add_loop_test(tests, a_port_without_switches_is_clean, 0, SD_COUNT(runs));
}
