#include "port/flash/flash.h"
#include "port/syscalls.h"

/* Each layer reports a torn page or node where it meets it, and leaves it to its caller to judge.
 * Error 74 is EBADMSG. */
static const char *const harmless_errors[] = {"(ECC error) while reading", "failed, error -74",
                                              ": bad node", ": garbage", NULL};

static void configure(struct sundew_config *config)
{
    config->assumptions = LINUX_FLASH_ASSUMPTIONS
        "|a logged ECC error, bad node or garbage is no finding by itself, even without a crash";
}

const struct linux_traits linux_traits = {.size = LINUX_MIB,
                                          .commit_seconds = 6,
                                          .harmless_errors = harmless_errors,
                                          .configure = configure};

const struct linux_flash_traits linux_flash_traits = {.least_blocks = 32,
                                                      .least_erase_size = 16384};

static int mount(void *device, size_t size)
{
    (void)device;
    (void)size;
    int error = KERNEL(linux_attach_ubi());
    return error ? error : linux_mount_from("ubi0_0");
}

static int unmount(void)
{
    int error = linux_unmount();
    return error ? error : KERNEL(linux_detach_ubi());
}

static int mkfs(void *device, size_t size)
{
    (void)device;
    (void)size;
    linux_flash_is_new();
    int error = KERNEL(linux_attach_ubi());
    if (error == 0)
        error = KERNEL(linux_make_ubi_volume());
    if (error == 0)
        error = linux_mount_from("ubi0_0");
    if (error == 0)
        error = linux_flash_settle();
    return error ? error : unmount();
}

static const struct sundew_variant variants[] = {
    {"no-compression", "Data is stored as it is", {"mount=compr=none"}},
    {"zlib", "Another compressor", {"mount=compr=zlib"}},
    {"bulk-read", "Adjacent nodes are read together", {"mount=bulk_read"}},
    {"sync", "Every call flushes the write buffers", {"mount=sync"}},
    LINUX_LARGE_PAGES,
    {0}};

SUNDEW_CHECKSUM(crc32_le);

const struct sundew_port sundew_port = {
    LINUX_FLASH_PORT("fsync"),
    LINUX_COMMITS,
    LINUX_UNIX_CALLS,
    LINUX_XATTR_CALLS,
    .rename_exchange = linux_rename_exchange,
    .mkfs = mkfs,
    .mount = mount,
    .unmount = unmount,
    .background = linux_background,
    .variants = variants,
    .passed_over = LINUX_FLASH_PLUMBING
    "|ubifs_leb_*|ubifs_wbuf_*_nolock|write_head|ubifs_write_node*|ubifs_err"};
