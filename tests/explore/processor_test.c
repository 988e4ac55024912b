#include "tests/support/program.h"

#define UNIT "$PORTS/processor.so --unit "
#define SOURCE "tests/ports/processor.c"

static const char *const units[][2] = {
    {"spinlock", "race"},       {"mutex", "race"},      {"readers", "race"},
    {"scheduler", "race"},      {"release", "race"},    {"fences", "race"},
    {"sequence", "race"},       {"references", "race"}, {"allocator", "race"},
    {"overlooked", "race"},     {"retried", "race"},    {"outside", "race"},
    {"atomic", "port-error"},   {"sleep", "deadlock"},  {"own_task", "port-error"},
    {"lock_order", "deadlock"}, {"idle", "port-error"}};

START_TEST(a_kernels_primitive_is_clean_when_used_well_and_fails_otherwise)
{
    json_t *report = expect_json(0, "check " UNIT "%s", units[_i][0]);
    ck_assert_str_eq(text_of(report, "verdict"), "clean");
    report = expect_json(1, "check " UNIT "%s --bug racy", units[_i][0]);
    ck_assert_str_eq(text_of(report, "findings.0.kind"), units[_i][1]);
    expect(1, "sundew replay %s --trust", text_of(report, "findings.0.trace"));
}

START_TEST(a_race_shows_the_locks_but_not_their_insides)
{
    const char *text = expect(1, "sundew check " UNIT "mutex --bug racy").out;
    assert_contains(text, formatted("holds: %s", line_with(SOURCE, "take(racy && is_other")));
    assert_lacks(text, line_with(SOURCE, "sundew_after_lock(&locks[lock]"));
}

START_TEST(the_verdict_says_what_a_processor_assumes)
{
    const char *text = expect(0, "sundew check " UNIT "mutex").out;
    assert_contains(text, "out of turn");
    assert_lacks(text, "timeout");
}

START_TEST(a_race_hides_no_later_schedule)
{
    ck_assert_uint_eq(size_of(expect_json(1, "check " UNIT "several"), "findings"), 2);
    json_t *report = expect_json(1, "check " UNIT "several --bug racy");
    assert_contains(json_of(report, "findings"), "not so: slab == 2");
}

START_TEST(the_quick_and_the_slow_detector_agree)
{
    enum {
        SEEDS = 16
    };
    int racing = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        const char *command =
            formatted("sundew check " UNIT "random --first --preemptions 1 --option seed=%d", seed);
        int exit_code = shell("%s --bug racy", command).exit_code;
        expect(exit_code == 1, "%s", command);
        racing += exit_code;
    }
    ck_assert(racing > 0 && racing < SEEDS);
}

#define LINE(code) "<source file='processor.c' code='" code "'/>"
#define RACES(of, lines) "<races of='" of "'><reason>Meant.</reason>" lines "</races>"
#define ELSEWHERE RACES("pairs", LINE("flag += 3;"))

static const struct {
    const char *entries;
    size_t findings;
} baselines[] = {{RACES("loads", LINE("return shared;")) ELSEWHERE, 0},
                 {RACES("stores", LINE("shared++;")) ELSEWHERE, 0},
                 {RACES("stores", LINE("shared++;") LINE("flag += 3;")), 1},
                 {RACES("stores", LINE("return shared;")) ELSEWHERE, 1},
                 {RACES("pairs", LINE("return shared;") LINE("shared++;")) ELSEWHERE, 0},
                 {RACES("loads", LINE("return shared;") LINE("flag += 3;")), 1},
                 {RACES("pairs", LINE("return shared;")) ELSEWHERE, 1},
                 {"<races of='loads' ports='another'>" LINE("return shared;") "</races>", 2}};

START_TEST(a_baseline_passes_just_the_races_that_it_lists)
{
    write_text("known.xml",
               formatted("<baseline version='1'>%s</baseline>", baselines[_i].entries));
    json_t *report =
        expect_json(baselines[_i].findings > 0, "check " UNIT "several --baseline known.xml");
    ck_assert_uint_eq(size_of(report, "findings"), baselines[_i].findings);
    char *text = json_dumps(report, 0);
    assert_contains(text, "the races that the baseline lists");
    free(text);
    expect(0, "sundew check " UNIT "several --baseline known.xml --update-baseline");
    assert_contains(expect(0, "cat known.xml").out, "<races");
    expect(0, "sundew check " UNIT "several --baseline known.xml");
}

#define KNOWN(reason, lines)                                                                       \
    "<baseline version='1'><races of='pairs'><reason>" reason "</reason>" lines                    \
    "</races></baseline>"
#define EVERY_LINE LINE("return shared;") LINE("shared++;") LINE("flag += 3;")

START_TEST(a_ledger_counts_only_with_the_races_that_it_passed)
{
    static const char *const commands[] = {"merge --trust --out merged",
                                           "check " UNIT "several --resume --out"};
    write_text("all.xml", KNOWN("Meant.", EVERY_LINE));
    write_text("reworded.xml", KNOWN("Harmless.", EVERY_LINE));
    write_text("fewer.xml", KNOWN("Meant.", LINE("flag += 3;")));
    expect(0, "sundew check " UNIT "several --out passed --baseline all.xml");
    expect(1, "sundew check " UNIT "several --out met");

    assert_contains(expect(2, "sundew %s passed", commands[_i]).err, "<races>");
    assert_contains(expect(2, "sundew %s passed --baseline fewer.xml", commands[_i]).err,
                    "<races>");
    assert_contains(expect(2, "sundew %s met --baseline all.xml", commands[_i]).err, "were none");
    assert_contains(expect(0, "sundew %s passed --baseline reworded.xml", commands[_i]).out,
                    "the races that the baseline lists");
}

START_TEST(a_ledger_without_threads_counts_with_any_races)
{
    write_text("all.xml", KNOWN("Meant.", EVERY_LINE));
    write_text("w", "mkdir /a\n");
    expect(0, "sundew check pmfs --workload w --out part");
    expect(0, "sundew merge part --baseline all.xml");
    expect(0, "sundew check pmfs --workload w --out part --resume --baseline all.xml");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_kernels_primitive_is_clean_when_used_well_and_fails_otherwise, 0,
                        SD_COUNT(units));
    tcase_add_test(tests, a_race_shows_the_locks_but_not_their_insides);
    tcase_add_test(tests, the_verdict_says_what_a_processor_assumes);
    tcase_add_test(tests, the_quick_and_the_slow_detector_agree);
    tcase_add_test(tests, a_race_hides_no_later_schedule);
    tcase_add_loop_test(tests, a_baseline_passes_just_the_races_that_it_lists, 0,
                        SD_COUNT(baselines));
    tcase_add_loop_test(tests, a_ledger_counts_only_with_the_races_that_it_passed, 0, 2);
    tcase_add_test(tests, a_ledger_without_threads_counts_with_any_races);
}
