/* The weak contracts allow what they say, and no more. */
#include "tests/support/program.h"

#define WORN "check $PORTS/worn.so --jobs 1 --tear word --budget 8 --workload w"
#define TWO_FILES "creat /a; write /a 0 8; creat /b; write /b 0 8"

/* From the strictest to the weakest. */
static const char *const contracts[] = {"atomic-data", "closed-files", "usable"};

static const struct {
    const char *bugs;
    const char *workload;
    size_t objecting; /* How many of the contracts. */
    const char *words;
} cases[] = {
    {"", "open f /a; write f 0 4; close f; rename /a /c; unlink /b", 0, NULL},
    {"--bug scribbles", "open f /a; write f 0 4; creat /c; remount", 1, "of /a"}, /* EX1 */
    {"--bug loses_renamed", "rename /a /c", 1, "neither /a nor /c"},              /* EX1 */
    {"--bug spoils_file_when_full", "fill /z 0; write /a 3 1", 1, "/a has size 0"},
    {"--bug scribbles_on_neighbour", "write /a 0 4", 2, "byte 0 of /b"}, /* EX2 */
    {"--bug scribbles --bug close_does_not_save", "open f /a; write f 0 4; close f", 2, "of /a"},
    {"--bug forgets_all", "unlink /a", 2, "/b"},
    {"--bug scribbles --bug cannot_mount_scribbles", "write /a 0 4", 3, NULL}, /* EX3 */
};

START_TEST(each_contract_is_weaker_than_the_one_before)
{
    write_text("setup", TWO_FILES "; remount");
    write_text("w", cases[_i].workload);
    for (size_t i = 0; i < SD_COUNT(contracts); i++) {
        bool objects = i < cases[_i].objecting;
        json_t *report = expect_json(objects, WORN " --setup setup --contract %s %s", contracts[i],
                                     cases[_i].bugs);
        if (objects && cases[_i].words)
            assert_contains(text_of(report, "findings.0.summary"), cases[_i].words);
    }
}

START_TEST(an_open_file_is_not_read) /* EX1 */
{
    write_text("w", "open f /a creat; write f 0 4; close f");
    expect(0, "sundew " WORN " --contract closed-files --bug scribbles --bug is_busy_while_open");
}

START_TEST(a_trace_keeps_its_weak_contract)
{
    write_text("w", TWO_FILES "; write /a 0 4");
    json_t *report = expect_json(1, WORN " --contract closed-files --bug scribbles_on_neighbour");
    const char *trace = text_of(report, "findings.0.trace");
    assert_contains(read_text(trace), "keeps=\"closed-files\"");
    expect(1, "sundew replay %s --trust", trace);
}

static const char *const out_of_scope[] = {"open f /a creat; write /a 0 1",
                                           "open f /a creat; unlink /a",
                                           "creat /a; thread; unlink /a; thread; creat /b"};

START_TEST(other_uses_of_an_open_file_are_skipped) /* EX4 */
{
    write_text("w", out_of_scope[_i]);
    struct run run = shell("sundew " WORN " --contract closed-files");
    ck_assert_int_ge(run.exit_code, 2);
    assert_contains(formatted("%s%s", run.out, run.err), "a contract for");
}

START_TEST(a_weak_contract_takes_no_rule)
{
    write_text("w", "creat /a");
    write_text("c.xml", "<contract version='1' name='c' keeps='nothing'>"
                        "<rule calls='write' durable='sync'/></contract>");
    assert_contains(expect(2, "sundew " WORN " --contract ./c.xml").err, "keeps=\"nothing\"");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_contract_is_weaker_than_the_one_before, 0, SD_COUNT(cases));
    tcase_add_test(tests, an_open_file_is_not_read);
    tcase_add_test(tests, a_trace_keeps_its_weak_contract);
    tcase_add_loop_test(tests, other_uses_of_an_open_file_are_skipped, 0, SD_COUNT(out_of_scope));
    tcase_add_test(tests, a_weak_contract_takes_no_rule);
}
