/* models/formats/bounds.h: the operations from which bounded workloads are composed. */
#ifndef SD_MODELS_FORMATS_BOUNDS_H
#define SD_MODELS_FORMATS_BOUNDS_H

#include "models/reference/call.h"

enum {
    SD_OPERATION_LIMIT = 10000
};

enum sd_operation_kind {
    SD_ACE_CREAT,
    SD_ACE_MKDIR,
    SD_ACE_FALLOC,
    SD_ACE_DWRITE,
    SD_ACE_LINK,
    SD_ACE_UNLINK,
    SD_ACE_REMOVE,
    SD_ACE_RENAME,
    SD_ACE_RENAME_DIRECTORY,
    SD_ACE_TRUNCATE,
    SD_ACE_RMDIR,
    SD_ACE_WRITE,
    SD_ACE_FALLOC_GROW,
    SD_LITERAL_CALLS,
    SD_ACE_RANGE_CALL, /* Any other call that changes a range of a file. */
    SD_ACE_SETXATTR,
    SD_ACE_REMOVEXATTR,
};

enum sd_ace_range {
    SD_ACE_APPEND,
    SD_ACE_START,
    SD_ACE_EXTEND
};

const char *sd_ace_range_name(enum sd_ace_range range);

/* In bytes. An extending range starts `overlap` before the end. */
struct sd_ace_sizes {
    uint64_t append;
    uint64_t overwrite;
    uint64_t extend;
    uint64_t overlap;
    uint64_t direct;
};

/* One of ACE's core operations, to which the generator adds dependencies, or calls as written. */
struct sd_operation {
    enum sd_operation_kind kind;
    enum sd_op op; /* Its core call, and that call's flags. */
    unsigned flags;
    const char *path;
    const char *new_path;
    enum sd_ace_range range;
    uint64_t size;
    struct sd_ace_sizes sizes;
    bool syncs; /* It ends with sync, or with fsync of `synced`. */
    const char *synced;
    bool synced_is_directory;
    bool is_optional; /* It is left out if the port lacks its core call. */
    const struct sd_call *calls;
    size_t call_count;
    unsigned element; /* In a suite: equal for the operations that one element makes. */
};

/* As a bounds file has it. */
const char *sd_operation_name(const struct sd_operation *operation);

struct sd_operations {
    struct sd_operation *items;
    size_t count;
    size_t capacity;
};

/* The seq-N set is each start, if there are any, followed by any N operations. */
struct sd_bounds {
    const char *name;
    const char *summary;
    const char
        *suite_path; /* If the file is a suite, which has no operations until it has a port. */
    struct sd_operations starts;
    struct sd_operations operations;
};

/* `name` is a file, or the name of one in `folder`. Free the bounds whatever the result. */
enum sd_status sd_bounds_load(const char *name, const char *folder, struct sd_arena *arena,
                              struct sd_bounds *bounds, struct sd_error *err);
void sd_bounds_free(struct sd_bounds *bounds);

#endif
