/* sim/record/program/outside.h: what a recorded program changes outside its folder. None of it is
 * simulated, so this only tells whether a verdict would be about the wrong files. */
#ifndef SD_SIM_RECORD_PROGRAM_OUTSIDE_H
#define SD_SIM_RECORD_PROGRAM_OUTSIDE_H

#include "base/map.h"
#include "models/reference/program.h"

#include <sys/stat.h>

/* A path that a call was about to change, as it was before the first such call. */
struct sd_outside_file {
    const char *path;
    const char *link; /* A symlink of the folder by which it was reached, or NULL. */
    bool existed;
    struct stat before;
};

/* Set the first two members. */
struct sd_outside {
    const char *root; /* The folder's real path. */
    struct sd_arena *arena;
    SD_VEC(struct sd_outside_file) files;
    struct sd_map by_path;
};

/* At the entry of any call. */
struct sd_syscall;
void sd_outside_watch(struct sd_outside *outside, const struct sd_syscall *call);

/* After the run. Names a changed file to which a symlink of the folder leads, or returns NULL. */
const char *sd_outside_linked_change(const struct sd_outside *outside,
                                     const struct sd_program *program);

/* After the run. A file that held data before it, and has been removed or changed. Or NULL. */
const char *sd_outside_old_data(const struct sd_outside *outside);

void sd_outside_free(struct sd_outside *outside);

#endif
