/* Linux's ext4 on the machine with threads, as build-ports leaves it. */
#include "tests/support/program.h"

#define KERNEL BUILD_ROOT "/kernel"
#define BASELINE " --baseline $SOURCE/fsimpl/linux/baselines/ext4.xml"
#define FLAGS " --workload w --background 0 --preemptions 1"

static const char *const workloads[] = {
    "open f /a creat\nthread\nwrite f 0 100\nthread\nwrite f 8192 100\n",
    /* Only the kernel knows where these go. */
    "open f /a creat append\nthread\nwrite f 500 100\nthread\nwrite f 900 10\n",
    "mkdir /a\nthread\ndirect-write /a 0 4096\n",
    /* The first descriptor is 0, and loses its name. */
    "open f /a creat\nopen f /b creat\nthread\nopen g /a\nopen g /b\n"};

START_TEST(the_unchanged_kernel_has_only_its_known_races)
{
    write_text("w", workloads[_i]);
    json_t *report = expect_json(0, "check " KERNEL "/ext4-threads.so" FLAGS BASELINE);
    ck_assert_str_eq(text_of(report, "verdict"), "clean");
}

START_TEST(a_removed_lock_is_a_race_that_replays)
{
    write_text("w",
               "creat /a\nmkdir /B\ncreat /B/b\nsync\nthread\nunlink /a\nthread\nunlink /B/b\n");
    const char *text =
        expect(1, "sundew check " KERNEL "/ext4-unlocked.so --budget 1" FLAGS BASELINE).out;
    assert_contains(text, "violation[race]");
    assert_contains(text, "(ext4_orphan_add)");
    expect(0, "for trace in sundew-out/threads-*.xml; do "
              "sundew replay --trust $trace; [ $? = 1 ] || exit; done");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_unchanged_kernel_has_only_its_known_races, 0,
                        SD_COUNT(workloads));
    tcase_add_test(tests, a_removed_lock_is_a_race_that_replays);
}
