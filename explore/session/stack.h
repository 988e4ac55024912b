/* explore/session/stack.h: the history of the simulated machine, as a stack of calls.
 *
 * The first frame is the start, and each later one a call. Popping a frame returns the machine, the
 * logs and the arenas to where they were before it.
 *
 * Every frame holds a reference, stored bytes and an undo log. Once these have grown enough, the
 * top frame becomes a *checkpoint*: it keeps what later calls need, and the frames between it and
 * the last *kept* one are *forgotten*. So memory grows with a workload's state, not with its past.
 *
 * STK1  Frame n is the workload's call n, counted from 1. Threads have one frame, the last.
 * STK2  Frames that are not forgotten begin in order, within what the logs and the arenas hold.
 * STK3  Nothing follows a dead frame.
 * STK4  The stack never returns to a forgotten frame. It goes back further, and calls run again.
 * STK5  Nor does a crash line follow a checkpoint, whose own events are gone.
 * STK6  A frame with a failure or a crash is kept, since the arena holds its texts and cuts.
 * STK7  A log that is annotated, to be shown, loses no event.
 * STK8  Every pending piece is of a store in the log. */
#ifndef SD_EXPLORE_SESSION_STACK_H
#define SD_EXPLORE_SESSION_STACK_H

#include "explore/session/failures.h"
#include "explore/session/harness.h"

/* What has been checked of the state after a call. The next frame inherits it. */
struct sd_checked {
    bool live;      /* The running code, and the restarted one, were judged. */
    bool at_return; /* So was a crash now, and the frame's `at_return` counts its states. */

    /* A clean restart has passed with this device and this reference, after a shutdown that stored
     * what `shutdown_hash` stands for. */
    bool restart;
    XXH128_hash_t shutdown_hash;
    bool restart_has_failed; /* And no step has touched the device or made a promise since. */
};

struct sd_frame {
    struct sd_call call;
    bool checked; /* Crashes are explored. */

    /* What popping it restores. */
    struct sd_mark mark;
    size_t arena_used;
    size_t calls_used;
    size_t first_event;
    size_t label_count;
    size_t output_count;
    size_t first_failure;

    bool is_kept;
    bool is_checkpoint;
    bool is_forgotten; /* Its reference, pieces and steps are void. */
    size_t forgets_at; /* The size at which the next checkpoint is due. */

    /* What holds after the call. */
    void *reference;
    const struct sd_piece *pieces;
    size_t piece_count;
    int64_t result;
    struct {
        size_t end; /* Of its events. */
        const void *reference;
    } steps[SD_STEP_LIMIT];
    size_t step_count;
    const struct sd_cut *cut;    /* Of a crash line. */
    struct sd_history_span span; /* Of threads: where the crash being judged lies. */
    bool is_last_step;           /* Of the call, in progress or done. */
    bool out_of_scope; /* The contract says nothing about the call, so it was not finished. */
    bool dead;         /* Nothing sensible can follow. */
    bool is_final;     /* It is dead only because it has reported an injected error. */
    bool has_effect;   /* It has stored to the device, or changed the reference. */
    struct sd_checked done;

    struct sd_totals totals;
    struct sd_totals at_return;
};

struct sd_stack {
    SD_VEC(struct sd_frame) frames;
    size_t ready_frames;   /* How many have their totals initialised. */
    struct sd_calls calls; /* Of the workload being run, which lends them. */
    struct sd_log log;
    struct sd_pending pending;
    struct sd_arena arena;      /* Grows and shrinks with the frames. */
    struct sd_arena call_arena; /* Likewise, but is never forgotten. */

    const struct sd_harness *harness;
    const struct sd_settings *settings;
    struct sd_failure_log *failures;

    size_t memory_limit;   /* In bytes. */
    bool limits_memory;    /* A workload is left once it would take the process over that. */
    size_t largest_state;  /* 0 until one has. */
    XXH128_hash_t dropped; /* Of the events that checkpoints have dropped. */
};

/* The stack must not move afterwards. Pop every frame before freeing it. */
void sd_stack_init(struct sd_stack *stack, const struct sd_target *target,
                   struct sd_failure_log *failures);
void sd_stack_free(struct sd_stack *stack);

static inline struct sd_frame *sd_top(const struct sd_stack *stack)
{
    return &SD_LAST(stack->frames);
}

/* Pointers to frames last until the next push. */
struct sd_frame *sd_stack_push(struct sd_stack *stack, struct sd_call call, bool checked);

/* The top frame's call is over, so a later pop may return to it. */
void sd_stack_seal(struct sd_stack *stack);

/* Leaves at most so many frames. */
void sd_stack_pop_to(struct sd_stack *stack, size_t count);

/* Undoes the top frame's call, for another try. Its failures stay, as does so much of the arena. */
void sd_stack_rewind(struct sd_stack *stack, size_t arena_used);

/* The end of the frame's failures in the log. */
size_t sd_stack_failures_end(const struct sd_stack *stack, const struct sd_frame *frame);

static inline bool sd_frame_has_failed(const struct sd_stack *stack, const struct sd_frame *frame)
{
    return sd_stack_failures_end(stack, frame) > frame->first_failure;
}

/* From this event on. */
struct sd_stretch sd_stack_stretch(struct sd_stack *stack, size_t first);
bool sd_stack_has_stored(const struct sd_stack *stack, size_t first);

/* Of all events since `dropped` was zero. */
XXH128_hash_t sd_stack_digest_events(const struct sd_stack *stack);
XXH128_hash_t sd_digest_event(const struct sd_event *event, XXH128_hash_t earlier);

/* ---- Memory: checkpoint.c ---- */

/* Between calls: makes the top frame a checkpoint, if one is due. If `is_revisited`, later
 * workloads return to every call, and the nearer the better. */
void sd_stack_forget(struct sd_stack *stack, bool is_revisited);

/* After a step whose events begin here: a limit, if the workload must be left. */
struct sd_problem sd_stack_check_memory(struct sd_stack *stack, size_t first_event,
                                        struct sd_arena *arena);

#endif
