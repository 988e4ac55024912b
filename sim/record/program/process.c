/* sim/record/program/process.c: looks into a stopped process: its memory, paths and descriptors. */
#include "sim/record/program/recorder.h"

#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

bool sd_syscall_read(pid_t thread, struct sd_syscall *call)
{
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, thread, NULL, &registers) != 0)
        return false;
    *call = (struct sd_syscall){.thread = thread,
                                .number = (long)registers.orig_rax,
                                .arguments = {registers.rdi, registers.rsi, registers.rdx,
                                              registers.r10, registers.r8, registers.r9}};
    return true;
}

bool sd_tracee_read(pid_t thread, uint64_t address, void *data, size_t size)
{
    return process_vm_readv(thread, &(struct iovec){.iov_base = data, .iov_len = size}, 1,
                            &(struct iovec){.iov_base = (void *)address, .iov_len = size}, 1,
                            0) == (ssize_t)size;
}

size_t sd_tracee_vectors(pid_t thread, uint64_t address, uint64_t count,
                         struct iovec parts[UIO_MAXIOV])
{
    count = SD_MIN(count, (uint64_t)UIO_MAXIOV);
    return sd_tracee_read(thread, address, parts, count * sizeof *parts) ? count : 0;
}

char *sd_tracee_string(pid_t thread, uint64_t address)
{
    char text[SD_PATH_LIMIT + 1];
    for (size_t done = 0, size; done < sizeof text; done += size) {
        size = sd_until_boundary(address + done, sizeof text - done, SD_PAGE);
        if (!sd_tracee_read(thread, address + done, text + done, size))
            return NULL;
        if (memchr(text + done, '\0', size))
            return sd_strdup(text);
    }
    return NULL;
}

struct sd_proc_path sd_descriptor_link(pid_t thread, int descriptor)
{
    struct sd_proc_path link;
    snprintf(link.text, sizeof link.text,
             descriptor == AT_FDCWD ? "/proc/%d/cwd" : "/proc/%d/fd/%d", thread, descriptor);
    return link;
}

struct sd_proc_path sd_link_of(const struct sd_syscall *call)
{
    return sd_descriptor_link(call->thread, (int)sd_argument(call, call->decoder->file));
}

bool sd_look_at_file(struct sd_syscall *call)
{
    return stat(sd_link_of(call).text, &call->status) == 0;
}

struct sd_description sd_describe(const struct sd_syscall *call)
{
    return sd_describe_descriptor(call->thread, (int)sd_argument(call, call->decoder->file));
}

struct sd_description sd_describe_descriptor(pid_t thread, int descriptor)
{
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/fdinfo/%d", thread, descriptor);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[SD_MAX(length, 0)] = '\0';
    const char *flags = strstr(text, "flags:");
    return flags ? (struct sd_description){.position = strtoull(text + strlen("pos:"), NULL, 10),
                                           .flags = strtoull(flags + strlen("flags:"), NULL, 8)}
                 : (struct sd_description){0};
}

/* The path as this process must spell it to reach the same file. */
static void spell(const struct sd_syscall *call, int directory, const char *path,
                  struct sd_text *text)
{
    static const char *const own[][2] = {
        {"/proc/self/", ""}, {"/proc/thread-self/", ""}, {"/dev/fd/", "fd/"}};
    for (size_t i = 0; i < SD_COUNT(own); i++) {
        if (sd_starts_with(path, own[i][0])) {
            sd_text_add(text, "/proc/%d/%s%s", call->thread, own[i][1], path + strlen(own[i][0]));
            return;
        }
    }
    if (path[0] != '/')
        sd_text_add(text, "%s%s", sd_descriptor_link(call->thread, directory).text,
                    *path ? "/" : "");
    sd_text_add(text, "%s", path);
    while (text->count > 1 && text->items[text->count - 1] == '/')
        text->items[--text->count] = '\0';
}

/* False if the file has no name. */
static bool read_name(struct sd_proc_path link, char path[SD_PATH_LIMIT + 1])
{
    ssize_t length = readlink(link.text, path, SD_PATH_LIMIT);
    path[SD_MAX(length, 0)] = '\0';
    struct stat status;
    return path[0] == '/' && !(sd_ends_with(path, " (deleted)") && lstat(path, &status) != 0);
}

/* As realpath, but the kernel walks the path once, where realpath asks about each part. */
static char *real_path(const char *path)
{
    char name[SD_PATH_LIMIT + 1];
    int file = open(path, O_PATH | O_CLOEXEC);
    if (file < 0)
        return NULL;
    bool is_named = read_name(sd_descriptor_link(getpid(), file), name);
    close(file);
    return is_named ? sd_strdup(name) : NULL;
}

char *sd_tracee_path(const struct sd_syscall *call, size_t index, bool follow)
{
    const struct sd_decoder *decoder = call->decoder;
    uint64_t address = sd_argument(call, decoder->paths[index]);
    int directory = decoder->directories[index]
                        ? (int)sd_argument(call, decoder->directories[index])
                        : AT_FDCWD;
    char own_name[SD_PATH_LIMIT + 1];
    if (!address && read_name(sd_descriptor_link(call->thread, directory), own_name))
        return sd_strdup(own_name);
    char *path = address ? sd_tracee_string(call->thread, address) : sd_strdup("");
    if (!path)
        return NULL;
    struct sd_text text = {0};
    spell(call, directory, path, &text);
    char *resolved = follow || !*path ? real_path(text.items) : NULL;
    struct stat status;
    bool is_nameless = !resolved && (follow || !*path) && stat(text.items, &status) == 0;
    free(path);
    if (is_nameless)
        return text.items;
    char *name = strrchr(text.items, '/');
    *name++ = '\0';
    char *parent = NULL;
    if (!resolved)
        parent = real_path(*text.items ? text.items : "/");
    if (parent && asprintf(&resolved, "%s/%s", parent[1] ? parent : "", name) < 0)
        resolved = NULL;
    free(parent);
    free(text.items);
    return resolved;
}

const char *sd_tracer_inside(const struct sd_tracer *tracer, const char *host_path)
{
    size_t length = strlen(tracer->root);
    if (!host_path || strncmp(host_path, tracer->root, length) != 0 ||
        (host_path[length] && host_path[length] != '/'))
        return NULL;
    if (sd_program_ignores(tracer->program, host_path + length))
        return NULL;
    return host_path[length] ? sd_arena_string(tracer->arena, host_path + length) : "/";
}

const char *sd_tracer_search(struct sd_tracer *tracer, const struct stat *status)
{
    if (status->st_dev != tracer->device || sd_map_get(&tracer->outsiders, status->st_ino))
        return NULL;
    const char *path = NULL;
    FTS *walk = fts_open((char *[]){(char *)tracer->root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; walk && !path && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_F && entry->fts_statp->st_ino == status->st_ino &&
            entry->fts_statp->st_dev == status->st_dev)
            path = sd_tracer_inside(tracer, entry->fts_path);
    }
    if (walk)
        fts_close(walk);
    if (!path)
        sd_map_put(&tracer->outsiders, status->st_ino, 1);
    return path;
}

const char *sd_tracer_find(struct sd_tracer *tracer, struct sd_proc_path link,
                           const struct stat *status)
{
    char own[SD_PATH_LIMIT + 1];
    bool has_own = read_name(link, own);
    const char *path = has_own ? sd_tracer_inside(tracer, own) : NULL;
    bool has_other = S_ISREG(status->st_mode) && status->st_nlink > has_own;
    return path || !has_other ? path : sd_tracer_search(tracer, status);
}
