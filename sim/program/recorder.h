/* sim/program/recorder.h: what the tracer and the decoders of system calls share.
 *
 * Descriptors, offsets and working directories are not mirrored. The kernel is asked through /proc
 * at each call, which is right across dup, fork, clone and exec by construction. */
#ifndef SD_SIM_PROGRAM_RECORDER_H
#define SD_SIM_PROGRAM_RECORDER_H

#include "base/map.h"
#include "models/program.h"

#include <sys/stat.h>

/* A system call between its entry and its exit. */
struct sd_syscall {
    const struct sd_decoder *decoder;
    pid_t thread;
    uint64_t arguments[6];
    int64_t result;
    char *paths[2]; /* On the host, resolved at the entry. Owned. */
    struct stat status;
    bool existed;

    /* Set by `enter` if `leave` needs no result, and does no harm after a call that failed. */
    bool ignores_result;
};

struct sd_thread {
    pid_t id;
    bool started;
    const char *name;       /* NULL until it is needed. */
    struct sd_syscall call; /* Has no decoder between calls. */
};

/* A file of the folder that some process has open for writing. */
struct sd_open_file {
    dev_t device;
    ino_t inode;
    const char *descriptor;
};

enum {
    SD_DIRTY = 1,
    SD_SYNCED
};

struct sd_tracer {
    const char *root; /* The folder's real path. */
    struct sd_program *program;
    struct sd_arena *arena;
    SD_VEC(struct sd_thread) threads;
    SD_VEC(struct sd_open_file) files;
    unsigned descriptor_count;
    dev_t device;
    struct sd_map
        elsewhere; /* Its inodes without a name in the folder, as SD_DIRTY or SD_SYNCED. */
    size_t dirty_count;
    struct sd_words mapped;  /* Paths that were mapped for writing. */
    struct sd_words *hidden; /* Ways in which the program may have written unseen. */
    const char *source;      /* Of the calls being added. */
    uint64_t bytes;
    bool too_large;
};

struct sd_decoder {
    const char *name;
    long number;

    /* False if the call does not concern the folder. `leave` runs if it then succeeds. */
    bool (*enter)(struct sd_tracer *tracer, struct sd_syscall *call);
    void (*leave)(struct sd_tracer *tracer, struct sd_syscall *call);

    /* Argument numbers, counted from 1, or 0: each path and its directory, and the flags. */
    uint8_t directories[2];
    uint8_t paths[2];
    uint8_t flags;
    uint8_t file;   /* The descriptor that it acts on. */
    uint8_t offset; /* Or, for a copy, the pointer to it. */
};

/* Each list ends with a NULL name. */
extern const struct sd_decoder sd_name_decoders[];
extern const struct sd_decoder sd_file_decoders[];

static inline uint64_t sd_argument(const struct sd_syscall *call, uint8_t number)
{
    return number ? call->arguments[number - 1] : 0;
}

/* ---- process.c ---- */

bool sd_tracee_read(pid_t thread, uint64_t address, void *data, size_t size);

/* NULL if it cannot be read. The caller frees it. */
char *sd_tracee_string(pid_t thread, uint64_t address);

/* "/proc/THREAD/fd/N". */
struct sd_proc_path {
    char text[64];
};
struct sd_proc_path sd_descriptor_link(pid_t thread, int descriptor);

/* The decoder's path number `index`, on the host and without symlinks but perhaps the last. */
char *sd_tracee_path(const struct sd_syscall *call, size_t index, bool follow);

/* The path within the folder, in the arena, or NULL if it lies outside. */
const char *sd_tracer_inside(const struct sd_tracer *tracer, const char *host_path);

/* The same for the file that a descriptor has open. NULL also if it has no name. */
const char *sd_tracer_name_of(const struct sd_tracer *tracer, pid_t thread, int descriptor);

void sd_tracer_add(struct sd_tracer *tracer, struct sd_call call);
struct sd_open_file *sd_tracer_file(const struct sd_tracer *tracer, const struct stat *status);

/* Adds the open, and returns the descriptor's name. */
const char *sd_tracer_open(struct sd_tracer *tracer, const struct stat *status, const char *path,
                           unsigned flags);

/* Adds a close for each file that no process has open for writing any more. */
void sd_tracer_sweep(struct sd_tracer *tracer);

#endif
