/* explore/run/verdict.c: turns a ledger into a report. */
#include "explore/run/check.h"

#include "base/plural.h"
#include "explore/session/deadline.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

struct conclusion {
    const struct sd_subject *subject;
    const struct sd_check *check;
    const struct sd_ledger *ledger;
    const char *cut_short;
    struct sd_arena *arena;
    struct sd_report *report;
};

static bool has_stopped_early(const struct conclusion *run)
{
    if (run->check->screened)
        return run->check->screened->has_new;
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

static const char *why_undone(const struct conclusion *run)
{
    const char *limit = run->ledger->results.limit;
    if (has_stopped_early(run))
        return run->check->screened ? "stopped at the first new finding"
                                    : "stopped at the first finding";
    if (run->cut_short)
        return run->cut_short;
    return limit ? sd_printable(run->arena, limit) : "a worker failed";
}

static void state_gaps(struct conclusion *run)
{
    struct sd_report *report = run->report;
    const struct sd_batch_results *results = &run->ledger->results;
    uint64_t undone = report->workloads_planned - results->workloads - results->skipped;
    uint64_t unaccounted = results->totals.counts.unaccounted_points;
    const char *noun = run->subject->settings->profile->workload;
    if (undone > 0)
        SD_PUSH(report->gaps,
                sd_arena_format(run->arena, "%s: %" PRIu64 " of %" PRIu64 " %s%s %s not checked",
                                why_undone(run), undone, report->workloads_planned, noun,
                                sd_plural(report->workloads_planned),
                                sd_agree(undone, "was", "were")));
    if (results->skipped > 0)
        SD_PUSH(report->gaps,
                sd_arena_format(run->arena, "%" PRIu64 " %s%s skipped, for lack of: %s",
                                results->skipped, noun, results->skipped == 1 ? " was" : "s were",
                                sd_words_join(&results->lacking, ", ", run->arena)));
    if (unaccounted > 0)
        SD_PUSH(
            report->gaps,
            sd_arena_format(run->arena,
                            "at %" PRIu64
                            " crash point%s the recoveries do not add up to the model's states: %s",
                            unaccounted, sd_plural(unaccounted),
                            results->limit ? sd_printable(run->arena, results->limit)
                                           : "this is a bug in Sundew"));
    report->unfinished = report->unfinished || undone > 0 || unaccounted > 0;
}

static struct sd_part_results results_of(const struct conclusion *run, const struct sd_part *part)
{
    SD_EACH(results, run->ledger->results.parts) {
        if (strcmp(results->name, part->name) == 0)
            return *results;
    }
    return (struct sd_part_results){0};
}

static void report_parts(struct conclusion *run)
{
    const struct sd_source *source = &run->subject->source;
    struct sd_report *report = run->report;
    report->parts.items = SD_NEW(run->arena, struct sd_report_part, source->part_count);
    report->parts.count = source->part_count;
    for (size_t i = 0; i < source->part_count; i++) {
        const struct sd_part *part = &source->parts[i];
        struct sd_part_results results = results_of(run, part);
        report->parts.items[i] = (struct sd_report_part){
            .name = part->name,
            .summary = part->summary,
            .crashes = sd_part_crashes(part, report->settings->crashes),
            .background = sd_source_background(source, i),
            .budget = sd_part_budget(part, report->settings->budget),
            .workloads = results.workloads,
            .workloads_skipped = results.skipped,
            .workloads_planned = source->part_sizes[i],
            .workloads_failing = results.failing,
            .crash_points = results.points,
            .bounded_points = results.bounded_points,
            .recoveries = results.recoveries,
            .cpu_seconds = results.cpu_seconds,
            .lacking = {.items = SD_KEEP(run->arena, part->lacking), .count = part->lacking.count}};
    }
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
    if (!run->report->settings->path || stat(run->report->settings->path, &port) != 0)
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

/* A ledger of no work has no list. */
static const bool *list_reached(const struct conclusion *run)
{
    size_t count = run->subject->runner.block_count;
    bool *reached = SD_NEW(run->arena, bool, count);
    for (size_t i = 0; i < SD_MIN(count, run->ledger->reached.count); i++)
        reached[i] = run->ledger->reached.items[i];
    return reached;
}

/* `finding_of` is by symptom: 1 + its finding, or 0. */
static void count_workloads(const struct sd_batch_results *results, const size_t *finding_of,
                            struct sd_report *report)
{
    SD_EACH(syndrome, results->syndromes) {
        for (size_t i = 0; i < syndrome->count; i++) {
            size_t finding = finding_of[syndrome->symptoms[i]];
            for (size_t earlier = 0; earlier < i; earlier++)
                finding = finding_of[syndrome->symptoms[earlier]] == finding ? 0 : finding;
            if (finding)
                report->findings.items[finding - 1].count += syndrome->workloads;
        }
    }
}

static void gather_findings(struct conclusion *run)
{
    const struct sd_batch_results *results = &run->ledger->results;
    struct sd_gathering gathering =
        sd_check_gathering(run->subject, run->check, run->arena, run->report);
    if (run->check->screened)
        gathering = *run->check->screened;
    run->report->has_own_workloads = run->subject->source.is_given;
    const size_t *finding_of =
        sd_findings_add_all(&gathering, results->symptoms.items, results->symptoms.count);
    count_workloads(results, finding_of, run->report);
    sd_findings_end(&gathering);
}

struct sd_gathering sd_check_gathering(const struct sd_subject *subject,
                                       const struct sd_check *check, struct sd_arena *arena,
                                       struct sd_report *report)
{
    sd_deadline_begin_findings();
    return (struct sd_gathering){.subject = subject,
                                 .first = check->first,
                                 .has_baseline = check->has_baseline,
                                 .replayed = check->replayed,
                                 .arena = arena,
                                 .report = report};
}

static enum sd_status conclude(struct conclusion *run, struct sd_error *err)
{
    struct sd_report *report = run->report;
    const struct sd_batch_results *results = &run->ledger->results;
    const struct sd_subject *subject = run->subject;
    if (results->skipped == subject->source.size)
        return sd_fail(err, SD_EINPUT, "no workload can be checked, for lack of: %s",
                       sd_words_join(&results->lacking, ", ", run->arena));
    report->workloads = results->workloads;
    report->workloads_skipped = results->skipped;
    report->lacking.items = SD_NEW(run->arena, const char *, results->lacking.count);
    SD_EACH(call, results->lacking)
        report->lacking.items[report->lacking.count++] = sd_arena_string(run->arena, *call);
    report->cut_short = results->cut_short;
    sd_batch_results_report(results, run->arena, report);
    report_parts(run);
    sd_report_memory(report, run->ledger->worker_kilobytes, run->arena);
    struct sd_search_summary summary = {.diagnostics = &results->diagnostics,
                                        .reached = list_reached(run),
                                        .has_symptoms = results->symptoms.count > 0,
                                        .is_whole = results->workloads + results->skipped ==
                                                    subject->source.size,
                                        .stopped_early = has_stopped_early(run),
                                        .replays = run->check->replayed != NULL};
    if (subject->conclude)
        subject->conclude(subject->runner.context, &summary, run->arena, report);
    for (size_t i = 0; run->check->survey && i < results->diagnostics.count; i++)
        sd_diagnostics_add(run->check->survey, results->diagnostics.items[i]);
    if (summary.has_symptoms)
        gather_findings(run);
    note_stale_source(run);
    state_gaps(run);
    return SD_OK;
}

enum sd_status sd_check_conclude(const struct sd_subject *subject, const struct sd_check *check,
                                 const struct sd_ledger *ledger, const char *cut_short,
                                 struct sd_arena *arena, struct sd_report *report,
                                 struct sd_error *err)
{
    double cpu_before = sd_cpu_seconds();
    report->settings = subject->settings;
    report->bounds = subject->source.description;
    report->scope = subject->scope;
    report->workloads_planned = subject->source.share;
    struct conclusion run = {.subject = subject,
                             .check = check,
                             .ledger = ledger,
                             .cut_short = cut_short,
                             .arena = arena,
                             .report = report};
    enum sd_status status = conclude(&run, err);
    report->cpu_seconds = ledger->cpu_seconds + sd_cpu_seconds() - cpu_before;
    return status;
}
