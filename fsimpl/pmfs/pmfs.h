/* fsimpl/pmfs/pmfs.h: the code that PMFS and WineFS share, from the bottom up.
 *
 * Both update the device in place. A change that fits one atomic store is just made; a truncation
 * or deletion is first announced on a list, and finished by recovery; anything else saves the old
 * bytes in a journal, and is undone by recovery. design.h has the parts in which the two differ.
 *
 * The VFS's lock on an inode covers its core, its tree and its data, and every call is durable
 * before that lock goes. The other locks, in the order in which they are taken:
 *
 *   1. An inode table's slots.
 *   2. Room in a ring: journal_begin may wait for any open transaction to end.
 *   3. The truncate list.
 *   4. The tree of PMFS's inode table.
 *   5. One of: the allocator or one of its pools; the transaction ids; a ring, then the cleaner.
 *
 * A block or a slot is released only once nothing durable leads to it. */
#ifndef FSIMPL_PMFS_PMFS_H
#define FSIMPL_PMFS_PMFS_H

#include "format.h"
#include "persist.h"
#include "ranges.h"
#include "switches.h"

#include <errno.h>
#include <sundew/sundew.h>
#include <sundew/sync.h>
#include <sundew/vfs.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))

extern struct first_block *device;

static inline void *address_of(uint64_t pointer)
{
    return (char *)device + pointer;
}

static inline uint64_t pointer_to(const void *address)
{
    return (uint64_t)((const char *)address - (const char *)device);
}

/* How many blocks the bytes below `size` touch. */
static inline uint64_t blocks_below(uint64_t size)
{
    return (size + BLOCK_SIZE - 1) / BLOCK_SIZE;
}

/* ---- journal.c: transactions. A thread has one open at a time. ---- */

enum {
    RING_BLOCKS = RING_SLOTS * sizeof(struct log_entry) / BLOCK_SIZE
};

struct transaction {
    struct log_entry *first;
    struct log_entry *next;
    struct log_entry *last; /* Kept for the COMMIT or ABORT entry. */
    uint32_t id;
    unsigned cpu; /* Whose journal it is in. */
    uint16_t generation;
    struct range_set taken;   /* Blocks that an abort frees. */
    struct range_set retired; /* Blocks that a commit frees. */
};

void journal_format(void);
void journal_recover(void);
void journal_unmount(void);

/* Reserves room for that many undo entries, and may wait for it. */
void journal_begin(struct transaction *transaction, unsigned entries);

/* Saves the range, durably. The caller then changes it with plain stores. */
void journal_log(struct transaction *transaction, const void *address, size_t size);

/* Also completes the caller's own flushes and non-temporal stores. */
void journal_commit(struct transaction *transaction);
void journal_abort(struct transaction *transaction);

SUNDEW_HELPER void journal_log_core(struct transaction *transaction, const struct inode *inode)
{
    journal_log(transaction, inode, INODE_CORE);
}

/* ---- ring.c and cleaner.c: room in the journals ---- */

/* Sets the transaction's cpu, first and generation. The slots are its own until it finishes. */
void ring_reserve(struct transaction *transaction, uint32_t slots);
void ring_finish(const struct transaction *transaction);

/* Moves the head past finished transactions. */
void ring_clean(unsigned cpu);

/* If the numbers wrap, it empties the ring, in which no transaction may then be open. */
uint16_t ring_next_generation(unsigned cpu);

/* Has the cleaner call ring_clean soon. */
void cleaner_wake(unsigned cpu);

/* Lets it serve its requests first. No call may be in progress. */
void cleaner_stop(void);

/* ---- tree.c: from a file's block index to a block ---- */

enum allocation {
    FILL_HOLES,
    FILL_HOLES_ZEROED,
    REPLACE_ALL, /* Blocks that exist are retired; their contents are not copied. */
};

/* How many data blocks a tree of this height can hold. */
static inline uint64_t tree_capacity(unsigned height)
{
    return UINT64_C(1) << (NODE_BITS * height);
}

/* NULL for a hole. */
char *tree_find(const struct inode *inode, uint64_t index);

/* The most undo entries that allocating the blocks from first to last can take. */
unsigned tree_log_room(uint64_t first, uint64_t last);

/* The inode's core must be logged. After -ENOSPC the transaction must abort. */
int tree_allocate(struct transaction *transaction, struct inode *inode, uint64_t first,
                  uint64_t last, enum allocation allocation);

/* Cuts off the blocks from first up to end, and adds them to `cut`; none may follow them. Unlogged,
 * and the caller flushes the inode. Repeating it on any mixture of its stores gives the same tree.
 */
void tree_truncate(struct inode *inode, uint64_t first, uint64_t end, struct range_set *cut);

/* Frees a tree that nothing points to any more. Stores nothing. */
void tree_release(uint64_t root, unsigned height);

/* ---- scan.c: which blocks are in use ---- */

struct survey {
    uint64_t data_blocks;
    uint64_t nodes;
    uint64_t end; /* One past the index of the last data block. */
};

/* Walks the inode's tree, and marks its blocks unless `bitmap` is NULL. */
struct survey scan_tree(const struct inode *inode, uint64_t *bitmap);
void scan_mark(uint64_t *bitmap, uint64_t pointer);

/* Adds every block in use to an empty set. */
void scan_device(struct range_set *in_use);

/* ---- directory.c. Changes log the directory's core and stamp its times. ---- */

/* These three return -EIO if they meet a malformed record. */
int directory_find(const struct inode *directory, struct vfs_name name, struct record **result);
int directory_list(const struct inode *directory, sundew_emit *emit, void *context);
int directory_require_empty(const struct inode *directory);

bool directory_contains(const struct inode *directory, uint64_t number);

/* Writes "." and ".." into a new directory's first block, and flushes them. */
void directory_format(char *block, uint64_t self, uint64_t parent);
struct record *directory_dotdot(const struct inode *directory);

int directory_add(struct transaction *transaction, struct inode *directory, struct vfs_name name,
                  uint64_t number);
int directory_replace(struct transaction *transaction, struct inode *directory,
                      struct vfs_name name, uint64_t number);
int directory_remove(struct transaction *transaction, struct inode *directory,
                     struct vfs_name name);

/* ---- inode.c: an inode's life ---- */

static inline struct inode *inode_of(const struct vfs_inode *cached)
{
    return cached->private_data;
}

static inline enum sundew_type inode_type(const struct inode *inode)
{
    return (enum sundew_type)(inode->mode >> MODE_TYPE_SHIFT);
}

/* An unlinked inode that is still open is not free: it has a mode, and no dtime yet. */
static inline bool inode_is_free(const struct inode *inode)
{
    return inode->links == 0 && (inode->mode == 0 || inode->dtime != 0);
}

/* Stores the fields of an empty inode with one link. */
void inode_format(struct inode *inode, enum sundew_type type, uint32_t permissions);

/* Copies the attributes from the device into the VFS. */
void inode_refresh(struct vfs_inode *cached);

/* Frees an inode without links, and its blocks. It keeps its slot and its place on the list. */
void inode_delete(struct inode *inode);

int inode_load(struct vfs_inode *cached);
void inode_evict(struct vfs_inode *cached);
int inode_chmod(struct vfs_inode *cached, uint32_t permissions);

/* ---- truncate.c: work that recovery finishes ---- */

/* Lists an inode that loses its last link in the open transaction. */
void truncate_list_orphan(struct vfs_inode *cached);
void truncate_list_remove(struct vfs_inode *cached);
void truncate_list_replay(void);
int truncate_file(struct vfs_inode *cached, uint64_t size);

/* ---- file.c: file data ---- */

/* Zeroes and flushes the bytes that growing the file to `size` would reveal. */
void file_clear_gap(const struct inode *inode, uint64_t size);

/* The steps of a journalled write to the bytes from offset up to end. */
int file_begin(struct transaction *transaction, struct inode *inode, uint64_t offset, uint64_t end,
               enum allocation allocation);
void file_zero_before(const struct inode *inode, uint64_t offset);
void file_zero_after(const struct inode *inode, uint64_t end);
void file_copy_in(const struct inode *inode, const char *data, uint64_t offset, uint64_t end);
void file_commit(struct transaction *transaction, struct vfs_inode *cached, uint64_t end);

int64_t file_read(struct vfs_inode *cached, void *buffer, size_t size, uint64_t offset);
int64_t file_write_in_place(struct vfs_inode *cached, const void *data, size_t size,
                            uint64_t offset);
int file_fallocate(struct vfs_inode *cached, uint64_t offset, uint64_t length, bool keep_size);
int file_fsync(struct vfs_inode *cached, bool data_only);
void file_release(struct vfs_inode *cached, unsigned flags);

/* ---- names.c: the calls that change directories ---- */

int names_lookup(struct vfs_inode *directory, struct vfs_name name, uint64_t *number);
int names_readdir(struct vfs_inode *directory, sundew_emit *emit, void *context);
int names_create(const struct vfs_entry *entry, const char *target);
int names_link(const struct vfs_entry *entry);
int names_unlink(const struct vfs_entry *entry);
int names_rmdir(const struct vfs_entry *entry);
int names_rename(const struct vfs_entry *from, const struct vfs_entry *to);

/* ---- super.c and check.c: the whole file system ---- */

/* How many blocks precede those that can be allocated. */
uint32_t super_reserved_blocks(void);

int super_mkfs(void *start, size_t size);
int super_mount(void *start, size_t size);
int super_unmount(void);
int super_space(struct sundew_space *result);
const char *check_inodes(void);

/* Initialises the members of struct sundew_port that are the same in both ports. */
#define SHARED_PORT                                                                                \
    .api_version = SUNDEW_API_VERSION, .bug_catalogue = "flytrap",                                 \
    .config.device_size = DEVICE_BLOCKS * BLOCK_SIZE, .config.blank = 0xa5,                        \
    .config.name_max = NAME_LENGTH_MAX, .config.size_max = FILE_SIZE_MAX, .mkfs = super_mkfs,      \
    .mount = super_mount, .unmount = super_unmount, .space = super_space, .check = check_inodes,   \
    SUNDEW_VFS_CALLS

#endif
