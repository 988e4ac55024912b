/* fsimpl/pmfs/ports/pmfs.c: PMFS, with one journal, one inode table and writes in place. */
#include "../design.h"

struct options options = {.mode = MODE_RELAXED, .table_slots = 6, SHARED_DEFAULTS};
struct bugs bugs;

const struct design design = {
    .magic = 0xeffc,
    .cpus = 1,
    .root_number = sizeof(struct inode),
    .write = file_write_in_place,
};

static const struct sundew_option option_list[] = {
    {"table-slots", "Inodes in each block of the inode table.", &options.table_slots, NULL, 3,
     BLOCK_SIZE / sizeof(struct inode), "3|6|32"},
    SHARED_OPTIONS,
    {0},
};

static const struct sundew_bug bug_list[] = {
    {"replay-before-rebuild", "Mount replays the truncate list before the allocator exists",
     &bugs.replay_before_rebuild, 13, NULL},
    {"write-not-fenced", "The fast write path returns without a fence", &bugs.write_not_fenced, 14,
     NULL},
    {"bitmap-overrun", "The mount scan sizes its bitmap in bytes and searches it in words",
     &bugs.bitmap_overrun, 16, NULL},
    {"tail-not-flushed", "A write of a multiple of 64 bytes leaves its unaligned tail in the cache",
     &bugs.tail_not_flushed, 17, NULL},
    SHARED_BUGS,
    {0},
};

const struct sundew_port sundew_port = {
    .name = "pmfs",
    .summary = "PMFS: updates in place under an undo journal; file data may tear.",
    .config.contract = "torn-data",
    .options = option_list,
    .bugs = bug_list,
    SHARED_PORT,
};
