#include "sim/compile.h"

#include "base/file.h"
#include "sim/assembly.h"
#include "sim/imports.h"
#include "sim/port.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* These follow the user's flags, and so override them. */
static const char *const instrumentation[] = {
    "-g", "-fPIC", "-fno-builtin", "-fno-plt", "-fno-lto", "-U_FORTIFY_SOURCE", "-masm=att",
    "-fintegrated-as", "-fverbose-asm", "-fno-stack-protector", "-fcf-protection=none",
    /* Call stacks come from frame pointers, and inserted calls push below the stack pointer. */
    "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer", "-fno-optimize-sibling-calls",
    "-mno-red-zone",
    /* Hooks are called by name, and no stack slot serves two variables. */
    "-mcmodel=small", "-mllvm", "-no-stack-coloring",
    /* An uninitialised local reads the same in every run. */
    "-ftrivial-auto-var-init=pattern",
    /* Outline hooks on every access. */
    "-fsanitize=kernel-address", "-mllvm", "-asan-instrumentation-with-call-threshold=0", "-mllvm",
    "-asan-opt=0", "-mllvm", "-asan-stack=0",
    /* Locals too, since a copy can leave undecided bytes in them. */
    "-mllvm", "-asan-use-stack-safety=0", "-mllvm", "-asan-globals=0", "-mllvm",
    "-asan-memory-access-callback-prefix=__sd_",
    /* No function or pointer may opt out of them. */
    "-Daddress_space(n)=", "-D__address_space__(n)=", "-Dno_sanitize(...)=unused",
    "-D__no_sanitize__(...)=unused", "-Dno_sanitize_address=unused",
    "-D__no_sanitize_address__=unused", "-Dno_address_safety_analysis=unused",
    "-D__no_address_safety_analysis__=unused", "-Ddisable_sanitizer_instrumentation=unused",
    "-D__disable_sanitizer_instrumentation__=unused", "-mclwb", "-mclflushopt", "-mcx16",
    "-D__SUNDEW__", "-Wno-unused-command-line-argument"};

/* A program runs for real, and only its stores matter. */
static const char *const program_instrumentation[] = {"-g",
                                                      "-fno-builtin",
                                                      "-fno-lto",
                                                      "-U_FORTIFY_SOURCE",
                                                      "-masm=att",
                                                      "-fintegrated-as",
                                                      "-fverbose-asm",
                                                      "-fno-omit-frame-pointer",
                                                      "-fno-optimize-sibling-calls",
                                                      "-mno-red-zone",
                                                      "-fsanitize=kernel-address",
                                                      "-mllvm",
                                                      "-asan-instrumentation-with-call-threshold=0",
                                                      "-mllvm",
                                                      "-asan-opt=0",
                                                      "-mllvm",
                                                      "-asan-stack=0",
                                                      "-mllvm",
                                                      "-asan-globals=0",
                                                      "-mllvm",
                                                      "-asan-instrument-reads=0",
                                                      "-mllvm",
                                                      "-asan-memory-access-callback-prefix=__sd_",
                                                      "-Wno-unused-command-line-argument"};

static const char *const flags_with_value[] = {
    "-I",         "-D",      "-U",        "-include", "-imacros", "-isystem", "-iquote",
    "-idirafter", "-MF",     "-MT",       "-MQ",      "-x",       "-Xclang",  "-Xpreprocessor",
    "-mllvm",     "-target", "--sysroot", "--param",  "-Xlinker"};

/* Sundew does its own linking and sanitising, and stands in for these libraries. */
static const char *const ignored_flags[] = {"-shared", "-static",   "-pie",      "-no-pie",
                                            "-s",      "-rdynamic", "-lc",       "-lm",
                                            "-lrt",    "-ldl",      "-lpthread", "-lpmem"};
static const char *const ignored_prefixes[] = {"-fsanitize", "-Wl,", "-gsplit-dwarf", "--coverage"};

struct job {
    struct sd_arena arena;
    const char *home;
    const char *clang;
    const char *folder; /* Of temporary files. */
    struct sd_words temporaries;
    struct sd_words flags;
    struct sd_words inputs; /* Files and libraries, in the order of the link. */
    struct sd_words command;
    const char *output;
    enum {
        LINK,
        OBJECT,
        ASSEMBLY,
        PASS_THROUGH
    } goal;
    enum sd_code code;
};

static bool is_among(const char *word, const char *const *list, size_t count, bool prefix)
{
    for (size_t i = 0; i < count; i++) {
        if (word && (prefix ? sd_starts_with(word, list[i]) : strcmp(word, list[i]) == 0))
            return true;
    }
    return false;
}

static bool has_flag(const struct job *job, const char *prefix)
{
    SD_EACH(flag, job->flags) {
        if (sd_starts_with(*flag, prefix))
            return true;
    }
    return false;
}

static bool is_ignored(const struct job *job, const char *word)
{
    if (job->code == SD_PROGRAM_CODE)
        return sd_starts_with(word, "-fsanitize") || strcmp(word, "--program") == 0;
    return is_among(word, ignored_flags, SD_COUNT(ignored_flags), false) ||
           is_among(word, ignored_prefixes, SD_COUNT(ignored_prefixes), true);
}

static void add_input(struct job *job, const char *word)
{
    if (!is_ignored(job, word))
        SD_PUSH(job->inputs, word);
}

static enum sd_status parse(struct job *job, const struct sd_words *arguments, struct sd_error *err)
{
    static const char *const no_code[] = {"-E", "-M", "-MM", "-fsyntax-only"};
    static const char *const for_linker[] = {"-o", "-l", "-L"};
    if (is_among("--program", arguments->items, arguments->count, false))
        job->code = SD_PROGRAM_CODE;
    for (size_t i = 0; i < arguments->count; i++) {
        const char *word = arguments->items[i];
        bool joins = is_among(word, for_linker, SD_COUNT(for_linker), false);
        bool has_value = is_among(word, flags_with_value, SD_COUNT(flags_with_value), false);
        if ((joins || has_value) && ++i == arguments->count)
            return sd_fail(err, SD_EINPUT, "%s needs a value", word);
        if (joins)
            word = sd_arena_format(&job->arena, "%s%s", word, arguments->items[i]);
        if (is_among(word, no_code, SD_COUNT(no_code), false))
            job->goal = PASS_THROUGH;

        if (word[0] == '@')
            return sd_fail(err, SD_EINPUT, "response files such as %.80s are not supported", word);
        if (strcmp(word, "--library") == 0) {
            job->code = SD_MAX(job->code, SD_LIBRARY_CODE);
        } else if (sd_starts_with(word, "-o")) {
            job->output = word + 2;
        } else if (strcmp(word, "-c") == 0 || strcmp(word, "-S") == 0) {
            job->goal = SD_MAX(job->goal, word[1] == 'c' ? OBJECT : ASSEMBLY);
        } else if (word[0] != '-' || word[1] == '\0' || word[1] == 'l' || word[1] == 'L' ||
                   sd_starts_with(word, "-Wl,")) {
            add_input(job, word);
        } else if (!is_ignored(job, word)) {
            SD_PUSH(job->flags, word);
            if (has_value)
                SD_PUSH(job->flags, arguments->items[i]);
        }
    }
    return SD_OK;
}

static void add_words(struct job *job, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        SD_PUSH(job->command, words[i]);
}

#define ADD(job, ...)                                                                              \
    add_words((job), (const char *const[]){__VA_ARGS__},                                           \
              sizeof((const char *const[]){__VA_ARGS__}) / sizeof(const char *))

static enum sd_status run(struct job *job, const char *failure, struct sd_error *err)
{
    SD_PUSH(job->command, NULL);
    pid_t child;
    int error = posix_spawnp(&child, job->clang, NULL, NULL, (char **)job->command.items, environ);
    job->command.count = 0;
    if (error)
        return sd_fail(err, SD_ESYSTEM,
                       "cannot run %s: %s; install clang 14 or newer, or name it in SUNDEW_CLANG",
                       job->clang, strerror(error));
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0 ? SD_OK : sd_fail(err, SD_EINPUT, "%s", failure);
}

static const char *temporary(struct job *job, const char *suffix)
{
    SD_PUSH(job->temporaries,
            sd_arena_format(&job->arena, "%s/%zu%s", job->folder, job->temporaries.count, suffix));
    return SD_LAST(job->temporaries);
}

static const char *with_suffix(struct job *job, const char *path, const char *suffix)
{
    const char *slash = strrchr(path, '/');
    const char *dot = strrchr(slash ? slash : path, '.');
    return sd_arena_format(&job->arena, "%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)),
                           path, suffix);
}

static void begin_compiling(struct job *job)
{
    ADD(job, job->clang, "-O0");
    add_words(job, job->flags.items, job->flags.count);
    if (job->code == SD_PROGRAM_CODE) {
        add_words(job, program_instrumentation, SD_COUNT(program_instrumentation));
        return;
    }
    add_words(job, instrumentation, SD_COUNT(instrumentation));
    ADD(job, "-include", sd_arena_format(&job->arena, "%s/include/sundew/marks.h", job->home));
    ADD(job, "-isystem", sd_arena_format(&job->arena, "%s/include", job->home), "-isystem",
        sd_arena_format(&job->arena, "%s/include/sundew/compat", job->home));
}

static enum sd_status compile(struct job *job, const char *source, const char *output,
                              struct sd_error *err)
{
    const char *assembly = temporary(job, ".s");
    const char *target = job->goal != LINK ? output : job->output;
    begin_compiling(job);
    if (has_flag(job, "-MD") || has_flag(job, "-MMD")) {
        if (!has_flag(job, "-MF"))
            ADD(job, "-MF", with_suffix(job, target, ".d"));
        if (!has_flag(job, "-MT") && !has_flag(job, "-MQ"))
            ADD(job, "-MQ", target);
    }
    ADD(job, "-S", source, "-o", assembly);
    SD_TRY(run(job, sd_arena_format(&job->arena, "%s does not compile", source), err));

    char *text;
    struct sd_text rewritten = {0};
    SD_TRY(sd_read_text_up_to(assembly, SD_FILE_LIMIT, &job->arena, &text, err));
    enum sd_status status = sd_assembly_rewrite(text, source, job->code, &rewritten, err);
    if (status == SD_OK)
        status = sd_write_file(job->goal == ASSEMBLY ? output : assembly, rewritten.items,
                               rewritten.count, err);
    free(rewritten.items);
    if (status != SD_OK || job->goal == ASSEMBLY)
        return status;
    ADD(job, job->clang, "-w", "-Wa,--no-warn", "-c", assembly, "-o", output);
    return run(job, sd_arena_format(&job->arena, "%s does not assemble", source), err);
}

/* The linker reports each use of a name that Sundew lacks, with its source line. */
static enum sd_status link_port(struct job *job, struct sd_error *err)
{
    ADD(job, job->clang, "-shared", "-nostdlib", "-fuse-ld=bfd",
        "-Wl,-z,defs,-z,now,-z,separate-code,-Bsymbolic,-u,sundew_port", "-o", job->output);
    struct sd_words names = {0};
    sd_import_names(&names);
    SD_EACH(name, names)
        ADD(job, sd_arena_format(&job->arena, "-Wl,--ignore-unresolved-symbol=%s", *name));
    free(names.items);
    ADD(job, "-Wl,-Bstatic");
    add_words(job, job->inputs.items, job->inputs.count);
    ADD(job, sd_arena_format(&job->arena, "%s/libsundew-vfs.a", job->home));
    SD_TRY(run(
        job,
        "the port does not link; of the C library it may use only memory, string, formatting and sorting functions, whose accesses Sundew can see",
        err));
    struct sd_port port;
    enum sd_status status = sd_port_open(&port, job->output, NULL, err);
    sd_port_close(&port);
    if (status != SD_OK)
        unlink(job->output);
    return status;
}

static enum sd_status link_program(struct job *job, struct sd_error *err)
{
    ADD(job, job->clang, "-Wno-unused-command-line-argument", "-o", job->output);
    add_words(job, job->flags.items, job->flags.count);
    ADD(job, "-x", "none");
    add_words(job, job->inputs.items, job->inputs.count);
    ADD(job, sd_arena_format(&job->arena, "%s/libsundew-program.a", job->home));
    return run(job, "the program does not link", err);
}

static enum sd_status build(struct job *job, struct sd_error *err)
{
    static const char *const compiled[] = {".o", ".a", ".lo"};
    if (job->goal != LINK && job->output && job->inputs.count > 1)
        return sd_fail(err, SD_EINPUT, "-o names one file, but there are several to compile");
    if (job->goal == LINK && !job->output)
        job->output = "a.out";
    SD_EACH(input, job->inputs) {
        const char *suffix = strrchr(*input, '.');
        if ((*input)[0] == '-' && (*input)[1] != '\0')
            continue;
        if (is_among(suffix, compiled, SD_COUNT(compiled), false) ||
            (job->code == SD_PROGRAM_CODE && job->goal == LINK && !sd_ends_with(*input, ".c") &&
             !has_flag(job, "-x")))
            continue;
        if (!sd_ends_with(*input, ".c") && (sd_ends_with(*input, ".i") || !has_flag(job, "-x")))
            return sd_fail(
                err, SD_EINPUT,
                "%s: a port is built from .c files, and from objects and archives that sundew cc compiled",
                *input);
        const char *slash = strrchr(*input, '/');
        const char *output = job->goal == LINK ? temporary(job, ".o") : job->output;
        if (!output)
            output =
                with_suffix(job, slash ? slash + 1 : *input, job->goal == OBJECT ? ".o" : ".s");
        SD_TRY(compile(job, *input, output, err));
        *input = output;
    }
    if (job->goal != LINK)
        return SD_OK;
    return job->code == SD_PROGRAM_CODE ? link_program(job, err) : link_port(job, err);
}

static enum sd_status pass_through(struct job *job, struct sd_error *err)
{
    begin_compiling(job);
    add_words(job, job->inputs.items, job->inputs.count);
    if (job->output)
        ADD(job, "-o", job->output);
    return run(job, "clang failed", err);
}

static enum sd_status build_in_folder(struct job *job, struct sd_error *err)
{
    job->folder = sd_make_temporary_folder(&job->arena, err);
    if (!job->folder)
        return SD_ESYSTEM;
    enum sd_status status = build(job, err);
    SD_EACH(path, job->temporaries)
        unlink(*path);
    rmdir(job->folder);
    return status;
}

enum sd_status sd_compile(const struct sd_words *arguments, const char *home, struct sd_error *err)
{
    const char *clang = getenv("SUNDEW_CLANG");
    struct job job = {.home = home, .clang = clang && *clang ? clang : "clang"};
    enum sd_status status = parse(&job, arguments, err);
    if (status == SD_OK)
        status = job.goal == PASS_THROUGH || job.inputs.count == 0 ? pass_through(&job, err)
                                                                   : build_in_folder(&job, err);
    free(job.temporaries.items);
    free(job.flags.items);
    free(job.inputs.items);
    free(job.command.items);
    sd_arena_free(&job.arena);
    return status;
}
