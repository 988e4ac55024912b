/* models/reference/call.h: file-system calls, workloads, and their text form. */
#ifndef SD_MODELS_REFERENCE_CALL_H
#define SD_MODELS_REFERENCE_CALL_H

#include "base/text.h"
#include "models/reference/calls/table.h"

enum {
    SD_PATH_LIMIT = 4095,
    SD_FILE_SIZE_LIMIT = 64 << 20,
    SD_CALL_LIMIT = 100000,
    SD_THREADED_CALL_LIMIT = 1000,
    SD_CLIENT_LIMIT = 8 /* Thread sections in a workload. */
};
enum {
    SD_FILE_MODE = 0644,
    SD_DIRECTORY_MODE = 0755
};

#define SD_NAME_OP(op, row) op,
enum sd_op {
    SD_CALL_TABLE(SD_NAME_OP) SD_OP_COUNT
};
#undef SD_NAME_OP

/* What a call's row says of it, for those that must treat some calls alike. */
enum sd_trait {
    SD_EDITS_NAMES = 1 << 0,

    /* It changes a file's bytes or size, no further than offset + length. A contract may let it
     * tear, or hide it until close. */
    SD_EDITS_DATA = 1 << 1,

    /* These two return a count of bytes. A write may be short, and obeys SUNDEW_O_SYNC. */
    SD_WRITES_BYTES = 1 << 2,
    SD_READS_BYTES = 1 << 3,

    SD_SYNCS_FILE = 1 << 4,
    SD_SYNCS_METADATA = 1 << 5, /* Even what is not needed to read the file. */
    SD_SYNCS_ALL = 1 << 6,

    SD_CANNOT_FAIL = 1 << 7,
    SD_RUNS_ALONE = 1 << 8, /* Never in a thread. */

    SD_ON_KEYS = 1 << 12,  /* A key-value store has it, and no file system. */
    SD_NAMES_KEY = 1 << 13 /* In `target`. */
};

/* The other flags of a call are those of enum sundew_open_flag. */
enum {
    SD_KEEP_SIZE = 1 << 16,

    /* A crash line that names one state: it strikes after `offset` events of the call before it,
     * and loses the pending pieces that `target` lists, such as "0-3,7". */
    SD_PINNED = 1 << 17,

    /* An open whose right to write was settled before the tree that it meets was known. */
    SD_SETTLED = 1 << 18,

    SD_RANGED = 1 << 19, /* An fsync or fdatasync of `offset` and `length` alone. */
    SD_REMAPS = 1 << 20, /* A write that stands for punching, zeroing or shifting blocks. */

    /* The stages of a writeback. With the last, a port that has no writeback gets an fsync. */
    SD_STARTS = 1 << 21,
    SD_WAITS = 1 << 22,
    SD_OR_FSYNC = 1 << 23,

    SD_OWN_FLAG = 1 << 24 /* From here up, a bit means something to one row only. */
};

/* Strings are borrowed; absent ones are NULL and absent numbers 0. */
struct sd_call {
    enum sd_op op;
    unsigned flags;
    const char *path;
    const char *new_path;
    const char *target;     /* Of a symlink; or the name of what else the call is about. */
    const char *descriptor; /* A call on a file has this or `path`; open has both. */
    const char *arguments;  /* Of a run line: plain words, with a comma between two. */
    uint64_t offset;
    uint64_t length; /* Also a new size, a mode, or the space that fill leaves. */

    /* The call's position in the workload, from 1. It fixes the written bytes, the clock and the
     * CPU, so a workload's text says everything about it. */
    uint32_t stamp;

    uint32_t origin;     /* Its position in a recorded program, from 1, or 0. */
    const uint8_t *data; /* Of a recorded write. */

    /* Where a person wrote it, or NULL and 0. Neither has any part in what the call does. */
    const char *file;
    long line;
};

struct sd_calls {
    struct sd_call *items;
    size_t count;
    size_t capacity;
};

struct sd_workload {
    struct sd_calls calls;
    size_t setup_count;      /* Calls at the start that run without crashes. */
    bool has_threads;        /* A thread line may have been added. */
    const char *unsupported; /* A call in the source file that Sundew lacks, or NULL. */
};

const char *sd_op_name(enum sd_op op);
enum sd_status sd_op_find(const char *name, enum sd_op *op, struct sd_error *err);

/* Whether it has any of these traits. */
bool sd_op_is(enum sd_op op, unsigned traits);

/* Whether it acts on a descriptor that must be open already. */
static inline bool sd_call_uses_descriptor(const struct sd_call *call)
{
    return call->descriptor && call->op != SD_OPEN;
}

/* How many bytes it asks for. */
uint64_t sd_call_bytes(const struct sd_call *call);

/* Whether a step with this result has done something. A write of no bytes has not. */
static inline bool sd_step_succeeded(const struct sd_call *step, int64_t result)
{
    return sd_op_is(step->op, SD_WRITES_BYTES) ? result > 0 : result >= 0;
}

/* Turns the call into a plainer one for the shrinker to try. False if there is none. */
bool sd_call_simplify(struct sd_call *call);

/* Reads one call. The result borrows the words. */
enum sd_status sd_call_parse(const struct sd_words *words, struct sd_call *call,
                             struct sd_error *err);

/* Checks the limits on paths, offsets and lengths. */
enum sd_status sd_call_check(const struct sd_call *call, struct sd_error *err);

/* Appends the call in workload syntax. */
void sd_call_format(struct sd_text *text, const struct sd_call *call);
char *sd_call_string(struct sd_arena *arena, const struct sd_call *call);

/* A total order. Calls that compare equal behave alike. */
int sd_call_compare(const struct sd_call *a, const struct sd_call *b);

/* Splits a call into the single system calls, its *steps*, and returns their number. */
enum {
    SD_STEP_LIMIT = 3
};
size_t sd_call_steps(const struct sd_call *call, struct sd_call steps[SD_STEP_LIMIT]);

/* The bytes that a write stores. Unless it is recorded, they are never zero, and at any one offset
 * different for 255 successive stamps. */
void sd_call_data(const struct sd_call *call, uint64_t offset, uint8_t *data, size_t size);

uint32_t sd_stamp_time(uint32_t stamp);

/* Appends a call, stamped with its position. */
void sd_workload_add(struct sd_workload *workload, struct sd_call call);

/* The index of the first thread line, or the number of calls. */
size_t sd_first_thread(const struct sd_workload *workload);

/* A copy that lies wholly in the arena, and so must not grow. */
struct sd_workload sd_workload_keep(const struct sd_workload *workload, struct sd_arena *arena);
struct sd_call sd_call_keep(struct sd_call call, struct sd_arena *arena);

#endif
