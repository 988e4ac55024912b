/* The built-in ports pass the default bounds, and each switch gives one finding in its workload. */
#include "tests/support/program.h"

static const char *const ports[][2] = {{"nova", "nova"},
                                       {"nova", "nova-fortis"},
                                       {"pmfs", "pmfs"},
                                       {"pmfs", "winefs"},
                                       {"ext4", "ext4"}};

START_TEST(a_port_without_switches_has_no_finding)
{
    json_t *report = expect_json(0, "check %s", ports[_i][1]);
    ck_assert_int_eq(number_of(report, "workloads"), number_of(report, "workloads_planned"));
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
    for (size_t i = 0; i < size_of(report, "findings.0.symptoms"); i++) {
        if (strcmp(text_of(report, formatted("findings.0.symptoms.%zu.kind", i)), kind) == 0)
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
        ck_assert_msg(size_of(report, "findings") == 1, "%s has several findings", name);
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

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_port_without_switches_has_no_finding, 0, SD_COUNT(ports));
    tcase_add_test(tests, checksummed_data_in_place_is_bounded);
    tcase_add_loop_test(tests, each_switch_is_the_cause_of_its_finding, 0, SD_COUNT(ports));
    tcase_add_loop_test(tests, aces_bounds_find_novas_first_bugs, 1, 7);
}
