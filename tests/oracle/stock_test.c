/* The reference starts from the tree that mkfs leaves. */
#include "tests/support/program.h"

#define STOCKED "$PORTS/cramped.so --jobs 1 --option stock=on"

START_TEST(what_mkfs_leaves_is_expected_and_can_be_used)
{
    write_text("w", "creat /a\nwrite /a 0 4\nread /readme 0 5\nunlink /readme\n");
    const char *out = expect(0, "sundew check " STOCKED " --workload w").out;
    assert_contains(out, "mkfs is meant to leave /readme");
    assert_lacks(out, "fails with");
}

START_TEST(a_broken_mkfs_still_shows)
{
    static const char *const bugs[][2] = {{"stock_unflushed", "/readme"},
                                          {"stock_shares_block", "/readme"},
                                          {"mkfs_skips_a_slot", "/jjjjjjjj exists"}};
    write_text("w", "creat /a\nwrite /a 0 4\n");
    assert_contains(expect(1, "sundew check " STOCKED " --workload w --bug %s", bugs[_i][0]).out,
                    bugs[_i][1]);
}

START_TEST(a_recorded_program_does_not_see_it)
{
    expect(0,
           "mkdir d && sundew app --fs " STOCKED " --dir d --durable --check 'test ! -e readme' -- "
           "sh -c 'echo hi >a'");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, what_mkfs_leaves_is_expected_and_can_be_used);
    tcase_add_loop_test(tests, a_broken_mkfs_still_shows, 0, 3);
    tcase_add_test(tests, a_recorded_program_does_not_see_it);
}
