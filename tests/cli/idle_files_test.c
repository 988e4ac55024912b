/* A file that a program names, but whose contents it leaves alone, gives a check nothing to judge
 * and stays out of traces. */
#include "tests/support/program.h"

#define APP "sundew app --jobs 1 --no-amplify --budget 4 --dir D "
#define SURVIVES "test -s f -o -s f.gz"
#define SECRET_BASE64 "S0VZPWh1bnRlcjIK"

static void prepare(void)
{
    expect(0, "mkdir -p D/s E && seq 500 >D/f && seq 500 >E/f && echo KEY=hunter2 >D/s/.env");
}

static const struct {
    const char *flags;
    const char *action;
    bool holds_secret;
} traces[] = {
    {"", "mv s t", false},
    {"", ": >>s/.env; sync s/.env; chmod 600 s/.env; ln s/.env again", false},
    {"", "echo >>s/.env; sync s/.env", true},
    {"", "rm s/.env", true},
    {"--check '" SURVIVES "'", "rm s/.env", false},
    {"--check 'find . -size +0 && " SURVIVES "'", "mv s t", false},
    {"--check 'grep -q KEY */.env || exit 9; " SURVIVES "'", "mv s t", true},
    {"--whole-folder --check '" SURVIVES "'", "mv s t", true},
};

START_TEST(a_trace_holds_a_named_file_only_if_the_finding_needs_it)
{
    prepare();
    expect(1, APP "%s -- sh -c '%s; gzip f'", traces[_i].flags, traces[_i].action);
    ck_assert_int_eq(strstr(read_text("sundew-out/app-1.xml"), SECRET_BASE64) != NULL,
                     traces[_i].holds_secret);

    expect(1, "rm -r D && sundew replay --trust sundew-out/app-1.xml --out again");
    ck_assert_str_eq(expect(0, "grep .summary again/app-1.xml").out,
                     expect(0, "grep .summary sundew-out/app-1.xml").out);
}

START_TEST(a_replay_does_not_judge_a_stand_in)
{
    prepare();
    const char *check = "test -z \"$MORE\" || grep KEY */.env && " SURVIVES;
    assert_lacks(expect(1, APP "--check '%s' -- sh -c 'mv s t; gzip f'", check).out, "/s/.env");
    assert_contains(expect(2, "MORE=1 sundew replay --trust sundew-out/app-1.xml").err,
                    "--whole-folder");
}

static const struct {
    const char *arguments;
    int exit_code;
} stakes[] = {
    {"--check 'test -s s/.env' -- sh -c ': >>s/.env; gzip f'", 2},
    {"--check 'test -s s/.env' -- sh -c 'sync s/.env; touch s/.env; gzip f'", 2},
    {"--check 'cd s && test -s .env' -- sh -c 'seq 9 >s/new'", 2},
    {"--check 'cd s && ls' -- sh -c 'seq 9 >s/new'", 0},
    {"--check 'test -s s/.env' -- sh -c 'echo >>s/.env'", 0},
    {"--check 'test -x s/.env' -- sh -c 'chmod +x s/.env; sync'", 2},
    {"--check 'test -r s/.env' -- sh -c 'chmod +x s/.env; sync'", 0},
    {"-- sh -c 'gzip ../E/f; echo done >>f'", 3},
    {"-- sh -c 'echo >>../E/f; gzip --synchronous f'", 0},
    {"--dir empty -- sh -c 'seq 9 >new'", 3},
    {"--dir empty --durable -- sh -c 'seq 9 >new; sync'", 0},
};

START_TEST(a_run_passes_only_if_it_could_have_failed)
{
    prepare();
    expect(stakes[_i].exit_code, "mkdir empty && sundew app --jobs 1 --no-amplify %s %s",
           strstr(stakes[_i].arguments, "--dir") ? "" : "--dir D", stakes[_i].arguments);
}

START_TEST(a_site_that_has_passed_is_not_checked_again)
{
    prepare();
    expect(1, "T=$PWD " APP "--check '" SURVIVES " || exit; { stat -c %%n:%%a f*; cksum f*; } | "
              "xargs >>$T/log' -- gzip f");
    ck_assert_str_eq(expect(0, "test -s log && sort log | uniq -d").out, "");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_trace_holds_a_named_file_only_if_the_finding_needs_it, 0,
                        SD_COUNT(traces));
    tcase_add_test(tests, a_replay_does_not_judge_a_stand_in);
    tcase_add_test(tests, a_site_that_has_passed_is_not_checked_again);
    tcase_add_loop_test(tests, a_run_passes_only_if_it_could_have_failed, 0, SD_COUNT(stakes));
}
