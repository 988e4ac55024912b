/* What the port of a file system on raw flash is made of, besides port/linux.h. */
#ifndef LINUX_PORT_FLASH_H
#define LINUX_PORT_FLASH_H

#include "arch/kernel/flash.h"
#include "port/linux.h"

#define LINUX_FLASH_ASSUMPTIONS LINUX_TASKS "|each call stamps its files with a later second"

/* Each such file system defines this too. */
struct linux_flash_traits {
    unsigned least_blocks;
    unsigned least_erase_size;
    bool needs_marker_page; /* See struct linux_flash. */
};

extern const struct linux_flash_traits linux_flash_traits;

extern const struct sundew_option linux_flash_options[];
extern const struct sundew_text_option linux_flash_text_options[];

int linux_flash_configure(struct sundew_config *config);
int linux_flash_start(size_t device_size);

/* Waits until the write buffers' timers have fired, and the kernel's threads are idle. */
int linux_flash_settle(void);

/* What stacks leave out of every such port. */
#define LINUX_FLASH_PLUMBING "read_chip|write_chip|erase_blocks|mtd_*"

/* clang-format off */
#define LINUX_LARGE_PAGES                                                                          \
    {"large-pages", "Pages of 2 KiB",                                                              \
     {"device.program_size=2048", "device.erase_size=32768", "device.size=2097152"}}
/* clang-format on */

/* The chip comes erased, and each of these file systems formats such a one itself. */
#define LINUX_FLASH_PORT(its_contract)                                                             \
    LINUX_COMMON,                                                                                  \
        .config = {.contract = (its_contract),                                                     \
                   .models = "nand nor nor-ecc",                                                   \
                   .blank = 0xff,                                                                  \
                   .erase_size = 16384,                                                            \
                   .device_options = "page_size=256",                                              \
                   .skips_library = true,                                                          \
                   .reports_errors_once = true,                                                    \
                   .is_single_threaded = true},                                                    \
        .options = linux_flash_options, .text_options = linux_flash_text_options,                  \
        .configure = linux_flash_configure, .boot = linux_flash_start

#endif
