/* models/reference/program.h: one recorded run of a real program, as plain data. */
#ifndef SD_MODELS_REFERENCE_PROGRAM_H
#define SD_MODELS_REFERENCE_PROGRAM_H

#include "models/reference/tree.h"

/* What a folder, or one file at any time, may hold, and what a program may write. */
#define SD_FOLDER_BYTE_LIMIT (UINT64_C(32) << 30)
#define SD_WRITTEN_BYTE_LIMIT (UINT64_C(2) << 30)

enum {
    SD_FOLDER_FILE_LIMIT = 100000,
    SD_RECORDED_CALL_LIMIT = 4000000,
    SD_PRINTED_LIMIT = 16 << 20,

    /* No recorded write is longer, and none of the set-up's crosses a multiple of it. */
    SD_CHUNK = 1 << 20,
    SD_CHUNK_LIMIT = SD_FOLDER_BYTE_LIMIT / SD_CHUNK,

    /* What a port is given. */
    SD_SIMULATED_BYTE_LIMIT = 12 << 20,
    SD_SIMULATED_CALL_LIMIT = 10000
};

/* Holds a file for the length of one system call that the ports have no counterpart of. */
#define SD_SPARE_NAME "/.sundew-spare"

struct sd_recorded {
    struct sd_call call; /* Its origin is its position, from 1. */
    const char *source;  /* The system call and the process, as in "unlinkat, by gzip". */
    const char *site;    /* In the program, as in "store.c:41, in commit", or NULL. */
    bool continues;      /* The next call belongs to the same system call. */
    bool is_withheld;    /* A trace leaves its data out, and a replay has a stand-in. */
};

/* Once so many calls had ended, the program's standard output grew to `size` bytes. */
struct sd_print {
    size_t call_count; /* The set-up's too. */
    uint64_t size;
    const char *site;
};

struct sd_program {
    const char *command; /* For showing. */

    /* The first `setup_count` make the files that the program touches, and sync them. */
    SD_VEC(struct sd_recorded) calls;
    size_t setup_count;
    SD_VEC(struct sd_print) prints; /* In order. Like `output`, it lies in an arena. */
    const char *output;
    struct sd_words ignored; /* Patterns. No call of the program's names a file that one matches. */
    struct sd_view bystanders; /* The other files. Only a check command needs them. */
    struct sd_words withheld;  /* The sorted paths of those that hold zeros for their contents. */
    const char *folder;        /* The real one, without symlinks. NULL if it is not known. */
    const bool *is_unread;     /* By chunk, or NULL. Of any large file, a trace leaves these out. */
    struct sd_originals *originals; /* The real files that pages point into, or NULL. */
    bool is_private;                /* Not every user may enter it. */
    struct sd_checker *checker;     /* Runs `check`, on each crash tree. */
    struct sd_check_memo *memo;     /* Of its runs. */
    struct sd_windowing *windowing; /* NULL unless a port replays it in windows. */

    const char *check;  /* A shell command that judges instead of the byte count, or NULL. */
    uint64_t threshold; /* The fewest lost bytes that are a finding. */
    bool durable;       /* Once the program has exited, a crash must leave its final state. */
    bool amplifies;
    bool is_output_cut; /* At SD_PRINTED_LIMIT. */
    bool is_partial;    /* A file that outlives the run may have been written unseen. */
    bool merges_stores; /* A write stands for stores to a mapping, whose steps are unknown. */
};

/* As sd_call_check and sd_call_parse, but a file may be as large as a folder. */
enum sd_status sd_recorded_check(const struct sd_call *call, struct sd_error *err);
enum sd_status sd_recorded_parse(const struct sd_words *words, struct sd_call *call,
                                 struct sd_error *err);

void sd_program_add(struct sd_program *program, struct sd_call call, const char *source);

/* Adds calls that make each of the view's entries, under `prefix`, in the order of their mtimes.
 * The view's root is `prefix` itself. `stored` is NULL, or by entry how many of its first bytes are
 * to be on the disk before any later call is. The writes borrow the view's pages. */
void sd_program_add_view(struct sd_program *program, const struct sd_view *view, const char *prefix,
                         const uint64_t *stored, const char *source, struct sd_arena *arena);

/* Puts the set-up before the recorded calls, and keeps what they never name as bystanders. */
void sd_program_set_up(struct sd_program *program, const struct sd_view *initial,
                       struct sd_arena *arena);

/* Applies a call to the reference, step by step. Returns the node whose contents it changed, or
 * SD_NO_NODE. */
uint32_t sd_program_apply(struct sd_tree *tree, const struct sd_call *call, struct sd_arena *arena);

/* How many bytes the program had printed when it made the call that follows `call_count` others. */
uint64_t sd_program_printed(const struct sd_program *program, size_t call_count);

/* Whether --ignore covers the path, or a directory above it. */
bool sd_program_ignores(const struct sd_program *program, const char *path);

/* Of the set-up and the program together. */
uint64_t sd_program_bytes(const struct sd_program *program);

/* The view and the bystanders as one tree, whose mtimes are good only for their order. */
struct sd_view sd_program_whole(const struct sd_program *program, const struct sd_view *view,
                                struct sd_arena *arena);

#endif
