/* A baseline accepts its own bugs wherever their lines go, and loses no entry unasked. */
#include "tests/support/program.h"

#define STORED "$SOURCE/tests/explore/baselines/"
#define RENAME_BUG " --bug rename-removes-in-place"

START_TEST(lines_with_one_text_may_move)
{
    const char *check = "sundew check ./port.so --jobs 1 --baseline known.xml --unit";
    const char *const units[] = {"one_function", "two_functions"};
    expect(0, "cp $SOURCE/tests/ports/pairs.c . && sundew cc pairs.c -o port.so");
    for (size_t i = 0; i < SD_COUNT(units); i++)
        expect(0, "%s %s --bug second --update-baseline", check, units[i]);

    /* All is indented anew, and fill_left moves below fill_right. */
    expect(0, "sed -i -e '/^static void fill_left/,/^}/{H;d}' -e '/^static void fill_both/{x;G}' "
              "-e '1i /* { */\\n\\n' pairs.c && sed -i 's/^ */\\t/' pairs.c && "
              "sundew cc pairs.c -o port.so");
    for (size_t i = 0; i < SD_COUNT(units); i++) {
        expect(0, "%s %s --bug second", check, units[i]);
        expect(1, "%s %s --bug first", check, units[i]);
    }
}

START_TEST(a_bug_that_blames_no_line_hides_no_other)
{
    const char *check = "sundew check $PORTS/cached.so --jobs 1 --baseline known.xml";
    const char *known = "--bug directory_fsync_does_nothing";
    expect(0, "%s %s --update-baseline", check, known);
    expect(0, "%s %s", check, known);
    expect(1, "%s --bug fdatasync_does_nothing", check);
    assert_contains(expect(1, "%s %s --bug fsync_does_nothing", check, known).out,
                    "the baseline accepts other failures of this call, but not this: /");
    expect(0, "%s %s --bug fsync_does_nothing --update-baseline", check, known);
    expect(0, "%s --bug fsync_does_nothing", check);
}

/* Both lose the file once its fsync has returned, and the known one has the shorter workload. */
START_TEST(a_bug_with_the_sign_of_a_known_one_is_new_if_it_takes_other_calls)
{
    const char *check =
        "sundew check $PORTS/cached.so --jobs 1 --bounds ./b.xml --baseline known.xml "
        "--option forgets-after";
    write_text("b.xml",
               "<bounds version='1' name='b'><calls>creat /a; truncate /a 9; fsync /a</calls>"
               "<calls>creat /b; write /b 0 5; truncate /b 9; fsync /b</calls>"
               "<calls>creat /a; write /a 0 9; write /a 9 9; fsync /a</calls></bounds>");
    expect(0, "%s=truncate --update-baseline", check);
    expect(0, "test $(grep -c '<accept' known.xml) = 1");
    assert_contains(read_text("known.xml"), "needs=\"creat fsync truncate\"");
    expect(0, "%s=truncate", check);
    assert_contains(expect(1, "%s=both", check).out, "workload: creat /a; write /a ");
    expect(0, "sed -i 's/ needs=\"[^\"]*\"//' known.xml && %s=both", check);
}

/* Both lose the file, and both name the one line at which fsync writes. */
START_TEST(a_lost_write_does_not_hide_a_logic_bug_of_its_call)
{
    const char *check = "check $PORTS/cached.so --jobs 1 --background 0 --workload a b "
                        "--baseline known.xml --option unforced=on";
    write_text("a", "creat /a\nfsync /a\n");
    write_text("b", "creat /a\ntruncate /a 9\nfsync /a\n");
    ck_assert_uint_eq(size_of(expect_json(0, "%s --update-baseline", check), "findings"), 1);
    json_t *report = expect_json(1, "%s --option forgets-after=truncate", check);
    ck_assert_uint_eq(size_of(report, "findings"), 2);
}

START_TEST(first_new_goes_on_past_what_is_accepted)
{
    const char *check =
        "check $PORTS/cached.so --baseline known.xml --bug directory_fsync_does_nothing";
    expect(0, "sundew %s --update-baseline", check);
    assert_contains(expect(3, "sundew %s --first", check).out, "--first-new goes on");
    json_t *whole = expect_json(0, "%s", check);
    json_t *screened = expect_json(0, "%s --first-new", check);
    ck_assert_int_eq(number_of(screened, "workloads"), number_of(whole, "workloads"));
    ck_assert_int_eq(number_of(screened, "findings.0.count"), number_of(whole, "findings.0.count"));

    const char *worse = formatted("%s --first-new --bug fdatasync_does_nothing", check);
    json_t *alone = expect_json(1, "%s --jobs 1", worse);
    ck_assert_int_lt(number_of(alone, "workloads"), number_of(whole, "workloads"));
    ck_assert_int_eq(number_of(expect_json(1, "%s --jobs 3", worse), "workloads"),
                     number_of(alone, "workloads"));
    assert_contains(expect(1, "sundew %s --resume", worse).out, "stopped at the first new finding");
    assert_contains(expect(2, "sundew check nova --first-new").err, "needs --baseline");
}

START_TEST(an_entry_for_other_ports_accepts_nothing_and_stays)
{
    const char *check = "check nova --workload rename --baseline known.xml";
    write_text("rename", "creat /a\nrename /a /b\n");
    expect(0, "sundew %s --update-baseline" RENAME_BUG, check);
    expect(0, "sed -i 's/<accept/& ports=\"pmfs nova\"/' known.xml && sundew %s" RENAME_BUG, check);
    expect(1, "sed -i 's/pmfs nova/pmfs/' known.xml && sundew %s" RENAME_BUG, check);
    ck_assert_uint_eq(size_of(expect_json(0, "%s --update-baseline", check), "stale"), 0);
    assert_contains(read_text("known.xml"), "<accept");
}

START_TEST(a_source_that_was_not_compiled_drops_no_entry)
{
    const char *check = "sundew check ./port.so --baseline known.xml";
    expect(0,
           "cp $SOURCE/tests/ports/causes/account.c . && sundew cc -DONE_BUG account.c -o port.so");
    expect(0, "%s --update-baseline", check);
    expect(
        0,
        "sed -i '1i /* A new line. */' account.c && touch -d @1000.1 port.so && touch -d @1000.2 account.c");
    assert_contains(expect(0, "%s --update-baseline", check).out, "newer than the compiled port");
    expect(0, "sundew cc -DONE_BUG account.c -o port.so && %s", check);
}

/* These were written before entries listed their culprits. */
static const char *const stored[][2] = {
    {"inode-not-flushed", "nova --bounds ace"},
    {"rollback-leaks-blocks",
     "nova-fortis --workload $SOURCE/tests/fsimpl/nova/nova-fortis/rollback-leaks-blocks.workload"}};

START_TEST(a_stored_baseline_accepts_all_of_its_bug)
{
    const char *check =
        formatted("check %s --jobs 1 --bug %s --baseline known.xml", stored[_i][1], stored[_i][0]);
    expect(0, "sed 's|<summary>|<reason>known</reason>&|' " STORED "%s.xml >known.xml",
           stored[_i][0]);
    json_t *report = expect_json(0, "%s", check);
    ck_assert_uint_eq(size_of(report, "stale"), 0);
    ck_assert_uint_eq(size_of(report, "findings"), _i ? 1 : 2);
    ck_assert_uint_eq(size_of(expect_json(0, "%s --update-baseline", check), "stale"), 0);
    assert_contains(read_text("known.xml"), "<reason>known");
    assert_lacks(expect(0, "sundew %s", check).out, "further finding");
}

START_TEST(a_stored_baseline_accepts_no_second_missing_flush)
{
    const char *run = "sundew cc $SOURCE/tests/ports/causes/account.c -o port.so";
    const char *check = "sundew check ./port.so --baseline " STORED "account.xml";
    expect(0, "%s -DONE_BUG && %s", run, check);
    expect(1, "%s && %s", run, check);
}

START_TEST(an_entry_of_the_first_finding_passes_no_second_cause)
{
    const char *check = "sundew check ./port.so --baseline known.xml";
    expect(0, "sundew cc $SOURCE/tests/ports/causes/two-cures.c -o port.so");
    expect(0, "%s --update-baseline", check);
    expect(0, "sed -i -e '/calls=\"name\"/,/<.accept/d' -e 's/ runs=\"[^\"]*\"//' known.xml");
    assert_contains(expect(3, "%s --first", check).out, "leave out --first");
    expect(1, "%s", check);
}

START_TEST(an_unknown_kind_in_a_list_is_refused)
{
    write_text("known.xml",
               "<baseline version=\"1\"><accept kind=\"leak leek\" calls=\"\"/></baseline>");
    assert_contains(expect(2, "sundew check nova --baseline known.xml").err, "leek");
}

START_TEST(only_a_run_that_could_meet_an_entry_drops_it)
{
    static const char *const others[] = {
        "fuzz nova --runs 1 --seed 3" RENAME_BUG, "check nova --workload creat" RENAME_BUG,
        "check nova --workload rename --option cpus=1", "check nova --workload rename --model eadr",
        "check pmfs --workload rename"};
    const char *update = "--jobs 1 --baseline ci/known.xml --update-baseline";
    write_text("creat", "creat /a\n");
    write_text("rename", "creat /a\nrename /a /b\n");
    expect(0, "sundew check nova --workload rename" RENAME_BUG " %s", update);
    expect(0, "sed -i 's|<summary>|<reason>known</reason>\\n    &|' ci/known.xml");
    const char *before = read_text("ci/known.xml");
    for (size_t i = 0; i < SD_COUNT(others); i++) {
        expect(0, "sundew %s %s", others[i], update);
        ck_assert_str_eq(read_text("ci/known.xml"), before);
    }
    json_t *report = expect_json(0, "check nova --workload rename %s", update);
    assert_contains(text_of(report, "stale.0"), "dropped");
    assert_contains(text_of(report, "stale.0"), "its reason: known");
    assert_lacks(read_text("ci/known.xml"), "<accept");
}

START_TEST(an_entry_of_unknown_origin_stays)
{
    write_text("creat", "creat /a\n");
    expect(0, "cp " STORED "inode-not-flushed.xml known.xml");
    json_t *report =
        expect_json(0, "check nova --workload creat --baseline known.xml --update-baseline");
    assert_contains(text_of(report, "stale.0"), "it stays");
    assert_contains(read_text("known.xml"), "<accept");
}

START_TEST(an_entry_for_a_rule_accepts_that_rule_alone)
{
    const char *check =
        "sundew check $PORTS/chips.so --unit appender --model nand --baseline known.xml";
    const char *entry = "<baseline version='1'><accept kind='device' %s/></baseline>";
    write_text("known.xml", formatted(entry, "rule='ec3'"));
    expect(0, "%s", check);
    expect(0, "%s --update-baseline", check);
    assert_lacks(read_text("known.xml"), "<source");
    write_text("known.xml", formatted(entry, "rule='EC1'"));
    expect(1, "%s", check);
    write_text("known.xml", formatted(entry, ""));
    assert_contains(expect(2, "%s", check).err, "known.xml:1: an entry needs");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_entry_for_a_rule_accepts_that_rule_alone);
    tcase_add_test(tests, lines_with_one_text_may_move);
    tcase_add_test(tests, a_source_that_was_not_compiled_drops_no_entry);
    tcase_add_test(tests, a_bug_that_blames_no_line_hides_no_other);
    tcase_add_loop_test(tests, a_stored_baseline_accepts_all_of_its_bug, 0, SD_COUNT(stored));
    tcase_add_test(tests, a_stored_baseline_accepts_no_second_missing_flush);
    tcase_add_test(tests, an_entry_of_the_first_finding_passes_no_second_cause);
    tcase_add_test(tests, an_unknown_kind_in_a_list_is_refused);
    tcase_add_test(tests, only_a_run_that_could_meet_an_entry_drops_it);
    tcase_add_test(tests, an_entry_of_unknown_origin_stays);
    tcase_add_test(tests, a_bug_with_the_sign_of_a_known_one_is_new_if_it_takes_other_calls);
    tcase_add_test(tests, a_lost_write_does_not_hide_a_logic_bug_of_its_call);
    tcase_add_test(tests, first_new_goes_on_past_what_is_accepted);
    tcase_add_test(tests, an_entry_for_other_ports_accepts_nothing_and_stays);
}
