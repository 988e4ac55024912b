/* sundew/device.h: block and flash devices.
 *
 * A port whose config.models names "block" or "flash" gets no device memory: mkfs and mount receive
 * NULL and the size. Offsets and sizes are in bytes. A call that is misaligned or leaves the device
 * is a finding. No call fails, and a read always returns the newest data. */
#ifndef SUNDEW_DEVICE_H
#define SUNDEW_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What offsets and sizes must be multiples of. On a block device all three are the sector size. */
struct sundew_geometry {
    bool is_flash;
    uint32_t read_size;
    uint32_t write_size;
    uint32_t erase_size;
};

struct sundew_geometry sundew_geometry(void);

/* Like memcpy, it inspects nothing, so torn data costs nothing until the port looks at it. */
void sundew_read(uint64_t offset, void *buffer, size_t size);

/* Block: until the next barrier, each sector of each write may be lost, whatever becomes of others.
 * Flash: programs bytes, which must be erased. It is durable on return, but a crash may interrupt
 * it with any of its bits changed. */
void sundew_write(uint64_t offset, const void *data, size_t size);

/* Forced unit access: this write is durable on return, though it may tear and orders no other. */
void sundew_write_fua(uint64_t offset, const void *data, size_t size);

/* Block: a cache flush, after which every earlier write is durable. Flash: does nothing. */
void sundew_barrier(void);

/* Flash: sets the bytes to 0xff, or to anything if a crash interrupts it. Block: does nothing. */
void sundew_erase(uint64_t offset, size_t size);

/* Names a range of the device in counterexamples. */
void sundew_label_range(uint64_t offset, size_t size, const char *name);

#ifdef __cplusplus
}
#endif

#endif
