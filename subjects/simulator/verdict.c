/* subjects/simulator/verdict.c: what a verdict on compiled code assumes, and what it leaves out. */
#include "subjects/simulator/parts.h"

#include "explore/run/call_results.h"
#include "explore/run/coverage.h"

#include <inttypes.h>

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

static void state_concurrency(const struct sd_simulator *simulator, struct sd_arena *arena,
                              struct sd_report *report)
{
    const struct sd_settings *settings = report->settings;
    const struct sd_plan *plan = simulator->plan;
    bool has_threads = report->schedules > 0 || plan->threads > 0;
    SD_EACH(file, plan->files)
        has_threads = has_threads || file->has_threads;
    sd_state_assumptions(
        settings,
        has_threads ? sd_arena_format(arena,
                                      "every schedule of up to %" PRIu64
                                      " preemption%s and 1 early timeout; " SD_THREAD_ASSUMPTIONS,
                                      settings->preemptions, sd_plural(settings->preemptions))
                    : sd_describe_one_thread(simulator->target),
        arena, &report->assumptions);
    if (settings->background > 0 || settings->program || simulator->target->port.actions.count == 0)
        return;
    SD_PUSH(report->assumptions, "no background action but those in the workload");
    if (plan->threads > 0)
        SD_PUSH(
            report->gaps,
            "the port's background actions did not run, so what only they make durable is untested; --background 1 inserts them");
}

void sd_simulator_conclude(void *context, const struct sd_search_summary *summary,
                           struct sd_arena *arena, struct sd_report *report)
{
    struct sd_simulator *simulator = context;
    struct sd_target *target = simulator->target;
    simulator->has_hung = false;
    state_concurrency(simulator, arena, report);
    if (summary->stopped_early)
        return;
    sd_diagnostics_report(summary->diagnostics, target, arena, report);
    sd_coverage_report(&target->port, summary->reached, arena, report);
    if (!summary->replays)
        sd_call_results_report(summary, target, simulator->plan, arena, report);
    /* Those are about the port. */
    if (report->settings->program)
        report->warnings.count = report->coverage.count = 0;
    else if (report->cut_short > 0)
        SD_PUSH(report->gaps,
                sd_arena_format(
                    arena,
                    "in %" PRIu64
                    " workload%s a failure outlasts its call, so the later calls were not run",
                    report->cut_short, sd_plural(report->cut_short)));
}
