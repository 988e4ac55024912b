#include "base/path.h"

#include "base/file.h"

#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum {
    LINK_LIMIT = 40 /* As in Linux. */
};

/* NULL unless it is a symlink. */
static char *read_link(const char *path, struct sd_arena *arena)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target);
    return length > 0 ? sd_arena_substring(arena, target, (size_t)length) : NULL;
}

/* Where the path leads from `place`, which is resolved, and "" for the root. */
static const char *walk(const char *place, char *path, unsigned *links_left, struct sd_arena *arena)
{
    if (*path == '/')
        place = "";
    while (path) {
        const char *name = strsep(&path, "/");
        const char *slash = strrchr(place, '/');
        if (strcmp(name, "..") == 0 && slash) {
            place = sd_arena_substring(arena, place, (size_t)(slash - place));
        } else if (*name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0) {
            const char *next = sd_arena_format(arena, "%s/%s", place, name);
            char *target = *links_left > 0 ? read_link(next, arena) : NULL;
            *links_left -= target != NULL;
            place = target ? walk(place, target, links_left, arena) : next;
        }
    }
    return place;
}

const char *sd_resolve_path(const char *path, struct sd_arena *arena)
{
    char *current = *path == '/' ? NULL : getcwd(NULL, 0);
    const char *start = current ? sd_arena_string(arena, current) : ".";
    free(current);
    if (strcmp(start, "/") == 0)
        start = "";
    unsigned links_left = LINK_LIMIT;
    const char *end = walk(start, sd_arena_string(arena, path), &links_left, arena);
    return *end ? end : "/";
}

bool sd_is_same_place(const char *a, const char *b)
{
    struct sd_arena arena = {0};
    const char *first = sd_resolve_path(a, &arena);
    const char *second = sd_resolve_path(b, &arena);
    bool same = strcmp(first, second) == 0 || sd_is_same_file(first, second);
    sd_arena_free(&arena);
    return same;
}

const char *sd_path_below(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length;
}

bool sd_lies_within(const char *path, const char *folder)
{
    struct sd_arena arena = {0};
    folder = sd_resolve_path(folder, &arena);
    bool within = sd_path_below(sd_resolve_path(path, &arena), folder) != NULL;
    /* sd_write_file replaces a symlink that leads nowhere. */
    if (!within && read_link(path, &arena) && access(path, F_OK) != 0)
        within = sd_path_below(sd_resolve_path(dirname(sd_arena_string(&arena, path)), &arena),
                               folder) != NULL;
    sd_arena_free(&arena);
    return within;
}

const char *sd_folder_of(const char *path, struct sd_arena *arena)
{
    const char *slash = strrchr(path, '/');
    return slash ? sd_arena_substring(arena, path, SD_MAX((size_t)(slash - path), 1U)) : ".";
}
