/* app takes --first, --crashes and --baseline, as check does. */
#include "tests/support/program.h"

#define EDIT_A "-- sh -c 'sed -i s/1/x/ a'"
#define BASELINE "--baseline known.xml "

/* On a fresh folder, since the program changes it. */
static struct run app(int exit_code, const char *arguments)
{
    return expect(exit_code,
                  "rm -rf D && mkdir D && seq 300 >D/a && seq 400 900 >D/b && "
                  "sundew app --jobs 1 --dir D %s",
                  arguments);
}

START_TEST(first_leaves_the_other_replays)
{
    assert_contains(app(1, EDIT_A).out, "1 finding in 4 replays");
    struct run run = app(1, "--first " EDIT_A);
    assert_contains(run.out, "1 finding in 1 replay");
    assert_contains(run.out, "stopped at the first finding");
}

START_TEST(a_second_crash_strikes_in_recovery)
{
    static const char rename[] = "--fs nova --no-amplify -- mv a b";
    app(0, formatted("--bug undo-not-fenced %s", rename));
    struct run run = app(0, formatted("--crashes 2 %s", rename));
    assert_contains(run.out, "up to 2 crashes in a row");
    assert_contains(run.out, "never the program's own");
    assert_contains(app(3, formatted("--crashes 2 --bug undo-not-fenced %s", rename)).out,
                    "after a crash in rename and another in recovery");
}

START_TEST(a_trace_of_two_crashes_replays)
{
    app(1, "--crashes 2 --no-amplify -- gzip a");
    struct run run = expect(1, "sundew replay sundew-out/app-1.xml");
    assert_contains(run.out, "/a.gz has 0 of its");
    assert_contains(run.out, "up to 2 crashes in a row");
}

/* sed's temporary file has another name each time. */
START_TEST(a_baseline_accepts_its_bug_until_it_is_fixed)
{
    app(0, BASELINE "--update-baseline " EDIT_A);
    assert_contains(app(0, BASELINE EDIT_A).out, "accepted[data-loss]");
    assert_contains(app(0, BASELINE "-- sh -c 'seq 9 >t; sync t; mv t a'").out,
                    "no finding matches");
}

static const struct {
    const char *known;
    const char *other;
    const char *problem; /* That the baseline lacks. */
} other_bugs[] = {
    {EDIT_A, "-- sh -c 'sed -i s/4/x/ b'", "/b"},
    {EDIT_A, "-- sh -c 'seq 2000 2100 >a'", "/a"},
    {EDIT_A, "-- sed -i s/1/x/ a", "/a"},
    /* The search alone never gets past the first. */
    {EDIT_A, "-- sh -c 'sed -i s/1/x/ a; sync; sed -i s/4/x/ b'", "/b"},
    {"--check 'test -s a || { echo empty; exit 1; }' -- sh -c 'seq 9 >a'",
     "--check 'test -s a || { echo corrupt; exit 1; }' -- sh -c 'seq 9 >a'", "corrupt"},
    {"--durable -- sh -c 'mv a c'", "--durable -- sh -c 'mv a c; mkdir d'", "/"},
};

START_TEST(a_baseline_accepts_no_other_bug)
{
    app(0, formatted(BASELINE "--update-baseline %s", other_bugs[_i].known));
    app(0, formatted(BASELINE "%s", other_bugs[_i].known));
    const char *note =
        strstr(app(1, formatted(BASELINE "%s", other_bugs[_i].other)).out, "but not this");
    ck_assert_ptr_nonnull(note);
    assert_contains(formatted("%.*s", (int)strcspn(note, "\n"), note), other_bugs[_i].problem);
}

static struct run replace(int exit_code, const char *flags, const char *files)
{
    return expect(
        exit_code,
        "rm -rf D && mkdir D && for f in a b c d; do echo old >D/$f; done && "
        "sundew app --jobs 1 --no-amplify --dir D --check 'cmp -s a b && cmp -s c d' " BASELINE
        "%s -- sh -c 'for f in %s; do echo new >t; sync t; mv t $f; sync .; done'",
        flags, files);
}

/* No file is damaged, and the command says nothing, so only the place in the program differs. */
START_TEST(two_updates_that_are_not_atomic_are_two_bugs)
{
    replace(0, "--update-baseline", "a b");
    replace(0, "", "a b");
    assert_contains(replace(1, "", "a b c d").out, "changed last: /c");
}

START_TEST(a_baseline_of_private_data_stays_private)
{
    expect(0, "umask 022; mkdir D; seq 300 >D/a; chmod 600 D/a; "
              "sundew app --jobs 1 --no-amplify --dir D " BASELINE "--update-baseline -- gzip a");
    ck_assert_str_eq(expect(0, "stat -c %%a known.xml").out, "600\n");
    expect(0, "umask 022; sundew app --jobs 1 --no-amplify --dir D " BASELINE
              "--update-baseline -- mv a.gz b; grep a.gz known.xml");
    ck_assert_str_eq(expect(0, "stat -c %%a known.xml").out, "600\n");
}

START_TEST(a_bad_baseline_is_refused_before_the_program_runs)
{
    assert_contains(app(2, BASELINE "-- rm a").err, "add --update-baseline");
    expect(0, "test -s D/a");
    assert_contains(app(2, "--baseline D/known.xml --update-baseline -- rm a").err,
                    "never writes in D");
    expect(0, "test -s D/a");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, first_leaves_the_other_replays);
    tcase_add_test(tests, a_second_crash_strikes_in_recovery);
    tcase_add_test(tests, a_trace_of_two_crashes_replays);
    tcase_add_test(tests, a_baseline_accepts_its_bug_until_it_is_fixed);
    tcase_add_loop_test(tests, a_baseline_accepts_no_other_bug, 0, SD_COUNT(other_bugs));
    tcase_add_test(tests, two_updates_that_are_not_atomic_are_two_bugs);
    tcase_add_test(tests, a_baseline_of_private_data_stays_private);
    tcase_add_test(tests, a_bad_baseline_is_refused_before_the_program_runs);
}
