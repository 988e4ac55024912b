/* The port's options, and what it does between the workload's calls: boot, mount and wait. */
#include "port/linux.h"
#include "port/syscalls.h"

#include <string.h>
#include <sys/mount.h>

enum {
    ROOM_FOR_A_FILE = 16384, /* An inode, at the sparsest that a mkfs lays them out. */
    LEVEL_INFO = 6
};

static char mkfs_arguments[1024];
static long size_in_mib;
static long completion = LINUX_FLUSHES_FIRST;
static long has_slow_data;

struct linux_settings linux_settings = {.log_level = LEVEL_INFO, .watches_slabs = 1};

const struct sundew_text_option linux_text_options[] = {
    {"mkfs", "Further arguments of the file system's mkfs.", mkfs_arguments, sizeof mkfs_arguments},
    LINUX_MOUNT_OPTION,
    {0}};

const struct sundew_option linux_options[] = {
#ifndef LINUX_MACHINE_PM
    {"sector", "The bytes that the disk writes atomically.", &linux_sector_choice,
     "512|1024|2048|4096"},
#endif
    {"size", "Of the disk, in MiB. 0 is about the least that suits the file system.", &size_in_mib,
     NULL, 0, 65536},
#ifndef LINUX_MACHINE_PM
    {"completion", "The order in which the disk serves what is submitted.", &completion,
     "flushes-first|newest-first|at-once", .fuzzed = "flushes-first|newest-first|at-once"},
    {"slow-data", "File data stays in flight after its call, so that a commit can overtake it.",
     &has_slow_data, "off|on"},
#endif
    LINUX_KERNEL_OPTIONS,
    {0}};

static bool has_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (; *text; text += strspn(text, ", ")) {
        size_t found = strcspn(text, ", ");
        if (found == length && strncmp(text, word, length) == 0)
            return true;
        text += found;
    }
    return false;
}

bool linux_is_made_with(const char *word)
{
    return has_word(mkfs_arguments, word);
}

bool linux_is_mounted_with(const char *word)
{
    return has_word(linux_settings.mount, word);
}

static uint32_t sector_size(void)
{
#ifdef LINUX_MACHINE_PM
    return 512;
#else
    return 512U << linux_sector_choice;
#endif
}

int linux_configure(struct sundew_config *config)
{
    /* A program's data may lie on the disk twice, as after an overwrite that copies. */
    uint64_t needed = 2 * config->needed_bytes + config->needed_files * ROOM_FOR_A_FILE;
    config->sector_size = sector_size();
    config->assumptions = LINUX_ASSUMPTIONS;
    config->device_size = linux_traits.size + needed / LINUX_MIB * LINUX_MIB;
    if (size_in_mib)
        config->device_size = (uint64_t)size_in_mib * LINUX_MIB;
    if (linux_traits.configure)
        linux_traits.configure(config);
    return 0;
}

int linux_start_with(int (*add_device)(size_t size), size_t device_size)
{
    linux_enter();
    linux_boot();
    sys_umask(0);
    int result = add_device(device_size);
#ifdef LINUX_HAS_MAPPINGS
    if (result == 0)
        result = KERNEL(linux_add_address_space());
#endif
    if (result == 0)
        result = KERNEL(sys_mkdir("/mnt", 0755));
    /* What the boot has left to do would otherwise be done again in every recovery. */
    if (result == 0)
        result = KERNEL(linux_sleep(10));
    linux_watch_log((int)linux_settings.log_level, linux_traits.error_words);
    linux_excuse_errors(linux_traits.harmless_errors);
    if (linux_settings.watches_slabs)
        linux_watch_slabs();
    return result;
}

static int add_disk(size_t size)
{
    const struct linux_disk disk = {.path = "/disk",
                                    .size = size,
                                    .sector_size = sector_size(),
                                    .completion = (enum linux_completion)completion,
                                    .has_slow_data = has_slow_data};
#ifdef LINUX_MACHINE_PM
    return KERNEL(linux_add_pmem(&disk));
#else
    return KERNEL(linux_add_disk(&disk));
#endif
}

int linux_start(size_t device_size)
{
    return linux_start_with(add_disk, device_size);
}

int linux_mount(void *device, size_t size)
{
    (void)device;
    (void)size;
#ifdef LINUX_MACHINE_PM
    linux_place_pmem(device);
#endif
    return linux_mount_from("/disk");
}

int linux_mount_from(const char *source)
{
    /* Otherwise looking at the tree would change it. */
    int result = KERNEL(sys_mount(source, "/mnt", LINUX_TYPE, MS_NOATIME, linux_settings.mount));
    /* The working directory stays outside, as the way back. */
    if (result == 0)
        result = KERNEL(sys_chroot("/mnt"));
    linux_watch_root(result == 0);
    return result;
}

int linux_unmount(void)
{
    linux_watch_root(false);
    int result = KERNEL(sys_chroot("."));
    return result ? result : KERNEL(sys_umount("/mnt", 0));
}

int linux_background(unsigned action)
{
    return action == 0 ? KERNEL(linux_flush()) : KERNEL(linux_sleep(linux_traits.commit_seconds));
}
