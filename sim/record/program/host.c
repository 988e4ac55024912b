#include "sim/record/program/host.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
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
    *view = (struct sd_view){.items = SD_NEW(arena, struct sd_entry, reader.found.count)};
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
