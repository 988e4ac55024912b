/* `sundew pmem` on a small program of our own, built in each way that users build theirs. */
#include "tests/support/program.h"

#define CHECKED "pmem --pool pool --check './flag {} check'"
#define OBSERVED "pmem --pool pool --input input --observe print"

static const struct {
    const char *compiler;
    const char *verdict; /* Of the corrected twin. */
} builds[] = {{"cc", "bounded"},
              {"sundew cc --program", "clean"},
              {"cc -DPMEM2", "bounded"},
              {"sundew cc --program -DPMEM2", "clean"},
              {"sundew cc --program -O2 -DASSEMBLY", "clean"}};

static void build(const char *compiler, const char *flags)
{
    expect(0,
           "%s -g %s $SOURCE/tests/programs/flag.c -o flag -lpmem -lpmem2 && rm -f pool && "
           "truncate -s 1M pool",
           compiler, flags);
}

START_TEST(an_early_flag_is_caught_and_its_twin_passes)
{
    build(builds[_i].compiler, "-DEARLY");
    json_t *report = expect_json(1, CHECKED " -- ./flag pool set");
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    assert_contains(read_text(text_of(report, "findings.0.picture")), "<svg");
    if (strcmp(builds[_i].verdict, "clean") == 0)
        assert_contains(json_of(report, "findings.0.sources"),
                        line_with("tests/programs/flag.c", "*data = 42"));
    build(builds[_i].compiler, "");
    ck_assert_str_eq(text_of(expect_json(0, CHECKED " -- ./flag pool set"), "verdict"),
                     builds[_i].verdict);
}

START_TEST(observing_needs_no_checker)
{
    write_text("input", "set 1\nnote\nset 2\n");
    build(builds[_i].compiler, "-DEARLY");
    json_t *report = expect_json(1, OBSERVED " -- ./flag pool");
    ck_assert_uint_eq(size_of(report, "findings.0.workload"), 1);
    expect(0, "truncate -s 0 pool && truncate -s 1M pool");
    report = expect_json(1, OBSERVED " --any-order %s -- ./flag pool", _i % 2 ? "lines" : "words");
    assert_contains(expect(1, "sundew replay %s --trust", text_of(report, "findings.0.trace")).out,
                    "order of the output's");
    expect(0, "truncate -s 0 pool && truncate -s 1M pool");
    expect(3, "sundew " OBSERVED " --ignore 'holds' -- ./flag pool");
    build(builds[_i].compiler, "");
    ck_assert_str_eq(text_of(expect_json(0, OBSERVED " -- ./flag pool"), "verdict"),
                     builds[_i].verdict);
}

START_TEST(the_pool_ends_as_the_program_left_it)
{
    build(builds[_i].compiler, "-DEARLY");
    expect(0, "cp pool twin && ./flag twin set");
    expect(
        1,
        "sundew pmem --pool pool --check './flag {} check && ./flag {} note' -- ./flag pool set");
    expect(0, "cmp pool twin");
}

START_TEST(a_trace_replays_until_the_program_is_repaired)
{
    build("sundew cc --program", "-DEARLY");
    const char *trace = text_of(expect_json(1, CHECKED " -- ./flag pool set"), "findings.0.trace");
    expect(1, "sundew replay %s --trust --image image", trace);
    expect(1, "./flag image check");
    expect(0, "sundew draw %s picture.dot", trace);
    build("sundew cc --program", "");
    expect(0, "sundew replay %s --trust", trace);
}

static const char *const endings[][2] = {{"kill -SEGV $$", "signal"}, {"sleep 100", "hang"}};

START_TEST(a_signal_or_a_hang_is_a_finding)
{
    build("cc", "-DEARLY");
    json_t *report = expect_json(
        1, "pmem --pool pool --first --check './flag {} check || %s' -- ./flag pool set",
        endings[_i][0]);
    assert_contains(text_of(report, "findings.0.summary"), endings[_i][1]);
}

START_TEST(unread_lines_cost_no_run)
{
    write_text("input", "note\nset 1\n");
    build("sundew cc --program", _i ? "-DEARLY" : "");
    json_t *pruned = expect_json(_i, OBSERVED " -- ./flag pool");
    expect(0, "truncate -s 0 pool && truncate -s 1M pool");
    json_t *plain = expect_json(_i, OBSERVED " --without read-pruning -- ./flag pool");
    ck_assert_int_lt(2 * number_of(pruned, "checker_runs"), number_of(plain, "checker_runs"));
    ck_assert_str_eq(text_of(pruned, "crash_states"), text_of(plain, "crash_states"));
    ck_assert_uint_eq(size_of(pruned, "findings"), size_of(plain, "findings"));
}

START_TEST(a_huge_pool_costs_what_is_touched)
{
    build("cc", "-DEARLY");
    expect(0, "truncate -s 64G pool");
    expect(1, "sundew " CHECKED " -- ./flag pool set");
    expect(0, "test $(du -sk . | cut -f1) -lt 4096");
}

START_TEST(a_store_log_round_trips)
{
    build("sundew cc --program", _i ? "-DEARLY" : "");
    expect(0, "cp pool before && sundew pmem --pool pool --export log -- ./flag pool set");
    assert_contains(read_text("log"), "|FENCE|");
    expect(_i, "cp before pool && sundew " CHECKED " --import log");
    expect(0, "cmp before pool");
}

START_TEST(a_log_from_elsewhere_is_checked)
{
    build("cc", "");
    write_text("log", "START|REGISTER_FILE;pool;0x7000;0x100000;0x0|SET.BEGIN|"
                      "STORE;0x7000;0x2a;0x8|STORE;0x7040;0x1;0x8;0x401000: set (a.c:7)|"
                      "FLUSH;0x7000;0x40|FENCE|FLUSH;0x7040;0x40|FENCE|SET.END|STOP\n");
    expect(1, "sundew " CHECKED " --import log");
    write_text("log", "START|REGISTER_FILE;pool;0x7000;0x100000;0x0|STORE;0x7000;0x2a;0x8|"
                      "FLUSH;0x7000;0x40|FENCE|STORE;0x7040;0x1;0x8|STOP\n");
    expect(0, "sundew " CHECKED " --import log");
    write_text("log", "START|REGISTER_FILE;pool;0x7000;0x100000;0x0|STORE;0x7000;zz;0x8|STOP\n");
    assert_contains(expect(2, "sundew " CHECKED " --import log").err, "record 3");
}

START_TEST(a_repeated_flush_is_a_warning)
{
    build("sundew cc --program", "");
    json_t *report = expect_json(0, CHECKED " -- sh -c './flag pool set && ./flag pool twice'");
    assert_contains(json_of(report, "warnings"),
                    line_with("tests/programs/flag.c", "The second flush."));
}

START_TEST(the_fuzzer_takes_commands_from_a_dictionary)
{
    build("sundew cc --program", "-DEARLY");
    write_text("input", "note\n");
    write_text("words", "set 1\n");
    expect(3, "sundew " OBSERVED " --fuzz --runs 20 --jobs 1 -- ./flag pool");
    expect(1, "sundew " OBSERVED " --fuzz --dictionary words --runs 200 --first -- ./flag pool");
    expect(0, "cmp -n 1048576 pool /dev/zero");
}

START_TEST(the_fuzzer_reports_a_crash_in_start_up)
{
    build("sundew cc --program", "-DEARLY -DSETS_AT_START");
    write_text("input", "note\n");
    json_t *report = expect_json(
        1, CHECKED " --input input --fuzz --runs 5 --seed 1 --feedback %s -- ./flag pool",
        _i ? "none" : "full");
    expect(1, "sundew replay %s --trust", text_of(report, "findings.0.trace"));
}

START_TEST(fuzzing_that_checks_no_run_is_incomplete)
{
    build("cc", "");
    write_text("input", "set 1\n");
    json_t *report = expect_json(
        3, CHECKED " --input input --fuzz --runs 5 -- sh -c 'mkdir once && exec ./flag $0' pool");
    assert_contains(json_of(report, "notes"), "no run was checked");
}

START_TEST(a_fuzzed_run_that_cannot_be_judged_is_no_pass)
{
    build("cc", "-DCANNOT_PRINT");
    write_text("input", "note\n");
    expect(0, "mkdir c && echo set 1 >c/w.seed");
    json_t *report = expect_json(3, OBSERVED " --fuzz --runs 1 --corpus c -- ./flag pool");
    assert_contains(json_of(report, "notes"), "signal 6");
}

/* The check stalls until the time is up, on the image of the second seed alone. */
START_TEST(a_failing_seed_that_did_not_run_again_is_no_pass)
{
    build("cc", "");
    write_text("input", "note\n");
    expect(0, "mkdir c && echo x >c/failing-a.seed && echo set 1 >c/failing-b.seed");
    json_t *report = expect_json(
        3,
        "pmem --pool pool --input input --check './flag {} print | grep -q holds && sleep 2; true' "
        "--fuzz --time 1 --jobs 1 --corpus c -- ./flag pool");
    assert_contains(json_of(report, "notes"), "it was stopped before");
}

#define CORNERS "sundew pmem --pool pool --check './corners {} check' -- ./corners pool "

static const struct {
    const char *command;
    int exit_code;
    const char *output;
} corners[] = {
    {"rm pool; " CORNERS "recreate", 1, "the check exits 1"},
    {"./corners pool recreate; " CORNERS "recreate", 3, "remove the old one"},
    {CORNERS "grow", 1, "the check exits 1"},
    {CORNERS "fsync", 0, "clean"},
    {"./corners pool early; " CORNERS "overwrite", 1, "the check exits 1"},
    {"./corners pool early; " CORNERS "early", 3, "no store changed the pool"},
    {"echo x | " CORNERS "readv; tr -d '\\0' <pool", 0, "\nx"},
    {"sundew pmem --pool pool --check './corners {} check-remapped' -- ./corners pool early", 1,
     "the check exits 1"},
    {"sundew pmem --pool pool --check './corners {} dump | tr -d \\\\0 | (! grep -qx f)' -- ./corners pool early",
     1, "the check exits 1"},
    {"echo x >input; sundew pmem --pool pool --input input --observe p -- ./corners pool lazy", 1,
     "violation[durability]"},
    {"cc $SOURCE/tests/programs/corners.c -o corners -lpmem; " CORNERS "idle", 3, "did not build"}};

START_TEST(no_way_to_the_pool_goes_unnoticed)
{
    expect(
        0,
        "sundew cc --program $SOURCE/tests/programs/corners.c -o corners -lpmem && truncate -s 16K pool");
    assert_contains(expect(corners[_i].exit_code, "%s", corners[_i].command).out,
                    corners[_i].output);
}

START_TEST(unseen_flushes_are_no_false_alarm)
{
    build("cc", "-DASSEMBLY");
    assert_contains(expect(3, "sundew " CHECKED " -- ./flag pool set").out,
                    "no flush or fence was seen");
}

static const char *const refusals[][2] = {
    {CHECKED " -- true", "never map"},
    {CHECKED " -- ./alone", "statically linked"},
    {CHECKED " -- sh -c './flag pool set; exit 4'", "fails without a crash"},
    {"pmem --pool pool --check 'false {}' -- ./flag pool set", "with no crash"},
    {"pmem --pool pool --check true -- ./flag pool set", "must hold {}"},
    {"pmem --pool pool --check 'chmod 600 {}' -- ./flag pool set", "never opens"},
    {OBSERVED " -- sh -c 'read c; test $c = print || ./flag $0 set' pool", "never opens"},
    {"pmem --pool pool --export ./pool -- ./flag pool set", "would replace"},
    {CHECKED " -- ./absent", "absent"}};

START_TEST(an_unfit_program_gets_an_error)
{
    build("cc", "");
    write_text("input", "go\n");
    expect(0, "echo 'int main(void) { return 0; }' | cc -static -xc - -o alone");
    assert_contains(expect(2, "sundew %s", refusals[_i][0]).err, refusals[_i][1]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_early_flag_is_caught_and_its_twin_passes, 0, SD_COUNT(builds));
    tcase_add_loop_test(tests, observing_needs_no_checker, 0, 2);
    tcase_add_loop_test(tests, the_pool_ends_as_the_program_left_it, 0, 2);
    tcase_add_test(tests, a_trace_replays_until_the_program_is_repaired);
    tcase_add_loop_test(tests, a_signal_or_a_hang_is_a_finding, 0, SD_COUNT(endings));
    tcase_add_loop_test(tests, unread_lines_cost_no_run, 0, 2);
    tcase_add_test(tests, a_huge_pool_costs_what_is_touched);
    tcase_add_loop_test(tests, a_store_log_round_trips, 0, 2);
    tcase_add_test(tests, a_log_from_elsewhere_is_checked);
    tcase_add_test(tests, a_repeated_flush_is_a_warning);
    tcase_add_test(tests, the_fuzzer_takes_commands_from_a_dictionary);
    tcase_add_loop_test(tests, the_fuzzer_reports_a_crash_in_start_up, 0, 2);
    tcase_add_test(tests, a_fuzzed_run_that_cannot_be_judged_is_no_pass);
    tcase_add_test(tests, a_failing_seed_that_did_not_run_again_is_no_pass);
    tcase_add_test(tests, fuzzing_that_checks_no_run_is_incomplete);
    tcase_add_loop_test(tests, no_way_to_the_pool_goes_unnoticed, 0, SD_COUNT(corners));
    tcase_add_test(tests, unseen_flushes_are_no_false_alarm);
    tcase_add_loop_test(tests, an_unfit_program_gets_an_error, 0, SD_COUNT(refusals));
}
