/* sim/record/pmem/preload/preload.h: the library that `sundew pmem` loads into a program.
 *
 * It lives in somebody else's process and in signal handlers, so it never allocates. */
#ifndef SD_SIM_RECORD_PMEM_PRELOAD_PRELOAD_H
#define SD_SIM_RECORD_PMEM_PRELOAD_PRELOAD_H

#include "base/alloc.h"
#include "sim/record/pmem/wire.h"

#include <dlfcn.h>
#include <signal.h>
#include <ucontext.h>

#define EXPORTED __attribute__((visibility("default")))

/* The definition that this library's hides. */
#define HIDDEN(name)                                                                               \
    ({                                                                                             \
        static __typeof__(name) *found;                                                            \
        found ? found : (found = (__typeof__(name) *)dlsym(RTLD_NEXT, #name));                     \
    })

#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))

enum {
    PAGE = SD_WIRE_PAGE
};

/* ---- The link to Sundew: link.c ---- */

extern struct sd_wire *wire; /* NULL if Sundew is not there. */

static inline bool is_in_mode(enum sd_wire_mode mode)
{
    return wire && wire->mode == mode;
}

/* One lock for all threads and processes. Its holder may take it again. */
void lock(void);
void unlock(void);

/* Says why, and ends the process. */
_Noreturn void give_up(const char *why);

extern bool has_input_ended; /* As `read` has seen it. */
uint32_t lines_read(void);
uint64_t bytes_printed(void);
void emit(const struct sd_wire_record *record, const void *data);

/* ---- Processes in the background: stragglers.c ---- */

enum presence {
    RUNNING,
    USING_POOL,
    PRESENCE_COUNT
};

void show_presence(enum presence presence);

/* As a process ends. */
void await_stragglers(void);

/* ---- Call stacks: sites.c ---- */

extern PER_THREAD bool is_on_behalf; /* A library is flushing just what the program asked it to. */

void prepare_sites(void);

/* Puts the program's own files on the wire, for Sundew to search for flushes that it cannot see. */
void list_modules(void);

/* Fills in the command, the thread and the program's own frames, from `caller` outwards. */
struct sd_wire_record describe(enum sd_wire_kind kind, const void *caller);

/* ---- The pool's mappings: mappings.c ---- */

enum page_state {
    WANTED = 7, /* The protection that the program has asked for. */
    OPEN = 8,   /* For writing. */
    GUARDED = 16,
    GONE = 32
};

struct mapping {
    uint8_t *start; /* NULL if the entry is free. */
    size_t size;
    uint64_t offset;
    bool is_shared;
    uint8_t *states; /* By page. */
    bool has_gaps;   /* Some page is GONE. */
};

bool is_pool(int descriptor);
struct mapping *mapping_of(const void *address); /* NULL outside the pool. */

static inline uint64_t offset_of(const struct mapping *mapping, const void *address)
{
    return mapping->offset + (uint64_t)((const uint8_t *)address - mapping->start);
}

/* A range may begin outside the pool, and run through several mappings. A part lies in one. */
struct part {
    struct mapping *mapping; /* NULL after the last. */
    const uint8_t *start;
    size_t size;
    uintptr_t range_end;
};

struct part first_part(const void *address, size_t size);
struct part next_part(struct part part);

static inline bool meets_pool(const void *address, size_t size)
{
    return first_part(address, size).mapping;
}

static inline uint8_t *page_of(const void *address)
{
    return (uint8_t *)((uintptr_t)address / PAGE * PAGE);
}

static inline uint8_t *state_of(const struct mapping *mapping, const void *address)
{
    return &mapping->states[(size_t)((const uint8_t *)address - mapping->start) / PAGE];
}

/* Gives the page the protection that its state calls for, or else all that is wanted. */
void protect(const struct mapping *mapping, const void *address, bool lifts);

/* ---- Pool memory in system calls: buffers.c ---- */

/* Lifts the protection, for the kernel to write, and returns the buffer. */
void *opened(void *buffer, size_t size);

/* ---- Faults: faults.c ---- */

void catch_faults(void);

/* ---- Recording: record.c ---- */

void record_fault(struct mapping *mapping, const void *address);

/* Lets the kernel write to the part. */
void record_open(struct part part);

/* Logs what has changed since the last time. With `closes`, no page stays open. */
void record_changes(bool closes);

/* Precedes a store, whose bytes are read later. */
void record_store(const void *address, size_t size, struct sd_wire_record record);
void record_range(const void *address, size_t size, struct sd_wire_record record);
void record_event(struct sd_wire_record record);

/* ---- Tracking: track.c ---- */

void track_mapping(struct mapping *mapping);
void track_fault(struct mapping *mapping, const void *address, bool writes, ucontext_t *context);
bool track_step(ucontext_t *context); /* False if the trap is not Sundew's. */
void track_range(enum sd_wire_kind kind, uint64_t offset, uint64_t size);

/* Ends the guarding of the page, all of which then counts as read. */
void track_release(struct mapping *mapping, const void *page, bool writes);

/* Around an access whose extent is known. */
void track_begin(const void *address, size_t size, bool overwrites);
void track_end(const void *address, size_t size);

/* ---- What libpmem and libpmem2 have in common: persist.c ---- */

/* The values of both libraries' flags. */
enum {
    NO_DRAIN = 1 << 0,
    TEMPORAL = 1 << 2,
    WRITE_BACK = 1 << 4,
    NO_FLUSH = 1 << 5
};

void flush_range(const void *address, size_t size, const void *caller);
void drain(const void *caller);

/* Like msync, from any address. */
int sync_pages(const void *address, size_t size, int flags, const void *caller);

/* Sets the bytes to `value` if `source` is NULL. */
void *copy_range(void *destination, const void *source, int value, size_t size, unsigned flags,
                 const void *caller);

/* ---- Transactions: libpmemobj.c ---- */

bool is_in_transaction(void);

#define CALLER __builtin_return_address(0)

#endif
