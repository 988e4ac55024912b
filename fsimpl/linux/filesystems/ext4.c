#define LINUX_OWN_ERRORS                                                                           \
    "a failed write of data stops nothing (data_err=ignore), and ext4's other errors stop it (errors=remount-ro), unless the options or the image say otherwise"
#include "port/linux.h"

/* A checksum needs its sector written whole, and persistent memory writes only words so. */
#ifdef LINUX_MACHINE_PM
#define DEVICE_FEATURES " -O ^metadata_csum,^uninit_bg"
#else
#define DEVICE_FEATURES ""
#endif

static void configure(struct sundew_config *config)
{
    if (linux_is_made_with("^has_journal"))
        config->contract = "fsck";
    /* Files that map their blocks one by one cannot hold unwritten ones. */
    if (linux_is_made_with("^extent") || linux_is_made_with("^extents"))
        config->absent_functions = "fallocate zero_range";
#ifdef LINUX_MACHINE_PM
    if (!linux_is_made_with("metadata_csum"))
        config->assumptions = LINUX_ASSUMPTIONS
            "|mkfs leaves out metadata_csum, and by default uninit_bg, whose checksums need whole sectors";
#endif
}

const struct linux_traits linux_traits = {
    .size = 32 * LINUX_MIB, .commit_seconds = 6, .configure = configure};

long linux_sector_choice = LINUX_SECTOR_4096;

/* Nothing is left for the kernel to initialise later. Under mkfs's errors=continue, it would go on
 * after an injected error with a file system that it has declared to need fsck. */
static const struct sundew_commands commands = {
    .mkfs = "E2FSPROGS_FAKE_TIME=" LINUX_EPOCH
            " mkfs.ext4 -q -F -e remount-ro -T default -b 4096 -U " LINUX_UUID
            " -E hash_seed=" LINUX_UUID ",lazy_itable_init=0,lazy_journal_init=0" DEVICE_FEATURES
            " {mkfs} {image}",
    .fsck = "e2fsck -fn {image}",
    .repair = "e2fsck -fy {image}",
    .repaired_status = 1,
    .package = "e2fsprogs"};

static const struct sundew_variant variants[] = {
    {"fast-commit", "Fast commits", {"mkfs=-O fast_commit"}},
    {"inline-data", "Small files and directories in their inodes", {"mkfs=-O inline_data"}},
    {"bigalloc", "Blocks in clusters", {"mkfs=-O bigalloc -C 16384"}},
    {"orphan-file", "Orphans in a file, not in a list", {"mkfs=-O orphan_file"}},
    {"ea-inode", "Large attributes in inodes", {"mkfs=-O ea_inode"}},
    {"quota", "Journalled quotas", {"mkfs=-O quota"}},
    {"meta-bg", "Scattered group descriptors", {"mkfs=-O meta_bg,^resize_inode,^flex_bg -g 2048"}},
    {"small-blocks", "Blocks smaller than a page", {"mkfs=-b 1024", "sector=1024"}},
    {"small-inodes", "Attributes only in blocks", {"mkfs=-I 128"}},
    {"block-maps", "ext3's indirect blocks", {"mkfs=-O ^extent,^64bit"}},
    {"no-checksums", "No checksums, in the journal either", {"mkfs=-O ^metadata_csum"}},
    {"data-journal", "Data goes through the journal", {"mount=data=journal"}},
    {"async-commit",
     "No flush before the commit block",
     {"mount=data=journal,journal_async_commit"}},
    {"nodelalloc", "Blocks are allocated by write", {"mount=nodelalloc"}},
    {"dioread-lock", "Data is written to initialised extents", {"mount=dioread_lock"}},
    LINUX_DISK_VARIANTS,
    {0}};

SUNDEW_CHECKSUM(crc16);
SUNDEW_CHECKSUM(crc32_be);

const struct sundew_port sundew_port = {
    LINUX_PORT("fsync", &commands),
    LINUX_COMMITS,
    LINUX_ALL_CALLS,
    .space = linux_space,
    .variants = variants,
    .passed_over = LINUX_PLUMBING
    "|ext4_io_submit|__ext4_handle_dirty_metadata|ext4_handle_dirty_*|"
    "ext4_mark_iloc_dirty|ext4_do_update_inode|__ext4_mark_inode_dirty|"
    "ext4_dirty_inode|__ext4_ext_dirty|__ext4_error*|ext4_handle_error|__ext4_msg"};
