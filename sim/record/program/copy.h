/* sim/record/program/copy.h: writes a view out as a real folder.
 *
 * COPY1  Nothing is made outside the copy, whatever paths and symlinks the view holds: an entry is
 *        made only in a directory that was itself just made, or found to be one.
 * COPY2  A symlink leads where it would if the copy stood in the original's place.
 * COPY3  A large file may be left *hollow*: it has its size, but lacks blocks. Whoever watches the
 *        copy must fill in a range before anything reads or changes it. */
#ifndef SD_SIM_RECORD_PROGRAM_COPY_H
#define SD_SIM_RECORD_PROGRAM_COPY_H

#include "base/text.h"
#include "models/reference/view.h"

/* What has become of one entry. */
struct sd_copied {
    uint64_t inode; /* 0 where its directory is missing. */
    bool *lacks;    /* By block, or NULL if it is not hollow. Owned. Only a first link has it. */
};

struct sd_copy {
    const struct sd_view *view;
    const char *folder;   /* Absolute. */
    const char *original; /* The real path that the view stands for, or NULL. */
    bool may_be_hollow;
    struct sd_copied *entries;
};

/* The folder may hold an earlier copy. A file of it stays if its entry has an inode already, and
 * all else is replaced. A file's atime is its mtime. */
enum sd_status sd_copy_write(const struct sd_copy *copy, struct sd_error *err);

/* COPY3. `path` leads to the entry's file, whose times stay as they are. */
enum sd_status sd_copy_fill(const struct sd_copy *copy, size_t index, const char *path,
                            uint64_t start, uint64_t end, struct sd_error *err);

#endif
