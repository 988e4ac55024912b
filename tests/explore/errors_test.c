/* Injected errors: --faults, and the line `fail`. */
#include "tests/support/program.h"
#include "tests/support/test.h"

#define CHECK "check $PORTS/errors.so --jobs 1 --out out --workload w "
#define CALLS "creat /a\ncreat /b\nremount\nunlink /a\ncreat /a\n"

START_TEST(a_port_that_copes_is_clean)
{
    static const char *const flags[] = {"--faults 1", "--faults 2", "--faults 1 --crashes 2",
                                        "--faults 1 --bug stops", "--faults 1 --contract fsync"};
    write_text("w", CALLS);
    const char *report = expect(0, "sundew " CHECK "--exhaustive %s", flags[_i]).out;
    assert_contains(report, "injected error");
}

/* Each name is a switch. */
static const struct {
    const char *bug;
    const char *line;
    const char *source;
} slips[] = {{"ignores-allocation", "fail allocation 1", "= malloc(SECTOR)"},
             {"ignores-read", "fail read 1", "unless(ignores_read,"},
             {"ignores-write", "fail write 1", "unless(ignores_write,"},
             {"ignores-barrier", "fail barrier 1", "unless(ignores_barrier,"},
             {"ignores-mount-read", "fail read 1", "int error = sundew_read(0, names"},
             {"keeps-cache", "fail ", NULL},
             {"clears-cache", "fail ", NULL}};

START_TEST(a_slip_is_found_shrunk_drawn_and_replayed)
{
    write_text("w", CALLS);
    expect(0, "sundew " CHECK "--exhaustive --bug %s", slips[_i].bug);
    json_t *report = expect_json(1, CHECK "--faults 1 --bug %s", slips[_i].bug);
    assert_contains(json_of(report, "findings.0.workload"), slips[_i].line);
    ck_assert_uint_le(size_of(report, "findings.0.workload"), 4);
    assert_contains(read_text(text_of(report, "findings.0.picture")), "injected error");
    const char *replayed =
        expect(1, "sundew replay %s --trust", text_of(report, "findings.0.trace")).out;
    assert_contains(replayed, slips[_i].line);
    if (slips[_i].source)
        assert_contains(replayed, line_with("tests/ports/errors.c", slips[_i].source));
}

START_TEST(a_failed_call_may_show_later) /* FS4 */
{
    write_text("w",
               "creat /a\ncreat /b\nfail write 1 done\nunlink /a\nunlink /b\nremount\ncreat /c\n");
    expect(0, "sundew " CHECK "--exhaustive --bug keeps-cache");
    write_text("w", "creat /a\nfail write 1 done\nunlink /a\ncreat /a\n");
    assert_contains(expect(1, "sundew " CHECK "--bug keeps-cache").out, "/a is missing");
}

START_TEST(two_causes_are_two_findings)
{
    write_text("w", "creat /a\n");
    json_t *report = expect_json(1, CHECK "--faults 1 --bug ignores-write --bug ignores-barrier");
    const char *findings = json_of(report, "findings");
    assert_contains(findings, "fail write 1");
    assert_contains(findings, "fail barrier 1");
}

START_TEST(an_accepted_error_excuses_no_failure_without_it)
{
    write_text("setup", "creat /a\n");
    write_text("w", "unlink /a\n");
    static const char check[] = "sundew " CHECK "--setup setup --faults 1 --baseline known.xml";
    expect(0, "%s --bug ignores-write --update-baseline", check);
    assert_contains(read_text("known.xml"), "errors=\"write\"");
    expect(0, "%s --bug ignores-write", check);
    expect(1, "%s --bug skips-removal", check);
}

#define OTHER "sundew check $PORTS/errors.so --jobs 1 --out out --unit "

START_TEST(stores_and_units_meet_errors_too)
{
    static const char *const bugs[] = {"ignores-write", "ignores-barrier", "ignores-read"};
    const char *check = formatted(OTHER "%s --seq 2 --exhaustive", _i ? "store" : "setter");
    expect(0, "%s --faults 2", check);
    expect(0, "%s --faults 1 --crashes 2 --bug stops", check);
    for (size_t i = 0; i < SD_COUNT(bugs); i++) {
        expect(0, "%s --bug %s", check, bugs[i]);
        assert_contains(expect(1, "%s --bug %s --faults 1 --first", check, bugs[i]).out, "fail ");
        expect(1, "sundew replay out/*-1.xml --trust");
    }
}

START_TEST(one_ignored_error_is_one_finding)
{
    write_text("w", "put 0 1\nput 1 1\n");
    const char *report = expect(1, OTHER "store --workload w --faults 1 --bug ignores-read").out;
    assert_contains(report, "1 finding");
    assert_contains(report, "more symptom");
}

/* put and delete both call the function that goes on after its read has failed. */
START_TEST(the_callers_of_what_ignores_an_error_do_not_matter)
{
    json_t *report = expect_json(1, "check $PORTS/errors.so --jobs 1 --out out --unit store "
                                    "--seq 2 --faults 1 --bug ignores-read");
    ck_assert_uint_eq(size_of(report, "findings"), 1);
}

#define FORGETFUL "sundew check $PORTS/forgetful.so --jobs 1 --out out --workload w --background 0 "
#define WRITES_AND_SYNCS                                                                           \
    "write /a 0 16\nfsync /a\nwrite /a 8 16\nbackground writeback\nread /a 0 24\nfsync /a\n"       \
    "write /a 12 4\nfsync /a\nwrite /a 0 2\nsync\nremount\n"

START_TEST(a_port_may_report_an_error_once_if_it_says_so) /* FS6 to FS8 */
{
    write_text("w", WRITES_AND_SYNCS);
    const char *report = expect(0, FORGETFUL "--faults 2").out;
    assert_contains(report, "later ones promise only later writes");
    assert_contains(report, "nothing is written twice");
    expect(0, FORGETFUL "--faults 2 --option reads-again=on");
    expect(1, FORGETFUL "--faults 1 --option declares-it=off");
}

static const char *const false_successes[][2] = {
    {"swallows-error", "write /a 0 8\nfail write 1\nbackground writeback\nfsync /a\n"},
    {"stops-writing", "write /a 0 8\nfail write 1\nfsync /a\nwrite /a 2 2\nfsync /a\n"},
    {"stops-writing", "write /a 0 8\nfail write 1\nfsync /a\nopen f /a sync\nwrite f 2 2\n"},
    {"spoils-synced-data", "write /a 0 8\nfsync /a\nwrite /a 8 8\nfail write 1\nsync\n"},
    {"garbles-cache", "write /a 0 8\nfail write 1\nbackground writeback\n"}};

START_TEST(reporting_once_excuses_nothing_else)
{
    write_text("w", false_successes[_i][1]);
    expect(0, FORGETFUL);
    expect(1, FORGETFUL "--bug %s", false_successes[_i][0]);
    expect(1, "sundew replay out/*-1.xml --trust");
}

START_TEST(what_a_failed_fsync_has_dropped_is_forfeit) /* FOR1 */
{
    write_text("w", "write /a 0 8\nfail write 1\nfsync /a\nfsync /a\nwrite /a 2 2\nfsync /a\n");
    expect(0, FORGETFUL);
    expect(1, FORGETFUL "--option declares-it=off");
}

START_TEST(a_ports_own_allocator_can_fail)
{
    write_text("w", "write /a 0 8\n");
    static const char check[] = "check $PORTS/forgetful.so --out out --workload w --background 0";
    json_int_t plain = number_of(expect_json(0, "%s", check), "crash_points");
    json_t *report = expect_json(0, "%s --faults 1 --fail allocation", check);
    ck_assert_int_gt(number_of(report, "crash_points"), plain);
}

START_TEST(a_store_may_fail_but_not_lie)
{
    write_text("w", "fail read 1\nfirst-open\nput 1 1\n");
    expect(0, OTHER "store --workload w --bug ignores-mount-read");
    write_text("w", "put 1 1\nget 1\nremount\n");
    expect(0, OTHER "store --workload w --faults 1");
    assert_contains(expect(1, OTHER "store --workload w --faults 1 --bug ignores-get-read").out,
                    "get finds that");
    assert_contains(
        expect(1, OTHER "store --workload w --faults 1 --bug stops --bug garbles-size").out,
        "more than value_max");
}

START_TEST(an_operation_may_not_fail_for_no_reason)
{
    assert_contains(expect(1, OTHER "quitter").out, "though no error was injected");
}

static json_int_t count_points(const char *flags)
{
    return number_of(expect_json(0, CHECK "%s", flags), "crash_points");
}

/* The search against its slow twin: a workload for each error, typed out. */
START_TEST(every_error_is_injected_once)
{
    static const char *const lines[] = {"allocation 1", "read 1",       "write 1",
                                        "write 1 half", "write 1 done", "barrier 1"};
    write_text("w", "creat /a\ncreat /b\n");
    json_int_t together = count_points("--faults 1");
    ck_assert_int_eq(together, count_points("--faults 1 --without prefix-sharing"));
    json_int_t apart = count_points("");
    for (size_t i = 0; i < SD_COUNT(lines); i++) {
        write_text("w", formatted("fail %s\ncreat /a\ncreat /b\n", lines[i]));
        apart += count_points("");
        write_text("w", formatted("creat /a\nfail %s\ncreat /b\n", lines[i]));
        apart += count_points("");
    }
    ck_assert_int_eq(together, apart);
}

START_TEST(only_the_chosen_kinds_fail)
{
    write_text("w", "creat /a\n");
    const char *report =
        expect(0, "sundew " CHECK "--bug ignores-write --faults 1 --fail 'Read, barrier'").out;
    assert_contains(report, "(read, barrier)");
    expect(1, "sundew " CHECK "--bug ignores-write --faults 1 --fail program");
}

START_TEST(errors_follow_a_crash_line)
{
    write_text("w", "creat /a\ncrash\ncreat /b\n");
    expect(0, "sundew " CHECK "--faults 1");
    write_text("w", "creat /a\ncrash\nremount\n");
    expect(1, "sundew " CHECK "--faults 1 --bug ignores-mount-read");
}

START_TEST(a_ledger_keeps_the_errors)
{
    write_text("w", CALLS);
    expect(1, "sundew " CHECK "--faults 1 --bug ignores-write --shard 0/1");
    assert_contains(expect(1, "sundew merge out --trust").out, "fail write 1");
}

static const char *const refusals[][3] = {
    {"fail\ncreat /a\n", "", "an argument is missing"},
    {"fail raed 1\ncreat /a\n", "", "did you mean"},
    {"fail read 0\ncreat /a\n", "", "from 1"},
    {"fail read 1 half\ncreat /a\n", "", "only a write, a program or an erase"},
    {"fail write 1 some\ncreat /a\n", "", "unknown flag"},
    {"creat /a\nfail read 1\ncrash\n", "", "fail must precede the call"},
    {"creat /a\nfail read 1\n", "", "fail must precede the call"},
    {"fail read 1\nfail read 2\nfail read 3\nfail read 4\ncreat /a\n", "", "limited to 3 errors"},
    {"fail read 1\ncreat /a\nthread\ncreat /b\n", "", "both threads and fail lines"},
    {"creat /a\n", "--faults 4", "--faults"},
    {"creat /a\n", "--fail read", "add --faults 1"},
    {"creat /a\n", "--faults 1 --fail flush", "unknown operation to fail"}};

START_TEST(bad_input_is_refused)
{
    write_text("w", refusals[_i][0]);
    assert_contains(expect(2, "sundew " CHECK "%s", refusals[_i][1]).err, refusals[_i][2]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_port_that_copes_is_clean, 0, 5);
    tcase_add_loop_test(tests, a_slip_is_found_shrunk_drawn_and_replayed, 0, SD_COUNT(slips));
    tcase_add_test(tests, a_failed_call_may_show_later);
    tcase_add_test(tests, two_causes_are_two_findings);
    tcase_add_test(tests, an_accepted_error_excuses_no_failure_without_it);
    tcase_add_test(tests, one_ignored_error_is_one_finding);
    tcase_add_test(tests, the_callers_of_what_ignores_an_error_do_not_matter);
    tcase_add_test(tests, a_port_may_report_an_error_once_if_it_says_so);
    tcase_add_loop_test(tests, reporting_once_excuses_nothing_else, 0, SD_COUNT(false_successes));
    tcase_add_test(tests, what_a_failed_fsync_has_dropped_is_forfeit);
    tcase_add_test(tests, a_ports_own_allocator_can_fail);
    tcase_add_loop_test(tests, stores_and_units_meet_errors_too, 0, 2);
    tcase_add_test(tests, a_store_may_fail_but_not_lie);
    tcase_add_test(tests, an_operation_may_not_fail_for_no_reason);
    tcase_add_test(tests, every_error_is_injected_once);
    tcase_add_test(tests, only_the_chosen_kinds_fail);
    tcase_add_test(tests, errors_follow_a_crash_line);
    tcase_add_test(tests, a_ledger_keeps_the_errors);
    tcase_add_loop_test(tests, bad_input_is_refused, 0, SD_COUNT(refusals));
}
