/* explore/session/session.h: checks workloads one after another on one simulated machine.
 *
 * The machine's history is a stack of frames, one for each call. A workload keeps the frames that
 * it shares with the one before, and is credited with what they found and counted. */
#ifndef SD_EXPLORE_SESSION_SESSION_H
#define SD_EXPLORE_SESSION_SESSION_H

#include "explore/crashes/causes.h"
#include "explore/session/diagnostics.h"
#include "oracle/crash_trees.h"
#include "oracle/oracle.h"

#include <signal.h>

struct sd_failure {
    uint64_t key; /* Equal for failures that probably have one cause. */
    struct sd_problem problem;
    size_t call_count; /* How many of the workload's calls lead to it. */
    bool is_further;   /* Not simply a step's first of its look: it matters if its cause is new. */
    bool is_passed;    /* It, or one before it, outlasts its call, and the workload has gone on. */
    bool stays;        /* It outlasts its call, and no store's durability ends it. */
};

struct sd_failures {
    struct sd_failure *items;
    size_t count;
    size_t capacity;
};

struct sd_failed_call {
    size_t index; /* In the workload. */
    int error;
};

/* Where a crash line goes on from. */
struct sd_resumption {
    struct sd_cut cut;
    uint64_t hash;
};

/* Lets a fuzzer follow the session, and choose which steps are crashed. */
struct sd_guide {
    void *context;
    void (*begin)(void *context);     /* Before a step or a recovery. */
    bool (*stepped)(void *context);   /* True if its crashes are to be explored. */
    bool (*recovered)(void *context); /* True if it took a new path. */
    void (*offer)(void *context, const struct sd_call *crash_line); /* One that leads down it. */
    void (*alias)(void *context, uint32_t store, uint32_t load);    /* As in struct sd_policy. */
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

    /* See forget.c. */
    bool is_kept;
    bool is_checkpoint;
    bool is_forgotten; /* Its reference, pieces and steps are gone. */
    size_t forgets_at; /* The size at which the next checkpoint is due. */

    /* What holds after the call. */
    struct sd_reference reference;
    const struct sd_piece *pieces;
    size_t piece_count;
    int64_t result;
    struct {
        size_t end; /* Of its events. */
        struct sd_allowed during;
    } steps[SD_STEP_LIMIT];
    size_t step_count;
    const struct sd_cut *cut; /* Of a crash line. */
    bool is_last_step;        /* Of the call, in progress or done. */
    bool live_checked;        /* The running tree, and the remounted one, were compared. */
    bool out_of_scope;   /* The contract says nothing about the call, so it was not finished. */
    bool dead;           /* Nothing sensible can follow. */
    bool return_checked; /* `at_return` is this state's. */
    bool has_effect;     /* It has stored to the device, or changed the tree. */

    /* A clean remount has passed with this device and this tree, after an unmount that stored what
     * `unmount_hash` stands for. */
    bool remount_passed;
    XXH128_hash_t unmount_hash;
    bool remount_has_failed; /* And no step has touched the device or made a promise since. */

    struct sd_totals totals;
    struct sd_totals at_return;
    size_t failure_count; /* In this frame and those below. */
};

/* Stops the session at one failure, and leaves the machine as it is after that step. */
struct sd_reproduction {
    uint64_t key;
    bool any;    /* Whatever its key. */
    bool latest; /* Take the step's last crash point that fails in this way, not its first. */
    bool found;
    struct sd_failure failure;
    size_t step_start; /* The step's first event. */
    struct sd_cut cuts[SD_CRASH_LIMIT];
    size_t cut_count; /* 0 if it takes no crash. */
    struct sd_arena arena;
};

struct sd_session {
    struct sd_target *target;
    struct sd_oracle oracle;
    struct sd_crash_trees *crash_trees; /* Of a recorded program, or NULL. */
    struct sd_crasher crasher;
    struct sd_causes causes;
    struct sd_diagnostics diagnostics;
    const volatile sig_atomic_t *stop; /* If set, work ends as soon as it is nonzero. */
    struct sd_reproduction *reproduction;
    const struct sd_guide
        *guide; /* Optional. The totals then hold only work that was not shared. */
    struct sd_threading *threading; /* NULL until a workload has threads. */
    bool skips_thread_crashes;
    bool limits_memory;   /* A workload is left once it would take the process over its memory. */
    size_t largest_state; /* 0 until one has. */
    bool surveys;         /* Also note the flushes and fences of recoveries. */

    /* Of the last workload. Texts last until the next one. */
    struct sd_totals totals;
    struct sd_failures failures;
    size_t call_count;
    size_t first_thread;
    bool out_of_scope;
    bool stopped;
    bool cut_short;         /* A lasting failure kept its later calls from running. */
    size_t reached;         /* How many calls have begun. */
    const char *stopped_in; /* NULL, or where, as whoever ran the workload describes it. */
    SD_VEC(struct sd_failed_call) failed_calls;
    bool has_success; /* Of a call after the set-up, other than one that cannot fail. */
    bool has_effect;  /* As in a frame. */

    struct sd_arena arena; /* Grows and shrinks with the frames. */
    struct sd_arena calls; /* Likewise, but is never forgotten. */
    uint64_t dropped_hash; /* Of the events that were. */
    struct sd_arena scratch;
    struct sd_arena texts;
    struct sd_log log;
    struct sd_log spare_log;
    struct sd_pending pending;
    struct sd_pending spare_pending;
    SD_VEC(struct sd_frame) frames; /* The first is mkfs and mount; then one a call. */
    size_t ready_frames;            /* How many have their totals initialised. */
    struct sd_failures frame_failures;

    /* Of the step being checked. */
    enum sd_op op;
    size_t step_failures;
    struct sd_mark shown[SD_CRASH_LIMIT];
    size_t shown_count;
    bool collects;
    bool took_new_path; /* The last recovery, by the guide's word. */
    SD_VEC(struct sd_resumption) resumptions;
};

/* ---- Workloads: session.c ---- */

/* The session must not move afterwards. */
void sd_session_init(struct sd_session *session, struct sd_target *target);
void sd_session_free(struct sd_session *session);

/* Returns the machine to its state before mkfs. */
void sd_session_clear(struct sd_session *session);

void sd_session_check(struct sd_session *session, const struct sd_workload *workload);

/* Whether two runs of the workload, without crashes, issue the same events. */
bool sd_session_repeats(struct sd_session *session, const struct sd_workload *workload);

uint64_t sd_session_hash_event(const struct sd_event *event, uint64_t hash);

/* Whether a unit's recovery, after all its operations, so much as looks at memory. */
bool sd_session_recovery_looks(struct sd_session *session);

/* The first call of the workload that the port lacks, or NULL. */
const char *sd_session_lacks(const struct sd_session *session, const struct sd_workload *workload);

/* ---- Memory: forget.c ---- */

/* --memory, or its default. */
uint64_t sd_worker_megabytes(const struct sd_settings *settings);

/* Between calls, if no crash line comes next: makes the top frame a checkpoint, if one is due. */
void sd_session_forget(struct sd_session *session);

/* After a step whose events begin here: a limit, if the workload must be left. */
struct sd_problem sd_session_check_memory(struct sd_session *session, size_t first_event);

/* ---- The top frame's call: steps.c ---- */

void sd_frame_start(struct sd_session *session);
void sd_frame_call(struct sd_session *session);
void sd_frame_resume(struct sd_session *session);

/* Compares the tree as it is, and after a clean remount, unless that is done. */
void sd_frame_check_live(struct sd_session *session);

/* Crashes once the call has returned, unless that is done. */
void sd_frame_check_return(struct sd_session *session);

/* Whether the log holds a store, from this event on. */
bool sd_frame_has_stored(const struct sd_session *session, size_t first);

/* If the port was right to refuse space to these calls, turns their problem into a limit. */
bool sd_frame_excuse(struct sd_session *session, struct sd_calls calls, struct sd_problem *problem);

/* ---- Recovery and failures: outcomes.c and failures.c ---- */

extern const struct sd_recovery sd_port_recovery;

uint64_t sd_session_key(const struct sd_session *session, const struct sd_problem *problem,
                        const struct sd_crash *crash);

/* Records a problem of the top frame. `crash` is NULL if there was none. */
enum sd_reaction sd_session_fail(struct sd_session *session, const struct sd_problem *problem,
                                 struct sd_crash *crash);

/* After a step's crashes: lets the workload go on past failures that outlast the step. */
void sd_session_pass_failures(struct sd_session *session);

/* Judges a recovery from a crash within the top frame's last step, or after it. */
struct sd_problem sd_session_judge(struct sd_session *session, const struct sd_outcome *outcome,
                                   bool returned, struct sd_space *space, struct sd_arena *arena);

/* What a unit's recovery is told, of a crash within the top frame or at its end. */
bool sd_session_has_returned(const struct sd_session *session, bool at_end);

/* Whether a reproduction has found its failure, or the session was told to stop. */
bool sd_session_is_over(struct sd_session *session);

#endif
