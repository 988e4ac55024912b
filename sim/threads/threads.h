/* sim/threads/threads.h: a port's threads, as coroutines under a deterministic scheduler.
 *
 * Outside a *section*, a thread runs until it must wait, and nothing is watched. Within one, a
 * policy chooses at each *point* who runs next, and every access goes to the race detector. */
#ifndef SD_SIM_THREADS_THREADS_H
#define SD_SIM_THREADS_THREADS_H

#include "base/digest.h"
#include "base/thread_set.h"
#include "sim/machine/image.h"

enum {
    SD_HELD_LIMIT = 6 /* How many of a thread's locks an account lists. */
};

enum sd_point_kind {
    SD_AT_SYNC,     /* Before a lock, a wake, an atomic or the like. */
    SD_AT_ACCESS,   /* Before a plain access or a flush. */
    SD_AT_FENCE,    /* Before something becomes durable. */
    SD_AT_BOUNDARY, /* Between two calls, or before a store buffer must drain. */
    SD_AT_WAIT /* The current thread has ended or waits. It is enabled only if it may time out. */
};

struct sd_offer {
    enum sd_point_kind kind;
    uint32_t site;
    unsigned current;
    struct sd_thread_set enabled;
    struct sd_thread_set callers; /* Those that run the workload. */
    XXH128_hash_t
        state; /* Equal for schedules that differ only in the order of independent steps. */
    bool may_wake_spuriously; /* The current thread, which `enabled` holds along with others. */
};

enum {
    SD_PARK = 1 << 8 /* With a thread's number: the current one never runs again. */
};

struct sd_policy {
    void *context;

    /* Whether the site of this thread is a point, or its store may be delayed. */
    bool (*is_contended)(void *context, unsigned thread, uint32_t site, enum sd_point_kind kind);
    bool watches_accesses; /* Some plain access may be. */

    /* Its order against another thread's step has mattered. */
    void (*contend)(void *context, unsigned thread, uint32_t site, enum sd_point_kind kind);

    /* Returns an enabled thread. */
    unsigned (*pick)(void *context, const struct sd_offer *offer);

    /* Whether an entry stays in the buffer of a thread that is being preempted. */
    bool (*delays)(void *context);

    /* Optional: a load has seen another thread's store. */
    void (*alias)(void *context, uint32_t store, uint32_t load);
    void *alias_context;
};

/* What a thread has done in a section, for its timeline. */
struct sd_thread_event {
    enum sd_thread_event_kind {
        SD_THREAD_CALL, /* `number` says which. */
        SD_THREAD_RETURN,
        SD_THREAD_LOCK,
        SD_THREAD_SHARED_LOCK,
        SD_THREAD_UNLOCK,
        SD_THREAD_RELEASE,
        SD_THREAD_ACQUIRE,
        SD_THREAD_SPAWN,
        SD_THREAD_START,
        SD_THREAD_EXIT,
        SD_THREAD_LOAD,
        SD_THREAD_STORE,
        SD_THREAD_FREE,
        SD_THREAD_BLOCK,
        SD_THREAD_PREEMPT, /* `number` entries stay in its buffer. */
    } kind;
    unsigned thread;
    size_t number;
    size_t event; /* How many device events precede it. */
    size_t after; /* 1 + the event of another thread that happens before it, or 0. */
    struct sd_call_site site;
    uint64_t offset;
    bool is_reading; /* In a read section. */
    size_t held_count;
    struct {
        struct sd_call_site site;
        bool shared;
    } held[SD_HELD_LIMIT];
};

struct sd_race {
    enum sd_race_kind {
        SD_PLAIN_RACE,
        SD_DISJOINT_BITS, /* Each thread changes another bit of one word. */
        SD_HALF_MARKED
    } kind;
    uint32_t addresses[2]; /* Of the instructions, the earlier first. */
    bool writes[2];
    uint8_t threads[2];
    size_t thread_events[2];
    uint64_t offset;
};

/* Keep it from run to run, for the sake of its arrays. */
struct sd_section_run {
    const struct sd_image *image;
    const struct sd_policy *policy;
    bool is_annotated; /* Thread events are kept. */
    size_t caller_count;
    void (*caller)(void *context, size_t index); /* The body of each. */
    void *context;

    /* The results. */
    enum sd_ending {
        SD_ALL_RETURNED,
        SD_CUT_OFF, /* Only parked threads could have gone on. */
        SD_DEADLOCKED,
        SD_ENDED_IN_FAULT
    } ending;
    unsigned callers[SD_THREAD_LIMIT]; /* Their threads. */
    const char *names[SD_THREAD_LIMIT];
    bool is_stuck[SD_THREAD_LIMIT]; /* Of a deadlock, with where each waits. */
    struct sd_call_site stuck_at[SD_THREAD_LIMIT];
    XXH128_hash_t state;
    SD_VEC(struct sd_race) races;
    SD_VEC(struct sd_thread_event) thread_events;
};

/* Runs the callers side by side, with the port's own threads. */
void sd_threads_run(struct sd_section_run *section);
void sd_threads_free(struct sd_section_run *section);

unsigned sd_threads_current(void);

/* ---- For a caller's body ---- */

void sd_threads_begin_call(size_t number, uint32_t stamp, unsigned cpu);
void sd_threads_drain(void);
void sd_threads_end_call(size_t number);
void sd_threads_boundary(void);

/* Makes the order of calls and returns part of the state. The bytes stand for the next of them. */
void sd_threads_note_history(const void *entry, size_t size);

/* ---- For the rest of sim/ ---- */

/* Around each call into the port, on its stack; and after one that has faulted. */
void sd_threads_enter(void);
void sd_threads_leave(void);
void sd_threads_abandon(void);

/* Each may switch threads, so it precedes every check. `address` is 0 if it is not known. */
void sd_threads_access(uint64_t offset, size_t size, bool writes, uint32_t address);
void sd_threads_atomic(uint64_t offset, size_t size);
void sd_threads_free_block(uint64_t offset, size_t size);
void sd_threads_event(const struct sd_event *event); /* A flush or a fence. */

#endif
