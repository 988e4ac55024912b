/* fsimpl/pmfs/design.h: where PMFS and WineFS differ. Each defines all of this under ports/. */
#ifndef FSIMPL_PMFS_DESIGN_H
#define FSIMPL_PMFS_DESIGN_H

#include "pmfs.h"

struct design {
    uint16_t magic;
    unsigned cpus; /* Each has a journal. */
    uint64_t root_number;
    bool append_only_directories; /* Names go at the end, and removed records are never merged. */
    int64_t (*write)(struct vfs_inode *cached, const void *data, size_t size, uint64_t offset);
};

extern const struct design design;

/* ---- blocks.c: the allocator, which lives in volatile memory ---- */

void blocks_format(void);
void blocks_mount(void);
void blocks_unmount(void);

/* A run of at most `wanted` blocks, which is empty only if the device is full. */
struct range blocks_take(uint32_t wanted);
void blocks_release(struct range range);
uint32_t blocks_available(void);

static inline void blocks_release_all(const struct range_set *blocks)
{
    for (uint32_t i = 0; i < blocks->count; i++)
        blocks_release(blocks->items[i]);
}

/* ---- table.c: where inodes live ---- */

typedef void inode_visitor(uint64_t number, const struct inode *inode, void *context);

void table_format(void);
void table_mount(void);

/* NULL if no slot has this number. */
struct inode *table_find(uint64_t number);

/* Takes a free slot, first growing the table if need be. Not within a transaction. */
int table_pick(uint64_t *number);

/* Gives back a slot that is durably free. Not within a transaction. */
void table_release(uint64_t number);

/* Visits every inode that is not free. No call may be in progress, here or in table_scan. */
void table_each(inode_visitor *visit, void *context);

/* Counts the table's own blocks, and marks them unless `bitmap` is NULL. */
uint64_t table_scan(uint64_t *bitmap);

#endif
