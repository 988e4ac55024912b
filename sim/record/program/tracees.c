#include "sim/record/program/tracees.h"

#include "base/assert.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_BYTES = 48 << 10,
    FOREIGN_MARK = 1,
    MOMENT_NANOSECONDS = 50 * 1000 * 1000,
    /* Selects every tracee, and none of the caller's ordinary children. */
    TRACEES_ONLY = (int)__WCLONE,
    OPTIONS = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK |
              PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT |
              PTRACE_O_EXITKILL /* TRC2 */
};

/* What the child could not do. */
struct start_failure {
    enum {
        ENTER,
        FILTER,
        EXECUTE
    } step;
    int error;
};

enum {
    SEARCH_TREE = 2 /* Of libseccomp's ways to lay a filter out. */
};

/* Returns 0 or an error number. */
static int make_filter(const struct sd_tracee_plan *plan)
{
    struct sd_filter_code *code = plan->code;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int file = memfd_create("filter", MFD_CLOEXEC);
    int error = filter && file >= 0 ? 0 : -ENOMEM;
    if (!error)
        error = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_TRACE(FOREIGN_MARK));
    error = error ? error : seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, SEARCH_TREE);
    error = error ? error : plan->select(filter, plan->context);
    error = error ? error : seccomp_export_bpf(filter, file);
    ssize_t size = error ? 0 : pread(file, code->instructions, sizeof code->instructions, 0);
    code->count = (unsigned short)((size_t)SD_MAX(size, 0) / sizeof *code->instructions);
    seccomp_release(filter);
    if (file >= 0)
        close(file);
    return -error;
}

static bool load_filter(struct sd_filter_code *code)
{
    const struct sock_fprog program = {.len = code->count, .filter = code->instructions};
    return prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
           prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &program) == 0;
}

static bool is_of_variable(const char *entry, const char *setting)
{
    size_t length = strcspn(setting, "=");
    return strncmp(entry, setting, length) == 0 && entry[length] == '=';
}

static void apply(struct sd_words *environment, const char *setting)
{
    size_t kept = 0;
    SD_EACH(entry, *environment) {
        if (!is_of_variable(*entry, setting))
            environment->items[kept++] = *entry;
    }
    environment->count = kept;
    if (strchr(setting, '='))
        SD_PUSH(*environment, setting);
}

/* The sanitizers' leak check needs ptrace for itself, and fails the program if it cannot have it.
 * AddressSanitizer reads this variable after its own, and the last setting wins. */
static const char *without_leak_check(struct sd_arena *arena)
{
    const char *given = getenv("LSAN_OPTIONS");
    return sd_arena_format(arena, "LSAN_OPTIONS=%s%sdetect_leaks=0", given ? given : "",
                           given ? ":" : "");
}

static char **make_environment(const struct sd_tracee_plan *plan, struct sd_arena *arena)
{
    struct sd_words environment = {0};
    for (char **entry = environ; *entry; entry++)
        SD_PUSH(environment, *entry);
    apply(&environment, without_leak_check(arena));
    apply(&environment, sd_arena_format(arena, "PWD=%s", plan->folder));
    for (const char *const *setting = plan->variables; setting && *setting; setting++)
        apply(&environment, *setting);
    SD_PUSH(environment, NULL);
    char **kept = SD_KEEP(arena, environment);
    free(environment.items);
    return kept;
}

/* What the first process needs until it runs its program. */
struct birth {
    const struct sd_tracee_plan *plan;
    char **environment;
    int ends[2];
    sigset_t mask;
};

/* As exec would, but before a handler can run on the tracer's memory. The C library keeps the
 * signals between SIGSYS and SIGRTMIN for itself. */
static void drop_handlers(void)
{
    for (int number = 1; number <= SIGRTMAX; number = number == SIGSYS ? SIGRTMIN : number + 1) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN &&
            action.sa_handler != SIG_DFL)
            signal(number, SIG_DFL);
    }
}

/* TRC5 */
static int become_program(void *context)
{
    const struct birth *birth = context;
    const struct sd_tracee_plan *plan = birth->plan;
    char traced;
    close(birth->ends[0]);
    if (read(birth->ends[1], &traced, 1) != 1)
        _exit(127);
    drop_handlers();
    plan->prepare(plan->context);
    sigprocmask(SIG_SETMASK, &birth->mask, NULL);
    struct start_failure failure = {.step = chdir(plan->folder) == 0 ? FILTER : ENTER};
    if (failure.step == FILTER && load_filter(plan->code)) {
        failure.step = EXECUTE;
        execvpe(plan->arguments[0], (char *const *)plan->arguments, birth->environment);
    }
    failure.error = errno;
    _exit(send(birth->ends[1], &failure, sizeof failure, 0) < 0 ? 126 : 127);
}

/* A fork takes time in proportion to the tracer's memory, and each page that the tracer writes
 * afterwards takes a fault. But AddressSanitizer cannot follow a second stack in one thread. */
static pid_t give_birth(struct birth *birth, struct sd_arena *arena)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &birth->mask);
    pid_t child;
    if (birth->plan->may_share_memory && !SD_SANITIZED) {
        uintptr_t top = (uintptr_t)sd_arena_take(arena, STACK_BYTES) + STACK_BYTES;
        child = clone(become_program, (void *)(top - top % 16), CLONE_VM | SIGCHLD, birth);
    } else if ((child = fork()) == 0) {
        become_program(birth);
    }
    sigprocmask(SIG_SETMASK, &birth->mask, NULL);
    return child;
}

static enum sd_status fail_as_forbidden(const struct sd_tracee_plan *plan, const char *what,
                                        int error, struct sd_error *err)
{
    return sd_fail(
        err, SD_ESYSTEM,
        "%s needs %s, which is forbidden here (%s); in a container, allow it with SYS_PTRACE and its seccomp profile, and do not run Sundew under a debugger",
        plan->purpose, what, strerror(error));
}

static struct sd_tracee *find(const struct sd_tracees *tracees, pid_t id)
{
    SD_EACH(tracee, tracees->living) {
        if (tracee->id == id)
            return tracee;
    }
    return NULL;
}

static void remember(struct sd_tracees *tracees, pid_t id)
{
    if (!find(tracees, id))
        SD_PUSH(tracees->living, (struct sd_tracee){.id = id});
}

static void forget(struct sd_tracees *tracees, pid_t id)
{
    struct sd_tracee *tracee = find(tracees, id);
    if (tracee)
        *tracee = tracees->living.items[--tracees->living.count];
}

static sigset_t child_signal(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    return set;
}

enum sd_status sd_tracees_start(struct sd_tracees *tracees, const struct sd_tracee_plan *plan,
                                struct sd_error *err)
{
    int ends[2];
    int error = plan->code->count == 0 ? make_filter(plan) : 0;
    if (error)
        return fail_as_forbidden(plan, "a seccomp filter", error, err);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return sd_fail(err, SD_ESYSTEM, "cannot make a socket: %s", strerror(errno));
    *tracees = (struct sd_tracees){.channel = ends[0]};
    struct birth *birth = SD_NEW(&tracees->arena, struct birth, 1);
    *birth = (struct birth){.plan = plan,
                            .environment = make_environment(plan, &tracees->arena),
                            .ends = {ends[0], ends[1]}};
    tracees->first = give_birth(birth, &tracees->arena);
    enum sd_status status = SD_OK;
    if (tracees->first < 0)
        status = sd_fail(err, SD_ESYSTEM, "cannot start a process: %s", strerror(errno));
    else if (ptrace(PTRACE_SEIZE, tracees->first, NULL, (long)OPTIONS) != 0)
        status = fail_as_forbidden(plan, "ptrace", errno, err);
    close(ends[1]);
    if (status != SD_OK) {
        close(ends[0]);
        if (tracees->first > 0)
            waitpid(tracees->first, NULL, 0);
        sd_arena_free(&tracees->arena);
        return status;
    }
    sigset_t awaited = child_signal();
    sigprocmask(SIG_BLOCK, &awaited, &tracees->mask_before);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &tracees->action_before);
    remember(tracees, tracees->first);
    send(tracees->channel, "", 1, MSG_NOSIGNAL);
    return SD_OK;
}

static unsigned long message_of(pid_t id)
{
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, id, NULL, &message);
    return message;
}

static void classify_stop(struct sd_tracee_event *event)
{
    switch (event->status >> 16) {
    case PTRACE_EVENT_SECCOMP:
        event->kind = message_of(event->id) == FOREIGN_MARK ? SD_TRACEE_FOREIGN : SD_TRACEE_CALLS;
        break;
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
    case PTRACE_EVENT_CLONE:
        event->kind = SD_TRACEE_FORKS;
        event->other = (pid_t)message_of(event->id);
        break;
    case PTRACE_EVENT_EXEC:
        event->kind = SD_TRACEE_EXECS;
        event->other = (pid_t)message_of(event->id);
        break;
    case PTRACE_EVENT_EXIT:
        event->kind = SD_TRACEE_EXITS;
        break;
    default:
        event->kind =
            WSTOPSIG(event->status) == (SIGTRAP | 0x80) ? SD_TRACEE_RETURNS : SD_TRACEE_PAUSES;
    }
}

/* A child may be heard of, and even die, before its parent's fork is. */
static bool is_tracee(pid_t id)
{
    siginfo_t ignored;
    return id > 0 &&
           waitid(P_PID, (id_t)id, &ignored, WEXITED | WNOHANG | WNOWAIT | TRACEES_ONLY) == 0;
}

/* A thread that is killed in a stop has left that stop, and so its queued event is void. */
static void drop_queued_stops(struct sd_tracees *tracees, pid_t id)
{
    size_t kept = 0;
    SD_EACH(event, tracees->queue) {
        if (event->id != id || event->kind == SD_TRACEE_DIED)
            tracees->queue.items[kept++] = *event;
    }
    tracees->queue.count = kept;
}

static void take_in(struct sd_tracees *tracees, pid_t id, int status)
{
    struct sd_tracee_event event = {.kind = SD_TRACEE_DIED, .id = id, .status = status};
    if (WIFSTOPPED(status)) {
        remember(tracees, id); /* TRC1 */
        classify_stop(&event);
    } else {
        forget(tracees, id);
    }
    if (event.kind == SD_TRACEE_FORKS && is_tracee(event.other))
        remember(tracees, event.other);
    else if (event.kind == SD_TRACEE_FORKS)
        event.kind = SD_TRACEE_PAUSES;
    if (event.kind == SD_TRACEE_EXECS && event.other != id)
        forget(tracees, event.other);
    if (event.kind == SD_TRACEE_DIED && id == tracees->first && !tracees->has_first_died) {
        tracees->has_first_died = true;
        tracees->first_status = status;
    }
    drop_queued_stops(tracees, id);
    SD_PUSH(tracees->queue, event);
}

static bool dequeue(struct sd_tracees *tracees, pid_t only, struct sd_tracee_event *event)
{
    SD_EACH(queued, tracees->queue) {
        if (only && queued->id != only)
            continue;
        *event = *queued;
        memmove(queued, queued + 1, (size_t)(&SD_LAST(tracees->queue) - queued) * sizeof *queued);
        tracees->queue.count--;
        return true;
    }
    return false;
}

struct sd_tracee_event sd_tracees_next(struct sd_tracees *tracees, pid_t only)
{
    const sigset_t awaited = child_signal();
    struct sd_tracee_event event;
    while (!dequeue(tracees, find(tracees, only) ? only : 0, &event)) {
        int status;
        pid_t id = waitpid(-1, &status, WNOHANG | TRACEES_ONLY); /* TRC3 */
        if (id > 0)
            take_in(tracees, id, status);
        else if (id < 0)
            return (struct sd_tracee_event){.kind = SD_TRACEES_GONE};
        else if (sigtimedwait(&awaited, NULL, &(struct timespec){0, MOMENT_NANOSECONDS}) < 0)
            return (struct sd_tracee_event){.kind = SD_TRACEES_QUIET};
    }
    return event;
}

void sd_tracees_resume(struct sd_tracees *tracees, const struct sd_tracee_event *event,
                       bool stops_at_return)
{
    int cause = event->status >> 16;
    int signal = WSTOPSIG(event->status);
    bool suspends = cause == PTRACE_EVENT_STOP && signal != SIGTRAP;
    bool delivers = cause == 0 && event->kind == SD_TRACEE_PAUSES;
    struct sd_tracee *tracee = find(tracees, event->id);
    if (tracee)
        tracee->is_suspended = suspends;
    if (suspends)
        ptrace(PTRACE_LISTEN, event->id, NULL, 0L); /* TRC4 */
    else
        ptrace(stops_at_return ? PTRACE_SYSCALL : PTRACE_CONT, event->id, NULL,
               delivers ? (long)signal : 0L);
}

void sd_tracees_signal(const struct sd_tracees *tracees, int signal)
{
    SD_EACH(tracee, tracees->living)
        kill(tracee->id, signal);
}

bool sd_tracees_are_suspended(const struct sd_tracees *tracees)
{
    SD_EACH(tracee, tracees->living) {
        if (!tracee->is_suspended)
            return false;
    }
    return true;
}

bool sd_tracee_waits(pid_t id)
{
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/stat", id);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[SD_MAX(length, 0)] = '\0';
    const char *name_end = strrchr(text, ')');
    /* A first thread that is killed in one stop may be resumed from its last, unheard. It is then a
     * zombie that is not reported until the other threads have gone. */
    return name_end && (sd_starts_with(name_end, ") S") || sd_starts_with(name_end, ") Z"));
}

bool sd_tracee_is_opaque(pid_t id)
{
    char text[32];
    snprintf(text, sizeof text, "/proc/%d/root", id);
    return readlink(text, &(char){0}, 1) < 0 && errno == EACCES;
}

static void kill_all(struct sd_tracees *tracees)
{
    sd_tracees_signal(tracees, SIGKILL);
    for (;;) {
        struct sd_tracee_event event = sd_tracees_next(tracees, 0);
        if (event.kind == SD_TRACEES_GONE)
            return;
        if (event.kind == SD_TRACEES_QUIET) {
            sd_tracees_signal(tracees, SIGKILL);
            /* One that is exiting ignores that, and its last stop may have been left unanswered. */
            SD_EACH(tracee, tracees->living)
                ptrace(PTRACE_CONT, tracee->id, NULL, 0L);
        } else if (event.kind != SD_TRACEE_DIED) {
            kill(event.id, SIGKILL); /* It may be newly born. */
            ptrace(PTRACE_CONT, event.id, NULL, 0L);
        }
    }
}

enum sd_status sd_tracees_end(struct sd_tracees *tracees, const struct sd_tracee_plan *plan,
                              struct sd_error *err)
{
    kill_all(tracees);
    sigaction(SIGCHLD, &tracees->action_before, NULL);
    sigprocmask(SIG_SETMASK, &tracees->mask_before, NULL);
    free(tracees->living.items);
    free(tracees->queue.items);
    sd_arena_free(&tracees->arena);
    struct start_failure failure;
    bool has_started =
        recv(tracees->channel, &failure, sizeof failure, MSG_DONTWAIT) != sizeof failure;
    close(tracees->channel);
    if (has_started)
        return SD_OK;
    if (failure.step == FILTER)
        return fail_as_forbidden(plan, "a seccomp filter", failure.error, err);
    return sd_fail(err, SD_EINPUT, "cannot %s %.300s: %s", failure.step == ENTER ? "enter" : "run",
                   failure.step == ENTER ? plan->folder : plan->arguments[0],
                   strerror(failure.error));
}

const char *sd_time_limit_reached(const struct sd_time_limit *time_limit)
{
    if (time_limit->interrupted && *time_limit->interrupted)
        return "interrupted";
    return time_limit->deadline > 0 && sd_now() >= time_limit->deadline ? "out of time" : NULL;
}
