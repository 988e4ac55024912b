#include "subjects/pmem/runner.h"

#include "explore/explain/suspects.h"
#include "explore/session/deadline.h"

#include <assert.h>
#include <string.h>
#include <sys/wait.h>

enum {
    SYMPTOM_LIMIT = 64,
    BLAME_SECONDS = 1, /* By which blaming may outlast shrinking, once time is up. */
    HANG_TRIAL_LIMIT = 2,
    QUICK_BUDGET = 2
};

/* ---- In a worker ---- */

static void start(void *context, const struct sd_worker_orders *orders)
{
    struct sd_pmem_run *run = ((struct sd_pmem_runner *)context)->run;
    run->scratch_pool.halt = (struct sd_halt){.flag = orders->stop};
}

static void retire(void *context)
{
    sd_launcher_close(&((struct sd_pmem_runner *)context)->run->scratch_pool.checker);
}

static struct sd_problem exit_problem(const struct sd_pmem_run *run, struct sd_arena *arena)
{
    const struct sd_scratch_pool *scratch_pool = &run->scratch_pool;
    const char *words = sd_scratch_pool_last_words(scratch_pool, &scratch_pool->runner, arena);
    return (struct sd_problem){.kind = SD_FAULT,
                               .text = sd_arena_format(arena, "the program %s%s%s",
                                                       sd_exit_text(run->recorded.ending, arena),
                                                       *words ? ": " : "", words)};
}

static void add_symptom(struct sd_job_result *result, const struct sd_failure *failure,
                        const char *witness)
{
    SD_PUSH(result->symptoms, sd_symptom_new(failure->key, &failure->problem, failure->call_count));
    SD_LAST(result->symptoms).state = witness;
}

static void check(void *context, struct sd_job job, struct sd_job_result *result)
{
    const struct sd_pmem_runner *runner = context;
    struct sd_pmem_run *run = runner->run;
    size_t step = runner->first_step + job.number;
    if (!sd_has_succeeded(run->recorded.ending)) {
        struct sd_failure failure = {.key = SD_CRASH_FREE_KEY,
                                     .problem = exit_problem(run, &run->arena),
                                     .call_count = job.workload->calls.count};
        add_symptom(result, &failure, "exit");
        return;
    }
    *run->trouble.message = '\0';
    run->failures.count = 0;
    sd_totals_clear(&run->totals);
    if (sd_pmem_fork(run, &run->trouble) == SD_OK)
        sd_pmem_crash(run, step);
    sd_totals_add(result->totals, &run->totals);
    for (size_t i = 0; i < run->failures.count; i++)
        add_symptom(result, &run->failures.items[i], run->witnesses.items[i]);
    bool is_stopped = sd_is_flagged(&run->scratch_pool.halt);
    result->is_undone = is_stopped || *run->trouble.message;
    if (is_stopped)
        *run->trouble.message = '\0'; /* The parent knows why. */
}

static struct sd_worker_news end_batch(void *context)
{
    struct sd_pmem_run *run = ((struct sd_pmem_runner *)context)->run;
    const char *limit = *run->trouble.message ? run->trouble.message : run->crasher.limit.message;
    return (struct sd_worker_news){.diagnostics = &run->diagnostics,
                                   .limit = *limit ? limit : NULL};
}

/* ---- Shrinking ---- */

static void take_script(struct sd_pmem_runner *runner, const struct sd_workload *workload)
{
    runner->script.count = 0;
    SD_EACH(call, workload->calls)
        SD_PUSH(runner->script, call->target);
}

static bool has_died(const struct sd_pmem_run *run)
{
    return WIFSIGNALED(run->recorded.ending.status) && !run->recorded.ending.has_hung;
}

/* In the step of the script's last line. */
static const char *find(struct sd_pmem_runner *runner, uint64_t key)
{
    return sd_pmem_find(runner->run, runner->script.count - runner->run->earlier, key);
}

static struct sd_attempt attempt(void *context, const struct sd_workload *workload, uint64_t key)
{
    struct sd_pmem_runner *runner = context;
    struct sd_pmem_run *run = runner->run;
    struct sd_attempt result = {.call_count = workload->calls.count, .effort = 1};
    struct sd_error ignored;
    *run->trouble.message = '\0';
    take_script(runner, workload);
    if (sd_pmem_play(run, runner->script, &ignored) == SD_OK)
        result.fails = key == SD_CRASH_FREE_KEY
                           ? has_died(run)
                           : run->recorded.missed == UINT64_MAX && find(runner, key);

    return result;
}

static void prepare(void *context, enum sd_purpose purpose, const struct sd_workload *workload,
                    const struct sd_symptom *symptom)
{
    struct sd_pmem_runner *runner = context;
    struct sd_pmem_run *run = runner->run;
    run->settings.budget = runner->budget;
    if (purpose == SD_TO_EXPLAIN) {
        /* A report's first finding is given the time to recur, even after a halt. */
        sd_pmem_allow_overtime(run,
                               runner->has_finding ? BLAME_SECONDS : run->scratch_pool.timeout);
        return;
    }
    runner->is_shrinking = true;
    sd_pmem_allow_overtime(run, 0);
    /* Most failures show in the first state that is tried, and candidates are then far cheaper. */
    run->settings.budget = SD_MIN(runner->budget, (uint64_t)QUICK_BUDGET);
    if (!attempt(runner, workload, symptom->key).fails)
        run->settings.budget = runner->budget;
}

static void finish(void *context)
{
    struct sd_pmem_runner *runner = context;
    runner->run->settings.budget = runner->budget;
}

/* ---- Explaining ---- */

static struct sd_problem recover(void *context, const struct sd_cut *cut, bool keeps)
{

    struct sd_pmem_runner *runner = context;
    struct sd_pmem_state state = sd_pmem_with_last(&runner->witness.state, cut);
    struct sd_problem problem = sd_pmem_try(runner->run, &state, &runner->arena);
    /* The failure has recurred, and stands even if there is no time to see it once more. */
    return keeps && !problem.kind ? runner->evidence->problem : problem;
}

/* Runs the script on a copy. A fuzzer's is new to the judge, which must pass what it leaves. */
static bool play(struct sd_pmem_runner *runner)
{
    struct sd_pmem_run *run = runner->run;
    if (sd_pmem_play(run, runner->script, &run->trouble) != SD_OK)
        return false;
    return runner->is_shrinking || !sd_has_succeeded(run->recorded.ending) ||
           sd_pmem_verify(run, &run->trouble) == SD_OK;
}

static bool reproduce_crash(struct sd_pmem_runner *runner, const struct sd_symptom *symptom,
                            struct sd_evidence *evidence)
{
    struct sd_pmem_run *run = runner->run;
    struct sd_pmem_state *state = &runner->witness.state;
    const char *witness = symptom->state ? symptom->state : find(runner, symptom->key);
    if (!witness ||
        !sd_pmem_witness_read(run, witness, &runner->arena, runner->recoveries, &runner->witness))
        return false;
    evidence->problem = sd_pmem_try(run, state, &runner->arena);
    evidence->cut = &state->cuts[state->depth];
    evidence->events = state->events[state->depth];
    evidence->first_number = 1;
    for (unsigned depth = 0; depth < state->depth; depth++)
        evidence->first_number += state->cuts[depth].point;
    /* Where all steps are judged alike, a failure may be traced into earlier ones. */
    if (state->depth == 0 && sd_pmem_steps_promise(run))
        evidence->first = run->recorded.recording.steps.items[run->step].first;
    if (state->depth == 0)
        evidence->end = sd_step_end(&run->recorded.recording, run->step);
    evidence->trial_limit = symptom->kind == SD_HANG ? HANG_TRIAL_LIMIT : SD_PMEM_TRIAL_LIMIT;
    if (state->depth == 0 && state->cuts[0].at_end)
        evidence->returned = sd_pmem_quote_step(run, &runner->arena);
    return sd_problems_alike(
        &evidence->problem,
        &(struct sd_problem){.kind = symptom->kind, .shape = runner->witness.shape});
}

/* A symptom with a state is of the process that the run still holds. */
static bool recurs(struct sd_pmem_runner *runner, const struct sd_symptom *symptom,
                   struct sd_evidence *evidence)
{
    struct sd_pmem_run *run = runner->run;
    assert(!symptom->state || !runner->is_shrinking);
    if (!symptom->state && !play(runner))
        return false;
    if (symptom->key != SD_CRASH_FREE_KEY)
        return reproduce_crash(runner, symptom, evidence);
    evidence->problem = exit_problem(run, &runner->arena);
    return symptom->state || has_died(run);
}

static bool reproduce(void *context, const struct sd_workload *workload,
                      const struct sd_symptom *symptom, struct sd_arena *arena,
                      struct sd_evidence *evidence)
{
    (void)arena;
    struct sd_pmem_runner *runner = context;
    struct sd_pmem_run *run = runner->run;
    *run->trouble.message = '\0';
    runner->evidence = evidence;
    take_script(runner, workload);
    evidence->settings = &run->settings;
    evidence->model = run->pending.model;
    evidence->call = "pmem";
    if (!recurs(runner, symptom, evidence))
        return false;
    sd_code_locations_resolve(&run->scratch_pool.locations);
    sd_pmem_allow_overtime(run, BLAME_SECONDS);
    return true;
}

static const char *excuse(void *context, const struct sd_symptom *symptom, struct sd_arena *arena)
{
    const char *trouble = ((const struct sd_pmem_runner *)context)->run->trouble.message;
    return sd_arena_format(arena, "this could not be confirmed (%s): %s",
                           *trouble ? trouble : "it did not recur", symptom->text);
}

/* Then the run is not to blame, unless it has ended and lost its work. */
static bool fails_from_the_start(struct sd_pmem_runner *runner, const struct sd_evidence *evidence)
{
    struct sd_pmem_run *run = runner->run;
    SD_EACH(culprit, evidence->culprits) {
        if (!culprit->lost || evidence->cut->at_end)
            return false;
    }
    if (runner->witness.state.depth > 0 || sd_pmem_steps_promise(run) || !run->start ||
        run->earlier > 0)
        return false;
    struct sd_problem problem =
        sd_pmem_try(run, &(struct sd_pmem_state){.cuts[0].at_end = true}, &runner->arena);
    return sd_problems_alike(&problem, &evidence->problem);
}

static struct sd_unseen find_unseen(struct sd_pmem_runner *runner)
{
    const struct sd_code_locations *locations = &runner->run->scratch_pool.locations;
    if (runner->searched_locations != locations->all.count)
        runner->unseen = sd_find_unseen(locations);
    runner->searched_locations = locations->all.count;
    return runner->unseen;
}

/* The file that holds instructions which may have made a lost store durable, or NULL. Of the last
 * crash's losses, only the culprits count. */
static const char *find_doubt(struct sd_pmem_runner *runner, const struct sd_culprits *culprits)
{
    const struct sd_pmem_state *state = &runner->witness.state;
    bool loses = false;
    bool awaits_fence = false;
    for (unsigned depth = 0; depth <= state->depth; depth++) {
        const struct sd_cut *cut = &state->cuts[depth];
        for (size_t i = 0; i < cut->count; i++) {
            const struct sd_piece *piece = &cut->pieces[i];
            if (cut->persisted[i] || (depth == state->depth && culprits->count > 0 &&
                                      !sd_culprit_within(culprits, piece->event, piece->event + 1)))
                continue;
            loses = true;
            awaits_fence = awaits_fence || piece->owed;
        }
    }
    struct sd_unseen unseen = loses ? find_unseen(runner) : (struct sd_unseen){0};
    if (unseen.flush)
        return unseen.flush;
    return awaits_fence ? unseen.fence : NULL;
}

static void review(void *context, struct sd_evidence *evidence)
{
    struct sd_pmem_runner *runner = context;
    struct sd_pmem_run *run = runner->run;
    if (!evidence->cut)
        return;
    runner->is_from_start = fails_from_the_start(runner, evidence);
    if (!runner->is_from_start)
        sd_pmem_find_unlogged(runner);
    /* A trial that did not run proves nothing. */
    if (!*run->trouble.message && sd_deadline_has_passed())
        sd_error_set(&run->trouble, "%s", sd_deadline_reason());

    runner->is_unblamed = *run->trouble.message;
    if (runner->is_unblamed || runner->is_from_start)
        evidence->culprits.count = runner->unlogged.count = 0;
    evidence->is_known_by_summary = runner->is_from_start;
    const char *file = runner->is_from_start ? NULL : find_doubt(runner, &evidence->culprits);
    if (file)
        evidence->doubt = sd_arena_format(
            &run->scratch_pool.arena,
            "a crash that loses stores fails, but %s may have made them durable by flushes or fences that Sundew cannot see; link libpmem dynamically, and build all code that flushes with `sundew cc --program`",
            file);
    else if (runner->is_unblamed)
        evidence->caveat =
            sd_arena_format(&run->scratch_pool.arena, "a finding was left without its culprits: %s",
                            run->trouble.message);
    runner->has_finding = runner->has_finding || !file;
    /* `replay --image` writes what is shown last. */
    sd_pmem_show_state(run,
                       runner->is_from_start ? &(struct sd_pmem_state){0} : &runner->witness.state);
}

static void release(void *context)
{
    struct sd_pmem_runner *runner = context;
    for (size_t i = 0; i < SD_COUNT(runner->recoveries); i++)
        sd_recorded_run_free(&runner->recoveries[i]);
    runner->evidence = NULL;
    runner->witness = (struct sd_pmem_witness){0};
    runner->unlogged.count = 0;
    runner->is_from_start = runner->is_unblamed = false;
    sd_arena_release(&runner->arena, 0);
}

static struct sd_call_site own_frames(void *context, const struct sd_call_site *site,
                                      const struct sd_call_site *other)
{
    (void)context;
    struct sd_call_site own = {0};
    memcpy(own.frames, site->frames,
           (other ? sd_count_own_frames(site, other) : 1) * sizeof *own.frames);
    return own;
}

struct sd_runner sd_pmem_runner_of(struct sd_pmem_runner *runner)
{
    runner->budget = runner->run->settings.budget;
    struct sd_runner bound = {.context = runner,
                              .symptom_limit = SYMPTOM_LIMIT,
                              .is_costly = true,
                              .start = start,
                              .retire = retire,
                              .check = check,
                              .end_batch = end_batch,
                              .prepare = prepare,
                              .attempt = attempt,
                              .excuse = excuse,
                              .reproduce = reproduce,
                              .release = release,
                              .recover = recover,
                              .review = review,
                              .own_frames = own_frames,
                              .finish = finish};
    sd_pmem_add_words(&bound);
    return bound;
}

void sd_pmem_runner_free(struct sd_pmem_runner *runner)
{
    free(runner->script.items);
    free(runner->unlogged.items);
    sd_arena_free(&runner->arena);
}
