/* Each rule of the contracts fsync and commit-on-close is violated by one switch of a test port. */
#include "tests/support/program.h"

#define CACHED "$PORTS/cached.so"
#define CLOSE "--option commit=close --background 0"

static const struct {
    const char *bug;
    const char *flags;
    const char *workload;
    const char *words;
} cases[] = {
    {"sync_does_nothing", "", "creat /a\nsync\n", "once sync has returned, /a is missing"},
    {"directory_fsync_does_nothing", "", "creat /a\nfsync /\n",
     "/a is missing, though its name was synced"}, /* U1 */
    {"directory_fsync_does_nothing", "", "creat /a\nsync\nunlink /a\nfsync /\n",
     "/a exists, though its directory"},                                            /* U1 */
    {"fsync_omits_name", "", "creat /a\nfsync /a\n", "/a was synced, but is lost"}, /* U2 */
    {"saves_old_names", "", "creat /a\nsync\nrename /a /b\n",
     "/a has 2 names, but never had more than 1"},                         /* U3 */
    {"saves_wrong_count", "", "creat /a\n", "/a has link count 2, not 1"}, /* U3 */
    {"fsync_omits_size", "", "creat /a\nwrite /a 0 9\nfsync /a\n",
     "has size 0, but has had at least 9 bytes"}, /* U4 */
    {"saves_rounded_size", "", "creat /a\nwrite /a 0 9\n",
     "has size 32, but has had at most 9 bytes"},                                           /* U4 */
    {"fsync_omits_data", "", "creat /a\nwrite /a 0 9\nfsync /a\n", "byte 0 of /a is 0x00"}, /* U5 */
    {"saves_stale_data", "", "creat /a\nwrite /a 0 9\n", "byte 0 of /a is 0x3f"},           /* U5 */
    {"fsync_omits_size", "", "open f /a creat sync\nwrite f 0 9\n", "once write has returned"},
    {"fdatasync_does_nothing", "", "creat /a\nsync\nwrite /a 0 9\nfdatasync /a\n",
     "once fdatasync has returned"},
    {"visible_early", CLOSE, "open f /a creat\nwrite f 0 9\nclose f\n", "/a has size 9, not 0"},
    {"truncates_at_open", CLOSE, "creat /a\nwrite /a 0 9\nopen f /a trunc\n",
     "/a has size 0, not 9"},
    {"durable_early", CLOSE, "open f /a creat\nwrite f 0 9\n",
     "after a crash once write has returned"},
    {"close_does_not_save", CLOSE, "open f /a creat\nwrite f 0 9\nclose f\n",
     "has returned, /a has size 0, not 9"},
    {"close_saves_in_two_steps", CLOSE, "open f /a creat\nwrite f 0 9\nclose f\n",
     "neither old (/a has size 9, not 0)"},
};

START_TEST(each_rule_can_be_broken)
{
    write_text("w", cases[_i].workload);
    ck_assert_str_eq(
        text_of(expect_json(0, "check " CACHED " --workload w %s", cases[_i].flags), "verdict"),
        "clean");
    json_t *report =
        expect_json(1, "check " CACHED " --workload w --bug %s %s", cases[_i].bug, cases[_i].flags);
    assert_contains(text_of(report, "findings.0.summary"), cases[_i].words);
    expect(1, "sundew replay %s --trust", text_of(report, "findings.0.trace"));
}

START_TEST(the_correct_port_keeps_both_contracts)
{
    write_text(
        "b.xml",
        "<bounds version='1' name='b'><start>open f /a creat</start>"
        "<calls>creat /{a,b}</calls><calls>write f {0,4} 6</calls><calls>truncate f 2</calls><calls>read f 0 20</calls>"
        "<calls>write /b 2 3</calls><calls>rename /{a,b} /{a,b}</calls><calls>unlink /a</calls><calls>fsync {f,/,/b}</calls>"
        "<calls>close f\nopen f /a creat append</calls><calls>sync</calls><calls>remount</calls></bounds>");
    json_t *report = expect_json(0, "check " CACHED " --bounds b.xml --seq 3 %s", _i ? CLOSE : "");
    ck_assert_str_eq(text_of(report, "verdict"), "clean");
    ck_assert_int_eq(number_of(report, "workloads") + number_of(report, "workloads_skipped"),
                     18 * 18 * 18);
    ck_assert_int_eq(number_of(report, "workloads_skipped") > 0, _i);
}

START_TEST(two_writers_are_out_of_scope)
{
    write_text("w", "open f /a creat\nwrite f 0 4\ntruncate /a 1\n");
    assert_contains(expect(2, "sundew check " CACHED " --workload w " CLOSE).err, "two writers");
}

START_TEST(background_work_is_the_explorers_choice)
{
    write_text("w", "creat /a\nwrite /a 0 9\ncreat /b\n");
    const char *command = "check " CACHED " --workload w --bug saves_stale_data";
    assert_contains(expect(0, "sundew %s --background 0", command).out, "no background action");
    json_t *report = expect_json(1, "%s", command);
    ck_assert_int_eq(number_of(report, "workloads"), 1);
    ck_assert_int_eq(number_of(report, "findings.0.count"), 1);
    ck_assert_str_eq(text_of(report, "findings.0.workload.2"), "background commit");
}

START_TEST(an_empty_write_syncs_nothing)
{
    write_text("w", "creat /a\nopen f /a sync\nwrite f 0 0\n");
    expect(0, "sundew check " CACHED " --workload w");
}

/* Each name has had two files, which a naive search would try in 2^40 ways. */
START_TEST(many_replaced_files_are_told_apart)
{
    expect(
        0,
        "for i in $(seq 40); do echo creat /$i; done >w; echo sync >>w; for i in $(seq 40); do echo \"unlink /$i\ncreat /$i\nfsync /$i\"; done >>w");
    expect(0, "sundew check ext4 --workload w --background 0");
}

START_TEST(the_verdict_says_if_nothing_syncs)
{
    assert_contains(expect(0, "sundew check ext4 --bounds ace").out,
                    "no workload calls sync or fsync");
    write_text("w", "creat /a\nfsync /a\nsync\n");
    assert_lacks(expect(0, "sundew check ext4 --workload w").out, "no workload calls");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_empty_write_syncs_nothing);
    tcase_add_test(tests, many_replaced_files_are_told_apart);
    tcase_add_test(tests, the_verdict_says_if_nothing_syncs);
    tcase_add_loop_test(tests, each_rule_can_be_broken, 0, SD_COUNT(cases));
    tcase_add_loop_test(tests, the_correct_port_keeps_both_contracts, 0, 2);
    tcase_add_test(tests, two_writers_are_out_of_scope);
    tcase_add_test(tests, background_work_is_the_explorers_choice);
}
