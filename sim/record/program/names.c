/* sim/record/program/names.c: decodes the system calls that take paths. */
#include "sim/record/program/host.h"
#include "sim/record/program/recorder.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

enum {
    FCHMODAT2 = 452
}; /* Newer than some headers. */

static uint64_t flags_of(const struct sd_syscall *call)
{
    return sd_argument(call, call->decoder->flags);
}

static bool resolve(struct sd_tracer *tracer, struct sd_syscall *call, bool follow)
{
    bool concerns = false;
    for (size_t i = 0; i < 2 && (call->decoder->paths[i] || call->decoder->directories[i]); i++) {
        call->paths[i] = sd_tracee_path(call, i, follow && i == 0);
        concerns = concerns || sd_tracer_inside(tracer, call->paths[i]);
    }
    call->existed = call->paths[0] && (follow ? stat : lstat)(call->paths[0], &call->status) == 0;
    sd_releases_ignore(tracer);
    return concerns;
}

/* A path that leads elsewhere may name a file that also has a name in the folder. */
static bool resolve_file(struct sd_tracer *tracer, struct sd_syscall *call, bool follow)
{
    bool concerns = resolve(tracer, call, follow);
    if (!call->existed || sd_tracer_inside(tracer, call->paths[0]) ||
        !S_ISREG(call->status.st_mode) ||
        call->status.st_nlink <= !sd_starts_with(call->paths[0], "/proc/"))
        return concerns;
    const char *path = sd_tracer_search(tracer, &call->status);
    if (path) {
        free(call->paths[0]);
        call->paths[0] = sd_strdup(sd_arena_format(tracer->arena, "%s%s", tracer->root, path));
    }
    return concerns || path;
}

/* Pipes, sockets and devices are left out. */
static bool is_modelled(const struct sd_syscall *call)
{
    return !call->existed || S_ISREG(call->status.st_mode) || S_ISDIR(call->status.st_mode) ||
           S_ISLNK(call->status.st_mode);
}

static bool enter_name(struct sd_tracer *tracer, struct sd_syscall *call)
{
    return resolve(tracer, call, false) && is_modelled(call);
}

static bool enter_target(struct sd_tracer *tracer, struct sd_syscall *call)
{
    return resolve_file(tracer, call, true) && is_modelled(call);
}

static bool enter_attributes(struct sd_tracer *tracer, struct sd_syscall *call)
{
    return resolve_file(tracer, call, !(flags_of(call) & AT_SYMLINK_NOFOLLOW)) && is_modelled(call);
}

static bool enter_link(struct sd_tracer *tracer, struct sd_syscall *call)
{
    return resolve_file(tracer, call, flags_of(call) & (AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)) &&
           is_modelled(call);
}

static const char *inside(const struct sd_tracer *tracer, const struct sd_syscall *call,
                          size_t index)
{
    return sd_tracer_inside(tracer, call->paths[index]);
}

static void add_mode(struct sd_tracer *tracer, const char *path, mode_t mode)
{
    sd_tracer_add(tracer, (struct sd_call){.op = SD_CHMOD, .path = path, .length = mode & 0777});
}

static void leave_open(struct sd_tracer *tracer, struct sd_syscall *call)
{
    uint64_t flags = call->decoder->flags ? flags_of(call) : O_WRONLY | O_CREAT | O_TRUNC;
    if (call->decoder->number == SYS_openat2)
        sd_tracee_read(call->thread, flags, &flags, sizeof flags);
    struct stat status;
    struct sd_proc_path link = sd_descriptor_link(call->thread, (int)call->result);
    if (flags & O_PATH || stat(link.text, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    if (!call->existed) {
        /* An inode number may be in use again. */
        sd_tracer_sweep(tracer);
        sd_map_clear(&tracer->outsiders);
    }
    const char *path = sd_tracer_find(tracer, link, &status);
    if (!path)
        return;
    bool truncates = call->existed && flags & O_TRUNC;
    const struct sd_open_file *file = sd_tracer_file(tracer, &status);
    if (file && truncates)
        sd_tracer_add(tracer, (struct sd_call){.op = SD_TRUNCATE, .descriptor = file->descriptor});
    unsigned effects = (call->existed ? 0 : SUNDEW_O_CREAT) | (truncates ? SUNDEW_O_TRUNC : 0);
    if (!file && (effects || (flags & O_ACCMODE) != O_RDONLY))
        sd_tracer_open(tracer, &status, path, effects);
    if (truncates)
        sd_tracer_truncated(tracer, &status, 0, link.text);
    if (!call->existed && (status.st_mode & 0777) != SD_FILE_MODE)
        add_mode(tracer, path, status.st_mode);
}

/* It closes nothing, so a port must not take it for the close that follows a truncation. */
static void leave_truncate(struct sd_tracer *tracer, struct sd_syscall *call)
{
    struct sd_call step = {.op = SD_TRUNCATE, .length = call->arguments[1]};
    if (!sd_tracer_file(tracer, &call->status) && step.length == 0) {
        sd_tracer_open(tracer, &call->status, inside(tracer, call, 0), 0);
        SD_LAST(tracer->files).awaits_release = true;
    }
    const struct sd_open_file *file = sd_tracer_file(tracer, &call->status);
    step.descriptor = file ? file->descriptor : NULL;
    step.path = file ? NULL : inside(tracer, call, 0);
    sd_tracer_add(tracer, step);
    sd_tracer_truncated(tracer, &call->status, step.length, call->paths[0]);
}

static void leave_remove(struct sd_tracer *tracer, struct sd_syscall *call)
{
    sd_tracer_add(tracer,
                  (struct sd_call){.op = S_ISDIR(call->status.st_mode) ? SD_RMDIR : SD_UNLINK,
                                   .path = inside(tracer, call, 0)});
}

/* Returns how many of the file's first bytes are on the disk. */
static uint64_t take_in(struct sd_tracer *tracer, const char *host_path)
{
    struct stat status;
    if (lstat(host_path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    /* If it is coming back, its descriptor stands for the file that left. */
    struct sd_open_file *file = sd_tracer_file(tracer, &status);
    if (file)
        sd_tracer_close(tracer, file);
    sd_mappings_arrive(tracer, &status);
    return sd_synced_prefix(tracer, &status);
}

static enum sd_status read_arrival(struct sd_tracer *tracer, const char *host_path,
                                   struct sd_view *view, struct sd_error *err)
{
    SD_TRY(sd_host_list(host_path, tracer->arena, view, err));
    SD_EACH(entry, *view) {
        if (sd_tracer_count(tracer, host_path, entry->content.size))
            SD_TRY(sd_host_load(host_path, entry, &tracer->spool, err));
    }
    return SD_OK;
}

static void add_copy(struct sd_tracer *tracer, const char *host_path, const char *path)
{
    struct sd_view view;
    struct sd_error err;
    size_t known = tracer->program->calls.count;
    sd_map_clear(&tracer->outsiders);
    if (read_arrival(tracer, host_path, &view, &err) != SD_OK) {
        sd_tracer_doubt(tracer, sd_printable(tracer->arena, err.message));
        return;
    }
    if (tracer->excess)
        return;
    sd_releases_ignore(tracer);
    uint64_t *stored = SD_NEW(tracer->arena, uint64_t, view.count);
    for (size_t i = 0; i < view.count; i++)
        stored[i] = take_in(
            tracer, sd_arena_format(tracer->arena, "%s%s", host_path, i ? view.items[i].path : ""));
    sd_program_add_view(tracer->program, &view, path, stored, tracer->source, tracer->arena);
    while (known < tracer->program->calls.count)
        tracer->program->calls.items[known++].site = tracer->site;
}

/* mkdir, symlink and mknod. */
static void leave_make(struct sd_tracer *tracer, struct sd_syscall *call)
{
    add_copy(tracer, call->paths[0], inside(tracer, call, 0));
}

/* Any change of attributes dirties the inode, as setting its mode does. */
static void leave_attributes(struct sd_tracer *tracer, struct sd_syscall *call)
{
    struct stat status;
    if (lstat(call->paths[0], &status) == 0 && !S_ISLNK(status.st_mode))
        add_mode(tracer, inside(tracer, call, 0), status.st_mode);
}

static void add_rename(struct sd_tracer *tracer, const char *from, const char *to)
{
    sd_tracer_add(tracer, (struct sd_call){.op = SD_RENAME, .path = from, .new_path = to});
}

/* What comes from outside is on the disk, but for what the program has written and not synced. */
static void add_arrival(struct sd_tracer *tracer, const struct sd_syscall *call, size_t index)
{
    bool had_name = !call->existed || call->status.st_nlink > 0;
    add_copy(tracer, call->paths[index], SD_SPARE_NAME);
    if (!had_name)
        sd_tracer_open(tracer, &call->status, SD_SPARE_NAME, 0);
    add_rename(tracer, SD_SPARE_NAME, inside(tracer, call, index));
}

/* `now` is where it has gone. */
static void add_departure(struct sd_tracer *tracer, const char *path, const char *now)
{
    struct sd_view view;
    struct sd_error err;
    if (sd_host_list(now, tracer->arena, &view, &err) != SD_OK)
        return;
    sd_releases_ignore(tracer);
    add_rename(tracer, path, SD_SPARE_NAME);
    for (size_t i = view.count; i-- > 0;)
        sd_tracer_add(tracer,
                      (struct sd_call){.op = view.items[i].attributes.type == SUNDEW_DIRECTORY
                                                 ? SD_RMDIR
                                                 : SD_UNLINK,
                                       .path = sd_arena_format(tracer->arena, "%s%s", SD_SPARE_NAME,
                                                               i ? view.items[i].path : "")});
}

static void leave_link(struct sd_tracer *tracer, struct sd_syscall *call)
{
    const char *from = inside(tracer, call, 0);
    const char *to = inside(tracer, call, 1);
    if (from && to)
        sd_tracer_add(tracer, (struct sd_call){.op = SD_LINK, .path = from, .new_path = to});
    else if (to)
        add_arrival(tracer, call, 1);
}

static void leave_rename(struct sd_tracer *tracer, struct sd_syscall *call)
{
    const char *paths[] = {inside(tracer, call, 0), inside(tracer, call, 1)};
    bool exchanges = flags_of(call) & RENAME_EXCHANGE;
    if (paths[0] && paths[1]) {
        if (exchanges)
            add_rename(tracer, paths[1], SD_SPARE_NAME);
        add_rename(tracer, paths[0], paths[1]);
        if (exchanges)
            add_rename(tracer, SD_SPARE_NAME, paths[0]);
        return;
    }
    size_t own = paths[1] != NULL;
    if (own == 0 || exchanges)
        add_departure(tracer, paths[own], call->paths[!own]);
    if (own == 1 || exchanges)
        add_arrival(tracer, call, own);
}

#define PLAIN .paths = {1}
#define AT .directories = {1}, .paths = {2}
#define OWN .directories = {1}

const struct sd_decoder sd_name_decoders[] = {
    {SD_SYSCALL(open), enter_target, leave_open, PLAIN, .flags = 2},
    {SD_SYSCALL(creat), enter_target, leave_open, PLAIN},
    {SD_SYSCALL(openat), enter_target, leave_open, AT, .flags = 3},
    {SD_SYSCALL(openat2), enter_target, leave_open, AT, .flags = 3},
    {SD_SYSCALL(truncate), enter_target, leave_truncate, PLAIN},
    {SD_SYSCALL(unlink), enter_name, leave_remove, PLAIN},
    {SD_SYSCALL(rmdir), enter_name, leave_remove, PLAIN},
    {SD_SYSCALL(unlinkat), enter_name, leave_remove, AT},
    {SD_SYSCALL(mkdir), enter_name, leave_make, PLAIN},
    {SD_SYSCALL(mkdirat), enter_name, leave_make, AT},
    {SD_SYSCALL(mknod), enter_name, leave_make, PLAIN},
    {SD_SYSCALL(mknodat), enter_name, leave_make, AT},
    {SD_SYSCALL(symlink), enter_name, leave_make, .paths = {2}},
    {SD_SYSCALL(symlinkat), enter_name, leave_make, .directories = {2}, .paths = {3}},
    {SD_SYSCALL(link), enter_link, leave_link, .paths = {1, 2}},
    {SD_SYSCALL(linkat), enter_link, leave_link, .directories = {1, 3}, .paths = {2, 4},
     .flags = 5},
    {SD_SYSCALL(rename), enter_name, leave_rename, .paths = {1, 2}},
    {SD_SYSCALL(renameat), enter_name, leave_rename, .directories = {1, 3}, .paths = {2, 4}},
    {SD_SYSCALL(renameat2), enter_name, leave_rename, .directories = {1, 3}, .paths = {2, 4},
     .flags = 5},
    {SD_SYSCALL(chmod), enter_attributes, leave_attributes, PLAIN},
    {SD_SYSCALL(fchmod), enter_attributes, leave_attributes, OWN},
    {SD_SYSCALL(fchmodat), enter_attributes, leave_attributes, AT},
    {"fchmodat2", FCHMODAT2, enter_attributes, leave_attributes, AT, .flags = 4},
    {SD_SYSCALL(chown), enter_attributes, leave_attributes, PLAIN},
    {SD_SYSCALL(lchown), enter_name, leave_attributes, PLAIN},
    {SD_SYSCALL(fchown), enter_attributes, leave_attributes, OWN},
    {SD_SYSCALL(fchownat), enter_attributes, leave_attributes, AT, .flags = 5},
    {SD_SYSCALL(utime), enter_attributes, leave_attributes, PLAIN},
    {SD_SYSCALL(utimes), enter_attributes, leave_attributes, PLAIN},
    {SD_SYSCALL(futimesat), enter_attributes, leave_attributes, AT},
    {SD_SYSCALL(utimensat), enter_attributes, leave_attributes, AT, .flags = 4},
    {SD_SYSCALL(setxattr), enter_attributes, leave_attributes, PLAIN},
    {SD_SYSCALL(lsetxattr), enter_name, leave_attributes, PLAIN},
    {SD_SYSCALL(fsetxattr), enter_attributes, leave_attributes, OWN},
    {SD_SYSCALL(removexattr), enter_attributes, leave_attributes, PLAIN},
    {SD_SYSCALL(lremovexattr), enter_name, leave_attributes, PLAIN},
    {SD_SYSCALL(fremovexattr), enter_attributes, leave_attributes, OWN},
    {0},
};
