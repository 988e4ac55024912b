/* bench/guest/init.c: the first process of a user-mode Linux. It gives the ext4 on /dev/ubda a
 * small tree, and then mounts, reads and unmounts it as often as the boot parameter `rounds` says.
 */
#include <fcntl.h>
#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <unistd.h>

static char data[32768];

static int read_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)place;
    if (type != FTW_F)
        return 0;
    int file = open(path, O_RDONLY);
    ssize_t size = read(file, data, sizeof data);
    return close(file) != 0 || size < 0;
}

static bool mount_disk(void)
{
    return mount("/dev/ubda", "/mnt", "ext4", MS_NOATIME, "") == 0;
}

static bool make_tree(void)
{
    if (!mount_disk() || mkdir("/mnt/A", 0755) != 0)
        return false;
    int file = creat("/mnt/A/foo", 0644);
    return write(file, data, sizeof data) == sizeof data && close(file) == 0 && umount("/mnt") == 0;
}

int main(void)
{
    const char *rounds = getenv("rounds");
    mount("dev", "/dev", "devtmpfs", 0, ""); /* The kernel may have done so. */
    bool is_sound = rounds && make_tree();
    for (long left = is_sound ? strtol(rounds, NULL, 10) : 0; is_sound && left > 0; left--)
        is_sound =
            mount_disk() && nftw("/mnt", read_entry, 8, FTW_PHYS) == 0 && umount("/mnt") == 0;
    puts(is_sound ? "the guest is done" : "the guest has failed");
    fflush(stdout);
    return reboot(RB_POWER_OFF);
}
