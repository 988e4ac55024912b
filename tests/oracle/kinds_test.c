/* The oracle notices each way to go wrong, and the explanation blames the right lines. */
#include "tests/support/program.h"

#define SOURCE_FILE "tests/ports/tiny.c"

static const struct {
    const char *bug;
    const char *flags;
    const char *kind;
    const char *words;
    size_t calls;
    const char *culprit;
} cases[] = {
    {"name_unflushed", "", "unreadable", "", 1, "at publish"},
    {"rename_in_two_steps", "", "atomicity", "neither /a nor /b exists", 2, "at publish"},
    {"size_before_data", "", "atomicity", "byte 0 of /a", 2, "at size"},
    {"stale_tail", "", "stale-data", "exposes a stale byte", 1, NULL},
    {"writes_elsewhere", "", "atomicity", "byte 0 of /a", 3, NULL},
    {"leaks", "", "leak", "stay in use", 1, NULL},
    {"lists_twice", "", "unreadable", "/a is listed twice", 1, NULL},
    {"hides_from_listing", "", "unreadable", "/a is not listed", 1, NULL},
    {"drops_count_first", "", "unreadable", "its link count is 0", 2, NULL},
    {"wrong_error", "", "result", "unlink returns EPERM, not ENOENT", 1, NULL},
    {"loses_size_at_unmount", "", "remount", "after a clean remount, /a has size 0", 2, NULL},
    {"breaks_invariant", "", "invariant", "an unlink is half done", 2, NULL},
    {"recovery_is_unsafe", "--crashes 2", "atomicity", "and another in recovery", 3, "at publish"},
    {"chatty", "--contract atomic-data", "atomicity", "", 3, NULL},
    {"chatty", "--contract torn-data-attributes", "tree", "mode", 1, NULL},
    {"chatty", "--option fault=refuse --option when=recovery", "unmountable",
     "mount fails with EIO", 2, NULL},
};

START_TEST(each_bug_has_its_kind)
{
    json_t *report = expect_json(1, "check " TINY " --bounds %s --seq 3 --bug %s %s", tiny_bounds(),
                                 cases[_i].bug, cases[_i].flags);
    ck_assert_str_eq(text_of(report, "findings.0.kind"), cases[_i].kind);
    assert_contains(text_of(report, "findings.0.summary"), cases[_i].words);
    ck_assert_uint_eq(size_of(report, "findings.0.workload"), cases[_i].calls);
    ck_assert_int_le(number_of(report, "findings.0.count"), number_of(report, "workloads"));
    if (cases[_i].culprit)
        ck_assert_str_eq(text_of(report, "findings.0.sources.0"),
                         line_with(SOURCE_FILE, cases[_i].culprit));

    /* The printed calls fail on their own, and so does the trace. */
    struct sd_text calls = {0};
    for (size_t i = 0; i < cases[_i].calls; i++)
        sd_text_add(&calls, "%s\n", text_of(report, formatted("findings.0.workload.%zu", i)));
    write_text("w", sd_text_finish(&calls, &test_arena));
    expect(1, "sundew check " TINY " --workload w --out other --bug %s %s", cases[_i].bug,
           cases[_i].flags);
    json_t *again = expect_json(1, "replay %s --trust", text_of(report, "findings.0.trace"));
    ck_assert_str_eq(text_of(again, "findings.0.summary"), text_of(report, "findings.0.summary"));
}

START_TEST(a_root_that_is_a_file_is_said_to_be_no_directory)
{
    write_text("w", "creat /a\n");
    assert_contains(expect(1, "sundew check " TINY " --workload w --bug root_is_file").out,
                    "the root is not a directory");
}

START_TEST(the_correct_port_is_clean)
{
    static const char *const flags[] = {"",
                                        "--crashes 3",
                                        "--model eadr",
                                        "--tear byte",
                                        "--strategy brute",
                                        "--bug recovery_is_unsafe"};
    json_t *report =
        expect_json(0, "check " TINY " --bounds %s --seq 2 %s", tiny_bounds(), flags[_i]);
    ck_assert_str_eq(text_of(report, "verdict"), "clean");
    ck_assert_int_eq(number_of(report, "workloads"), 121);
}

START_TEST(a_suggestion_is_tested)
{
    write_text("w", "creat /a\n");
    const char *suggestion =
        text_of(expect_json(1, "check " TINY " --workload w --bug name_unflushed"),
                "findings.0.suggestion");
    assert_contains(suggestion,
                    formatted("flush what is stored at %s", line_with(SOURCE_FILE, "at publish")));
    suggestion = text_of(expect_json(1, "check " TINY " --workload w --bug name_unfenced"),
                         "findings.0.suggestion");
    assert_contains(suggestion,
                    formatted("add a fence after %s", line_with(SOURCE_FILE, "at flush of names")));
    write_text("w", "creat /a\nrename /a /b\n");
    assert_contains(text_of(expect_json(1, "check " TINY " --workload w --bug rename_in_two_steps"),
                            "findings.0.suggestion"),
                    "logic bug");
}

START_TEST(a_contract_may_defer_durability)
{
    write_text("c.xml",
               "<contract version='1' name='lazy'><rule calls='creat' durable='sync'/></contract>");
    write_text("w", "creat /a\n");
    assert_contains(expect(1, "sundew check " TINY " --workload w --bug name_unfenced").out,
                    "[durability]");
    expect(0, "sundew check " TINY " --workload w --bug name_unfenced --contract c.xml");
    write_text("w", "creat /a\nremount\n");
    assert_contains(
        expect(1, "sundew check " TINY " --workload w --bug name_unfenced --contract c.xml").out,
        "once remount has returned");
}

START_TEST(a_full_device_is_relieved_of_data_not_of_holes)
{
    write_text(
        "w",
        "creat /old\nfill /filler 4096\ncreat /sparse\ntruncate /sparse 3000000\nwrite /old 0 20000\n");
    expect(0, "sundew check nova --workload w");
    write_text("w", "creat /a\nwrite /a 0 60000000\n");
    assert_contains(expect(3, "sundew check pmfs --workload w").out, "the device is full");
}

static bool warns(json_t *report, const char *kind, const char *marker)
{
    for (size_t i = 0; i < size_of(report, "warnings"); i++) {
        if (strcmp(text_of(report, formatted("warnings.%zu.kind", i)), kind) == 0 &&
            strcmp(text_of(report, formatted("warnings.%zu.sources.0", i)),
                   line_with(SOURCE_FILE, marker)) == 0)
            return true;
    }
    return false;
}

START_TEST(waste_is_a_warning)
{
    write_text("w", "creat /a\n");
    ck_assert_uint_eq(size_of(expect_json(0, "check " TINY " --workload w"), "warnings"), 0);
    json_t *report = expect_json(0, "check " TINY " --workload w --bug wasteful");
    ck_assert_str_eq(text_of(report, "verdict"), "clean");
    ck_assert(warns(report, "repeated-flush", "at repeated flush"));
    ck_assert(warns(report, "clean-flush", "at clean flush"));
    ck_assert(warns(report, "idle-fence", "at fence of names"));
    ck_assert(warns(report, "unflushed-store", "at unflushed store"));
    ck_assert_uint_eq(size_of(report, "warnings"), 4);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_bug_has_its_kind, 0, SD_COUNT(cases));
    tcase_add_loop_test(tests, the_correct_port_is_clean, 0, 6);
    tcase_add_test(tests, a_root_that_is_a_file_is_said_to_be_no_directory);
    tcase_add_test(tests, a_suggestion_is_tested);
    tcase_add_test(tests, a_contract_may_defer_durability);
    tcase_add_test(tests, a_full_device_is_relieved_of_data_not_of_holes);
    tcase_add_test(tests, waste_is_a_warning);
}
