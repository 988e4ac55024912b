#include "port/flash/flash.h"

static void configure(struct sundew_config *config)
{
    config->name_max = 254;
}

const struct linux_traits linux_traits = {.size = LINUX_MIB / 2,
                                          .commit_seconds = 6,
                                          .has_extra_root_link = true,
                                          .configure = configure};

/* On NAND it marks a block as clean in the first page's spare area, and programs that page later.
 */
const struct linux_flash_traits linux_flash_traits = {
    .least_blocks = 8, .least_erase_size = 8192, .needs_marker_page = true};

static int mount(void *device, size_t size)
{
    (void)device;
    (void)size;
    return linux_mount_from("mtd0");
}

/* The garbage collector erases and marks each block, as flash_erase --jffs2 would. */
static int mkfs(void *device, size_t size)
{
    linux_flash_is_new();
    int error = mount(device, size);
    if (error == 0)
        error = linux_flash_settle();
    return error ? error : linux_unmount();
}

/* It keeps no dirty pages, so there is nothing to write back. */
static int commit(unsigned action)
{
    (void)action;
    return linux_flash_settle();
}

static const struct sundew_variant variants[] = {
    {"no-compression", "Data is stored as it is", {"mount=compr=none"}}, LINUX_LARGE_PAGES, {0}};

SUNDEW_CHECKSUM(crc32_le);

const struct sundew_port sundew_port = {LINUX_FLASH_PORT("fsync"),
                                        LINUX_UNIX_CALLS,
                                        LINUX_XATTR_CALLS,
                                        .mkfs = mkfs,
                                        .mount = mount,
                                        .unmount = linux_unmount,
                                        .background_names = "commit",
                                        .background = commit,
                                        .variants = variants,
                                        .passed_over = LINUX_FLASH_PLUMBING
                                        "|jffs2_flash_*write*|__jffs2_flush_wbuf"};
