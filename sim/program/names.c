/* sim/program/names.c: decodes the system calls that take paths. */
#include "sim/program/host.h"
#include "sim/program/recorder.h"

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
    return concerns;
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
    return resolve(tracer, call, true) && is_modelled(call);
}

static bool enter_attributes(struct sd_tracer *tracer, struct sd_syscall *call)
{
    call->ignores_result = true;
    return resolve(tracer, call, !(flags_of(call) & AT_SYMLINK_NOFOLLOW)) && is_modelled(call);
}

static bool enter_link(struct sd_tracer *tracer, struct sd_syscall *call)
{
    return resolve(tracer, call, flags_of(call) & (AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)) &&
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
    const char *path = sd_tracer_name_of(tracer, call->thread, (int)call->result);
    if (!path || flags & O_PATH ||
        stat(sd_descriptor_link(call->thread, (int)call->result).text, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return;
    bool truncates = call->existed && flags & O_TRUNC;
    if (!call->existed)
        sd_tracer_sweep(tracer); /* An inode number may be in use again. */
    const struct sd_open_file *file = sd_tracer_file(tracer, &status);
    if (file && truncates)
        sd_tracer_add(tracer, (struct sd_call){.op = SD_TRUNCATE, .descriptor = file->descriptor});
    if (!file && (!call->existed || truncates || (flags & O_ACCMODE) != O_RDONLY))
        sd_tracer_open(tracer, &status, path,
                       !call->existed ? SUNDEW_O_CREAT
                       : truncates    ? SUNDEW_O_TRUNC
                                      : 0);
    if (!call->existed && (status.st_mode & 0777) != SD_FILE_MODE)
        add_mode(tracer, path, status.st_mode);
}

static void leave_truncate(struct sd_tracer *tracer, struct sd_syscall *call)
{
    sd_tracer_add(tracer, (struct sd_call){.op = SD_TRUNCATE,
                                           .path = inside(tracer, call, 0),
                                           .length = call->arguments[1]});
}

static void leave_remove(struct sd_tracer *tracer, struct sd_syscall *call)
{
    sd_tracer_add(tracer,
                  (struct sd_call){.op = S_ISDIR(call->status.st_mode) ? SD_RMDIR : SD_UNLINK,
                                   .path = inside(tracer, call, 0)});
}

static void add_copy(struct sd_tracer *tracer, const char *host_path, const char *path, bool syncs)
{
    struct sd_view view;
    struct sd_error err;
    if (sd_host_read(host_path, tracer->arena, &view, &err) == SD_OK)
        sd_program_add_view(tracer->program, &view, path, syncs, tracer->source, tracer->arena);
    else
        SD_PUSH(*tracer->hidden, sd_printable(tracer->arena, err.message));
}

/* mkdir, symlink and mknod. */
static void leave_make(struct sd_tracer *tracer, struct sd_syscall *call)
{
    add_copy(tracer, call->paths[0], inside(tracer, call, 0), false);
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

static bool is_dirty(const struct sd_tracer *tracer, const char *host_path)
{
    struct stat status;
    return lstat(host_path, &status) == 0 &&
           (S_ISDIR(status.st_mode) ? tracer->dirty_count > 0
                                    : sd_map_get(&tracer->elsewhere, status.st_ino) == SD_DIRTY);
}

/* What comes from outside is durable, unless the program has written it and not synced it. */
static void add_arrival(struct sd_tracer *tracer, const struct sd_syscall *call, size_t index)
{
    bool had_name = !call->existed || call->status.st_nlink > 0;
    add_copy(tracer, call->paths[index], SD_SPARE_NAME, !is_dirty(tracer, call->paths[index]));
    if (!had_name && !sd_tracer_file(tracer, &call->status))
        sd_tracer_open(tracer, &call->status, SD_SPARE_NAME, 0);
    add_rename(tracer, SD_SPARE_NAME, inside(tracer, call, index));
}

/* `now` is where it has gone. */
static void add_departure(struct sd_tracer *tracer, const char *path, const char *now)
{
    struct sd_view view;
    struct sd_error err;
    if (sd_host_read(now, tracer->arena, &view, &err) != SD_OK)
        return;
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

#define CALL(name) #name, SYS_##name
#define PLAIN .paths = {1}
#define AT .directories = {1}, .paths = {2}
#define OWN .directories = {1}

const struct sd_decoder sd_name_decoders[] = {
    {CALL(open), enter_target, leave_open, PLAIN, .flags = 2},
    {CALL(creat), enter_target, leave_open, PLAIN},
    {CALL(openat), enter_target, leave_open, AT, .flags = 3},
    {CALL(openat2), enter_target, leave_open, AT, .flags = 3},
    {CALL(truncate), enter_target, leave_truncate, PLAIN},
    {CALL(unlink), enter_name, leave_remove, PLAIN},
    {CALL(rmdir), enter_name, leave_remove, PLAIN},
    {CALL(unlinkat), enter_name, leave_remove, AT},
    {CALL(mkdir), enter_name, leave_make, PLAIN},
    {CALL(mkdirat), enter_name, leave_make, AT},
    {CALL(mknod), enter_name, leave_make, PLAIN},
    {CALL(mknodat), enter_name, leave_make, AT},
    {CALL(symlink), enter_name, leave_make, .paths = {2}},
    {CALL(symlinkat), enter_name, leave_make, .directories = {2}, .paths = {3}},
    {CALL(link), enter_link, leave_link, .paths = {1, 2}},
    {CALL(linkat), enter_link, leave_link, .directories = {1, 3}, .paths = {2, 4}, .flags = 5},
    {CALL(rename), enter_name, leave_rename, .paths = {1, 2}},
    {CALL(renameat), enter_name, leave_rename, .directories = {1, 3}, .paths = {2, 4}},
    {CALL(renameat2), enter_name, leave_rename, .directories = {1, 3}, .paths = {2, 4}, .flags = 5},
    {CALL(chmod), enter_attributes, leave_attributes, PLAIN},
    {CALL(fchmod), enter_attributes, leave_attributes, OWN},
    {CALL(fchmodat), enter_attributes, leave_attributes, AT},
    {"fchmodat2", FCHMODAT2, enter_attributes, leave_attributes, AT, .flags = 4},
    {CALL(chown), enter_attributes, leave_attributes, PLAIN},
    {CALL(lchown), enter_name, leave_attributes, PLAIN},
    {CALL(fchown), enter_attributes, leave_attributes, OWN},
    {CALL(fchownat), enter_attributes, leave_attributes, AT, .flags = 5},
    {CALL(utime), enter_attributes, leave_attributes, PLAIN},
    {CALL(utimes), enter_attributes, leave_attributes, PLAIN},
    {CALL(futimesat), enter_attributes, leave_attributes, AT},
    {CALL(utimensat), enter_attributes, leave_attributes, AT, .flags = 4},
    {CALL(setxattr), enter_attributes, leave_attributes, PLAIN},
    {CALL(lsetxattr), enter_name, leave_attributes, PLAIN},
    {CALL(fsetxattr), enter_attributes, leave_attributes, OWN},
    {CALL(removexattr), enter_attributes, leave_attributes, PLAIN},
    {CALL(lremovexattr), enter_name, leave_attributes, PLAIN},
    {CALL(fremovexattr), enter_attributes, leave_attributes, OWN},
    {0},
};
