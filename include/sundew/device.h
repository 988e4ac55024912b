/* sundew/device.h: block and flash devices.
 *
 * A port whose config.models names "block", "flash", "nor", "nor-ecc" or "nand" gets no device
 * memory: mkfs and mount receive NULL and the size. Offsets and sizes are in bytes. A call that is
 * misaligned or leaves the device is a finding.
 *
 * Calls return 0 or a negated errno value. -EIO is an error that --faults or a `fail` line has
 * injected, or a NAND block that has gone bad. -EBADMSG is a read that ECC cannot correct. */
#ifndef SUNDEW_DEVICE_H
#define SUNDEW_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What offsets and sizes must be multiples of. On a block device all three are the sector size. On
 * NAND, write_size is the page without its spare area. Options such as device.erase_size change
 * them, so a port that asks here runs on any geometry. */
struct sundew_geometry {
    bool is_flash;
    uint32_t read_size;
    uint32_t write_size;
    uint32_t erase_size;
};

struct sundew_geometry sundew_geometry(void);

/* What mkfs and mount receive. */
uint64_t sundew_device_size(void);

/* Like memcpy, it inspects nothing, so torn data costs nothing until the port looks at it. With
 * -EBADMSG the buffer holds the uncorrected bytes, and with -EIO junk. */
int sundew_read(uint64_t offset, void *buffer, size_t size);

/* Block: until the next barrier, each sector of each write may be lost, whatever becomes of others.
 * Flash: programs bytes, which must be erased, except that "nor" may clear more bits. It is durable
 * on return, but a crash may interrupt it with any of its bits changed. */
int sundew_write(uint64_t offset, const void *data, size_t size);

/* Forced unit access: this write is durable on return, though it may tear and orders no other. */
int sundew_write_fua(uint64_t offset, const void *data, size_t size);

/* Block: a cache flush, after which every earlier write is durable. Flash: does nothing. */
int sundew_barrier(void);

/* Flash: sets the bytes to 0xff, or to anything if a crash interrupts it. Block: does nothing. */
int sundew_erase(uint64_t offset, size_t size);

/* ---- NAND. On other devices the spare size is 0, and no block is bad. ---- */

/* The bytes beside each page that are free for the port. Neither ECC nor the bad-block mark takes
 * any of them. */
uint32_t sundew_spare_size(void);

/* Programs one page, and with it the first bytes of its spare area. */
int sundew_write_page(uint64_t offset, const void *data, const void *spare, size_t spare_size);

/* Reads the first bytes of the spare area of the page that begins at `offset`. */
int sundew_read_spare(uint64_t offset, void *buffer, size_t size);

/* Of the block that begins at `offset`: whether the factory or the port has marked it. To program
 * or erase such a block is a finding. On other devices, marking returns -EOPNOTSUPP. */
bool sundew_is_bad(uint64_t offset);
int sundew_mark_bad(uint64_t offset);

/* Names a range of the device in counterexamples. */
void sundew_label_range(uint64_t offset, size_t size, const char *name);

/* The same, for a range that begins with a `struct TYPE`, so that a write names the fields that it
 * changes. An array of them may fill the range. `name` is put before each field's. */
void sundew_label_struct(uint64_t offset, size_t size, const char *name, const char *type);

/* Nonzero only while a finding is explained, so that labels that take work need not slow the
 * search. Nothing but labels may depend on it. */
int sundew_wants_labels(void);

#ifdef __cplusplus
}
#endif

#endif
