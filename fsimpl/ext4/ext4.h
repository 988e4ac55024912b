/* fsimpl/ext4/ext4.h: what the parts of the port share, from the bottom up.
 *
 * E1  Metadata changes in memory, and reaches its home only by way of the journal.
 * E2  A transaction commits only between steps, each of which leaves the metadata consistent.
 * E3  A barrier parts a commit record from its copies, and from all file data written before it.
 * E4  Under data=ordered, a block's first contents are written before the pointer to it commits.
 * E5  A freed block is not reused before that commits, and its copies are never replayed after.
 * E6  No written block lies wholly past disksize, and a file never grows over stale bytes.
 *
 * Locks, after the VFS's and in this order:
 *
 * LK1  A handle. Metadata changes only under one, and a commit waits until none is open.
 * LK2  One inode's data_sem. A commit takes it too, so its holder never waits for the journal.
 * LK3  The lock of the free blocks, or that of the inode lists.
 * LK4  The lock of the running transaction, of a bucket of buffers, or of the inodes with pages. */
#ifndef FSIMPL_EXT4_EXT4_H
#define FSIMPL_EXT4_EXT4_H

#include "format.h"
#include "switches.h"

#include <sundew/device.h>
#include <sundew/runtime.h>
#include <sundew/sync.h>
#include <sundew/vfs.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define DIVIDE_UP(a, b) (((a) + (b)-1) / (b))
#define BYTES(blocks) ((uint64_t)BLOCK_SIZE * (blocks))

/* ---- super.c: the regions of the device, mkfs and mount ---- */

struct layout {
    /* The first block of each region. */
    uint32_t journal;
    uint32_t records;
    uint32_t copies;
    uint32_t bitmap;
    uint32_t table;
    uint32_t data;
    uint32_t end;

    uint32_t inode_count;
};

extern struct layout layout;

struct layout layout_for(uint64_t device_size);
int super_mkfs(void *device, size_t size);
int super_mount(void *device, size_t size);
int super_unmount(void);
int super_space(struct sundew_space *result);

const struct superblock *super_read(void);
struct superblock *super_change(void); /* Adds it to the running transaction. */

/* ---- buffers.c: the newest contents of journalled blocks ---- */

struct buffer {
    uint32_t block;
    uint32_t position;  /* In the running transaction, from 1; 0 if unchanged. */
    uint32_t logged_in; /* The last transaction that committed a copy. */
    bool holds_file_data;
    struct buffer *next;
    _Alignas(8) uint8_t bytes[BLOCK_SIZE];
};

void buffers_start(void);
struct buffer *buffer_find(uint32_t block); /* NULL unless it is cached. */
struct buffer *buffer_read(uint32_t block);
struct buffer *buffer_zeroed(uint32_t block);

/* False unless it is cached. Without a handle, this is the only safe way to read file data. */
bool buffer_copy(uint32_t block, size_t start, size_t size, void *destination);

void buffer_drop(struct buffer *buffer);
void buffers_drop_file_data(void); /* Only right after a checkpoint. */

/* ---- replay.c: from the journal to the blocks' homes ---- */

size_t descriptor_size(uint32_t blocks);

/* Brings every committed block home and empties the journal. Returns the next sequence number. */
uint32_t replay(void);

/* ---- journal.c: the running transaction, its handles and the commit thread ---- */

void journal_recover(void);
void journal_destroy(void); /* Makes everything durable at home. No other call is running. */

/* A handle spans one step (E2): a change to a few blocks. Starting may wait for a commit. */
void journal_start(void);
void journal_stop(void);

bool journal_is_running(uint32_t sequence); /* It has yet to commit. */

/* These need a handle. */
uint32_t journal_sequence(void); /* Of the running transaction. */
void journal_dirty(struct buffer *buffer);
void journal_forget(uint32_t block); /* It is being freed. */

/* These wait for the commit thread, so the caller has no handle. The first two return whether the
 * commit also served as a barrier for all that was written before the call. */
bool journal_commit(void);
bool journal_complete(uint32_t sequence); /* Commits only if that transaction is still running. */
void journal_checkpoint(void);            /* Commits first. */

/* ---- blocks.c: free space ---- */

struct inode;

/* Reserves `count` blocks and starts a handle, or returns -ENOSPC. A reservation is the promise of
 * a block, without saying which. Each is used up by an allocation, or given back. */
int blocks_start(uint32_t count);
uint32_t block_allocate(struct inode *owner, const char *label);
void blocks_unreserve(uint32_t count);
uint32_t blocks_unreserved(void);

void block_free(struct inode *owner, uint32_t block);
void blocks_committed(void);

/* ---- inode.c: the inode table and the orphan list ---- */

struct page;

struct inode {
    struct sundew_stat *stat; /* The VFS's, with the visible size. */
    struct buffer *buffer;
    struct disk_inode *disk; /* Within the buffer. */

    /* Writeback runs without the VFS's lock. So this one guards the pages and the transaction
     * numbers, and a file's map and both its sizes. A directory's need only the VFS's. */
    struct rw_semaphore data_sem;

    uint32_t changed_in;      /* The transaction that fsync needs. */
    uint32_t data_changed_in; /* The one that fdatasync needs. */
    bool flush_on_release;    /* auto_da_alloc: it was truncated to nothing. */
    bool tail_may_be_stale;   /* A crash may have left bytes past the end in its last block. */

    struct page **pages; /* In the order of their indices. */
    uint32_t page_count;
    uint32_t page_capacity;
    bool has_ordered_pages;

    /* Under the lock of the inodes with pages. It is among them while it has pages or visitors. */
    bool has_pages;
    uint32_t visitors;
    struct inode *older;
    struct inode *newer;
};

static inline struct inode *inode_of(const struct vfs_inode *node)
{
    return node->private_data;
}

int inode_load(struct vfs_inode *node);
bool inode_create(struct vfs_inode *node); /* False if none is free. */
void inode_evict(struct vfs_inode *node);
int inode_chmod(struct vfs_inode *node, uint32_t mode);

uint32_t inodes_free(void);

/* Sets ctime, and journals it with the mode and the links in `stat`, none of which fdatasync need
 * commit. Takes data_sem itself. */
void inode_store_attributes(struct inode *inode);

void inode_dirty(struct inode *inode); /* Journals the disk inode. */
void inode_touch(struct inode *inode); /* Sets both times, which fdatasync need not commit. */
void inode_raise_disksize(struct inode *inode, uint64_t size);

void orphan_add(struct inode *inode);
int orphans_recover(void);

/* ---- map.c: from a file's block index to a pointer ---- */

static inline bool is_written(uint32_t pointer)
{
    return pointer != 0 && !(pointer & UNWRITTEN);
}

uint32_t map_get(struct inode *inode, uint32_t index);
uint32_t map_cost(struct inode *inode, uint32_t index); /* The blocks that map_set would take. */
void map_set(struct inode *inode, uint32_t index, uint32_t pointer);
void map_truncate(struct inode *inode, uint32_t first); /* Frees from this index on. */

/* ---- pages.c: file data that has yet to reach the device ---- */

enum page_state {
    PAGE_DIRTY,
    PAGE_STARTED, /* It has a block, and its write is on the way to the device. */
    PAGE_CLEAN,
};

struct page {
    uint32_t index;
    enum page_state state;
    bool delayed; /* It has a reservation in place of a block. */
    bool ordered; /* The running transaction must not commit before it is written. */
    uint8_t bytes[BLOCK_SIZE];
};

struct page *page_find(const struct inode *inode, uint32_t index);
struct page *page_from(const struct inode *inode, uint32_t index); /* The first from there on. */
struct page *page_add(struct inode *inode, uint32_t index);        /* Its bytes are undefined. */
void pages_drop_from(struct inode *inode, uint32_t first);
void pages_drop_clean(struct inode *inode);

/* The caller of these holds no data_sem. */
void pages_visit_inodes(void (*visit)(struct inode *inode)); /* Those with pages, oldest first. */
void pages_evict(struct inode *inode); /* Drops them all, and waits until no visitor is left. */
bool pages_over_limit(void);

/* ---- writeback.c: from pages to the device, and the calls that wait for it ---- */

void page_order(struct inode *inode, struct page *page);
void page_write(struct inode *inode, struct page *page);

/* These take data_sem themselves. */
void writeback_ordered(void);
void writeback_start(struct inode *inode);
void writeback_start_all(void);
void writeback_finish_all(void);

int writeback_range(struct vfs_inode *node, uint64_t offset, uint64_t length, unsigned stages);
int writeback_sync_range(struct vfs_inode *node, uint64_t offset, uint64_t length, bool data_only);
int writeback_fsync(struct vfs_inode *node, bool data_only);
int writeback_sync(void);

/* ---- file.c: contents and size ---- */

int64_t file_read(struct vfs_inode *node, void *buffer, size_t size, uint64_t offset);
int64_t file_write(struct vfs_inode *node, const void *data, size_t size, uint64_t offset);
int64_t file_remap(struct vfs_inode *node, const void *data, size_t size, uint64_t offset);
int file_truncate(struct vfs_inode *node, uint64_t size);
int file_fallocate(struct vfs_inode *node, uint64_t offset, uint64_t length, bool keep_size);
void file_release(struct vfs_inode *node, unsigned flags);

/* ---- directory.c: entries ---- */

/* Where a new entry fits, and how many blocks it takes to put it there. */
struct place {
    uint32_t index;
    uint32_t slot;
    uint32_t cost;
};

int directory_lookup(struct vfs_inode *node, struct vfs_name name, uint64_t *number);
int directory_list(struct vfs_inode *node, sundew_emit *emit, void *context);
bool directory_is_empty(struct vfs_inode *node);

void directory_grow(struct inode *directory);
struct place directory_find_room(const struct vfs_entry *entry);
void directory_add(const struct vfs_entry *entry, struct place place, uint64_t number);
void directory_replace(const struct vfs_entry *entry, uint64_t number);
void directory_remove(const struct vfs_entry *entry);

/* ---- names.c: the calls that change the name space ---- */

int names_create(const struct vfs_entry *entry, const char *target);
int names_link(const struct vfs_entry *entry);
int names_remove(const struct vfs_entry *entry);
int names_rename(const struct vfs_entry *from, const struct vfs_entry *to);

#endif
