#include "cli/cli.h"

#include "base/path.h"
#include "models/reference/effects.h"
#include "oracle/crash_trees.h"
#include "sim/record/program/checker.h"
#include "sim/record/program/tracer.h"
#include "subjects/app/program.h"

#include <errno.h>
#include <float.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STRAGGLER_SECONDS = 60
};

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
    run->folder.path = arguments->out ? arguments->out : "sundew-out";
    if (sd_lies_within(run->folder.path, arguments->folder) ||
        (arguments->junit && sd_lies_within(arguments->junit, arguments->folder)))
        return sd_fail(
            err, SD_EINPUT,
            "Sundew never writes in %s, so name a place outside it with --out, and with --junit",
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
    SD_TRY(sd_target_open(&run->target, settings, NULL, run->home, err));
    if (run->target.port.unit)
        return sd_fail(err, SD_EINPUT, "%s is a unit, not a file system", settings->target);
    sd_target_close(&run->target);
    return prepare_folder(run, err);
}

/* Directories that also hold the traces protect both alike. */
static bool is_behind_closed_door(const char *folder, const char *out, struct sd_arena *arena)
{
    for (char *path = sd_arena_string(arena, folder); *path && !sd_lies_within(out, path);
         *strrchr(path, '/') = '\0') {
        struct stat status;
        if (stat(path, &status) != 0 || !(status.st_mode & S_IXOTH))
            return true;
    }
    return false;
}

static enum sd_status record(struct invocation *run, const struct sd_patience *patience,
                             struct sd_program *program, struct sd_doubts *doubts,
                             struct sd_error *err)
{
    struct arguments *arguments = &run->arguments;
    SD_PUSH(arguments->operands, NULL);
    const struct sd_launch launch = {.folder = arguments->folder,
                                     .arguments = arguments->operands.items,
                                     .output_to_error = arguments->json,
                                     .patience = *patience,
                                     .idle_seconds = patience->deadline ? 0 : STRAGGLER_SECONDS};
    SD_TRY(sd_record_program(&launch, &run->arena, program, doubts, err));
    program->is_private = is_behind_closed_door(program->folder, run->folder.path, &run->arena);
    if (program->check)
        SD_TRY(sd_checker_open(program, patience, err));
    arguments->settings.program = program;
    SD_TRY(sd_target_open(&run->target, &arguments->settings, NULL, run->home, err));
    sd_plan_program(&run->plan, program, &run->target.port);
    return sd_plan_finish(&run->plan, err);
}

/* *fault says why the recording cannot stand for the run, or stays NULL. */
static enum sd_status verify(struct invocation *run, const struct sd_program *program,
                             const struct sd_doubts *doubts, const char **fault,
                             struct sd_error *err)
{
    const char *mismatch = NULL;
    if (doubts->stopped)
        *fault = sd_arena_format(&run->arena, "%s while the program ran", doubts->stopped);
    else
        *fault = doubts->linked_change;
    if (*fault)
        return SD_OK;
    SD_TRY(sd_program_verify(program, run->arguments.folder, &run->arena, &mismatch, err));
    if (mismatch)
        *fault = sd_arena_format(&run->arena,
                                 "the recording misses a change: in the real folder, %s", mismatch);
    else if (program->is_partial)
        *fault = "the recording may miss changes that the program later undid";
    return SD_OK;
}

static void leave_unfinished(struct sd_report *report, const char *why)
{
    SD_PUSH(report->gaps, why);
    report->unfinished = true;
}

/* No crash tree is judged, since a finding in a wrong recording would be no evidence. */
static enum sd_status give_up(struct invocation *run, const struct sd_check *check, const char *why,
                              struct sd_error *err)
{
    struct sd_ledger nothing;
    sd_ledger_init(&nothing);
    while (nothing.reached.count < run->target.port.image.blocks.count)
        SD_PUSH(nothing.reached, false);
    enum sd_status status = sd_check_conclude(
        subject_of(run), check, &nothing, "nothing was replayed", &run->arena, &run->report, err);
    sd_ledger_free(&nothing);
    leave_unfinished(&run->report, why);
    return status;
}

/* In the folder before the run. */
static uint64_t count_old_bytes(const struct sd_program *program)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < program->setup_count; i++) {
        const struct sd_call *call = &program->calls.items[i].call;
        bytes += call->op == SD_WRITE ? call->length : 0;
    }
    SD_EACH(entry, program->bystanders)
        bytes += entry->attributes.type == SUNDEW_FILE ? entry->content.size : 0;
    return bytes;
}

static bool destroys_old_data(const struct sd_program *program)
{
    struct sd_arena arena = {0};
    bool destroys = sd_effects_of(program, &arena).destroys;
    sd_arena_free(&arena);
    return destroys;
}

/* Why no crash could have been a finding, or NULL. */
static const char *find_vacuity(const struct sd_program *program, const struct sd_doubts *doubts,
                                struct sd_arena *arena)
{
    struct sd_crash_trees sites;
    sd_crash_trees_init(&sites, program);
    struct sd_stakes stakes = sd_crash_trees_stakes(&sites);
    sd_crash_trees_free(&sites);
    const char *elsewhere = doubts->old_data
                                ? sd_arena_format(arena, ", but it changed %s, which lies outside",
                                                  sd_quoted(arena, doubts->old_data))
                                : "";
    if (!stakes.changes)
        return sd_arena_format(arena, "the program changed nothing in the folder%s", elsewhere);
    if (program->check || program->durable)
        return NULL;
    if (stakes.most_bytes < program->threshold)
        return sd_arena_format(
            arena, "the files that the program changed in the folder never hold %s%s",
            stakes.most_bytes ? "as many bytes as --threshold" : "a byte to lose", elsewhere);
    if (doubts->old_data &&
        (stakes.fewest_bytes < program->threshold || !destroys_old_data(program)))
        return sd_arena_format(arena, "the program put no data at risk in the folder%s", elsewhere);
    if (count_old_bytes(program) < program->threshold)
        return "the folder held no data to lose before the run, and the count of lost bytes accepts a return to that; judge by --check or --durable";
    return NULL;
}

/* The command has run on the final state. If it saw nothing there that a crash could have left
 * otherwise, it would do the same on every crash tree. */
static enum sd_status require_a_look(const struct sd_program *program, struct sd_error *err)
{
    if (!program->check || program->durable || sd_checker_shortfall(program->checker) ||
        sd_checker_saw_a_change(program->checker))
        return SD_OK;
    return sd_fail(
        err, SD_EINPUT,
        "the check command never looks at a file that the program changed, so it could not fail; it runs in a copy of each crash site, so it must name files relative to its working directory");
}

static void state_doubts(struct invocation *run, const struct sd_doubts *doubts)
{
    SD_EACH(cause, doubts->hidden)
        SD_PUSH(run->report.gaps,
                sd_arena_format(&run->arena, "%s, which the recorder cannot see", *cause));
    if (doubts->straggler)
        leave_unfinished(
            &run->report,
            sd_arena_format(&run->arena,
                            "the program left %s behind, which was killed before it had finished",
                            doubts->straggler));
}

/* The bytes of an idle file that stays count alike in every snapshot and every crash tree. */
static void withhold_idle_files(struct sd_program *program)
{
    struct sd_arena arena = {0};
    struct sd_effects effects = sd_effects_of(program, &arena);
    SD_EACH(file, effects.idle) {
        if (!file->is_removed)
            sd_idle_file_withhold(file, program);
    }
    sd_arena_free(&arena);
}

static enum sd_status check_program(struct invocation *run, struct sd_program *program,
                                    struct sd_doubts *doubts, struct sd_error *err)
{
    struct sd_check check = begin_run(run);
    const struct sd_patience patience = patience_of(&check);
    const char *fault = NULL;
    SD_TRY(record(run, &patience, program, doubts, err));
    SD_TRY(verify(run, program, doubts, &fault, err));
    fault = fault ? fault : find_vacuity(program, doubts, &run->arena);
    if (!fault)
        SD_TRY(require_a_look(program, err));
    if (patience.deadline)
        check.seconds = SD_MAX(patience.deadline - sd_now(), DBL_MIN);
    enum sd_status status =
        fault ? give_up(run, &check, fault, err)
              : sd_check_run(subject_of(run), &check, &run->arena, &run->report, err);
    end_progress();
    SD_TRY(status);
    SD_TRY(heed_checker(run, program, err));
    state_doubts(run, doubts);
    if (!program->check)
        withhold_idle_files(program);
    else if (!run->arguments.whole_folder)
        sd_checker_trim(program, &run->arena);
    if (run->report.findings.count > 0)
        keep_outputs_private(&run->target.settings);
    return conclude_run(run, NULL, err);
}

enum sd_status command_app(struct invocation *run, struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    SD_TRY(prepare(run, err));
    struct sd_program *program = SD_NEW(&run->arena, struct sd_program, 1);
    *program = (struct sd_program){
        .command = sd_printable(&run->arena, sd_shell_command(&arguments->operands, &run->arena)),
        .check = arguments->check,
        .threshold = SD_MAX(arguments->threshold, 1),
        .durable = arguments->durable,
        .amplifies = !arguments->no_amplify};
    struct sd_doubts doubts = {0};
    enum sd_status status = check_program(run, program, &doubts, err);
    sd_checker_close(program);
    free(doubts.hidden.items);
    free(program->calls.items);
    return status;
}
