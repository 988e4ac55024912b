/* sim/record/program/host.h: real folders, read into views. */
#ifndef SD_SIM_RECORD_PROGRAM_HOST_H
#define SD_SIM_RECORD_PROGRAM_HOST_H

#include "models/reference/program.h"

/* `path` may also be one file, which becomes the view's root. Only files, directories and symlinks
 * are kept, and an mtime is the entry's rank by age. Sizes are checked before anything is read. */
enum sd_status sd_host_read(const char *path, struct sd_arena *arena, struct sd_view *view,
                            struct sd_error *err);

#endif
