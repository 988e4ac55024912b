#include "cli/cli.h"

#include "base/file.h"
#include "models/formats/store_log.h"
#include "subjects/pmem/mutate_commands.h"
#include "subjects/pmem/profile.h"
#include "subjects/pmem/subject.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define WHILE_RECORDING "while the program was running, so it was stopped"
#define WHILE_VERIFYING "while the pool was being judged as the program left it"

static enum sd_status check_flags(const struct arguments *arguments, struct sd_error *err)
{
    const struct {
        bool is_broken;
        const char *rule;
    } rules[] = {
        {!arguments->pool, "--pool must name the file that the program maps"},
        {!arguments->import && arguments->operands.count == 0,
         "name the program after --, or a store log with --import"},
        {arguments->import && (arguments->operands.count || arguments->input || arguments->fuzzes),
         "--import stands for the program's run, so a program, --input and --fuzz do not apply"},
        {arguments->check && arguments->observe,
         "--check and --observe are two ways to judge; choose one"},
        {!arguments->check && !arguments->observe && (!arguments->export || arguments->fuzzes),
         "say how to judge a crash: with --check COMMAND, or with --input FILE --observe TEXT"},
        {arguments->check && !strstr(arguments->check, "{}"),
         "the check command must hold {}, which stands for the crash image"},
        {(arguments->observe || arguments->fuzzes) && !arguments->input,
         "--observe and --fuzz need --input FILE"},
        {(arguments->ignore || arguments->any_order) && !arguments->observe,
         "--ignore and --any-order apply only to --observe"},
        {arguments->fuzzes && arguments->export,
         "--export writes one run, so --fuzz does not apply"},
        {!arguments->fuzzes && (arguments->dictionary || arguments->runs || arguments->seed ||
                                arguments->corpus || arguments->feedback || arguments->minimize),
         "--dictionary, --runs, --seed, --corpus, --feedback and --minimize apply only with --fuzz"},
        {arguments->feedback && strcasecmp(arguments->feedback, "branch") == 0,
         "a program's branches are not seen, so --feedback is full or none"}};
    for (size_t i = 0; i < SD_COUNT(rules); i++) {
        if (rules[i].is_broken)
            return sd_fail(err, SD_EINPUT, "%s", rules[i].rule);
    }
    return SD_OK;
}

static enum sd_status read_input(struct invocation *run, struct sd_pmem_program *program,
                                 struct sd_error *err)
{
    const char *file = run->arguments.input;
    struct sd_words commands = {0};
    char *text;
    SD_TRY(sd_read_text(file, &run->arena, &text, err));
    enum sd_status status = sd_commands_parse(text, file, &commands, err);
    program->commands =
        (struct sd_words){.items = SD_KEEP(&run->arena, commands), .count = commands.count};
    free(commands.items);
    SD_TRY(status);
    SD_EACH(command, program->commands) {
        if (sd_ends_process(*command) && !run->arguments.fuzzes)
            return sd_fail(err, SD_EINPUT,
                           "%s:%td: the real run is one process, so only --fuzz takes this line",
                           file, command - program->commands.items + 1);
    }
    return commands.count > 0 || !run->arguments.fuzzes
               ? SD_OK
               : sd_fail(err, SD_EINPUT, "%s:1: it holds no command to mutate", file);
}

static const char *absolute(struct invocation *run, const char *folder, const char *path)
{
    return !path || *path == '/' ? path : sd_arena_format(&run->arena, "%s/%s", folder, path);
}

static enum sd_status describe_program(struct invocation *run, struct sd_pmem_program *program,
                                       struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    char *folder = getcwd(NULL, 0);
    if (!folder)
        return sd_fail(err, SD_ESYSTEM, "cannot find the working directory: %s", strerror(errno));
    *program = (struct sd_pmem_program){.words = arguments->operands,
                                        .store_log = absolute(run, folder, arguments->import),
                                        .folder = sd_arena_string(&run->arena, folder),
                                        .pool = absolute(run, folder, arguments->pool),
                                        .check = arguments->check,
                                        .observe = arguments->observe,
                                        .ignored = arguments->ignore,
                                        .any_order = arguments->any_order,
                                        .is_fed = arguments->input,
                                        .is_not_pmem = sd_environment_denies_pmem(),
                                        .has_page_granularity = sd_environment_asks_for_pages()};
    free(folder);
    return arguments->input ? read_input(run, program, err) : SD_OK;
}

static enum sd_status open_run(struct invocation *run, struct sd_settings *settings,
                               const struct sd_pmem_program *program, struct sd_error *err)
{
    SD_TRY(sd_pmem_describe(settings, program, err));
    settings->port_name = sd_printable(&run->arena, settings->port_name);
    if (!program->store_log)
        SD_TRY(sd_require_dynamic(program->words.items[0], program->folder, err));
    run->pmem = SD_NEW(&run->arena, struct sd_pmem_run, 1);
    return sd_pmem_open(run->pmem, settings,
                        sd_arena_format(&run->arena, "%s/libsundew-pmem.so", run->home), err);
}

static enum sd_status keep_start(struct invocation *run, struct sd_pmem_program *program,
                                 struct sd_error *err)
{
    struct stat status;
    if (!program->pool || stat(program->pool, &status) != 0)
        return SD_OK;
    if (!S_ISREG(status.st_mode))
        return sd_fail(err, SD_EINPUT, "%s is not a regular file, so it cannot be copied",
                       program->pool);
    SD_TRY(sd_pool_require_whole(program->pool, err));
    program->start = sd_arena_format(&run->arena, "%s/start", run->pmem->scratch_pool.folder);
    return sd_pool_copy(program->pool, program->start, err);
}

static enum sd_status record(struct invocation *run, bool is_real, struct sd_error *err)
{
    struct sd_pmem_run *pmem = run->pmem;
    const struct sd_pmem_program *program = pmem->scratch_pool.program;
    if (!program->store_log && !is_real)
        return sd_pmem_play(pmem, program->commands, err);
    enum sd_streams streams = run->arguments.json ? SD_ALL_TO_STDERR : SD_INHERITED;
    if (program->store_log)
        SD_TRY(sd_record_from_log(&pmem->scratch_pool, &pmem->recorded, err));
    else
        SD_TRY(sd_record_for_real(&pmem->scratch_pool, streams, &pmem->recorded, err));
    sd_pmem_adopt(pmem, program->start, program->commands, 0);
    return SD_OK;
}

static enum sd_status require_success(struct invocation *run, struct sd_error *err)
{
    const struct sd_scratch_pool *scratch_pool = &run->pmem->scratch_pool;
    if (sd_has_succeeded(run->pmem->recorded.ending))
        return SD_OK;
    const char *words =
        sd_scratch_pool_last_words(scratch_pool, &scratch_pool->runner, &run->arena);
    return sd_fail(err, SD_EINPUT, "the program fails without a crash: it %s%s%s",
                   sd_exit_text(run->pmem->recorded.ending, &run->arena), *words ? ": " : "",
                   words);
}

static enum sd_status write_log(struct invocation *run, struct sd_error *err)
{
    struct sd_pmem_run *pmem = run->pmem;
    struct sd_text text = {0};
    if (sd_pmem_why_uncheckable(pmem, &run->arena))
        return sd_fail(err, SD_ELIMIT, "%s", sd_pmem_why_uncheckable(pmem, &run->arena));
    sd_code_locations_resolve(&pmem->scratch_pool.locations);
    sd_store_log_write(&text, &pmem->recorded.recording, &pmem->scratch_pool.locations,
                       pmem->scratch_pool.program->pool);
    enum sd_status status = sd_write_file(run->arguments.export, text.items, text.count, err);
    free(text.items);
    return status;
}

static enum sd_status fuzz(struct invocation *run, struct sd_error *err)
{
    struct sd_words dictionary = {0};
    struct sd_fuzz fuzz;
    enum sd_status status =
        run->arguments.dictionary
            ? sd_dictionary_read(run->arguments.dictionary, &run->arena, &dictionary, err)
            : SD_OK;
    if (status == SD_OK)
        status = begin_fuzzing(run, &fuzz, err);
    if (status == SD_OK)
        status = sd_pmem_fuzz(run->pmem, &fuzz, dictionary, &run->arena, &run->report, err);
    free(dictionary.items);
    return status;
}

/* A halt that comes before the search ends in a report too, if the command makes one. */
static enum sd_status report_halt(struct invocation *run, enum sd_status status, const char *when,
                                  struct sd_error *err)
{
    struct sd_halt *halt = &run->pmem->scratch_pool.halt;
    if (status != SD_ELIMIT || !sd_has_halted(halt))
        return status;
    if (!run->pmem->scratch_pool.program->check && !run->pmem->scratch_pool.program->observe)
        return sd_fail(err, SD_ELIMIT, "%s %s", sd_halt_reason(halt), when);
    sd_pmem_report_halt(run->pmem, when, &run->arena, &run->report);
    return SD_OK;
}

static enum sd_status work(struct invocation *run, struct sd_error *err)
{
    struct sd_check check = begin_run(run);
    sd_pmem_begin(run->pmem, &check);
    enum sd_status status = record(run, !run->arguments.fuzzes, err);
    if (status != SD_OK)
        return report_halt(run, status, WHILE_RECORDING, err);
    SD_TRY(require_success(run, err));
    if (run->arguments.export)
        SD_TRY(write_log(run, err));
    if (run->arguments.fuzzes)
        status = fuzz(run, err);
    else if (run->folder.path)
        status = sd_pmem_check(run->pmem, &check, &run->arena, &run->report, err);
    return report_halt(run, status, WHILE_VERIFYING, err);
}

enum sd_status save_starts(struct invocation *run, struct sd_error *err)
{
    const char *source = run->pmem->scratch_pool.program->start;
    const char *first = NULL;
    SD_EACH(finding, run->report.findings) {
        if (!source || !finding->trace || !run->folder.path)
            continue;
        const char *path = sd_trace_pool(finding->trace, &run->arena);
        if (sd_is_same_file(source, path))
            continue;
        unlink(path);
        if (!first || link(first, path) != 0)
            SD_TRY(sd_pool_copy(source, first = path, err));
    }
    return SD_OK;
}

enum sd_status command_pmem(struct invocation *run, struct sd_error *err)
{
    struct arguments *arguments = &run->arguments;
    struct sd_pmem_program *program = SD_NEW(&run->arena, struct sd_pmem_program, 1);
    SD_TRY(check_flags(arguments, err));
    SD_TRY(describe_program(run, program, err));
    arguments->settings.budget = arguments->fuzzes ? SD_PMEM_FUZZING_BUDGET : SD_PMEM_BUDGET;
    if (arguments->budget)
        arguments->settings.budget = arguments->budget;
    SD_TRY(open_run(run, &arguments->settings, program, err));
    if (arguments->observe)
        SD_TRY(sd_scratch_pool_require_name(&run->pmem->scratch_pool, err));
    SD_TRY(keep_start(run, program, err));
    if (!arguments->check && !arguments->observe)
        return work(run, err);
    SD_TRY(prepare_folder(run, err));
    SD_TRY(run_against_baseline(run, work, err));
    return save_starts(run, err);
}

enum sd_status replay_pmem(struct invocation *run, const struct sd_check *check,
                           struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    const struct sd_finding *stored = check->replayed;
    struct sd_settings settings = *stored->settings;
    if (arguments->gdb || arguments->settings.target || arguments->settings.bugs.count ||
        arguments->settings.options.count)
        return sd_fail(
            err, SD_EINPUT,
            "the trace is of a real program, so --gdb, --target, --bug and --option do not apply; --image writes the pool to debug");
    if (sd_pmem_of(&settings)->start)
        SD_TRY(sd_pool_require_whole(sd_pmem_of(&settings)->start, err));
    SD_TRY(open_run(run, &settings, sd_pmem_of(&settings), err));
    sd_pmem_begin(run->pmem, check);
    enum sd_status status = record(run, false, err);
    if (status != SD_OK)
        return report_halt(run, status, WHILE_RECORDING, err);
    if (stored->segments.count > 0)
        SD_TRY(require_success(run, err));
    status = sd_pmem_check(run->pmem, check, &run->arena, &run->report, err);
    SD_TRY(report_halt(run, status, WHILE_VERIFYING, err));
    if (!arguments->image || run->report.findings.count == 0 || !run->pmem->recorded.image.bytes)
        return SD_OK;
    SD_TRY(sd_pool_image_save(&run->pmem->recorded.image, err));
    return sd_pool_copy(run->pmem->scratch_pool.path, arguments->image, err);
}
