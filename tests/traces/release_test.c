/* What the first release stored still means what it did. Its ledgers are in ledger_test.c.
 * The release wrote or shipped each file of version-1; only the folders in their paths are changed.
 */
#include "tests/support/program.h"

#define STORED "$SOURCE/tests/traces/version-1/"
#define REPLAYED_BLOCK                                                                             \
    "check ext4 --jobs 1 --bug freed-block-not-revoked --background 0 --option dioread_nolock=off" \
    " --option directory_fsync=always --option exact_sync=off"                                     \
    " --workload " STORED "replayed-block.workload"

/* A remount after the write fails already, though the write leaves the device alone. */
START_TEST(a_failed_remount_after_an_idle_call_hides_nothing)
{
    json_t *report = expect_json(1, REPLAYED_BLOCK);
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    assert_contains(json_of(report, "findings.0.symptoms"), "after the probe's calls");
    ck_assert_str_eq(text_of(report, "findings.0.symptoms.0.kind"), "remount");
    ck_assert_str_eq(text_of(report, "findings.0.symptoms.2.kind"), "durability");
    report = expect_json(1, REPLAYED_BLOCK " --without idle-skipping");
    ck_assert_str_eq(text_of(report, "findings.0.symptoms.2.kind"), "durability");
    assert_contains(expect(1, "sundew replay " STORED "replayed-block.xml").out, "still fails.");
}

START_TEST(a_baseline_accepts_its_bug_where_it_now_shows_earlier)
{
    json_t *report =
        expect_json(0, REPLAYED_BLOCK " --baseline " STORED "replayed-block-baseline.xml");
    ck_assert_uint_eq(size_of(report, "stale"), 0);
    expect(0, "sed s/commit.c/other.c/ " STORED "replayed-block-baseline.xml >other.xml");
    expect(1, "sundew " REPLAYED_BLOCK " --baseline other.xml");
}

START_TEST(a_baseline_of_the_first_finding_accepts_it_and_passes_nothing_else)
{
    const char *check =
        "sundew check pmfs --jobs 1 --bug interior-pointer-not-logged --baseline " STORED
        "first-baseline.xml"
        " --workload $SOURCE/tests/fsimpl/pmfs/pmfs/interior-pointer-not-logged.workload";
    assert_contains(expect(3, "%s --first", check).out, "leave out --first");
    expect(1, "%s", check);
}

START_TEST(a_baseline_with_an_entry_for_each_symptom_has_none_stale)
{
    const char *check = "check ext4 --jobs 1 --baseline known.xml --workload "
                        "$SOURCE/tests/fsimpl/ext4/ext4/no-barrier-before-commit.workload";
    expect(0, "cp " STORED "barrier-baseline.xml known.xml");
    json_t *report = expect_json(0, "%s --bug no-barrier-before-commit", check);
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    ck_assert_uint_eq(size_of(report, "stale"), 0);
    expect(1, "sundew %s --bug no-barrier-before-commit --bug commit-without-fua", check);
    report = expect_json(0, "%s --bug no-barrier-before-commit --update-baseline", check);
    ck_assert_uint_eq(size_of(report, "stale"), 0);
}

START_TEST(a_baseline_of_a_missing_flush_accepts_no_logic_bug_behind_it)
{
    const char *check = "sundew check nova --jobs 1 --bug inode-not-flushed"
                        " --baseline $SOURCE/tests/explore/baselines/inode-not-flushed.xml";
    expect(0, "%s", check);
    assert_contains(expect(1, "%s --bug rename-removes-in-place", check).out,
                    "violation[atomicity]: after a crash in rename");
}

START_TEST(a_mutant_follows_its_line)
{
    assert_contains(expect(1, "sundew replay " STORED "mutant.xml").out, "still fails.");
    expect(0, "sed '/<mutant/,/<.mutant/s/sundew_barrier/gone/' " STORED "mutant.xml >gone.xml");
    assert_contains(expect(2, "sundew replay gone.xml").err, "is gone or has changed");
}

static const struct {
    const char *trace;
    const char *flags;
    const char *summary;
} traces[] = {
    {"unit.xml", "--target $PORTS/devices.so", "the port reports: aaaa--!"},
    {"flash.xml", "--target $PORTS/devices.so", "the port reports: ----!"},
    {"threads.xml", "", "races with the load at inode.c"},
    {"app.xml", "", "13 bytes are lost: /f is missing"},

    /* One workload has both, and they are of one kind. Their keys are of another build. */
    {"twin-1.xml", "--target " TINY, "is listed twice"},
    {"twin-2.xml", "--target " TINY, "claims a size of"}};

START_TEST(a_trace_replays_to_its_own_failure)
{
    json_t *report = expect_json(1, "replay " STORED "%s %s", traces[_i].trace, traces[_i].flags);
    assert_contains(text_of(report, "findings.0.summary"), traces[_i].summary);
    expect(0, "sundew draw " STORED "%s picture.dot", traces[_i].trace);
}

START_TEST(a_trace_whose_lines_are_rewritten_is_known_by_its_words)
{
    expect(0, "sed 's/code=\"/&old /' " STORED "twin-2.xml >twin.xml");
    json_t *report = expect_json(1, "replay twin.xml --target " TINY);
    assert_contains(text_of(report, "findings.0.summary"), "claims a size of");
}

/* The pool that lay beside the trace held only zeros. */
START_TEST(the_trace_of_a_pool_replays)
{
    expect(0, "cc -g -DEARLY $SOURCE/tests/programs/flag.c -o flag -lpmem -lpmem2 && "
              "sed s,/data,$PWD, " STORED "pmem.xml >pmem.xml && truncate -s 1M pmem.pool");
    assert_contains(expect(2, "sundew replay pmem.xml").err, "check command: ./flag {} check");
    json_t *report = expect_json(1, "replay pmem.xml --trust");
    ck_assert_str_eq(text_of(report, "findings.0.summary"),
                     "after a crash in the program, the check exits 1");
}

/* The release gave it the kind `unusable`. */
START_TEST(stale_data_is_still_replayed_and_accepted)
{
    assert_contains(expect(1, "sundew replay " STORED "stale-data.xml").out, "still fails.");
    write_text("w", "creat /a; write /a 0 100; write /a 100 100");
    json_t *report = expect_json(0, "check pmfs --jobs 1 --bug stale-bytes-past-end --workload w"
                                    " --baseline " STORED "stale-data-baseline.xml");
    ck_assert_str_eq(text_of(report, "findings.0.kind"), "stale-data");
}

/* The counts are those that the release gave. */
START_TEST(bounds_and_a_contract_mean_the_same)
{
    json_t *report = expect_json(0, "check nova --jobs 1 --bounds " STORED
                                    "bounds.xml --contract " STORED "contract.xml");
    ck_assert_int_eq(number_of(report, "workloads"), 16);
    ck_assert_int_eq(number_of(report, "crash_points"), 116);
}

START_TEST(a_corpus_still_runs)
{
    expect(0, "cp -r " STORED "corpus c && chmod -R u+w c");
    json_t *report = expect_json(0, "fuzz " TINY " --jobs 1 --runs 4 --corpus c");
    ck_assert_int_ge(number_of(report, "fuzzing.seeds"), 4);
    ck_assert_str_eq(json_of(report, "notes"), "[]");
}

/* MAP1 */
START_TEST(a_port_that_stores_pointers_finds_them_where_they_were)
{
    static const char places[] = "the port reports: 2000200 2000001 2000102 20001e3";
    assert_contains(expect(0, "cat " STORED "pointers.xml").out, places);
    json_t *report = expect_json(1, "replay " STORED "pointers.xml --target $PORTS/pointers.so");
    assert_contains(text_of(report, "findings.0.summary"), places);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_port_that_stores_pointers_finds_them_where_they_were);
    tcase_add_test(tests, a_failed_remount_after_an_idle_call_hides_nothing);
    tcase_add_test(tests, a_baseline_accepts_its_bug_where_it_now_shows_earlier);
    tcase_add_test(tests, a_baseline_of_the_first_finding_accepts_it_and_passes_nothing_else);
    tcase_add_test(tests, a_baseline_with_an_entry_for_each_symptom_has_none_stale);
    tcase_add_test(tests, a_baseline_of_a_missing_flush_accepts_no_logic_bug_behind_it);
    tcase_add_test(tests, a_mutant_follows_its_line);
    tcase_add_loop_test(tests, a_trace_replays_to_its_own_failure, 0, SD_COUNT(traces));
    tcase_add_test(tests, a_trace_whose_lines_are_rewritten_is_known_by_its_words);
    tcase_add_test(tests, the_trace_of_a_pool_replays);
    tcase_add_test(tests, bounds_and_a_contract_mean_the_same);
    tcase_add_test(tests, stale_data_is_still_replayed_and_accepted);
    tcase_add_test(tests, a_corpus_still_runs);
}
