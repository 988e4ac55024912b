/* What the port of a flash file system imports from the kernel. As entry.h, it includes nothing. */
#ifndef LINUX_FLASH_H
#define LINUX_FLASH_H

struct linux_flash {
    unsigned long size;
    unsigned int erase_size;
    unsigned int write_size;
    unsigned int buffer_size; /* The most bytes that NOR programs at once. */
    unsigned int spare_size;  /* Only NAND has a spare area. */

    /* On NAND: the first page of each block holds no data, and lends its spare area to the second.
     * That can then be programmed apart from the data, though no page is programmed twice. */
    _Bool has_marker_page;
};

/* Registers the chip as mtd0, without touching it. */
int linux_add_flash(const struct linux_flash *flash);

/* For mkfs, which never crashes: until the next boot, a block that has not been programmed needs
 * no erase. Each would cost every workload the time to model it. */
void linux_flash_is_new(void);

/* Attaches mtd0 as ubi0. UBI formats a chip that is erased. */
int linux_attach_ubi(void);
int linux_detach_ubi(void);

/* Makes ubi0_0, of all the room that there is. */
int linux_make_ubi_volume(void);

#endif
