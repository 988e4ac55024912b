#include "port/linux.h"

/* Its log is forced every 30 seconds, and is covered once it has been idle twice. */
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

const struct sundew_port sundew_port = {LINUX_PORT("fsync", &commands), LINUX_COMMITS,
                                        LINUX_ALL_CALLS, .mkfs = mount_once,
                                        .passed_over = LINUX_PLUMBING};
