#include "sim/compile/compile.h"

#include "base/file.h"
#include "base/keeper.h"
#include "sim/compile/atomic_marks.h"
#include "sim/compile/cc_outputs.h"
#include "sim/compile/store_order.h"
#include "sim/machine/imports.h"
#include "sim/machine/port.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* These lists follow the user's flags, and so override them. */
static const char *const for_all_code[] = {
    "-g", "-fno-lto", "-U_FORTIFY_SOURCE", "-masm=att", "-fintegrated-as", "-fverbose-asm",
    /* Call stacks come from frame pointers, and inserted calls push below the stack pointer. */
    "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer", "-fno-optimize-sibling-calls",
    "-mllvm", "-enable-shrink-wrap=false", "-mno-red-zone", "-Wno-unused-command-line-argument"};

static const char *const for_ports[] = {"-fPIC", "-fno-plt", "-fno-stack-protector",
                                        "-fcf-protection=none", "-mcmodel=small",
                                        /* Earlier versions do not tell of _Atomic types. */
                                        "-gdwarf-5",
                                        /* An uninitialised local reads the same in every run. */
                                        "-ftrivial-auto-var-init=pattern",
                                        /* No pointer may opt out of the hooks. */
                                        "-Daddress_space(n)=", "-D__address_space__(n)=", "-mclwb",
                                        "-mclflushopt", "-mcx16", "-D__SUNDEW__",
                                        /* See sim/threads/locals.c. */
                                        "-femulated-tls"};

/* Both would need the C++ library, whose accesses nobody sees. */
static const char *const for_cxx_ports[] = {"-fno-exceptions", "-fno-rtti"};

/* Outline hooks on every access. They would keep an optimiser from merging and moving stores. */
static const char *const hooks[] = {"-fno-builtin", "-fsanitize=kernel-address",
                                    "-mllvm",       "-asan-instrumentation-with-call-threshold=0",
                                    "-mllvm",       "-asan-opt=0",
                                    "-mllvm",       "-asan-stack=0",
                                    "-mllvm",       "-asan-globals=0",
                                    "-mllvm",       "-asan-memory-access-callback-prefix=__sd_"};

/* A function that is built for ThreadSanitizer loads nothing that its source would not. */
static const char *const no_speculation[] = {"-fsanitize=thread",
                                             "-mllvm",
                                             "-tsan-instrument-memory-accesses=0",
                                             "-mllvm",
                                             "-tsan-instrument-func-entry-exit=0",
                                             "-mllvm",
                                             "-tsan-instrument-atomics=0",
                                             "-mllvm",
                                             "-tsan-instrument-memintrinsics=0"};

struct job {
    struct sd_arena arena;
    struct sd_cc_request request;
    const char *home;
    const char *clang;
    struct sd_kept_folder folder; /* Of temporary files. */
    size_t temporary_count;
    struct sd_words outputs;
    struct sd_words command;
    struct sd_text *refusals;
};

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
    return sd_arena_format(&job->arena, "%s/%zu%s", job->folder.path, job->temporary_count++,
                           suffix);
}

/* Ends the command with `flag` and a temporary file, runs it, and reads that file. */
static enum sd_status run_for_text(struct job *job, const char *flag, const char *source,
                                   char **text, struct sd_error *err)
{
    const char *path = temporary(job, ".s");
    ADD(job, flag, path);
    SD_TRY(run(job, sd_arena_format(&job->arena, "%s does not compile", source), err));
    return sd_read_text_up_to(path, SD_FILE_LIMIT, &job->arena, text, err);
}

static const char *with_suffix(struct job *job, const char *path, const char *suffix)
{
    const char *slash = strrchr(path, '/');
    const char *dot = strrchr(slash ? slash : path, '.');
    return sd_arena_format(&job->arena, "%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)),
                           path, suffix);
}

/* Optimised code is left as clang would ship it, and gets its hooks when it is rewritten. The
 * sanitizer's hooks are quicker, and do for code whose stores never reach a device. */
static bool is_as_shipped(const struct sd_cc_request *request)
{
    return request->is_optimised && !request->has_early_hooks;
}

static void begin_compiling(struct job *job)
{
    const struct sd_cc_request *request = &job->request;
    ADD(job, job->clang, "-O0");
    add_words(job, request->flags.items, request->flags.count);
    add_words(job, for_all_code, SD_COUNT(for_all_code));
    if (!is_as_shipped(request)) {
        add_words(job, hooks, SD_COUNT(hooks));
        /* Only a program's stores matter. A copy can leave undecided bytes in a port's locals. */
        if (request->code == SD_PROGRAM_CODE)
            ADD(job, "-mllvm", "-asan-instrument-reads=0");
        else
            ADD(job, "-mllvm", "-asan-use-stack-safety=0", "-mllvm", "-no-stack-coloring");
    }
    if (request->code == SD_PROGRAM_CODE)
        return;
    add_words(job, for_ports, SD_COUNT(for_ports));
    ADD(job, "-include", sd_arena_format(&job->arena, "%s/include/sundew/marks.h", job->home));
    ADD(job, "-isystem", sd_arena_format(&job->arena, "%s/include", job->home), "-isystem",
        sd_arena_format(&job->arena, "%s/include/sundew/compat", job->home));
}

static bool is_cxx(const struct sd_cc_input *input)
{
    return input->language && strcmp(input->language, "c++") == 0;
}

static void add_source(struct job *job, const struct sd_cc_input *input)
{
    if (is_cxx(input) && job->request.code != SD_PROGRAM_CODE)
        add_words(job, for_cxx_ports, SD_COUNT(for_cxx_ports));
    ADD(job, "-x", input->language ? input->language : "none", input->word);
}

/* The file that the dependencies of a source are about. */
static const char *target_of(const struct job *job, const struct sd_cc_input *input)
{
    return job->request.goal == SD_CC_LINK ? job->request.output : input->output;
}

static bool lists_dependencies(const struct job *job)
{
    const struct sd_words *flags = &job->request.dependency_flags;
    return sd_cc_has_flag(flags, "-MD") || sd_cc_has_flag(flags, "-MMD");
}

static void add_dependency_flags(struct job *job, const struct sd_cc_input *input)
{
    const struct sd_words *flags = &job->request.dependency_flags;
    add_words(job, flags->items, flags->count);
    if (!lists_dependencies(job))
        return;
    if (!sd_cc_has_flag(flags, "-MF"))
        ADD(job, "-MF", with_suffix(job, target_of(job, input), ".d"));
    if (!sd_cc_has_flag(flags, "-MT") && !sd_cc_has_flag(flags, "-MQ"))
        ADD(job, "-MQ", target_of(job, input));
}

static bool is_regular(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

/* True if the source has reacted to the sanitizer, and calls its runtime. */
static bool needs_runtime(const char *assembly)
{
    for (const char *name = assembly; (name = strstr(name, "__tsan_")); name++) {
        if (!sd_starts_with(name, "__tsan_init"))
            return true;
    }
    return strstr(assembly, "*Annotate") != NULL;
}

/* Compiles the source once more, in two halves, and marks its atomics in between: after the
 * optimiser in code that is as shipped, and otherwise before the sanitizer. */
static enum sd_status compile_with_marks(struct job *job, const struct sd_cc_input *input,
                                         bool may_speculate, char **assembly, struct sd_error *err)
{
    bool marks_late = is_as_shipped(&job->request);
    char *code;
    begin_compiling(job);
    add_words(job, no_speculation, may_speculate ? 0 : SD_COUNT(no_speculation));
    if (!marks_late)
        ADD(job, "-Xclang", "-disable-llvm-passes");
    ADD(job, "-D__SUNDEW_MARKS_LATER__", "-w", "-S", "-emit-llvm");
    add_source(job, input);
    SD_TRY(run_for_text(job, "-o", input->word, &code, err));

    struct sd_text marked = {0};
    const char *path = temporary(job, ".ll");
    sd_mark_atomics(code, &marked);
    code = sd_text_finish(&marked, &job->arena);
    SD_TRY(sd_write_file(path, code, strlen(code), err));
    begin_compiling(job);
    if (marks_late)
        ADD(job, "-Xclang", "-disable-llvm-passes");
    ADD(job, "-w", "-S", path);
    return run_for_text(job, "-o", input->word, assembly, err);
}

static enum sd_status compile_without_speculation(struct job *job, const struct sd_cc_input *input,
                                                  char **assembly, struct sd_error *err)
{
    begin_compiling(job);
    add_words(job, no_speculation, SD_COUNT(no_speculation));
    ADD(job, "-w", "-S");
    add_source(job, input);
    return run_for_text(job, "-o", input->word, assembly, err);
}

/* Replaces a port's first `assembly` where that would mislead the race detector. */
static enum sd_status prepare_for_threads(struct job *job, const struct sd_cc_input *input,
                                          char **assembly, struct sd_error *err)
{
    bool as_shipped = is_as_shipped(&job->request);
    bool needs_marks = is_cxx(input) || strstr(*assembly, "DW_TAG_atomic_type") ||
                       (as_shipped && strstr(*assembly, "sundew_mark_"));
    if (needs_marks)
        SD_TRY(compile_with_marks(job, input, true, assembly, err));
    if (!as_shipped)
        return SD_OK;
    /* An optimiser may load a value before it knows that it needs it, which looks like a race. So
     * code without such loads is preferred, provided that its stores are the same. */
    char *cautious;
    SD_TRY(needs_marks ? compile_with_marks(job, input, false, &cautious, err)
                       : compile_without_speculation(job, input, &cautious, err));
    if (!needs_runtime(cautious) && sd_stores_agree(*assembly, cautious))
        *assembly = cautious;
    return SD_OK;
}

static enum sd_status settle_widths(struct job *job, const char *source,
                                    const struct sd_widths *widths, struct sd_text *assembly,
                                    struct sd_error *err)
{
    if (widths->places.count == 0)
        return SD_OK;
    const char *path = temporary(job, ".s");
    SD_TRY(sd_write_file(path, widths->statements.items, widths->statements.count, err));
    char *intel;
    ADD(job, job->clang, "-cc1as", "-triple", "x86_64-linux-gnu", "-filetype", "asm",
        "-output-asm-variant", "1", path);
    SD_TRY(run_for_text(job, "-o", source, &intel, err));
    return sd_widths_define(widths, intel, assembly, err);
}

/* A source may be compiled several times, but a pipe can be read only once. */
static enum sd_status keep_piped_source(struct job *job, struct sd_cc_input *input,
                                        struct sd_error *err)
{
    struct stat file;
    bool is_standard = strcmp(input->word, "-") == 0;
    if (!is_standard && (stat(input->word, &file) != 0 || !S_ISFIFO(file.st_mode)))
        return SD_OK;
    char *text;
    begin_compiling(job);
    ADD(job, "-E", "-frewrite-includes");
    add_source(job, input);
    SD_TRY(run_for_text(job, "-o", input->word, &text, err));
    input->word = temporary(job, ".c");
    return sd_write_file(input->word, text, strlen(text), err);
}

/* As for clang, "-" is standard output. */
static enum sd_status write_assembly(const char *path, const struct sd_text *text,
                                     struct sd_error *err)
{
    if (strcmp(path, "-") != 0)
        return sd_write_file(path, text->items, text->count, err);
    if (fwrite(text->items, 1, text->count, stdout) == text->count && fflush(stdout) == 0)
        return SD_OK;
    return sd_fail(err, SD_ESYSTEM, "standard output: cannot write: %s", strerror(errno));
}

static enum sd_status refused(struct sd_error *err)
{
    return sd_fail(err, SD_EINPUT, "the port uses what Sundew cannot simulate, as listed above");
}

static enum sd_status compile(struct job *job, const struct sd_cc_input *input,
                              struct sd_error *err)
{
    char *text;
    begin_compiling(job);
    add_dependency_flags(job, input);
    ADD(job, "-S");
    add_source(job, input);
    SD_TRY(run_for_text(job, "-o", input->word, &text, err));
    if (job->request.code != SD_PROGRAM_CODE)
        SD_TRY(prepare_for_threads(job, input, &text, err));

    bool stops = job->request.goal == SD_CC_ASSEMBLY;
    const char *assembly = stops ? input->output : temporary(job, ".s");
    struct sd_text rewritten = {0};
    struct sd_widths widths = {.arena = &job->arena};
    bool is_whole =
        sd_assembly_rewrite(text, input->word, job->request.code, job->request.tests_ready_lines,
                            &rewritten, &widths, job->refusals);
    /* The linker lists the rest of what is refused. Without it, there is to be no output. */
    enum sd_status status = is_whole || job->request.goal == SD_CC_LINK ? SD_OK : refused(err);
    if (status == SD_OK)
        status = settle_widths(job, input->word, &widths, &rewritten, err);
    if (status == SD_OK)
        status = write_assembly(assembly, &rewritten, err);
    free(rewritten.items);
    sd_widths_free(&widths);
    if (status != SD_OK || stops)
        return status;
    ADD(job, job->clang, "-w", "-Wa,--no-warn", "-c", assembly, "-o", input->output);
    return run(job, sd_arena_format(&job->arena, "%s does not assemble", input->word), err);
}

/* Files go straight to the linker, since clang would compile any whose suffix it knows. */
static void add_link_inputs(struct job *job)
{
    SD_EACH(input, job->request.inputs) {
        if (input->language)
            ADD(job, input->output);
        else if (input->word[0] == '-')
            ADD(job, input->word);
        else
            ADD(job, "-Xlinker", input->word);
    }
}

/* The linker reports each use of a name that Sundew lacks, with its source line. */
static enum sd_status link_port(struct job *job, struct sd_error *err)
{
    bool is_refused = job->refusals->count > 0;
    const char *output = is_refused ? temporary(job, ".so") : job->request.output;
    ADD(job, job->clang, "-shared", "-nostdlib", "-fuse-ld=bfd",
        "-Wl,-z,defs,-z,now,-z,separate-code,-Bsymbolic,-u,sundew_port", "-o", output);
    struct sd_words names = {0};
    sd_import_names(&names);
    SD_EACH(name, names)
        ADD(job, sd_arena_format(&job->arena, "-Wl,--ignore-unresolved-symbol=%s", *name));
    free(names.items);
    ADD(job, "-Wl,-Bstatic");
    add_link_inputs(job);
    ADD(job, sd_arena_format(&job->arena, "%s/libsundew-vfs.a", job->home));
    SD_TRY(run(
        job,
        "the port does not link; of the C and C++ libraries it may use only what the manual's ports.md lists, whose accesses Sundew can see",
        err));
    if (is_refused)
        return refused(err);
    struct sd_port port;
    enum sd_status status = sd_port_open(&port, output, NULL, err);
    sd_port_close(&port);
    if (status != SD_OK && is_regular(output))
        unlink(output);
    return status;
}

static enum sd_status link_program(struct job *job, struct sd_error *err)
{
    ADD(job, job->clang, "-Wno-unused-command-line-argument", "-o", job->request.output);
    add_words(job, job->request.flags.items, job->request.flags.count);
    add_link_inputs(job);
    ADD(job, sd_arena_format(&job->arena, "%s/libsundew-program.a", job->home));
    return run(job, "the program does not link", err);
}

static const char *output_of(struct job *job, const char *source)
{
    const struct sd_cc_request *request = &job->request;
    const char *slash = strrchr(source, '/');
    if (request->goal == SD_CC_LINK)
        return temporary(job, ".o");
    if (request->output)
        return request->output;
    return with_suffix(job, slash ? slash + 1 : source,
                       request->goal == SD_CC_OBJECT ? ".o" : ".s");
}

static enum sd_status name_outputs(struct job *job, struct sd_error *err)
{
    struct sd_cc_request *request = &job->request;
    size_t sources = 0;
    if (request->goal == SD_CC_LINK && !request->output)
        request->output = "a.out";
    if (request->output)
        SD_PUSH(job->outputs, request->output);
    SD_EACH(path, request->side_outputs)
        SD_PUSH(job->outputs, *path);
    SD_EACH(input, request->inputs) {
        if (!input->language || request->goal == SD_CC_NO_CODE)
            continue;
        sources++;
        input->output = output_of(job, input->word);
        SD_PUSH(job->outputs, input->output);
        if (lists_dependencies(job) && !sd_cc_has_flag(&request->dependency_flags, "-MF"))
            SD_PUSH(job->outputs, with_suffix(job, target_of(job, input), ".d"));
    }
    if (request->goal != SD_CC_LINK && request->output && sources > 1)
        return sd_fail(err, SD_EINPUT, "-o names one file, but there are several to compile");
    return SD_OK;
}

static enum sd_status protect_inputs(struct job *job, struct sd_error *err)
{
    SD_TRY(sd_cc_check_arguments(&job->request, &job->outputs, &job->arena, err));
    if (!sd_cc_may_replace_text(&job->outputs))
        return SD_OK;
    SD_EACH(input, job->request.inputs) {
        /* Preprocessed text includes nothing. */
        if (!input->language || sd_ends_with(input->language, "cpp-output") ||
            strcmp(input->language, "assembler") == 0 || !is_regular(input->word))
            continue;
        char *rule;
        begin_compiling(job);
        ADD(job, "-w", "-M", "-MG", "-MT", "target");
        add_source(job, input);
        SD_TRY(run_for_text(job, "-MF", input->word, &rule, err));
        SD_TRY(sd_cc_check_rule(rule, &job->outputs, err));
    }
    return SD_OK;
}

static enum sd_status pass_through(struct job *job, struct sd_error *err)
{
    const struct sd_cc_request *request = &job->request;
    begin_compiling(job);
    add_words(job, request->dependency_flags.items, request->dependency_flags.count);
    SD_EACH(input, request->inputs)
        add_source(job, input);
    if (request->output)
        ADD(job, "-o", request->output);
    return run(job, "clang failed", err);
}

static enum sd_status build(struct job *job, struct sd_error *err)
{
    const struct sd_cc_request *request = &job->request;
    SD_TRY(name_outputs(job, err));
    SD_TRY(protect_inputs(job, err));
    if (request->goal == SD_CC_NO_CODE)
        return pass_through(job, err);
    enum sd_status status = SD_OK;
    SD_EACH(input, request->inputs) {
        if (!input->language)
            continue;
        if (request->code != SD_PROGRAM_CODE)
            SD_TRY(keep_piped_source(job, input, err));
        /* As clang does, it goes on, so that one run shows every source's mistakes. */
        struct sd_error later;
        enum sd_status own = compile(job, input, status == SD_OK ? err : &later);
        status = status == SD_OK ? own : status;
    }
    if (status != SD_OK || request->goal != SD_CC_LINK)
        return status;
    return request->code == SD_PROGRAM_CODE ? link_program(job, err) : link_port(job, err);
}

static enum sd_status build_in_folder(struct job *job, struct sd_error *err)
{
    SD_TRY(sd_kept_folder_make(&job->folder, &job->arena, err));
    enum sd_status status = build(job, err);
    sd_kept_folder_remove(&job->folder);
    return status;
}

enum sd_status sd_compile(const struct sd_words *arguments, const char *home,
                          struct sd_text *refusals, struct sd_error *err)
{
    const char *clang = getenv("SUNDEW_CLANG");
    struct job job = {
        .home = home, .refusals = refusals, .clang = clang && *clang ? clang : "clang"};
    enum sd_status status = sd_cc_parse(&job.request, arguments, &job.arena, err);
    if (status == SD_OK && job.request.inputs.count == 0)
        status = pass_through(&job, err);
    else if (status == SD_OK)
        status = build_in_folder(&job, err);
    sd_cc_request_free(&job.request);
    free(job.outputs.items);
    free(job.command.items);
    sd_arena_free(&job.arena);
    return status;
}
