/* fsimpl/ext4/ports/ext4.c: the port: its options, switches and background work. */
#include "../ext4.h"

struct options options = {.data = DATA_ORDERED,
                          .auto_da_alloc = true,
                          .dioread_nolock = true,
                          .megabytes = 1,
                          .directory_fsync = COMMIT_IF_CHANGED,
                          .exact_sync = true};
struct bugs bugs;

static const struct sundew_option option_list[] = {
    {"data", "How file data relates to the commit of its metadata.", &options.data,
     "ordered|writeback|journal", 0, 0, "ordered|journal"},
    {"auto_da_alloc", "Start writeback when a file is replaced by rename or truncation.",
     &options.auto_da_alloc, "off|on", 0, 0, "off|on"},
    {"dioread_nolock", "Allocate unwritten blocks at writeback, for which no commit waits.",
     &options.dioread_nolock, "off|on", 0, 0, "off|on"},
    {"megabytes", "The size of the device in MiB, each of which brings 128 inodes.",
     &options.megabytes, NULL, 1, 4096, NULL},
    {"directory_fsync",
     "Commit only for a directory that has changed, as Linux 6.1 does, or always.",
     &options.directory_fsync, "changed|always", 0, 0, "changed|always"},
    {"exact_sync",
     "Sync no more than Linux does. Off: fdatasync commits names, and ranges are ignored.",
     &options.exact_sync, "off|on", 0, 0, NULL},
    {0},
};

static const struct sundew_bug bug_list[] = {
    {"no-barrier-before-commit", "The commit record can overtake the blocks that it commits",
     &bugs.no_barrier_before_commit, 0, NULL},
    {"data-after-commit", "Ordered data is written after the commit record, not before it",
     &bugs.data_after_commit, 0, "dioread_nolock=off"},
    {"commit-without-fua", "The commit record stays in the device's cache when fsync returns",
     &bugs.commit_without_fua, 0, NULL},
    {"no-barrier-after-checkpoint", "The journal is emptied before its blocks are durable at home",
     &bugs.no_barrier_after_checkpoint, 0, NULL},
    {"freed-block-not-revoked", "The journal keeps a freed block, and replays it over file data",
     &bugs.freed_block_not_revoked, 0, NULL},
    {"freed-block-reused-early", "A block is reused before the transaction that freed it commits",
     &bugs.freed_block_reused_early, 0, NULL},
    {"orphans-not-recovered", "Mount leaves the files that were unlinked while open",
     &bugs.orphans_not_recovered, 0, NULL},
    {"stale-tail-revealed", "A file grows over what a lost append left in its last block",
     &bugs.stale_tail_revealed, 0, NULL},
    {"disksize-not-locked",
     "Truncation sets the on-disk size without the lock that writeback takes",
     &bugs.disksize_not_locked, 0, NULL},
    {"reservation-flag-not-locked", "The block reservation's full flag is read without its lock",
     &bugs.reservation_flag_not_locked, 0, NULL},
    {"fsync-trusts-earlier-barrier",
     "fsync relies on the barrier of a commit that was already under way",
     &bugs.fsync_trusts_earlier_barrier, 0, "directory_fsync=always"},
    {0},
};

static int configure(struct sundew_config *config)
{
    /* A recorded program gets room for its data twice over, and an inode for each of its files. */
    uint64_t needed = (2 * config->needed_bytes + 16384 * config->needed_files) >> 20;
    config->device_size = ((uint64_t)options.megabytes + needed) << 20;
    config->file_max = layout_for(config->device_size).inode_count - 1;
    return 0;
}

/* In the order of background_names. */
enum action {
    ACTION_COMMIT,
    ACTION_WRITEBACK,
    ACTION_FLUSH,
};

/* Writes that have started finish last, so that a commit waits only for those that it must. */
static int background(unsigned action)
{
    if (action != ACTION_COMMIT)
        writeback_start_all();
    if (action == ACTION_COMMIT)
        journal_commit();
    if (action == ACTION_FLUSH)
        journal_checkpoint();
    writeback_finish_all();
    return 0;
}

const struct sundew_port sundew_port = {
    .api_version = SUNDEW_API_VERSION,
    .name = "ext4",
    .summary = "ext4: a redo journal and delayed allocation on a disk; durable only on request.",
    .config.contract = "fsync",
    .config.models = "block",
    .config.sector_size = SECTOR_SIZE,
    .config.blank = 0xa5,
    .config.name_max = NAME_LIMIT,
    .config.size_max = FILE_SIZE_LIMIT,
    .options = option_list,
    .bugs = bug_list,
    .configure = configure,
    .mkfs = super_mkfs,
    .mount = super_mount,
    .unmount = super_unmount,
    .space = super_space,
    .background_names = "commit|writeback|flush",
    .background = background,
    .commit_action = "commit",
    .writeback_action = "writeback",
    .is_default_for_programs = true,
    .sync_range = vfs_sync_range,
    .write_back = vfs_write_back,
    .remap = vfs_remap,
    .former_options = "dioread_nolock=off directory_fsync=always exact_sync=off",
    SUNDEW_VFS_CALLS,
};
