/* base/path.h: comparing paths, which need not exist yet. */
#ifndef SD_BASE_PATH_H
#define SD_BASE_PATH_H

#include "base/text.h"

/* Where the path leads: absolute, and without symlinks, even those whose target is missing. Names
 * that do not exist are taken for folders. */
const char *sd_resolve_path(const char *path, struct sd_arena *arena);

/* Whether both name one file, or would once it is made. */
bool sd_is_same_place(const char *a, const char *b);

/* The folder that holds the file, as the path has it. */
const char *sd_folder_of(const char *path, struct sd_arena *arena);

/* What follows the folder in the path: "" or "/...". NULL if the path lies elsewhere. */
const char *sd_path_below(const char *path, const char *folder);

/* Whether the path is the folder, or lies below it, once both are resolved. */
bool sd_lies_within(const char *path, const char *folder);

#endif
