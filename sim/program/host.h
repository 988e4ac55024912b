/* sim/program/host.h: real folders, read into views and written from them. */
#ifndef SD_SIM_PROGRAM_HOST_H
#define SD_SIM_PROGRAM_HOST_H

#include "models/program.h"

/* `path` may also be one file, which becomes the view's root. Only files, directories and symlinks
 * are kept, and an mtime is the entry's rank by age. Sizes are checked before anything is read. */
enum sd_status sd_host_read(const char *path, struct sd_arena *arena, struct sd_view *view,
                            struct sd_error *err);

/* Runs a shell command in a temporary copy of the view. *output is the last line that it printed.
 */
enum sd_status sd_host_run_in_copy(const struct sd_view *view, const char *command,
                                   struct sd_arena *arena, int *wait_status, const char **output,
                                   struct sd_error *err);

enum {
    SD_CHECK_SECONDS = 60
};

#endif
