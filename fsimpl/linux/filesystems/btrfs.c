#define LINUX_OWN_ERRORS "btrfs turns read-only where an error aborts a transaction"
#include "port/linux.h"

/* Every directory has one link. */
const struct linux_traits linux_traits = {
    .size = 128 * LINUX_MIB, .commit_seconds = 64, .has_no_directory_links = true};

long linux_sector_choice = LINUX_SECTOR_4096;

static const struct sundew_commands commands = {
    .mkfs = "mkfs.btrfs -q -f -U " LINUX_UUID " {mkfs} {image}",
    .fsck = "btrfs check --readonly --check-data-csum {image}",
    .package = "btrfs-progs"};

static const struct sundew_variant variants[] = {
    {"explicit-holes", "Holes are extents", {"mkfs=-O ^no-holes"}},
    {"mixed", "Data and metadata share block groups", {"mkfs=--mixed"}},
    {"small-nodes", "Trees split early", {"mkfs=-n 4096"}},
    {"single", "One copy of the metadata", {"mkfs=-m single"}},
    {"dup-data", "Two copies of the data", {"mkfs=-d dup", "size=256"}},
    {"old-format", "No extended or skinny references", {"mkfs=-O ^extref,^skinny-metadata"}},
    {"space-cache",
     "The free-space cache, not the tree",
     {"mkfs=-R ^free-space-tree", "mount=space_cache=v1"}},
    {"quota", "Quota groups", {"mkfs=-R quota"}},
    {"xxhash", "Another checksum", {"mkfs=--csum xxhash"}},
    {"no-inline", "No data in the tree", {"mount=max_inline=0"}},
    {"nodatacow", "Data is overwritten in place", {"mount=nodatacow"}},
    {"compress", "Compressed extents", {"mount=compress-force=lzo"}},
    {"flushoncommit", "A commit writes the data too", {"mount=flushoncommit"}},
    {"notreelog", "fsync commits", {"mount=notreelog"}},
    {"autodefrag", "Defragments in the background", {"mount=autodefrag"}},
    LINUX_DISK_VARIANTS,
    {0}};

const struct sundew_port sundew_port = {
    LINUX_PORT("fsync-names", &commands), LINUX_COMMITS, LINUX_ALL_CALLS, .variants = variants,
    .passed_over =
        LINUX_PLUMBING "|btrfs_submit_*|__btrfs_submit_bio|submit_one_bio|submit_extent_*|"
                       "submit_stripe_bio|btrfs_map_bio|btrfs_mark_buffer_dirty|"
                       "set_extent_buffer_dirty|btrfs_*_set_dirty|_btrfs_printk"};
