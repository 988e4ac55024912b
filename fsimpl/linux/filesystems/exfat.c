#include "port/linux.h"

const struct linux_traits linux_traits = {.size = 8 * LINUX_MIB, .has_no_inode_numbers = true};

/* In a file, mkfs.exfat lays out sectors of this size, and Linux mounts none below the disk's. */
long linux_sector_choice = LINUX_SECTOR_512;

static const struct sundew_commands commands = {.mkfs = "mkfs.exfat {mkfs} {image}",
                                                .fsck = "fsck.exfat -n {image}",
                                                .repair = "fsck.exfat -y {image}",
                                                .repaired_status = 1,
                                                .package = "exfatprogs"};

const struct sundew_port sundew_port = {LINUX_PORT("fsck", &commands), LINUX_NEVER_COMMITS,
                                        .passed_over = LINUX_PLUMBING "|__exfat_fs_error"};
