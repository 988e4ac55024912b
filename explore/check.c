#include "explore/check.h"

#include "explore/coverage.h"
#include "explore/findings.h"
#include "explore/workers.h"

#include <inttypes.h>
#include <sys/stat.h>

struct held_reply {
    uint64_t unit;
    struct sd_text reply;
};

struct run {
    struct sd_target *target;
    const struct sd_check *check;
    struct sd_arena *arena;
    struct sd_report *report;
    struct sd_pool pool;
    struct sd_progress progress;
    double start;
    const char *cut_short; /* Why, or NULL. */
    bool *reached;

    /* Replies are added in order, so that stopping at the first finding is deterministic. */
    struct sd_tally tally;
    SD_VEC(struct held_reply) held;
    uint64_t next_unit;
    uint64_t first_failing_unit;

    struct sd_session session; /* A worker's. */
};

static void work(void *context, uint64_t unit, const volatile sig_atomic_t *stop,
                 struct sd_text *reply)
{
    struct run *run = context;
    struct sd_session *session = &run->session;
    if (!session->target) {
        sd_run_start();

        sd_session_init(session, run->target);
        session->crasher.tuning = run->check->tuning;
        session->surveys = run->check->survey != NULL;
        session->stop = stop;
    }
    sd_unit_check(session, run->check->plan, unit, run->check->first, reply);
    sd_coverage_gather(&run->target->port, run->reached);
}

/* With `all`, units that never replied are passed over. */
static void add_held(struct run *run, bool all)
{
    while (run->held.count > 0) {
        struct held_reply *lowest = run->held.items;
        SD_EACH(held, run->held)
            lowest = held->unit < lowest->unit ? held : lowest;
        if (!all && run->check->first && lowest->unit != run->next_unit)
            return;
        if (lowest->unit <= run->first_failing_unit)
            sd_tally_add(&run->tally, &lowest->reply);
        run->next_unit++;
        struct held_reply added = *lowest;
        *lowest = run->held.items[--run->held.count];

        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it has left the list. */
        free(added.reply.items);
    }
}

static void receive(void *context, uint64_t unit, const struct sd_text *reply)
{
    struct run *run = context;
    struct sd_unit_summary summary = sd_unit_summary(reply);
    run->progress.workloads += summary.workloads + summary.skipped;
    run->progress.failing += summary.failing;
    run->progress.recoveries += summary.counts.recoveries;
    if (run->check->first && summary.failing > 0) {
        run->first_failing_unit = SD_MIN(run->first_failing_unit, unit);
        run->pool.limit = SD_MIN(run->pool.limit, unit);
    }
    SD_PUSH(run->held, (struct held_reply){.unit = unit});
    sd_text_bytes(&SD_LAST(run->held).reply, reply->items, reply->count);
    add_held(run, false);
}

static void died(void *context, uint64_t unit, const char *cause, bool retried)
{
    struct run *run = context;
    const struct sd_plan *plan = run->check->plan;
    uint64_t first = sd_plan_unit_start(plan, unit) + 1;
    SD_PUSH(run->report->gaps,
            sd_arena_format(run->arena,
                            "a worker died (%s) in workloads %" PRIu64 " to %" PRIu64 ", %s", cause,
                            first, first + plan->unit_size - 1,
                            retried ? "again" : "which were then tried alone"));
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
    if (check->progress)
        check->progress(&run->progress);
}

void sd_state_assumptions(const struct sd_setup *setup, const char *threads, struct sd_arena *arena,
                          struct sd_words *words)
{
    const struct sd_program *program = setup->program;
    SD_PUSH(*words, program ? "calls in the order recorded" : threads);
    if (program)
        SD_PUSH(*words, program->check
                            ? "the check command judges"
                            : sd_arena_format(
                                  arena, "a loss is %" PRIu64 " byte%s or more, counted by value",
                                  program->threshold, sd_plural(program->threshold)));
    if (program)
        SD_PUSH(*words, program->durable ? "the final state must be durable"
                                         : "the final state need not be durable");
    SD_PUSH(*words, sd_arena_format(arena, "up to %" PRIu64 " crash%s in a row", setup->crashes,
                                    setup->crashes == 1 ? "" : "es"));
    if (!program && !setup->unit)
        SD_PUSH(*words, "unmount crashes only in a remount call");
    if (setup->background > 0)
        SD_PUSH(*words,
                sd_arena_format(arena,
                                "up to %" PRIu64 " background action%s a workload, between calls",
                                setup->background, sd_plural(setup->background)));
    if (setup->medium == SD_BLOCK_DEVICE)
        SD_PUSH(*words, "a sector is written atomically");
    if (setup->medium == SD_FLASH_DEVICE)
        SD_PUSH(
            *words,
            setup->tear_bytes
                ? "an interrupted operation has changed any of its bytes, each in whole"
                : "an interrupted operation has changed whole bytes in order, an erase's first 64 apart from the rest");
    if (setup->medium != SD_MEMORY_DEVICE)
        return;
    SD_PUSH(*words, setup->tear_bytes ? "memcpy and memset tear by bytes"
                                      : "memcpy and memset tear by aligned words");
    SD_PUSH(*words, setup->split_cas16 ? "cmpxchg16b persists as two words"
                                       : "cmpxchg16b persists atomically");
}

const char *sd_describe_one_thread(const struct sd_target *target)
{
    return target->port.image.spawns ? "one thread, and the port's own only while it waits"
                                     : "one thread";
}

static void state_gaps(struct run *run)
{
    struct sd_report *report = run->report;
    if (run->check->unseen) {
        SD_PUSH(report->gaps, run->check->unseen);
        report->unfinished = true;
    }
    const struct sd_tally *tally = &run->tally;
    uint64_t undone = report->workloads_planned - tally->workloads - tally->skipped;
    uint64_t unaccounted = tally->totals.counts.unaccounted_points;
    const char *why =
        run->first_failing_unit != UINT64_MAX ? "stopped at the first finding" : run->cut_short;
    if (undone > 0)
        SD_PUSH(report->gaps,
                sd_arena_format(run->arena,
                                "%s: %" PRIu64 " of %" PRIu64 " workloads were not checked",
                                why ? why : "a worker failed", undone, report->workloads_planned));
    if (tally->skipped > 0)
        SD_PUSH(report->gaps,
                sd_arena_format(run->arena, "%" PRIu64 " workload%s skipped, for lack of: %s",
                                tally->skipped, tally->skipped == 1 ? " was" : "s were",
                                sd_words_join(&tally->lacking, ", ", run->arena)));
    if (tally->cut_short > 0 && !run->check->first && !report->setup->program)
        SD_PUSH(report->gaps,
                sd_arena_format(
                    run->arena,
                    "in %" PRIu64
                    " workload%s a failure outlasts its call, so the later calls were not run",
                    tally->cut_short, sd_plural(tally->cut_short)));
    if (unaccounted > 0)
        SD_PUSH(
            report->gaps,
            sd_arena_format(run->arena,
                            "at %" PRIu64
                            " crash point%s the recoveries do not add up to the model's states: %s",
                            unaccounted, sd_plural(unaccounted),
                            tally->limit ? tally->limit : "this is a bug in Sundew"));
    report->unfinished = report->unfinished || undone > 0 || unaccounted > 0;
    report->verdict = report->findings.count > 0                                  ? SD_VIOLATED
                      : report->unfinished                                        ? SD_INCOMPLETE
                      : report->bounded_points > 0 || report->has_sampled_threads ? SD_BOUNDED
                                                                                  : SD_CLEAN;
}

/* Quoted lines, and so baselines, go wrong if the source has changed. */
static void note_stale_source(struct run *run)
{
    struct stat port;
    struct stat file;
    if (!run->target->setup.path || stat(run->target->setup.path, &port) != 0)
        return;
    SD_EACH(finding, run->report->findings) {
        SD_EACH(source, finding->sources) {
            if (stat(source->path, &file) != 0 || file.st_mtime <= port.st_mtime)
                continue;
            SD_PUSH(
                run->report->gaps,
                sd_arena_format(run->arena,
                                "%s is newer than the compiled port, so quoted lines may be wrong",
                                source->path));
            return;
        }
    }
}

static enum sd_status conclude(struct run *run, struct sd_error *err)
{
    struct sd_report *report = run->report;
    const struct sd_tally *tally = &run->tally;
    add_held(run, true);
    if (tally->skipped == report->workloads_planned && tally->skipped > 0)
        return sd_fail(err, SD_EINPUT, "no workload can be checked, for lack of: %s",
                       sd_words_join(&tally->lacking, ", ", run->arena));
    report->workloads = tally->workloads;
    report->workloads_skipped = tally->skipped;
    report->cut_short = tally->cut_short;
    sd_tally_report(tally, run->arena, report);
    report->worker_kilobytes = run->pool.peak_kilobytes;
    struct sd_setup setup = *report->setup;
    setup.background = report->schedules ? 0 : setup.background;
    sd_state_assumptions(
        &setup,
        report->schedules
            ? sd_arena_format(run->arena,
                              "every schedule of up to %" PRIu64
                              " preemption%s and 1 early timeout; races on stacks go unseen",
                              setup.preemptions, sd_plural(setup.preemptions))
            : sd_describe_one_thread(run->target),
        run->arena, &report->assumptions);
    if (setup.background == 0 && !report->setup->program && run->target->port.actions.count > 0)
        SD_PUSH(report->assumptions, "no background action but those in the workload");

    /* What workers noticed beyond the first finding depends on their timing. */
    if (run->first_failing_unit == UINT64_MAX) {
        sd_remarks_report(&tally->remarks, run->target, run->arena, report);
        sd_coverage_report(&run->target->port, run->reached, run->arena, report);
    }
    /* Those are about the port. */
    if (report->setup->program)
        report->warnings.count = report->coverage.count = 0;
    for (size_t i = 0; run->check->survey && i < tally->remarks.count; i++)
        sd_remarks_add(run->check->survey, tally->remarks.items[i]);
    sd_findings_gather(run->target, run->check, tally, run->arena, report);
    note_stale_source(run);
    state_gaps(run);
    return SD_OK;
}

enum sd_status sd_check_run(struct sd_target *target, const struct sd_check *check,
                            struct sd_arena *arena, struct sd_report *report, struct sd_error *err)
{
    const struct sd_plan *plan = check->plan;
    double cpu_before = sd_cpu_seconds();
    *report = (struct sd_report){.setup = &target->setup,
                                 .bounds = sd_plan_describe(plan, arena),
                                 .workloads_planned = plan->unit_count * plan->unit_size};
    if (report->workloads_planned == 0)
        return sd_fail(err, SD_EINPUT, "%s holds no workload", report->bounds);
    struct run run = {.target = target,
                      .check = check,
                      .arena = arena,
                      .report = report,
                      .pool = {.context = &run,
                               .jobs = check->jobs,
                               .limit = plan->unit_count,
                               .work = work,
                               .receive = receive,
                               .died = died,
                               .tick = tick},
                      .progress.planned = report->workloads_planned,
                      .start = sd_now(),
                      .reached = sd_shared_new(target->port.image.blocks.count),
                      .first_failing_unit = UINT64_MAX};
    if (!run.reached)
        return sd_fail(err, SD_ESYSTEM, "cannot share memory with workers");
    sd_tally_init(&run.tally);
    enum sd_status status = sd_pool_run(&run.pool, err);
    if (status == SD_OK)
        status = conclude(&run, err);
    add_held(&run, true);
    free(run.held.items);
    sd_tally_free(&run.tally);
    sd_shared_free(run.reached, target->port.image.blocks.count);
    report->cpu_seconds = sd_cpu_seconds() - cpu_before;
    return status;
}
