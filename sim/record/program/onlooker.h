/* sim/record/program/onlooker.h: turns the system calls of a check command into its looks at a
 * copy (LOOK1), and fills in the hollow files ahead of them (COPY3).
 *
 * Files are known by their inodes, which a rename does not change. */
#ifndef SD_SIM_RECORD_PROGRAM_ONLOOKER_H
#define SD_SIM_RECORD_PROGRAM_ONLOOKER_H

#include "models/reference/looks.h"
#include "sim/record/program/copy.h"
#include "sim/record/program/paths.h"
#include "sim/record/program/touches.h"

struct sd_watched_file {
    size_t next_link; /* The next entry that names it, or 0. */
    uint64_t cut;     /* From here on, the command has thrown its bytes away. */
    pid_t mover;      /* The last thread to read at a position, while that may be under way. */
    bool is_changed;  /* Or may be. */
    bool is_pinned;
};

struct sd_onlooker {
    const struct sd_copy *copy;
    const char *output; /* The path of SUNDEW_OUTPUT. */
    struct sd_arena *arena;
    dev_t device;
    struct sd_map entries;         /* By inode: 1 + the first. */
    struct sd_watched_file *files; /* By first entry. */
    struct sd_looks looks;
    struct sd_map known_looks; /* By hash: 1 + the index. */
    SD_VEC(size_t) moving;     /* The files that have a mover. */
    SD_VEC(int) pins;          /* They keep the inodes of unlinked files from going to new ones. */
    struct sd_words made;      /* The paths outside the copy that the command has created. */
    bool alters_directory;     /* Its attributes or its place. */
    bool has_lost_sight;
    enum sd_status status;
    struct sd_error error;
};

/* The copy has been written. */
void sd_onlooker_init(struct sd_onlooker *onlooker, const struct sd_copy *copy, const char *output,
                      struct sd_arena *arena);
void sd_onlooker_free(struct sd_onlooker *onlooker);

/* The first entry that names the file, or SIZE_MAX. */
size_t sd_onlooker_entry(const struct sd_onlooker *onlooker, const struct stat *status);

/* These two hear of each call, and of each step of its paths, wherever they lead. */
void sd_onlooker_call(struct sd_onlooker *onlooker, const struct sd_syscall *call);
void sd_onlooker_visit(struct sd_onlooker *onlooker, const struct sd_visit *visit);

#endif
