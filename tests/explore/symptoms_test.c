/* One cause is one finding, which lists its symptoms. Bugs that only look related stay apart. */
#include "tests/support/program.h"

#define LAYERS "$SOURCE/tests/ports/causes/layers.c"

static size_t count_in(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

START_TEST(every_output_lists_the_symptoms)
{
    static const char *const assertions[] = {"is_written(BODY)", "is_written(BODY + 1)",
                                             "is_written(BODY + 2)"};
    expect(0, "sundew cc %s " LAYERS " -o port.so", _i ? "-O2" : "");
    json_t *report = expect_json(1, "check ./port.so --junit junit.xml");
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    ck_assert_uint_eq(size_of(report, "findings.0.symptoms"), 3);
    ck_assert_int_eq(number_of(report, "findings.0.count"), 1);
    const char *trace = text_of(report, "findings.0.trace");
    const char *outputs[] = {json_of(report, "findings.0.symptoms"), read_text("junit.xml"),
                             read_text("sundew-out/index.html"), read_text(trace),
                             expect(1, "sundew check ./port.so").out};
    for (size_t i = 0; i < SD_COUNT(outputs) * SD_COUNT(assertions); i++)
        assert_contains(outputs[i / SD_COUNT(assertions)], assertions[i % SD_COUNT(assertions)]);
    ck_assert_uint_eq(count_in(read_text("junit.xml"), "<failure"), 1);
    ck_assert_str_eq(
        text_of(expect_json(1, "replay %s --target ./port.so", trace), "findings.0.summary"),
        text_of(report, "findings.0.summary"));
    expect(0, "sed '/<symptom/s/fault/none-such/' %s >bad.xml", trace);
    assert_contains(expect(2, "sundew draw bad.xml bad.dot").err, "none-such");
}

/* A barrier in the driver would cure both. */
START_TEST(a_shared_driver_joins_no_bugs)
{
    expect(0, "sundew cc -DTWO_CALLS " LAYERS " -o port.so");
    ck_assert_uint_eq(size_of(expect_json(1, "check ./port.so"), "findings"), 2);
}

/* Both mkfs and creat rely on it, and both stores are missed once creat has returned. */
START_TEST(a_helper_that_lacks_its_flush_is_one_finding)
{
    write_text("w", "creat /a\n");
    json_t *report = expect_json(1, "check " TINY " --jobs 1 --bug name_unflushed --workload w");
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    assert_contains(json_of(report, "findings.0.symptoms"), "\"unreadable\"");
    assert_contains(json_of(report, "findings.0.symptoms"), "\"durability\"");
}

static const char *const barriers[] = {"no-barrier-before-commit", "commit-without-fua",
                                       "no-barrier-after-checkpoint"};

START_TEST(a_missing_barrier_is_one_finding_and_one_entry)
{
    const char *check = "check ext4 --jobs 1 --workload a --workload b --baseline known.xml";
    write_text("a", "creat /a\nfsync /a\n");
    write_text("b", "mkdir /d\nsync\n");
    json_t *report = expect_json(0, "%s --bug %s --update-baseline", check, barriers[_i]);
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    ck_assert_uint_gt(size_of(report, "findings.0.symptoms"), 2);
    ck_assert_uint_eq(count_in(read_text("known.xml"), "<accept"), 1);
    ck_assert_uint_eq(size_of(expect_json(0, "%s --bug %s", check, barriers[_i]), "stale"), 0);
    const char *other = barriers[(size_t)(_i + 1) % SD_COUNT(barriers)];
    report = expect_json(1, "%s --bug %s --bug %s", check, barriers[_i], other);
    ck_assert_uint_gt(size_of(report, "findings"), 1);
}

/* Each shows in several calls, with culprits that have other callers in each. */
static const char *const spread[] = {"nova --bug unlink-removes-name-first",
                                     "nova-fortis --bug entry-not-fenced",
                                     "pmfs --bug replay-before-rebuild"};

START_TEST(one_bug_in_several_calls_is_one_finding)
{
    write_text("a", "creat /a\nwrite /a 0 4096\nfallocate /a 0 1024\ntruncate /a 0\n");
    write_text("b", "mkdir /d\nrmdir /d\n");
    write_text("c", "creat /a\nunlink /a\n");
    write_text("d", "creat /a\nrename /a /b\n");
    json_t *report = expect_json(
        1, "check %s --jobs 1 --workload a --workload b --workload c --workload d", spread[_i]);
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    ck_assert_uint_gt(size_of(report, "findings.0.calls"), 1);
}

/* Under a contract that defers durability, it fails within a call, after it, and in any that syncs.
 */
START_TEST(a_wrong_tree_is_one_finding_whenever_it_shows)
{
    write_text("w", "creat /a\nfsync /a\n");
    json_t *report =
        expect_json(1, "check $PORTS/cached.so --jobs 1 --bug saves_wrong_count --workload w");
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    assert_contains(json_of(report, "findings.0.symptoms"), "\"atomicity\"");
    assert_contains(json_of(report, "findings.0.symptoms"), "\"durability\"");
    ck_assert_uint_gt(size_of(report, "findings.0.calls"), 1);
}

/* Each blames another line in each of its two workloads. */
static const char *const scattered[][3] = {
    {"nova --bug root-in-second-bitmap", "creat /a\n", "remount\n"},
    {"nova --bug truncate-skips-empty-file",
     "creat /a\nfallocate /a 0 4096 keep-size\ntruncate /a 0\nwrite /a 0 10\n",
     "creat /a\nfallocate /a 0 4096 keep-size\ntruncate /a 0\nwrite /a 4000 200\n"},
    {"pmfs --bug write-not-fenced", "creat /a\nwrite /a 0 10\nwrite /a 0 10\n",
     "creat /a\nwrite /a 0 10\nwrite /a 1 64\n"},
    {"$PORTS/cached.so --bug saves_stale_data", "creat /a\nwrite /a 0 8\nbackground commit\n",
     "creat /a\ncreat /b\nwrite /b 0 8\nfsync /a\n"}};

START_TEST(one_bug_at_several_lines_is_one_finding)
{
    write_text("a", scattered[_i][1]);
    write_text("b", scattered[_i][2]);
    json_t *report =
        expect_json(1, "check %s --jobs 1 --workload a --workload b", scattered[_i][0]);
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    ck_assert_uint_gt(size_of(report, "findings.0.symptoms"), 1);
}

/* Both get a size wrong, in one kind of workload, and commit at one line. */
START_TEST(bugs_that_are_shown_as_one_do_not_accept_each_other)
{
    const char *check = "check nova --jobs 1 --workload a --workload b --baseline known.xml "
                        "--bug replay-ignores-write-order";
    write_text("a", "creat /a\nwrite /a 4096 10\nwrite /a 0 10\nwrite /a 4106 10\n");
    write_text("b", "creat /a\nwrite /a 0 10\ntruncate /a 10\nfallocate /a 0 100\n");
    expect(0, "sundew %s --update-baseline", check);
    json_t *report = expect_json(1, "%s --bug fallocate-keeps-trans-id", check);
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    assert_contains(text_of(report, "findings.0.summary"), "fallocate");
    assert_contains(json_of(report, "findings.0.symptoms"), "true");
}

/* Both leak in truncate and commit at one line, but only the first needs an earlier crash. */
static const char *const leaks[] = {"fallocate-flags-late", "truncate-keeps-far-pages"};

START_TEST(a_bug_that_needs_an_earlier_crash_is_another_bug)
{
    const char *check = "check nova --jobs 1 --workload a --workload b --baseline known.xml";
    write_text("a", "creat /a\nfallocate /a 0 4096 keep-size\ncrash\ntruncate /a 0\n");
    write_text("b", "creat /a\nfallocate /a 6000 4096 keep-size\ntruncate /a 1\n");
    expect(0, "sundew %s --bug %s --update-baseline", check, leaks[_i]);
    expect(0, "sundew %s --bug %s", check, leaks[_i]);
    expect(1, "sundew %s --bug %s", check, leaks[1 - _i]);
    json_t *report = expect_json(1, "%s --bug %s --bug %s", check, leaks[0], leaks[1]);
    ck_assert_uint_eq(size_of(report, "findings"), 2);

    /* An entry that does not say accepts either. */
    expect(0, "sed -i 's/ earlier-crash=\"[a-z]*\"//' known.xml");
    expect(0, "sundew %s --bug %s", check, leaks[_i]);
    expect(0, "sed -i 's/<accept/& earlier-crash=\"maybe\"/' known.xml");
    assert_contains(expect(2, "sundew %s", check).err, "maybe");
}

START_TEST(a_needless_crash_line_makes_no_other_bug)
{
    const char *check = "check nova --jobs 1 --bug truncate-keeps-far-pages --baseline known.xml";
    write_text("a", "creat /a\nfallocate /a 6000 4096 keep-size\ntruncate /a 1\n");
    write_text("b", "creat /a\nsync\ncrash\nfallocate /a 6000 4096 keep-size\ntruncate /a 1\n");
    expect(0, "sundew %s --workload a --update-baseline", check);
    expect(0, "sundew %s --workload b", check);
    json_t *report = expect_json(0, "%s --workload a --workload b", check);
    ck_assert_uint_eq(size_of(report, "findings.0.symptoms"), 1);
}

START_TEST(damage_from_the_set_up_is_one_finding)
{
    const char *check = "check ext4 --jobs 1 --bug orphans-not-recovered --background 0 --setup s "
                        "--baseline known.xml --workload a";
    write_text("s", "open f /a creat\nwrite f 0 4096\nunlink /a\nsync\n");
    write_text("a", "mkdir /d\n");
    write_text("b", "remount\n");
    json_t *report = expect_json(0, "%s --update-baseline", check);
    assert_contains(text_of(report, "findings.0.note"), "`sync`, fails alike");
    /* The baseline still judges each symptom. */
    report = expect_json(1, "%s --workload b", check);
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    ck_assert_uint_eq(size_of(report, "findings.0.calls"), 2);
}

START_TEST(a_tree_that_the_set_up_left_wrong_is_one_finding)
{
    write_text("s", "creat /a\nwrite /a 4096 10\nwrite /a 0 10\nwrite /a 4106 10\n");
    write_text("a", "mkdir /d\n");
    write_text("b", "rename /a /b\n");
    json_t *report = expect_json(
        1,
        "check nova --jobs 1 --bug replay-ignores-write-order --setup s --workload a --workload b");
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    assert_contains(json_of(report, "findings.0.symptoms"), "\"atomicity\"");
}

/* A stale commit brings a torn file back in the probe. Its size is wrong, whatever its bytes. */
START_TEST(a_file_that_is_wrong_anyway_is_not_decided)
{
    write_text("w", "creat /a\nwrite /a 0 32768\nfsync /a\n");
    const char *out =
        expect(1, "sundew check ext4 --jobs 1 --bug %s --workload w", barriers[0]).out;
    ck_assert_uint_eq(count_in(out, "used up their budget"), 0);
}

/* The two of a pair blame the same line, or fail in the same call. */
static const char *const pairs[][3] = {
    {"nova", "replay-ignores-write-order", "replay-takes-old-ctime"},
    {"nova", "replay-ignores-write-order", "truncate-skips-empty-file"},
    {"nova", "replay-ignores-write-order", "symlink-size-counts-nul"},
    {"pmfs", "eofblocks-cleared-early", "replay-before-rebuild"},
    {"pmfs", "freed-inode-ends-replay", "replay-stamps-times"},
    {"pmfs", "interior-pointer-not-logged", "stale-bytes-past-end"}};

START_TEST(two_switches_are_two_findings)
{
    const char *port = pairs[_i][0];
    const char *one = pairs[_i][1];
    const char *other = pairs[_i][2];
    const char *folder = formatted("$SOURCE/tests/fsimpl/%s/%s", port, port);
    const char *check =
        formatted("check %s --jobs 1 --workload %s/%s.workload --workload %s/%s.workload "
                  "$(sed -n 's/^# flags://p' %s/%s.workload) --baseline known.xml",
                  port, folder, one, folder, other, folder, other);
    expect(0, "sundew %s --bug %s --update-baseline", check, one);
    json_t *report = expect_json(1, "%s --bug %s --bug %s", check, one, other);
    ck_assert_uint_gt(size_of(report, "findings"), 1);
    expect(1, "sundew %s --bug %s", check, other);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_output_lists_the_symptoms, 0, 2);
    tcase_add_test(tests, a_shared_driver_joins_no_bugs);
    tcase_add_test(tests, a_helper_that_lacks_its_flush_is_one_finding);
    tcase_add_loop_test(tests, a_missing_barrier_is_one_finding_and_one_entry, 0,
                        SD_COUNT(barriers));
    tcase_add_loop_test(tests, one_bug_in_several_calls_is_one_finding, 0, SD_COUNT(spread));
    tcase_add_test(tests, a_wrong_tree_is_one_finding_whenever_it_shows);
    tcase_add_loop_test(tests, one_bug_at_several_lines_is_one_finding, 0, SD_COUNT(scattered));
    tcase_add_test(tests, bugs_that_are_shown_as_one_do_not_accept_each_other);
    tcase_add_loop_test(tests, a_bug_that_needs_an_earlier_crash_is_another_bug, 0,
                        SD_COUNT(leaks));
    tcase_add_test(tests, a_needless_crash_line_makes_no_other_bug);
    tcase_add_test(tests, damage_from_the_set_up_is_one_finding);
    tcase_add_test(tests, a_tree_that_the_set_up_left_wrong_is_one_finding);
    tcase_add_test(tests, a_file_that_is_wrong_anyway_is_not_decided);
    tcase_add_loop_test(tests, two_switches_are_two_findings, 0, SD_COUNT(pairs));
}
