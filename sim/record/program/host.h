/* sim/record/program/host.h: real folders, read into views. */
#ifndef SD_SIM_RECORD_PROGRAM_HOST_H
#define SD_SIM_RECORD_PROGRAM_HOST_H

#include "models/reference/program.h"
#include "sim/record/program/spool.h"

/* `path` may also be one file, which becomes the view's root. Only files, directories and symlinks
 * are kept, and an mtime is the entry's rank by age. Contents have a size, and no pages yet. */
enum sd_status sd_host_list(const char *path, struct sd_arena *arena, struct sd_view *view,
                            struct sd_error *err);

/* Reads the contents of one entry of that. */
enum sd_status sd_host_load(const char *path, struct sd_entry *entry, struct sd_spool *spool,
                            struct sd_error *err);

/* Both, for every entry. */
enum sd_status sd_host_read(const char *path, struct sd_arena *arena, struct sd_view *view,
                            struct sd_error *err);

#endif
