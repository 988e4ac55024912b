/* fsimpl/pmfs/persist.h: the stores that change the device without the journal. */
#ifndef FSIMPL_PMFS_PERSIST_H
#define FSIMPL_PMFS_PERSIST_H

#include "format.h"

#include <string.h>
#include <sundew/pm.h>

/* A value for inode.times, which changes ctime and mtime in one atomic store. */
static inline uint64_t both_times(uint32_t time)
{
    return (uint64_t)time << 32 | time;
}

SUNDEW_HELPER void store_size_and_times(struct inode *inode, uint64_t size, uint32_t time)
{
    sundew_store16(&inode->size, size, both_times(time));
}

SUNDEW_HELPER void store_height_and_root(struct inode *inode, unsigned height, uint64_t root)
{
    size_t height_shift = 8 * offsetof(struct inode, height);
    uint64_t first_word = (uint64_t)inode->flags << 32 | height << height_shift;
    sundew_store16(inode, first_word, root);
}

SUNDEW_HELPER void flush_core(const struct inode *inode)
{
    sundew_flush(inode, INODE_CORE);
}

/* The kernel's cache-bypassing copy. Only aligned 8- and 4-byte pieces can bypass the cache. Up to
 * 7 bytes at either edge are cached stores, which the closing fence does not make durable. */
SUNDEW_HELPER void copy_around_cache(char *to, const char *from, size_t size)
{
    size_t head = size >= 8 ? -(uintptr_t)to % 8 : 0;
    size_t body = (size - head) / 8 * 8;
    if (size - head - body >= 4 && (uintptr_t)(to + head) % 4 == 0)
        body += 4;
    size_t tail = size - head - body;

    if (head)
        memcpy(to, from, head);
    if (body)
        sundew_copy_nt(to + head, from + head, body);
    if (tail)
        memcpy(to + head + body, from + head + body, tail);
    sundew_fence();
}

#endif
