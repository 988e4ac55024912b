/* A pass means that something was checked, whichever reductions are on. */
#include "tests/support/program.h"

#define CRAMPED "$PORTS/cramped.so --jobs 1"

START_TEST(a_call_that_touches_no_device_is_checked_too)
{
    static const char *const bugs[][2] = {{"fsync_spoils_unmount", "remount"},
                                          {"fsync_hides_names", "unreadable"}};
    static const char *const reductions[] = {"", "--without idle-skipping",
                                             "--without prefix-sharing", "--without recovery-memo"};
    write_text("w", "creat /a\nfsync /a\ncreat /b\n");
    expect(0, "sundew check " CRAMPED " --workload w");
    for (size_t i = 0; i < SD_COUNT(reductions); i++) {
        json_t *report = expect_json(1, "check " CRAMPED " --workload w --bug %s %s", bugs[_i][0],
                                     reductions[i]);
        ck_assert_str_eq(text_of(report, "findings.0.kind"), bugs[_i][1]);
    }
}

START_TEST(a_call_that_fails_is_named)
{
    write_text("setup", "creat /a\nmkdir /a\n");
    write_text("one", "unlink /a\n");
    write_text("two", "# A comment.\ncreat /b\nrename /c /d\n");
    static const char check[] = "sundew check nova --setup setup --workload one two --out o";
    const char *outs[] = {expect(0, "%s", check).out,
                          expect(0,
                                 "rm -r o && %s --shard 0/2 >log && %s --shard 1/2 >log && "
                                 "sundew merge o --out o",
                                 check, check)
                              .out};
    for (size_t i = 0; i < SD_COUNT(outs); i++) {
        assert_contains(outs[i], "setup:2: mkdir /a fails with EEXIST");
        assert_contains(outs[i], "two:3: rename /c /d fails with ENOENT");
        assert_lacks(outs[i], "one:");
    }
}

START_TEST(a_run_that_could_not_have_failed_is_incomplete)
{
    static const char *const runs[][2] = {
        {"nova --workload failing", "every call of failing fails"},
        {"ext4 --workload sound failing", "every call of failing fails"},
        {"nova --setup sound --workload threads", "every call of threads fails"},
        {"nova --bounds bounds.xml", "nothing was checked"},
        {"nova --workload idle", "no call changes the tree or stores"},
        {"$PORTS/vacuous.so --unit astray", "no operation stores to the device"}};
    write_text("failing", "creat /A/a\nrename /A/a /b\nsync\n");
    write_text("sound", "creat /a\n");
    write_text("threads", "thread\nunlink /b\nthread\nmkdir /a\n");
    write_text("idle", "sync\n");
    write_text("bounds.xml",
               "<bounds version='1' name='b'><calls>link /{a,b} /c</calls></bounds>\n");
    assert_contains(expect(3, "sundew check %s --jobs 1", runs[_i][0]).out, runs[_i][1]);
}

START_TEST(a_unit_that_needs_no_device_passes_and_says_so)
{
    assert_contains(expect(0, "sundew check $PORTS/vacuous.so --unit volatile_only").out,
                    "only its operations were checked");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_call_that_touches_no_device_is_checked_too, 0, 2);
    tcase_add_test(tests, a_call_that_fails_is_named);
    tcase_add_loop_test(tests, a_run_that_could_not_have_failed_is_incomplete, 0, 6);
    tcase_add_test(tests, a_unit_that_needs_no_device_passes_and_says_so);
}
