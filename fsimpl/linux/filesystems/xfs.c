#include "port/linux.h"

/* Every 30 seconds it forces its log, and writes what has been logged to its place. */
const struct linux_traits linux_traits = {.size = 32 * LINUX_MIB, .commit_seconds = 31};

long linux_sector_choice = LINUX_SECTOR_4096;

/* Each mount searches the log, and mkfs lays out a small one only if it is told to. */
static const struct sundew_commands commands = {
    .mkfs = "mkfs.xfs -q -f --unsupported -s size={sector} -m uuid=" LINUX_UUID " {mkfs} {image}",
    .fsck = "xfs_repair -n -f {image}",
    .package = "xfsprogs"};

/* Each mount stamps 2 MiB ahead of the log's head, and flushes nothing. Only the first changes what
 * a recovery reads there, so that one is put behind us. */
static int mount_once(void *device, size_t size)
{
    int error = linux_mount(device, size);
    return error ? error : linux_unmount();
}

static const struct sundew_variant variants[] = {
    {"small-sectors", "A sector is less than a block", {"sector=512"}},
    {"small-blocks", "Blocks smaller than a page", {"mkfs=-b size=1024", "sector=1024"}},
    {"large-directories", "Directory blocks of four pages", {"mkfs=-n size=16384"}},
    {"large-inodes", "More lies in an inode", {"mkfs=-i size=2048"}},
    {"reverse-maps", "Each extent's owner in a tree", {"mkfs=-m rmapbt=1"}},
    {"few-trees", "No shared extents, and no tree of free inodes", {"mkfs=-m reflink=0,finobt=0"}},
    {"no-checksums", "Version 4 of the format", {"mkfs=-m crc=0"}},
    {"quota", "Quotas of users and groups", {"mount=uquota,gquota"}},
    {"wsync", "Changes to names are synchronous", {"mount=wsync"}},
    LINUX_DISK_VARIANTS,
    {0}};

const struct sundew_port sundew_port = {
    LINUX_PORT("fsync", &commands),
    LINUX_COMMITS,
    LINUX_ALL_CALLS,
    .mkfs = mount_once,
    .variants = variants,
    .passed_over = LINUX_PLUMBING
    "|xfs_buf_ioapply_map|_xfs_buf_ioapply|*xfs_buf_submit|xfs_rw_bdev|xlog_do_io|"
    "xfs_printk_level|asswarn|assfail"};
