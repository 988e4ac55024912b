/* fsimpl/nova/layout.h: what NOVA keeps on the device.
 *
 *   block 0         superblock
 *   block 1         reserved inodes
 *   block 2         one cache line a CPU: where its inode table starts
 *   block 3         one cache line a CPU: its journal's head and tail
 *   ...             one region a CPU: journals, inode tables, logs and data
 *   last two        replicas of block 1 and of block 0
 *
 * A pointer is a byte offset into the device, and 0 is null. Fields keep their offsets in NOVA,
 * even unused ones, because what shares a word or a cache line decides what a crash can leave. */
#ifndef FSIMPL_NOVA_LAYOUT_H
#define FSIMPL_NOVA_LAYOUT_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NOVA_MAGIC = 0x4e4f5641,
    NOVA_BLOCK = 4096,
    NOVA_NAME_MAX = 255,

    NOVA_RESERVED_INODES = 1 * NOVA_BLOCK,
    NOVA_TABLE_ROOTS = 2 * NOVA_BLOCK,
    NOVA_JOURNALS = 3 * NOVA_BLOCK,
    NOVA_LEADING_BLOCKS = 4,
    NOVA_TRAILING_BLOCKS = 2,
};

struct nova_super {
    uint32_t checksum; /* Of everything after it. */
    uint32_t magic;
    uint64_t size;
    uint32_t cpus;
    uint32_t log_page_size;
    uint32_t fortis;
    uint32_t mount_time;
};

/* ---- Inodes ---- */

enum {
    NOVA_ROOT = 1,
    NOVA_SAVED_BLOCKS = 3, /* The logs of these two hold the allocators while unmounted. */
    NOVA_SAVED_INODES = 5,
    NOVA_FIRST_INODE = 33,

    NOVA_MODE_BITS = 07777,
    NOVA_TYPE_SHIFT = 12, /* An enum sundew_type sits above the permission bits. */

    NOVA_PAGES_PAST_END = 1, /* In `flags`: fallocate has mapped pages beyond the size. */
};

/* Size, times, mode and link count are only where replay starts; the log overrides them. */
struct nova_inode {
    /* First cache line. */
    uint8_t unused0;
    uint8_t valid;   /* Some name refers to it. Changes only in a transaction. */
    uint8_t deleted; /* Its blocks and number are free. */
    uint8_t unused1;
    uint32_t flags;
    uint64_t size;
    uint32_t ctime;
    uint32_t mtime;
    uint32_t atime;
    uint16_t mode;
    uint16_t links;
    uint64_t unused2[3];
    uint64_t number;

    /* Second cache line. */
    uint64_t log_head;
    uint64_t log_tail;
    uint64_t replica_head;
    uint64_t replica_tail;
    uint64_t create_epoch; /* Without snapshots every epoch is 0. */
    uint64_t delete_epoch;
    uint32_t unused3;
    uint32_t checksum;
};

struct nova_slot {
    struct nova_inode inode;
    uint64_t padding;
};

/* An inode table is a chain of chunks. They are tiny, so that a few files make one grow. */
enum {
    NOVA_CHUNK_SLOTS = 3
};

struct nova_chunk {
    struct nova_slot slots[NOVA_CHUNK_SLOTS];
    uint64_t next;
};

struct nova_table_root {
    uint64_t first;
    uint64_t replica_first;
    uint64_t padding[6];
};

/* ---- Logs ---- */

/* Ends each log page. A page starts a block, and may be configured to use only part of it. */
struct nova_trailer {
    uint32_t dead_entries;
    uint32_t entries;
    uint64_t epoch;
    uint64_t twin; /* Fortis: the page that holds the same entries at the same offsets. */
    uint64_t next;
};

enum nova_entry_type {
    NOVA_WRITE = 1,
    NOVA_DENTRY,
    NOVA_SETATTR,
    NOVA_LINK_CHANGE,
    NOVA_NEXT_PAGE, /* A single byte: nothing more in this page. */
};

/* With fewer bytes than this left, a page ends without a marker. */
enum {
    NOVA_SMALLEST_GAP = 32
};

/* Maps consecutive pages of a file to consecutive blocks. */
struct nova_write {
    uint8_t type;
    uint8_t reassigned;
    uint8_t updating; /* Fortis: its blocks and their checksums may disagree. */
    uint8_t unused0;
    uint32_t pages;
    uint64_t block;
    uint64_t page;
    uint32_t invalid_pages; /* The entry is dead once this reaches `pages`. */
    uint32_t mtime;
    uint64_t size;
    uint64_t epoch;
    uint64_t trans_id;
    uint32_t unused1;
    uint32_t checksum;
};

/* Adds a name to a directory, or removes it. Only as much of `name` as is needed exists. */
struct nova_dentry {
    uint8_t type;
    uint8_t name_length;
    uint8_t reassigned; /* Hidden from readdir. */
    uint8_t invalid;    /* Hidden from replay too, and dead. */
    uint16_t length;
    uint16_t links; /* The directory's. */
    uint32_t mtime;
    uint32_t checksum;
    uint64_t inode; /* 0 removes the name. */
    uint64_t unused;
    uint64_t epoch;
    uint64_t trans_id;
    char name[NOVA_NAME_MAX + 1];
};

enum {
    NOVA_SET_MODE = 1,
    NOVA_SET_SIZE = 2
};

/* Holds every attribute; `mask` says which one the call was about. */
struct nova_setattr {
    uint8_t type;
    uint8_t mask;
    uint16_t mode;
    uint32_t unused0[3];
    uint32_t mtime;
    uint32_t ctime;
    uint64_t size;
    uint64_t epoch;
    uint64_t trans_id;
    uint8_t invalid;
    uint8_t unused1[3];
    uint32_t checksum;
};

struct nova_link_change {
    uint8_t type;
    uint8_t invalid;
    uint16_t links;
    uint32_t ctime;
    uint64_t unused0;
    uint64_t epoch;
    uint64_t trans_id;
    uint32_t unused1;
    uint32_t checksum;
};

/* Entries are packed at 8-byte alignment: they straddle cache lines, but never pages. */
union nova_entry {
    uint8_t type;
    struct nova_write write;
    struct nova_dentry dentry;
    struct nova_setattr setattr;
    struct nova_link_change link_change;
};

/* What the logs of NOVA_SAVED_BLOCKS and NOVA_SAVED_INODES hold instead of entries. */
struct nova_saved_range {
    uint64_t first;
    uint32_t count;
    uint32_t cpu;
};

/* ---- Journals ---- */

/* A ring of undo records at the start of a block. It is empty when head equals tail. */
enum {
    NOVA_JOURNAL_RECORDS = 32
};

struct nova_journal {
    uint64_t head;
    uint64_t tail;
    uint64_t padding[6];
};

enum nova_record_type {
    NOVA_UNDO_WORD = 1, /* `value` is what the word at `address` held. */
    NOVA_UNDO_INODE,    /* Fortis: `value` is the replica of the inode at `address`. */
};

struct nova_record {
    uint64_t type;
    uint64_t address;
    uint64_t value;
    uint32_t unused;
    uint32_t checksum;
};

static_assert(offsetof(struct nova_inode, log_head) == 64, "the log pointers share a line");
static_assert(sizeof(struct nova_slot) == 128, "an inode takes two lines");
static_assert(sizeof(struct nova_trailer) == 32, "NOVA's size");
static_assert(sizeof(struct nova_write) == 64, "NOVA's size");
static_assert(offsetof(struct nova_dentry, name) == 48, "NOVA's size");
static_assert(sizeof(struct nova_setattr) == 56, "NOVA's size");
static_assert(sizeof(struct nova_link_change) == 40, "NOVA's size");
static_assert(sizeof(struct nova_record) == 32, "NOVA's size");

#endif
