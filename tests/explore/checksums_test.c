/* Checksums as choices give each state the outcome that real checksums give it, and lose no bug. */
#include "explore/crashes/point.h"
#include "subjects/unit/subject.h"
#include "tests/support/engine.h"
#include "tests/support/program.h"

#define SEALED "$PORTS/sealed.so --unit sealed"
#define ASSUMPTION                                                                                 \
    "a checksum is only compared, and matches no other if its bytes are a mix that no instant held"

enum {
    OUTCOME_COUNT = 9, /* Three for each of two records. */
    SEEDS = 24
};

struct tally {
    uint64_t states[OUTCOME_COUNT];
    uint64_t recoveries;
};

static struct tally tally;

static enum sd_reaction count_states(void *context, const void *recovered, struct sd_crash *crash)
{
    const struct sd_explorer *explorer = context;
    if (!recovered)
        ck_abort_msg("recovery is not a function of its answers");
    const char *text = sd_explorer_judge(explorer, recovered, crash->at_end, NULL, NULL).text;
    uint64_t outcome;
    if (!sd_parse_number(strrchr(text, ' ') + 1, &outcome) || outcome >= OUTCOME_COUNT)
        ck_abort_msg("%s, with %s", text,
                     sd_words_join(&explorer->in.target->settings.options, " ", &test_arena));
    tally.states[outcome] += mpz_get_ui(explorer->crasher.points->weight);
    return SD_PASSED;
}

static struct tally explore(struct sd_settings settings)
{
    struct sd_target target;
    struct sd_plan plan = {0};
    struct sd_session session;
    struct sd_recovery recovery = sd_port_recovery;
    recovery.judge = count_states;
    tally = (struct tally){0};
    assert_ok(sd_target_open(&target, &settings, NULL, HOME, &test_error));
    sd_plan_unit(&plan, target.port.unit, false);
    sd_session_init(&session, &target);
    session.explorer.crasher.recovery = &recovery;
    sd_session_check(&session, plan.files.items);
    const struct sd_counts *counts = &session.result.totals.counts;
    ck_assert_uint_eq(counts->bounded_points + counts->unaccounted_points, 0);
    tally.recoveries = counts->recoveries;
    sd_session_free(&session);
    sd_plan_free(&plan);
    sd_target_close(&target);
    return tally;
}

/* A payload has up to `most` units that tear, which keeps the plain search small. */
static const struct {
    const char *model;
    enum sd_tear tear;
    uint32_t unit;
    uint32_t most;
    bool rewrites;
} devices[] = {{"x86", SD_TEAR_WORD, 8, 6, true},     {"x86", SD_TEAR_BYTE, 1, 4, true},
               {"eadr", SD_TEAR_WORD, 8, 6, true},    {"block", SD_TEAR_DEFAULT, 64, 6, true},
               {"flash", SD_TEAR_WORD, 1, 20, false}, {"nor", SD_TEAR_BIT, 4, 3, false}};

START_TEST(each_outcome_has_as_many_states_as_with_real_checksums)
{
    static const char *const functions[] = {"built-in", "own", "short", "prefixed"};
    uint64_t saved = 0;
    for (uint64_t round = 0; round < SEEDS; round++) {
        uint64_t seed = round * SD_COUNT(devices) + (uint64_t)_i;
        uint32_t unit = devices[_i].unit;
        uint32_t records = 1 + random_below(&seed, 2);
        uint32_t versions = devices[_i].rewrites && records == 1 ? 1 + random_below(&seed, 2) : 1;
        uint32_t units = SD_MAX(devices[_i].most / records - random_below(&seed, 2), 2U);
        const char *options[] = {"tells=on",
                                 formatted("size=%u", unit * units),
                                 formatted("step=%u", unit * (1 + random_below(&seed, units))),
                                 formatted("piece=%u", 1 + random_below(&seed, unit * units)),
                                 formatted("records=%u", records),
                                 formatted("versions=%u", versions),
                                 formatted("reseals=%s", random_below(&seed, 2) ? "on" : "off"),
                                 formatted("function=%s", functions[round % SD_COUNT(functions)]),
                                 formatted("device.program_size=%u", unit)};
        size_t count = SD_COUNT(options) - (devices[_i].tear != SD_TEAR_BIT);
        struct sd_settings settings = {.target = TEST_PORT("sealed"),
                                       .symbol = "sealed",
                                       .model = devices[_i].model,
                                       .tear = devices[_i].tear,
                                       .options = {.items = options, .count = count},
                                       .budget = UINT32_MAX,
                                       .crashes = 1};
        const struct tally real = explore(settings);
        settings.checksums = "own_sum, prefixed_sum";
        settings.without = round % 3 ? 0 : 1U << SD_RECOVERY_MEMO;
        const struct tally chosen = explore(settings);
        ck_assert_msg(memcmp(real.states, chosen.states, sizeof real.states) == 0, "%s on %s",
                      sd_words_join(&settings.options, " ", &test_arena), settings.model);
        saved += real.recoveries > chosen.recoveries;
    }
    ck_assert_uint_gt(saved, 0);
}
END_TEST

static const char *const correct_runs[] = {
    "--checksum-choices", "--checksum-choices --option records=2 --option versions=2",
    "--checksum-choices --option function=short --option piece=8",
    "--checksum own_sum --option function=own --option reseals=on",
    "--checksum-choices --model nor --option piece=8 --option device.program_size=32"};

START_TEST(torn_records_end_clean_under_a_stated_assumption)
{
    json_t *report = expect_json(0, "check " SEALED " --exhaustive %s", correct_runs[_i]);
    ck_assert_str_eq(text_of(report, "verdict"), "clean");
    assert_contains(json_of(report, "bounds.assumptions"), ASSUMPTION);
    report = expect_json(0, "check " SEALED " --budget 200 --without checksum-choices %s",
                         correct_runs[_i]);
    ck_assert_str_eq(text_of(report, "verdict"), "bounded");
    assert_lacks(json_of(report, "bounds.assumptions"), ASSUMPTION);
}
END_TEST

static const char *const bugs[] = {SEALED " --bug covers-too-few",
                                   SEALED " --bug skips-tail",
                                   SEALED " --bug uses-torn",
                                   SEALED " --bug blesses-torn",
                                   SEALED " --bug needs-order --option size=16",
                                   SEALED
                                   " --bug needs-order --option size=16 --option function=in-place",
                                   "$PORTS/sealed.so --unit zeroed"};

START_TEST(a_bug_is_reported_as_without_them)
{
    json_t *real = expect_json(1, "check %s", bugs[_i]);
    json_t *chosen = expect_json(1, "check %s --checksum own_sum --checksum update_sum", bugs[_i]);
    ck_assert_uint_eq(size_of(chosen, "findings"), size_of(real, "findings"));
    ck_assert_str_eq(text_of(chosen, "findings.0.summary"), text_of(real, "findings.0.summary"));
    ck_assert_str_eq(json_of(chosen, "findings.0.blamed"), json_of(real, "findings.0.blamed"));
}
END_TEST

START_TEST(a_bug_beyond_the_plain_budget_is_found_and_replays)
{
    expect(0, "sundew check " SEALED " --bug needs-many-losses --budget 200");
    json_t *report =
        expect_json(1, "check " SEALED " --bug needs-many-losses --budget 200 --checksum-choices");
    expect(1, "sundew replay --trust %s", text_of(report, "findings.0.trace"));
}
END_TEST

START_TEST(a_crash_line_goes_on_from_torn_states)
{
    write_text("torn.workload", "run fill 0\ncrash\nrun use 0\n");
    json_t *report = expect_json(
        1, "check $PORTS/sealed.so --unit flagged --workload torn.workload --checksum-choices");
    assert_contains(text_of(report, "findings.0.summary"), "[SECTOR]");
}
END_TEST

START_TEST(a_port_can_ask_for_them)
{
    write_text("asks.c", "#include <sundew/checksum.h>\nSUNDEW_CHECKSUM_CHOICES;\n");
    expect(0, "sundew cc asks.c \"$SOURCE/tests/ports/sealed.c\" -o asks.so");
    assert_contains(expect(0, "sundew check ./asks.so --unit sealed --exhaustive").out, ASSUMPTION);
    assert_lacks(expect(0, "sundew check ./asks.so --unit sealed --budget 9 --crashes 2").out,
                 ASSUMPTION);
    expect(
        3,
        "sundew check ./asks.so --unit sealed --budget 9 --exhaustive --without checksum-choices");
}
END_TEST

START_TEST(a_ledger_counts_only_under_the_same_assumption)
{
    expect(0, "sundew check nova-fortis --checksum-choices --shard 0/2 --out a");
    expect(0, "sundew check nova-fortis --checksum-choices --shard 1/2 --out b");
    assert_contains(expect(0, "sundew merge a b --exhaustive").out, ASSUMPTION);
    expect(0, "sundew check nova-fortis --shard 1/2 --out c");
    expect(2, "sundew merge a c");
}
END_TEST

static const struct {
    const char *flags;
    const char *message;
} refusals[] = {{"--checksum absent", "no direct call of a checksum 'absent'"},
                {"--checksum sundew_crc32c,wide_sum --checksum own_sum",
                 "'wide_sum' may have at most six arguments"},
                {"--checksum-choices --crashes 2", "with one crash"},
                {"--checksum own_sum --strategy brute", "under the lazy strategy"}};

START_TEST(what_cannot_be_a_choice_is_refused)
{
    assert_contains(expect(2, "sundew check " SEALED " %s", refusals[_i].flags).err,
                    refusals[_i].message);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_outcome_has_as_many_states_as_with_real_checksums, 0,
                        SD_COUNT(devices));
    tcase_add_loop_test(tests, torn_records_end_clean_under_a_stated_assumption, 0,
                        SD_COUNT(correct_runs));
    tcase_add_loop_test(tests, a_bug_is_reported_as_without_them, 0, SD_COUNT(bugs));
    tcase_add_test(tests, a_bug_beyond_the_plain_budget_is_found_and_replays);
    tcase_add_test(tests, a_crash_line_goes_on_from_torn_states);
    tcase_add_test(tests, a_port_can_ask_for_them);
    tcase_add_test(tests, a_ledger_counts_only_under_the_same_assumption);
    tcase_add_loop_test(tests, what_cannot_be_a_choice_is_refused, 0, SD_COUNT(refusals));
}
