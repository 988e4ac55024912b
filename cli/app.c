#include "cli/cli.h"

#include "base/path.h"
#include "sim/record/program/tracer.h"
#include "subjects/app/amplify.h"
#include "subjects/app/check.h"
#include "subjects/app/posix/subject.h"
#include "subjects/app/profile.h"
#include "subjects/app/windows/runner.h"

#include <errno.h>
#include <float.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STRAGGLER_SECONDS = 60
};

/* People write ./logs/ as well as logs. */
static enum sd_status tidy_patterns(struct sd_words *patterns, struct sd_arena *arena,
                                    struct sd_error *err)
{
    SD_EACH(pattern, *patterns) {
        char *plain = sd_arena_string(arena, *pattern + sd_starts_with(*pattern, "./"));
        for (size_t length = strlen(plain); length > 0 && plain[length - 1] == '/';)
            plain[--length] = '\0';
        if (!*plain || strcmp(plain, ".") == 0 || sd_starts_with(plain, "../"))
            return sd_fail(
                err, SD_EINPUT,
                "--ignore '%.200s' names nothing within the folder; give a pattern such as '*.log' or logs/debug",
                *pattern);
        *pattern = plain;
    }
    return SD_OK;
}

/* Everything that can be wrong with the flags is found before the program changes anything. */
static enum sd_status prepare(struct invocation *run, struct sd_error *err)
{
    struct arguments *arguments = &run->arguments;
    struct sd_settings *settings = &arguments->settings;
    if (!arguments->folder)
        return sd_fail(err, SD_EINPUT, "--dir must name the folder that the program works in");
    if (arguments->check && arguments->threshold)
        return sd_fail(
            err, SD_EINPUT,
            "--check judges instead of the count of lost bytes, so --threshold does not apply");
    if (arguments->whole_folder && !arguments->check)
        return sd_fail(
            err, SD_EINPUT,
            "only a check command needs the files that the program leaves alone, so --whole-folder needs --check");
    SD_TRY(tidy_patterns(&arguments->ignored, &run->arena, err));
    run->folder.path = arguments->out ? arguments->out : "sundew-out";
    if (sd_lies_within(run->folder.path, arguments->folder) ||
        (arguments->junit && sd_lies_within(arguments->junit, arguments->folder)) ||
        (arguments->sarif && sd_lies_within(arguments->sarif, arguments->folder)))
        return sd_fail(
            err, SD_EINPUT,
            "Sundew never writes in %s, so name a place outside it with --out, and with --junit and --sarif",
            arguments->folder);
    if (arguments->update_baseline && sd_lies_within(arguments->baseline, arguments->folder))
        return sd_fail(err, SD_EINPUT, "Sundew never writes in %s, so keep the baseline outside it",
                       arguments->folder);
    const char *temporary = getenv("TMPDIR");
    temporary = temporary && *temporary ? temporary : "/tmp";
    if (arguments->check && access(temporary, W_OK | X_OK) != 0)
        return sd_fail(err, SD_ESYSTEM, "cannot make the check command's copies in %s: %s",
                       temporary, strerror(errno));
    if (arguments->check && sd_lies_within(temporary, arguments->folder))
        return sd_fail(
            err, SD_EINPUT,
            "Sundew never writes in %s, so set TMPDIR to a place outside it for the copies",
            arguments->folder);
    if (!settings->target)
        SD_TRY(sd_port_for_programs(sd_arena_format(&run->arena, "%s/ports", run->home),
                                    &run->arena, &settings->target, err));
    settings->background = 0;
    settings->budget = arguments->budget ? arguments->budget : SD_PROGRAM_BUDGET;
    if (sd_names_posix(settings->target)) {
        if (arguments->no_amplify)
            return sd_fail(err, SD_EINPUT,
                           "posix is a model and no port, so --no-amplify does not apply");
        run->target.settings = *settings; /* With no port, it holds nothing else. */
        SD_TRY(sd_posix_configure(&run->target.settings, &run->arena, err));
        return prepare_folder(run, err);
    }
    SD_TRY(choose_built_target(run, err));
    SD_TRY(sd_target_open(&run->target, settings, NULL, run->home, err));
    if (run->target.port.unit || run->target.port.kv)
        return sd_fail(err, SD_EINPUT, "%s is a %s, not a file system", settings->target,
                       run->target.port.kv ? "key-value store" : "unit");
    sd_target_close(&run->target);
    return prepare_folder(run, err);
}

/* Directories that also hold the traces protect both alike. */
static bool is_closed_to_others(const char *folder, const char *out, struct sd_arena *arena)
{
    for (char *path = sd_arena_string(arena, folder); *path && !sd_lies_within(out, path);
         *strrchr(path, '/') = '\0') {
        struct stat status;
        if (stat(path, &status) != 0 || !(status.st_mode & S_IXOTH))
            return true;
    }
    return false;
}

static enum sd_status record(struct invocation *run, const struct sd_time_limit *time_limit,
                             struct sd_program *program, struct sd_doubts *doubts,
                             struct sd_error *err)
{
    struct arguments *arguments = &run->arguments;
    SD_PUSH(arguments->operands, NULL);
    const struct sd_launch launch = {.folder = arguments->folder,
                                     .arguments = arguments->operands.items,
                                     .output_to_error = arguments->json,
                                     .time_limit = *time_limit,
                                     .idle_seconds = time_limit->deadline ? 0 : STRAGGLER_SECONDS};
    SD_TRY(sd_record_program(&launch, &run->arena, program, doubts, err));
    program->is_private = is_closed_to_others(program->folder, run->folder.path, &run->arena);
    if (program->check)
        SD_TRY(sd_app_open_checker(program, &arguments->settings, time_limit, err));
    arguments->settings.profile = &sd_app_profile;
    arguments->settings.recording = program;
    if (sd_names_posix(arguments->settings.target)) {
        run->target.settings.recording = program;
        return SD_OK;
    }
    SD_TRY(sd_windowing_open(program, &arguments->settings, NULL, err));
    SD_TRY(sd_target_open(&run->target, &arguments->settings, NULL, run->home, err));
    if (program->windowing)
        return SD_OK;
    sd_plan_program(&run->plan, program, &run->target.port);
    return sd_plan_finish(&run->plan, err);
}

static enum sd_status check_program(struct invocation *run, struct sd_program *program,
                                    struct sd_doubts *doubts, struct sd_error *err)
{
    struct sd_check check = begin_run(run);
    const struct sd_time_limit time_limit = time_limit_of(&check);
    SD_TRY(record(run, &time_limit, program, doubts, err));
    if (time_limit.deadline)
        check.seconds = SD_MAX(time_limit.deadline - sd_now(), DBL_MIN);
    const struct sd_settings *settings = &run->target.settings;
    bool has_port = !sd_names_posix(settings->target);
    const struct sd_app_check app = {
        .subject = has_port ? subject_of(run) : sd_posix_bind(settings, NULL, &run->arena),
        .target = has_port ? &run->target : NULL,
        .program = program,
        .doubts = doubts,
        .keeps_whole_folder = run->arguments.whole_folder};
    SD_TRY(sd_app_check(&app, &check, &run->arena, &run->report, err));
    if (run->report.findings.count > 0)
        keep_outputs_private(settings);
    return SD_OK;
}

static enum sd_status work(struct invocation *run, struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    SD_TRY(prepare(run, err));
    struct sd_program *program = SD_NEW(&run->arena, struct sd_program, 1);
    *program = (struct sd_program){
        .command = sd_printable(&run->arena, sd_shell_command(&arguments->operands, &run->arena)),
        .check = arguments->check,
        .ignored = arguments->ignored,
        .threshold = SD_MAX(arguments->threshold, 1),
        .durable = arguments->durable,
        .amplifies = !arguments->no_amplify};
    struct sd_doubts doubts = {0};
    enum sd_status status = check_program(run, program, &doubts, err);
    sd_app_close_checker(program);
    sd_windowing_close(program);
    free(doubts.hidden.items);
    /* The traces are yet to be written. */
    struct sd_recorded *calls = program->calls.items;
    program->calls.items = SD_KEEP(&run->arena, program->calls);
    free(calls);
    return status;
}

enum sd_status command_app(struct invocation *run, struct sd_error *err)
{
    SD_TRY(run_against_baseline(run, work, err));
    return save_data_files(run, err);
}
