#include "base/path.h"

#include "base/file.h"

#include <string.h>

static char *resolve_if_present(char *path, struct sd_arena *arena)
{
    char *resolved = realpath(path, NULL);
    char *result = resolved ? sd_arena_string(arena, resolved) : path;
    free(resolved);
    return result;
}

const char *sd_resolve_path(const char *path, struct sd_arena *arena)
{
    char *resolved = resolve_if_present(sd_arena_string(arena, *path == '/' ? "/" : "."), arena);
    for (char *rest = sd_arena_string(arena, path); rest;) {
        const char *name = strsep(&rest, "/");
        char *slash = strrchr(resolved, '/');
        if (strcmp(name, "..") == 0 && slash)
            slash[slash == resolved] = '\0';
        else if (*name && strcmp(name, ".") != 0)
            resolved = resolve_if_present(
                sd_arena_format(arena, "%s/%s", strcmp(resolved, "/") == 0 ? "" : resolved, name),
                arena);
    }
    return resolved;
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
    bool within =
        sd_path_below(sd_resolve_path(path, &arena), sd_resolve_path(folder, &arena)) != NULL;
    sd_arena_free(&arena);
    return within;
}
