#include "explore/run/check.h"

#include "explore/run/batch.h"
#include "explore/run/workers.h"
#include "explore/session/deadline.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

enum {
    SAVING_SECONDS = 2,
    ESTIMATE_SECONDS = 1,
    SIZE_SECONDS = 3 /* With no batch done by then, the size alone is told. */
};

struct held_reply {
    uint64_t turn;
    struct sd_text reply;
};

/* The batches that are left get *turns*, from 0: first the ledger's holes, and then the rest. */
struct run {
    const struct sd_subject *subject;
    const struct sd_check *check;
    struct sd_arena *arena;
    struct sd_report *report;
    struct sd_ledger *ledger;
    const uint64_t *holes;
    size_t hole_count;
    uint64_t first_fresh;

    struct sd_pool pool;
    struct sd_progress progress;
    double start;
    double cpu_start; /* Less what the ledger held. */
    double last_saved;
    bool has_told_size;
    bool has_estimated;
    const char *cut_short;  /* Why, or NULL. */
    const char *stopped_in; /* The earliest turn that was left midway, or NULL. */
    uint64_t stopped_turn;
    bool *reached;

    /* Replies that were cut short, which the ledger's file must not hold. With `first`, also those
     * that came early: adding them in order makes the result deterministic. */
    SD_VEC(struct held_reply) held;
    uint64_t next_turn;
    uint64_t first_failing_turn;

    struct sd_worker worker; /* Zeroed in the parent. */
};

static uint64_t batch_of(const struct run *run, uint64_t turn)
{
    return turn < run->hole_count ? run->holes[turn] : run->first_fresh + (turn - run->hole_count);
}

static void work(void *context, uint64_t turn, const volatile sig_atomic_t *stop,
                 struct sd_text *reply)
{
    struct run *run = context;
    struct sd_worker *worker = &run->worker;
    const struct sd_runner *runner = &run->subject->runner;
    if (!worker->subject) {
        *worker = (struct sd_worker){.subject = run->subject,
                                     .orders = {.stop = stop,
                                                .tuning = run->check->tuning,
                                                .first = run->check->first,
                                                .replays = run->check->replayed != NULL,
                                                .surveys = run->check->survey != NULL,
                                                .reached = run->reached}};
        if (runner->start)
            runner->start(runner->context, &worker->orders);
    }
    sd_batch_check(worker, batch_of(run, turn), reply);
    /* The reply ends in where it was stopped, and the length of that. */
    const char *place = worker->stopped_in ? worker->stopped_in : "";
    size_t length = strlen(place);
    sd_text_bytes(reply, place, length);
    sd_text_bytes(reply, (const char *)&length, sizeof length);
}

static void retire(void *context)
{
    const struct run *run = context;
    const struct sd_runner *runner = &run->subject->runner;
    if (run->worker.subject && runner->retire)
        runner->retire(runner->context);
}

/* False once a failure is new. */
static bool screen(const struct run *run)
{
    const struct sd_batch_results *results = &run->ledger->results;
    struct sd_gathering *screened = run->check->screened;
    if (!screened)
        return true;
    sd_findings_add_new(screened, results->symptoms.items, results->symptoms.count);
    return !screened->has_new;
}

static void stop_at(struct run *run, uint64_t turn)
{
    run->first_failing_turn = SD_MIN(run->first_failing_turn, turn);
    run->pool.limit = SD_MIN(run->pool.limit, turn);
}

enum reach {
    IN_ORDER,
    PAST_GAPS, /* Batches that never replied are passed over. */
    EVEN_PARTIAL
};

static void add_held(struct run *run, enum reach reach)
{
    bool keeps_order = reach == IN_ORDER && (run->check->first || run->check->screened);
    for (;;) {
        struct held_reply *lowest = NULL;
        SD_EACH(held, run->held) {
            if ((reach == EVEN_PARTIAL || !sd_batch_summary(&held->reply).was_stopped) &&
                (!lowest || held->turn < lowest->turn))
                lowest = held;
        }
        if (!lowest || (keeps_order && lowest->turn != run->next_turn))
            return;
        if (lowest->turn <= run->first_failing_turn) {
            sd_batch_results_add(&run->ledger->results, &lowest->reply);
            sd_batch_results_add_to_part(&run->ledger->results, &run->subject->source,
                                         batch_of(run, lowest->turn), &lowest->reply);
            sd_ledger_mark_done(run->ledger, batch_of(run, lowest->turn));
            if (reach == IN_ORDER && !screen(run))
                stop_at(run, lowest->turn);
        }
        run->next_turn++;
        struct held_reply added = *lowest;
        *lowest = run->held.items[--run->held.count];

        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it has left the list. */
        free(added.reply.items);
    }
}

/* Returns the size of the rest of the reply. */
static size_t take_stop(struct run *run, uint64_t turn, const struct sd_text *reply)
{
    size_t length;
    memcpy(&length, reply->items + reply->count - sizeof length, sizeof length);
    size_t rest = reply->count - sizeof length - length;
    if (length > 0 && (!run->stopped_in || turn < run->stopped_turn)) {
        run->stopped_in = sd_arena_substring(run->arena, reply->items + rest, length);
        run->stopped_turn = turn;
    }
    return rest;
}

static void receive(void *context, uint64_t turn, const struct sd_text *reply)
{
    struct run *run = context;
    struct sd_batch_summary summary = sd_batch_summary(reply);
    run->progress.workloads += summary.workloads + summary.skipped;
    run->progress.failing += summary.failing - summary.beyond_limit;
    run->progress.recoveries += summary.counts.recoveries;
    if (run->check->first && summary.failing > summary.beyond_limit)
        stop_at(run, turn);
    SD_PUSH(run->held, (struct held_reply){.turn = turn});
    sd_text_bytes(&SD_LAST(run->held).reply, reply->items, take_stop(run, turn, reply));
    add_held(run, IN_ORDER);
}

static void died(void *context, uint64_t turn, const char *cause, bool retried)
{
    struct run *run = context;
    const struct sd_source *source = &run->subject->source;
    struct sd_batch batch = sd_source_batch(source, batch_of(run, turn));
    SD_PUSH(run->report->gaps,
            sd_arena_format(run->arena, "a worker died (%s) in %ss %" PRIu64 " to %" PRIu64 ", %s",
                            cause, run->subject->settings->profile->workload, batch.first + 1,
                            batch.first + batch.count,
                            retried ? "again" : "which were then tried alone"));
}

static void update(struct run *run)
{
    struct sd_ledger *ledger = run->ledger;
    ledger->cpu_seconds = sd_cpu_seconds() - run->cpu_start + run->pool.running_seconds;
    ledger->worker_kilobytes = SD_MAX(ledger->worker_kilobytes, run->pool.peak_kilobytes);
    for (size_t i = 0; i < ledger->reached.count; i++)
        ledger->reached.items[i] |= run->reached[i];
}

/* A failure to save is no reason to stop, and only the last one matters. */
static void save(struct run *run)
{
    struct sd_saving *saving = run->check->saving;
    struct sd_ledger *ledger = run->ledger;
    update(run);
    ledger->is_finished = ledger->next - ledger->holes.count == run->subject->source.batch_count ||
                          (run->check->first && sd_batch_results_has_finding(&ledger->results));
    if (saving)
        saving->status = sd_ledger_write(ledger, saving->path, &saving->err);
    run->last_saved = sd_now();
}

const char *sd_check_must_stop(const struct sd_check *check, double seconds)
{
    if (check->interrupted && *check->interrupted)
        return "interrupted";
    return check->seconds > 0 && seconds >= check->seconds ? "out of time" : NULL;
}

static void tick(void *context)
{
    struct run *run = context;
    const struct sd_check *check = run->check;
    run->progress.seconds = sd_now() - run->start;
    run->cut_short = sd_check_must_stop(check, run->progress.seconds);
    if (run->cut_short)
        run->pool.limit = 0;
    if (check->estimate && !run->has_told_size && run->progress.seconds >= SIZE_SECONDS &&
        run->progress.workloads == 0 && run->pool.limit > 1) {
        check->estimate(&run->progress, check->jobs);
        run->has_told_size = true;
    }
    if (check->estimate && !run->has_estimated && run->progress.seconds >= ESTIMATE_SECONDS &&
        run->progress.workloads > 0) {
        check->estimate(&run->progress, check->jobs);
        run->has_estimated = true;
    }
    if (check->progress)
        check->progress(&run->progress);
    if (sd_now() >= run->last_saved + SAVING_SECONDS)
        save(run);
}

static enum sd_status explore(struct run *run, struct sd_error *err)
{
    const struct sd_source *source = &run->subject->source;
    struct sd_ledger *ledger = run->ledger;
    bool is_over =
        (run->check->first && sd_batch_results_has_finding(&ledger->results)) || !screen(run);
    run->holes = SD_KEEP(run->arena, ledger->holes);
    run->hole_count = ledger->holes.count;
    run->first_fresh = ledger->next;
    run->progress.planned = source->share - ledger->results.workloads - ledger->results.skipped;
    run->pool = (struct sd_pool){
        .context = run,
        .jobs = run->check->jobs,
        .limit = is_over ? 0 : run->hole_count + source->batch_count - ledger->next,
        .work = work,
        .retire = retire,
        .receive = receive,
        .died = died,
        .tick = tick};
    while (ledger->reached.count < run->subject->runner.block_count)
        SD_PUSH(ledger->reached, false);
    enum sd_status status = sd_pool_run(&run->pool, err);
    add_held(run, PAST_GAPS);
    save(run);
    add_held(run, EVEN_PARTIAL);
    free(run->held.items);
    if (run->cut_short && run->stopped_in)
        SD_PUSH(run->report->gaps,
                sd_arena_format(run->arena, "%s in %s; the crash points up to there are counted",
                                run->cut_short, run->stopped_in));
    return status;
}

/* Sets *cut_short as sd_check_conclude takes it. */
static enum sd_status search(struct run run, const char **cut_short, struct sd_error *err)
{
    const struct sd_check *check = run.check;
    size_t shared_size = SD_MAX(run.subject->runner.block_count, (size_t)1);
    run.start = check->began > 0 ? check->began : sd_now();
    run.last_saved = sd_now();
    run.first_failing_turn = UINT64_MAX;
    run.reached = sd_shared_new(shared_size);
    if (!run.reached)
        return sd_fail(err, SD_ESYSTEM, "cannot share memory with workers");
    double left = SD_MAX(check->seconds - (sd_now() - run.start), DBL_MIN);
    sd_deadline_start(check->seconds > 0 ? left : 0, check->interrupted);
    run.cpu_start = sd_cpu_seconds() - run.ledger->cpu_seconds;
    enum sd_status status = explore(&run, err);
    *cut_short = run.cut_short;
    sd_shared_free(run.reached, shared_size);
    return status;
}

enum sd_status sd_check_search(const struct sd_subject *subject, const struct sd_check *check,
                               struct sd_ledger *ledger, struct sd_arena *arena,
                               struct sd_report *report, struct sd_error *err)
{
    const char *cut_short;
    return search(
        (struct run){
            .subject = subject, .check = check, .arena = arena, .report = report, .ledger = ledger},
        &cut_short, err);
}

enum sd_status sd_check_run(const struct sd_subject *subject, const struct sd_check *check,
                            struct sd_arena *arena, struct sd_report *report, struct sd_error *err)
{
    const struct sd_source *source = &subject->source;
    *report = (struct sd_report){.settings = subject->settings};
    if (source->size == 0 || (source->batch_count == 0 && !check->saving))
        return sd_fail(err, SD_EINPUT, "%s holds no %s", source->description,
                       subject->settings->profile->workload);
    struct sd_ledger own;
    sd_ledger_init(&own);
    struct sd_check screening = *check;
    struct sd_gathering screened = {
        .subject = subject, .screen = check->screen, .arena = arena, .report = report};
    if (check->screen.passes) {
        screening.screened = &screened;
        check = &screening;
    }
    struct run run = {.subject = subject,
                      .check = check,
                      .arena = arena,
                      .report = report,
                      .ledger = check->saving ? &check->saving->ledger : &own};
    const char *cut_short = NULL;
    enum sd_status status = search(run, &cut_short, err);
    if (status == SD_OK)
        status = sd_check_conclude(subject, check, run.ledger, cut_short, arena, report, err);
    sd_ledger_free(&own);
    return status;
}
