/* cli/run.c: the start and the end that check, mutate and replay share. */
#include "cli/cli.h"

#include "base/file.h"
#include "cli/logic.h"
#include "cli/sarif.h"
#include "explore/schedules/races.h"
#include "explore/session/builder.h"
#include "models/formats/workload.h"
#include "subjects/simulator/plan.h"
#include "traces/baseline.h"
#include "traces/json.h"
#include "traces/junit.h"
#include "traces/terminal.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static volatile sig_atomic_t interrupted;
static bool progress_shown;

static enum sd_status read_plan(struct invocation *run, struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    struct sd_plan *plan = &run->plan;
    plan->threads = (unsigned)arguments->threads;
    plan->shard = arguments->shard;
    plan->shard_count = arguments->shard_count;
    if (arguments->setup_file)
        SD_TRY(sd_workload_read(arguments->setup_file, &run->arena, &plan->setup, err));
    SD_EACH(file, arguments->workloads) {
        SD_PUSH(plan->files, (struct sd_workload){0});
        SD_TRY(sd_workload_read(*file, &run->arena, &SD_LAST(plan->files), err));
        if (SD_LAST(plan->files).calls.count == 0 && !SD_LAST(plan->files).unsupported)
            return sd_fail(err, SD_EINPUT, "%s:1: the file holds no call", *file);
    }
    const struct sd_plan_request request = {
        .bounds = arguments->bounds,
        .seq = arguments->seq,
        .folder = sd_arena_format(&run->arena, "%s/bounds", run->home)};
    SD_TRY(sd_simulator_plan(&run->target, &request, plan, &run->arena, err));
    if (plan->bounds.suite_path && (arguments->seq || arguments->threads))
        return sd_fail(
            err, SD_EINPUT,
            "%s is a suite, whose parts choose their own sequences and run on one thread, so %s does not apply",
            plan->bounds.name, arguments->seq ? "--seq" : "--threads");
    for (size_t i = 0; arguments->budget && i < plan->suite.parts.count; i++)
        plan->suite.parts.items[i].budget = 0;
    return sd_plan_finish(plan, err);
}

const char *output_folder(const struct invocation *run)
{
    return run->arguments.out ? run->arguments.out : "sundew-out";
}

enum sd_status prepare_folder(struct invocation *run, struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    const char *wanted = output_folder(run);
    SD_TRY(spare_sources(run, err));
    if (arguments->is_launched)
        wanted = sd_arena_format(&run->arena, "%s/shard-%" PRIu64, wanted, arguments->shard);
    run->folder.path = wanted;
    SD_TRY(sd_folder_prepare(&run->folder,
                             arguments->shard_count > 1
                                 ? sd_arena_format(&run->arena, "shard-%" PRIu64, arguments->shard)
                                 : "run",
                             err));
    if (run->folder.path != wanted && arguments->resume && arguments->shard_count <= 1)
        return sd_fail(err, SD_EINPUT, "another run is still using %s, so it cannot be resumed",
                       wanted);
    if (run->folder.path != wanted)
        fprintf(stderr, "note: another run is using %s, so this one writes to %s\n",
                sd_printable(&run->arena, wanted), sd_printable(&run->arena, run->folder.path));
    return SD_OK;
}

enum sd_status choose_built_target(struct invocation *run, struct sd_error *err)
{
    struct sd_settings *settings = &run->arguments.settings;
    if (sd_is_port_path(settings->target) || !strchr(settings->target, ':'))
        return SD_OK;
    struct sd_words words = {0};
    if (settings->model)
        SD_PUSH(words, sd_arena_format(&run->arena, "model=%s", settings->model));
    if (run->arguments.bounds)
        SD_PUSH(words, sd_arena_format(&run->arena, "bounds=%s", run->arguments.bounds));
    SD_PUSH(words, sd_arena_format(&run->arena, "threads=%" PRIu64, run->arguments.threads));
    SD_EACH(option, settings->options)
        SD_PUSH(words, sd_arena_format(&run->arena, "option=%s", *option));
    enum sd_status status =
        sd_builder_choose(&settings->target, &words, run->home, &run->arena, err);
    free(words.items);
    return status;
}

enum sd_status open_named_target(struct invocation *run, struct sd_error *err)
{
    struct arguments *arguments = &run->arguments;
    arguments->settings.target = arguments->operands.items[0];
    SD_TRY(choose_built_target(run, err));
    SD_TRY(sd_target_open(&run->target, &arguments->settings, arguments->contract, run->home, err));
    if (arguments->threads && !sd_port_supports(&run->target.port, SD_THREAD))
        return sd_fail(err, SD_EINPUT, "%.200s runs on one thread, so --threads does not apply",
                       run->target.settings.port_name);
    return SD_OK;
}

enum sd_status prepare_plan(struct invocation *run, struct sd_error *err)
{
    SD_TRY(open_named_target(run, err));
    return read_plan(run, err);
}

enum sd_status prepare_run(struct invocation *run, struct sd_error *err)
{
    SD_TRY(prepare_plan(run, err));
    return prepare_folder(run, err);
}

/* A second interrupt ends the run at once. But timeout and batch systems signal both a process and
 * its group, so one that follows closely is the same. */
static void on_interrupt(int number)
{
    static double first;
    if (!interrupted) {
        first = sd_now();
    } else if (sd_now() - first > 0.25) {
        signal(number, SIG_DFL);
        raise(number);
    }
    interrupted = number;
}

void show_line(double seconds, const char *format, ...)
{
    static double last_shown;
    if (seconds < 0.2 || (seconds > last_shown && seconds < last_shown + 0.1))
        return;
    last_shown = seconds;
    progress_shown = true;
    char line[200];
    struct winsize size = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    /* A line that wraps could not be replaced. */
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    fprintf(stderr, "\r\033[K%.*s", size.ws_col ? size.ws_col - 1 : (int)sizeof line, line);
}

static void show_progress(const struct sd_progress *progress)
{
    char left[40] = "";
    if (progress->workloads > 0)
        snprintf(left, sizeof left, ", %.0f s left",
                 progress->seconds * (double)(progress->planned - progress->workloads) /
                     (double)progress->workloads);
    show_line(progress->seconds,
              "%" PRIu64 "/%" PRIu64 " workloads, %" PRIu64 " failing, %" PRIu64
              " recoveries, %.0f/s%s",
              progress->workloads, progress->planned, progress->failing, progress->recoveries,
              (double)progress->recoveries / progress->seconds, left);
}

void end_progress(void)
{
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}

static bool is_terminal(int descriptor)
{
    const char *type = getenv("TERM");
    return isatty(descriptor) && !(type && strcmp(type, "dumb") == 0);
}

const struct sd_subject *subject_of(struct invocation *run)
{
    return sd_simulator_bind(&run->target, &run->plan, &run->arena);
}

struct sd_check begin_run(const struct invocation *run)
{
    const struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return (struct sd_check){.jobs = (unsigned)run->arguments.jobs,
                             .seconds = run->arguments.seconds,
                             .first = run->arguments.first,
                             .has_baseline = run->arguments.baseline != NULL,
                             .interrupted = &interrupted,
                             .progress = is_terminal(STDERR_FILENO) ? show_progress : NULL};
}

/* Frees the text. */
static enum sd_status write_output(struct invocation *run, const char *path, struct sd_text *text,
                                   struct sd_error *err)
{
    if (run->arguments.is_launched)
        path = sd_arena_format(&run->arena, "%s/%s", run->folder.path, basename(path));
    const char *slash = strrchr(path, '/');
    enum sd_status status = SD_OK;
    if (slash && slash > path)
        status = sd_make_folder(sd_arena_substring(&run->arena, path, (size_t)(slash - path)), err);
    if (status == SD_OK)
        status = sd_write_file(path, text->items, text->count, err);
    free(text->items);
    return status;
}

static enum sd_status write_junit(struct invocation *run, struct sd_error *err)
{
    struct sd_text text = {0};
    if (run->logic && run->logic->run.has_mutated)
        logic_junit(&text, run->logic, &run->report, &run->arena);
    else
        sd_junit_write(&text, &run->report);
    return write_output(run, run->arguments.junit, &text, err);
}

static enum sd_status write_sarif(struct invocation *run, const struct sd_mutants *mutants,
                                  struct sd_error *err)
{
    struct sd_text text = {0};
    sarif_text(&text, run, mutants);
    return write_output(run, run->arguments.sarif, &text, err);
}

/* Tells the report what the user demands of the run. */
static void add_demands(struct invocation *run)
{
    struct sd_report *report = &run->report;
    struct sd_words excused = {0};
    SD_EACH(list, run->arguments.lacks) {
        char *rest = sd_arena_string(&run->arena, *list);
        while (rest)
            SD_PUSH(excused, strsep(&rest, ", "));
        SD_PUSH(excused, *list);
    }
    report->excused = (struct sd_words){SD_KEEP(&run->arena, excused), excused.count, 0};
    free(excused.items);
    report->must_be_exhaustive = run->arguments.exhaustive;
    struct sd_words unexcused = sd_unexcused_calls(report, &run->arena);
    if (!report->must_be_exhaustive || unexcused.count == 0)
        return;
    struct sd_text flags = {0};
    SD_EACH(call, unexcused) {
        sd_text_add(&flags, " --lacks ");
        sd_text_shell_word(&flags, *call);
    }
    SD_PUSH(
        report->gaps,
        sd_arena_format(&run->arena,
                        "--exhaustive fails on skipped workloads; if they are meant to be, add%s",
                        sd_text_finish(&flags, &run->arena)));
}

enum sd_status conclude_run(struct invocation *run, const struct sd_mutants *mutants,
                            struct sd_error *err)
{
    struct sd_report *report = &run->report;
    add_demands(run);
    enum sd_status status =
        run->folder.path ? sd_folder_add_report(&run->folder, report, err) : SD_OK;
    SD_EACH(finding, report->findings) {
        if (run->folder.path && copy_start(run, finding->settings, run->folder.path, err) != SD_OK)
            status = SD_ESYSTEM;
    }
    if (run->arguments.junit && write_junit(run, err) != SD_OK)
        status = SD_ESYSTEM;
    if (run->arguments.sarif && write_sarif(run, mutants, err) != SD_OK)
        status = SD_ESYSTEM;

    /* The report is printed even if a file could not be written. */
    const char *no_colour = getenv("NO_COLOR");
    if (run->arguments.json) {
        json_t *object = sd_report_json(report, mutants);
        if (run->logic)
            logic_json(object, run->logic, &run->arena);
        sd_json_finish(object, &run->output);
    } else {
        sd_report_text(&run->output, report,
                       is_terminal(STDOUT_FILENO) && !(no_colour && *no_colour));
    }
    run->exit_code = sd_decide(report).exit_code;
    return status;
}

/* A baseline that cannot be written does not cost the run its report. */
static enum sd_status conclude_against(struct invocation *run, struct sd_baseline *baseline,
                                       struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    enum sd_status updated = SD_OK;
    if (arguments->update_baseline)
        updated = sd_baseline_update(baseline, &run->report, err);
    else if (arguments->baseline)
        sd_baseline_apply(baseline, &run->report);
    if (sd_baseline_lists_races(baseline) && run->report.schedules > 0)
        SD_PUSH(run->report.assumptions, "the races that the baseline lists are harmless");
    if (arguments->first && run->saving && run->report.unfinished &&
        run->report.findings.count > 0 &&
        sd_report_accepted(&run->report) == run->report.findings.count)
        SD_PUSH(run->report.gaps, "--first-new goes on past what the baseline accepts");
    if (arguments->shard_count > 1)
        run->report.stale.count = 0; /* Another shard may find them. */
    SD_TRY(conclude_run(run, NULL, err));
    return updated;
}

static bool passes_race(const void *baseline, const struct sd_settings *settings,
                        const struct sd_location lines[2], const bool writes[2])
{
    return sd_baseline_passes_race(baseline, settings, lines, writes);
}

enum sd_status run_against_baseline(struct invocation *run,
                                    enum sd_status (*work)(struct invocation *, struct sd_error *),
                                    struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    struct sd_baseline baseline = {0};
    enum sd_status status = SD_OK;
    if (arguments->update_baseline && arguments->shard_count > 1)
        return sd_fail(
            err, SD_EINPUT,
            "a shard sees only some of the findings; give --update-baseline to `sundew merge`, or to a run without --shard");
    if (arguments->baseline)
        status = sd_baseline_open(&baseline, arguments->baseline, arguments->update_baseline,
                                  &run->arena, err);
    run->baseline = &baseline;
    if (status == SD_OK && sd_baseline_lists_races(&baseline))
        sd_race_screen = (struct sd_race_screen){.passes = passes_race, .context = &baseline};
    if (status == SD_OK)
        status = work(run, err);
    run->baseline = NULL;
    sd_map_free(&sd_race_screen.answers);
    sd_race_screen = (struct sd_race_screen){0};
    end_progress();
    if (status == SD_OK)
        status = conclude_against(run, &baseline, err);
    sd_baseline_close(&baseline);
    return status;
}
