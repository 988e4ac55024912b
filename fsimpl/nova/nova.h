/* fsimpl/nova/nova.h: NOVA's volatile state, and what its parts offer each other.
 *
 * N1  Each inode has a log. The entries before its tail are the truth; a call appends beyond the
 *     tail and then commits with one 8-byte store.
 * N2  A call that changes several inodes moves their tails inside an undo transaction.
 * N3  Indexes and allocators are volatile. Mount recovers the allocators; an inode's first use
 *     replays its log.
 * N4  An entry may be updated in place, so `trans_id`, not position, says which one is newest.
 * N5  A call makes every append that can fail before it changes anything that can be seen.
 * N6  A block or an inode number is freed only once nothing durable leads to it, and is not read
 *     afterwards: another thread may take it at once.
 * N7  What a lock guards on the device is durable before the lock is released, since the next
 *     holder's fences do not complete this thread's flushes.
 *
 * The VFS's lock on an inode guards its node, its log and its data. The other locks come after it.
 * An inode table's lock comes before `room_lock` and the pools' locks; no other two are nested.
 *
 * Start with layout.h, log.c and create.c. The fortis_ calls do nothing in plain NOVA. */
#ifndef FSIMPL_NOVA_NOVA_H
#define FSIMPL_NOVA_NOVA_H

#include "bugs.h"
#include "layout.h"

#include <sundew/sundew.h>
#include <sundew/sync.h>
#include <sundew/vfs.h>

#include <string.h>

#define NOVA_MIN(a, b) ((a) < (b) ? (a) : (b))
#define NOVA_MAX(a, b) ((a) > (b) ? (a) : (b))

enum {
    NOVA_CPU_MAX = 8,
    NOVA_DEVICE_SIZE = 1 << 20,
    NOVA_BLANK = 0xa5
};

/* ---- Volatile state ---- */

/* A set of numbers: sorted ranges that neither overlap nor touch. */
struct nova_range {
    uint64_t first;
    uint64_t end;
    struct nova_range *next;
};

/* Part or all of a write entry that is still mapped. A file's extents are sorted by page. */
struct nova_extent {
    uint64_t page;
    uint64_t end;
    uint64_t block; /* Where `page` is. */
    union nova_entry *entry;
    struct nova_extent *next;
};

struct nova_name {
    union nova_entry *entry;
    struct nova_name *next;
};

/* An inode in use. */
struct nova_node {
    struct sundew_stat *stat;
    struct nova_inode *inode;
    struct nova_inode *replica;
    uint64_t draft; /* Where the next entry goes: the tail, or beyond it during a call. */
    uint64_t log_pages;
    uint64_t trans_id;         /* Of the current call, or else of the last one. */
    uint64_t newest_dentry_id; /* Dentries with this trans_id hold the link count and mtime. */
    union nova_entry *last_setattr;
    union nova_entry *last_link_change;
    struct nova_name *names;
    struct nova_extent *extents;
    bool zero_past_end;       /* Mapped bytes beyond the size are known to be zero. */
    struct mutex repair_lock; /* Fortis: readers share the inode, yet may repair its data. */
};

struct nova_state {
    uint8_t *device;
    uint64_t blocks;
    uint64_t region_blocks;
    uint64_t log_body; /* The bytes of a log page that hold entries. */
    unsigned cpus;
    struct nova_node *root;

    /* Each lock guards what follows it. The fields above do not change after a mount. */
    spinlock_t room_lock;
    uint64_t free_count; /* The blocks in the pools that no call has claimed. */
    spinlock_t pool_locks[NOVA_CPU_MAX];
    struct nova_range *free_blocks[NOVA_CPU_MAX];
    spinlock_t next_table_lock;
    unsigned next_table;
    struct mutex table_locks[NOVA_CPU_MAX]; /* Also the end of the table's chain. */
    struct nova_range *used_slots[NOVA_CPU_MAX];

    spinlock_t journal_locks[NOVA_CPU_MAX];
};

enum nova_data_mode {
    NOVA_IN_PLACE,
    NOVA_COPY_ON_WRITE
};

struct nova_settings {
    long cpus;
    long data;
    long log_page_size;
    long save_allocators;
};

extern struct nova_state nova;
extern struct nova_settings nova_settings;

/* ---- Addresses and persistence ---- */

SUNDEW_HELPER void *nova_at(uint64_t offset)
{
    return offset ? nova.device + offset : NULL;
}

SUNDEW_HELPER uint64_t nova_offset(const void *address)
{
    return (uint64_t)((const uint8_t *)address - nova.device);
}

SUNDEW_HELPER uint64_t nova_block_of(uint64_t offset)
{
    return offset & ~(uint64_t)(NOVA_BLOCK - 1);
}

/* How many pages it takes to hold `size` bytes. */
SUNDEW_HELPER uint64_t nova_pages(uint64_t size)
{
    return (size + NOVA_BLOCK - 1) / NOVA_BLOCK;
}

/* Of the log page that `offset` lies in. */
SUNDEW_HELPER struct nova_trailer *nova_trailer(uint64_t offset)
{
    return (struct nova_trailer *)(nova.device + nova_block_of(offset) + nova.log_body);
}

SUNDEW_HELPER struct nova_node *nova_node_of(const struct vfs_inode *inode)
{
    return inode->private_data;
}

/* A durable copy. Whole words bypass the cache, the bytes at either edge do not. */
SUNDEW_HELPER void nova_copy(void *destination, const void *source, size_t size)
{
    size_t start = NOVA_MIN(size, -(uintptr_t)destination % 8);
    size_t end = size - (size - start) % 8;
    if (start > 0)
        memcpy(destination, source, start);
    sundew_copy_nt((char *)destination + start, (const char *)source + start, end - start);
    if (end < size)
        memcpy((char *)destination + end, (const char *)source + end, size - end);
    if (nova_bugs.copy_ends_not_flushed)
        sundew_fence();
    else
        sundew_persist(destination, size);
}

/* ---- ranges.c ---- */

/* These return false, and change nothing, if part of the range is already in, or not in, the set.
 */
bool nova_range_add(struct nova_range **set, uint64_t first, uint64_t end);
bool nova_range_remove(struct nova_range **set, uint64_t first, uint64_t end);

/* Zeroed. Running out of memory is a fault. */
void *nova_calloc(size_t size);

/* ---- blocks.c ---- */

/* A few blocks are held back for the calls that give space up, so a full device can be emptied. */
enum nova_claim {
    NOVA_ORDINARY,
    NOVA_USE_RESERVE
};

/* The block numbers that a CPU's allocator hands out. */
struct nova_range nova_pool(unsigned cpu);

/* How many blocks an ordinary call could claim. */
uint64_t nova_room(void);

/* Sets blocks aside, all or none, so that allocating them cannot fail whatever other threads do.
 * The caller allocates each one or gives it back. */
bool nova_claim_blocks(uint64_t count, enum nova_claim claim);
void nova_unclaim_blocks(uint64_t count);

/* Takes up to *count consecutive claimed blocks, at least one, and updates *count. */
uint64_t nova_allocate_run(unsigned cpu, uint64_t *count, const char *label);
uint64_t nova_allocate(const char *label);
void nova_free(uint64_t block, uint64_t count);

/* ---- table.c ---- */

struct nova_table_root *nova_table_root(unsigned cpu);
void nova_format_tables(void);
uint64_t nova_table_blocks(void);

/* NULL if the table is too short. Takes no lock: the links to a slot in use never change. */
struct nova_inode *nova_find_inode(uint64_t number, bool replica);
int nova_take_number(uint64_t *number);
void nova_release_number(uint64_t number);

/* ---- inode.c ---- */

/* Makes the inode durable, with a fresh checksum in Fortis. */
void nova_seal(struct nova_inode *inode);

/* Moves the tail once everything before it is durable. */
void nova_store_tail(struct nova_inode *inode, uint64_t tail);

/* Commit, or forget, what the call has appended. */
void nova_publish(struct nova_node *node);
void nova_abandon(struct nova_node *node);

struct nova_node *nova_attach(struct vfs_inode *inode);
void nova_store_attributes(struct nova_node *node);
void nova_init_inode(struct nova_node *node);
int nova_load(struct vfs_inode *inode);
void nova_evict(struct vfs_inode *inode);

/* ---- journal.c ---- */

/* Open, save what will change, begin, change it, commit. The journal is locked from the first step
 * to the last, so a thread has one transaction at a time. */
struct nova_transaction {
    spinlock_t *lock;
    struct nova_journal *journal;
    uint64_t tail;
};

enum nova_inode_part {
    NOVA_TAIL = 1,
    NOVA_VALID = 2,
    NOVA_DELETE_EPOCH = 4
};

struct nova_journal *nova_journal(unsigned cpu);
void nova_format_journals(void);
void nova_open(struct nova_transaction *transaction);
void nova_save(struct nova_transaction *transaction, const void *address, size_t size);
void nova_save_inode(struct nova_transaction *transaction, struct nova_node *node, unsigned parts);
void nova_begin(struct nova_transaction *transaction);
void nova_commit(struct nova_transaction *transaction);
int nova_undo_transactions(void);

/* ---- entry.c ---- */

size_t nova_entry_size(const union nova_entry *entry);
bool nova_is_dead(const union nova_entry *entry);

/* Fills a slot beyond the tail from an entry in volatile memory. */
void nova_write_entry(union nova_entry *slot, const union nova_entry *entry);

/* Makes a change to a committed entry durable. Atomic only if the change lies within one word. */
void nova_mark(union nova_entry *entry);

/* Sets the entry's `invalid` flag, which the caller passes, and counts it as dead. */
void nova_invalidate(union nova_entry *entry, uint8_t *flag);
void nova_count_dead(const union nova_entry *entry);

/* The changes to a committed entry between these two are atomic. */
void nova_begin_edit(struct nova_transaction *transaction, const union nova_entry *entry);
void nova_end_edit(struct nova_transaction *transaction, union nova_entry *entry);

/* ---- log.c ---- */

struct nova_cursor {
    uint64_t at;
    uint64_t end;
};

/* NULL once the cursor reaches its end. */
union nova_entry *nova_next_entry(struct nova_cursor *cursor);

/* A durable chain of empty pages, from claimed blocks. */
uint64_t nova_new_pages(uint64_t count, const char *label);

/* Frees a chain up to `end`, twins included, and returns its length. */
uint64_t nova_free_pages(uint64_t first, uint64_t end);
void nova_end_page(uint64_t at);
void nova_count_entry(uint64_t at);

/* Writes the entry beyond the tail. This may collect garbage, and so move committed entries:
 * look them up only after a call's last append. `slot` may be NULL. */
int nova_append(struct nova_node *node, const union nova_entry *entry, enum nova_claim claim,
                union nova_entry **slot);

/* ---- gc.c ---- */

/* Adds pages after `last`, the log's last page, and collects garbage. */
int nova_grow_log(struct nova_node *node, uint64_t last, enum nova_claim claim);

/* ---- extents.c ---- */

/* Whether unmapping also frees the blocks and says so in their entry. Replay must not. */
enum nova_unmapping {
    NOVA_FORGET,
    NOVA_RELEASE
};

/* The first extent, from this one on, that ends after `page`; or NULL. */
struct nova_extent *nova_extent_from(struct nova_extent *extent, uint64_t page);

/* Where a byte of the file that the extent maps is on the device. */
uint8_t *nova_extent_byte(const struct nova_extent *extent, uint64_t offset);
void nova_map(struct nova_extent **extents, union nova_entry *entry, enum nova_unmapping how);
void nova_unmap(struct nova_extent **extents, uint64_t page, uint64_t end, enum nova_unmapping how);

/* ---- replay.c ---- */

bool nova_has_log(const struct nova_inode *inode);
void nova_replay_mapping(struct nova_extent **extents, union nova_entry *entry);
int nova_rebuild(struct nova_node *node);

/* ---- directory.c ---- */

union nova_entry *nova_find_name(struct nova_node *directory, struct vfs_name name);
void nova_index_name(struct nova_node *directory, union nova_entry *entry);
void nova_forget_name(struct nova_node *directory, struct vfs_name name);
bool nova_is_empty(const struct nova_node *directory);
int nova_start_directory(struct nova_node *directory, uint64_t parent);

/* `links` is the directory's link count after the call. */
int nova_append_dentry(struct nova_node *directory, struct vfs_name name, uint64_t number,
                       uint32_t links, union nova_entry **slot);

/* Turns the name's dentry into a dead removal: within the caller's transaction, or on its own. */
void nova_strike_name(struct nova_node *directory, struct vfs_name name, uint32_t links);
void nova_strike_name_now(struct nova_node *directory, struct vfs_name name, uint32_t links);

/* Updates the volatile attributes after a call has changed the directory's names. */
void nova_directory_changed(struct nova_node *directory, uint32_t links);
int nova_lookup(struct vfs_inode *directory, struct vfs_name name, uint64_t *number);
int nova_readdir(struct vfs_inode *directory, sundew_emit *emit, void *context);

/* ---- links.c ---- */

/* A new link count, on its way from the append to the end of the call. */
struct nova_relink {
    struct nova_node *node;
    uint32_t links;
    union nova_entry *entry;
};

/* The change that losing a name makes. */
struct nova_relink nova_one_name_less(struct nova_node *node);
int nova_append_relink(struct nova_relink *relink, enum nova_claim claim);
void nova_save_relink(struct nova_transaction *transaction, const struct nova_relink *relink);
void nova_publish_relink(const struct nova_relink *relink);
void nova_finish_relink(const struct nova_relink *relink);
int nova_link(const struct vfs_entry *entry);
int nova_unlink(const struct vfs_entry *entry);
int nova_rmdir(const struct vfs_entry *entry);

/* ---- create.c, rename.c ---- */

int nova_create(const struct vfs_entry *entry, const char *target);
int nova_rename(const struct vfs_entry *from, const struct vfs_entry *to);

/* ---- file.c ---- */

/* Appends the write entry for blocks that are ready, or else frees them. */
int nova_append_write(struct nova_node *node, uint64_t page, uint64_t block, uint64_t count,
                      uint64_t size);

/* Maps the write entries from `start` to the tail, which have just been committed. */
void nova_map_appended(struct nova_node *node, uint64_t start);
int64_t nova_read(struct vfs_inode *inode, void *buffer, size_t size, uint64_t offset);
int64_t nova_write(struct vfs_inode *inode, const void *data, size_t size, uint64_t offset);
int nova_fallocate(struct vfs_inode *inode, uint64_t offset, uint64_t length, bool keep_size);

/* ---- setattr.c ---- */

/* Comes before any call that may raise the file's size to `size`. */
void nova_prepare_growth(struct nova_node *node, uint64_t size);
int nova_truncate(struct vfs_inode *inode, uint64_t size);
int nova_chmod(struct vfs_inode *inode, uint32_t mode);

/* ---- saved.c, scan.c ---- */

void nova_save_allocators(void);

/* False if the last unmount did not finish. */
bool nova_load_allocators(void);
void nova_scan(void);

/* One bit a block. The caller frees it. */
uint64_t *nova_new_bitmap(void);
void nova_mark_owned(uint64_t *bitmap, const struct nova_inode *inode);

/* ---- super.c ---- */

extern const struct sundew_option nova_options[];

int nova_configure(struct sundew_config *config);
int nova_mkfs(void *device, size_t size);
int nova_mount(void *device, size_t size);
int nova_unmount(void);
int nova_space(struct sundew_space *result);

#endif
