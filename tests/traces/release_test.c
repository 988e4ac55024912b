/* What the first release stored still means what it did, or is refused with the reason. */
#include "tests/support/program.h"

#define STORED "$SOURCE/tests/traces/version-1/"
#define REPLAYED_BLOCK                                                                             \
    "check ext4 --jobs 1 --bug freed-block-not-revoked --background 0 --option dioread_nolock=off" \
    " --option directory_fsync=always --option exact_sync=off"                                     \
    " --workload $SOURCE/tests/fsimpl/ext4/ext4/freed-block-not-revoked.workload"

/* A remount after the write fails already, though the write leaves the device alone. */
START_TEST(a_failed_remount_after_an_idle_call_hides_nothing)
{
    json_t *report = expect_json(1, REPLAYED_BLOCK);
    ck_assert_uint_eq(size_of(report, "findings"), 2);
    ck_assert_str_eq(text_of(report, "findings.0.kind"), "remount");
    ck_assert_str_eq(text_of(report, "findings.1.kind"), "durability");
    ck_assert_uint_eq(
        size_of(expect_json(1, REPLAYED_BLOCK " --without idle-skipping"), "findings"), 2);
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

/* The port and the command are the same, so only the version tells. */
START_TEST(a_ledger_no_longer_counts)
{
    const char *check = "sundew check nova --jobs 1 --workload w --out o";
    write_text("w", "creat /a\n");
    expect(0, "%s && sundew merge o --out m", check);
    expect(0, "sed -i 's/\"sundew_ledger\":[0-9]*/\"sundew_ledger\":1/' o/0-of-1.ledger");
    assert_contains(expect(2, "sundew merge o --out m").err, "no longer count");
    assert_contains(expect(2, "%s --resume", check).err, "no longer count");

    expect(0, "cp $SOURCE/tests/parsers/ledger/version-1 o/0-of-1.ledger");
    assert_contains(expect(2, "sundew merge o --out m").err, "no longer count");
    assert_contains(expect(0, "%s", check).err, "an earlier release's ledger is kept");
    expect(0, "%s --resume", check);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_failed_remount_after_an_idle_call_hides_nothing);
    tcase_add_test(tests, a_baseline_accepts_its_bug_where_it_now_shows_earlier);
    tcase_add_test(tests, a_baseline_of_the_first_finding_accepts_it_and_passes_nothing_else);
    tcase_add_test(tests, a_baseline_of_a_missing_flush_accepts_no_logic_bug_behind_it);
    tcase_add_test(tests, a_mutant_follows_its_line);
    tcase_add_test(tests, a_ledger_no_longer_counts);
}
