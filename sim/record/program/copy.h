/* sim/record/program/copy.h: writes a view out as a real folder.
 *
 * COPY1  Nothing is made outside the copy, whatever paths and symlinks the view holds: an entry is
 *        made only in a directory that was itself just made.
 * COPY2  A symlink leads where it would if the copy stood in the original's place. */
#ifndef SD_SIM_RECORD_PROGRAM_COPY_H
#define SD_SIM_RECORD_PROGRAM_COPY_H

#include "base/text.h"
#include "models/reference/view.h"

/* `folder` is absolute, and must not exist. `original` is the real path that the view stands for,
 * or NULL. A file's atime is its mtime. `inodes` receives each entry's, or 0 where its directory is
 * missing. */
enum sd_status sd_copy_write(const struct sd_view *view, const char *folder, const char *original,
                             uint64_t *inodes, struct sd_error *err);

#endif
