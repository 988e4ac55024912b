/* A file system that Sundew knows nothing of. It is taken to have a journal, POSIX's calls, and
 * tools with the usual names. */
#include "port/linux.h"

const struct linux_traits linux_traits = {.size = 512 * LINUX_MIB, .commit_seconds = 64};

long linux_sector_choice = LINUX_SECTOR_4096;

static const struct sundew_commands commands = {.mkfs = "mkfs." LINUX_TYPE " {mkfs} {image}",
                                                .fsck = "fsck." LINUX_TYPE " -n {image}",
                                                .repair = "fsck." LINUX_TYPE " -y {image}",
                                                .repaired_status = 1};

const struct sundew_port sundew_port = {LINUX_PORT("fsync", &commands), LINUX_COMMITS,
                                        LINUX_UNIX_CALLS};
