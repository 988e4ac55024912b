/* The options and the boot of a port on flash. The chip is as the options device.* make it. */
#include "port/flash/flash.h"
#include "port/syscalls.h"

#include <sundew/device.h>
#include <sundew/runtime.h>

#include <inttypes.h>

enum {
    ROOM_FOR_A_FILE = 2048
};

static long buffer_size = 256; /* As the default of device.page_size. */

long linux_sector_choice; /* machine.c names it, though no disk is made. */

const struct sundew_option linux_flash_options[] = {
    {"write-buffer", "The most bytes that NOR programs at once, as the kernel is told.",
     &buffer_size, NULL, 1, 4096},
    LINUX_KERNEL_OPTIONS,
    {0}};
const struct sundew_text_option linux_flash_text_options[] = {LINUX_MOUNT_OPTION, {0}};

int linux_flash_configure(struct sundew_config *config)
{
    /* Nothing is overwritten in place, and collecting garbage takes room too. */
    uint64_t needed = 3 * config->needed_bytes + config->needed_files * ROOM_FOR_A_FILE;
    config->device_size = linux_traits.size + needed / LINUX_MIB * LINUX_MIB;
    config->assumptions = LINUX_FLASH_ASSUMPTIONS;
    if (linux_traits.configure)
        linux_traits.configure(config);
    return 0;
}

static bool is_power_of_two(uint32_t number)
{
    return (number & (number - 1)) == 0;
}

/* The kernel would refuse most of these too, but with little to say why. */
static void check_chip(const struct linux_flash *chip)
{
    const struct linux_flash_traits *traits = &linux_flash_traits;
    if (sundew_geometry().read_size != 1)
        sundew_error("MTD reads single bytes, so device.read_size must be 1");
    if (!is_power_of_two(chip->write_size) || !is_power_of_two(chip->buffer_size))
        sundew_error("device.program_size and write-buffer must be powers of two");
    if (chip->erase_size < traits->least_erase_size)
        sundew_error(LINUX_TYPE " needs a device.erase_size of at least %u",
                     traits->least_erase_size);
    if (chip->size / chip->erase_size < traits->least_blocks)
        sundew_error(LINUX_TYPE " needs %u erase blocks, so device.size must be at least %" PRIu64,
                     traits->least_blocks, (uint64_t)traits->least_blocks * chip->erase_size);
}

static int add_chip(size_t size)
{
    const struct linux_flash chip = {.size = size,
                                     .erase_size = sundew_geometry().erase_size,
                                     .write_size = sundew_geometry().write_size,
                                     .buffer_size = (unsigned)buffer_size,
                                     .spare_size = sundew_spare_size(),
                                     .has_marker_page = linux_flash_traits.needs_marker_page};
    check_chip(&chip);
    return KERNEL(linux_add_flash(&chip));
}

int linux_flash_start(size_t device_size)
{
    return linux_start_with(add_chip, device_size);
}

int linux_flash_settle(void)
{
    return KERNEL(linux_sleep(linux_traits.commit_seconds));
}
