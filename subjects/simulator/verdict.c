/* subjects/simulator/verdict.c: what a verdict on compiled code assumes, and what it leaves out. */
#include "subjects/simulator/parts.h"

#include "explore/run/coverage.h"
#include "sim/machine/commands.h"
#include "sim/machine/port_options.h"
#include "sim/threads/processor.h"
#include "subjects/simulator/call_results.h"

#include <inttypes.h>

void sd_state_crash_assumptions(struct sd_target *target, uint64_t background,
                                struct sd_arena *arena, struct sd_words *words)
{
    const struct sd_settings *settings = &target->settings;
    const char *own = target->subject->assumption;
    SD_PUSH(*words, sd_arena_format(arena, "up to %" PRIu64 " crash%s in a row", settings->crashes,
                                    settings->crashes == 1 ? "" : "es"));
    if (own)
        SD_PUSH(*words, own);
    sd_port_split(arena, target->port.config.assumptions, "|", words);
    if (target->subject->describe_going_on)
        SD_PUSH(*words, target->subject->describe_going_on(target, arena));
    if (background > 0)
        SD_PUSH(*words,
                sd_arena_format(arena,
                                "up to %" PRIu64 " background action%s a workload, between calls",
                                background, sd_plural(background)));
    if (settings->has_checksum_choices)
        SD_PUSH(
            *words,
            "a checksum is only compared, and matches no other if its bytes are a mix that no instant held");
    if (target->port.fsck)
        SD_PUSH(
            *words,
            sd_arena_format(
                arena,
                "of the states that the port cannot tell apart, %s sees the oldest and the newest",
                target->port.fsck->name));
    if (target->port.repair)
        SD_PUSH(
            *words,
            sd_arena_format(
                arena,
                "%s repairs after a crash, and no further crash strikes it or the mount that follows",
                target->port.repair->name));
    struct sd_tuning tuning = sd_tuning_of(settings);
    settings->device->state_assumptions(&tuning, words);
    for (const char *const *each = target->model->assumptions; *each; each++)
        SD_PUSH(*words, sd_arena_string(arena, *each));
}

const char *sd_describe_threads(void)
{
    return sd_port_has_processor
               ? "every store is seen at once; races on stacks, in set-up and in recovery go unseen"
               : "a thread gives way after 3 polls in vain; races on stacks, in set-up and in recovery go unseen";
}

const char *sd_describe_one_thread(const struct sd_target *target)
{
    return target->port.image.spawns ? "one thread, and the port's own only while it waits"
                                     : "one thread";
}

static void state_suite_assumptions(const struct sd_port_geometry *geometry,
                                    const struct sd_settings *settings, struct sd_arena *arena,
                                    struct sd_words *words)
{
    if (settings->background > 0)
        SD_PUSH(*words, "background actions are inserted only in the parts that say so");
    SD_PUSH(*words, "a part's set-up calls are not crashed everywhere");
    SD_PUSH(*words, sd_arena_format(
                        arena,
                        "sizes are chosen for blocks of %" PRIu64 " bytes, %" PRIu64
                        " bytes of room, symlinks of up to %" PRIu64 " and files of up to %" PRIu64,
                        geometry->block, geometry->room, geometry->symlink_max, geometry->reach));
}

static void state_errors(const struct sd_target *target, bool has_threads, struct sd_arena *arena,
                         struct sd_words *words)
{
    const struct sd_settings *settings = &target->settings;
    bool is_flash = target->model->geometry.is_flash;
    const bool exists[SD_FALLIBLE_COUNT] = {
        [SD_FAILED_READ] = !target->model->is_mapped,
        [SD_FAILED_WRITE] = !target->model->is_mapped && !is_flash,
        [SD_FAILED_PROGRAM] = is_flash,
        [SD_FAILED_ERASE] = is_flash,
        [SD_FAILED_BARRIER] = !target->model->is_mapped && !is_flash,
        [SD_FAILED_ALLOCATION] = true};
    if (settings->faults == 0 && !target->model->is_mapped)
        SD_PUSH(*words, "no error is injected but by a workload's fail line");
    if (settings->faults == 0)
        return;
    struct sd_text kinds = {0};
    for (enum sd_fallible kind = 0; kind < SD_FALLIBLE_COUNT; kind++) {
        if (exists[kind] && !(settings->infallible & sd_fallible_bit(kind)))
            sd_text_add(&kinds, "%s%s", kinds.count ? ", " : "", sd_fallible_names[kind]);
    }
    SD_PUSH(*words,
            sd_arena_format(arena,
                            "up to %" PRIu64
                            " injected error%s a workload (%s), none in set-up or recovery%s",
                            settings->faults, sd_plural(settings->faults),
                            kinds.count ? kinds.items : "of no kind that this device has",
                            has_threads ? " or among threads" : ""));
    if (!target->model->is_mapped)
        SD_PUSH(*words, "an operation that fails has done nothing, its first half or everything");
    free(kinds.items);
    if (target->port.config.reports_errors_once) {
        SD_PUSH(*words, "once a file's fsync has failed, later ones promise only later writes");
        SD_PUSH(
            *words,
            "after an error, sync and unmount promise nothing, and a running file may lose what is not synced");
    }
    sd_port_split(arena, target->port.calls.error_assumptions, "|", words);
}

static void state_concurrency(const struct sd_simulator *simulator, struct sd_arena *arena,
                              struct sd_report *report)
{
    const struct sd_settings *settings = report->settings;
    const struct sd_plan *plan = simulator->plan;
    bool has_threads = report->schedules > 0 || plan->threads > 0;
    SD_EACH(file, plan->files)
        has_threads = has_threads || file->has_threads;
    SD_PUSH(report->assumptions,
            has_threads
                ? sd_arena_format(arena, "every schedule of up to %" PRIu64 " preemption%s%s; %s",
                                  settings->preemptions, sd_plural(settings->preemptions),
                                  sd_port_has_processor
                                      ? ", counting a task of the port's that runs out of turn"
                                      : " and 1 early timeout",
                                  sd_describe_threads())
                : sd_describe_one_thread(simulator->target));
    sd_state_crash_assumptions(simulator->target, settings->background, arena,
                               &report->assumptions);
    state_errors(simulator->target, has_threads, arena, &report->assumptions);
    if (settings->faults > 0 && has_threads)
        SD_PUSH(report->gaps, "no error was injected into a workload that has threads");
    if (plan->suite.parts.count > 0 && plan->geometry.block == 0) /* The subject has made it. */
        SD_PUSH(report->assumptions, plan->bounds.summary);
    else if (plan->suite.parts.count > 0)
        state_suite_assumptions(&plan->geometry, settings, arena, &report->assumptions);
    if (settings->background > 0 || simulator->target->port.actions.count == 0)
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
    SD_EACH(option, target->given_options) {
        if (sd_port_skips_mkfs_option(&target->port, *option))
            SD_PUSH(report->gaps,
                    sd_arena_format(arena, "--start replaces mkfs, so the image owes nothing to %s",
                                    sd_quoted(arena, *option)));
    }
    if (summary->stopped_early)
        return;
    sd_diagnostics_report(summary->diagnostics, target, arena, report);
    sd_coverage_report(&target->port, summary->reached, arena, report);
    if (!summary->replays)
        sd_call_results_report(summary, target, simulator->plan, arena, report);
    if (report->cut_short > 0)
        SD_PUSH(report->gaps,
                sd_arena_format(
                    arena,
                    "in %" PRIu64
                    " workload%s a failure outlasts its call, so the later calls were not run",
                    report->cut_short, sd_plural(report->cut_short)));
}
