/* fsimpl/ext4/format.h: what is on the device.
 *
 *   superblock | journal: header, records, copies | block bitmap | inode table | data blocks
 *
 * The size of each region follows from that of the device. */
#ifndef FSIMPL_EXT4_FORMAT_H
#define FSIMPL_EXT4_FORMAT_H

#include <stdint.h>

enum {
    SECTOR_SIZE = 512,
    BLOCK_SIZE = 4096,
    BITS_PER_BLOCK = BLOCK_SIZE * 8,
    NAME_LIMIT = 255,
    ROOT_INODE = 1,
};

/* ---- The superblock, in block 0. It is journalled like all other metadata. ---- */

enum {
    SUPER_MAGIC = 0xef53
};

struct superblock {
    uint32_t magic;
    uint32_t free_blocks;
    uint32_t free_inodes;
    uint32_t last_inode;   /* Slots past this one were never used, and hold garbage. */
    uint32_t first_free;   /* The list of deleted inodes. */
    uint32_t first_orphan; /* The list of inodes that have no name, but are still open. */
};

/* ---- Inodes ---- */

enum {
    DIRECT_POINTERS = 12,
    POINTERS_PER_BLOCK = BLOCK_SIZE / sizeof(uint32_t),
    FILE_BLOCK_LIMIT = POINTERS_PER_BLOCK * POINTERS_PER_BLOCK,
};

#define FILE_SIZE_LIMIT ((uint64_t)FILE_BLOCK_LIMIT * BLOCK_SIZE)

/* A pointer is a block number, or 0 for a hole. With this flag, the block reads as zeros. */
#define UNWRITTEN (UINT32_C(1) << 31)

struct disk_inode {
    uint16_t type; /* 0 once deleted. */
    uint16_t mode;
    uint32_t links;
    uint64_t disksize; /* Trails the visible size while appended data has no blocks. */
    uint32_t mtime;
    uint32_t ctime;
    uint32_t blocks;
    uint32_t next; /* In the list of orphans, or in that of deleted inodes. */
    uint32_t direct[DIRECT_POINTERS];
    uint32_t indirect;
    uint32_t double_indirect;
    uint32_t unused[10];
};

enum {
    INODES_PER_BLOCK = BLOCK_SIZE / sizeof(struct disk_inode)
};

/* ---- Directories. An entry takes a run of slots, and each slot has a tag. ---- */

enum {
    SLOT_SIZE = 32,
    SLOTS_PER_BLOCK = 124,

    TAG_FREE = 0,
    TAG_CONTINUED = 1,
    TAG_FIRST_HASH =
        2, /* From here up: an entry starts in the slot, and its name hashes to this. */
};

struct directory_entry {
    uint32_t inode;
    uint8_t length;
    char name[];
};

struct directory_block {
    uint32_t end; /* No slot from here on was ever used. */
    uint8_t tags[SLOTS_PER_BLOCK];
    uint8_t slots[SLOTS_PER_BLOCK * SLOT_SIZE];
};

_Static_assert(sizeof(struct directory_block) == BLOCK_SIZE, "a directory block fills a block");

/* ---- The journal ----
 *
 * A transaction adds its blocks to the copies, and two things to the records: a sector for its
 * commit record, which is written last, and after it a descriptor. Since records and copies lie
 * apart, no file's contents can pass for a record. */

enum {
    HEADER_MAGIC = 0x4a484452,
    DESCRIPTOR_MAGIC = 0x4a445343,
    COMMIT_MAGIC = 0x4a434d54,
};

/* A commit record, or the journal's header, whose sequence is that of the first transaction. */
struct record {
    uint32_t magic;
    uint32_t sequence;
};

/* Padded to whole sectors. */
struct descriptor {
    struct record record;
    uint32_t copies;
    uint32_t revokes;
    uint32_t blocks[]; /* The home of each copy, then the revoked blocks. */
};

union sector {
    struct record record;
    struct descriptor descriptor;
    uint8_t bytes[SECTOR_SIZE];
};

#endif
