#include "base/keeper.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SWEEP_TRIES = 50,
    SWEEP_PAUSE_MICROSECONDS = 20000
};

/* A pipe that is never written. All who may use a kept folder hold its writing end (KEEP3). */
static int lifeline[2] = {-1, -1};

static void close_between(unsigned first, unsigned last)
{
    if (syscall(SYS_close_range, first, last, 0) == 0)
        return;
    unsigned limit = (unsigned)SD_MIN(sysconf(_SC_OPEN_MAX), 1L << 16); /* Before Linux 5.9. */
    for (unsigned file = first; file <= last && file < limit; file++)
        close((int)file);
}

/* Whoever reads a pipe of Sundew's must not have to wait for this process to close it. */
static void stand_apart(const char *name, int kept_file)
{
    setpgid(0, 0); /* KEEP4 */
    prctl(PR_SET_NAME, name);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
    if (kept_file > 0)
        close_between(0, (unsigned)kept_file - 1);
    close_between((unsigned)(kept_file + 1), ~0U);
}

static pid_t fork_with_signals_blocked(sigset_t *before)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, before);
    pid_t child = fork();
    if (child != 0)
        sigprocmask(SIG_SETMASK, before, NULL);
    return child;
}

static int reap(pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

static pid_t parent_of(pid_t process)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/stat", process);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[SD_MAX(length, 0)] = '\0';
    const char *name_end = strrchr(text, ')'); /* It reads "ID (NAME) STATE PARENT ...". */
    return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
}

/* A child's id stays its own until it is reaped, so no stranger is hit. False if none could be. */
static bool kill_children(void)
{
    bool any = false;
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0 && parent_of(process) == getpid() && kill(process, SIGKILL) == 0)
            any = true;
    }
    if (processes)
        closedir(processes);
    return any;
}

/* Each death hands the keeper the next generation (KEEP1). */
static void kill_descendants(void)
{
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0;) {
        if (ended > 0)
            continue;
        if (!kill_children())
            return;
        waitpid(-1, NULL, __WALL);
    }
}

static int await_kept(pid_t kept)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    for (;;) {
        int status;
        pid_t ended = waitpid(-1, &status, WNOHANG | __WALL);
        if (ended == kept)
            return status;
        if (ended <= 0 && sigwaitinfo(&awaited, NULL) == SIGTERM && kill(kept, SIGKILL) != 0)
            return SIGKILL; /* It has become another user's. */
    }
}

static _Noreturn void end_with(int status)
{
    if (WIFSIGNALED(status)) {
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, WTERMSIG(status));
        prctl(PR_SET_DUMPABLE, 0);
        signal(WTERMSIG(status), SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
        kill(getpid(), WTERMSIG(status));
    }
    _exit(WEXITSTATUS(status));
}

/* The parent may have died before it could be asked to tell. */
static void die_with(pid_t parent, int signal)
{
    prctl(PR_SET_PDEATHSIG, signal);
    if (getppid() != parent)
        _exit(127);
}

pid_t sd_keeper_fork(void)
{
    sigset_t before;
    pid_t parent = getpid();
    pid_t keeper = fork_with_signals_blocked(&before);
    if (keeper != 0)
        return keeper;
    keeper = getpid();
    die_with(parent, SIGTERM);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL);
    pid_t group = getpgrp(); /* 0 if it has no number in this namespace, and cannot be rejoined. */
    if (group > 0)
        setpgid(0, 0); /* KEEP4, before anything is started. */
    pid_t kept = fork();
    if (kept < 0)
        _exit(127);
    if (kept == 0) {
        die_with(keeper, SIGKILL);
        if (group > 0)
            setpgid(0, group);
        sigprocmask(SIG_SETMASK, &before, NULL);
        return 0;
    }
    stand_apart("keeper", lifeline[1]);
    int status = await_kept(kept);
    kill_descendants();
    end_with(status);
}

int sd_keeper_end(pid_t keeper)
{
    kill(keeper, SIGTERM);
    return reap(keeper);
}

static _Noreturn void sweep(const char *path)
{
    stand_apart("sweeper", lifeline[0]);
    char never;
    if (read(lifeline[0], &never, 1) != 0)
        _exit(EXIT_FAILURE);
    /* The kernel kills a tracer's tracees just after it has closed the tracer's files. */
    for (int tries = 0; tries < SWEEP_TRIES && access(path, F_OK) == 0; tries++) {
        usleep(SWEEP_PAUSE_MICROSECONDS);
        sd_remove_folder(path);
    }
    _exit(EXIT_SUCCESS);
}

enum sd_status sd_kept_folder_make(struct sd_kept_folder *folder, struct sd_arena *arena,
                                   struct sd_error *err)
{
    *folder = (struct sd_kept_folder){0};
    if (lifeline[0] < 0 && pipe2(lifeline, O_CLOEXEC) != 0)
        return sd_fail(err, SD_ESYSTEM, "cannot make a pipe: %s", strerror(errno));
    const char *made = sd_make_temporary_folder(arena, err);
    if (!made)
        return SD_ESYSTEM;
    char *absolute = realpath(made, NULL);
    folder->path = absolute ? sd_arena_string(arena, absolute) : made;
    free(absolute);
    sigset_t before;
    folder->sweeper = fork_with_signals_blocked(&before);
    if (folder->sweeper == 0)
        sweep(folder->path);
    if (folder->sweeper > 0) {
        setpgid(folder->sweeper, 0); /* KEEP4, even before it first runs. */
        return SD_OK;
    }
    sd_error_set(err, "cannot start a process: %s", strerror(errno));
    sd_kept_folder_remove(folder);
    return SD_ESYSTEM;
}

void sd_kept_folder_remove(struct sd_kept_folder *folder)
{
    if (folder->path)
        sd_remove_folder(folder->path);
    /* A worker inherits the structure, but not the child. */
    if (folder->sweeper > 0 && waitpid(folder->sweeper, NULL, WNOHANG) == 0) {
        kill(folder->sweeper, SIGKILL);
        reap(folder->sweeper);
    }
    *folder = (struct sd_kept_folder){0};
}
