/* sim/record/program/touches.h: which bytes a tracee's system call is about to read or change
 * through a descriptor. */
#ifndef SD_SIM_RECORD_PROGRAM_TOUCHES_H
#define SD_SIM_RECORD_PROGRAM_TOUCHES_H

#include "sim/record/program/recorder.h"

#include <seccomp.h>

enum {
    SD_TOUCH_READS = 1,
    SD_TOUCH_WRITES = 2,
    SD_TOUCH_MEASURES = 4, /* It learns the size, or other attributes. */
    SD_TOUCH_CUTS = 8,     /* With WRITES: the range is certain to go. */
    SD_TOUCH_MOVES = 16    /* The range begins at the descriptor's position. */
};

struct sd_touch {
    unsigned manner;
    struct sd_byte_range
        range; /* No less than the call can reach. An append reaches no old byte. */
    struct sd_proc_path link;
    struct stat status;
    pid_t thread;
};

struct sd_toucher {
    bool (*cares)(void *context, const struct stat *status);
    void (*touch)(void *context, const struct sd_touch *touch);
    void *context;
};

/* Adds rules to stop at each such call. Plain writes are among them only `with_writes`. */
int sd_touches_select(scmp_filter_ctx filter, bool with_writes);

/* Fails the calls that share blocks between files, which would read and change them unseen. */
int sd_touches_forbid_clones(scmp_filter_ctx filter);

/* The thread is stopped at the call's entry. A mapping reads all of its file, since it may grow.
 * Stores to it are not reported. */
void sd_touches_visit(const struct sd_syscall *call, const struct sd_toucher *toucher);

#endif
