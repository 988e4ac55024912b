/* sim/record/program/recorder.h: what the tracer and the decoders of system calls share.
 *
 * Descriptors, offsets and working directories are not mirrored. The kernel is asked through /proc
 * at each call, which is right across dup, fork, clone and exec by construction. */
#ifndef SD_SIM_RECORD_PROGRAM_RECORDER_H
#define SD_SIM_RECORD_PROGRAM_RECORDER_H

#include "base/map.h"
#include "models/reference/program.h"
#include "sim/record/program/output.h"
#include "sim/record/program/spool.h"

#include <sys/stat.h>
#include <sys/uio.h>

/* A system call between its entry and its exit. */
struct sd_syscall {
    const struct sd_decoder *decoder;
    pid_t thread;
    long number;
    uint64_t arguments[6];
    int64_t result;
    char *paths[2]; /* On the host, resolved at the entry. Owned. */
    struct stat status;
    bool existed;

    /* Set by `enter` if `leave` needs no result, and does no harm after a call that failed. */
    bool ignores_result;
    bool may_block; /* Set by `enter` if it may wait for another thread, which must then run. */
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
    const char *path;    /* By which it was opened. */
    int watch;           /* From its truncation to nothing until the next close. Otherwise 0. */
    bool awaits_release; /* It was truncated by path, so it stays open until that close. */
};

/* From `start` up to, but without, `end`. */
struct sd_byte_range {
    uint64_t start;
    uint64_t end;
};

#define SD_WHOLE_FILE ((struct sd_byte_range){0, UINT64_MAX})

struct sd_tracer {
    const char *root; /* The folder's real path. */
    struct sd_program *program;
    struct sd_arena *arena;
    SD_VEC(struct sd_thread) threads;
    SD_VEC(struct sd_open_file) files;
    unsigned descriptor_count;
    dev_t device;
    struct sd_map outsiders; /* Its inodes that a search of the folder has not found. */
    SD_VEC(struct sd_byte_range) unsynced; /* One range a file, which holds all such bytes. */
    struct sd_map unsynced_by_inode;       /* 1 + the index. */
    SD_VEC(struct sd_mapping *) mappings;
    SD_VEC(struct sd_request *) requests;
    int inotify;
    bool has_inotify;
    struct sd_words mapped;  /* Paths that were mapped for writing, with no store to show for it. */
    struct sd_words *hidden; /* Ways in which the program may have written unseen. */
    const char *source;      /* Of the calls being added. */
    const char *site;
    struct sd_call_sites *sites;
    struct sd_printing output;
    struct sd_spool spool;
    uint64_t bytes;       /* That it has written. */
    uint64_t saved_bytes; /* From before the run. */
    const char *excess;   /* Unless NULL, the limit at which the recording has stopped. */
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
extern const struct sd_decoder sd_sync_decoders[];
extern const struct sd_decoder sd_mapping_decoders[];
extern const struct sd_decoder sd_queue_decoders[];

/* A decoder's first two members. */
#define SD_SYSCALL(name) #name, SYS_##name

static inline uint64_t sd_argument(const struct sd_syscall *call, uint8_t number)
{
    return number ? call->arguments[number - 1] : 0;
}

/* ---- process.c ---- */

/* The call at whose entry the thread is stopped. False if it has been killed. */
bool sd_syscall_read(pid_t thread, struct sd_syscall *call);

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

/* The path within the folder, in the arena, or NULL if it lies outside or is ignored. */
const char *sd_tracer_inside(const struct sd_tracer *tracer, const char *host_path);

/* Some name in the folder of the file that a descriptor has open, whichever it was opened by. */
const char *sd_tracer_find(struct sd_tracer *tracer, struct sd_proc_path link,
                           const struct stat *status);
const char *sd_tracer_search(struct sd_tracer *tracer, const struct stat *status);

/* These are about the descriptor that the call acts on. The second fills in call->status. */
struct sd_description {
    uint64_t position;
    uint64_t flags;
};
struct sd_proc_path sd_link_of(const struct sd_syscall *call);
bool sd_look_at_file(struct sd_syscall *call);
struct sd_description sd_describe(const struct sd_syscall *call);
struct sd_description sd_describe_descriptor(pid_t thread, int descriptor);

/* Returns how many it has read. */
size_t sd_tracee_vectors(pid_t thread, uint64_t address, uint64_t count,
                         struct iovec parts[UIO_MAXIOV]);

/* ---- recording.c ---- */

void sd_tracer_add(struct sd_tracer *tracer, struct sd_call call);
void sd_tracer_end_source(struct sd_tracer *tracer); /* The next call is of another system call. */

/* The recording cannot stand for the run, because of this. */
void sd_tracer_doubt(struct sd_tracer *tracer, const char *cause);

/* Stops the recording. `path` is that of the file which has reached the limit, or NULL. */
void sd_tracer_exceed(struct sd_tracer *tracer, const char *path, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The path of the file that a call acts on, or NULL. */
const char *sd_tracer_path(const struct sd_tracer *tracer, const struct sd_call *call);

struct sd_open_file *sd_tracer_file(const struct sd_tracer *tracer, const struct stat *status);

/* Adds the open, and returns the descriptor's name. */
const char *sd_tracer_open(struct sd_tracer *tracer, const struct stat *status, const char *path,
                           unsigned flags);

/* The file's descriptor, which is opened if need be. NULL if it is not of the folder. */
const char *sd_tracer_descriptor(struct sd_tracer *tracer, struct sd_proc_path link,
                                 const struct stat *status);
void sd_tracer_close(struct sd_tracer *tracer, struct sd_open_file *file);

/* Adds a close for each file that no process has open for writing any more. */
void sd_tracer_sweep(struct sd_tracer *tracer);

/* Adds what has happened without a traced call. Call it before each, and at each exit and exec. */
void sd_tracer_catch_up(struct sd_tracer *tracer);

void sd_tracer_free(struct sd_tracer *tracer); /* After a last sweep, with no thread left. */

/* ---- files.c ---- */

bool sd_appends(uint64_t open_flags, uint64_t write_flags);

/* Counts bytes as written to the file. False once they are too many. */
bool sd_tracer_count(struct sd_tracer *tracer, const char *path, uint64_t size);
uint8_t *sd_tracer_room(struct sd_tracer *tracer, const struct sd_call *write); /* Or NULL. */
void sd_tracer_write(struct sd_tracer *tracer, const struct stat *status, struct sd_call write);

/* Adds a write to the call's file, of data that lies in the thread's memory. */
void sd_tracer_gather(struct sd_tracer *tracer, const struct sd_syscall *call,
                      const struct iovec *parts, size_t count, struct sd_byte_range range);

/* Follows the call that stands for a truncation. */
void sd_tracer_truncated(struct sd_tracer *tracer, const struct stat *status, uint64_t size,
                         const char *host_path);

/* ---- syncs.c ---- */

struct sd_write_manner {
    bool is_direct;
    bool syncs;
    bool syncs_times;
};
struct sd_write_manner sd_manner_of(uint64_t open_flags, uint64_t write_flags);

/* Adds what a write of the range has done by the time that it returns, besides changing it. */
void sd_tracer_finish_write(struct sd_tracer *tracer, struct sd_proc_path link,
                            const struct stat *status, struct sd_write_manner manner,
                            struct sd_byte_range range);

/* Completes and adds an fsync, fdatasync or writeback. */
void sd_tracer_sync(struct sd_tracer *tracer, struct sd_proc_path link, const struct stat *status,
                    struct sd_call step, struct sd_byte_range range);

/* ---- unsynced.c ---- */

void sd_unsynced_add(struct sd_tracer *tracer, const struct stat *status,
                     struct sd_byte_range written);
void sd_unsynced_remove(struct sd_tracer *tracer, const struct stat *status,
                        struct sd_byte_range synced);
void sd_unsynced_clear(struct sd_tracer *tracer);

/* The offset of the file's first byte that may be unsynced, or UINT64_MAX. */
uint64_t sd_synced_prefix(const struct sd_tracer *tracer, const struct stat *status);

/* ---- mappings.c ---- */

#define SD_STORES_SOURCE "stores to a mapping"

/* The first looks for stores to the folder's files. The second does so for one file elsewhere, or
 * with NULL for all, which matters only when it is synced or, with the third, moved in. */
void sd_mappings_catch_up(struct sd_tracer *tracer);
void sd_mappings_compare(struct sd_tracer *tracer, const struct stat *status);
void sd_mappings_arrive(struct sd_tracer *tracer, const struct stat *status);

/* These tell of changes that are no stores. */
void sd_mappings_note_write(struct sd_tracer *tracer, const struct stat *status,
                            const struct sd_call *write);
void sd_mappings_note_size(struct sd_tracer *tracer, const struct stat *status, uint64_t size);

void sd_mappings_prune(struct sd_tracer *tracer); /* Forgets those that no process has any more. */
bool sd_mappings_hold(const struct sd_tracer *tracer, const struct sd_open_file *file);

/* ---- releases.c ---- */

void sd_releases_watch(struct sd_tracer *tracer, struct sd_open_file *file, const char *host_path);
void sd_releases_unwatch(struct sd_tracer *tracer, struct sd_open_file *file);
void sd_releases_catch_up(struct sd_tracer *tracer);
void sd_releases_ignore(
    const struct sd_tracer *tracer); /* After the tracer itself closes a file. */

/* ---- queues.c ---- */

void sd_requests_note_overlap(struct sd_tracer *tracer, const struct stat *status,
                              struct sd_byte_range range);
void sd_requests_abandon(struct sd_tracer *tracer);

#endif
