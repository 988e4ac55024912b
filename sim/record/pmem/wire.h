/* sim/record/pmem/wire.h: the memory that Sundew shares with the library that it preloads into
 * programs.
 *
 * The header is followed by records, each padded to a word. */
#ifndef SD_SIM_RECORD_PMEM_WIRE_H
#define SD_SIM_RECORD_PMEM_WIRE_H

#include "models/devices/event.h"

#include <string.h>
#include <sys/mman.h>

#define SD_WIRE_VARIABLE "SUNDEW_WIRE" /* Holds its path. */

enum {
    SD_WIRE_SIZE = 512 << 20,
    SD_WIRE_PAGE = 4096,
    SD_WIRE_PATH = 4096,
    SD_WIRE_MODULES = 64,
    SD_WIRE_GUARDS = 8192,
    SD_WIRE_OUTPUT = 198, /* A copy of the standard output that Sundew gave the program. */
    SD_WIRE_SOCKET = 199, /* The fork server's descriptor. */

    /* The library marks the mappings that it has seen with this flag, which the kernel ignores. */
    SD_WIRE_SEEN_MAPPING = MAP_DENYWRITE
};

enum sd_wire_mode {
    SD_WIRE_PLAIN,
    SD_WIRE_RECORDING, /* Every change to the pool. */
    SD_WIRE_TRACKING,  /* Reads of guarded pages, and which pages are written. */
};

enum sd_wire_kind {
    /* These three are followed by their bytes. */
    SD_WIRE_STORE,
    SD_WIRE_NT_STORE,
    SD_WIRE_CHANGE, /* Within one line, by code without hooks. */

    SD_WIRE_CLWB,
    SD_WIRE_CLFLUSH,
    SD_WIRE_FENCE,
    SD_WIRE_TX_ADD,
    SD_WIRE_TX_NEW,
    SD_WIRE_TX_END,
    SD_WIRE_OPENED, /* A page is about to change. `size` is its hash. */

    SD_WIRE_READ,
    SD_WIRE_PAGE_READ, /* From here on, reads of the page go unseen. */
    SD_WIRE_OVERWRITE,
    SD_WIRE_DIRTY,
    SD_WIRE_PATH_STEP, /* A flush or a copy; `offset` tells its caller from others. */
};

enum sd_wire_flag {
    SD_WIRE_LOCKED = 1,
    SD_WIRE_BY_LIBRARY = 2,
    SD_WIRE_IN_TRANSACTION = 4,
    SD_WIRE_BULK = 8
};

struct sd_wire_record {
    uint8_t kind;
    uint8_t flags;
    uint8_t thread;
    uint32_t command; /* How many lines the program had read, and 1 for the end of its input. */
    uint64_t printed; /* Bytes of its standard output, or 0 if that is not known. */
    uint64_t offset;
    uint64_t size;
    struct {
        uint32_t module; /* From 1. */
        uint32_t address;
    } frames[SD_SITE_DEPTH];
};

struct sd_wire_guard {
    uint64_t page;
    /* A bit a word. Until all these have been met, accesses are followed one by one. */
    uint64_t words[SD_WIRE_PAGE / SD_WORD / 64];
};

struct sd_wire {
    /* From Sundew. */
    uint32_t mode;
    uint32_t is_copy; /* Nothing need really be made durable. */
    int32_t server;   /* The process that is to serve forks, or 0. */
    uint32_t feeding; /* Twice the lines in or through the pipe. Odd while one is being written. */
    uint64_t pipe_inode;
    uint64_t output[2];    /* The device and inode of the standard output, if that is recorded. */
    uint64_t forbidden[2]; /* The device and inode of the user's pool, while a copy is meant. */
    int64_t time;          /* What `time` returns in a copy. Else the library notes the first. */
    char pool[SD_WIRE_PATH];
    uint32_t guard_count;
    uint32_t wants_first_read; /* After one of a word of interest, no access is followed. */
    int32_t process;           /* The one that was started last. */

    /* From the library. */
    uint32_t lock;
    uint32_t is_loaded;
    uint32_t has_mapped;
    uint32_t has_hooks;
    uint32_t has_straggler; /* A process that had mapped the pool outlasted the first one. */
    uint32_t module_count;
    uint64_t used;
    char trouble[256];

    char modules[SD_WIRE_MODULES][SD_WIRE_PATH];
    struct sd_wire_guard guards[SD_WIRE_GUARDS];
    uint8_t records[];
};

static inline uint32_t sd_wire_page_hash(const uint8_t *page)
{
    uint64_t hash = 0;
    for (size_t offset = 0; offset < SD_WIRE_PAGE; offset += SD_WORD) {
        uint64_t word;
        memcpy(&word, page + offset, sizeof word);
        hash = (hash ^ hash >> 29 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return (uint32_t)(hash >> 32);
}

/* How many records there are, if none is followed by bytes. */
static inline size_t sd_wire_plain_records(const struct sd_wire *wire)
{
    uint64_t room = SD_WIRE_SIZE - sizeof *wire;
    return (wire->used < room ? wire->used : room) / sizeof(struct sd_wire_record);
}

static inline uint64_t sd_wire_record_size(const struct sd_wire_record *record)
{
    uint64_t data = record->kind <= SD_WIRE_CHANGE ? record->size : 0;
    return sizeof *record + (data + SD_WORD - 1) / SD_WORD * SD_WORD;
}

#endif
