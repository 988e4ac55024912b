/* Linux's own ext4 and f2fs, as build-ports leaves them. */
#include "tests/support/program.h"

#define KERNEL BUILD_ROOT "/kernel"

/* On any other disk, Linux's f2fs loses a synced file; see docs/linux.md. */
#define AT_ONCE "--option completion=at-once"

static const char *const ports[] = {KERNEL "/ext4.so", KERNEL "/f2fs.so"};

static const char *const synced_write = "creat /foo\nwrite /foo 0 8192\nfsync /foo\n";

START_TEST(each_call_is_clean)
{
    json_t *report =
        expect_json(0, "check %s --bounds ace --seq 1 --background 0 " AT_ONCE, ports[_i]);
    ck_assert_int_gt(number_of(report, "recoveries"), number_of(report, "workloads"));
    ck_assert_int_eq(number_of(report, "workloads_skipped"), 0);
}

START_TEST(a_mount_without_barriers_is_caught_and_replays)
{
    write_text("w", synced_write);
    expect(0, "sundew check %s --workload w " AT_ONCE, ports[_i]);
    json_t *report = expect_json(
        1, "check %s --workload w --first --option mount=nobarrier " AT_ONCE, ports[_i]);
    expect(1, "sundew replay --trust %s", text_of(report, "findings.0.trace"));

    /* A label, and a field of a labelled structure. */
    static const char *const words[][2] = {{"label=\"journal: commit block", "name=\"s_sequence\""},
                                           {"fsync mark", "name=\"i_mode\""}};
    const char *trace = read_text(text_of(report, "findings.0.trace"));
    assert_contains(trace, words[_i][0]);
    assert_contains(trace, words[_i][1]);
}

START_TEST(the_shipped_baseline_accepts_the_known_faults)
{
    static const char *const names[] = {"ext4", "f2fs"};
    json_t *report = expect_json(0,
                                 "check %s --bounds $SOURCE/tests/kernel/faults/%s.xml "
                                 "--baseline $SOURCE/fsimpl/linux/baselines/%s.xml",
                                 ports[_i], names[_i], names[_i]);
    ck_assert_uint_ge(size_of(report, "findings"), 4);
}

/* Without a queue the known fault cannot show, so a lost node is a missing flush. */
START_TEST(the_baseline_of_f2fs_accepts_no_missing_flush)
{
    write_text("w", "creat /foo\nfsync /foo\n");
    expect(1, "sundew check " KERNEL "/f2fs.so --workload w --option completion=at-once --option "
              "mount=fsync_mode=nobarrier --baseline $SOURCE/fsimpl/linux/baselines/f2fs.xml");
}

/* In one run these would be taken for the first fsync's fault, and their entries run together. */
START_TEST(the_baseline_of_f2fs_accepts_a_lost_overwrite_only_where_it_is_known)
{
    static const char *const options[] = {"fastboot", "fsync_mode=strict", "fsync_mode=nobarrier"};
    write_text("w", "creat /foo\nwrite /foo 0 20000\nsync\nwrite /foo 0 8192\nfdatasync /foo\n");
    struct run run =
        expect(_i == 2,
               "sundew check " KERNEL "/f2fs.so --workload w --background 0 --option mount=%s "
               "--baseline $SOURCE/fsimpl/linux/baselines/f2fs.xml",
               options[_i]);
    assert_contains(run.out, "once fdatasync has returned, byte ");
}

/* Its entry would accept any size that a synchronous write loses. */
START_TEST(the_baseline_of_ext4_leaves_the_synchronous_write_open)
{
    write_text("w", "open f /foo creat sync\nwrite f 0 64\nwrite /foo 8192 8\nwrite f 64 64\n");
    assert_contains(expect(1, "sundew check " KERNEL "/ext4.so --workload w --background 0 "
                              "--baseline $SOURCE/fsimpl/linux/baselines/ext4.xml")
                        .out,
                    "/foo has size 64");
}

START_TEST(the_kernels_checksums_can_be_choices)
{
    write_text("w", "mkdir /A\nsync\n");
    assert_contains(
        expect(0, "sundew check %s --workload w --background 0 --checksum-choices", ports[_i]).out,
        "a checksum is only compared");
}

START_TEST(the_first_fsync_of_f2fs_hides_no_other_fault)
{
    write_text("w", "mkdir /A\nsync\nrename /A /B\ncreat /A\nfsync /A\n");
    const char *text = expect(1, "sundew check " KERNEL "/f2fs.so --workload w --background 0").out;
    assert_contains(text, "/A was synced, but is lost");
    assert_contains(text, "/B was synced, but is lost");
}

START_TEST(thorough_has_the_shortest_fsyncs_for_a_kernel)
{
    write_text("near.xml",
               "<bounds version='1' name='b'><include bounds='thorough' only='near'/></bounds>");
    json_t *report = expect_json(0, "check " KERNEL "/ext4.so --bounds ./near.xml");
    ck_assert_int_gt(number_of(report, "workloads"), 100);
}

START_TEST(every_order_of_completion_is_clean_on_ext4)
{
    write_text("w", synced_write);
    expect(0, "sundew check " KERNEL "/ext4.so --workload w --option completion=flushes-first");
    expect(0, "sundew check " KERNEL "/ext4.so --workload w --option completion=newest-first");
}

START_TEST(the_tools_own_message_explains_bad_input)
{
    assert_contains(expect(2, "sundew check %s --option mount=nonsense", ports[_i]).err,
                    "nonsense");
    assert_contains(expect(2, "sundew check %s --option mkfs='-O nonsense'", ports[_i]).err,
                    "nonsense");
}

START_TEST(a_damaged_start_image_is_bad_input)
{
    expect(0, "truncate -s 64M zeros.img");
    assert_contains(expect(2, "sundew check %s --start zeros.img", ports[_i]).err, "-fs (disk): ");
}

START_TEST(the_real_fsck_agrees)
{
    write_text("w", synced_write);
    expect(0, "sundew check %s --workload w --background 0 --fsck " AT_ONCE, ports[_i]);
}

/* The kernel logs errors and gives up, which is no finding. */
START_TEST(an_error_that_is_reported_is_no_finding)
{
    static const char *const kinds[] = {"read,write,barrier,allocation", "barrier"};
    static const char check[] = "check %s --workload w --background 0 " AT_ONCE " %s";
    write_text("w", "creat /foo\nfsync /foo\n");
    json_int_t plain = number_of(expect_json(0, check, ports[_i], ""), "crash_points");
    json_t *report = expect_json(0, check, ports[_i], formatted("--faults 1 --fail %s", kinds[_i]));
    ck_assert_int_gt(number_of(report, "crash_points"), plain);
    assert_contains(json_of(report, "bounds"), "__GFP_NOFAIL");
}

START_TEST(a_failed_allocation_reaches_the_caller)
{
    write_text("w", "fail allocation 1\nmkdir /A\n");
    assert_contains(expect(3, "sundew check " KERNEL "/ext4.so --workload w --background 0").out,
                    "ENOMEM");
}

/* The verdicts of real ext4. Only a commit that overtakes sed's data leaves zeros. */
static const struct {
    const char *arguments;
    int exit_code;
} programs[] = {{"-- gzip f", 1},
                {"-- gzip --synchronous f", 0},
                {"-- sed -i s/1/one/g f", 1},
                {"--option mount=dioread_lock -- sed -i s/1/one/g f", 0}};

START_TEST(a_program_is_replayed_on_ext4)
{
    expect(0, "mkdir D && seq 5000 -1 1 >D/f");
    expect(programs[_i].exit_code, "sundew app --fs " KERNEL "/ext4.so --dir D --first %s",
           programs[_i].arguments);
    if (programs[_i].exit_code != 0)
        expect(1, "sundew replay --trust sundew-out/app-1.xml");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_error_that_is_reported_is_no_finding, 0, SD_COUNT(ports));
    tcase_add_test(tests, a_failed_allocation_reaches_the_caller);
    tcase_add_loop_test(tests, a_program_is_replayed_on_ext4, 0, SD_COUNT(programs));
    tcase_add_loop_test(tests, each_call_is_clean, 0, SD_COUNT(ports));
    tcase_add_loop_test(tests, a_mount_without_barriers_is_caught_and_replays, 0, SD_COUNT(ports));
    tcase_add_loop_test(tests, the_shipped_baseline_accepts_the_known_faults, 0, SD_COUNT(ports));
    tcase_add_test(tests, the_baseline_of_f2fs_accepts_no_missing_flush);
    tcase_add_loop_test(tests, the_baseline_of_f2fs_accepts_a_lost_overwrite_only_where_it_is_known,
                        0, 3);
    tcase_add_test(tests, the_baseline_of_ext4_leaves_the_synchronous_write_open);
    tcase_add_loop_test(tests, the_kernels_checksums_can_be_choices, 0, SD_COUNT(ports));
    tcase_add_test(tests, the_first_fsync_of_f2fs_hides_no_other_fault);
    tcase_add_test(tests, thorough_has_the_shortest_fsyncs_for_a_kernel);
    tcase_add_test(tests, every_order_of_completion_is_clean_on_ext4);
    tcase_add_loop_test(tests, a_damaged_start_image_is_bad_input, 0, SD_COUNT(ports));
    tcase_add_loop_test(tests, the_real_fsck_agrees, 0, SD_COUNT(ports));
    tcase_add_loop_test(tests, the_tools_own_message_explains_bad_input, 0, SD_COUNT(ports));
}
