#include "sim/record/program/copy.h"

#include "base/path.h"
#include "models/reference/call.h"
#include "sim/record/program/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct writer {
    const struct sd_view *view;
    const char *folder;
    const char *original;
    uint64_t *inodes;
    int root;
    struct sd_arena arena;
};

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
    return writer->inodes[entry - writer->view->items] != 0;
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
    return make_file(writer->root, entry);
}

static enum sd_status make_all(struct writer *writer, struct sd_error *err)
{
    const struct sd_view *view = writer->view;
    for (size_t i = 1; i < view->count; i++) {
        const struct sd_entry *entry = &view->items[i];
        struct stat status;
        sd_arena_release(&writer->arena, 0);
        if (!has_place(writer, entry))
            continue;
        if (!make(writer, entry) ||
            fstatat(writer->root, entry->path + 1, &status, AT_SYMLINK_NOFOLLOW) != 0)
            return sd_fail(err, SD_ESYSTEM, "cannot create %s%s: %s", writer->folder, entry->path,
                           strerror(errno));
        writer->inodes[i] = status.st_ino;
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

enum sd_status sd_copy_write(const struct sd_view *view, const char *folder, const char *original,
                             uint64_t *inodes, struct sd_error *err)
{
    struct writer writer = {.view = view, .folder = folder, .original = original, .inodes = inodes};
    struct stat root;
    writer.root = mkdir(folder, 0700) == 0 && stat(folder, &root) == 0
                      ? open(folder, O_DIRECTORY | O_CLOEXEC)
                      : -1;
    if (writer.root < 0)
        return sd_fail(err, SD_ESYSTEM, "cannot create %s: %s", folder, strerror(errno));
    memset(inodes, 0, view->count * sizeof *inodes);
    inodes[0] = root.st_ino;
    enum sd_status status = make_all(&writer, err);
    close(writer.root);
    sd_arena_free(&writer.arena);
    return status;
}
