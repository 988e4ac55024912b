#include "subjects/simulator/parts.h"

#include "explore/run/coverage.h"
#include "explore/run/ledger.h"
#include "sim/machine/injection.h"
#include "subjects/simulator/call_results.h"
#include "subjects/simulator/lanes.h"

enum {
    SYMPTOM_LIMIT = 512,
    TRIAL_LIMIT = 2000,
    UNCHECKED_DISCOUNT = 16 /* So many calls without crashes cost as much as one with them. */
};

static struct sd_session *session_of(void *context)
{
    struct sd_simulator *simulator = context;
    if (!simulator->session.target)
        sd_session_init(&simulator->session, simulator->target);
    return &simulator->session;
}

static void close_session(struct sd_simulator *simulator)
{
    if (simulator->session.target)
        sd_session_free(&simulator->session);
    simulator->session.target = NULL;
}

static void obey(struct sd_session *session, const struct sd_worker_orders *orders)
{
    session->explorer.crasher.tuning = orders->tuning;
    session->explorer.surveys = orders->surveys;
    session->control.stop = orders->stop;
    session->stack.limits_memory = !orders->replays;
}

/* A worker's session goes on with its diagnostics, of which it has sent some. */
static void change_variant(struct sd_simulator *simulator, const char *variant)
{
    struct sd_diagnostics diagnostics = {0};
    if (simulator->orders) {
        diagnostics = simulator->session.diagnostics;
        simulator->session.diagnostics = (struct sd_diagnostics){0};
    }
    close_session(simulator);
    sd_simulator_forget_lines(simulator);
    sd_simulator_enter_variant(simulator, variant);
    if (simulator->orders) {
        obey(session_of(simulator), simulator->orders);
        simulator->session.diagnostics = diagnostics;
    }
}

/* A suite's part may crash more often than the run, or have another budget or other options. NULL
 * leaves it. */
static void enter_part(struct sd_simulator *simulator, const struct sd_part *part)
{
    struct sd_settings *settings = &simulator->target->settings;
    if (part == simulator->part)
        return;
    if (!simulator->part) {
        simulator->run_crashes = settings->crashes;
        simulator->run_budget = settings->budget;
    }
    /* Frames that were checked in another way cannot be shared. */
    if (simulator->session.target)
        sd_session_clear(&simulator->session);
    if (simulator->variant != (part ? part->variant : NULL))
        change_variant(simulator, part ? part->variant : NULL);
    simulator->part = part;
    settings->crashes =
        part ? sd_part_crashes(part, simulator->run_crashes) : simulator->run_crashes;
    settings->budget = part ? sd_part_budget(part, simulator->run_budget) : simulator->run_budget;
}

static void enter_part_of(struct sd_simulator *simulator, uint64_t workload)
{
    enter_part(simulator, simulator->plan ? sd_plan_part_of(simulator->plan, workload) : NULL);
}

static void finish(void *context)
{
    struct sd_simulator *simulator = context;
    enter_part(simulator, NULL);
    close_session(simulator);
    sd_simulator_forget_lines(simulator);
}

/* ---- The search ---- */

static void start(void *context, const struct sd_worker_orders *orders)
{
    struct sd_simulator *simulator = context;
    sd_run_start();
    simulator->orders = orders;
    obey(session_of(context), orders);
}

/* A variant may lack other calls, so then `check` decides. */
static const char *lacks(void *context, const struct sd_workload *workload)
{
    const struct sd_simulator *simulator = context;
    return simulator->run_settings ? NULL : sd_session_lacks(session_of(context), workload);
}

static void leave_out(struct sd_session *session, struct sd_job job, struct sd_job_result *result)
{
    if (!job.workload->has_threads || session->target->settings.contract.commits_on_close) {
        result->lack = "a contract for two writers on one file";
        return;
    }
    result->totals->counts.sampled_sections++;
    /* The workload's other variants still count. */
    if (job.is_variant)
        sd_diagnostics_add(&session->diagnostics, (struct sd_diagnostic){.kind = SD_MANY_ORDERS});
    else
        result->lack = "room for all the orders of the threads' calls";
}

static void check(void *context, struct sd_job job, struct sd_job_result *result)
{
    struct sd_simulator *simulator = context;
    enter_part_of(simulator, job.number);
    struct sd_session *session = session_of(context);
    if (simulator->run_settings)
        result->lack = simulator->variant_lack ? simulator->variant_lack
                                               : sd_session_lacks(session, job.workload);
    if (result->lack)
        return;
    sd_session_check(session, job.workload);
    SD_EACH(failure, session->result.failures) {
        /* Nobody chose a suite's workloads for this device, so one that is too large is skipped. */
        if (simulator->part && failure->problem.kind == SD_BEYOND_LIMIT &&
            failure->problem.lacks_space)
            result->lack = "room";
        else
            SD_PUSH(result->symptoms, sd_symptom_of(failure));
    }
    result->is_undone = session->control.stopped;
    if (session->result.out_of_scope) {
        leave_out(session, job, result);
        return;
    }
    sd_totals_add(result->totals, &session->result.totals);
    result->cut_short = session->result.cut_short;
    if (session->control.stopped && session->result.reached > 0)
        result->stopped_in = sd_call_results_place(session, job.number, job.workload,
                                                   job.is_variant, &session->result.texts);
    if (!session->control.stopped && !job.is_variant && !simulator->target->binding->trusts_code)
        sd_call_results_note(session, simulator->plan, job.number, job.workload);
}

static bool repeats(void *context, const struct sd_workload *workload)
{
    return sd_session_repeats(session_of(context), workload);
}

static struct sd_fallible_counts count_fallible(void *context, const struct sd_workload *workload)
{
    return sd_session_count(session_of(context), *workload);
}

static struct sd_worker_news end_batch(void *context)
{
    const struct sd_simulator *simulator = context;
    const struct sd_session *session = session_of(context);
    sd_coverage_gather(&simulator->target->port, simulator->orders->reached);
    struct sd_worker_news news = {.diagnostics = &session->diagnostics,
                                  .limit = session->explorer.crasher.limit.message};
    if (sd_session_trouble(session)) {
        news.has_unjudged = true;
        news.limit = sd_session_trouble(session);
    }
    return news;
}

/* ---- Shrinking and explaining ---- */

static void prepare(void *context, enum sd_purpose purpose, const struct sd_workload *workload,
                    const struct sd_symptom *symptom)
{
    (void)purpose, (void)workload;
    struct sd_simulator *simulator = context;
    enter_part_of(simulator, symptom->workload);
    struct sd_session *session = session_of(context);
    sd_run.hang_milliseconds =
        simulator->has_hung ? SD_KNOWN_HANG_MILLISECONDS : SD_HANG_MILLISECONDS;
    session->skips_thread_crashes =
        symptom->kind == SD_RACE || symptom->kind == SD_NOT_LINEARIZABLE;
    session->explorer.causes.is_off = !symptom->is_further;
}

/* Keeps none of its crash states. */
static void await(struct sd_session *session, const struct sd_workload *workload,
                  struct sd_reproduction *reproduction)
{
    session->control.reproduction = reproduction;
    sd_session_check(session, workload);
    sd_session_clear(session);
    session->control.reproduction = NULL;
    sd_reproduction_free(reproduction);
}

static struct sd_attempt attempt(void *context, const struct sd_workload *workload, uint64_t key)
{
    struct sd_session *session = session_of(context);
    struct sd_reproduction reproduction = {.key = key};
    await(session, workload, &reproduction);
    size_t unchecked = workload->setup_count;
    return (struct sd_attempt){.fails = reproduction.found,
                               .call_count = reproduction.failure.call_count,
                               .effort = workload->calls.count - unchecked +
                                         unchecked / UNCHECKED_DISCOUNT +
                                         session->result.totals.counts.schedules};
}

static uint64_t fails_on_return(void *context, const struct sd_workload *workload,
                                const struct sd_problem *problem)
{
    struct sd_reproduction reproduction = {.on_return = problem};
    await(session_of(context), workload, &reproduction);
    return reproduction.found ? reproduction.failure.key : 0;
}

static const char *excuse(void *context, const struct sd_symptom *symptom, struct sd_arena *arena)
{
    (void)context, (void)arena;
    /* A call that was merely slow is no finding, but it has left its workload unfinished. */
    if (symptom->kind == SD_HANG)
        return "a call was taken for an endless loop, but ended when it ran again";
    return NULL;
}

static bool reproduce(void *context, const struct sd_workload *workload,
                      const struct sd_symptom *symptom, struct sd_arena *arena,
                      struct sd_evidence *evidence)
{
    struct sd_simulator *simulator = context;
    struct sd_witness *witness = &simulator->witness;
    struct sd_reproduction *reproduction = &witness->reproduction;
    sd_last_strike = (struct sd_strike){0};
    if (!sd_witness_open(witness, session_of(context), workload, symptom->key))
        return false;
    *evidence =
        (struct sd_evidence){.settings = &simulator->target->settings,
                             .model = simulator->target->model,
                             .problem = witness->problem,
                             .call = sd_arena_string(arena, sd_witness_call(witness, arena)),
                             .is_behind = reproduction->failure.is_passed,
                             .trial_limit = TRIAL_LIMIT};
    /* The finding outlasts the part's settings. */
    if (simulator->part)
        evidence->settings = sd_settings_keep(evidence->settings, arena);
    if (reproduction->cut_count == 0)
        return true;
    size_t depth = reproduction->cut_count - 1;
    evidence->cut = &reproduction->cuts[depth];
    evidence->events = sd_witness_log(witness, depth)->events.items;
    evidence->first_number = sd_witness_first_number(witness, depth);
    evidence->first = sd_witness_first_event(witness);
    evidence->end = sd_witness_log(witness, depth)->events.count;
    if (depth == 0 && evidence->cut->at_end)
        evidence->returned = sd_has_threads(witness) ? "its call" : evidence->call;
    if (evidence->cut->later_step && evidence->cut->at_end)
        evidence->returned = sd_arena_string(
            arena, sd_call_name(&witness->later->items[evidence->cut->later_step - 1].call));
    return true;
}

static struct sd_witness *witness_of(void *context)
{
    return &((struct sd_simulator *)context)->witness;
}

static void release(void *context)
{
    sd_witness_close(witness_of(context));
}

static struct sd_problem recover(void *context, const struct sd_cut *cut, bool keeps)
{
    return sd_witness_recover(witness_of(context), cut, keeps);
}

static const char *contrast(void *context, struct sd_arena *arena)
{
    return sd_witness_contrast(witness_of(context), arena);
}

static void review(void *context, struct sd_evidence *evidence)
{
    sd_witness_settle(witness_of(context), &evidence->culprits);
}

static const struct sd_runner runner = {.symptom_limit = SYMPTOM_LIMIT,
                                        .start = start,
                                        .lacks = lacks,
                                        .check = check,
                                        .repeats = repeats,
                                        .count_fallible = count_fallible,
                                        .end_batch = end_batch,
                                        .prepare = prepare,
                                        .attempt = attempt,
                                        .fails_on_return = fails_on_return,
                                        .excuse = excuse,
                                        .reproduce = reproduce,
                                        .release = release,
                                        .recover = recover,
                                        .contrast = contrast,
                                        .review = review,
                                        .locate = sd_simulator_locate,
                                        .own_frames = sd_simulator_own_frames,
                                        .outline = sd_simulator_outline,
                                        .label = sd_simulator_label,
                                        .name_store = sd_simulator_name_store,
                                        .attribute = sd_simulator_attribute,
                                        .blame = sd_simulator_blame,
                                        .describe = sd_simulator_describe,
                                        .follow = sd_simulator_follow,
                                        .suggest = sd_simulator_suggest,
                                        .finish = finish};

struct sd_subject *sd_simulator_bind(struct sd_target *target, const struct sd_plan *plan,
                                     struct sd_arena *arena)
{
    struct sd_simulator *simulator = SD_NEW(arena, struct sd_simulator, 1);
    struct sd_subject *subject = SD_NEW(arena, struct sd_subject, 1);
    simulator->target = target;
    simulator->plan = plan;
    simulator->arena = arena;
    *subject = (struct sd_subject){
        .settings = &target->settings, .runner = runner, .conclude = sd_simulator_conclude};
    subject->runner.context = simulator;
    subject->runner.block_count = target->port.image.blocks.count;
    if (plan) {
        subject->source = sd_plan_source(plan, arena);
        subject->source.actions = target->port.actions;
        subject->source.background = target->settings.background;
        subject->source.faults = target->settings.faults;
        subject->source.infallible = target->settings.infallible;
        subject->scope = sd_run_scope(target, plan);
        sd_simulator_prepare_variants(simulator, &subject->source);
    }
    const struct sd_code_subject *kind = target->subject;
    subject->source.shrinking = kind->shrinking;
    if (kind->adapt)
        kind->adapt(subject);
    return subject;
}
