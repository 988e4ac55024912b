#include "sim/record/pmem/process.h"

#include "base/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOT_STARTED = 127,
    POLL_MILLISECONDS = 50, /* How often the halt is looked at. */
    EXIT_MILLISECONDS = 1000
};

enum wait {
    READY,
    LATE,
    HALTED
};

/* It cannot grow, so a program that prints for ever does no harm. */
static int make_buffer(size_t size)
{
    int file = memfd_create("sundew", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file >= 0 &&
        (ftruncate(file, (off_t)size) != 0 || fcntl(file, F_ADD_SEALS, F_SEAL_GROW) != 0)) {
        close(file);
        return -1;
    }
    return file;
}

enum sd_status sd_launcher_open(struct sd_launcher *launcher, const char *input,
                                struct sd_error *err)
{
    size_t length = strlen(input);
    launcher->filter = (struct sd_syscall_filter){.real = launcher->program->pool, .listener = -1};
    launcher->wire_file = make_buffer(SD_WIRE_SIZE);
    launcher->input = make_buffer(length);
    launcher->outputs[0] = make_buffer(SD_OUTPUT_LIMIT);
    launcher->outputs[1] = make_buffer(SD_OUTPUT_LIMIT);
    launcher->promises = memfd_create("sundew", MFD_CLOEXEC);
    void *wire =
        mmap(NULL, SD_WIRE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, launcher->wire_file, 0);
    launcher->wire = wire == MAP_FAILED ? NULL : wire;
    if (!launcher->wire || launcher->outputs[0] < 0 || launcher->outputs[1] < 0 ||
        launcher->promises < 0 || write(launcher->input, input, length) != (ssize_t)length)
        return sd_fail(err, SD_ESYSTEM, "cannot share memory with the program: %s",
                       strerror(errno));
    launcher->filter.copy = launcher->wire->pool;
    return SD_OK;
}

static int end_processes(struct sd_launcher *launcher, pid_t keeper)
{
    int status = sd_keeper_end(keeper);
    sd_syscall_filter_close(&launcher->filter);
    return status;
}

static int end_server(struct sd_launcher *launcher)
{
    pid_t server = launcher->server;
    launcher->server = 0;
    close(launcher->socket);
    return end_processes(launcher, server);
}

void sd_launcher_disown(struct sd_launcher *launcher)
{
    if (launcher->server) {
        close(launcher->socket);
        sd_syscall_filter_close(&launcher->filter);
    }
    launcher->server = 0;
    sd_launcher_close(launcher);
}

void sd_launcher_close(struct sd_launcher *launcher)
{
    const int files[] = {launcher->wire_file, launcher->input, launcher->outputs[0],
                         launcher->outputs[1], launcher->promises};
    /* Left to end by itself, it passes on its children's CPU time. */
    if (launcher->server) {
        shutdown(launcher->socket, SHUT_WR);
        poll(&(struct pollfd){launcher->socket, POLLIN, 0}, 1, EXIT_MILLISECONDS);
        end_server(launcher);
    }
    for (size_t i = 0; i < SD_COUNT(files) && launcher->words; i++)
        close(files[i]);
    if (launcher->wire)
        munmap(launcher->wire, SD_WIRE_SIZE);
    *launcher = (struct sd_launcher){0};
}

void sd_launcher_output(const struct sd_launcher *launcher, int stream, struct sd_text *text)
{
    off_t size = lseek(launcher->outputs[stream], 0, SEEK_CUR);
    SD_RESERVE(*text, (size_t)SD_MAX(size, 0) + 1);
    ssize_t count = pread(launcher->outputs[stream], text->items, (size_t)SD_MAX(size, 0), 0);
    text->count = count > 0 ? (size_t)count : 0;
    text->items[text->count] = '\0';
}

enum sd_status sd_launcher_promise(struct sd_launcher *launcher, const char *output, size_t size,
                                   struct sd_error *err)
{
    if (ftruncate(launcher->promises, 0) != 0 ||
        (size > 0 && pwrite(launcher->promises, output, size, 0) != (ssize_t)size))
        return sd_fail(err, SD_ESYSTEM, "cannot keep the program's output: %s", strerror(errno));
    return SD_OK;
}

/* The real run's output is the user's to see, so it must not be cut short. */
static enum sd_status record_output(struct sd_launcher *launcher, enum sd_streams streams,
                                    struct sd_error *err)
{
    struct stat status;
    if (streams != SD_CAPTURED) {
        close(launcher->outputs[0]);
        launcher->outputs[0] = memfd_create("sundew", MFD_CLOEXEC);
        launcher->relay = streams == SD_ALL_TO_STDERR ? STDERR_FILENO : STDOUT_FILENO;
    }
    if (fstat(launcher->outputs[0], &status) != 0)
        return sd_fail(err, SD_ESYSTEM, "cannot keep the program's output: %s", strerror(errno));
    launcher->wire->output[0] = status.st_dev;
    launcher->wire->output[1] = status.st_ino;
    return SD_OK;
}

static void relay_output(struct sd_launcher *launcher)
{
    char bytes[SD_WIRE_PAGE];
    for (ssize_t size = 1; launcher->relay && size > 0; launcher->relayed += SD_MAX(size, 0)) {
        size = pread(launcher->outputs[0], bytes, sizeof bytes, launcher->relayed);
        size = size > 0 ? write(launcher->relay, bytes, (size_t)size) : 0;
    }
}

static void rewind_all(struct sd_launcher *launcher)
{
    struct sd_wire *wire = launcher->wire;
    wire->lock = wire->has_mapped = wire->module_count = wire->feeding = 0;
    wire->used = 0;
    *wire->trouble = '\0';
    launcher->filter.has_refused = launcher->filter.has_missed = false;
    lseek(launcher->input, 0, SEEK_SET);
    lseek(launcher->outputs[0], 0, SEEK_SET);
    lseek(launcher->outputs[1], 0, SEEK_SET);
}

/* The descriptors that a new process is given. Each may be -1. */
struct child_files {
    int input;
    int server;
    int filter;
    enum sd_streams streams;
};

static void set_environment(const struct sd_launcher *launcher, pid_t sundew,
                            struct sd_arena *arena)
{
    const struct sd_pmem_program *program = launcher->program;
    const char *earlier = getenv("LD_PRELOAD");
    /* The loader splits the list at spaces and colons, which a descriptor's name is free of. */
    const char *preload = strpbrk(launcher->preload, " :")
                              ? sd_arena_format(arena, "/proc/self/fd/%d",
                                                fcntl(open(launcher->preload, O_RDONLY | O_CLOEXEC),
                                                      F_DUPFD, SD_WIRE_SOCKET + 1))
                              : launcher->preload;
    setenv("LD_PRELOAD", sd_arena_format(arena, "%s %s", preload, earlier ? earlier : ""), true);
    setenv(SD_WIRE_VARIABLE, sd_arena_format(arena, "/proc/%d/fd/%d", sundew, launcher->wire_file),
           true);
    if (program->check && !launcher->wire->output[1])
        setenv("SUNDEW_OUTPUT",
               sd_arena_format(arena, "/proc/%d/fd/%d", sundew, launcher->promises), true);
    setenv(SD_GRANULARITY_VARIABLE, program->has_page_granularity ? "PAGE" : "CACHE_LINE", true);
    if (program->is_not_pmem)
        setenv(SD_IS_PMEM_VARIABLE, "0", true);
    else if (sd_environment_denies_pmem())
        unsetenv(SD_IS_PMEM_VARIABLE); /* A trace is replayed as it was made. */
}

static _Noreturn void execute_child(const struct sd_launcher *launcher,
                                    struct child_files child_files, pid_t sundew)
{
    struct sd_arena arena = {0};
    set_environment(launcher, sundew, &arena);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    launcher->wire->process = getpid();
    launcher->wire->server = child_files.server >= 0 ? getpid() : 0;
    if (child_files.filter >= 0)
        sd_syscall_filter_install(child_files.filter);
    if (child_files.streams == SD_CAPTURED) {
        setpgid(0, 0);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        dup2(launcher->outputs[0], STDOUT_FILENO);
        dup2(launcher->outputs[1], STDERR_FILENO);
    }
    if (child_files.streams == SD_ALL_TO_STDERR)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    if (launcher->wire->output[1]) {
        dup2(launcher->outputs[0], STDOUT_FILENO);
        dup2(launcher->outputs[0], SD_WIRE_OUTPUT);
    }
    if (child_files.input >= 0)
        dup2(child_files.input, STDIN_FILENO);
    if (child_files.server >= 0)
        dup2(child_files.server, SD_WIRE_SOCKET);
    if (chdir(launcher->program->folder) == 0)
        execvp(launcher->words[0], (char *const *)launcher->words);
    _exit(NOT_STARTED);
}

static enum sd_status fail_halted(const struct sd_launcher *launcher, struct sd_error *err)
{
    return sd_fail(err, SD_ELIMIT, "%s", sd_halt_reason(launcher->halt));
}

static enum sd_status make_sockets(int ends[2], struct sd_error *err)
{
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0
               ? SD_OK
               : sd_fail(err, SD_ESYSTEM, "cannot make a socket: %s", strerror(errno));
}

static enum sd_status start(struct sd_launcher *launcher, struct child_files child_files,
                            pid_t *keeper, struct sd_error *err)
{
    int ends[2] = {-1, -1};
    pid_t sundew = getpid();
    if (launcher->wire->is_copy)
        SD_TRY(make_sockets(ends, err));
    child_files.filter = ends[1];
    launcher->wire->is_loaded = false;
    launcher->wire->process = 0;
    *keeper = sd_keeper_fork();
    if (*keeper == 0)
        execute_child(launcher, child_files, sundew);
    enum sd_status status = *keeper > 0 ? SD_OK
                                        : sd_fail(err, SD_ESYSTEM, "cannot start %s: %s",
                                                  launcher->words[0], strerror(errno));
    if (launcher->wire->is_copy) {
        close(ends[1]);
        sd_syscall_filter_receive(&launcher->filter, ends[0]);
        close(ends[0]);
    }
    launcher->is_watched = launcher->filter.listener >= 0;
    return status;
}

/* Waits for either descriptor, and answers the filter meanwhile. The deadline is 0 for none. */
static enum wait await_either(struct sd_launcher *launcher, struct pollfd awaited[2],
                              double deadline)
{
    for (;;) {
        struct pollfd polled[] = {awaited[0], awaited[1], {launcher->filter.listener, POLLIN, 0}};
        poll(polled, SD_COUNT(polled), POLL_MILLISECONDS);
        relay_output(launcher);
        memcpy(awaited, polled, 2 * sizeof *polled);
        if (polled[0].revents || polled[1].revents)
            return READY;
        if (polled[2].revents & POLLIN)
            sd_syscall_filter_answer(&launcher->filter);
        else if (polled[2].revents)
            sd_syscall_filter_close(&launcher->filter); /* All whom it watched have ended. */
        if (sd_has_halted(launcher->halt))
            return HALTED;
        if (deadline > 0 && sd_now() >= deadline)
            return LATE;
    }
}

static enum wait await(struct sd_launcher *launcher, int file, double deadline)
{
    return await_either(launcher, (struct pollfd[]){{file, POLLIN, 0}, {.fd = -1}}, deadline);
}

/* The pipe has room for one write, so it is ready once the line before has been read. */
static void feed(struct sd_launcher *launcher, const struct sd_words *commands, int pipe, int exit,
                 double deadline)
{
    struct sd_wire *wire = launcher->wire;
    char line[SD_COMMAND_LENGTH_LIMIT + 1];
    SD_EACH(command, *commands) {
        struct pollfd polled[] = {{pipe, POLLOUT, 0}, {exit, POLLIN, 0}};
        size_t length = strnlen(*command, SD_COMMAND_LENGTH_LIMIT);
        if (await_either(launcher, polled, deadline) != READY || polled[1].revents)
            return;
        memcpy(line, *command, length);
        line[length] = '\n';
        __atomic_fetch_add(&wire->feeding, 1, __ATOMIC_SEQ_CST);
        ssize_t written = write(pipe, line, length + 1);
        __atomic_fetch_add(&wire->feeding, written > 0 ? 1 : UINT32_MAX, __ATOMIC_SEQ_CST);
    }
}

/* Reaps the keeper whatever the result. `exit` is its pidfd, which this closes. */
static enum sd_status await_end(struct sd_launcher *launcher, pid_t keeper, int exit,
                                double deadline, struct sd_exit *ending, struct sd_error *err)
{
    if (exit < 0) {
        end_processes(launcher, keeper);
        return sd_fail(err, SD_ESYSTEM, "cannot watch the program, which takes Linux 5.3");
    }
    enum wait wait = await(launcher, exit, deadline);
    /* On the user's pool, the program may want to tidy up. */
    if (wait == HALTED && !launcher->wire->is_copy && launcher->wire->process > 0 &&
        kill(launcher->wire->process, SIGTERM) == 0)
        poll(&(struct pollfd){exit, POLLIN, 0}, 1, EXIT_MILLISECONDS);
    close(exit);
    ending->has_hung = wait != READY;
    ending->status = end_processes(launcher, keeper);
    /* Ctrl-C reaches the program too, which may then have ended first. */
    bool is_cut_short = !launcher->wire->is_copy && sd_is_flagged(launcher->halt);
    return wait == HALTED || is_cut_short ? fail_halted(launcher, err) : SD_OK;
}

static int watch(pid_t process)
{
    return (int)syscall(SYS_pidfd_open, process, 0);
}

enum sd_status sd_launcher_feed(struct sd_launcher *launcher, const struct sd_words *commands,
                                enum sd_streams streams, double seconds, struct sd_exit *ending,
                                struct sd_error *err)
{
    int ends[2];
    struct stat status;
    pid_t keeper;
    *ending = (struct sd_exit){0};
    if (sd_has_halted(launcher->halt))
        return fail_halted(launcher, err);
    if (launcher->program->check)
        SD_TRY(record_output(launcher, streams, err));
    if (pipe2(ends, O_CLOEXEC) != 0 || fcntl(ends[1], F_SETPIPE_SZ, SD_WIRE_PAGE) < 0 ||
        fstat(ends[0], &status) != 0)
        return sd_fail(err, SD_ESYSTEM, "cannot make a pipe: %s", strerror(errno));
    rewind_all(launcher);
    launcher->wire->pipe_inode = status.st_ino;
    double began = sd_now();
    double deadline = seconds > 0 ? began + seconds : 0;
    struct child_files child_files = {.input = commands || streams == SD_CAPTURED ? ends[0] : -1,
                                      .server = -1,
                                      .streams = streams};
    enum sd_status result = start(launcher, child_files, &keeper, err);
    int exit = result == SD_OK ? watch(keeper) : -1;
    if (exit >= 0 && commands)
        feed(launcher, commands, ends[1], exit, deadline);
    close(ends[1]);
    if (result == SD_OK)
        result = await_end(launcher, keeper, exit, deadline, ending, err);
    ending->seconds = sd_now() - began;
    relay_output(launcher);
    int unread = 0;
    ioctl(ends[0], FIONREAD, &unread);
    launcher->wire->feeding -= unread > 0 ? 2 : 0;
    close(ends[0]);
    return result;
}

/* False if the server has gone, or *wait is not READY. */
static bool hear(struct sd_launcher *launcher, double deadline, int *number, enum wait *wait)
{
    *wait = await(launcher, launcher->socket, deadline);
    return *wait == READY &&
           recv(launcher->socket, number, sizeof *number, MSG_WAITALL) == sizeof *number;
}

/* Without the library no server comes about, and the process is the run itself. */
static enum sd_status start_server(struct sd_launcher *launcher, double deadline,
                                   struct sd_exit *ending, struct sd_error *err)
{
    int ends[2];
    int greeting;
    pid_t keeper;
    enum wait wait;
    SD_TRY(make_sockets(ends, err));
    struct child_files child_files = {
        .input = launcher->input, .server = ends[1], .streams = SD_CAPTURED};
    enum sd_status status = start(launcher, child_files, &keeper, err);
    close(ends[1]);
    launcher->socket = ends[0];
    if (status == SD_OK && hear(launcher, deadline, &greeting, &wait)) {
        launcher->server = keeper;
        return SD_OK;
    }
    close(ends[0]);
    return status == SD_OK ? await_end(launcher, keeper, watch(keeper), deadline, ending, err)
                           : status;
}

static enum sd_status ask_server(struct sd_launcher *launcher, double deadline,
                                 struct sd_exit *ending, struct sd_error *err)
{
    int child = 0;
    enum wait wait = READY;
    bool has_child = send(launcher->socket, "", 1, MSG_NOSIGNAL) == 1 &&
                     hear(launcher, 0, &child, &wait) && child > 0;
    if (has_child && hear(launcher, deadline, &ending->status, &wait))
        return SD_OK;
    if (has_child && wait == LATE) {
        ending->has_hung = true;
        kill(-child, SIGKILL);
        if (hear(launcher, 0, &ending->status, &wait))
            return SD_OK;
    }
    end_server(launcher);
    return wait == HALTED
               ? fail_halted(launcher, err)
               : sd_fail(err, SD_ESYSTEM, "the fork server of %s has died", launcher->words[0]);
}

enum sd_status sd_launcher_fork(struct sd_launcher *launcher, double seconds,
                                struct sd_exit *ending, struct sd_error *err)
{
    double began = sd_now();
    *ending = (struct sd_exit){0};
    if (sd_has_halted(launcher->halt))
        return fail_halted(launcher, err);
    rewind_all(launcher);
    if (!launcher->server)
        SD_TRY(start_server(launcher, began + seconds, ending, err));
    if (launcher->server)
        SD_TRY(ask_server(launcher, began + seconds, ending, err));
    ending->seconds = sd_now() - began;
    return SD_OK;
}

static int open_program(const char *program, const char *folder)
{
    struct sd_arena arena = {0};
    const char *search = getenv("PATH");
    if (!search)
        search = "/bin:/usr/bin";
    char *rest = sd_arena_string(&arena, strchr(program, '/') ? "" : search);
    int file = -1;
    while (rest && file < 0) {
        const char *place = strsep(&rest, ":");
        const char *path = *place ? sd_arena_format(&arena, "%s/%s", place, program) : program;
        path = *path == '/' ? path : sd_arena_format(&arena, "%s/%s", folder, path);
        file = access(path, X_OK) == 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    }
    sd_arena_free(&arena);
    return file;
}

enum sd_status sd_require_dynamic(const char *program, const char *folder, struct sd_error *err)
{
    int file = open_program(program, folder);
    if (file < 0)
        return sd_fail(err, SD_EINPUT,
                       "cannot run %s: there is no such program, or it may not be executed",
                       program);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    bool is_static = elf_kind(elf) == ELF_K_ELF;
    GElf_Phdr segment;
    for (int i = 0; is_static && gelf_getphdr(elf, i, &segment); i++)
        is_static = segment.p_type != PT_INTERP;
    elf_end(elf);
    close(file);
    return is_static
               ? sd_fail(
                     err, SD_EINPUT,
                     "%s is statically linked, so Sundew cannot load its recorder into it; link it dynamically",
                     program)
               : SD_OK;
}
