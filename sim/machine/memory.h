/* sim/machine/memory.h: the port's address space, with checked access and rollback.
 *
 * Everything that a port may touch lies in one mapping at a fixed address, so pointers are the same
 * in every run. Each byte has a shadow of sd_access bits. An undecided byte also has an origin: the
 * symbol that it stands for. Hooks take no context, so a process has one such memory.
 *
 * Rollback uses an undo log of lines. A *mark* is a height of that log and of the heap. An *epoch*
 * lasts from one mark, rollback or boot to the next.
 *
 * RB1  Marks nest. A mark is valid until a rollback or a merge goes to an earlier one.
 * RB2  A line is saved before it first changes in an epoch, and only then. Two kinds need no
 *      saving: threads' stacks and the exchange area, which are dead between calls, and heap that
 *      is younger than the epoch, which a rollback makes inaccessible.
 * RB3  A saved line has SD_LINE saved origins if it holds an undecided byte, and otherwise none.
 *      Likewise it has saved shadows only if they are not all the same.
 * RB4  SD_HEAP_START <= fresh_heap <= heap_top <= SD_HEAP_END, and fresh_heap begins a line.
 * RB5  Marks and rollbacks happen between the port's calls, because a running call's stack is not
 *      saved.
 * RB6  The first entry for a global's or a context's line, from the height `booted` on, holds what
 *      every boot starts with. A line without one holds that now. */
#ifndef SD_SIM_MACHINE_MEMORY_H
#define SD_SIM_MACHINE_MEMORY_H

#include "base/alloc.h"
#include "base/error.h"
#include "models/devices/x86.h"
#include "sim/machine/device_image.h"

#include <xxhash.h>

#define SD_MEMORY_BASE UINT64_C(0x1fffe0000000)
#define SD_SHADOW_BASE UINT64_C(0x210000000000)
#define SD_DEVICE_LIMIT (UINT64_C(64) << 30)

/* Offsets from SD_MEMORY_BASE. Unused space separates the regions.
 *
 * MAP1  The heap, the image, the first 16 stacks and the device never move. A port may store or
 *       hash their addresses, and its traces must go on replaying.
 * MAP2  So the *far* stacks, of contexts and further threads, lie below the heap. That is outside
 *       the window, and only costs their loads a hook. They take no address space until used. */
enum {
    SD_MIB = 1 << 20,
    SD_THREAD_STACK = SD_MIB / 2, /* Also of a context. Each stack begins with a guard. */
    SD_STACK_GUARD = 65536,
    SD_NEAR_THREADS = 16,
    SD_CONTEXT_STACKS_START = 16 * SD_MIB,
    SD_FAR_THREADS_START = SD_CONTEXT_STACKS_START + 256 * SD_THREAD_STACK,
    SD_FAR_STACKS_END = SD_FAR_THREADS_START + 256 * SD_THREAD_STACK,
    SD_HEAP_START = 513 * SD_MIB,
    SD_HEAP_END = SD_HEAP_START + 256 * SD_MIB,
    SD_IMAGE_START = SD_HEAP_END + SD_MIB,
    SD_IMAGE_END = SD_IMAGE_START + 128 * SD_MIB,
    SD_LIBRARY_START = SD_IMAGE_END, /* The C library's own variables. */
    SD_LIBRARY_END = SD_LIBRARY_START + 16384,
    SD_EXCHANGE_START = SD_LIBRARY_START + SD_MIB, /* Arguments and results of one call. */
    SD_EXCHANGE_END = SD_EXCHANGE_START + 65 * SD_MIB,
    SD_STACK_START = SD_EXCHANGE_END + 16 * SD_MIB,
    SD_MAIN_STACK_START = SD_STACK_START + SD_NEAR_THREADS * SD_THREAD_STACK,
    SD_STACK_END = SD_MAIN_STACK_START + 8 * SD_MIB,
    SD_DEVICE_START = 1024 * SD_MIB,
};

enum sd_access {
    SD_READABLE = 1 << 0,
    SD_WRITABLE = 1 << 1,
    SD_SCRATCH = 1 << 2, /* Dead between calls, so never rolled back. */
    SD_UNDECIDED = 1 << 3,
    SD_FREED = 1 << 4,
    SD_BLOCK_HEADER = 1 << 5,
    SD_STATISTIC = 1 << 6, /* Races on it do not matter. */
    SD_POISONED = 1 << 7,  /* By the port, which may undo it. */
};

/* What one line of a block device can still hold. */
struct sd_line_versions {
    uint8_t bytes[SD_LINE]; /* Of the newest. */
    uint64_t differing;     /* A bit for each byte on which they do not agree. */
    XXH128_hash_t digest;   /* If there is one: of them all, and how they go with other lines'. */
};

/* The undecided bytes that a checksum reads: sim/machine/checksums.h. */
struct sd_checksum_input {
    const sd_atom *symbols;
    size_t count;
    bool continues; /* The last one that was asked about. */
};

/* What a recovery's last checksum leaves to one that continues it. */
struct sd_checksum_chain {
    uint64_t result;
    bool is_open; /* It, or one that it continues, has read an undecided byte. */
    bool is_torn;
};

/* Gives an undecided byte its value. */
struct sd_decider {
    uint8_t (*decide)(void *context, sd_atom symbol);
    void *context;

    /* Optional: whether its next new choice at this device offset will be the newest value. */
    bool (*favours_newest)(void *context, uint64_t offset);

    /* Optional: decides only whether the byte is below (-1), at (0) or above (1) the value. */
    int (*compare)(void *context, sd_atom symbol, sd_atom value);

    /* Optional: the newest or the oldest value that the byte can still have. It decides nothing. */
    uint8_t (*guess)(void *context, sd_atom symbol, bool newest);

    /* Optional, for sim/machine/inputs.h, and only if nobody needs to see every inspection. */
    void (*describe)(void *context, sd_atom symbol, struct sd_line_versions *versions);
    size_t (*count_branchings)(void *context);

    /* Optional: decides only whether the bytes are whole. The rest is sim/machine/checksums.c's. */
    bool (*is_whole)(void *context, const struct sd_checksum_input *input);
    struct sd_checksum_chain chain;
    bool has_stand_ins;
    bool has_lost_stand_in;
    uint64_t rehearsal_frame; /* Unless 0, a byte stays undecided but in the frames below this. */
};

/* Of the undo log. */
struct sd_height {
    size_t lines;
    size_t shadows;
};

struct sd_mark {
    uint64_t epoch; /* The one that it began. */
    size_t depth;   /* Its place among the valid marks. */
    size_t saved_lines;
    size_t saved_shadows;
    size_t saved_origins;
    uint64_t heap_floor;
    uint64_t heap_top;
    uint32_t transfer_count;
    struct sd_height booted;
};

struct sd_saved_line {
    uint32_t line;
    uint8_t shadow; /* Of every byte, unless they are mixed. */
    bool is_mixed;
    bool has_origins;
    _Alignas(uint64_t) uint8_t bytes[SD_LINE];
};

/* Compiled ports read this, so its layout is fixed. A load needs no hook if its address less
 * `start` is below `size`, and its shadows, `distance` further on, are `wanted` under `mask`. */
struct sd_window {
    uint64_t start;
    uint64_t size;
    uint64_t distance;
    uint64_t mask;
    uint64_t wanted;
};

struct sd_memory {
    struct sd_window window;

    uint64_t heap_floor; /* Below lie the heaps of earlier boots, out of the port's reach. */
    uint64_t span;       /* From the floor to the end of the device. */
    uint64_t far_size;   /* Of the far stacks, or 0 until one is used (MAP2). */
    uint64_t heap_top;
    uint64_t fresh_heap; /* The heap above did not exist at the last mark, so needs no saving. */
    uint64_t epoch;      /* A line is saved once between two marks or rollbacks. */
    uint64_t *epochs;
    sd_atom *origins;
    uint64_t device_size;
    SD_VEC(uint64_t) device_pages; /* The offsets of those that have been populated. */
    uint32_t transfer_count;       /* Kept for sim/machine/inputs.c, since it rolls back. */
    uint8_t blank;
    struct sd_height booted;             /* RB6 */
    const struct sd_device_image *start; /* What the device holds at first, unless that is blank. */
    uintptr_t lowest_stack_symbol;       /* UINTPTR_MAX while the stack holds no undecided byte. */
    uint64_t stack_top;                  /* Of the running thread. */
    struct sd_decider decider;
    SD_VEC(uint64_t) marks; /* The epochs of the valid ones, oldest first. */
    SD_VEC(struct sd_saved_line) saved;
    SD_VEC(uint8_t) saved_shadows;
    SD_VEC(sd_atom) saved_origins;
};

extern struct sd_memory sd_memory;

static inline uint8_t *sd_address(uint64_t offset)
{
    return (uint8_t *)(SD_MEMORY_BASE + offset);
}

static inline uint64_t sd_offset(const void *address)
{
    return (uintptr_t)address - SD_MEMORY_BASE;
}

static inline uint8_t *sd_shadow(uint64_t offset)
{
    return (uint8_t *)(SD_SHADOW_BASE + offset);
}

static inline bool sd_is_in_context(uint64_t offset)
{
    return offset - SD_CONTEXT_STACKS_START < SD_FAR_THREADS_START - SD_CONTEXT_STACKS_START;
}

static inline bool sd_is_in_far_stack(uint64_t offset)
{
    return offset - SD_CONTEXT_STACKS_START < sd_memory.far_size;
}

static inline bool sd_is_in_stack(uint64_t offset)
{
    return offset - SD_STACK_START < SD_STACK_END - SD_STACK_START || sd_is_in_far_stack(offset);
}

/* How many bytes from here on have shadows that say what the port may do. */
static inline uint64_t sd_memory_reach(uint64_t offset)
{
    uint64_t position = offset - sd_memory.heap_floor;
    if (__builtin_expect(position < sd_memory.span, true))
        return sd_memory.span - position;
    return sd_is_in_far_stack(offset) ? SD_FAR_STACKS_END - offset : 0;
}

/* Where the running stack begins. */
static inline uint64_t sd_memory_stack_floor(void)
{
    return sd_memory.stack_top == SD_STACK_END ? SD_MAIN_STACK_START
                                               : sd_memory.stack_top - SD_THREAD_STACK;
}

/* ---- Mapping and rollback: memory.c ---- */

enum sd_status sd_memory_open(struct sd_error *err);
void sd_memory_close(void);
enum sd_status sd_memory_attach_device(uint64_t size, uint8_t blank, struct sd_error *err);

/* Maps and guards the stack that ends there, before its first use. False if there is no room. */
bool sd_memory_prepare_stack(uint64_t top);

/* Makes the stack or device pages of the range accessible. They cost nothing until then. */
void sd_memory_populate(uint64_t offset, size_t size);

/* Must precede any change to the range's bytes, shadow or origins. */
void sd_memory_save_line(uint64_t line);
static inline void sd_memory_save(uint64_t offset, size_t size)
{
    for (uint64_t line = offset / SD_LINE; line * SD_LINE < offset + size; line++) {
        if (sd_memory.epochs[line] != sd_memory.epoch)
            sd_memory_save_line(line);
    }
}

/* Rolling back keeps the mark valid (RB1). */
struct sd_mark sd_memory_mark(void);
void sd_memory_rollback(const struct sd_mark *mark);

/* Of the lines of the device that have been written since the mark, which must all be decided. */
XXH128_hash_t sd_memory_hash_device(const struct sd_mark *mark);

/* Forgets the marks after this one, and keeps only what a rollback to it needs. */
void sd_memory_merge(const struct sd_mark *mark);

/* About how many of the host's bytes the heap and the device take, with their side tables. */
size_t sd_memory_size(void);

/* What a reboot leaves: the device, pristine globals and an empty heap. If many boots follow
 * from one state, one before their mark makes them free. */
void sd_memory_boot(void);

/* Makes the globals and contexts pristine as they are now. It forgets every mark. */
void sd_memory_adopt(void);

/* Makes the device as it was before mkfs. A mark from then must still be valid. */
void sd_memory_blank_device(void);

/* Until the next rollback, every access that the port makes is a fault. */
void sd_memory_seal(void);

/* ---- Access: access.c ---- */

/* These act for the running port, and end its call with a fault if it may not do so. */

/* Returns the union of the range's shadows. `need` is SD_READABLE or SD_WRITABLE. */
unsigned sd_memory_check(const void *address, size_t size, enum sd_access need);

/* Decides the range's bytes, so that they can be read directly. */
void sd_memory_inspect(const void *address, size_t size);
size_t sd_memory_inspect_string(const char *text, size_t limit); /* Returns its length. */

/* As sd_decider's `compare`, for one byte. It decides no more than it must. */
int sd_memory_compare(const void *address, sd_atom value);

/* How a store reaches the device. */
struct sd_store {
    const struct sd_event_kind *kind;
    uint8_t grain; /* 0: that of bulk copies. */
    bool locked;
};

/* Announces that the caller is about to overwrite the range with decided bytes. */
void sd_memory_overwrite(void *address, size_t size, struct sd_store how);

/* Announces a locked instruction, which is also a fence. */
void sd_memory_update_locked(void *address, size_t size);

/* Carries undecided bytes along. The ranges may overlap. */
void sd_memory_copy(void *destination, const void *source, size_t size, struct sd_store how);

/* Drops the undecided bytes of stack frames below the address, which are dead. */
void sd_memory_leave_frames(uintptr_t stack_pointer);

/* Also decides those of the caller's frame, up to its frame pointer. Somewhere in it lie the
 * arguments, which the compiler overwrites without hooks. */
void sd_memory_settle_frame(uintptr_t stack_pointer, uintptr_t frame_pointer);

/* Decides all those of the running thread, so that only one stack ever holds any. */
void sd_memory_settle_stack(void);

/* These act for the checker: nothing is checked, decided or recorded. */
void sd_memory_get(uint64_t offset, sd_atom *atoms, size_t size);
void sd_memory_put(uint64_t offset, const sd_atom *atoms, size_t size);

#endif
