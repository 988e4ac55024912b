/* `sundew pmem` passes only what it has checked, spares the user's files, and ends when told to. */
#include "tests/support/program.h"

#define PMEM "sundew pmem --jobs 1 --pool pool "
#define CHECKED PMEM "--check './store {} check' "

static void build(const char *flags)
{
    expect(0, "cc -g %s $SOURCE/tests/programs/store.c -o store && truncate -s 4K pool", flags);
    write_text("input", "set\n");
}

static void clear_pool(void)
{
    expect(0, "rm -f pool && truncate -s 4K pool");
}

/* It reads the changed bytes whatever it is asked, and objects to what it does not know. */
#define TALKER                                                                                     \
    "sh -c 'while read c; do ./store $0 check; case $c in set|print) ./store $0 $c;; *) echo no $c;; esac; done' pool"

static const char *const vacuous[][2] = {
    {"--input input --observe prnit -- ./store pool", "prints nothing"},
    {"--input input --observe print --ignore . -- ./store pool", "that --ignore leaves in"},
    {"--input input --observe prnit --fuzz --runs 3 -- ./store pool", "prints nothing"},
    {"--input input --observe prnit -- " TALKER, "as it answers nonsense"},
    {"--check './store {} chekc' -- ./store pool set", "reads no byte"},
    {"--check './store {} chekc' --input input --fuzz --runs 3 -- ./store pool", "reads no byte"},
    {"--check './store {} check' -- ./store pool ste", "no store changed"},
    {"--check './store {} check' --input input -- ./store pool set", "read only 0 of the 1"}};

START_TEST(a_run_that_could_not_have_failed_is_incomplete)
{
    build("-DFIXED");
    for (size_t i = 0; i < SD_COUNT(vacuous); i++) {
        clear_pool();
        assert_contains(expect(3, PMEM "%s", vacuous[i][0]).out, vacuous[i][1]);
    }
    clear_pool();
    expect(0, PMEM "--input input --observe print -- " TALKER);
}

START_TEST(a_bounded_run_is_not_exhaustive)
{
    build("-DFIXED");
    assert_contains(expect(3, CHECKED "--exhaustive -- ./store pool set").out, "did not build");
    clear_pool();
    assert_contains(
        expect(3, CHECKED "--exhaustive --input input --fuzz --runs 3 -- ./store pool").out,
        "bounded: no finding");
}

START_TEST(a_check_never_reaches_the_real_pool)
{
    static const char *const checks[] = {"cp {} pool; ./store pool check",
                                         "mv {} pool",
                                         "./store {} check && rm link/pool",
                                         "./store {} check; env -i dd if=/dev/null of=alias",
                                         "cd / && env -i $OLDPWD/store $OLDPWD/pool set; cat {}",
                                         "ln -sf {} pool; cat {}"};
    build("-DFIXED");
    expect(0, "ln -s . link && ln -s pool alias && cp pool twin && ./store twin set");
    for (size_t i = 0; i < SD_COUNT(checks); i++) {
        clear_pool();
        assert_contains(expect(2, PMEM "--check '%s' -- ./store pool set", checks[i]).err,
                        "the real pool");
        expect(0, "test ! -L pool && cmp pool twin");
    }
    expect(0, "rm pool");
    expect(2, CHECKED
           "--input input --fuzz --runs 1 -- sh -c 'truncate -s 4K pool $0; ./store $0' pool");
    expect(0, "test ! -e pool");
}

START_TEST(a_pool_set_is_refused_before_anything_runs)
{
    write_text("pool", "PMEMPOOLSET\n16M /nowhere/part\n");
    write_text("input", "set\n");
    assert_contains(expect(2, PMEM "--check 'cat {}' --input input --fuzz -- touch ran pool").err,
                    "pool set");
    expect(2, PMEM "--check 'cat {}' -- touch ran");
    expect(0, "test ! -e ran");
}

START_TEST(an_export_replaces_no_input)
{
    build("");
    write_text("settings", "kept");
    expect(0, "cp store twin");
    expect(2, PMEM "--export store -- ./store pool set");
    expect(2, PMEM "--export input --input input -- ./store pool");
    expect(2, PMEM "--export settings --check './store {} check <settings' -- ./store pool set");
    expect(0, "cmp store twin && grep -q kept settings && grep -qx set input");
}

/* The second has room for the image, but none for the hole that the check loads from. */
START_TEST(a_full_disk_is_an_error_and_no_finding)
{
    static const char *const commands[] = {
        "head -c 4K /dev/zero >small/full; " CHECKED "-- ./store pool set", PMEM
        "--check \"./store {} check && truncate -s 4K {}.log && ./store {}.log check\" -- ./store pool set"};
    build("-DFIXED");
    write_text(
        "script",
        formatted("mount -t tmpfs -o size=4k none small && export TMPDIR=$PWD/small && { %s; }",
                  commands[_i]));
    struct run run = expect(2, "mkdir small && unshare -rm sh script");
    assert_contains(run.err, "/image: ");
    assert_contains(run.err, "No space left");
}

/* Each stalls for longer than a test may take, and tells of it through the pipe `alive`. Reading
 * that ends once they have all died. */
#define STALL "(setsid sleep 900 & echo; sleep 900) >alive"

static const char *const stalls[] = {"--check './store {} check' -- sh -c './store pool set; " STALL
                                     "'",
                                     "--check './store {} check; " STALL "' -- ./store pool set",
                                     "--check './store {} check || " STALL "' -- ./store pool set"};

START_TEST(what_sundew_starts_ends_with_it)
{
    build("");
    expect(0, "mkfifo alive && mkdir tmp");
    for (int kills = 0; kills < 2; kills++) {
        clear_pool();
        expect(kills ? 137 : 3,
               "TMPDIR=$PWD/tmp " PMEM "%s & { read line; kill -%s $!; cat; } <alive; wait $!",
               stalls[_i], kills ? "KILL" : "TERM");
        expect(0, "until rmdir tmp; do sleep 0.05; done; mkdir tmp");
    }
}

START_TEST(work_in_the_background_is_awaited_or_refused)
{
    build("");
    expect(1, CHECKED "-- sh -c '(sleep 0.2; ./store pool set) &'");
    clear_pool();
    struct run run = expect(2, CHECKED "-- sh -c '(echo set; sleep 900) | ./store pool &'");
    assert_contains(run.err, "still using");
}

START_TEST(a_fuzzed_run_that_changes_the_pool_unseen_is_no_pass)
{
    build("-DFIXED");
    expect(0, "mkdir c && echo write >c/write.seed");
    struct run run = expect(
        3, CHECKED
        "--input input --fuzz --runs 1 --corpus c -- sh -c 'read c; ./store $0 set; test \"$c\" != write || echo >>$0 x' pool");
    assert_contains(run.out, "changed unseen");
}

START_TEST(time_holds_before_the_search)
{
    build("");
    expect(0, "mkfifo alive");
    assert_contains(
        expect(3, "cat alive & " PMEM "--time 1 %s; s=$?; wait; exit $s", stalls[_i]).out,
        "out of time");
}

/* The program stalls on a copy of the pool, which it is given only for shrinking. */
START_TEST(time_holds_while_shrinking)
{
    build("");
    write_text("input", "idle\nset\n");
    struct run run = expect(
        1, CHECKED
        "--time 2 --input input -- sh -c 'test $0 = pool || sleep 900; exec ./store $0' pool");
    assert_contains(run.out, "may be less shrunk");
}

START_TEST(start_up_is_crashed_though_an_empty_input_is_refused)
{
    build("");
    write_text("input", "idle\n");
    struct run run = shell(
        CHECKED
        "--input input --fuzz --runs 3 --feedback none -- sh -c './store $0 set; read line' pool");
    ck_assert_int_ne(run.exit_code, 0);
    assert_contains(run.out, "the check exits 1");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_run_that_could_not_have_failed_is_incomplete);
    tcase_add_test(tests, a_bounded_run_is_not_exhaustive);
    tcase_add_test(tests, a_check_never_reaches_the_real_pool);
    tcase_add_test(tests, a_pool_set_is_refused_before_anything_runs);
    tcase_add_test(tests, an_export_replaces_no_input);
    tcase_add_loop_test(tests, a_full_disk_is_an_error_and_no_finding, 0, 2);
    tcase_add_loop_test(tests, what_sundew_starts_ends_with_it, 0, SD_COUNT(stalls));
    tcase_add_test(tests, work_in_the_background_is_awaited_or_refused);
    tcase_add_test(tests, a_fuzzed_run_that_changes_the_pool_unseen_is_no_pass);
    tcase_add_loop_test(tests, time_holds_before_the_search, 0, 2);
    tcase_add_test(tests, time_holds_while_shrinking);
    tcase_add_test(tests, start_up_is_crashed_though_an_empty_input_is_refused);
}
