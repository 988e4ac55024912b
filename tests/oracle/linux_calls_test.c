/* The calls that Linux adds to POSIX's, on a port that has them all. */
#include "tests/support/program.h"

#include "models/formats/workload.h"
#include "models/reference/uncommitted.h"

#define PORT "$PORTS/linux_calls.so --jobs 1"
#define DEFERRED " --option durable=sync"

static const struct {
    const char *flags;
    const char *call; /* That the finding's workload must hold. */
    const char *kind; /* NULL if it shows both within the call and after it. */
} switches[] = {
    {"--bug punch_in_two_steps", "punch-hole", "atomicity"},
    {"--bug zero_range_not_saved", "zero-range", "durability"},
    {"--bug zero_range_ignores_keep_size", "keep-size", "tree"},
    {"--bug exchange_in_two_steps", "rename-exchange", "atomicity"},
    {"--bug exchange_in_two_steps" DEFERRED, "rename-exchange", NULL},
    {"--bug noreplace_links_and_unlinks", "rename-noreplace", "atomicity"},
    {"--bug xattr_replaced_in_two_steps", "setxattr", "atomicity"},
    {"--bug xattr_replaced_in_two_steps" DEFERRED, "setxattr", NULL},
    {"--bug xattr_removal_not_saved", "removexattr", "durability"},
    {"--bug fsync_omits_xattrs" DEFERRED, "xattr", "durability"},
    {"--bug xattr_never_shrinks", "setxattr", "tree"},
    {"--bug rename_drops_xattrs", "rename", "tree"},
    {"--bug direct_write_is_dropped --option direct=on", "direct-write", "tree"},
}; /* switches */

static void assert_found(json_t *report, int index)
{
    assert_contains(json_of(report, "findings.0.workload"), switches[index].call);
    if (switches[index].kind)
        ck_assert_str_eq(text_of(report, "findings.0.kind"), switches[index].kind);
}

START_TEST(the_default_bounds_find_a_switch_and_its_trace_replays)
{
    json_t *report = expect_json(1, "check " PORT " --first %s", switches[_i].flags);
    assert_found(report, _i);
    expect(1, "sundew replay %s --trust", text_of(report, "findings.0.trace"));
}

START_TEST(the_fuzzer_finds_a_switch)
{
    json_t *report =
        expect_json(1, "fuzz " PORT " --first --seed 1 --runs 5000 %s", switches[_i].flags);
    /* After a crash line, the probe may make the call before any workload does. */
    const char *probes = strstr(text_of(report, "findings.0.summary"), "the probe's calls");
    if (probes)
        assert_contains(probes, switches[_i].call);
    else
        assert_found(report, _i);
}

static const char *const clean_runs[] = {
    "check " PORT, "check " PORT DEFERRED, "fuzz " PORT " --seed 1 --runs 300",
    "fuzz " PORT DEFERRED " --seed 1 --runs 300", "fuzz " PORT " --seed 1 --runs 100 --threads 2"};

START_TEST(without_a_switch_there_is_no_finding)
{
    ck_assert_int_eq(number_of(expect_json(0, "%s", clean_runs[_i]), "workloads_skipped"), 0);
}

START_TEST(a_port_that_lacks_a_call_skips_its_workloads)
{
    write_text("w", "creat /a; punch-hole /a 0 8\n");
    assert_contains(expect(2, "sundew check " TINY " --workload w").err, "punch-hole");
    assert_lacks(expect(0, "sundew list " TINY).out, "punch-hole");
    assert_contains(expect(0, "sundew list $PORTS/linux_calls.so").out, "punch-hole");
}

START_TEST(a_direct_write_is_aligned_unless_it_appends)
{
    write_text("w", "creat /a; direct-write /a 512 4096");
    assert_contains(expect(2, "sundew check " PORT " --workload w").err, "multiples of 4096");
    write_text("w", "open f /a creat append; write f 0 8; direct-write f 0 4096");
    assert_contains(expect(2, "sundew check " PORT " --workload w").err, "lack of: direct-write");
    expect(0, "sundew check " PORT " --workload w --option direct=on");

    /* Nor does a directory reach the port's write_direct. */
    write_text("w", "mkdir /d; direct-write /d 0 4096");
    expect(0,
           "sundew check " PORT " --workload w --option direct=on --bug direct_write_is_dropped");
}

#define MAPPED PORT DEFERRED " --option mappings=on"

START_TEST(a_mapped_write_stays_within_the_file)
{
    write_text("w", "open f /a creat append; mmap-write f 0 8; write f 0 16; mmap-write f 4 4; "
                    "mmap-write f 12 100; mmap-write f 16 1; msync f 0 999; msync f 99 1; "
                    "mkdir /d; mmap-write /d 0 1; msync /d 0 1");
    assert_contains(expect(2, "sundew check " PORT " --workload w").err, "lack of: mmap-write");
    expect(0, "sundew check " MAPPED " --workload w");
    expect(1, "sundew check " MAPPED " --workload w --bug mapped_write_is_dropped");
    expect(0, "sundew fuzz " MAPPED " --seed 1 --runs 200");
}

START_TEST(msync_promises_its_range_and_no_more)
{
    static const char calls[] = "open f /a creat; write f 0 64; sync; mmap-write f 8 8; msync f";
    write_text("w", formatted("%s 16 8", calls));
    expect(0, "sundew check " MAPPED " --workload w --bug msync_saves_nothing");
    write_text("w", formatted("%s 15 8", calls));
    expect(0, "sundew check " MAPPED " --workload w");
    json_t *report = expect_json(1, "check " MAPPED " --workload w --bug msync_saves_nothing");
    ck_assert_str_eq(text_of(report, "findings.0.kind"), "durability");
    assert_contains(json_of(report, "findings.0.workload"), "msync");
    expect(1, "sundew replay %s --trust", text_of(report, "findings.0.trace"));
}

START_TEST(a_port_leaves_out_the_optional_calls_that_it_lacks)
{
    write_text("b.xml",
               "<bounds version='1' name='b'><ace call='removexattr' paths='/a' optional='yes'/>"
               "<ace call='direct-write' paths='/a' with='start extend' optional='yes'/></bounds>");
    json_t *report = expect_json(0, "check " PORT " --bounds b.xml --exhaustive");
    ck_assert_int_eq(number_of(report, "workloads"), 1);
    assert_contains(text_of(report, "bounds.workloads"),
                    "without direct-write, which the port lacks");
    report = expect_json(0, "check " PORT " --bounds b.xml --option direct=on");
    ck_assert_int_eq(number_of(report, "workloads"), 3);
    expect(1, "sundew check " PORT " --bounds b.xml --bug xattr_removal_not_saved");
    assert_contains(expect(2, "sundew check " TINY " --bounds b.xml").err, "lacks every call");
}

START_TEST(a_rule_for_fallocate_covers_its_modes)
{
    write_text("w", "open f /a creat; write f 0 16; punch-hole f 0 16\n");
    write_text("c.xml",
               "<contract version='1' name='c'><rule calls='fallocate' atomic='no'/></contract>");
    expect(0, "sundew check " PORT " --workload w --bug punch_in_two_steps --contract c.xml");
}

START_TEST(bounds_place_a_range_as_ace_does)
{
    write_text(
        "b.xml",
        "<bounds version='1' name='b'><sizes append='64' overwrite='16' overlap='8' direct='8'/>"
        "<ace call='punch-hole' paths='/a' with='start'/></bounds>");
    json_t *report = expect_json(1, "check " PORT " --bounds b.xml --bug punch_in_two_steps");
    assert_contains(json_of(report, "findings.0.workload"), " 0 16");
}

#define SET "creat /a; setxattr /a user.a 8; sync\n"

/* Each passes without its switch. */
static const struct {
    const char *workload;
    const char *flags;
    const char *bug;
    const char *summary;
} xattr_runs[] = {
    {SET "removexattr /a user.a", "--contract torn-data", "xattr_removal_not_saved",
     "has the attribute user.a"},
    {SET "removexattr /a user.a", "--contract commit-on-close", "xattr_removal_not_saved",
     "has the attribute user.a"},
    {SET "setxattr /a user.a 4; fdatasync /a; fsync /a", DEFERRED " --contract ordered.xml",
     "fsync_omits_xattrs", "has the wrong value"},
    {SET, "", "lists_absent_xattr", "lists the attribute user.c, but get_xattr returns ENODATA"},
    {SET "setxattr /a user.a 4; crash; setxattr /a user.a 2", "", "xattr_replaced_in_two_steps",
     "lacks the attribute"},
    {SET "thread; setxattr /a user.a 4; thread; setxattr /a user.a 6", "--preemptions 1",
     "xattr_replaced_in_two_steps", "lacks the attribute"},
    {SET "thread; removexattr /a user.a; fsync /a; thread; setxattr /a user.bb 6",
     DEFERRED " --preemptions 1", "fsync_omits_xattrs", "has the attribute user.a"},
};

START_TEST(attributes_are_compared_under_every_contract)
{
    write_text("w", xattr_runs[_i].workload);
    write_text("ordered.xml",
               "<contract version='1' name='c'><rule calls='all' durable='sync'/></contract>");
    expect(0, "sundew check " PORT " --workload w %s", xattr_runs[_i].flags);
    json_t *report = expect_json(1, "check " PORT " --workload w --first %s --bug %s",
                                 xattr_runs[_i].flags, xattr_runs[_i].bug);
    assert_contains(json_of(report, "findings"), xattr_runs[_i].summary);
}

START_TEST(attributes_are_compared_after_a_remount)
{
    write_text("w", SET "removexattr /a user.a");
    json_t *report = expect_json(1, "check " PORT " --workload w --bug unmount_drops_xattrs");
    ck_assert_str_eq(text_of(report, "findings.0.kind"), "remount");
}

START_TEST(only_the_contents_wait_for_close)
{
    struct sd_workload workload = {0};
    struct sd_tree tree;
    sd_tree_init(&tree, &(struct sundew_config){0}, &test_arena);
    assert_ok(sd_workload_parse("open f /a creat; zero-range f 0 8; setxattr f user.a 1; close f",
                                "w", 1, &test_arena, &workload, &test_error));
    for (size_t i = 0; i < workload.calls.count; i++) {
        ck_assert_int_eq(sd_uncommitted_apply(&tree, &workload.calls.items[i], &test_arena), 0);
        ck_assert_uint_eq(tree.nodes[1].content.size, i == 3 ? 8 : 0);
        ck_assert_int_eq(tree.nodes[1].xattrs != NULL, i >= 2);
    }
    free(workload.calls.items);
}

START_TEST(only_user_attributes_can_be_named)
{
    write_text("w", "creat /a; setxattr /a trusted.a 8");
    assert_contains(expect(2, "sundew check " PORT " --workload w").err, "such as user.a");
}

static const char *const jlang[][2] = {
    {"falloc foo FALLOC_FL_PUNCH_HOLE|FALLOC_FL_KEEP_SIZE 1 2", "punch-hole foo 1 2"},
    {"falloc foo FALLOC_FL_ZERO_RANGE 1 2", "zero-range foo 1 2"},
    {"falloc foo FALLOC_FL_ZERO_RANGE|FALLOC_FL_KEEP_SIZE 1 2", "zero-range foo 1 2 keep-size"},
    {"fsetxattr foo", "setxattr foo user.xattr1 4"},
    {"removexattr foo", "removexattr /foo user.xattr1"},
}; /* jlang */

START_TEST(jlang_spells_the_calls)
{
    struct sd_workload workload = {0};
    const char *text = formatted("# define\nfoo\n# run\nopen foo O_CREAT 0777\n%s\n", jlang[_i][0]);
    assert_ok(sd_jlang_parse(text, "j", &test_arena, &workload, &test_error));
    ck_assert_ptr_null(workload.unsupported);
    ck_assert_str_eq(sd_call_string(&test_arena, &SD_LAST(workload.calls)), jlang[_i][1]);
    free(workload.calls.items);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_default_bounds_find_a_switch_and_its_trace_replays, 0,
                        SD_COUNT(switches));
    tcase_add_loop_test(tests, the_fuzzer_finds_a_switch, 0, SD_COUNT(switches));
    tcase_add_loop_test(tests, without_a_switch_there_is_no_finding, 0, SD_COUNT(clean_runs));
    tcase_add_test(tests, a_port_that_lacks_a_call_skips_its_workloads);
    tcase_add_test(tests, a_direct_write_is_aligned_unless_it_appends);
    tcase_add_test(tests, a_mapped_write_stays_within_the_file);
    tcase_add_test(tests, msync_promises_its_range_and_no_more);
    tcase_add_test(tests, a_port_leaves_out_the_optional_calls_that_it_lacks);
    tcase_add_test(tests, a_rule_for_fallocate_covers_its_modes);
    tcase_add_test(tests, bounds_place_a_range_as_ace_does);
    tcase_add_loop_test(tests, attributes_are_compared_under_every_contract, 0,
                        SD_COUNT(xattr_runs));
    tcase_add_test(tests, attributes_are_compared_after_a_remount);
    tcase_add_test(tests, only_the_contents_wait_for_close);
    tcase_add_test(tests, only_user_attributes_can_be_named);
    tcase_add_loop_test(tests, jlang_spells_the_calls, 0, SD_COUNT(jlang));
}
