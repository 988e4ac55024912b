/* `sundew pmem` sees what makes a store durable, or else says that it cannot. */
#include "tests/support/program.h"

#define BUILD "$SOURCE/tests/programs/reaches.c -lpmem2"

static struct run check(int exit_code, const char *environment, const char *program,
                        const char *mode)
{
    return expect(
        exit_code,
        "rm -f pool && truncate -s 12K pool && %s sundew pmem --pool pool --check './reaches {} check' -- ./%s pool %s",
        environment, program, mode);
}

START_TEST(correct_programs_pass)
{
    static const char *const modes[] = {
        "flush-two-maps",     "copy-two-maps", "msync-two-maps", "flush-over-a-hole",
        "flush-from-outside", "deep",          "syncfs",         "kernel"};
    expect(0, "%s " BUILD " -lpmem -o reaches",
           _i ? "cc -O2 -D_FORTIFY_SOURCE=2 -w" : "sundew cc --program");
    for (size_t i = 0; i < SD_COUNT(modes); i++)
        check(0, "", "reaches", modes[i]);
    check(1, "", "reaches", "own-flush");
}

#define PROMISES                                                                                   \
    "rm -f pool && truncate -s 4K pool && sundew pmem --jobs 1 --pool pool --input input "         \
    "--check './promises {} check' -- ./promises pool run"

START_TEST(a_check_knows_what_had_been_printed)
{
    const char *build = formatted("%s $SOURCE/tests/programs/promises.c -lpmem -o promises",
                                  _i ? "cc" : "sundew cc --program");
    expect(0, "seq 3 >input && %s", build);
    assert_contains(expect(0, PROMISES).out, "1\n2\n3\n");
    expect(0, "%s -DEARLY", build);
    assert_contains(expect(1, PROMISES).out, "the check exits 1");
    expect(1, "sundew replay --trust sundew-out/pmem-1.xml");
}

START_TEST(the_user_may_deny_persistent_memory)
{
    expect(0, "sundew cc --program " BUILD " -lpmem -o reaches");
    assert_contains(check(0, "", "reaches", "forgets-msync").out, "pmem_is_pmem says yes");
    assert_contains(check(1, "PMEM_IS_PMEM_FORCE=0", "reaches", "forgets-msync").out,
                    "pmem_is_pmem says no");
    expect(1, "sundew replay --trust sundew-out/pmem-1.xml");
    check(1, "", "reaches", "by-pages");
    check(0, "PMEM2_FORCE_GRANULARITY=page", "reaches", "by-pages");
}

START_TEST(flushes_that_go_unseen_make_no_finding)
{
    expect(0, "cc -DOWN_FLUSH " BUILD " -lpmem -o reaches");
    assert_contains(check(3, "", "reaches", "own-flush").out, "that Sundew cannot see");
    expect(0, "cc -DOWN_STORE -DDRAINS " BUILD " -lpmem -o reaches");
    check(3, "", "reaches", "own-flush");
    expect(0, "sundew cc --program -DOWN_STORE " BUILD " -lpmem -o reaches");
    check(1, "", "reaches", "own-flush");
    expect(0, "sundew cc --program " BUILD " -l:libpmem.a -lndctl -ldaxctl -s -o linked");
    assert_contains(check(3, "", "linked", "flush-two-maps").out, "link libpmem dynamically");
}

/* The first command of each check is seen, and reads nothing. */
START_TEST(a_helper_without_the_library_is_not_pruned_away)
{
    static const char *const helpers[] = {"./alone", "env -i ./store",
                                          "env -u SUNDEW_WIRE ./store"};
    expect(
        0,
        "cc $SOURCE/tests/programs/store.c -o store && cc -static $SOURCE/tests/programs/store.c -o alone");
    for (size_t i = 0; i < SD_COUNT(helpers); i++)
        expect(
            1,
            "rm -f pool && truncate -s 4K pool && sundew pmem --pool pool --check './store {} idle && %s {} check' -- ./store pool set",
            helpers[i]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, correct_programs_pass, 0, 2);
    tcase_add_loop_test(tests, a_check_knows_what_had_been_printed, 0, 2);
    tcase_add_test(tests, the_user_may_deny_persistent_memory);
    tcase_add_test(tests, flushes_that_go_unseen_make_no_finding);
    tcase_add_test(tests, a_helper_without_the_library_is_not_pruned_away);
}
