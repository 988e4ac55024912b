/* traces/repository.h: names files as the repository that holds the working folder does. */
#ifndef SD_TRACES_REPOSITORY_H
#define SD_TRACES_REPOSITORY_H

#include "base/text.h"

/* The nearest folder with a .git, from the working folder upward. Failing that, the working one. */
const char *sd_repository_root(struct sd_arena *arena);

/* Such as "src/log.c". NULL unless the path names a regular file below the root. */
const char *sd_repository_path(const char *root, const char *path, struct sd_arena *arena);

/* The path with percent-escapes, as a URI has it. */
const char *sd_uri_path(const char *path, struct sd_arena *arena);

#endif
