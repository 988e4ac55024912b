#include "explore/run/mutate_logic.h"

#include "explore/run/survey.h"
#include "explore/run/workers.h"
#include "oracle/verdict.h"
#include "sim/machine/behaviour.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>
#include <sys/time.h>

enum {
    SLOWDOWN = 4,       /* A mutant may take so many times as long as the port did, */
    SPARE_SECONDS = 10, /* and this much more. */
    LEAST_HANG_MILLISECONDS = 200,
    TICK_MICROSECONDS = 20000
};

const char *const sd_mutant_fate_names[SD_MUTANT_FATE_COUNT] = {[SD_MUTANT_UNKNOWN] = "unknown",
                                                                [SD_MUTANT_KILLED] = "killed",
                                                                [SD_MUTANT_CHANGED] = "changed",
                                                                [SD_MUTANT_UNCHANGED] = "unchanged",
                                                                [SD_MUTANT_UNREACHED] =
                                                                    "unreached"};

struct mutation {
    struct sd_target *target;
    const struct sd_subject *subject;
    const struct sd_check *check;
    struct sd_logic_run *run;
    struct sd_arena *arena;
    struct sd_survey survey;
    struct sd_pool pool;
    double start;
    size_t done;
    const char *cut_short;
};

/* A worker's reply is this, and then the detail. */
struct verdict {
    enum sd_mutant_fate fate;
    double cpu_seconds;
};

/* ---- In a worker ---- */

/* One mutant's run. */
struct trial {
    const struct mutation *mutation;
    struct sd_worker_orders orders;
    struct sd_arena arena;
    struct sd_text reply;
    const char *kill;       /* Each of these three says what, or is NULL. */
    const char *doubt;      /* Why it cannot count as a survivor. */
    const char *difference; /* From the port's behaviour. */
};

/* The limit is on CPU time, so that a fate does not depend on the machine's load. */
static struct {
    const volatile sig_atomic_t *parent_stop;
    double end;
    volatile sig_atomic_t stop;
} timer;

static void on_tick(int number)
{
    (void)number;
    /* NOLINTNEXTLINE(bugprone-signal-handler): it makes only plain system calls. */
    if (*timer.parent_stop || sd_cpu_seconds() >= timer.end)
        timer.stop = true;
}

static void start_timer(double seconds, const volatile sig_atomic_t *parent_stop)
{
    timer.parent_stop = parent_stop;
    timer.end = sd_cpu_seconds() + seconds;
    timer.stop = false;
    sigaction(SIGPROF,
              &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_ONSTACK | SA_RESTART},
              NULL);
    const struct timeval tick = {.tv_usec = TICK_MICROSECONDS};
    setitimer(ITIMER_PROF, &(struct itimerval){.it_interval = tick, .it_value = tick}, NULL);
}

static bool reaches(const struct sd_surveyed_batch *batch, const struct sd_code_mutant *mutant)
{
    for (size_t i = 0; i < mutant->patch_count; i++) {
        if (sd_has_run(batch, mutant->patches[i].code_block))
            return true;
    }
    return false;
}

static const char *name_batch(struct trial *trial, uint64_t index)
{
    const struct sd_subject *subject = trial->mutation->subject;
    struct sd_batch batch = sd_source_batch(&subject->source, index);
    const char *noun = subject->settings->profile->workload;
    if (batch.count == 1)
        return sd_arena_format(&trial->arena, "%s %" PRIu64, noun, batch.first + 1);
    return sd_arena_format(&trial->arena, "%ss %" PRIu64 " to %" PRIu64, noun, batch.first + 1,
                           batch.first + batch.count);
}

static void read_symptoms(struct trial *trial, const struct sd_surveyed_batch *surveyed)
{
    struct sd_batch_summary summary = sd_batch_summary(&trial->reply);
    if (summary.failing == 0)
        return;
    struct sd_batch_results results;
    sd_batch_results_init(&results);
    sd_batch_results_add(&results, &trial->reply);
    SD_EACH(symptom, results.symptoms) {
        const char *text = sd_printable(&trial->arena, symptom->text);
        if (sd_is_finding(symptom) && !trial->kill)
            trial->kill = sd_arena_format(
                &trial->arena, "%s in %s %" PRIu64 ": %s", sd_kind_names[symptom->kind],
                trial->mutation->subject->settings->profile->workload, symptom->workload + 1, text);
        if (!sd_is_finding(symptom) && summary.beyond_limit > surveyed->beyond_limit)
            trial->doubt = sd_arena_format(&trial->arena, "it met a limit: %s", text);
    }
    sd_batch_results_free(&results);
}

static void try_batch(struct trial *trial, uint64_t index)
{
    const struct mutation *mutation = trial->mutation;
    const struct sd_surveyed_batch *surveyed = &mutation->survey.batches.items[index];
    /* No call of the port took longer than the whole batch. */
    double hang = SD_MAX(SLOWDOWN * surveyed->cpu_seconds * 1000, LEAST_HANG_MILLISECONDS);
    sd_behaviour.is_noted = !trial->difference;
    trial->reply.count = 0;
    sd_check_batch_alone(mutation->subject, &trial->orders, index,
                         (unsigned)SD_MIN(hang, SD_HANG_MILLISECONDS), &trial->reply);
    read_symptoms(trial, surveyed);
    struct sd_batch_summary summary = sd_batch_summary(&trial->reply);
    if (timer.stop)
        trial->doubt = *timer.parent_stop ? "it was stopped" : "out of time";
    else if (summary.was_stopped || summary.counts.unaccounted_points > 0)
        trial->doubt = "some crash states could not be judged";
    else if (!trial->difference && !XXH128_isEqual(sd_behaviour.digest, surveyed->behaviour))
        trial->difference =
            sd_arena_format(&trial->arena, "it first differs in %s", name_batch(trial, index));
}

static enum sd_mutant_fate conclude(struct trial *trial, const char **detail)
{
    if (trial->kill) {
        *detail = trial->kill;
        return SD_MUTANT_KILLED;
    }
    if (trial->doubt) { /* ML3 */
        *detail = sd_arena_format(&trial->arena, "%s; %s", trial->doubt,
                                  trial->difference ? trial->difference : "no difference so far");
        return SD_MUTANT_UNKNOWN;
    }
    *detail = trial->difference ? trial->difference : "";
    return trial->difference ? SD_MUTANT_CHANGED : SD_MUTANT_UNCHANGED;
}

static double allowed_seconds(const struct mutation *mutation, const struct sd_code_mutant *mutant)
{
    if (mutation->run->mutant_seconds > 0)
        return mutation->run->mutant_seconds;
    double seconds = SPARE_SECONDS;
    SD_EACH(batch, mutation->survey.batches)
        seconds += reaches(batch, mutant) ? SLOWDOWN * batch->cpu_seconds : 0;
    return seconds;
}

static void work(void *context, uint64_t index, const volatile sig_atomic_t *stop,
                 struct sd_text *reply)
{
    const struct mutation *mutation = context;
    const struct sd_code_mutant *mutant = mutation->run->items[index].mutant;
    struct sd_image *image = &mutation->target->port.image;
    struct trial trial = {.mutation = mutation,
                          .orders = {.stop = &timer.stop,
                                     .tuning = mutation->check->tuning,
                                     .first = true,
                                     .reached = sd_alloc(image->blocks.count * sizeof(bool))}};
    double before = sd_cpu_seconds();
    bool is_reached = false;
    sd_mutant_apply(mutant, image);
    start_timer(allowed_seconds(mutation, mutant), stop);
    for (uint64_t i = 0; i < mutation->survey.batches.count && !trial.kill; i++) {
        if (!reaches(&mutation->survey.batches.items[i], mutant)) /* ML2 */
            continue;
        is_reached = true;
        try_batch(&trial, i);
        if (timer.stop && trial.doubt)
            break;
    }
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    sd_mutant_revert(mutant, image);

    const char *detail = "";
    struct verdict verdict;
    memset(&verdict, 0, sizeof verdict);
    verdict.fate = is_reached ? conclude(&trial, &detail) : SD_MUTANT_UNREACHED;
    verdict.cpu_seconds = sd_cpu_seconds() - before;
    sd_text_bytes(reply, (const char *)&verdict, sizeof verdict);
    sd_text_add(reply, "%s", detail);
    free(trial.orders.reached);
    free(trial.reply.items);
    sd_arena_free(&trial.arena);
}

/* ---- In the parent ---- */

static void receive(void *context, uint64_t index, const struct sd_text *reply)
{
    struct mutation *mutation = context;
    struct sd_mutant_outcome *outcome = &mutation->run->items[index];
    struct verdict verdict;
    memcpy(&verdict, reply->items, sizeof verdict);
    outcome->fate = verdict.fate;
    outcome->cpu_seconds = verdict.cpu_seconds;
    outcome->detail = sd_arena_substring(mutation->arena, reply->items + sizeof verdict,
                                         reply->count - sizeof verdict);
    mutation->done++;
}

/* A port's faults end only its call, so this is Sundew's failure, and no kill. */
static void died(void *context, uint64_t index, const char *cause, bool retried)
{
    struct mutation *mutation = context;
    mutation->run->items[index].detail =
        sd_arena_format(mutation->arena, "its worker died (%s)", cause);
    mutation->done += retried;
}

static void tick(void *context)
{
    struct mutation *mutation = context;
    double seconds = sd_now() - mutation->start;
    mutation->cut_short = sd_check_must_stop(mutation->check, seconds);
    if (mutation->cut_short)
        mutation->pool.limit = 0;
    if (mutation->run->progress)
        mutation->run->progress(mutation->run, mutation->done, seconds);
}

static enum sd_status try_mutants(struct mutation *mutation, struct sd_report *report,
                                  struct sd_error *err)
{
    assert(mutation->survey.batches.count == mutation->subject->source.batch_count);
    mutation->run->has_mutated = true;
    mutation->pool = (struct sd_pool){.context = mutation,
                                      .jobs = mutation->check->jobs,
                                      .limit = mutation->run->count,
                                      .work = work,
                                      .receive = receive,
                                      .died = died,
                                      .tick = tick};
    SD_TRY(sd_pool_run(&mutation->pool, err));
    SD_EACH(outcome, *mutation->run) {
        if (!outcome->detail)
            outcome->detail =
                sd_arena_format(mutation->arena, "not tried: %s", mutation->cut_short);
        if (outcome->fate == SD_MUTANT_UNKNOWN && !report->unfinished) {
            report->unfinished = true;
            SD_PUSH(report->gaps, "some mutants were not checked to the end");
        }
    }
    return SD_OK;
}

enum sd_status sd_mutate_logic(struct sd_target *target, const struct sd_subject *subject,
                               const struct sd_check *check, struct sd_logic_run *run,
                               struct sd_arena *arena, struct sd_report *report,
                               struct sd_error *err)
{
    struct mutation mutation = {.target = target,
                                .subject = subject,
                                .check = check,
                                .run = run,
                                .arena = arena,
                                .start = sd_now()};
    double cpu_before = sd_cpu_seconds();
    enum sd_status status =
        sd_survey_run(target, subject, check, &mutation.survey, arena, report, err);
    if (status == SD_OK && sd_decide(report).verdict < SD_VIOLATED)
        status = try_mutants(&mutation, report, err);
    report->cpu_seconds = sd_cpu_seconds() - cpu_before;
    sd_survey_free(&mutation.survey);
    return status;
}
