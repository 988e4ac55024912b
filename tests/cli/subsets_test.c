/* The kernel may have written back any of a program's unsynced writes, and none of the others. */
#include "tests/support/program.h"

static const struct {
    const char *program; /* $S is where its twin syncs. */
    const char *wrong_state;
} mixes[] = {
    {"for x in a b c d; do echo 1 >$x; $S; done", "test -s b -a -s d -a ! -s a -a ! -s c"},
    {"for x in a b c d; do echo 1 >$x; $S; done", "test -s b -a -s c -a -e d -a ! -s a -a ! -s d"},
    {"echo 1 >a; echo 2 >>a; $S; echo 3 >b", "grep -q 3 b && grep -q 1 a && ! grep -q 2 a"},
};

START_TEST(every_mix_of_a_few_writes_is_tried)
{
    const char *command = formatted("sundew app --jobs 1 --budget 1 --dir D --check '! { %s; }' -- "
                                    "sh -c '%s'",
                                    mixes[_i].wrong_state, mixes[_i].program);
    expect(1, "mkdir D && S=: %s", command);
    expect(1, "sundew replay --trust sundew-out/app-1.xml");
    expect(0, "rm D/* && S='sync -f .' %s", command);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_mix_of_a_few_writes_is_tried, 0, SD_COUNT(mixes));
}
