#include "sim/record/program/host.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
    enum sundew_type type = SUNDEW_FILE;
    if (S_ISDIR(status.st_mode))
        type = SUNDEW_DIRECTORY;
    else if (S_ISLNK(status.st_mode))
        type = SUNDEW_SYMLINK;
    else if (!S_ISREG(status.st_mode))
        return SD_OK;
    struct sd_entry entry = {.path = path,
                             .inode = type == SUNDEW_DIRECTORY || status.st_nlink < 2
                                          ? 0
                                          : status.st_ino ^ status.st_dev << 48,
                             .attributes = {.type = type, .mode = status.st_mode & 0777},
                             .content.size =
                                 type == SUNDEW_DIRECTORY ? 0 : (uint64_t)status.st_size};
    SD_PUSH(reader->found, (struct listed){.entry = entry, .modified = status.st_mtim});
    reader->bytes += entry.content.size;
    if (reader->found.count > SD_FOLDER_FILE_LIMIT)
        return sd_fail(err, SD_EINPUT,
                       "%.400s is too large: a folder may hold %d files, and %.400s is one more",
                       reader->root, SD_FOLDER_FILE_LIMIT, path);
    if (reader->bytes > SD_FOLDER_BYTE_LIMIT)
        return sd_fail(
            err, SD_EINPUT,
            "%.400s is too large: a folder may hold %d GiB, and %.400s takes it past that",
            reader->root, (int)(SD_FOLDER_BYTE_LIMIT >> 30), path);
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

/* Returns how many bytes it has read, or -1. */
static ssize_t read_file(const char *path, uint8_t *data, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -1;
    size_t done = 0;
    ssize_t length = 0;
    while (done < size && (length = read(file, data + done, size - done)) > 0)
        done += (size_t)length;
    close(file);
    return length < 0 ? -1 : (ssize_t)done;
}

enum sd_status sd_host_load(const char *path, struct sd_entry *entry, struct sd_spool *spool,
                            struct sd_error *err)
{
    if (entry->attributes.type == SUNDEW_DIRECTORY)
        return SD_OK;
    const char *full = host_path(path, entry->path, spool->arena);
    size_t size = entry->content.size;
    uint8_t *data = sd_spool_take(spool, size);
    ssize_t length = entry->attributes.type == SUNDEW_FILE ? read_file(full, data, size)
                                                           : readlink(full, (char *)data, size);
    if (length < 0)
        return sd_fail(err, SD_EINPUT, "%s: %s", full, strerror(errno));
    struct sd_page *pages = SD_NEW(spool->arena, struct sd_page, sd_page_count(size));
    for (size_t i = 0; i < sd_page_count(size); i++)
        pages[i].bytes = data + i * SD_PAGE;
    entry->content = (struct sd_content){.size = (uint64_t)length, .pages = pages};
    return SD_OK;
}

static int compare_ages(const void *first, const void *second)
{
    const struct timespec *a = &((const struct listed *)first)->modified;
    const struct timespec *b = &((const struct listed *)second)->modified;
    if (a->tv_sec != b->tv_sec)
        return a->tv_sec < b->tv_sec ? -1 : 1;
    return (a->tv_nsec > b->tv_nsec) - (a->tv_nsec < b->tv_nsec);
}

enum sd_status sd_host_list(const char *path, struct sd_arena *arena, struct sd_view *view,
                            struct sd_error *err)
{
    struct reader reader = {.root = path, .arena = arena};
    enum sd_status status = list(&reader, "/", err);
    *view = (struct sd_view){.items = SD_NEW(arena, struct sd_entry, reader.found.count)};
    if (reader.found.count > 0)
        qsort(reader.found.items, reader.found.count, sizeof *reader.found.items, compare_ages);
    uint32_t rank = 1;
    for (size_t i = 0; i < reader.found.count && status == SD_OK; i++) {
        rank += i > 0 && compare_ages(&reader.found.items[i - 1], &reader.found.items[i]) != 0;
        view->items[view->count] = reader.found.items[i].entry;
        view->items[view->count++].attributes.mtime = rank;
    }
    free(reader.found.items);
    sd_view_finish(view);
    return status;
}

enum sd_status sd_host_read(const char *path, struct sd_arena *arena, struct sd_view *view,
                            struct sd_error *err)
{
    struct sd_spool spool = {.arena = arena, .is_brief = true};
    SD_TRY(sd_host_list(path, arena, view, err));
    SD_EACH(entry, *view)
        SD_TRY(sd_host_load(path, entry, &spool, err));
    return SD_OK;
}
