#define LINUX_OWN_ERRORS                                                                           \
    "after a critical error, f2fs drops its pending writes and returns EIO (errors=continue)"
#include "port/linux.h"

/* Its timed checkpoint is the work of the garbage collector, which may sleep for five minutes. */
const struct linux_traits linux_traits = {
    .size = 64 * LINUX_MIB, .commit_seconds = 420, .error_words = "un fsck"};

long linux_sector_choice = LINUX_SECTOR_4096;

static const struct sundew_commands commands = {.mkfs = "mkfs.f2fs -q -f -r -U " LINUX_UUID
                                                        " -T " LINUX_EPOCH " {mkfs} {image}",
                                                .fsck = "fsck.f2fs -f --dry-run {image}",
                                                .package = "f2fs-tools"};

static const struct sundew_variant variants[] = {
    {"checksums",
     "Checksums of inodes and the superblock",
     {"mkfs=-O extra_attr,inode_checksum,sb_checksum"}},
    {"flexible-xattr",
     "Inline attributes of any size",
     {"mkfs=-O extra_attr,flexible_inline_xattr"}},
    {"quota", "Quotas in hidden inodes", {"mkfs=-O quota"}},
    {"sections", "Two segments in a section", {"mkfs=-s 2", "size=128"}},
    {"strict", "fsync keeps what ext4's does", {"mount=fsync_mode=strict"}},
    {"lfs", "Nothing is overwritten in place", {"mount=mode=lfs"}},
    {"no-inline",
     "Nothing lies in an inode",
     {"mount=noinline_data,noinline_dentry,noinline_xattr"}},
    {"two-logs", "Hot and cold blocks share a log", {"mount=active_logs=2"}},
    {"data-flush", "A checkpoint writes the data too", {"mount=data_flush"}},
    {"own-checkpoints",
     "No thread takes the checkpoints",
     {"mount=nocheckpoint_merge,noflush_merge"}},
    {"fastboot", "Every fsync is a checkpoint", {"mount=fastboot"}},
    {"no-extent-cache", "Blocks are always looked up", {"mount=noextent_cache"}},
    {"atgc", "Garbage is collected by age", {"mount=atgc,gc_merge"}},
    LINUX_DISK_VARIANTS,
    {0}};

SUNDEW_CHECKSUM(crc32_le);

const struct sundew_port sundew_port = {
    LINUX_PORT("fsync", &commands),
    LINUX_COMMITS,
    LINUX_ALL_CALLS,
    .space = linux_space,
    .variants = variants,
    .passed_over = LINUX_PLUMBING "|__submit_bio|__submit_merged_*|__f2fs_submit_*|f2fs_submit_*|"
                                  "f2fs_dirty_*_folio|f2fs_printk"};
