/* `sundew pmem --crashes`: the recovery of a real program is crashed too. */
#include "tests/support/program.h"

#define CHECKED "pmem --jobs 1 --pool pool --check './undo {} check' "
#define MOVE " -- ./undo pool move"
#define OBSERVED "pmem --jobs 1 --pool pool --input input --observe print "
#define UNDO "tests/programs/undo.c"

static void build(const char *compiler, const char *flags)
{
    expect(0, "%s -g %s $SOURCE/" UNDO " -o undo -lpmem", compiler, flags);
}

static json_t *run(int exit_code, const char *command)
{
    expect(0, "rm -f pool && truncate -s 4K pool");
    return expect_json(exit_code, "%s", command);
}

/* The move has 2 + 4 + 2 + 1 states at 4 points, and 6 of them hold the log. A rollback that
 * restores no account has 2 + 1 states, one account 2 + 2 + 1, and both 4 + 2 + 1; each occurs
 * twice. */
START_TEST(a_sound_rollback_passes_in_every_state)
{
    build("sundew cc --program", "");
    ck_assert_str_eq(text_of(run(0, CHECKED MOVE), "crash_states"), "9");
    json_t *report = run(0, CHECKED "--crashes 2" MOVE);
    ck_assert_str_eq(text_of(report, "verdict"), "clean");
    ck_assert_str_eq(text_of(report, "crash_states"), "39");
    ck_assert_str_eq(text_of(report, "crash_states_covered"), "39");
    ck_assert_int_eq(number_of(report, "crash_points"), 4 + 2 * (2 + 3 + 3));
    assert_contains(json_of(report, "bounds.assumptions"), "up to 2 crashes in a row");
    ck_assert_str_eq(
        text_of(run(0, CHECKED "--crashes 3" MOVE), "crash_states_covered"),
        text_of(run(0, CHECKED "--crashes 3 --without read-pruning" MOVE), "crash_states_covered"));
}

static const struct {
    const char *flag;
    int crashes; /* That it takes. */
    const char *culprit;
    const char *summary;
} bugs[] = {{"-DCLEARS_FIRST", 2, "Retired too soon.", "and another in recovery"},
            {"-DLACKS_FENCE", 2, "Retired at the end.", "and another in recovery"},
            {"-DTRUSTS_HINT", 2, "pool->attempts += 1", "and another in recovery"},
            {"-DFORGETS", 3, "pool->attempts += 1", "and more in recovery"}};

START_TEST(a_rollback_that_fails_only_if_interrupted_is_caught)
{
    build("sundew cc --program", bugs[_i].flag);
    run(0, formatted(CHECKED "--crashes %d" MOVE, bugs[_i].crashes - 1));
    json_t *report = run(1, formatted(CHECKED "--crashes %d" MOVE, bugs[_i].crashes));
    assert_contains(json_of(report, "findings"), line_with(UNDO, bugs[_i].culprit));
    assert_contains(text_of(report, "findings.0.summary"), bugs[_i].summary);
    const char *shown =
        expect(1, "sundew replay --trust --image image %s", text_of(report, "findings.0.trace"))
            .out;
    assert_contains(shown, text_of(report, "findings.0.summary"));
    int crashes = 0;
    for (const char *rest = shown; (rest = strstr(rest, "-- CRASH --")); rest++)
        crashes++;
    ck_assert_int_eq(crashes, bugs[_i].crashes);
    expect(1, "./undo image check");
    build("sundew cc --program", "");
    expect(0, "sundew replay --trust %s", text_of(report, "findings.0.trace"));
}

START_TEST(start_up_is_crashed_when_the_output_judges)
{
    write_text("input", "print\nmove\nmove\n");
    build("sundew cc --program", "");
    run(0, OBSERVED "--crashes 2 -- ./undo pool");
    build("sundew cc --program", "-DLACKS_FENCE");
    json_t *report = run(1, OBSERVED "--crashes 2 -- ./undo pool");
    ck_assert_uint_eq(size_of(report, "findings"), 1);
    assert_contains(text_of(report, "findings.0.summary"), "`move` and another in recovery");
    assert_lacks(read_text(text_of(report, "findings.0.trace")), "<command>print");
    run(1, OBSERVED "--crashes 2 --fuzz --runs 2 --first -- ./undo pool");
}

START_TEST(a_recovery_that_is_not_seen_in_full_is_not_clean)
{
    build("cc", "");
    expect(0, "mv undo plain");
    build("sundew cc --program", "");
    json_t *report =
        run(0, "pmem --jobs 1 --crashes 2 --pool pool --check './plain {} check'" MOVE);
    ck_assert_str_eq(text_of(report, "verdict"), "bounded");
    report = run(3, "pmem --jobs 1 --crashes 2 --pool pool "
                    "--check './undo {} check && echo x 1<>{}'" MOVE);
    assert_contains(json_of(report, "notes"), "a recovery cannot be crashed");
}

START_TEST(a_recovery_on_its_own_copy_is_said_not_to_be_crashed)
{
    build("sundew cc --program", "");
    json_t *report = run(0, "pmem --jobs 1 --crashes 2 --pool pool "
                            "--check \"cp {} $PWD/own && ./undo $PWD/own check\"" MOVE);
    assert_contains(json_of(report, "notes"), "--crashes had none to crash");
    ck_assert_str_eq(json_of(run(0, CHECKED "--crashes 2" MOVE), "notes"), "[]");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_sound_rollback_passes_in_every_state);
    tcase_add_loop_test(tests, a_rollback_that_fails_only_if_interrupted_is_caught, 0,
                        SD_COUNT(bugs));
    tcase_add_test(tests, start_up_is_crashed_when_the_output_judges);
    tcase_add_test(tests, a_recovery_that_is_not_seen_in_full_is_not_clean);
    tcase_add_test(tests, a_recovery_on_its_own_copy_is_said_not_to_be_crashed);
}
