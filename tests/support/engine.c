#include "tests/support/engine.h"
#include "subjects/unit/subject.h"

static struct sd_words reports;
static bool names_points;

void open_target(struct sd_target *target, struct sd_settings settings, const char *option,
                 const char *bug)
{
    settings.preemptions = settings.preemptions ? settings.preemptions : SD_DEFAULT_PREEMPTIONS;
    settings.budget = settings.budget ? settings.budget : SD_DEFAULT_BUDGET;
    settings.crashes = settings.crashes ? settings.crashes : 1;
    settings.options = (struct sd_words){&option, option != NULL, 0};
    settings.bugs = (struct sd_words){&bug, bug != NULL, 0};
    assert_ok(sd_target_open(target, &settings, NULL, HOME, &test_error));
}

void load_plan(struct sd_plan *plan, const char *bounds, unsigned seq)
{
    *plan = (struct sd_plan){.seq = seq};
    assert_ok(sd_bounds_load(bounds, HOME "/bounds", &test_arena, &plan->bounds, &test_error));
    assert_ok(sd_plan_finish(plan, &test_error));
}

static enum sd_reaction note_report(void *context, const void *outcome, struct sd_crash *crash)
{
    static const char lead[] = "the port reports: ";
    const struct sd_explorer *explorer = context;
    if (!outcome)
        ck_abort_msg("recovery is not deterministic");
    struct sd_problem problem = sd_explorer_judge(explorer, outcome, crash->at_end, NULL, NULL);
    if (problem.kind != SD_PORT_ERROR && problem.kind != SD_DEVICE_MISUSE)
        ck_abort_msg("recovery ends with: %s", problem.text);
    const char *text = problem.text + (problem.kind == SD_PORT_ERROR ? strlen(lead) : 0);
    for (; names_points && crash; crash = crash->below)
        text = formatted("%zu/%zu%s %s", explorer->in.stack->frames.count, crash->point,
                         crash->at_end ? "$" : "", text);
    if (reports.count == 0 || strcmp(SD_LAST(reports), text) != 0)
        SD_PUSH(reports, formatted("%s", text));
    return SD_PASSED;
}

const char *unit_outcomes(struct sd_target *target, struct sd_crash_tuning tuning, bool by_point,
                          struct sd_counts *counts)
{
    struct sd_plan plan = {0};
    struct sd_session session;
    struct sd_recovery recovery = sd_port_recovery;
    recovery.judge = note_report;
    names_points = by_point;
    reports.count = 0;
    sd_plan_unit(&plan, target->port.unit, target->port.image.spawns);
    sd_session_init(&session, target);
    session.explorer.crasher.recovery = &recovery;
    session.explorer.crasher.tuning = tuning;
    sd_session_check(&session, plan.files.items);
    ck_assert_msg(session.result.failures.count == 0, "%s",
                  session.result.failures.items->problem.text);
    ck_assert(mpz_cmp(session.result.totals.states, session.result.totals.covered) == 0);
    if (counts)
        *counts = session.result.totals.counts;
    sd_session_free(&session);
    sd_plan_free(&plan);

    struct sd_text text = {0};
    sd_words_sort(&reports);
    SD_EACH(report, reports)
        sd_text_add(&text, "%s\n", *report);
    return sd_text_finish(&text, &test_arena);
}
