/* explore/run/verdict.c: turns a ledger into a report. */
#include "explore/run/check.h"

#include "explore/explain/findings.h"
#include "explore/run/call_results.h"
#include "explore/run/coverage.h"

#include <inttypes.h>
#include <sys/stat.h>

struct conclusion {
    struct sd_target *target;
    const struct sd_check *check;
    const struct sd_ledger *ledger;
    const char *cut_short;
    struct sd_arena *arena;
    struct sd_report *report;
};

static bool has_stopped_early(const struct conclusion *run)
{
    return run->check->first && sd_batch_results_has_finding(&run->ledger->results);
}

void sd_report_memory(struct sd_report *report, uint64_t kilobytes, struct sd_arena *arena)
{
    uint64_t allowed = sd_worker_megabytes(report->settings);
    uint64_t taken = kilobytes * 1024 / 1000 / 1000;
    report->worker_kilobytes = kilobytes;
    if (taken > allowed)
        SD_PUSH(report->gaps,
                sd_arena_format(arena,
                                "a worker took %" PRIu64 " MB, over --memory %" PRIu64
                                ", within one call or one recovery, where it cannot be stopped",
                                taken, allowed));
}

void sd_state_assumptions(const struct sd_settings *settings, const char *threads,
                          struct sd_arena *arena, struct sd_words *words)
{
    const struct sd_program *program = settings->program;
    SD_PUSH(*words, program ? "calls in the order recorded" : threads);
    if (program)
        SD_PUSH(*words, program->amplifies
                            ? "writeback parts any two files or runs of pages, but not in every mix"
                            : "no commit or writeback but the program's own");
    if (program)
        SD_PUSH(*words, program->check
                            ? "the check command judges"
                            : sd_arena_format(
                                  arena, "a loss is %" PRIu64 " byte%s or more, counted by value",
                                  program->threshold, sd_plural(program->threshold)));
    if (program)
        SD_PUSH(*words, program->durable ? "the final state must be durable"
                                         : "the final state need not be durable");
    SD_PUSH(*words, sd_arena_format(arena, "up to %" PRIu64 " crash%s in a row", settings->crashes,
                                    settings->crashes == 1 ? "" : "es"));
    if (!program && !settings->unit)
        SD_PUSH(*words, "unmount crashes only in a remount call");
    if (settings->background > 0)
        SD_PUSH(*words,
                sd_arena_format(arena,
                                "up to %" PRIu64 " background action%s a workload, between calls",
                                settings->background, sd_plural(settings->background)));
    struct sd_tuning tuning = sd_tuning_of(settings);
    settings->device->state_assumptions(&tuning, words);
}

const char *sd_describe_one_thread(const struct sd_target *target)
{
    return target->port.image.spawns ? "one thread, and the port's own only while it waits"
                                     : "one thread";
}

static void state_gaps(struct conclusion *run)
{
    struct sd_report *report = run->report;
    const struct sd_batch_results *results = &run->ledger->results;
    uint64_t undone = report->workloads_planned - results->workloads - results->skipped;
    uint64_t unaccounted = results->totals.counts.unaccounted_points;
    const char *why = has_stopped_early(run) ? "stopped at the first finding" : run->cut_short;
    if (undone > 0)
        SD_PUSH(report->gaps,
                sd_arena_format(run->arena,
                                "%s: %" PRIu64 " of %" PRIu64 " workloads were not checked",
                                why ? why : "a worker failed", undone, report->workloads_planned));
    if (results->skipped > 0)
        SD_PUSH(report->gaps,
                sd_arena_format(run->arena, "%" PRIu64 " workload%s skipped, for lack of: %s",
                                results->skipped, results->skipped == 1 ? " was" : "s were",
                                sd_words_join(&results->lacking, ", ", run->arena)));
    if (results->cut_short > 0 && !run->check->first && !report->settings->program)
        SD_PUSH(report->gaps,
                sd_arena_format(
                    run->arena,
                    "in %" PRIu64
                    " workload%s a failure outlasts its call, so the later calls were not run",
                    results->cut_short, sd_plural(results->cut_short)));
    if (unaccounted > 0)
        SD_PUSH(
            report->gaps,
            sd_arena_format(run->arena,
                            "at %" PRIu64
                            " crash point%s the recoveries do not add up to the model's states: %s",
                            unaccounted, sd_plural(unaccounted),
                            results->limit ? results->limit : "this is a bug in Sundew"));
    report->unfinished = report->unfinished || undone > 0 || unaccounted > 0;
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Quoted lines, and so baselines, go wrong if the source has changed. */
static void note_stale_source(struct conclusion *run)
{
    struct stat port;
    struct stat file;
    if (!run->target->settings.path || stat(run->target->settings.path, &port) != 0)
        return;
    SD_EACH(finding, run->report->findings) {
        SD_EACH(source, finding->sources) {
            if (stat(source->path, &file) != 0 || !is_later(file.st_mtim, port.st_mtim))
                continue;
            run->report->has_newer_source = true;
            SD_PUSH(
                run->report->gaps,
                sd_arena_format(run->arena,
                                "%s is newer than the compiled port, so quoted lines may be wrong",
                                source->path));
            return;
        }
    }
}

static void state_concurrency(struct conclusion *run)
{
    struct sd_report *report = run->report;
    const struct sd_settings *settings = report->settings;
    const struct sd_plan *plan = run->check->plan;
    bool has_threads = report->schedules > 0 || plan->threads > 0;
    SD_EACH(file, plan->files)
        has_threads = has_threads || file->has_threads;
    sd_state_assumptions(
        settings,
        has_threads ? sd_arena_format(run->arena,
                                      "every schedule of up to %" PRIu64
                                      " preemption%s and 1 early timeout; " SD_THREAD_ASSUMPTIONS,
                                      settings->preemptions, sd_plural(settings->preemptions))
                    : sd_describe_one_thread(run->target),
        run->arena, &report->assumptions);
    if (settings->background > 0 || settings->program || run->target->port.actions.count == 0)
        return;
    SD_PUSH(report->assumptions, "no background action but those in the workload");
    if (plan->threads > 0)
        SD_PUSH(
            report->gaps,
            "the port's background actions did not run, so what only they make durable is untested; --background 1 inserts them");
}

static enum sd_status conclude(struct conclusion *run, struct sd_error *err)
{
    struct sd_report *report = run->report;
    const struct sd_batch_results *results = &run->ledger->results;
    if (results->skipped == run->check->plan->size)
        return sd_fail(err, SD_EINPUT, "no workload can be checked, for lack of: %s",
                       sd_words_join(&results->lacking, ", ", run->arena));
    report->workloads = results->workloads;
    report->workloads_skipped = results->skipped;
    report->lacking.items = SD_NEW(run->arena, const char *, results->lacking.count);
    SD_EACH(call, results->lacking)
        report->lacking.items[report->lacking.count++] = sd_arena_string(run->arena, *call);
    report->cut_short = results->cut_short;
    sd_batch_results_report(results, run->arena, report);
    sd_report_memory(report, run->ledger->worker_kilobytes, run->arena);
    state_concurrency(run);

    /* What workers noticed beyond the first finding depends on their timing. */
    if (!has_stopped_early(run)) {
        sd_diagnostics_report(&results->diagnostics, run->target, run->arena, report);
        sd_coverage_report(&run->target->port, run->ledger->reached.items, run->arena, report);
    }
    /* Those are about the port. */
    if (report->settings->program)
        report->warnings.count = report->coverage.count = 0;
    for (size_t i = 0; run->check->survey && i < results->diagnostics.count; i++)
        sd_diagnostics_add(run->check->survey, results->diagnostics.items[i]);
    if (!run->check->replayed && !has_stopped_early(run))
        sd_call_results_report(results, run->target, run->check->plan, run->arena, report);
    sd_findings_gather(run->target, run->check, results, run->arena, report);
    note_stale_source(run);
    state_gaps(run);
    return SD_OK;
}

enum sd_status sd_check_conclude(struct sd_target *target, const struct sd_check *check,
                                 const struct sd_ledger *ledger, const char *cut_short,
                                 struct sd_arena *arena, struct sd_report *report,
                                 struct sd_error *err)
{
    double cpu_before = sd_cpu_seconds();
    report->settings = &target->settings;
    report->bounds = sd_plan_describe(check->plan, arena);
    report->scope = sd_run_scope(target, check->plan);
    report->workloads_planned = check->plan->shard_size;
    enum sd_status status =
        conclude(&(struct conclusion){target, check, ledger, cut_short, arena, report}, err);
    report->cpu_seconds = ledger->cpu_seconds + sd_cpu_seconds() - cpu_before;
    return status;
}
