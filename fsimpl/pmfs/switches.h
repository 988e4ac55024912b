/* fsimpl/pmfs/switches.h: the options and the bugs that can be put back.
 * Each bug is tested in one place, its root cause. tests/fsimpl/pmfs has a workload for each. */
#ifndef FSIMPL_PMFS_SWITCHES_H
#define FSIMPL_PMFS_SWITCHES_H

#include <stdbool.h>

enum write_mode {
    MODE_STRICT,
    MODE_RELAXED,
};

struct options {
    long mode;
    long directory_bytes;
    long table_slots;
    long journal_room;
    long generation;
};

struct bugs {
    /* Published in the FlyTrap paper. */
    bool replay_before_rebuild;
    bool write_not_fenced;
    bool bitmap_overrun;
    bool tail_not_flushed;
    bool recovery_misses_ring;
    bool single_block_in_place;

    /* The designs as described, where the ports had to depart from them. */
    bool relaxed_write_not_fenced;
    bool stale_bytes_past_end;
    bool interior_pointer_not_logged;
    bool empty_journal_keeps_generation;
    bool eofblocks_cleared_early;
    bool truncate_unlists_orphan;
    bool freed_inode_ends_replay;
    bool replay_stamps_times;
    bool chmod_in_place;
    bool rename_keeps_dotdot;
    bool rename_keeps_parent_links;

    /* The same, but only threads reveal them. */
    bool truncate_frees_early;
    bool slot_reused_while_listed;
    bool list_head_not_fenced;
    bool cleaner_passes_reservation;
};

/* Each port defines both. */
extern struct options options;
extern struct bugs bugs;

/* clang-format off */

/* The defaults are small, so that a few calls fill a directory block and wrap a journal. */
#define SHARED_DEFAULTS .directory_bytes = 288, .journal_room = 12, .generation = 1

#define SHARED_OPTIONS                                                                             \
    {"directory-bytes", "Bytes of each directory block that hold names, in multiples of 4.",       \
     &options.directory_bytes, NULL, 268, BLOCK_SIZE, "268|288|4096"},                                             \
    {"journal-room", "Slots that mkfs leaves between a journal's tail and the end of its ring.",   \
     &options.journal_room, NULL, 1, RING_SLOTS, "1|3|12|128"},                                                  \
    {"generation", "The generation that mkfs starts each journal in.",                             \
     &options.generation, NULL, 1, GENERATION_MAX, "1|65534|65535"}

#define SHARED_BUGS                                                                                \
    {"stale-bytes-past-end",                                                                       \
     "A file grows over whatever an interrupted append left past its end",                         \
     &bugs.stale_bytes_past_end, 0, NULL},                                                         \
    {"interior-pointer-not-logged",                                                                \
     "The pointer to a new tree node is stored without an undo entry",                             \
     &bugs.interior_pointer_not_logged, 0, NULL},                                                  \
    {"empty-journal-keeps-generation",                                                             \
     "Recovery skips empty journals, so entries past their tails stay valid",                      \
     &bugs.empty_journal_keeps_generation, 0, NULL},                                               \
    {"eofblocks-cleared-early",                                                                    \
     "Truncate clears EOFBLOCKS before the blocks past the end are durably gone",                  \
     &bugs.eofblocks_cleared_early, 0, NULL},                                                      \
    {"truncate-unlists-orphan",                                                                    \
     "Truncating an unlinked file takes it off the truncate list",                                 \
     &bugs.truncate_unlists_orphan, 0, NULL},                                                      \
    {"freed-inode-ends-replay",                                                                    \
     "Recovery abandons the truncate list at an inode that is already free",                       \
     &bugs.freed_inode_ends_replay, 0, NULL},                                                      \
    {"replay-stamps-times",                                                                        \
     "Recovery gives every file on the truncate list the time of the mount",                       \
     &bugs.replay_stamps_times, 0, NULL},                                                          \
    {"chmod-in-place",                                                                             \
     "chmod stores the mode and the ctime one after the other, unlogged",                          \
     &bugs.chmod_in_place, 0, NULL},                                                               \
    {"rename-keeps-dotdot",                                                                        \
     "A moved directory's \"..\" still names its old parent",                                      \
     &bugs.rename_keeps_dotdot, 0, NULL},                                                          \
    {"rename-keeps-parent-links",                                                                  \
     "No parent's link count changes when a directory replaces another",                           \
     &bugs.rename_keeps_parent_links, 0, NULL},                                                    \
    {"truncate-frees-early",                                                                       \
     "Truncate frees blocks for other threads before the pointers to them are durably gone",       \
     &bugs.truncate_frees_early, 0, NULL},                                                         \
    {"slot-reused-while-listed",                                                                   \
     "Another thread can take a deleted inode's slot while it is still on the truncate list",      \
     &bugs.slot_reused_while_listed, 0, NULL},                                                     \
    {"list-head-not-fenced",                                                                       \
     "A transaction unlocks the truncate list before its new head is durable",                     \
     &bugs.list_head_not_fenced, 0, NULL},                                                         \
    {"cleaner-passes-reservation",                                                                 \
     "The cleaner takes a transaction that has logged nothing yet for unused slots"           ,    \
     &bugs.cleaner_passes_reservation, 0, NULL}

/* clang-format on */

#endif
