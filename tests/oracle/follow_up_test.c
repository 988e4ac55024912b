/* What recovers must go on working: the checker uses it, restarts it, and crashes it again. */
#include "tests/support/program.h"

static void compile(const char *flags, const char *name)
{
    expect(0, "sundew cc %s $SOURCE/tests/ports/later/%s -o port.so", flags, name);
}

static const struct {
    const char *file;
    const char *flags;
    const char *summary;
} faults[] = {
    {"lazy-repair.c", "--workload w --crashes 2", "and another in a later creat"},
    {"damaged-log.c", "--workload w", "and remount"},
    {"damaged-log.c", "--workload w --strategy brute", "and remount"},
    {"damaged-disk-log.c", "--workload w", "and remount"},
    {"low-count.c", "", "when add runs after recovery"},
};

START_TEST(damage_that_shows_only_later_is_found_and_replays)
{
    write_text("w", "creat /a\ncreat /b\n");
    compile("", faults[_i].file);
    json_t *report = expect_json(1, "check ./port.so --jobs 1 %s", faults[_i].flags);
    assert_contains(text_of(report, "findings.0.summary"), faults[_i].summary);
    const char *trace = text_of(report, "findings.0.trace");
    expect(1, "sundew replay %s --target ./port.so", trace);

    compile("-DFIXED", faults[_i].file);
    expect(0, "sundew replay %s --target ./port.so", trace);
    report = expect_json(0, "check ./port.so --jobs 1 %s", faults[_i].flags);
    ck_assert_str_eq(text_of(report, "verdict"), "clean");
}

START_TEST(the_verdict_says_whether_the_probe_was_crashed)
{
    write_text("w", "creat /a\n");
    compile("", "lazy-repair.c");
    const char *words = json_of(expect_json(0, "check ./port.so --workload w"), "bounds");
    assert_contains(words, "no crash strikes it");
    assert_lacks(words, "writes past the end"); /* The port has no write. */
    words = json_of(expect_json(0, "check " TINY " --workload w --crashes 2"), "bounds");
    assert_contains(words, "writes past the end of up to 6 files");
    assert_contains(words, "one crash of a row may strike");
}

/* The workload itself neither leaves a gap nor reads. */
static const char *const slips[][2] = {{"write_skips_gap", "write /a"},
                                       {"reads_from_even_offset", "in a read of the whole file"}};

START_TEST(the_probe_writes_past_the_end_and_reads_at_odd_offsets)
{
    write_text("w", "creat /a\nwrite /a 0 8\n");
    json_t *report = expect_json(1, "check " TINY " --workload w --bug %s", slips[_i][0]);
    assert_contains(text_of(report, "findings.0.summary"), slips[_i][1]);
}

START_TEST(resume_says_where_a_unit_goes_on)
{
    compile("", "resumed.c");
    json_t *report = expect_json(0, "check ./port.so --unit sound --crashes 2");
    ck_assert_str_eq(text_of(report, "verdict"), "clean");
    assert_contains(json_of(report, "bounds"), "unless resume says to stop");
    expect(0, "sundew check ./port.so --unit stopped");
    assert_contains(expect(1, "sundew check ./port.so --unit misplaced").out,
                    "when recovery runs again after a later append");
    assert_contains(expect(1, "sundew check ./port.so --unit hasty").out, "had started");

    report = expect_json(0, "check ./port.so --unit silent --crashes 2");
    assert_contains(json_of(report, "bounds"), "no operation runs after a recovery");
}

/* The trees are equal, and only a sector that the probe's mount reads tells the recoveries apart.
 */
START_TEST(remembered_mounts_change_no_finding)
{
    write_text("w", "creat /a\ncreat /b\n");
    const char *check = "check ./port.so --workload w --jobs 1";
    compile("", "damaged-disk-log.c");
    json_t *with = expect_json(1, "%s", check);
    json_t *without = expect_json(1, "%s --without recovery-memo", check);
    ck_assert_uint_eq(size_of(with, "findings"), size_of(without, "findings"));
    ck_assert_str_eq(text_of(with, "findings.0.summary"), text_of(without, "findings.0.summary"));
}

/* Neither loses a store, and both show only in the probe, after the same call. */
START_TEST(a_baseline_tells_later_damage_by_its_kind)
{
    write_text("w", "creat /a\ncreat /b\n");
    const char *check = "sundew check ./port.so --workload w --jobs 1 --baseline known.xml";
    compile("-DFIXED -DSKIPS", "damaged-log.c");
    assert_contains(expect(0, "%s --update-baseline", check).out, "/a exists");
    expect(0, "%s", check);
    compile("-DFIXED -DFORGETS", "damaged-log.c");
    assert_contains(expect(1, "%s", check).out, "/b is missing");
}

/* No crash strikes the probe's remount, so it takes a workload. */
START_TEST(thorough_crashes_a_repair_that_waits_for_the_unmount)
{
    write_text("b.xml",
               "<bounds version='1' name='b'><include bounds='thorough' only='crashes'/></bounds>");
    const char *check = "sundew check ./port.so --bounds ./b.xml --jobs 1";
    compile("-DUNMOUNT=unmount", "lazy-repair.c");
    assert_contains(expect(1, "%s", check).out, "after a crash in remount");
    compile("-DUNMOUNT=unmount -DFIXED", "lazy-repair.c");
    expect(0, "%s", check);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, damage_that_shows_only_later_is_found_and_replays, 0,
                        SD_COUNT(faults));
    tcase_add_test(tests, a_baseline_tells_later_damage_by_its_kind);
    tcase_add_test(tests, thorough_crashes_a_repair_that_waits_for_the_unmount);
    tcase_add_test(tests, resume_says_where_a_unit_goes_on);
    tcase_add_test(tests, remembered_mounts_change_no_finding);
    tcase_add_test(tests, the_verdict_says_whether_the_probe_was_crashed);
    tcase_add_loop_test(tests, the_probe_writes_past_the_end_and_reads_at_odd_offsets, 0,
                        SD_COUNT(slips));
}
