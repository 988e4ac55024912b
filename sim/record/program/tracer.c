#include "sim/record/program/tracer.h"

#include "base/clock.h"
#include "base/file.h"
#include "sim/record/program/originals.h"
#include "sim/record/program/outside.h"
#include "sim/record/program/recorder.h"
#include "sim/record/program/sites.h"
#include "sim/record/program/touches.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct sd_decoder *const decoder_lists[] = {
    sd_name_decoders, sd_file_decoders, sd_sync_decoders, sd_mapping_decoders, sd_queue_decoders};

enum {
    GRACE_SECONDS = 1 /* Between SIGTERM and SIGKILL. */
};

struct following {
    const struct sd_launch *launch;
    struct sd_tracer *tracer;
    struct sd_doubts *doubts;
    struct sd_tracees tracees;
    struct sd_outside outside;

    /* Calls on the folder run one at a time, which fixes their order and their offsets. This is the
     * thread that is in one, or 0. */
    pid_t busy;

    size_t known_calls;
    double last_change; /* When a call was last added, or the program itself last seen alive. */
    double kill_time;   /* 0 until they are asked to end. */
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
    if (number == SYS_mprotect || number == SYS_pkey_mprotect)
        return seccomp_rule_add(filter, SCMP_ACT_TRACE(0), number, 1,
                                SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_WRITE, PROT_WRITE));
    if (number != SYS_open && number != SYS_openat)
        return seccomp_rule_add(filter, SCMP_ACT_TRACE(0), number, 0);
    for (size_t i = 0; i < SD_COUNT(writing) && !error; i++)
        error = seccomp_rule_add(
            filter, SCMP_ACT_TRACE(0), number, 1,
            SCMP_CMP(decoder->flags - 1U, SCMP_CMP_MASKED_EQ, writing[i], writing[i]));
    return error;
}

static int select_calls(scmp_filter_ctx filter, const void *context)
{
    (void)context;
    int error = 0;
    for (size_t i = 0; i < SD_COUNT(decoder_lists); i++) {
        for (const struct sd_decoder *decoder = decoder_lists[i]; decoder->name && !error;
             decoder++)
            error = add_rules(filter, decoder);
    }
    /* A program falls back on calls that can be seen, as it must on an older kernel. */
    if (!error)
        error = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SYS_io_uring_setup, 0);
    return error ? error : sd_touches_forbid_clones(filter);
}

static void redirect_output(const void *context)
{
    const struct following *run = context;
    if (run->tracer->output.is_open)
        dup2(run->tracer->output.ends[1], STDOUT_FILENO);
    else if (run->launch->output_to_error)
        dup2(STDERR_FILENO, STDOUT_FILENO);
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

static const char *name_of(struct sd_tracer *tracer, struct sd_thread *thread)
{
    char *name = "";
    struct sd_error ignored;
    if (!thread->name && sd_read_text(sd_arena_format(tracer->arena, "/proc/%d/comm", thread->id),
                                      tracer->arena, &name, &ignored) == SD_OK)
        thread->name = sd_printable(tracer->arena, sd_next_line(&name));
    return thread->name;
}

static void begin_source(struct sd_tracer *tracer, struct sd_thread *thread, const char *call)
{
    const char *name = name_of(tracer, thread);
    tracer->source = name ? sd_arena_format(tracer->arena, "%s, by %s", call, name) : call;
}

/* Stores have no stack to show, but they came before this call. */
static void place_stores(struct sd_tracer *tracer, pid_t thread, size_t first)
{
    const char *site = NULL;
    for (size_t i = first; i < tracer->program->calls.count; i++) {
        struct sd_recorded *recorded = &tracer->program->calls.items[i];
        if (strcmp(recorded->source, SD_STORES_SOURCE) != 0)
            continue;
        if (!site && (site = sd_site_of_call(tracer->sites, thread)))
            site = sd_arena_format(tracer->arena, "before the call %s%s",
                                   sd_starts_with(site, "in ") ? "" : "at ", site);
        recorded->site = site;
    }
}

static void on_entry(struct sd_tracer *tracer, struct sd_thread *thread,
                     const struct sd_syscall *entered)
{
    struct sd_syscall *call = &thread->call;
    size_t known = tracer->program->calls.count;
    sd_tracer_catch_up(tracer);
    place_stores(tracer, thread->id, known);
    sd_originals_watch(tracer, entered);
    *call = *entered;
    for (size_t i = 0; i < SD_COUNT(decoder_lists); i++) {
        for (const struct sd_decoder *decoder = decoder_lists[i]; decoder->name; decoder++)
            call->decoder = decoder->number == call->number ? decoder : call->decoder;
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
    sd_tracer_end_source(tracer);
    tracer->site = NULL;
    forget_call(&thread->call);
}

/* A thread that is killed meanwhile keeps its call, whose result its last stop then shows. */
static void on_return(struct sd_tracer *tracer, struct sd_thread *thread)
{
    struct user_regs_struct registers;
    struct sd_syscall *call = &thread->call;
    if (!call->decoder || ptrace(PTRACE_GETREGS, thread->id, NULL, &registers) != 0)
        return;
    if ((int64_t)registers.rax >= 0) {
        call->result = (int64_t)registers.rax;
        tracer->site = sd_site_of_call(tracer->sites, thread->id);
        leave_call(tracer, thread);
    }
    forget_call(call);
}

/* exec and exit close descriptors too. */
static void sweep(struct sd_tracer *tracer, struct sd_thread *thread, const char *cause)
{
    sd_tracer_catch_up(tracer);
    begin_source(tracer, thread, cause);
    sd_tracer_sweep(tracer);
    sd_tracer_end_source(tracer);
}

static void on_call(struct following *run, struct sd_thread *thread)
{
    struct sd_syscall call;
    forget_call(&thread->call);
    if (run->tracer->excess || !sd_syscall_read(thread->id, &call))
        return;
    on_entry(run->tracer, thread, &call);
    sd_outside_watch(&run->outside, &call);
    if (!thread->call.decoder && sd_tracee_is_opaque(thread->id))
        sd_tracer_doubt(run->tracer, "a process has made itself undumpable");
}

static struct sd_thread take_thread(struct sd_tracer *tracer, pid_t id)
{
    struct sd_thread *thread = thread_of(tracer, id);
    forget_call(&thread->call);
    sd_call_sites_forget(tracer->sites, id);
    struct sd_thread gone = *thread;
    *thread = tracer->threads.items[--tracer->threads.count];
    return gone;
}

static void on_exec(struct sd_tracer *tracer, pid_t id, pid_t former_id)
{
    if (former_id != id)
        take_thread(tracer, former_id);
    struct sd_thread *thread = thread_of(tracer, id);
    forget_call(&thread->call);
    sd_call_sites_forget(tracer->sites, id);
    sweep(tracer, thread, "exec");
    thread->name = NULL;
}

static void on_event(struct following *run, const struct sd_tracee_event *event)
{
    struct sd_tracer *tracer = run->tracer;
    run->busy = 0;
    /* A child may be heard of before its parent's fork is. */
    if (tracer->threads.count == 1 && tracer->threads.items[0].call.ignores_result)
        leave_call(tracer, &tracer->threads.items[0]);
    sd_printing_catch_up(&tracer->output, tracer->program);
    if (event->kind == SD_TRACEE_DIED) {
        struct sd_thread gone = take_thread(tracer, event->id);
        sweep(tracer, &gone, "exit");
        return;
    }
    if (event->kind == SD_TRACEE_CALLS)
        on_call(run, thread_of(tracer, event->id));
    else if (event->kind == SD_TRACEE_RETURNS || event->kind == SD_TRACEE_EXITS)
        on_return(tracer, thread_of(tracer, event->id));
    else if (event->kind == SD_TRACEE_EXECS)
        on_exec(tracer, event->id, event->other);
    else if (event->kind == SD_TRACEE_FORKS)
        thread_of(tracer, event->other); /* It holds its parent's files from now. */
    else if (event->kind == SD_TRACEE_FOREIGN)
        sd_tracer_doubt(tracer, "a process makes 32-bit system calls");
    const struct sd_syscall *call = &thread_of(tracer, event->id)->call;
    const struct sd_decoder *decoder = call->ignores_result ? NULL : call->decoder;
    sd_tracees_resume(&run->tracees, event, decoder != NULL);
    if (decoder && !call->may_block && event->kind == SD_TRACEE_CALLS)
        run->busy = event->id;
}

/* Nobody is left to continue processes that are all stopped. */
static bool has_only_stragglers(struct following *run)
{
    size_t calls = run->tracer->program->calls.count;
    if (!run->tracees.has_first_died || calls != run->known_calls)
        run->last_change = sd_now();
    run->known_calls = calls;
    if (!run->tracees.has_first_died || run->tracees.living.count == 0)
        return false;
    double allowed = run->launch->idle_seconds;
    double idle = sd_now() - run->last_change;
    return (allowed > 0 && idle > allowed) ||
           (idle > GRACE_SECONDS && sd_tracees_are_suspended(&run->tracees));
}

/* The program works on the user's real files, so it gets a moment to put them in order. */
static void end_if_due(struct following *run)
{
    struct sd_doubts *doubts = run->doubts;
    if (run->kill_time > 0)
        return;
    doubts->stopped = sd_time_limit_reached(&run->launch->time_limit);
    if (!doubts->stopped && has_only_stragglers(run)) {
        const char *name =
            name_of(run->tracer, &(struct sd_thread){.id = run->tracees.living.items[0].id});
        doubts->straggler = name ? name : "a process";
    }
    if (doubts->stopped || doubts->straggler) {
        sd_tracees_signal(&run->tracees, SIGTERM);
        run->kill_time = sd_now() + GRACE_SECONDS;
    }
}

static void on_quiet(struct following *run)
{
    if (run->busy && sd_tracee_waits(run->busy))
        run->busy = 0; /* It may be waiting for one of those that wait for it. */
    sd_printing_catch_up(&run->tracer->output, run->tracer->program);
}

static void follow(struct following *run)
{
    while (run->kill_time == 0 || sd_now() < run->kill_time) {
        struct sd_tracee_event event = sd_tracees_next(&run->tracees, run->busy);
        if (event.kind == SD_TRACEES_GONE)
            return;
        if (event.kind != SD_TRACEES_QUIET)
            on_event(run, &event);
        else
            on_quiet(run);
        end_if_due(run);
    }
}

static enum sd_status require_success(const char *name, int outcome, struct sd_error *err)
{
    if (WIFSIGNALED(outcome))
        return sd_fail(err, SD_EINPUT,
                       "%.300s was killed by signal %d (%s), so nothing was checked", name,
                       WTERMSIG(outcome), strsignal(WTERMSIG(outcome)));
    if (outcome != 0)
        return sd_fail(err, SD_EINPUT, "%.300s failed with exit status %d, so nothing was checked",
                       name, WEXITSTATUS(outcome));
    return SD_OK;
}

static enum sd_status trace(struct following *run, struct sd_error *err)
{
    struct sd_filter_code code = {0};
    const struct sd_tracee_plan plan = {.arguments = run->launch->arguments,
                                        .folder = run->tracer->root,
                                        .purpose = "recording",
                                        .select = select_calls,
                                        .code = &code,
                                        .prepare = redirect_output,
                                        .context = run};
    SD_TRY(sd_tracees_start(&run->tracees, &plan, err));
    follow(run);
    SD_TRY(sd_tracees_end(&run->tracees, &plan, err));
    return run->doubts->stopped
               ? SD_OK
               : require_success(plan.arguments[0], run->tracees.first_status, err);
}

enum sd_status sd_record_program(const struct sd_launch *launch, struct sd_arena *arena,
                                 struct sd_program *program, struct sd_doubts *doubts,
                                 struct sd_error *err)
{
    char *real = realpath(launch->folder, NULL);
    struct sd_tracer tracer = {.root = sd_arena_string(arena, real),
                               .program = program,
                               .arena = arena,
                               .hidden = &doubts->hidden,
                               .spool.arena = arena};
    free(real);
    if (!tracer.root)
        return sd_fail(err, SD_EINPUT, "the folder %s: %s", launch->folder, strerror(errno));
    program->folder = tracer.root;
    struct sd_view initial;
    SD_TRY(sd_originals_take(program, arena, &initial, err));
    if (initial.count == 0 || initial.items[0].attributes.type != SUNDEW_DIRECTORY)
        return sd_fail(err, SD_EINPUT, "%s is not a folder", launch->folder);
    if (sd_view_find(&initial, SD_SPARE_NAME))
        return sd_fail(err, SD_EINPUT, "%s%s: Sundew needs this name for itself", launch->folder,
                       SD_SPARE_NAME);
    struct stat folder = {0};
    stat(tracer.root, &folder);
    tracer.device = folder.st_dev;
    struct following run = {.launch = launch,
                            .tracer = &tracer,
                            .doubts = doubts,
                            .outside = {.root = tracer.root, .arena = arena}};
    /* Only a check command can use the output, so without one the program keeps Sundew's own. */
    if (program->check)
        SD_TRY(sd_printing_open(&tracer.output,
                                launch->output_to_error ? STDERR_FILENO : STDOUT_FILENO, err));
    tracer.sites = sd_call_sites_open(arena);
    enum sd_status status = trace(&run, err);
    sd_call_sites_close(tracer.sites);
    sd_printing_close(&tracer.output, program, arena);
    sd_originals_seal(program);
    SD_EACH(thread, tracer.threads)
        forget_call(&thread->call);
    tracer.threads.count = 0;
    sweep(&tracer, &(struct sd_thread){0}, "exit");
    SD_EACH(path, tracer.mapped)
        program->is_partial |=
            access(sd_arena_format(arena, "%s%s", tracer.root, *path), F_OK) == 0;
    sd_tracer_free(&tracer);
    if (status == SD_OK && tracer.excess)
        status = sd_fail(err, SD_EINPUT, "the program ran, but it is too large to check: %s",
                         tracer.excess);
    if (status == SD_OK) {
        sd_program_set_up(program, &initial, arena);
        doubts->linked_change = sd_outside_linked_change(&run.outside, program);
        doubts->old_data = sd_outside_old_data(&run.outside);
    }
    sd_outside_free(&run.outside);
    SD_TRY(status);
    sd_words_sort(&doubts->hidden);
    return SD_OK;
}
