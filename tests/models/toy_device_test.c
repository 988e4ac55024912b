/* A device that the search has never heard of: an EEPROM behind a short queue of writes.
 *
 * EE1  A write is one entry of the queue, and must lie within a page.
 * EE2  Entries are burnt in order. The bytes of one entry are burnt in any order, each in whole.
 * EE3  The queue holds two entries, so a write is durable once two later ones have returned.
 * EE4  A drain makes every entry durable. */
#include "models/devices/pending.h"
#include "oracle/verdict.h"
#include "subjects/unit/subject.h"
#include "tests/support/engine.h"
#include "traces/finding_text.h"
#include "traces/picture.h"
#include "traces/terminal.h"
#include "traces/trace.h"

/* ---- The device ---- */

enum {
    PAGE = 64,
    DEPTH = 2
};

static const struct sd_event_kind enqueue_event = {.name = "enqueue", .role = SD_ROLE_STORE};
static const struct sd_event_kind drain_event = {.name = "drain", .role = SD_ROLE_FENCE};

/* A store cannot force older ones and stay pending itself, so this follows each and does that. */
static const struct sd_event_kind shift_event = {
    .name = "shift", .role = SD_ROLE_FENCE, .is_implied = true};

static const struct sd_event_kind *const events[] = {&enqueue_event, &drain_event, &shift_event,
                                                     NULL};

static const struct sd_terms terms = {.events = events,
                                      .store = "enqueue",
                                      .flush = "nudge",
                                      .flushes = "nudges",
                                      .fence = "drain",
                                      .place = "page",
                                      .has_driver = true};

static enum sd_status shape(struct sd_model *model, const struct sundew_config *config,
                            struct sd_arena *arena, struct sd_error *err)
{
    (void)config, (void)arena, (void)err;
    model->geometry = (struct sundew_geometry){.read_size = 1, .write_size = 1, .erase_size = PAGE};
    return SD_OK;
}

static void enqueue(const struct sd_request *request)
{
    if (request->offset % PAGE + request->size > PAGE) /* EE1 */
        request->bus->refuse("an enqueue crosses the end of a page");
    request->bus->copy(&enqueue_event, request->offset, request->data, request->size, 1);
    request->bus->signal(&shift_event, 0, 0);
}

static void drain(const struct sd_request *request)
{
    request->bus->signal(&drain_event, 0, 0);
}

static bool force(struct sd_pending *pending, const struct sd_event *event, bool *forced)
{
    if (sd_is_store(event))
        return false;
    size_t kept = event->kind == &shift_event ? DEPTH : 0; /* EE3, EE4 */
    const struct sd_piece *pieces = pending->pieces.items;
    size_t entries = 0;
    for (size_t i = pending->pieces.count; i-- > 0;) {
        if (entries == 0 || pieces[i].event != pieces[i + 1].event)
            entries++;
        forced[i] = entries > kept;
    }
    return entries > kept;
}

static void state_assumptions(const struct sd_tuning *tuning, struct sd_words *words)
{
    (void)tuning;
    SD_PUSH(*words, "the queue holds two entries and burns them in order");
}

static const struct sd_model eeprom = {
    .name = "eeprom",
    .description = "queued EEPROM",
    .terms = &terms,
    .calls = {.write = enqueue, .barrier = drain},
    .shape = shape,
    .group_size = 0, /* EE2 */
    .order = SD_ANY_ORDER,
    .force = force,
    .state_assumptions = state_assumptions,
    .cures = {.fence = &drain_event},
};

/* ---- Crash states ---- */

static void open_unit(struct sd_target *target, struct sd_settings settings, const char *option)
{
    sd_model_register(&eeprom);
    settings.target = TEST_PORT("toy_device");
    settings.budget = UINT32_MAX;
    open_target(target, settings, option, NULL);
}

/* What recovery sees in all the crash states, one outcome a line. */
static const char *outcomes_of(struct sd_settings settings, int seed, bool by_point,
                               struct sd_counts *counts)
{
    struct sd_target target;
    open_unit(&target, settings, formatted("seed=%d", seed));
    const char *outcomes = unit_outcomes(&target, (struct sd_crash_tuning){0}, by_point, counts);
    sd_target_close(&target);
    return outcomes;
}

/* A whole run, as `sundew check` makes it. The report borrows from the rest. */
struct run {
    struct sd_target target;
    struct sd_plan plan;
    struct sd_report report;
};

static void check_unit(struct run *run, struct sd_settings settings, const char *option)
{
    *run = (struct run){0};
    open_unit(&run->target, settings, option);
    sd_plan_unit(&run->plan, run->target.port.unit, false);
    assert_ok(sd_plan_finish(&run->plan, &test_error));
    assert_ok(sd_check_run(sd_simulator_bind(&run->target, &run->plan, &test_arena),
                           &(struct sd_check){.jobs = 1}, &test_arena, &run->report, &test_error));
}

static void end_run(struct run *run)
{
    sd_report_free(&run->report);
    sd_plan_free(&run->plan);
    sd_target_close(&run->target);
}

static enum sd_strategy strategy_of(int round)
{
    return round ? SD_BRUTE : SD_LAZY;
}

/* Four writes, each to another page. A "!" means that the call had returned. */
START_TEST(a_write_is_durable_after_two_more)
{
    struct sd_settings settings = {.symbol = "pages", .strategy = strategy_of(_i)};
    ck_assert_str_eq(outcomes_of(settings, 0, false, NULL),
                     "0000\n1000\n1100\n1100!\n1110\n1110!\n1111\n1111!\n");
}

START_TEST(an_entry_tears_but_is_not_overtaken)
{
    struct sd_settings settings = {.symbol = "pair", .strategy = strategy_of(_i)};
    ck_assert_str_eq(outcomes_of(settings, 0, false, NULL),
                     "00-0\n01-0\n10-0\n11-0\n11-1\n11-1!\n");
}

/* `queue` has three entries before each of its last two shifts, and two at the end: 4 + 4 + 3.
 * Before its drain, `store` has any of two bytes, or all three. Then one state is left: 5 + 1. */
static const struct {
    const char *unit;
    uint64_t points;
    const char *states;
} counted[] = {{"queue", 3, "11"}, {"store", 2, "6"}};

START_TEST(states_are_counted_exactly)
{
    struct run run;
    struct sd_settings settings = {.symbol = counted[_i / 2].unit, .strategy = strategy_of(_i % 2)};
    check_unit(&run, settings, "drains=on");
    ck_assert_uint_eq(run.report.crash_points, counted[_i / 2].points);
    ck_assert_str_eq(run.report.crash_states, counted[_i / 2].states);
    ck_assert_str_eq(run.report.crash_states_covered, counted[_i / 2].states);
    end_run(&run);
}

START_TEST(random_programs_have_the_outcomes_of_brute_force)
{
    uint64_t crashes = (uint64_t)_i + 1;
    uint64_t recoveries[2] = {0};
    for (int seed = 0; seed < 20; seed++) {
        const char *outcomes[2];
        for (int round = 0; round < 2; round++) {
            struct sd_counts counts;
            struct sd_settings settings = {
                .symbol = "random", .strategy = strategy_of(round), .crashes = crashes};
            outcomes[round] = outcomes_of(settings, seed, true, &counts);
            ck_assert_uint_eq(counts.bounded_points + counts.unaccounted_points, 0);
            recoveries[round] += counts.recoveries;
        }
        ck_assert_msg(strcmp(outcomes[0], outcomes[1]) == 0, "they differ on seed %d", seed);
    }
    ck_assert_uint_lt(recoveries[0], recoveries[1]);
}

/* ---- Verdicts and findings ---- */

static const char *text_of(const struct sd_finding *finding)
{
    struct sd_text text = {0};
    sd_finding_text(&text, finding, false);
    return sd_text_finish(&text, &test_arena);
}

static const char *picture_of(const struct sd_finding *finding)
{
    struct sd_text text = {0};
    assert_ok(sd_picture_draw(finding, "dot", &text, &test_error));
    return sd_text_finish(&text, &test_arena);
}

static const char *trace_of(const struct sd_finding *finding)
{
    struct sd_text text = {0};
    sd_trace_write(&text, finding);
    return sd_text_finish(&text, &test_arena);
}

static const struct sd_finding *only_finding(struct run *run, const char *unit)
{
    check_unit(run, (struct sd_settings){.symbol = unit}, NULL);
    ck_assert_int_eq(sd_decide(&run->report).verdict, SD_VIOLATED);
    ck_assert_uint_eq(run->report.findings.count, 1);
    return run->report.findings.items;
}

START_TEST(a_store_that_drains_is_clean)
{
    struct run run;
    struct sd_text text = {0};
    check_unit(&run, (struct sd_settings){.symbol = "store"}, "drains=on");
    ck_assert_int_eq(sd_decide(&run.report).verdict, SD_CLEAN);
    sd_report_text(&text, &run.report, false);
    const char *verdict = sd_text_finish(&text, &test_arena);
    assert_contains(verdict, "queued EEPROM");
    assert_contains(verdict, "the queue holds two entries and burns them in order");
    end_run(&run);
}

START_TEST(a_missing_drain_is_told_in_the_words_of_the_device)
{
    struct run run;
    const struct sd_finding *finding = only_finding(&run, "store");
    const char *text = text_of(finding);
    assert_contains(text, "2  shift");
    assert_contains(text, "0 → 1, page 1");
    assert_contains(text, "note: enqueue 3 must be durable before save returns");
    assert_contains(text, "help: add a drain after toy_device.c:");
    assert_contains(text, "with that, this workload passes");

    const char *picture = picture_of(finding);
    assert_contains(picture, "model: queued EEPROM");
    assert_contains(picture, "<b>enqueue</b>");
    assert_contains(picture, ">shift<");
    assert_contains(picture, ">page<");
    assert_contains(picture, "Add a drain after");

    static const char *const foreign[] = {"fence", "flush", "barrier", "sector", "cache line"};
    for (size_t i = 0; i < SD_COUNT(foreign); i++) {
        assert_lacks(text, foreign[i]);
        assert_lacks(picture, foreign[i]);
    }
    end_run(&run);
}

START_TEST(a_trace_is_read_back)
{
    struct run run;
    struct sd_finding read;
    const struct sd_finding *finding = only_finding(&run, "store");
    write_text("trace.xml", trace_of(finding));
    assert_ok(sd_trace_read("trace.xml", sd_profiles, &test_arena, &read, &test_error));
    ck_assert_ptr_eq(read.settings->terms, &terms);
    read.trace = NULL; /* Or it would say how to replay the file. */
    ck_assert_str_eq(text_of(&read), text_of(finding));
    ck_assert(strcmp(trace_of(&read), trace_of(finding)) == 0);
    ck_assert(strcmp(picture_of(&read), picture_of(finding)) == 0);
    end_run(&run);
}

START_TEST(misuse_is_a_finding)
{
    static const char *const cases[][2] = {{"crossing", "an enqueue crosses the end of a page"},
                                           {"erasing", "eeprom does not allow sundew_erase"}};
    struct run run;
    const struct sd_finding *finding = only_finding(&run, cases[_i][0]);
    ck_assert_int_eq(finding->kind, SD_DEVICE_MISUSE);
    assert_contains(finding->problem, cases[_i][1]);
    end_run(&run);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_write_is_durable_after_two_more, 0, 2);
    tcase_add_loop_test(tests, an_entry_tears_but_is_not_overtaken, 0, 2);
    tcase_add_loop_test(tests, states_are_counted_exactly, 0, 2 * SD_COUNT(counted));
    tcase_add_loop_test(tests, random_programs_have_the_outcomes_of_brute_force, 0, 2);
    tcase_add_test(tests, a_store_that_drains_is_clean);
    tcase_add_test(tests, a_missing_drain_is_told_in_the_words_of_the_device);
    tcase_add_test(tests, a_trace_is_read_back);
    tcase_add_loop_test(tests, misuse_is_a_finding, 0, 2);
}
