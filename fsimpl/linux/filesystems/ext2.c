#include "port/linux.h"

const struct linux_traits linux_traits = {.size = 8 * LINUX_MIB};

long linux_sector_choice = LINUX_SECTOR_4096;

static const struct sundew_commands commands = {
    .mkfs = "E2FSPROGS_FAKE_TIME=" LINUX_EPOCH " mkfs.ext2 -q -F -T default -b 4096 -U " LINUX_UUID
            " -E hash_seed=" LINUX_UUID " {mkfs} {image}",
    .fsck = "e2fsck -fn {image}",
    .repair = "e2fsck -fy {image}",
    .repaired_status = 1,
    .package = "e2fsprogs"};

static const struct sundew_variant variants[] = {
    {"small-blocks", "Blocks smaller than a page", {"mkfs=-b 1024", "sector=1024"}},
    {"dirsync", "Directories are written at once", {"mount=dirsync"}},
    {0}};

const struct sundew_port sundew_port = {LINUX_PORT("fsck", &commands),
                                        LINUX_NEVER_COMMITS,
                                        LINUX_UNIX_CALLS,
                                        LINUX_XATTR_CALLS,
                                        .space = linux_space,
                                        .variants = variants,
                                        .passed_over = LINUX_PLUMBING "|ext2_error|ext2_msg"};
