/* fsimpl/pmfs/format.h: what PMFS and WineFS keep on the device.
 *
 *   block 0       struct first_block
 *   then          one journal ring for each CPU
 *   the rest      inode tables, tree nodes, directories and file data
 *
 * A pointer is a byte offset from the start of the device, and 0 is null. Nothing records which
 * blocks are free: a block is in use exactly if an inode or a table leads to it. */
#ifndef FSIMPL_PMFS_FORMAT_H
#define FSIMPL_PMFS_FORMAT_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BLOCK_SIZE = 4096,
    DEVICE_BLOCKS = 256,
    CPU_MAX = 4,
    NAME_LENGTH_MAX = 255,
};

/* ---- Files ---- */

/* A file is a radix tree. At height 0 the root is the only data block; null pointers are holes.
 * A node takes a block but uses only its start, so that small files already need tall trees. */
enum {
    NODE_BITS = 4,
    NODE_SLOTS = 1 << NODE_BITS,
    HEIGHT_MAX = 3,
    FILE_SIZE_MAX = BLOCK_SIZE << (NODE_BITS * HEIGHT_MAX),
};

enum {
    INODE_EOFBLOCKS = 1, /* A flag: blocks may lie wholly past the size. */
    MODE_TYPE_SHIFT = 12,
    MODE_PERMISSIONS = (1 << MODE_TYPE_SHIFT) - 1,
};

/* An inode's place on the truncate list. */
struct truncate_item {
    uint64_t size;
    uint64_t next; /* An inode number. */
    uint32_t time; /* Of the truncation, or 0 if the inode is listed for deletion. */
};

/* Fields that must change together without the journal share an aligned 8 or 16 bytes. */
struct inode {
    uint16_t reserved;
    uint8_t height;
    uint8_t block_type;
    uint32_t flags;
    uint64_t root;

    uint64_t size;
    union {
        struct {
            uint32_t ctime;
            uint32_t mtime;
        };
        uint64_t times;
    };

    uint32_t dtime;
    uint16_t mode; /* An enum sundew_type above the permissions. */
    uint16_t links;
    uint64_t block_count; /* Data blocks only. */

    uint8_t unused[32]; /* Owner, access time and the like. */
    struct truncate_item item;
    uint8_t padding[24];
};

enum {
    INODE_CORE = offsetof(struct inode, unused), /* Fits one cache line and one log entry. */
    INODE_FIELDS = offsetof(struct inode, item),
};

/* ---- Directories ---- */

/* Records tile each directory block: whatever a name leaves over belongs to its record. */
struct record {
    uint64_t inode; /* 0: the record is empty. */
    uint16_t length;
    uint8_t name_length;
    uint8_t type; /* Unused. */
    char name[];
} __attribute__((packed, aligned(4)));

/* ---- Journals ---- */

enum {
    RING_SLOTS = 128,
    ENTRY_DATA = 48,
    GENERATION_MAX = UINT16_MAX,
};

enum entry_type {
    ENTRY_START = 1,
    ENTRY_COMMIT = 2,
    ENTRY_ABORT = 4,
};

struct log_entry {
    uint64_t target;
    uint32_t transaction;
    uint16_t generation;
    uint8_t type;
    uint8_t length;
    uint8_t data[ENTRY_DATA]; /* What the target held before. */
};

/* Slots from head up to tail belong to transactions that recovery must look at. */
struct journal {
    uint64_t ring;
    uint32_t slots;
    uint32_t head;
    union {
        struct {
            uint32_t tail;
            uint16_t generation; /* Of the lap that the tail is on. Never 0. */
        };
        uint64_t tail_and_generation;
    };
    uint8_t padding[40];
};

/* ---- Block 0 ---- */

struct superblock {
    uint16_t checksum; /* Of everything from magic up to mount_times. */
    uint16_t magic;
    uint32_t block_size;
    uint64_t size;
    uint64_t journal_offset;
    uint64_t table_offset;
    uint64_t mount_times;
    uint8_t padding[24];
};

struct first_block {
    struct superblock super;
    uint64_t table_heads[8]; /* WineFS: the first extent of each CPU's inode table. */
    struct inode table; /* PMFS: the inode table. In both, item.next heads the truncate list. */
    struct journal journals[CPU_MAX];
    struct superblock super_copy;
};

static_assert(sizeof(struct inode) == 128 && (int)INODE_CORE == ENTRY_DATA, "inode layout");
static_assert(sizeof(struct record) == 12, "record layout");
static_assert(sizeof(struct log_entry) == 64 && sizeof(struct journal) == 64, "one line each");
static_assert(offsetof(struct first_block, super_copy) == 512, "block 0 layout");

#endif
