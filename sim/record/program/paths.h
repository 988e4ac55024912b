/* sim/record/program/paths.h: which files a tracee's system call reaches, and by what way. */
#ifndef SD_SIM_RECORD_PROGRAM_PATHS_H
#define SD_SIM_RECORD_PROGRAM_PATHS_H

#include "base/text.h"

#include <seccomp.h>
#include <sys/stat.h>

/* What a call does to a file, if it succeeds. With none of these, it only looks the name up. */
enum {
    SD_READS = 1, /* A file's contents, or a directory's names. */
    SD_CHANGES = 2,
    SD_UNLINKS = 4,

    /* These say more about the first three. */
    SD_OPENS = 8, /* Only later calls on the descriptor read or write. */
    SD_CUTS = 16,
    SD_MOVES = 32, /* It is an end of a rename. */
    SD_MAKES = 64, /* It leaves a file that exists alone. */

    SD_MEASURES = 128 /* It learns the size, the links or the times. */
};

struct sd_visit {
    const char *path;          /* Absolute, and free of symlinks but for its last name. */
    const struct stat *status; /* NULL if there is no such file. */
    bool is_last;              /* Otherwise a directory or a symlink on the way. */
    unsigned effects;          /* On the last. */
    const char *link;          /* The latest symlink within `home` that led here, or NULL. */
};

struct sd_visitor {
    const char *home; /* Optional. */
    void (*visit)(void *context, const struct sd_visit *visit);
    void *context;
    unsigned effects; /* Calls that have none of these are passed over. 0 takes every call. */
};

/* Adds a rule to stop at every call that takes a path, or lists a directory. */
int sd_paths_select(scmp_filter_ctx filter);

/* Visits each step of each path of the call at whose entry the thread is stopped. False if the
 * thread forbids looking into it. */
struct sd_syscall;
bool sd_paths_visit_call(const struct sd_syscall *call, const struct sd_visitor *visitor);

/* The same for an absolute path, whose last symlink is followed. */
void sd_paths_visit(const char *path, unsigned effects, const struct sd_visitor *visitor);

/* Not a device, a pipe or a socket. */
static inline bool sd_is_stored(const struct stat *status)
{
    return S_ISREG(status->st_mode) || S_ISDIR(status->st_mode) || S_ISLNK(status->st_mode);
}

#endif
