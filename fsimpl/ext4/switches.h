/* fsimpl/ext4/switches.h: the options, and the bugs that can be switched on.
 * Each bug is tested at its root cause. tests/fsimpl/ext4 has a workload for each. */
#ifndef FSIMPL_EXT4_SWITCHES_H
#define FSIMPL_EXT4_SWITCHES_H

#include <stdbool.h>

enum data_mode {
    DATA_ORDERED,
    DATA_WRITEBACK,
    DATA_JOURNAL,
};

/* When an fsync of a directory commits. */
enum directory_fsync {
    COMMIT_IF_CHANGED,
    COMMIT_ALWAYS,
};

struct options {
    long data;
    long auto_da_alloc;
    long dioread_nolock;
    long megabytes;
    long directory_fsync;
    long exact_sync;
};

struct bugs {
    bool no_barrier_before_commit;
    bool data_after_commit;
    bool commit_without_fua;
    bool no_barrier_after_checkpoint;
    bool freed_block_not_revoked;
    bool freed_block_reused_early;
    bool orphans_not_recovered;
    bool stale_tail_revealed;
    bool disksize_not_locked;
    bool reservation_flag_not_locked;
    bool fsync_trusts_earlier_barrier;
};

extern struct options options;
extern struct bugs bugs;

#endif
