#include "sim/record/program/copy.h"

#include "base/file.h"
#include "base/path.h"
#include "models/reference/call.h"
#include "sim/record/program/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    BLOCK_PAGES = 16,
    BLOCK = BLOCK_PAGES * SD_PAGE,
    HOLLOW_FROM = 4 * BLOCK
};

struct writer {
    const struct sd_view *view;
    const char *folder;
    const char *original;
    bool may_be_hollow;
    struct sd_copied *entries;
    bool *is_there; /* By entry: an earlier copy has left it. */
    int root;
    struct sd_arena arena;
};

static size_t block_count(const struct sd_content *content)
{
    return (content->size + BLOCK - 1) / BLOCK;
}

static bool write_block(int file, const struct sd_content *content, size_t block)
{
    size_t end = SD_MIN((block + 1) * BLOCK_PAGES, sd_page_count(content->size));
    for (size_t page = block * BLOCK_PAGES; page < end; page++) {
        struct iovec parts[BLOCK_PAGES];
        uint64_t start = page * SD_PAGE;
        size_t size = 0;
        int count = 0;
        for (; page < end && content->pages[page].bytes; page++) {
            parts[count] = (struct iovec){
                .iov_base = (void *)content->pages[page].bytes,
                .iov_len = SD_MIN(content->size - page * SD_PAGE, (uint64_t)SD_PAGE)};
            size += parts[count++].iov_len;
        }
        errno = ENOSPC; /* If the write is short. */
        if (count > 0 && pwritev(file, parts, count, (off_t)start) != (ssize_t)size)
            return false;
    }
    return true;
}

/* A hollow file has its first block, since a program may take one without blocks for a hole, and
 * its last, which an append changes. */
static bool make_file(const struct writer *writer, const struct sd_entry *entry)
{
    const struct sd_content *content = &entry->content;
    size_t blocks = block_count(content);
    bool *lacks = NULL;
    if (writer->may_be_hollow && content->size > HOLLOW_FROM &&
        entry == &writer->view->items[entry->first_link]) {
        lacks = writer->entries[entry->first_link].lacks = sd_alloc(blocks);
        memset(lacks + 1, true, blocks - 2);
    }
    int file = openat(writer->root, entry->path + 1, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool made = file >= 0 && ftruncate(file, (off_t)content->size) == 0;
    for (size_t block = 0; made && block < blocks; block++)
        made = (lacks && lacks[block]) || write_block(file, content, block);
    const struct timespec times[] = {{.tv_sec = entry->attributes.mtime},
                                     {.tv_sec = entry->attributes.mtime}};
    made =
        made &&
        fchmod(file, entry->attributes.mode ? entry->attributes.mode & 0777 : SD_FILE_MODE) == 0 &&
        futimens(file, times) == 0;
    return file >= 0 && close(file) == 0 && made;
}

/* Even if its mode forbids that. */
static int open_for_filling(const char *path, const struct stat *status)
{
    bool is_closed = !(status->st_mode & S_IWUSR);
    if (is_closed)
        chmod(path, status->st_mode | S_IWUSR);
    int file = open(path, O_WRONLY | O_CLOEXEC);
    if (is_closed)
        chmod(path, status->st_mode);
    return file;
}

enum sd_status sd_copy_fill(const struct sd_copy *copy, size_t index, const char *path,
                            uint64_t start, uint64_t end, struct sd_error *err)
{
    const struct sd_entry *entry = &copy->view->items[index];
    struct sd_copied *copied = &copy->entries[index];
    size_t first = start / BLOCK;
    size_t last = (SD_MIN(end, entry->content.size) + BLOCK - 1) / BLOCK;
    if (!copied->lacks || first >= last || !memchr(copied->lacks + first, true, last - first))
        return SD_OK;
    struct stat status;
    int file = stat(path, &status) == 0 ? open_for_filling(path, &status) : -1;
    bool is_filled = file >= 0;
    for (size_t block = first; is_filled && block < last; block++) {
        is_filled = !copied->lacks[block] || write_block(file, &entry->content, block);
        copied->lacks[block] = false;
    }
    is_filled =
        is_filled && futimens(file, (const struct timespec[]){status.st_atim, status.st_mtim}) == 0;
    if (file < 0 || close(file) != 0 || !is_filled)
        return sd_fail(err, SD_ESYSTEM, "cannot write %s%s: %s", copy->folder, entry->path,
                       strerror(errno));
    if (!memchr(copied->lacks, true, block_count(&entry->content))) {
        free(copied->lacks);
        copied->lacks = NULL;
    }
    return SD_OK;
}

/* What follows the ".." that takes a relative path above the root from `depth` directories down, or
 * NULL if none does. */
static const char *after_escape(const char *path, size_t depth)
{
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        bool is_dots = strspn(path, ".") == length;
        if (is_dots && length == 2 && depth-- == 0)
            return path + length;
        depth += !is_dots || length > 2;
    }
    return NULL;
}

/* The same place within the folder, or NULL if the absolute path never enters it. */
static const char *after_entry(struct writer *writer, const char *path)
{
    const char *plain = sd_path_below(path, writer->original);
    if (plain)
        return plain;
    for (const char *end = path; *end;) {
        end += 1 + strcspn(end + 1, "/");
        const char *start = sd_arena_substring(&writer->arena, path, (size_t)(end - path));
        const char *below = sd_path_below(sd_resolve_path(start, &writer->arena), writer->original);
        if (below)
            return sd_arena_format(&writer->arena, "%s%s", below, end);
    }
    return NULL;
}

static const char *beside_original(struct writer *writer, const char *rest)
{
    int length = (int)(strrchr(writer->original, '/') - writer->original);
    return sd_arena_format(&writer->arena, "%.*s%s", length, writer->original, *rest ? rest : "/");
}

/* COPY2 */
static const char *target_of(struct writer *writer, const struct sd_entry *link)
{
    const char *target = sd_content_string(&writer->arena, &link->content);
    if (!writer->original)
        return target;
    size_t depth = 0;
    for (const char *letter = link->path + 1; *letter; letter++)
        depth += *letter == '/';
    const char *outside = *target == '/' ? NULL : after_escape(target, depth);
    if (*target != '/' && !outside)
        return target;
    /* The path may enter and leave the folder again and again. */
    for (size_t turn = 0; turn < SD_PATH_LIMIT; turn++) {
        target = outside ? beside_original(writer, outside) : target;
        const char *inside = after_entry(writer, target);
        if (!inside)
            break;
        outside = after_escape(inside, 0);
        if (!outside)
            return sd_arena_format(&writer->arena, "%s%s", writer->folder, inside);
    }
    return target;
}

static bool is_made(const struct writer *writer, const struct sd_entry *entry)
{
    return writer->entries[entry - writer->view->items].inode != 0;
}

/* COPY1. A crash may have taken the directory of a file that the program never touched. */
static bool has_place(struct writer *writer, const struct sd_entry *entry)
{
    const char *slash = strrchr(entry->path, '/');
    if (entry->path[0] != '/' || !slash[1] || strcmp(slash, "/.") == 0 || strcmp(slash, "/..") == 0)
        return false;
    if (slash == entry->path)
        return true;
    const struct sd_entry *parent =
        sd_view_find(writer->view, sd_arena_substring(&writer->arena, entry->path,
                                                      (size_t)(slash - entry->path)));
    return parent && parent != writer->view->items && parent->attributes.type == SUNDEW_DIRECTORY &&
           is_made(writer, parent);
}

static bool make(struct writer *writer, const struct sd_entry *entry)
{
    const struct sd_entry *first = &writer->view->items[entry->first_link];
    const char *name = entry->path + 1;
    if (entry->attributes.type == SUNDEW_DIRECTORY)
        return mkdirat(writer->root, name, SD_DIRECTORY_MODE) == 0;
    if (entry->attributes.type == SUNDEW_SYMLINK)
        return symlinkat(target_of(writer, entry), writer->root, name) == 0;
    if (first != entry && first->attributes.type == SUNDEW_FILE && is_made(writer, first))
        return linkat(writer->root, first->path + 1, writer->root, name, 0) == 0;
    return make_file(writer, entry);
}

static enum sd_status make_all(struct writer *writer, struct sd_error *err)
{
    const struct sd_view *view = writer->view;
    for (size_t i = 1; i < view->count; i++) {
        const struct sd_entry *entry = &view->items[i];
        struct stat status;
        sd_arena_release(&writer->arena, 0);
        if (writer->is_there[i])
            continue;
        free(writer->entries[i].lacks);
        writer->entries[i] = (struct sd_copied){0};
        if (!has_place(writer, entry))
            continue;
        if (!make(writer, entry) ||
            fstatat(writer->root, entry->path + 1, &status, AT_SYMLINK_NOFOLLOW) != 0)
            return sd_fail(err, SD_ESYSTEM, "cannot create %s%s: %s", writer->folder, entry->path,
                           strerror(errno));
        writer->entries[i].inode = status.st_ino;
    }
    /* A directory may be closed to its owner, so the deepest come first. */
    for (size_t i = view->count; i-- > 1;) {
        const struct sd_entry *entry = &view->items[i];
        if (entry->attributes.type == SUNDEW_DIRECTORY && entry->attributes.mode &&
            is_made(writer, entry))
            fchmodat(writer->root, entry->path + 1, entry->attributes.mode & 0777, 0);
    }
    return SD_OK;
}

/* Opens a directory that an earlier copy has left, unless it is something else by now. */
static int reopen(struct writer *writer, int parent, const char *name, size_t index)
{
    struct stat status;
    mode_t mode = index == 0 ? 0700 : SD_DIRECTORY_MODE;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(status.st_mode) ||
        ((status.st_mode & 07777) != mode && fchmodat(parent, name, mode, 0) != 0))
        return -1;
    writer->entries[index].inode = status.st_ino;
    return openat(parent, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Removes all but what is to stay. It closes the directory. */
static void clear(struct writer *writer, int directory, const char *path)
{
    DIR *names = fdopendir(directory);
    for (const struct dirent *name; names && (name = readdir(names));) {
        if (strcmp(name->d_name, ".") == 0 || strcmp(name->d_name, "..") == 0)
            continue;
        const char *own = sd_path_join(&writer->arena, path, name->d_name);
        const struct sd_entry *entry = sd_view_find(writer->view, own);
        size_t index = entry ? (size_t)(entry - writer->view->items) : 0;
        enum sundew_type type = entry ? entry->attributes.type : SUNDEW_SYMLINK;
        int inner = type == SUNDEW_DIRECTORY ? reopen(writer, directory, name->d_name, index) : -1;
        if (inner >= 0)
            clear(writer, inner, own);
        if (inner >= 0 || (type == SUNDEW_FILE && is_made(writer, entry)))
            writer->is_there[index] = true;
        else
            sd_remove_folder(sd_arena_format(&writer->arena, "%s%s", writer->folder, own));
    }
    if (names)
        closedir(names);
}

enum sd_status sd_copy_write(const struct sd_copy *copy, struct sd_error *err)
{
    struct writer writer = {.view = copy->view,
                            .folder = copy->folder,
                            .original = copy->original,
                            .may_be_hollow = copy->may_be_hollow,
                            .entries = copy->entries};
    writer.root = reopen(&writer, AT_FDCWD, copy->folder, 0);
    if (writer.root < 0) {
        sd_remove_folder(copy->folder);
        if (mkdir(copy->folder, 0700) == 0)
            writer.root = reopen(&writer, AT_FDCWD, copy->folder, 0);
    }
    if (writer.root < 0)
        return sd_fail(err, SD_ESYSTEM, "cannot create %s: %s", copy->folder, strerror(errno));
    writer.is_there = sd_alloc(copy->view->count);
    clear(&writer, fcntl(writer.root, F_DUPFD_CLOEXEC, 0), "/");
    enum sd_status status = make_all(&writer, err);
    close(writer.root);
    free(writer.is_there);
    sd_arena_free(&writer.arena);
    return status;
}
