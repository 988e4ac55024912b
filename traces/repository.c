#include "traces/repository.h"

#include "base/path.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *sd_repository_root(struct sd_arena *arena)
{
    const char *working = sd_resolve_path(".", arena);
    char *folder = sd_arena_string(arena, working);
    /* In a worktree or a submodule, .git is a file. */
    while (access(sd_arena_format(arena, "%s/.git", folder), F_OK) != 0) {
        char *slash = strrchr(folder, '/');
        if (!slash || slash == folder)
            return working;
        *slash = '\0';
    }
    return folder;
}

const char *sd_repository_path(const char *root, const char *path, struct sd_arena *arena)
{
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    const char *resolved = sd_resolve_path(path, arena);
    const char *below = strcmp(root, "/") == 0 ? resolved : sd_path_below(resolved, root);
    return below ? below + 1 : NULL;
}

const char *sd_uri_path(const char *path, struct sd_arena *arena)
{
    struct sd_text text = {0};
    for (const unsigned char *byte = (const unsigned char *)path; *byte; byte++) {
        bool is_plain = (*byte < 0x80 && isalnum(*byte)) || strchr("/-._~", *byte);
        sd_text_add(&text, is_plain ? "%c" : "%%%02X", *byte);
    }
    return sd_text_finish(&text, arena);
}
