/* fsimpl/pmfs/ports/winefs.c: WineFS, which is PMFS with a journal, an inode table and a pool of
 * blocks for each CPU, and a strict mode in which writes are atomic. */
#include "winefs/strict.h"

struct options options = {.mode = MODE_STRICT, .table_slots = 2, SHARED_DEFAULTS};
struct bugs bugs;

/* A write past the end is atomic as it is: nothing shows until the size changes. */
static int64_t write_file(struct vfs_inode *cached, const void *data, size_t size, uint64_t offset)
{
    if (options.mode == MODE_STRICT && offset < cached->stat.size)
        return strict_overwrite(cached, data, size, offset);
    return file_write_in_place(cached, data, size, offset);
}

static int configure(struct sundew_config *config)
{
    config->contract = options.mode == MODE_STRICT ? "atomic-data" : "torn-data";
    return 0;
}

const struct design design = {
    .magic = 0xeffd,
    .cpus = CPU_MAX,
    .root_number = 1,
    .append_only_directories = true,
    .write = write_file,
};

static const struct sundew_option option_list[] = {
    {"mode", "strict copies on write, so data is atomic; relaxed writes in place.", &options.mode,
     "strict|relaxed", 0, 0, "strict|relaxed"},
    {"table-slots", "Inodes in each extent of an inode table.", &options.table_slots, NULL, 1,
     BLOCK_SIZE / sizeof(struct inode) - 1, "1|2|31"},
    SHARED_OPTIONS,
    {0},
};

static const struct sundew_bug bug_list[] = {
    {"write-not-fenced", "The fast write path returns without a fence", &bugs.write_not_fenced, 15,
     NULL},
    {"tail-not-flushed", "A write of a multiple of 64 bytes leaves its unaligned tail in the cache",
     &bugs.tail_not_flushed, 18, NULL},
    {"recovery-misses-ring", "Recovery looks for each CPU's undo entries at the wrong address",
     &bugs.recovery_misses_ring, 19, NULL},
    {"single-block-in-place", "Strict mode overwrites a file of one block in place",
     &bugs.single_block_in_place, 20, "mode=strict"},
    {"relaxed-write-not-fenced", "The fast write path has its last fence in strict mode only",
     &bugs.relaxed_write_not_fenced, 0, "mode=relaxed"},
    SHARED_BUGS,
    {0},
};

const struct sundew_port sundew_port = {
    .name = "winefs",
    .summary = "WineFS: PMFS with per-CPU journals, aligned allocation and atomic writes.",
    .options = option_list,
    .bugs = bug_list,
    .configure = configure,
    SHARED_PORT,
};
