/* sim/program/process.c: looks into a stopped process: its memory, paths and descriptors. */
#include "sim/program/recorder.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

bool sd_tracee_read(pid_t thread, uint64_t address, void *data, size_t size)
{
    return process_vm_readv(thread, &(struct iovec){data, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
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
    char *parent = resolved ? NULL : real_path(*text.items ? text.items : "/");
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
    return host_path[length] ? sd_arena_string(tracer->arena, host_path + length) : "/";
}

const char *sd_tracer_name_of(const struct sd_tracer *tracer, pid_t thread, int descriptor)
{
    char path[SD_PATH_LIMIT + 1];
    return read_name(sd_descriptor_link(thread, descriptor), path) ? sd_tracer_inside(tracer, path)
                                                                   : NULL;
}

void sd_tracer_add(struct sd_tracer *tracer, struct sd_call call)
{
    struct sd_error ignored;
    if (tracer->program->calls.count >= SD_SIMULATED_CALL_LIMIT ||
        sd_call_check(&call, &ignored) != SD_OK)
        tracer->too_large = true;
    if (!tracer->too_large)
        sd_program_add(tracer->program, call, tracer->source);
}

struct sd_open_file *sd_tracer_file(const struct sd_tracer *tracer, const struct stat *status)
{
    SD_EACH(file, tracer->files) {
        if (file->inode == status->st_ino && file->device == status->st_dev)
            return file;
    }
    return NULL;
}

const char *sd_tracer_open(struct sd_tracer *tracer, const struct stat *status, const char *path,
                           unsigned flags)
{
    const char *descriptor = sd_arena_format(tracer->arena, "f%u", ++tracer->descriptor_count);
    SD_PUSH(tracer->files, (struct sd_open_file){status->st_dev, status->st_ino, descriptor});
    sd_tracer_add(
        tracer,
        (struct sd_call){.op = SD_OPEN, .flags = flags, .path = path, .descriptor = descriptor});
    return descriptor;
}

static void mark_held(const struct sd_tracer *tracer, pid_t thread, bool *held)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", thread);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        struct stat status;
        const struct sd_open_file *file = fstatat(dirfd(folder), entry->d_name, &status, 0) == 0
                                              ? sd_tracer_file(tracer, &status)
                                              : NULL;
        /* The link's own mode tells how the file is open. */
        if (file && fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            status.st_mode & S_IWUSR)
            held[file - tracer->files.items] = true;
    }
    if (folder)
        closedir(folder);
}

void sd_tracer_sweep(struct sd_tracer *tracer)
{
    size_t count = tracer->files.count;
    bool *held = sd_alloc(count);
    for (size_t i = 0; i < tracer->threads.count && memchr(held, false, count); i++)
        mark_held(tracer, tracer->threads.items[i].id, held);
    tracer->files.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (held[i])
            tracer->files.items[tracer->files.count++] = tracer->files.items[i];
        else
            sd_tracer_add(
                tracer,
                (struct sd_call){.op = SD_CLOSE, .descriptor = tracer->files.items[i].descriptor});
    }
    free(held);
}
