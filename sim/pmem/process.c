#include "sim/pmem/process.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOT_STARTED = 127
};

const char *sd_exit_text(struct sd_exit ending, struct sd_arena *arena)
{
    if (ending.has_hung)
        return "hangs";
    if (WIFEXITED(ending.status))
        return sd_arena_format(arena, "exits %d", WEXITSTATUS(ending.status));
    return sd_arena_format(arena, "is killed by signal %d (%s)", WTERMSIG(ending.status),
                           strsignal(WTERMSIG(ending.status)));
}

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
    launcher->wire_file = make_buffer(SD_WIRE_SIZE);
    launcher->input = make_buffer(length);
    launcher->outputs[0] = make_buffer(SD_OUTPUT_LIMIT);
    launcher->outputs[1] = make_buffer(SD_OUTPUT_LIMIT);
    void *wire =
        mmap(NULL, SD_WIRE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, launcher->wire_file, 0);
    launcher->wire = wire == MAP_FAILED ? NULL : wire;
    if (!launcher->wire || launcher->outputs[0] < 0 || launcher->outputs[1] < 0 ||
        write(launcher->input, input, length) != (ssize_t)length)
        return sd_fail(err, SD_ESYSTEM, "cannot share memory with the program: %s",
                       strerror(errno));
    return SD_OK;
}

static int reap(pid_t process)
{
    int status = 0;
    while (waitpid(process, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

static int end_server(struct sd_launcher *launcher)
{
    pid_t server = launcher->server;
    launcher->server = 0;
    close(launcher->socket);
    kill(-server, SIGKILL);
    return reap(server);
}

void sd_launcher_close(struct sd_launcher *launcher)
{
    const int files[] = {launcher->wire_file, launcher->input, launcher->outputs[0],
                         launcher->outputs[1]};
    /* Left to end by itself, it passes on its children's CPU time. */
    if (launcher->server) {
        shutdown(launcher->socket, SHUT_WR);
        poll(&(struct pollfd){launcher->socket, POLLIN, 0}, 1, 1000);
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

static void rewind_all(struct sd_launcher *launcher)
{
    struct sd_wire *wire = launcher->wire;
    wire->lock = wire->has_mapped = wire->module_count = wire->feeding = 0;
    wire->used = 0;
    *wire->trouble = '\0';
    lseek(launcher->input, 0, SEEK_SET);
    lseek(launcher->outputs[0], 0, SEEK_SET);
    lseek(launcher->outputs[1], 0, SEEK_SET);
}

static _Noreturn void become(const struct sd_launcher *launcher, int input, int socket,
                             enum sd_streams streams)
{
    struct sd_arena arena = {0};
    const char *earlier = getenv("LD_PRELOAD");
    /* The loader splits the list at spaces and colons, which a descriptor's name is free of. */
    const char *preload = strpbrk(launcher->preload, " :")
                              ? sd_arena_format(&arena, "/proc/self/fd/%d",
                                                fcntl(open(launcher->preload, O_RDONLY | O_CLOEXEC),
                                                      F_DUPFD, SD_WIRE_SOCKET + 1))
                              : launcher->preload;
    setenv("LD_PRELOAD", sd_arena_format(&arena, "%s %s", preload, earlier ? earlier : ""), true);
    setenv(SD_WIRE_VARIABLE,
           sd_arena_format(&arena, "/proc/%d/fd/%d", getppid(), launcher->wire_file), true);
    setenv("PMEM2_FORCE_GRANULARITY", "CACHE_LINE", true);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    launcher->wire->server = socket >= 0 ? getpid() : 0;
    if (streams == SD_CAPTURED) {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        dup2(launcher->outputs[0], STDOUT_FILENO);
        dup2(launcher->outputs[1], STDERR_FILENO);
    }
    if (streams == SD_ALL_TO_STDERR)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    if (input >= 0)
        dup2(input, STDIN_FILENO);
    if (socket >= 0)
        dup2(socket, SD_WIRE_SOCKET);
    if (chdir(launcher->folder) == 0)
        execvp(launcher->words[0], (char *const *)launcher->words);
    _exit(NOT_STARTED);
}

static enum sd_status start(const struct sd_launcher *launcher, int input, int socket,
                            enum sd_streams streams, pid_t *process, struct sd_error *err)
{
    launcher->wire->is_loaded = false;
    *process = fork();
    if (*process == 0)
        become(launcher, input, socket, streams);
    if (*process < 0)
        return sd_fail(err, SD_ESYSTEM, "cannot start %s: %s", launcher->words[0], strerror(errno));
    if (streams == SD_CAPTURED)
        setpgid(*process, *process);
    return SD_OK;
}

/* False at the deadline, which is 0 if there is none. */
static bool await(struct pollfd *polled, nfds_t count, double deadline)
{
    for (;;) {
        double left = deadline - sd_now();
        int ready = poll(polled, count, deadline > 0 ? (int)(SD_MAX(left, 0) * 1000) + 1 : -1);
        if (ready >= 0 || errno != EINTR)
            return ready > 0;
    }
}

/* The pipe has room for one write, so it is ready once the line before has been read. */
static void feed(struct sd_wire *wire, const struct sd_words *commands, int pipe, int exit,
                 double deadline)
{
    char line[SD_COMMAND_LENGTH_LIMIT + 1];
    SD_EACH(command, *commands) {
        struct pollfd polled[] = {{pipe, POLLOUT, 0}, {exit, POLLIN, 0}};
        size_t length = strnlen(*command, SD_COMMAND_LENGTH_LIMIT);
        if (!await(polled, SD_COUNT(polled), deadline) || polled[1].revents)
            return;
        memcpy(line, *command, length);
        line[length] = '\n';
        __atomic_fetch_add(&wire->feeding, 1, __ATOMIC_SEQ_CST);
        ssize_t written = write(pipe, line, length + 1);
        __atomic_fetch_add(&wire->feeding, written > 0 ? 1 : UINT32_MAX, __ATOMIC_SEQ_CST);
    }
}

enum sd_status sd_launcher_feed(struct sd_launcher *launcher, const struct sd_words *commands,
                                enum sd_streams streams, double seconds, struct sd_exit *ending,
                                struct sd_error *err)
{
    int ends[2];
    struct stat status;
    pid_t process;
    if (pipe2(ends, O_CLOEXEC) != 0 || fcntl(ends[1], F_SETPIPE_SZ, SD_WIRE_PAGE) < 0 ||
        fstat(ends[0], &status) != 0)
        return sd_fail(err, SD_ESYSTEM, "cannot make a pipe: %s", strerror(errno));
    rewind_all(launcher);
    launcher->wire->pipe_inode = status.st_ino;
    double began = sd_now();
    double deadline = seconds > 0 ? began + seconds : 0;
    enum sd_status result = start(launcher, commands || streams == SD_CAPTURED ? ends[0] : -1, -1,
                                  streams, &process, err);
    int exit = result == SD_OK ? (int)syscall(SYS_pidfd_open, process, 0) : -1;
    if (exit >= 0 && commands)
        feed(launcher->wire, commands, ends[1], exit, deadline);
    close(ends[1]);
    if (result == SD_OK && exit < 0)
        result = sd_fail(err, SD_ESYSTEM, "cannot watch the program, which takes Linux 5.3: %s",
                         strerror(errno));
    if (process > 0) {
        *ending = (struct sd_exit){
            .has_hung = exit >= 0 && !await(&(struct pollfd){exit, POLLIN, 0}, 1, deadline)};
        if (streams == SD_CAPTURED)
            kill(-process, SIGKILL);
        ending->status = reap(process);
        ending->seconds = sd_now() - began;
    }
    int unread = 0;
    ioctl(ends[0], FIONREAD, &unread);
    launcher->wire->feeding -= unread > 0 ? 2 : 0;
    close(ends[0]);
    if (exit >= 0)
        close(exit);
    return result;
}

/* False if the server has gone, or the deadline has passed. */
static bool hear(const struct sd_launcher *launcher, double deadline, int *number, bool *is_late)
{
    *is_late = !await(&(struct pollfd){launcher->socket, POLLIN, 0}, 1, deadline);
    return !*is_late &&
           recv(launcher->socket, number, sizeof *number, MSG_WAITALL) == sizeof *number;
}

enum sd_status sd_launcher_fork(struct sd_launcher *launcher, double seconds,
                                struct sd_exit *ending, struct sd_error *err)
{
    double began = sd_now();
    int child = 0;
    bool is_late;
    rewind_all(launcher);
    *ending = (struct sd_exit){0};
    if (!launcher->server) {
        int ends[2];
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
            return sd_fail(err, SD_ESYSTEM, "cannot make a socket: %s", strerror(errno));
        pid_t server;
        enum sd_status status =
            start(launcher, launcher->input, ends[1], SD_CAPTURED, &server, err);
        close(ends[1]);
        if (status != SD_OK) {
            close(ends[0]);
            return status;
        }
        launcher->server = server;
        launcher->socket = ends[0];
        /* Without the library, this was the run itself. */
        if (!hear(launcher, began + seconds, &child, &ending->has_hung)) {
            int exit = (int)syscall(SYS_pidfd_open, server, 0);
            ending->has_hung = !await(&(struct pollfd){exit, POLLIN, 0}, 1, began + seconds);
            close(exit);
            ending->status = end_server(launcher);
            ending->seconds = sd_now() - began;
            return SD_OK;
        }
    }
    bool works = send(launcher->socket, "", 1, MSG_NOSIGNAL) == 1 &&
                 hear(launcher, 0, &child, &is_late) && child > 0;
    if (works && !hear(launcher, began + seconds, &ending->status, &ending->has_hung)) {
        kill(-child, SIGKILL);
        works = hear(launcher, 0, &ending->status, &is_late);
    }
    ending->seconds = sd_now() - began;
    if (works)
        return SD_OK;
    end_server(launcher);
    return sd_fail(err, SD_ESYSTEM, "the fork server of %s has died", launcher->words[0]);
}

static int open_program(const char *program, const char *folder)
{
    struct sd_arena arena = {0};
    const char *search = getenv("PATH");
    char *rest = sd_arena_string(&arena, strchr(program, '/') ? ""
                                         : search             ? search
                                                              : "/bin:/usr/bin");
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
