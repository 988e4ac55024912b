#include "cli/cli.h"

#include "explore/program.h"
#include "sim/program/tracer.h"

#include <string.h>

static const char *command_line(const struct sd_words *words, struct sd_arena *arena)
{
    struct sd_text text = {0};
    SD_EACH(word, *words) {
        sd_text_add(&text, "%s", text.count ? " " : "");
        sd_text_shell_word(&text, *word);
    }
    return sd_printable(arena, sd_text_finish(&text, arena));
}

/* The output folder need not exist yet, so its nearest ancestor that does is looked at. */
static bool lies_within(const char *path, const char *folder, struct sd_arena *arena)
{
    char *inner = realpath(path[0] == '/' ? "/" : ".", NULL);
    size_t missing = 0;
    for (char *rest = sd_arena_string(arena, path); rest && inner;) {
        const char *name = strsep(&rest, "/");
        char *next = missing ? NULL : realpath(sd_arena_format(arena, "%s/%s", inner, name), NULL);
        if (next) {
            free(inner);
            inner = next;
        } else if (*name && strcmp(name, ".") != 0) {
            missing = strcmp(name, "..") == 0 ? missing - (missing > 0) : missing + 1;
        }
    }
    char *outer = realpath(folder, NULL);
    bool within =
        inner && outer &&
        sd_starts_with(sd_arena_format(arena, "%s/", inner), sd_arena_format(arena, "%s/", outer));
    free(inner);
    free(outer);
    return within;
}

/* Everything that can be wrong with the flags is found before the program changes anything. */
static enum sd_status prepare(struct invocation *run, struct sd_error *err)
{
    struct arguments *arguments = &run->arguments;
    struct sd_setup *setup = &arguments->setup;
    if (!arguments->folder)
        return sd_fail(err, SD_EINPUT, "--dir must name the folder that the program works in");
    if (arguments->check && arguments->threshold)
        return sd_fail(
            err, SD_EINPUT,
            "--check judges instead of the count of lost bytes, so --threshold does not apply");
    run->folder.path = arguments->out ? arguments->out : "sundew-out";
    if (lies_within(run->folder.path, arguments->folder, &run->arena) ||
        (arguments->junit && lies_within(arguments->junit, arguments->folder, &run->arena)))
        return sd_fail(
            err, SD_EINPUT,
            "Sundew never writes in %s, so name a place outside it with --out, and with --junit",
            arguments->folder);
    const char *temporary = getenv("TMPDIR");
    if (arguments->check &&
        lies_within(temporary && *temporary ? temporary : "/tmp", arguments->folder, &run->arena))
        return sd_fail(
            err, SD_EINPUT,
            "Sundew never writes in %s, so set TMPDIR to a place outside it for the copies",
            arguments->folder);
    setup->target = setup->target ? setup->target : SUNDEW_DEFAULT_FILE_SYSTEM;
    setup->strategy = SD_DROPS;
    setup->background = 0;
    setup->budget = arguments->budget ? arguments->budget : SD_PROGRAM_BUDGET;
    SD_TRY(sd_target_open(&run->target, setup, NULL, run->home, err));
    if (run->target.port.unit)
        return sd_fail(err, SD_EINPUT, "%s is a unit, not a file system", setup->target);
    sd_target_close(&run->target);
    return prepare_folder(run, err);
}

static enum sd_status check_program(struct invocation *run, struct sd_program *program,
                                    struct sd_words *hidden, struct sd_error *err)
{
    struct arguments *arguments = &run->arguments;
    const char *mismatch = NULL;
    SD_PUSH(arguments->operands, NULL);
    SD_TRY(sd_record_program(
        &(struct sd_launch){arguments->folder, arguments->operands.items, arguments->json},
        &run->arena, program, hidden, err));
    SD_TRY(sd_program_verify(program, arguments->folder, &run->arena, &mismatch, err));
    arguments->setup.program = program;
    SD_TRY(sd_target_open(&run->target, &arguments->setup, NULL, run->home, err));
    sd_plan_program(&run->plan, program, &run->target.port);
    SD_TRY(sd_plan_finish(&run->plan, err));
    struct sd_check check = begin_run(run);
    check.unseen =
        mismatch
            ? sd_arena_format(&run->arena, "the recording misses a change: in the real folder, %s",
                              mismatch)
        : program->is_partial ? "the recording may miss changes that the program later undid"
                              : NULL;
    enum sd_status status = sd_check_run(&run->target, &check, &run->arena, &run->report, err);
    end_progress();
    SD_TRY(status);
    SD_EACH(cause, *hidden)
        SD_PUSH(run->report.gaps,
                sd_arena_format(&run->arena, "%s, which the recorder cannot see", *cause));
    if (program->calls.count == program->setup_count)
        SD_PUSH(run->report.gaps, "the program changed nothing in the folder");
    return conclude_run(run, NULL, err);
}

enum sd_status command_app(struct invocation *run, struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    SD_TRY(prepare(run, err));
    struct sd_program *program = SD_NEW(&run->arena, struct sd_program, 1);
    *program = (struct sd_program){.command = command_line(&arguments->operands, &run->arena),
                                   .check = arguments->check,
                                   .threshold = SD_MAX(arguments->threshold, 1),
                                   .durable = arguments->durable,
                                   .amplifies = !arguments->no_amplify};
    struct sd_words hidden = {0};
    enum sd_status status = check_program(run, program, &hidden, err);
    free(hidden.items);
    free(program->calls.items);
    return status;
}
