/* sim/record/program/guard.h: runs a check command under ptrace, and keeps it from the user's
 * files.
 *
 * The command is killed before a call that would
 * G1  reach anything in the real folder, by whatever path, or
 * G2  change a file outside to which a symlink of the copy leads, once it has met that symlink.
 * This stops mistakes, and is no sandbox: the command may do all else that the user may. */
#ifndef SD_SIM_RECORD_PROGRAM_GUARD_H
#define SD_SIM_RECORD_PROGRAM_GUARD_H

#include "base/map.h"
#include "sim/record/program/paths.h"
#include "sim/record/program/tracees.h"

enum {
    SD_CHECK_SECONDS = 60
};

/* The real folder's files that other paths may also name: through a mount, or as hard links. */
struct sd_real_folder {
    const char *path; /* NULL if it is not known. */
    struct sd_map aliased;
};

/* `changed` holds the sorted paths, within the folder, that the program changed. */
void sd_real_folder_open(struct sd_real_folder *real, const char *path,
                         const struct sd_words *changed);
void sd_real_folder_close(struct sd_real_folder *real);

struct sd_guarded {
    const char *command;
    const struct sd_real_folder *real;
    const char
        *home; /* A private folder. It holds the copy, and for a while the command's TMPDIR. */
    const char *copy;
    const char *output; /* The value of SUNDEW_OUTPUT. */
    bool stops_at_writes;
    struct sd_time_limit time_limit;

    /* They hear of each call that takes a path or touches a file, and of each step of a path. */
    void (*call)(void *context, const struct sd_syscall *call);
    void (*visit)(void *context, const struct sd_visit *visit);
    void *context;
};

struct sd_guarded_end {
    const char *stopped; /* If not NULL, why the time limit came first. The rest is then void. */
    bool has_hung;
    int status;         /* As from wait. */
    const char *output; /* The last line that it printed. */
};

/* Nothing that the command starts is left afterwards. A trespass is an SD_EINPUT. */
enum sd_status sd_guarded_run(const struct sd_guarded *guarded, struct sd_arena *arena,
                              struct sd_guarded_end *end, struct sd_error *err);

#endif
