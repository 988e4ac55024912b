/* A module for x86 and persistent memory, with headers and declarations of its own. */
#include "tests/support/program.h"

#define KERNEL BUILD_ROOT "/kernel"

/* It holds no file, so the probe objects in every run. Its other findings are the ones that count.
 */
static const struct {
    const char *options;
    const char *finding; /* NULL if there is no other. */
} runs[] = {
    {"", NULL},
    {"--option parameters=pairfs.splits", "the pair is torn"},
    {"--no-atomic-cas16", "the pair is torn"},
    {"--option parameters=pairfs.forgets_fence=1", "the follower is ahead"},
    {"--option parameters=pairfs.forgets_fence=1 --option flush=clflush", NULL},
    {"--option parameters=pairfs.bitmap_size=7", "past the end of an object"},
    {"--option parameters=pairfs.bitmap_size=7 --option quarantine=off", NULL},
};

START_TEST(it_is_checked_as_declared)
{
    write_text("w", "remount\n");
    const char *out =
        expect(1, "sundew check " KERNEL "/pairfs.so --workload w %s", runs[_i].options).out;
    assert_contains(out, "contract usable");
    if (runs[_i].finding) {
        assert_contains(out, runs[_i].finding);
        return;
    }
    assert_contains(out, "violated: 1 finding");
    assert_contains(out, "violation[unusable]");
}

START_TEST(a_misspelt_parameter_is_refused)
{
    const char *err =
        expect(2, "sundew check " KERNEL "/pairfs.so --option parameters=pairfs.spilts").err;
    assert_contains(err, "Unknown parameter `pairfs.spilts'");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_is_checked_as_declared, 0, SD_COUNT(runs));
    tcase_add_test(tests, a_misspelt_parameter_is_refused);
}
