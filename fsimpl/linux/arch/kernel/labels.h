/* Says what a write to the disk holds, while a finding is explained.
 *
 * It goes by the page's owner and by the formats on disk, which outlast the kernel's private
 * structures. It takes no lock and changes nothing. Where it is not sure, it gives no label. */
#ifndef LINUX_LABELS_H
#define LINUX_LABELS_H

#include <linux/types.h>

struct block_device;
struct inode;

/* The part of a write that lies in one page. */
struct written {
    struct block_device *disk;
    unsigned long offset;
    const u8 *data;
    unsigned int size;
    struct inode *owner;  /* Of the page, or NULL. The disk's own cache has a block device's. */
    unsigned long origin; /* Where the bytes lie in that. */
};

void label_write(struct block_device *disk, unsigned long offset, const void *data,
                 unsigned int size);

/* Each labels the write if it knows it for its own. */
bool label_ext(const struct written *written);
bool label_f2fs(const struct written *written);
bool label_btrfs(const struct written *written);

/* Labels `size` bytes from byte `start` of the write. `type` names a structure, or is NULL. */
__printf(5, 6) void label_part(const struct written *written, unsigned int start, unsigned int size,
                               const char *type, const char *format, ...);
#define label_all(written, type, ...) label_part(written, 0, (written)->size, type, __VA_ARGS__)

/* The disk's bytes there, up to the end of their page, if its cache has them. Otherwise NULL. */
const u8 *cached_bytes(struct block_device *disk, unsigned long offset);

/* A little-endian number. */
u64 number_at(const u8 *bytes, unsigned int offset, unsigned int size);

#endif
