/* The built-in ports pass the short bounds, and each switch fails its own workload. */
#include "tests/support/program.h"

static const char *const ports[][2] = {{"nova", "nova"},
                                       {"nova", "nova-fortis"},
                                       {"pmfs", "pmfs"},
                                       {"pmfs", "winefs"},
                                       {"ext4", "ext4"}};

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
            {"ext4 --seq 2", 3136},
            {"ext4 --bounds crashmonkey", 375},
            {"ext4 --bounds wide --crashes 2", 0},
            {"ext4 --option data=journal", 56},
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

START_TEST(checksummed_data_in_place_is_bounded)
{
    json_t *report = expect_json(0, "check nova-fortis");
    ck_assert_str_eq(text_of(report, "verdict"), "bounded");
    assert_contains(text_of(report, "limits.0"), "recovery inspects torn bytes at ");
}

static const char *header_of(const char *text, const char *key)
{
    const char *lead = formatted("# %s: ", key);
    const char *value = strstr(text, lead);
    return value ? sd_arena_substring(&test_arena, value + strlen(lead),
                                      strcspn(value + strlen(lead), "\n"))
                 : "";
}

static const char *needs_as_flags(json_t *bug)
{
    struct sd_text flags = {0};
    for (char *rest = sd_arena_string(&test_arena, json_string_value(member(bug, "needs")));
         rest;) {
        const char *need = strsep(&rest, " ");
        if (*need)
            sd_text_add(&flags, " --%s %s", strchr(need, '=') ? "option" : "bug", need);
    }
    return sd_text_finish(&flags, &test_arena);
}

static bool has_kind(json_t *report, const char *kind)
{
    for (size_t i = 0; i < size_of(report, "findings"); i++) {
        if (strcmp(text_of(report, formatted("findings.%zu.kind", i)), kind) == 0)
            return true;
    }
    return false;
}

START_TEST(each_switch_is_the_cause_of_its_finding)
{
    const char *port = ports[_i][1];
    json_t *list = expect_json(0, "list %s", port);
    const char *table = read_text(SOURCE_ROOT "/docs/bugs.md");
    for (size_t i = 0; i < size_of(list, "bugs"); i++) {
        json_t *bug = member(list, formatted("bugs.%zu", i));
        const char *name = text_of(bug, "name");
        const char *path =
            formatted(SOURCE_ROOT "/tests/fsimpl/%s/%s/%s.workload", ports[_i][0], port, name);
        const char *text = read_text(path);
        const char *command =
            formatted("check %s --workload '%s' %s", port, path, header_of(text, "flags"));
        /* These flags only shorten the failing run: the passing one keeps its full bounds. */
        json_t *report = expect_json(1, "%s %s --bug %s", command, header_of(text, "quick"), name);
        ck_assert_msg(has_kind(report, header_of(text, "kind")), "%s has another kind", name);
        expect(0, "sundew %s%s", command, needs_as_flags(bug));
        assert_contains(table, formatted("`%s`", name));
    }
}

START_TEST(aces_bounds_find_novas_first_bugs)
{
    json_t *report =
        expect_json(1, "check nova --bug flytrap-%d --seq %d --first", _i, _i == 6 ? 2 : 1);
    ck_assert(_i != 4 || size_of(report, "findings.0.workload") <= 3);
    assert_contains(text_of(report, "findings.0.sources.0"), ".c:");
    assert_contains(read_text(text_of(report, "findings.0.picture")), "<svg");
    expect(1, "sundew replay %s", text_of(report, "findings.0.trace"));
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

/* They reach the collectors and the growth of the inode table, which the short bounds do not. */
START_TEST(novas_deep_workloads_pass)
{
    expect(0, "sundew check %s --workload $SOURCE/tests/fsimpl/nova/deep/*", ports[_i][1]);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, seq_2_finds_each_switch_of_ext4);
    tcase_add_loop_test(tests, novas_deep_workloads_pass, 0, 2);
    tcase_add_loop_test(tests, a_port_without_switches_is_clean, 0, SD_COUNT(runs));
    tcase_add_test(tests, checksummed_data_in_place_is_bounded);
    tcase_add_loop_test(tests, each_switch_is_the_cause_of_its_finding, 0, SD_COUNT(ports));
    tcase_add_loop_test(tests, aces_bounds_find_novas_first_bugs, 1, 7);
}
