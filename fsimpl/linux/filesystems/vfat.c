#include "port/linux.h"

const struct linux_traits linux_traits = {.size = 32 * LINUX_MIB, .has_no_inode_numbers = true};

long linux_sector_choice = LINUX_SECTOR_4096;

static const struct sundew_commands commands = {
    .mkfs = "mkfs.vfat --invariant -S {sector} -s 1 {mkfs} {image}",
    .fsck = "fsck.vfat -n {image}",
    .repair = "fsck.vfat -a {image}",
    .repaired_status = 1,
    .package = "dosfstools"};

static const struct sundew_variant variants[] = {
    {"fat12", "Entries of 12 bits", {"mkfs=-F 12", "size=8"}},
    {"fat32", "Entries of 32 bits", {"mkfs=-F 32", "size=260"}},
    {"flush", "Data is written when a file is closed", {"mount=flush"}},
    {0}};

const struct sundew_port sundew_port = {
    LINUX_PORT("fsck", &commands), LINUX_NEVER_COMMITS,
    .fallocate = linux_fallocate,  .rename_exchange = linux_rename_exchange,
    .variants = variants,          .passed_over = LINUX_PLUMBING "|__fat_fs_error|_fat_msg"};
