/* A subject that the search has never heard of, with no compiled code. Its call `publish` stores a
 * value and then a flag that says so. Its other calls do nothing. */
#include "explore/run/check.h"
#include "models/devices/x86.h"
#include "oracle/verdict.h"
#include "tests/support/engine.h"

#include <string.h>

enum {
    VALUE = 0,
    FLAG = SD_LINE
};

#define STORE(where, line)                                                                         \
    {                                                                                              \
        .kind = SD_STORE, .offset = (where), .size = 1, .grain = SD_WORD, .before = &zero,         \
        .after = &one, .site.frames = {                                                            \
            line                                                                                   \
        }                                                                                          \
    }

static const sd_atom zero = 0, one = 1;
static const struct sd_event hasty[] = {STORE(VALUE, 1), STORE(FLAG, 4)};
static const struct sd_event careful[] = {STORE(VALUE, 1),
                                          {.kind = SD_CLWB, .offset = VALUE, .size = 1},
                                          {.kind = SD_FENCE},
                                          STORE(FLAG, 4)};

struct toy {
    struct sd_settings settings;
    struct sd_stretch publish;
    bool has_failed;
    struct sd_cut cut; /* If so. */
};

/* ---- The source: workload N has N + 1 idle calls on each side of `publish` ---- */

static void workload(const void *context, uint64_t number, struct sd_arena *arena,
                     struct sd_workload *calls)
{
    (void)context, (void)arena;
    for (uint64_t i = 0; i <= 2 * (number + 1); i++)
        sd_workload_add(
            calls, (struct sd_call){.op = SD_RUN, .target = i == number + 1 ? "publish" : "idle"});
}

static struct sd_shrinking shrinking(const struct sd_workload *calls,
                                     const struct sd_symptom *symptom)
{
    (void)calls, (void)symptom;
    return (struct sd_shrinking){.effort = 100};
}

/* ---- Recovery, and the judge ---- */

static const struct sd_problem missing = {.kind = SD_INVARIANT, .text = "the value is missing"};

static struct sd_problem recover(void *context, const struct sd_cut *cut, bool keeps)
{
    (void)keeps;
    const struct sd_event *events = ((struct toy *)context)->publish.events;
    bool is_set[FLAG + 1] = {false};
    for (size_t i = 0; i < cut->point; i++)
        is_set[events[i].offset] |= sd_is_store(&events[i]);
    for (size_t i = 0; i < cut->count; i++)
        is_set[cut->pieces[i].offset] = cut->persisted[i];
    return is_set[FLAG] && !is_set[VALUE] ? missing : (struct sd_problem){0};
}

/* The brute strategy settles each state, so the judge can take it from the crash. */
static const void *run(void *context, struct sd_space *settled, struct sd_decider decider,
                       struct sd_log *log, struct sd_arena *arena)
{
    (void)settled, (void)decider, (void)log, (void)arena;
    return context;
}

static enum sd_reaction judge(void *context, const void *outcome, struct sd_crash *crash)
{
    (void)outcome;
    struct toy *toy = context;
    struct sd_cut cut = sd_cut_take(crash, &test_arena);
    if (!recover(toy, &cut, false).kind)
        return SD_PASSED;
    toy->has_failed = true;
    toy->cut = cut;
    return SD_FAILED;
}

static void enter(void *context, const struct sd_space *space)
{
    (void)context, (void)space;
}

static void leave(void *context)
{
    (void)context;
}

/* ---- The runner ---- */

/* Returns how many calls lead to a failure, or 0. */
static size_t crash(struct toy *toy, const struct sd_workload *calls, struct sd_totals *totals)
{
    static const struct sd_recovery recovery = {
        .enter = enter, .leave = leave, .run = run, .judge = judge};
    for (size_t i = 0; i < calls->calls.count; i++) {
        if (strcmp(calls->calls.items[i].target, "publish") != 0)
            continue;
        struct sd_crasher crasher;
        struct sd_pending pending = {.model = toy->settings.device};
        toy->publish.pending = &pending;
        toy->has_failed = false;
        sd_crasher_init(&crasher, &toy->settings, &recovery, toy);
        sd_crash_everywhere(&crasher, toy->publish, totals, totals);
        sd_crasher_free(&crasher);
        sd_pending_free(&pending);
        return toy->has_failed ? i + 1 : 0;
    }
    return 0;
}

static void check(void *context, struct sd_job job, struct sd_job_result *result)
{
    size_t call_count = crash(context, job.workload, result->totals);
    if (call_count > 0)
        SD_PUSH(result->symptoms, sd_symptom_new(1, &missing, call_count));
}

static struct sd_attempt attempt(void *context, const struct sd_workload *calls, uint64_t key)
{
    (void)key;
    struct sd_totals totals;
    sd_totals_init(&totals);
    size_t call_count = crash(context, calls, &totals);
    sd_totals_free(&totals);
    return (struct sd_attempt){.fails = call_count > 0, .call_count = call_count, .effort = 1};
}

static bool reproduce(void *context, const struct sd_workload *calls,
                      const struct sd_symptom *symptom, struct sd_arena *arena,
                      struct sd_evidence *evidence)
{
    (void)arena;
    struct toy *toy = context;
    *evidence = (struct sd_evidence){.settings = &toy->settings,
                                     .model = toy->settings.device,
                                     .problem = missing,
                                     .call = "publish",
                                     .cut = &toy->cut,
                                     .events = toy->publish.events,
                                     .first_number = 1,
                                     .trial_limit = 10};
    return attempt(toy, calls, symptom->key).fails;
}

static struct sd_location locate(void *context, uint32_t frame, struct sd_arena *arena)
{
    (void)context;
    return (struct sd_location){
        .name = sd_arena_format(arena, "toy:%u", frame), .path = "toy", .line = frame, .code = ""};
}

static void outline(void *context, const struct sd_evidence *evidence, struct sd_arena *arena,
                    struct sd_spans *spans)
{
    (void)context, (void)arena;
    SD_PUSH(*spans, (struct sd_span){.title = "publish",
                                     .events = evidence->events,
                                     .end = evidence->cut->point,
                                     .first_number = 1,
                                     .cut = evidence->cut,
                                     .at_end = "at the end"});
}

static struct sd_report check_toy(struct toy *toy, const struct sd_event *events, size_t count,
                                  bool is_costly)
{
    static const struct sd_profile profile = {.noun = "toy", .workload = "workload"};
    *toy = (struct toy){.settings = {.profile = &profile,
                                     .device = &sd_x86,
                                     .terms = sd_x86.terms,
                                     .strategy = SD_BRUTE,
                                     .budget = SD_DEFAULT_BUDGET,
                                     .crashes = 1},
                        .publish = {.events = events, .end = count}};
    const struct sd_subject subject = {.settings = &toy->settings,
                                       .source = {.description = "three toys",
                                                  .size = 3,
                                                  .share = 3,
                                                  .batch_count = 3,
                                                  .workload = workload,
                                                  .shrinking = shrinking},
                                       .runner = {.context = toy,
                                                  .symptom_limit = 10,
                                                  .is_costly = is_costly,
                                                  .check = check,
                                                  .attempt = attempt,
                                                  .reproduce = reproduce,
                                                  .recover = recover,
                                                  .locate = locate,
                                                  .outline = outline}};
    struct sd_report report;
    assert_ok(
        sd_check_run(&subject, &(struct sd_check){.jobs = 2}, &test_arena, &report, &test_error));
    ck_assert_uint_eq(report.workloads, 3);
    return report;
}

START_TEST(a_sound_toy_is_clean)
{
    struct toy toy;
    struct sd_report report = check_toy(&toy, careful, SD_COUNT(careful), false);
    ck_assert_int_eq(sd_decide(&report).verdict, SD_CLEAN);
    /* Each has two states before the fence, and two at the end. */
    ck_assert_str_eq(report.crash_states_covered, "12");
    sd_report_free(&report);
}

START_TEST(a_hasty_toy_is_shrunk_and_explained)
{
    struct toy toy;
    struct sd_report report = check_toy(&toy, hasty, SD_COUNT(hasty), _i);
    ck_assert_int_eq(sd_decide(&report).verdict, SD_VIOLATED);
    ck_assert_uint_eq(report.findings.count, 1);
    const struct sd_finding *finding = report.findings.items;
    ck_assert_uint_eq(finding->count, 3);
    ck_assert_uint_eq(finding->workload.calls.count, 1);
    ck_assert_str_eq(finding->summary,
                     "after a crash once publish has returned, the value is missing");
    ck_assert_str_eq(finding->note, "store 1 must be durable before store 2 is made");
    ck_assert_uint_eq(finding->sources.count, 2);
    ck_assert_str_eq(finding->sources.items[0].name, "toy:1");
    ck_assert_uint_eq(finding->segments.items->count, 2);
    ck_assert_int_eq(finding->segments.items->items[0].fate, SD_LOST);
    ck_assert_int_eq(finding->segments.items->items[1].fate, SD_PERSISTED);
    sd_report_free(&report);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_sound_toy_is_clean);
    tcase_add_loop_test(tests, a_hasty_toy_is_shrunk_and_explained, 0, 2);
}
