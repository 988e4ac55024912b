#include "cli/cli.h"

#include "base/path.h"
#include "explore/run/mutate_events.h"
#include "subjects/app/posix/subject.h"
#include "subjects/app/profile.h"
#include "subjects/app/windows/runner.h"
#include "subjects/pmem/profile.h"
#include "subjects/simulator/debug.h"
#include "subjects/subjects.h"
#include "traces/trace.h"

#include <stdio.h>
#include <unistd.h>

/* The trace's words come first, so that the user's override them. */
static struct sd_words concatenate(struct sd_words stored, struct sd_words given,
                                   struct sd_arena *arena)
{
    struct sd_words all = {SD_NEW(arena, const char *, stored.count + given.count), 0, 0};
    SD_EACH(word, stored)
        all.items[all.count++] = *word;
    SD_EACH(word, given)
        all.items[all.count++] = *word;
    return all;
}

static enum sd_status open_target(struct invocation *run, struct sd_finding *stored,
                                  struct sd_error *err)
{
    const struct sd_settings *given = &run->arguments.settings;
    struct sd_settings settings = *stored->settings;
    if (given->target)
        settings.target = given->target;
    else if (settings.path && access(settings.target, F_OK) != 0)
        settings.target = settings.path;
    SD_TRY(require_consent(run, stored->trace, &settings, err));
    settings.distrusts_options = !run->arguments.trust;
    settings.start_folder = sd_folder_of(stored->trace, &run->arena);
    settings.runs_fsck = settings.runs_fsck || given->runs_fsck;
    if (given->start) {
        settings.start = given->start;
        settings.start_digest = NULL;
    }
    settings.options = concatenate(settings.options, given->options, &run->arena);
    settings.bugs = concatenate(settings.bugs, given->bugs, &run->arena);
    enum sd_status status = sd_target_open(&run->target, &settings, NULL, run->home, err);
    if (status == SD_OK)
        note_other_start(run, &settings, stored->trace);
    if (status == SD_OK && stored->dropped && !sd_mutate_again(&run->target, stored, &run->arena))
        status = sd_fail(err, SD_EINPUT,
                         "the trace drops a %s at %s, but that line is gone or has changed",
                         stored->dropped, stored->dropped_at.name);
    if (status != SD_OK)
        sd_error_locate(err, stored->trace, 0);
    return status;
}

static enum sd_status open_port(struct invocation *run, struct sd_finding *stored,
                                struct sd_error *err)
{
    SD_TRY(open_target(run, stored, err));
    SD_TRY(spare_sources(run, err));
    SD_PUSH(run->plan.files, (struct sd_workload){.setup_count = stored->workload.setup_count});
    SD_EACH(call, stored->workload.calls)
        sd_workload_add(&SD_LAST(run->plan.files), *call);
    return sd_plan_finish(&run->plan, err);
}

static enum sd_status open_windows(struct invocation *run, struct sd_finding *stored,
                                   struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    struct sd_program *program = (struct sd_program *)sd_program_of(stored->settings);
    if (!sd_is_window(program, &stored->workload))
        return open_port(run, stored, err);
    if (arguments->gdb || arguments->trap || arguments->image)
        return sd_fail(
            err, SD_EINPUT,
            "the trace is of one window of a large recording, whose files the port holds only in part; so it has no image, and cannot be debugged");
    const struct sd_call_window window = sd_window_of(&stored->workload);
    enum sd_status status = sd_windowing_open(program, stored->settings, &window, err);
    if (status == SD_OK)
        status = open_port(run, stored, err);
    if (status != SD_OK)
        sd_windowing_close(program);
    return status;
}

/* The weak model has no port, so the target holds only settings. */
static enum sd_status open_program(struct invocation *run, struct sd_finding *stored,
                                   struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    const struct sd_settings *given = &arguments->settings;
    struct sd_settings *settings = &run->target.settings;
    if (given->target && sd_names_posix(given->target) != sd_names_posix(stored->settings->target))
        return sd_fail(
            err, SD_EINPUT,
            "a trace of a port cannot be replayed on posix, nor one of posix on a port; run `sundew app` with that --fs");
    if (!sd_names_posix(stored->settings->target))
        return open_windows(run, stored, err);
    if (arguments->gdb || arguments->trap || arguments->image)
        return sd_fail(err, SD_EINPUT,
                       "posix is a model and no port, so it has no code to debug and no image");
    *settings = *stored->settings;
    SD_TRY(require_consent(run, stored->trace, settings, err));
    settings->options = concatenate(settings->options, given->options, &run->arena);
    settings->bugs = given->bugs;
    SD_TRY(sd_posix_configure(settings, &run->arena, err));
    return spare_sources(run, err);
}

static enum sd_status replay_port(struct invocation *run, const struct sd_check *check,
                                  struct sd_error *err)
{
    return sd_check_run(subject_of(run), check, &run->arena, &run->report, err);
}

static enum sd_status open_pmem(struct invocation *run, struct sd_finding *stored,
                                struct sd_error *err)
{
    SD_TRY(require_consent(run, stored->trace, stored->settings, err));
    return spare_pmem_program(run, sd_pmem_of(stored->settings), err);
}

/* How each subject's traces are replayed. The last row takes all others. */
static const struct replayer {
    const struct sd_profile *profile;

    /* Refuses what must not run or be overwritten, and gets ready. */
    enum sd_status (*open)(struct invocation *run, struct sd_finding *stored, struct sd_error *err);

    /* Fills in the report. */
    enum sd_status (*check)(struct invocation *run, const struct sd_check *check,
                            struct sd_error *err);

    /* Optional: saves what lies beside the new traces. */
    enum sd_status (*attach)(struct invocation *run, struct sd_error *err);
} replayers[] = {
    {.profile = &sd_app_profile,
     .open = open_program,
     .check = replay_recording,
     .attach = save_data_files},
    {.profile = &sd_pmem_profile, .open = open_pmem, .check = replay_pmem, .attach = save_starts},
    {.open = open_port, .check = replay_port},
};

static const struct replayer *replayer_of(const struct sd_profile *profile)
{
    const struct replayer *replayer = replayers;
    while (replayer->profile && replayer->profile != profile)
        replayer++;
    return replayer;
}

static const char *describe_replay(const struct sd_finding *found, const struct sd_finding *stored)
{
    if (!found)
        return "no longer fails";
    return found->kind == stored->kind ? "still fails" : "still fails, in a different way";
}

enum sd_status command_replay(struct invocation *run, struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    static const char *const stops[] = {"store", "recovery"};
    size_t stop = 0;
    if (arguments->stop_at)
        SD_TRY(sd_match_word(arguments->stop_at, "value of --stop-at", stops, SD_COUNT(stops),
                             &stop, err));
    struct sd_finding stored;
    SD_TRY(sd_trace_read(arguments->operands.items[0], sd_profiles, &run->arena, &stored, err));
    const struct replayer *replayer = replayer_of(stored.settings->profile);
    SD_TRY(replayer->open(run, &stored, err));
    if (arguments->out)
        SD_TRY(prepare_folder(run, err));

    struct sd_check check = begin_run(run);
    check.replayed = &stored;
    enum sd_status status = replayer->check(run, &check, err);
    end_progress();
    SD_TRY(status);
    struct sd_finding *finding = run->report.findings.count ? run->report.findings.items : NULL;
    run->report.bounds = "the trace's workload";
    keep_outputs_private(stored.settings);
    if (finding) {
        finding->trace = stored.trace;
        finding->dropped = stored.dropped;
        finding->dropped_at = stored.dropped_at;
    }
    bool can_debug = finding && stored.settings->profile->has_port;
    if (can_debug && arguments->trap)
        return sd_debug_trap(&run->target, finding, stop == 1, err);
    if (can_debug && arguments->image)
        SD_TRY(sd_debug_write_image(&run->target, finding, arguments->image, err));
    SD_TRY(conclude_run(run, NULL, err));
    if (replayer->attach)
        SD_TRY(replayer->attach(run, err));
    if (!arguments->json && sd_decide(&run->report).verdict != SD_INCOMPLETE)
        sd_text_add(&run->output, "The trace %s.\n", describe_replay(finding, &stored));
    if (!finding && arguments->image)
        fputs("note: there is no failing crash, so no image was written\n", stderr);
    if (!finding || !arguments->gdb)
        return SD_OK;
    fputs(sd_text_string(&run->output), stdout);
    fflush(stdout);
    run->output.count = 0;
    return become_gdb(run, err);
}
