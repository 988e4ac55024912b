/* sim/threads/fibers.h: what the parts of sim/threads share.
 *
 *   scheduler.c  switches between threads.
 *   snapshot.c   keeps them in the port's memory between calls, so that they roll back with it.
 *   locks.c      and waits.c are sundew/threads.h.
 *   locals.c     is thread-local variables.
 *   accesses.c   takes each access to the policy, the race detector and the buffer.
 *   races.c      is the race detector, and clocks.c its happens-before.
 *   buffer.c     is the store buffers.
 *   processor.c  is sundew/processor.h, and takes the accesses of a port that uses it.
 *   section.c    runs a section, and keeps its thread events. */
#ifndef SD_SIM_THREADS_FIBERS_H
#define SD_SIM_THREADS_FIBERS_H

#include "base/assert.h"
#include "sim/machine/event_log.h"
#include "sim/machine/imports.h"
#include "sim/threads/processor.h"
#include "sim/threads/threads.h"

#include <sundew/threads.h>

enum sd_fiber_state {
    SD_UNUSED,
    SD_FINISHED,
    SD_RUNNABLE,
    SD_LOCKING,
    SD_SLEEPING,
    SD_JOINING,
    SD_AWAITING_READERS,
    SD_YIELDING,
    SD_IDLING,
    SD_SUPERVISING, /* Thread 0 in a section. It goes on when nobody else can. */
    SD_PARKED
};

struct sd_marked_access {
    uint64_t offset; /* 0 if there is none. */
    int order;
};

enum {
    SD_MARKS_LOAD = 1 << 0,
    SD_MARKS_STORE = 1 << 1
};

/* On a processor. */
struct sd_mark_ahead {
    uint64_t offset;
    int order;
    unsigned accesses; /* That are still to come. */
};

struct sd_code_range {
    uint32_t start;
    uint32_t size;
};

struct sd_processor {
    void **task; /* NULL if the port has none. */
    const unsigned long *is_atomic;
    struct sd_code_range focus;
    struct sd_code_range unwatched;
};

/* All of this lasts from call to call. */
struct sd_fiber {
    enum sd_fiber_state state;
    uint32_t generation;
    void (*run)(void *argument);
    void *argument;
    const char *name;
    void *stack_pointer;          /* NULL until it starts. */
    uint64_t awaited;             /* A lock, a thread, or the progress that it has seen. */
    struct sd_thread_set readers; /* That it waits for. */
    const void *channel;
    bool wants_shared;
    bool is_woken;
    bool is_interrupted;
    bool may_time_out;
    bool may_wake_spuriously;
    uint32_t read_depth;
    uint32_t stamp;
    uint32_t cpu; /* 1 + its CPU, or 0 if the stamp fixes that. */
    enum sundew_reading reading;
    int error_number;
    void *task; /* Its value of the processor's variable. */
    struct sd_call_site waits_at;
};

struct sd_hold {
    const void *lock;
    uint8_t thread;
    uint8_t mode; /* An enum sundew_hold. */
    bool is_real; /* Not merely declared. */
};

enum {
    SD_USUAL_THREADS = 16, /* A run pays for more only once it has them. */
    SD_HOLD_LIMIT = 256,
    SD_SPIN_SLOTS = 4
};

/* This lasts for one call, or one section. */
struct sd_activity {
    struct sd_marked_access marks[2]; /* Of a load, and of a store. */
    struct {
        uint64_t offset;
        uint64_t value;
        unsigned count;
    } spins[SD_SPIN_SLOTS];
    unsigned spin_count;
    uint64_t loaded_offset; /* Of its last access, if that was a small load. */
    uint64_t loaded_value;
    uint32_t loaded_site;
    uint32_t steps;
    XXH128_hash_t trace; /* Of the steps of others that its own have followed. */
    bool has_stored;     /* To the device, since its last fence. */
    unsigned
        late_wakes; /* How often its waits may still time out once the callers have returned. */

    /* On a processor. */
    struct sd_mark_ahead mark;
    uint32_t last_point;
    int overlooking;
    unsigned overlooked_loads;
};

struct sd_fibers {
    unsigned current;
    unsigned count; /* 0 until they are fetched from the snapshot. */
    bool has_changed;
    unsigned hold_count;
    bool has_declared; /* Some hold has not been real. */
    struct sd_hold holds[SD_HOLD_LIMIT];
    struct sd_fiber items[SD_THREAD_LIMIT];
    struct sd_activity activities[SD_THREAD_LIMIT];
    uint64_t progress; /* Counts the changes that a waiting loop could be waiting for. */
    unsigned idle_wakes;
    struct sd_processor processor;

    /* Of a section. */
    struct sd_section_run *section;
    const struct sd_policy *policy; /* NULL outside one. */
    struct sd_thread_set callers;
    unsigned timeouts_left;
    uint32_t unbroken; /* Accesses since the last switch. */
    XXH128_hash_t history;
    struct sd_call_site hold_sites[SD_HOLD_LIMIT];
};

extern struct sd_fibers sd_fibers;

static inline struct sd_fiber *sd_fiber(void)
{
    return &sd_fibers.items[sd_fibers.current];
}

static inline struct sd_activity *sd_activity(void)
{
    return &sd_fibers.activities[sd_fibers.current];
}

static inline bool sd_has_processor(void)
{
    return sd_fibers.processor.task != NULL;
}

static inline bool sd_is_atomic(void)
{
    return sd_has_processor() && *sd_fibers.processor.is_atomic != 0;
}

/* ---- scheduler.c ---- */

uint64_t sd_fiber_stack_top(unsigned thread);
unsigned sd_fiber_spawn(void (*run)(void *), void *argument, const char *name);
_Noreturn void sd_fiber_end(void);
bool sd_fiber_is_enabled(unsigned thread);
XXH128_hash_t sd_fibers_state(void);

/* Under eADR, what another thread can see is durable, so the order of all stores matters. */
bool sd_persists_when_visible(void);

/* Lets the policy switch away, if the site is contended or this is a boundary. */
void sd_fiber_point(enum sd_point_kind kind, uint32_t site);

/* Takes on the state, and returns once its reason is gone. */
void sd_fiber_wait(enum sd_fiber_state state, uint64_t awaited);

/* Waits until another thread has changed something, or none can run. The second does nothing if
 * none can run now. */
void sd_fiber_yield(void);
void sd_fiber_offer_way(void);

/* A hash of the call stack, never 0. Two stacks that share one become points together, which only
 * adds schedules. */
uint32_t sd_fiber_site(void);

/* Where the thread is, for a report. */
struct sd_call_site sd_fiber_stack(void);

/* ---- processor.c ---- */

void sd_processor_switch(struct sd_fiber *from, const struct sd_fiber *to);
void sd_processor_end_section(void);
bool sd_is_unwatched(uint32_t address);

/* A point, if the thread may be preempted. Returns the site of its last one. */
uint32_t sd_processor_point(void);

void sd_processor_mark(uint64_t offset, int order, unsigned accesses, const void *caller);
void sd_processor_access(uint64_t offset, size_t size, bool writes, uint32_t address);

/* ---- snapshot.c ---- */

void sd_fibers_restore(void);
static inline void sd_fibers_fetch(void)
{
    if (sd_fibers.count == 0)
        sd_fibers_restore();
}

/* ---- locks.c ---- */

bool sd_lock_is_free(const void *lock, bool shared);

/* ---- waits.c ---- */

sundew_thread sd_fiber_self(void);

/* ---- locals.c ---- */

/* Runs the destructors of the current thread's variables. */
void sd_thread_locals_destroy(void);

/* ---- accesses.c ---- */

/* A point before a step on a lock, channel or thread, with the store buffer drained. Returns the
 * site, or 0 outside a section. */
uint32_t sd_sync_point(void);

/* The thread has looked at a value that another may change. It gives way if it seems to spin. */
void sd_note_poll(uint64_t offset, uint64_t value);

/* Closes the last store, whose new value is known by now. */
void sd_accesses_settle(void);
void sd_accesses_reset(void);

/* ---- races.c ---- */

enum sd_touch_flag {
    SD_WRITES = 1 << 0,
    SD_MARKED = 1 << 1,
    SD_AWAITS = 1 << 2,
    SD_FLUSHES = 1 << 3,
    SD_FREES = 1 << 4,
    SD_SYNCS = 1 << 5, /* The address is a lock or a channel. */
    SD_TRIES = 1 << 6,
    SD_UNLOCKS = 1 << 7,
    SD_BLURRED = 1 << 8,  /* Outside a processor's focus. */
    SD_IS_POINT = 1 << 9, /* A plain access at which a processor may preempt. */
    SD_ACQUIRES =
        1 << 10, /* A load that comes after a plain store which it sees, as of a seqlock. */
};

void sd_races_reset(void);
void sd_races_free(void);
void sd_races_touch(uint64_t offset, size_t size, unsigned flags, uint32_t site);
void sd_races_forget(uint64_t offset, size_t size);

/* The current thread has flipped these bits, by a load and a store at these sites. */
void sd_races_changed(uint64_t word, uint64_t bits, const uint32_t sites[2]);
void sd_races_classify(void);

/* ---- clocks.c ---- */

struct sd_clock {
    uint32_t ticks[SD_THREAD_LIMIT];
};

/* An object has a clock for each of these. */
enum sd_clock_kind {
    SD_BY_WRITER,
    SD_BY_READER,
    SD_BY_RELAXED_STORE,
    SD_CLOCK_KIND_COUNT
};

extern struct sd_clock sd_clocks[SD_THREAD_LIMIT];

/* How many ticks of a clock are in use, and how many threads this process has ever had. */
extern unsigned sd_clock_width;

void sd_clocks_widen(unsigned thread_count);
void sd_clocks_reset(void);
void sd_clocks_free(void);
void sd_clock_join(struct sd_clock *clock, const struct sd_clock *other);

/* These do nothing outside a section. */
void sd_clock_release(uint64_t object, enum sd_clock_kind clock_kind,
                      enum sd_thread_event_kind kind);
void sd_clock_acquire(uint64_t object, unsigned clock_kinds, enum sd_thread_event_kind kind);
void sd_clock_load(uint64_t offset, int order, bool is_pointer);
void sd_clock_store(uint64_t offset, int order);
void sd_clock_publish(uint64_t offset, int order); /* As that, if no pointer is followed. */
void sd_clock_fence(int order);

/* Objects that are no address. */
enum {
    SD_READERS_OBJECT = 1,
    SD_START_OBJECTS = SD_THREAD_LIMIT,
    SD_EXIT_OBJECTS = 2 * SD_THREAD_LIMIT,
    SD_INTERRUPT_OBJECTS = 3 * SD_THREAD_LIMIT
};

/* ---- buffer.c ---- */

void sd_buffers_reset(void);
void sd_buffers_free(void);
bool sd_buffer_is_empty(void);
void sd_buffer_clear(void);

/* Only entries from the first contended one on are kept, since only they can be delayed. A store's
 * offset is from SD_MEMORY_BASE. */
void sd_buffer_add(struct sd_event shape, bool is_contended);

/* Takes back what the policy delays, and returns how many entries that is. */
size_t sd_buffer_withhold(void);

/* Makes the current thread's delayed entries take effect. False if there are none. */
bool sd_buffer_resume(void);

/* ---- section.c ---- */

/* NULL unless the section is annotated. It lasts until the next thread event. */
struct sd_thread_event *sd_thread_event_add(enum sd_thread_event_kind kind);

#endif
