#include "cli/cli.h"

#include "base/assert.h"
#include "base/file.h"
#include "cli/pasted.h"
#include "explore/session/builder.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct command {
    const char *name;
    const char *operands;
    size_t fewest;
    size_t most; /* SIZE_MAX: the command reads its words itself. */
    unsigned flags;
    enum sd_status (*run)(struct invocation *run, struct sd_error *err);
    const char *summary;
} commands[] = {
    {"check", "TARGET", 1, 1, FOR_CHECK, command_check,
     "check every crash state of every workload within a bound"},
    {"fuzz", "TARGET", 1, 1, FOR_FUZZ, command_fuzz,
     "search beyond the bounds, guided by coverage"},
    {"merge", "DIR...", 1, SIZE_MAX - 1, FOR_MERGE, command_merge,
     "join the folders of a check's shards into one report"},
    {"list", "[TARGET]", 0, 1, FOR_LIST, command_list,
     "list what is built in, or a port's options and bugs"},
    {"replay", "TRACE.xml", 1, 1, FOR_REPLAY, command_replay, "say whether a finding still fails"},
    {"draw", "TRACE.xml OUTPUT", 2, 2, 0, command_draw,
     "draw a finding as .svg, .png, .pdf or .dot, or as a page (.html)"},
    {"export", "TRACE.xml OUTPUT", 2, 2, 0, command_export,
     "write a C program that makes a finding's calls in a folder"},
    {"app", "-- PROGRAM ARG...", 1, SIZE_MAX - 1, FOR_APP, command_app,
     "run a program in --dir, for real, and check what a crash would leave"},
    {"pmem", "-- PROGRAM ARG...", 0, SIZE_MAX - 1, FOR_PMEM, command_pmem,
     "run a program on its --pool, for real, and check what a crash would leave"},
    {"mutate", "TARGET", 1, 1, FOR_MUTATE, command_mutate,
     "find out which flushes and fences are needed, or what a search misses"},
    {"litmus", "FILE", 1, 1, FOR_LITMUS, command_litmus,
     "list the states that a litmus program can leave"},
    {"new", "NAME", 1, 1, FOR_NEW, command_new,
     "start a project with a small, correct file system, store or unit"},
    {"cc", "CLANG-ARGUMENT...", 1, SIZE_MAX, 0, command_cc,
     "compile a port, or with --program a program for pmem"},
};

static void print_overview(struct invocation *run, const struct sd_words *builders)
{
    struct sd_text *text = &run->output;
    sd_text_add(text, "Sundew checks that file-system code survives every crash.\n\nUsage:\n");
    for (const struct command *command = commands; command < commands + SD_COUNT(commands);
         command++)
        sd_text_add(text, "  sundew %s %-*s %s\n", command->name, 22 - (int)strlen(command->name),
                    command->operands, command->summary);
    SD_EACH(name, *builders)
        sd_text_add(text, "  sundew %s %-*s %s\n", *name, 22 - (int)strlen(*name), "ARGUMENT...",
                    sd_builder_summary(run->home, *name, &run->arena));
    sd_text_add(
        text,
        "\nTARGET is a built-in port's name, the path of a compiled port, or COMMAND:ARGUMENT for what\n"
        "that command builds.\n"
        "`sundew COMMAND --help` lists a command's options.\n"
        "Exit codes: 0 clean or bounded, 1 violated, 2 bad usage or input, 3 incomplete.\n");
}

static void print_usage(struct sd_text *text, const struct command *command)
{
    sd_text_add(text, "Usage: sundew %s%s %s\n  %s\n%s", command->name,
                command->flags ? " [OPTION...]" : "", command->operands, command->summary,
                command->flags ? "\nOptions:\n" : "");
    describe_flags(text, command->flags);
    if (command->run == command_cc)
        sd_text_add(text, "\nOptions, besides clang's:\n  %-25s %s\n", "--program",
                    "build a program whose stores `sundew pmem` sees one by one");
}

/* Sundew's files lie beside the program in a build tree, and under its prefix once installed. */
static enum sd_status find_home(struct invocation *run, struct sd_error *err)
{
    char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        return sd_fail(err, SD_ESYSTEM, "cannot find this program through /proc/self/exe: %s",
                       strerror(errno));
    run->program = sd_arena_string(&run->arena, program);
    for (int level = 0; level < 2 && !run->home && strrchr(program, '/'); level++) {
        *strrchr(program, '/') = '\0';
        const char *home = sd_arena_format(&run->arena, "%s/lib/sundew", program);
        if (access(sd_arena_format(&run->arena, "%s/contracts", home), F_OK) == 0)
            run->home = home;
    }
    free(program);
    return run->home
               ? SD_OK
               : sd_fail(err, SD_ESYSTEM,
                         "cannot find lib/sundew beside or above %s; is the installation whole?",
                         run->program);
}

static enum sd_status run_command(struct invocation *run, const struct command *command,
                                  struct sd_error *err)
{
    const struct sd_words *operands = &run->words;
    if (command->most != SIZE_MAX) {
        SD_TRY(parse_arguments(&run->words, command->flags, &run->arguments, err));
        operands = &run->arguments.operands;
    } else {
        SD_EACH(word, run->words)
            SD_TRY(check_pasted(*word, err));
    }
    if (run->arguments.help ||
        (run->words.count == 1 && strcmp(run->words.items[0], "--help") == 0)) {
        print_usage(&run->output, command);
        return SD_OK;
    }
    if (operands->count < command->fewest)
        return sd_fail(err, SD_EINPUT, "too few arguments; usage: sundew %s %s", command->name,
                       command->operands);
    if (operands->count > command->most)
        return sd_fail(err, SD_EINPUT, "unexpected argument '%.200s'; usage: sundew %s %s",
                       operands->items[command->most], command->name, command->operands);
    SD_TRY(read_shard(&run->arguments, err));
    SD_TRY(check_outputs(run, err));
    SD_TRY(find_home(run, err));
    return command->run(run, err);
}

static enum sd_status run_builder(struct invocation *run, const char *name, struct sd_error *err)
{
    const char *printed;
    SD_EACH(word, run->words)
        SD_TRY(check_pasted(*word, err));
    SD_TRY(sd_builder_run(run->home, name, &run->words, &run->arena, &printed, err));
    sd_text_add(&run->output, "%s\n", printed);
    return SD_OK;
}

/* Each is a command too. Without its home, Sundew has none, and can still give help. */
static struct sd_words find_builders(struct invocation *run)
{
    struct sd_error ignored;
    struct sd_words names = {0};
    if (find_home(run, &ignored) == SD_OK)
        sd_builder_names(run->home, &run->arena, &names);
    return names;
}

static enum sd_status dispatch(struct invocation *run, const char *name,
                               const struct sd_words *builders, struct sd_error *err)
{
    if (strcmp(name, "--version") == 0) {
        sd_text_add(&run->output, "sundew %s\n", SUNDEW_VERSION);
        return SD_OK;
    }
    if (strcmp(name, "help") == 0 || strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        if (run->words.count == 0) {
            print_overview(run, builders);
            return SD_OK;
        }
        name = run->words.items[0];
        run->words.items[0] = "--help";
    }
    size_t count = SD_COUNT(commands);
    const char **names = SD_NEW(&run->arena, const char *, count + builders->count);
    for (size_t i = 0; i < SD_COUNT(commands); i++)
        names[i] = commands[i].name;
    SD_EACH(builder, *builders)
        names[count++] = *builder;
    size_t index;
    SD_TRY(sd_match_word(name, "command", names, count, &index, err));
    if (index >= SD_COUNT(commands))
        return run_builder(run, names[index], err);
    return run_command(run, &commands[index], err);
}

static void release(struct invocation *run)
{
    sd_folder_close(&run->folder);
    sd_report_free(&run->report);
    if (run->pmem)
        sd_pmem_close(run->pmem);
    sd_plan_free(&run->plan);
    sd_target_close(&run->target);
    free_arguments(&run->arguments);
    free(run->words.items);
    free(run->output.items);
    sd_arena_free(&run->arena);
}

static void on_out_of_memory(void)
{
    fputs("error: out of memory\n", stderr);
    _exit(SD_EXIT_INCOMPLETE);
}

/* What another program has said follows on indented lines, as sd_quote_lines makes them. */
static void print_error(char *message, struct sd_arena *arena)
{
    const char *lead = "error: ";
    for (char *end; (end = strstr(message, "\n  ")); message = end + 1) {
        *end = '\0';
        fprintf(stderr, "%s%s\n", lead, sd_printable(arena, message));
        lead = "";
    }
    fprintf(stderr, "%s%s\n", lead, sd_printable(arena, message));
}

static void on_failed_assertion(const char *message)
{
    end_progress();
    fprintf(stderr, "error: %s\n", message);
    _exit(SD_EXIT_INCOMPLETE);
}

/* With a handler the write fails instead, and programs that Sundew starts do not inherit one. */
static void on_refused_write(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    struct invocation run = {.folder.arena = &run.arena};
    struct sd_error err = {""};
    sd_on_out_of_memory(on_out_of_memory);
    if (!sd_on_failed_assertion(on_failed_assertion))
        on_out_of_memory();
    signal(SIGPIPE, on_refused_write);
    signal(SIGXFSZ, on_refused_write);
    for (int i = 2; i < argc; i++)
        SD_PUSH(run.words, argv[i]);
    struct sd_words builders = find_builders(&run);
    enum sd_status status = dispatch(&run, argc > 1 ? argv[1] : "help", &builders, &err);
    free(builders.items);
    if (status != SD_OK)
        explain_pasted(&run.words, &err);
    FILE *stream = argc > 1 ? stdout : stderr;
    if (fwrite(sd_text_string(&run.output), 1, run.output.count, stream) != run.output.count ||
        fflush(stream) != 0)
        status = sd_fail(&err, SD_ESYSTEM, "cannot write to standard output: %s", strerror(errno));
    if (status != SD_OK)
        print_error(err.message, &run.arena);
    if (status == SD_ELIMIT)
        run.exit_code = SD_EXIT_INCOMPLETE;
    else if (status != SD_OK || argc == 1)
        run.exit_code = SD_EXIT_USAGE;
    release(&run);
    return (int)run.exit_code;
}
