/* sim/machine/fsck.h: runs one of a port's checkers on the device, once for each distinct image. */
#ifndef SD_SIM_MACHINE_FSCK_H
#define SD_SIM_MACHINE_FSCK_H

#include "sim/machine/commands.h"

#include <sys/types.h>

/* What becomes of the device's undecided bytes. */
enum sd_completion {
    SD_DECIDED, /* The explorer branches on each. */
    SD_NEWEST,  /* These two only guess, and leave the bytes as they are. */
    SD_OLDEST
};

struct sd_fsck_result {
    struct sd_command_result run;
    struct sd_fsck_change {
        uint64_t offset;
        const uint8_t *bytes; /* Of one block. */
    } * items;
    size_t count;
};

/* Set the first three fields of a zeroed one. */
struct sd_fsck {
    const struct sd_port_command *command;
    bool writes;
    size_t size_limit; /* Of what it remembers. */

    pid_t owner; /* The process that made the file, or 0. A forked one needs its own. */
    int file;
    bool holds_start;           /* In every block that the machine has never touched. */
    struct sd_digest_map known; /* By image: 1 + the index of its result. */
    SD_VEC(struct sd_fsck_result) results;
    struct sd_arena arena;
};

/* The result lasts until the next run. If the checker writes, the device receives its changes, with
 * no event. Afterwards the port may have a fault. */
enum sd_status sd_fsck_run(struct sd_fsck *fsck, enum sd_completion completion,
                           const struct sd_fsck_result **result, struct sd_error *err);
void sd_fsck_free(struct sd_fsck *fsck);

#endif
