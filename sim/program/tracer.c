#include "sim/program/tracer.h"

#include "base/file.h"
#include "sim/program/host.h"
#include "sim/program/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct sd_decoder *const decoder_lists[] = {sd_name_decoders, sd_file_decoders};

/* What the child could not do. */
struct mishap {
    enum {
        TRACE,
        ENTER,
        FILTER,
        EXECUTE
    } step;
    int error;
};

/* Only the calls that can change a file stop the program. */
static int add_rules(scmp_filter_ctx filter, const struct sd_decoder *decoder)
{
    static const unsigned writing[] = {O_WRONLY, O_RDWR, O_CREAT, O_TRUNC};
    int number = (int)decoder->number;
    int error = 0;
    if (number == SYS_mmap)
        return seccomp_rule_add(
            filter, SCMP_ACT_TRACE(0), number, 1,
            SCMP_A3(SCMP_CMP_MASKED_EQ, MAP_SHARED | MAP_ANONYMOUS, MAP_SHARED));
    if (number != SYS_open && number != SYS_openat)
        return seccomp_rule_add(filter, SCMP_ACT_TRACE(0), number, 0);
    for (size_t i = 0; i < SD_COUNT(writing) && !error; i++)
        error = seccomp_rule_add(
            filter, SCMP_ACT_TRACE(0), number, 1,
            SCMP_CMP(decoder->flags - 1U, SCMP_CMP_MASKED_EQ, writing[i], writing[i]));
    return error;
}

static int load_filter(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int error =
        filter ? seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW) : -ENOMEM;
    for (size_t i = 0; i < SD_COUNT(decoder_lists); i++) {
        for (const struct sd_decoder *decoder = decoder_lists[i]; decoder->name && !error;
             decoder++)
            error = add_rules(filter, decoder);
    }
    /* Sharing blocks would change a file unseen, and the simulated file systems cannot do it. */
    static const uint64_t clones[] = {FICLONE, FICLONERANGE};
    for (size_t i = 0; i < SD_COUNT(clones) && !error; i++)
        error = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EOPNOTSUPP), SYS_ioctl, 1,
                                 SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, clones[i]));
    return error ? error : seccomp_load(filter);
}

static _Noreturn void become_program(const struct sd_launch *launch, const char *root, int report)
{
    struct mishap mishap = {TRACE, 0};
    if (launch->output_to_error)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 && raise(SIGSTOP) == 0)
        mishap.step = ENTER;
    if (mishap.step == ENTER && chdir(root) == 0 && setenv("PWD", root, 1) == 0)
        mishap.step = FILTER;
    if (mishap.step == FILTER && (errno = -load_filter()) == 0) {
        mishap.step = EXECUTE;
        execvp(launch->arguments[0], (char *const *)launch->arguments);
    }
    mishap.error = errno;
    _exit(write(report, &mishap, sizeof mishap) < 0 ? 126 : 127);
}

static struct sd_thread *thread_of(struct sd_tracer *tracer, pid_t id)
{
    SD_EACH(thread, tracer->threads) {
        if (thread->id == id)
            return thread;
    }
    SD_PUSH(tracer->threads, (struct sd_thread){.id = id});
    return &SD_LAST(tracer->threads);
}

static void forget_call(struct sd_syscall *call)
{
    free(call->paths[0]);
    free(call->paths[1]);
    *call = (struct sd_syscall){0};
}

static void begin_source(struct sd_tracer *tracer, struct sd_thread *thread, const char *call)
{
    char *name = "";
    struct sd_error ignored;
    if (!thread->name && sd_read_text(sd_arena_format(tracer->arena, "/proc/%d/comm", thread->id),
                                      tracer->arena, &name, &ignored) == SD_OK)
        thread->name = sd_printable(tracer->arena, sd_next_line(&name));
    tracer->source =
        thread->name ? sd_arena_format(tracer->arena, "%s, by %s", call, thread->name) : call;
}

static void end_source(struct sd_tracer *tracer)
{
    if (tracer->program->calls.count > 0)
        SD_LAST(tracer->program->calls).continues = false;
}

static void on_entry(struct sd_tracer *tracer, struct sd_thread *thread)
{
    struct user_regs_struct registers;
    struct sd_syscall *call = &thread->call;
    forget_call(call);
    if (tracer->too_large || ptrace(PTRACE_GETREGS, thread->id, NULL, &registers) != 0)
        return;
    *call = (struct sd_syscall){.thread = thread->id,
                                .arguments = {registers.rdi, registers.rsi, registers.rdx,
                                              registers.r10, registers.r8, registers.r9}};
    for (size_t i = 0; i < SD_COUNT(decoder_lists); i++) {
        for (const struct sd_decoder *decoder = decoder_lists[i]; decoder->name; decoder++)
            call->decoder = decoder->number == (long)registers.orig_rax ? decoder : call->decoder;
    }
    if (call->decoder && !call->decoder->enter(tracer, call))
        forget_call(call);
    /* A lone thread need not stop at the exit: nothing can happen before its next stop. */
    call->ignores_result = call->ignores_result && tracer->threads.count == 1;
    if (call->decoder && call->ignores_result)
        begin_source(tracer, thread, call->decoder->name); /* While its name can be read. */
}

static void leave_call(struct sd_tracer *tracer, struct sd_thread *thread)
{
    begin_source(tracer, thread, thread->call.decoder->name);
    thread->call.decoder->leave(tracer, &thread->call);
    end_source(tracer);
    forget_call(&thread->call);
}

static void on_exit_from_call(struct sd_tracer *tracer, struct sd_thread *thread)
{
    struct user_regs_struct registers;
    struct sd_syscall *call = &thread->call;
    if (call->decoder && ptrace(PTRACE_GETREGS, thread->id, NULL, &registers) == 0 &&
        (int64_t)registers.rax >= 0) {
        call->result = (int64_t)registers.rax;
        leave_call(tracer, thread);
    }
    forget_call(call);
}

/* exec and exit close descriptors too. */
static void sweep(struct sd_tracer *tracer, struct sd_thread *thread, const char *cause)
{
    begin_source(tracer, thread, cause);
    sd_tracer_sweep(tracer);
    end_source(tracer);
}

/* Returns the signal to pass on. */
static int on_stop(struct sd_tracer *tracer, struct sd_thread *thread, int status)
{
    int event = status >> 16;
    int signal = WSTOPSIG(status);
    unsigned long child;
    siginfo_t information;
    if (event == PTRACE_EVENT_SECCOMP) {
        on_entry(tracer, thread);
    } else if (signal == (SIGTRAP | 0x80)) {
        on_exit_from_call(tracer, thread);
    } else if (event == PTRACE_EVENT_EXEC) {
        forget_call(&thread->call);
        sweep(tracer, thread, "exec");
        thread->name = NULL;
    } else if (event != 0) {
        /* The child holds its parent's files from now, even before it first stops. */
        if (ptrace(PTRACE_GETEVENTMSG, thread->id, NULL, &child) == 0 && kill((pid_t)child, 0) == 0)
            thread_of(tracer, (pid_t)child);
    } else if (!thread->started && signal == SIGSTOP) {
        thread->started = true;
        ptrace(PTRACE_SETOPTIONS, thread->id, NULL,
               PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK |
                   PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |
                   PTRACE_O_EXITKILL);
    } else if (ptrace(PTRACE_GETSIGINFO, thread->id, NULL, &information) == 0) {
        return signal;
    }
    return 0;
}

/* Calls on the folder run one at a time, which fixes their order and their offsets. A splice may
 * wait for another process, so it cannot. */
static int follow(struct sd_tracer *tracer, pid_t first)
{
    int outcome = 0;
    for (pid_t awaited = -1;;) {
        int status;
        pid_t id = waitpid(awaited, &status, __WALL);
        if (id < 0 && errno != EINTR && awaited == -1)
            return outcome;
        awaited = -1;
        if (id < 0)
            continue;
        /* A child may be heard of before its parent's fork is. */
        if (tracer->threads.count == 1 && tracer->threads.items[0].call.ignores_result)
            leave_call(tracer, &tracer->threads.items[0]);
        struct sd_thread *thread = thread_of(tracer, id);
        if (WIFSTOPPED(status)) {
            int signal = on_stop(tracer, thread, status);
            const struct sd_syscall *call = &thread_of(tracer, id)->call;
            const struct sd_decoder *decoder = call->ignores_result ? NULL : call->decoder;
            ptrace(decoder ? PTRACE_SYSCALL : PTRACE_CONT, id, NULL, signal);
            awaited = decoder && decoder->number != SYS_splice ? id : -1;
            continue;
        }
        outcome = id == first ? status : outcome;
        struct sd_thread gone = *thread;
        forget_call(&gone.call);
        *thread = tracer->threads.items[--tracer->threads.count];
        sweep(tracer, &gone, "exit");
    }
}

static enum sd_status explain_failure(const struct sd_launch *launch, int report, int outcome,
                                      struct sd_error *err)
{
    const char *name = launch->arguments[0];
    struct mishap mishap;
    if (read(report, &mishap, sizeof mishap) == sizeof mishap) {
        const char *cause = strerror(mishap.error);
        if (mishap.step == TRACE || mishap.step == FILTER)
            return sd_fail(
                err, SD_ESYSTEM,
                "recording needs %s, which is forbidden here (%s); in a container, allow it with SYS_PTRACE and its seccomp profile, and do not run Sundew under a debugger",
                mishap.step == TRACE ? "ptrace" : "a seccomp filter", cause);
        return sd_fail(err, SD_EINPUT, "cannot %s %.300s: %s",
                       mishap.step == ENTER ? "enter" : "run",
                       mishap.step == ENTER ? launch->folder : name, cause);
    }
    if (WIFSIGNALED(outcome))
        return sd_fail(err, SD_EINPUT,
                       "%.300s was killed by signal %d (%s), so nothing was checked", name,
                       WTERMSIG(outcome), strsignal(WTERMSIG(outcome)));
    if (outcome != 0)
        return sd_fail(err, SD_EINPUT, "%.300s failed with exit status %d, so nothing was checked",
                       name, WEXITSTATUS(outcome));
    return SD_OK;
}

static enum sd_status trace(struct sd_tracer *tracer, const struct sd_launch *launch,
                            struct sd_error *err)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC | O_NONBLOCK) != 0)
        return sd_fail(err, SD_ESYSTEM, "cannot start the program: %s", strerror(errno));
    pid_t child = fork();
    if (child == 0)
        become_program(launch, tracer->root, report[1]);
    enum sd_status status =
        child < 0 ? sd_fail(err, SD_ESYSTEM, "cannot start the program: %s", strerror(errno))
                  : explain_failure(launch, report[0], follow(tracer, child), err);
    close(report[0]);
    close(report[1]);
    return status;
}

enum sd_status sd_record_program(const struct sd_launch *launch, struct sd_arena *arena,
                                 struct sd_program *program, struct sd_words *hidden,
                                 struct sd_error *err)
{
    char *real = realpath(launch->folder, NULL);
    struct sd_tracer tracer = {
        .root = sd_arena_string(arena, real), .program = program, .arena = arena, .hidden = hidden};
    free(real);
    if (!tracer.root)
        return sd_fail(err, SD_EINPUT, "the folder %s: %s", launch->folder, strerror(errno));
    struct sd_view initial;
    SD_TRY(sd_host_read(tracer.root, arena, &initial, err));
    if (initial.count == 0 || initial.items[0].attributes.type != SUNDEW_DIRECTORY)
        return sd_fail(err, SD_EINPUT, "%s is not a folder", launch->folder);
    struct stat folder = {0};
    stat(tracer.root, &folder);
    tracer.device = folder.st_dev;
    enum sd_status status = trace(&tracer, launch, err);
    SD_EACH(path, tracer.mapped)
        program->is_partial |=
            access(sd_arena_format(arena, "%s%s", tracer.root, *path), F_OK) == 0;
    free(tracer.mapped.items);
    SD_EACH(thread, tracer.threads)
        forget_call(&thread->call);
    tracer.threads.count = 0;
    sweep(&tracer, &(struct sd_thread){0}, "exit");
    free(tracer.threads.items);
    free(tracer.files.items);
    sd_map_free(&tracer.elsewhere);
    SD_TRY(status);
    sd_program_set_up(program, &initial, arena);
    sd_words_sort(hidden);
    if (tracer.too_large || sd_program_bytes(program) > SD_SIMULATED_BYTE_LIMIT ||
        program->calls.count > SD_SIMULATED_CALL_LIMIT)
        return sd_fail(
            err, SD_EINPUT,
            "the program ran, but it is too large to check: the files that it touches and what it writes may come to %d MiB and %d calls",
            SD_SIMULATED_BYTE_LIMIT >> 20, SD_SIMULATED_CALL_LIMIT);
    return SD_OK;
}
