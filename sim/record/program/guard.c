#include "sim/record/program/guard.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "models/reference/program.h"
#include "sim/record/program/touches.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    OUTPUT_LIMIT = 160,
    LOG_LIMIT = 16 << 20
};

enum alias {
    FORBIDDEN = 1,
    READ_ONLY /* A hard link to a file that is the same in every crash tree. */
};

struct watch {
    const struct sd_guarded *guarded;
    struct sd_arena *arena;
    const char *temporary;
    int log;
    struct sd_words outward; /* Pairs: a symlink of the copy, and where outside it leads. */
    enum sd_status status;
    struct sd_error *err;
};

static uint64_t identity(const struct stat *status)
{
    return status->st_ino ^ (uint64_t)status->st_dev << 40;
}

void sd_real_folder_open(struct sd_real_folder *real, const char *path,
                         const struct sd_words *changed)
{
    *real = (struct sd_real_folder){.path = path};
    FTS *walk =
        path ? fts_open((char *const[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL)
             : NULL;
    if (!walk)
        return;
    size_t count = 0;
    for (const FTSENT *entry; count <= SD_FOLDER_FILE_LIMIT && (entry = fts_read(walk));) {
        count += entry->fts_info != FTS_DP;
        bool is_linked = entry->fts_info == FTS_F && entry->fts_statp->st_nlink > 1;
        if (entry->fts_info != FTS_D && !is_linked)
            continue;
        uint64_t key = identity(entry->fts_statp);
        bool is_constant = is_linked && sd_map_get(&real->aliased, key) != FORBIDDEN &&
                           !sd_words_hold(changed, sd_path_below(entry->fts_path, path));
        sd_map_put(&real->aliased, key, is_constant ? READ_ONLY : FORBIDDEN);
    }
    fts_close(walk);
}

void sd_real_folder_close(struct sd_real_folder *real)
{
    sd_map_free(&real->aliased);
}

/* Looking at the folder itself, as in a listing of its parent, tells nothing of what it holds. */
static bool reaches_real_folder(const struct sd_real_folder *real, const struct sd_visit *visit)
{
    bool uses = visit->effects & (SD_READS | SD_CHANGES);
    const char *below = real->path ? sd_path_below(visit->path, real->path) : NULL;
    if (below)
        return *below || uses;
    uint32_t alias = visit->status ? sd_map_get(&real->aliased, identity(visit->status)) : 0;
    if (alias == READ_ONLY)
        return visit->effects & SD_CHANGES;
    return alias == FORBIDDEN && (uses || !visit->is_last);
}

static void note_outward(struct watch *watch, const char *link, const char *end)
{
    for (size_t i = 1; i < watch->outward.count; i += 2) {
        if (sd_path_below(end, watch->outward.items[i]))
            return;
    }
    SD_PUSH(watch->outward, sd_arena_string(watch->arena, link));
    SD_PUSH(watch->outward, sd_arena_string(watch->arena, end));
}

/* A program may read a symlink and follow it by itself, so meeting one is enough. */
static void visit_home(struct watch *watch, const struct sd_visit *visit)
{
    const struct sd_guarded *guarded = watch->guarded;
    if (!visit->status || !S_ISLNK(visit->status->st_mode) ||
        !sd_path_below(visit->path, guarded->copy))
        return;
    struct sd_arena arena = {0};
    const char *end = sd_resolve_path(visit->path, &arena);
    if (!sd_path_below(end, guarded->home))
        note_outward(watch, visit->path, end);
    sd_arena_free(&arena);
}

static const char *link_that_leads_to(const struct watch *watch, const char *path)
{
    for (size_t i = 1; i < watch->outward.count; i += 2) {
        if (sd_path_below(path, watch->outward.items[i]))
            return watch->outward.items[i - 1];
    }
    return NULL;
}

static void on_visit(void *context, const struct sd_visit *visit)
{
    struct watch *watch = context;
    const struct sd_guarded *guarded = watch->guarded;
    if (watch->status != SD_OK)
        return;
    guarded->visit(guarded->context, visit);
    if (sd_path_below(visit->path, guarded->home)) {
        visit_home(watch, visit);
        return;
    }
    if (reaches_real_folder(guarded->real, visit)) { /* G1 */
        watch->status = sd_fail(
            watch->err, SD_EINPUT,
            "the check command reaches the real folder, at %.500s, and was stopped; it runs in a copy of each crash tree, so it must name files relative to its working directory",
            visit->path);
        return;
    }
    if (!visit->is_last || (visit->status && !sd_is_stored(visit->status)))
        return;
    if (visit->link)
        note_outward(watch, visit->link, visit->path);
    const char *link = link_that_leads_to(watch, visit->path);
    if (link && visit->effects & SD_CHANGES) /* G2 */
        watch->status = sd_fail(
            watch->err, SD_EINPUT,
            "the check command would change %.400s, to which the symlink %.300s leads out of the copy, and was stopped",
            visit->path, sd_path_below(link, guarded->copy));
}

static int select_calls(scmp_filter_ctx filter, const void *context)
{
    const struct watch *watch = context;
    /* A ring could open files unseen, and so could a process that is closed to its tracer. */
    int error = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SYS_io_uring_setup, 0);
    if (!error)
        error = seccomp_rule_add(filter, SCMP_ACT_ERRNO(0), SYS_prctl, 1,
                                 SCMP_A0(SCMP_CMP_MASKED_EQ, UINT32_MAX, PR_SET_DUMPABLE));
    error = error ? error
                  : seccomp_rule_add(filter, SCMP_ACT_TRACE(0), SYS_socket, 1,
                                     SCMP_A0(SCMP_CMP_NE, AF_UNIX));
    error = error ? error : sd_touches_forbid_clones(filter);
    error = error ? error : sd_touches_select(filter, watch->guarded->stops_at_writes);
    return error ? error : sd_paths_select(filter);
}

/* Programs that lie in the folder are taken from the copy. */
static const char *redirect_search_path(const struct watch *watch)
{
    const char *real = watch->guarded->real->path;
    if (!real || !getenv("PATH"))
        return NULL;
    struct sd_text redirected = {0};
    for (char *rest = sd_arena_string(watch->arena, getenv("PATH")); rest;) {
        const char *place = strsep(&rest, ":");
        const char *below =
            *place == '/' ? sd_path_below(sd_resolve_path(place, watch->arena), real) : NULL;
        sd_text_add(&redirected, "%s%s%s", below ? watch->guarded->copy : "", below ? below : place,
                    rest ? ":" : "");
    }
    return sd_arena_format(watch->arena, "PATH=%s", sd_text_finish(&redirected, watch->arena));
}

/* The standard three are replaced anyway. */
static void withhold_real_descriptors(const struct watch *watch)
{
    DIR *descriptors = opendir("/proc/self/fd");
    for (const struct dirent *entry; descriptors && (entry = readdir(descriptors));) {
        char path[SD_PATH_LIMIT + 1];
        ssize_t length = readlinkat(dirfd(descriptors), entry->d_name, path, SD_PATH_LIMIT);
        path[SD_MAX(length, 0)] = '\0';
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor > STDERR_FILENO && length > 0 &&
            sd_path_below(path, watch->guarded->real->path))
            fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    }
    if (descriptors)
        closedir(descriptors);
}

static void prepare_shell(const void *context)
{
    const struct watch *watch = context;
    setpgid(0, 0);           /* Ctrl-C must not look like an objection. */
    signal(SIGINT, SIG_IGN); /* This drops one that is pending. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(watch->log, STDOUT_FILENO);
    dup2(watch->log, STDERR_FILENO);
}

static void on_event(struct watch *watch, const struct sd_tracee_event *event)
{
    const struct sd_visitor visitor = {
        .home = watch->guarded->copy, .visit = on_visit, .context = watch};
    if (event->kind == SD_TRACEE_EXECS) /* The kernel opens a script's interpreter by itself. */
        sd_paths_visit(sd_arena_format(watch->arena, "/proc/%d/exe", event->id), SD_READS,
                       &visitor);
    struct sd_syscall call;
    bool calls = event->kind == SD_TRACEE_CALLS && sd_syscall_read(event->id, &call);
    if (calls)
        watch->guarded->call(watch->guarded->context, &call);
    if (event->kind == SD_TRACEE_FOREIGN || (calls && !sd_paths_visit_call(&call, &visitor)))
        watch->status = sd_fail(
            watch->err, SD_EINPUT,
            "the check command runs a program that %s, so Sundew cannot keep it from the real folder",
            event->kind == SD_TRACEE_FOREIGN ? "makes 32-bit system calls" : "may not be read");
}

/* A command that prints for ever must not fill the disk. */
static void limit_log(struct watch *watch)
{
    if (lseek(watch->log, 0, SEEK_END) > LOG_LIMIT && ftruncate(watch->log, 0) != 0)
        watch->status = sd_fail(watch->err, SD_ESYSTEM,
                                "cannot shorten the check command's output: %s", strerror(errno));
}

static void follow(struct watch *watch, struct sd_tracees *tracees, struct sd_guarded_end *end)
{
    double deadline = sd_now() + SD_CHECK_SECONDS;
    for (;;) {
        struct sd_tracee_event event = sd_tracees_next(tracees, 0);
        if (tracees->has_first_died || event.kind == SD_TRACEES_GONE)
            return;
        on_event(watch, &event);
        end->stopped = sd_time_limit_reached(&watch->guarded->time_limit);
        end->has_hung = sd_now() > deadline;
        if (watch->status != SD_OK || end->stopped || end->has_hung) {
            sd_tracees_signal(tracees, SIGKILL); /* A call at whose entry it dies is not run. */
            return;
        }
        if (event.kind == SD_TRACEES_QUIET || event.kind == SD_TRACEE_DIED)
            limit_log(watch);
        else
            sd_tracees_resume(tracees, &event, false);
    }
}

static const char *last_line(const char *log, const char *folder, struct sd_arena *arena)
{
    struct sd_text text = {0};
    struct sd_error ignored;
    sd_read_file(log, &text, &ignored);
    const char *line = sd_last_line(&text, folder, ".", OUTPUT_LIMIT, arena);
    free(text.items);
    return line;
}

static enum sd_status run_shell(struct watch *watch, struct sd_guarded_end *end)
{
    static struct sd_filter_code codes[2];
    struct sd_tracees tracees;
    if (watch->guarded->real->path)
        withhold_real_descriptors(watch);
    const char *const variables[] = {
        sd_arena_format(watch->arena, "TMPDIR=%s", watch->temporary),
        sd_arena_format(watch->arena, "SUNDEW_OUTPUT=%s", watch->guarded->output), "OLDPWD",
        redirect_search_path(watch), NULL};
    const struct sd_tracee_plan plan = {
        .arguments = (const char *const[]){"/bin/sh", "-c", watch->guarded->command, NULL},
        .folder = watch->guarded->copy,
        .variables = variables,
        .may_share_memory = true,
        .purpose = "the check command",
        .select = select_calls,
        .code = &codes[watch->guarded->stops_at_writes],
        .prepare = prepare_shell,
        .context = watch};
    SD_TRY(sd_tracees_start(&tracees, &plan, watch->err));
    follow(watch, &tracees, end);
    SD_TRY(sd_tracees_end(&tracees, &plan, watch->err));
    end->status = tracees.first_status;
    return watch->status;
}

enum sd_status sd_guarded_run(const struct sd_guarded *guarded, struct sd_arena *arena,
                              struct sd_guarded_end *end, struct sd_error *err)
{
    const char *log = sd_arena_format(arena, "%s/log", guarded->home);
    struct watch watch = {.guarded = guarded,
                          .arena = arena,
                          .temporary = sd_arena_format(arena, "%s/tmp", guarded->home),
                          .err = err};
    *end = (struct sd_guarded_end){0};
    SD_TRY(sd_make_folder(watch.temporary, err));
    watch.log = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (watch.log < 0)
        return sd_fail(err, SD_ESYSTEM, "cannot create %s: %s", log, strerror(errno));
    enum sd_status status = run_shell(&watch, end);
    close(watch.log);
    free(watch.outward.items);
    end->output = last_line(log, guarded->copy, arena);
    return status;
}
