#include "sim/program/host.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OUTPUT_LIMIT = 160
};

struct listed {
    struct sd_entry entry;
    struct timespec modified;
};

struct reader {
    const char *root;
    struct sd_arena *arena;
    SD_VEC(struct listed) found;
    uint64_t bytes;
};

static const char *host_path(const char *root, const char *path, struct sd_arena *arena)
{
    return sd_arena_format(arena, "%s%s", root, path[1] ? path : "");
}

static enum sd_status list(struct reader *reader, const char *path, struct sd_error *err)
{
    const char *full = host_path(reader->root, path, reader->arena);
    struct stat status;
    bool is_link_to_file = !path[1] && sd_starts_with(full, "/proc/");
    if ((is_link_to_file ? stat : lstat)(full, &status) != 0)
        return sd_fail(err, SD_EINPUT, "%s: %s", full, strerror(errno));
    enum sundew_type type = S_ISDIR(status.st_mode)   ? SUNDEW_DIRECTORY
                            : S_ISLNK(status.st_mode) ? SUNDEW_SYMLINK
                                                      : SUNDEW_FILE;
    if (type == SUNDEW_FILE && !S_ISREG(status.st_mode))
        return SD_OK;
    struct sd_entry entry = {.path = path,
                             .inode = type == SUNDEW_DIRECTORY || status.st_nlink < 2
                                          ? 0
                                          : status.st_ino ^ status.st_dev << 48,
                             .attributes = {.type = type, .mode = status.st_mode & 0777},
                             .content.size =
                                 type == SUNDEW_DIRECTORY ? 0 : (uint64_t)status.st_size};
    SD_PUSH(reader->found, (struct listed){entry, status.st_mtim});
    reader->bytes += entry.content.size;
    if (reader->found.count > SD_FOLDER_FILE_LIMIT || reader->bytes > SD_FOLDER_BYTE_LIMIT)
        return sd_fail(err, SD_EINPUT, "%s is too large: a folder may hold %d files and %d MiB",
                       reader->root, SD_FOLDER_FILE_LIMIT, SD_FOLDER_BYTE_LIMIT >> 20);
    if (type != SUNDEW_DIRECTORY)
        return SD_OK;
    DIR *directory = opendir(full);
    enum sd_status result =
        directory ? SD_OK : sd_fail(err, SD_EINPUT, "%s: %s", full, strerror(errno));
    for (const struct dirent *name; result == SD_OK && (name = readdir(directory));) {
        if (strcmp(name->d_name, ".") != 0 && strcmp(name->d_name, "..") != 0)
            result = list(reader, sd_path_join(reader->arena, path, name->d_name), err);
    }
    if (directory)
        closedir(directory);
    return result;
}

static enum sd_status read_contents(struct reader *reader, struct sd_entry *entry,
                                    struct sd_error *err)
{
    const char *full = host_path(reader->root, entry->path, reader->arena);
    struct sd_text data = {0};
    enum sd_status status = SD_OK;
    if (entry->attributes.type == SUNDEW_FILE) {
        status = sd_read_file(full, &data, err);
    } else if (entry->attributes.type == SUNDEW_SYMLINK) {
        char target[SD_PATH_LIMIT];
        ssize_t length = readlink(full, target, sizeof target);
        sd_text_bytes(&data, target, (size_t)SD_MAX(length, 0));
    }
    entry->content = sd_content_of(reader->arena, (const uint8_t *)data.items, data.count);
    free(data.items);
    return status;
}

static int compare_ages(const void *first, const void *second)
{
    const struct timespec *a = &((const struct listed *)first)->modified;
    const struct timespec *b = &((const struct listed *)second)->modified;
    if (a->tv_sec != b->tv_sec)
        return a->tv_sec < b->tv_sec ? -1 : 1;
    return (a->tv_nsec > b->tv_nsec) - (a->tv_nsec < b->tv_nsec);
}

enum sd_status sd_host_read(const char *path, struct sd_arena *arena, struct sd_view *view,
                            struct sd_error *err)
{
    struct reader reader = {.root = path, .arena = arena};
    enum sd_status status = list(&reader, "/", err);
    *view = (struct sd_view){SD_NEW(arena, struct sd_entry, reader.found.count), 0};
    if (reader.found.count > 0)
        qsort(reader.found.items, reader.found.count, sizeof *reader.found.items, compare_ages);
    uint32_t rank = 1;
    for (size_t i = 0; i < reader.found.count && status == SD_OK; i++) {
        rank += i > 0 && compare_ages(&reader.found.items[i - 1], &reader.found.items[i]) != 0;
        view->items[view->count] = reader.found.items[i].entry;
        view->items[view->count].attributes.mtime = rank;
        status = read_contents(&reader, &view->items[view->count++], err);
    }
    free(reader.found.items);
    sd_view_finish(view);
    return status;
}

static bool make_file(int root, const struct sd_entry *entry)
{
    int file = openat(root, entry->path + 1, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool made = file >= 0 && ftruncate(file, (off_t)entry->content.size) == 0;
    for (uint64_t start = 0; made && start < entry->content.size; start += SD_PAGE) {
        const uint8_t *bytes = entry->content.pages[start / SD_PAGE].bytes;
        size_t size = SD_MIN(entry->content.size - start, (uint64_t)SD_PAGE);
        made = !bytes || pwrite(file, bytes, size, (off_t)start) == (ssize_t)size;
    }
    const struct timespec times[] = {{.tv_sec = entry->attributes.mtime},
                                     {.tv_sec = entry->attributes.mtime}};
    made =
        made &&
        fchmod(file, entry->attributes.mode ? entry->attributes.mode & 0777 : SD_FILE_MODE) == 0 &&
        futimens(file, times) == 0;
    return file >= 0 && close(file) == 0 && made;
}

/* Symlinks come last, so that nothing is ever made through one. */
static enum sd_status write_view(const struct sd_view *view, const char *folder,
                                 struct sd_arena *arena, struct sd_error *err)
{
    int root = mkdir(folder, 0700) == 0 ? open(folder, O_DIRECTORY | O_CLOEXEC) : -1;
    if (root < 0)
        return sd_fail(err, SD_ESYSTEM, "cannot create %s: %s", folder, strerror(errno));
    enum sd_status status = SD_OK;
    for (size_t step = 1; step < 2 * view->count && status == SD_OK; step++) {
        const struct sd_entry *entry = &view->items[step < view->count ? step : step - view->count];
        enum sundew_type type = entry->attributes.type;
        if ((type == SUNDEW_SYMLINK) != (step >= view->count))
            continue;
        const char *name = entry->path + 1;
        const struct sd_entry *parent = sd_view_find(
            view, sd_arena_substring(arena, entry->path,
                                     SD_MAX((size_t)(strrchr(entry->path, '/') - entry->path), 1)));
        if (!parent || parent->attributes.type != SUNDEW_DIRECTORY)
            continue;
        bool made = &view->items[entry->first_link] != entry
                        ? linkat(root, view->items[entry->first_link].path + 1, root, name, 0) == 0
                    : type == SUNDEW_DIRECTORY ? mkdirat(root, name, SD_DIRECTORY_MODE) == 0
                    : type == SUNDEW_SYMLINK
                        ? symlinkat(sd_content_string(arena, &entry->content), root, name) == 0
                        : make_file(root, entry);
        if (!made)
            status = sd_fail(err, SD_ESYSTEM, "cannot create %s%s: %s", folder, entry->path,
                             strerror(errno));
    }
    for (size_t i = view->count; i-- > 1 && status == SD_OK;) {
        const struct sd_entry *entry = &view->items[i];
        int directory = entry->attributes.type == SUNDEW_DIRECTORY && entry->attributes.mode
                            ? openat(root, entry->path + 1, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                            : -1;
        if (directory >= 0) {
            fchmod(directory, entry->attributes.mode & 0777);
            close(directory);
        }
    }
    close(root);
    return status;
}

static _Noreturn void become_shell(const char *command, const char *folder, const char *log)
{
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    setpgid(0, 0);
    alarm(SD_CHECK_SECONDS);
    int output = open(log, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
        dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0 && chdir(folder) == 0)
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
    _exit(127);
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

enum sd_status sd_host_run_in_copy(const struct sd_view *view, const char *command,
                                   struct sd_arena *arena, int *wait_status, const char **output,
                                   struct sd_error *err)
{
    char *parent = sd_make_temporary_folder(arena, err);
    if (!parent)
        return SD_ESYSTEM;
    const char *folder = sd_arena_format(arena, "%s/site", parent);
    const char *log = sd_arena_format(arena, "%s/log", parent);
    enum sd_status status = write_view(view, folder, arena, err);
    pid_t child = status == SD_OK ? fork() : -1;
    if (child == 0)
        become_shell(command, folder, log);
    if (child < 0 && status == SD_OK)
        status = sd_fail(err, SD_ESYSTEM, "cannot run the check command: %s", strerror(errno));
    while (child > 0 && waitpid(child, wait_status, 0) < 0 && errno == EINTR)
        continue;
    if (child > 0)
        kill(-child, SIGKILL);
    *output = last_line(log, folder, arena);
    sd_remove_folder(parent);
    return status;
}
