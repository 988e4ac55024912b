/* explore/session/harness.h: what a session needs to know of one kind of compiled code.
 *
 * A *harness* calls the code in the simulator, and keeps the reference in step with it. A *binding*
 * pairs a harness with a judge. Every `state` is what the binding's `open` has returned.
 *
 * A reference is a value. The session copies its bytes to return to it later, so whatever it points
 * to is immutable, and lies in the arena of the function that made it. */
#ifndef SD_EXPLORE_SESSION_HARNESS_H
#define SD_EXPLORE_SESSION_HARNESS_H

#include "explore/session/diagnostics.h"
#include "explore/subject/judge.h"
#include "oracle/thread_history.h"

/* What a step has done, apart from its stores. */
struct sd_effect {
    int64_t result;
    bool changes_reference; /* What the code must show. */
    bool changes_recovery;  /* The same device may now give another outcome. */
    bool may_show_later;    /* It may change what a restart shows, and nothing else. */

    /* It has failed for an injected error, and nothing says what the running code should do next.
     * Its crash states are checked, and the workload ends. */
    bool is_final;
};

enum sd_step_role {
    SD_EARLY_STEP,
    SD_LAST_STEP,
    SD_PREPARING_STEP /* It only brings about a state, and is not crashed. */
};

/* Makes a step and checks it. False if the call must end there. */
struct sd_stepper {
    void *context;
    bool (*make)(void *context, const struct sd_call *step, enum sd_step_role role,
                 int64_t *result);
};

/* Where a crash lies among the entries of a history of threads. */
struct sd_history_span {
    size_t earliest; /* It follows anything from so many of them */
    size_t latest;   /* to so many. */
    bool follows_return;
    size_t judged_at; /* How many precede the last failure. */
};

/* Runs and judges `thread` sections. */
struct sd_thread_harness {
    /* Makes a client's step, and fills in the entry of its return. */
    sd_client_driver *drive;

    /* For a crash anywhere in the span, which it may narrow: brings the reference there, and sets
     * `follows_return`. */
    void (*stand_at)(void *state, void *reference, const struct sd_thread_history *history,
                     struct sd_history_span *span);

    /* Equal for two spans only if the same crash states pass in both. */
    XXH128_hash_t (*identify)(void *state, const struct sd_thread_history *history,
                              const struct sd_history_span *span);

    /* The rest is optional. */

    /* Once a section: completes the history's steps, and makes the reference fit for any order of
     * them. What they need goes to the arena. */
    void (*prepare)(void *state, void *reference, struct sd_thread_history *history,
                    struct sd_arena *arena);

    void (*begin_run)(void *state);

    /* Judges the results of a run. Sets *is_out_of_scope if nothing says what they should be. */
    struct sd_problem (*judge_results)(void *state, const struct sd_thread_history *history,
                                       struct sd_history_span *span, bool *is_out_of_scope,
                                       struct sd_arena *arena);

    /* Once every client has returned: makes the reference that of the order that the code shows. */
    void (*conclude)(void *state, void *reference, struct sd_arena *arena,
                     struct sd_arena *scratch);

    /* Stands in for the judge, if several orders of the steps are possible. After a problem, the
     * reference holds what they allow. Counts each time that it leaves out live states. */
    struct sd_problem (*judge_crash)(void *state, void *reference,
                                     const struct sd_thread_history *history,
                                     struct sd_history_span *span, const void *outcome,
                                     struct sd_space *space, uint64_t *partial_count,
                                     struct sd_arena *arena);
};

enum sd_depth {
    SD_BOOT_ONLY,        /* What a user's next boot runs, and a reading of what it shows. */
    SD_AND_PROBE,        /* Then also the checker's own use of the result. */
    SD_AND_LOGGED_PROBE, /* Likewise, and the log receives the later steps too. */
    SD_AND_LATER_STEPS   /* The boot and those steps alone: the device is as after the log's end. */
};

struct sd_harness {
    size_t reference_size;

    /* Optional: whether `recover` remembers outcomes itself. */
    bool (*has_memo)(const struct sd_target *target);

    /* The name of what the code lacks to make the call, or NULL. */
    const char *(*lacks)(void *state, const struct sd_call *call);

    /* Formats and boots. It records in the log what belongs to the workload's history. */
    struct sd_problem (*start)(void *state, void *reference, struct sd_log *log,
                               struct sd_arena *arena);
    bool start_is_durable; /* No crash loses its stores, flushed or not. */

    /* Has the stepper make the call's steps. Returns a problem that lies between them. */
    struct sd_problem (*call)(void *state, void *reference, const struct sd_call *call,
                              struct sd_stepper stepper, int64_t *result, struct sd_arena *arena);

    /* Makes the step on the code and on the reference, and compares their results. */
    struct sd_problem (*step)(void *state, void *reference, const struct sd_call *step,
                              struct sd_effect *effect, struct sd_arena *arena);

    /* Boots from the device as it is. `log`, unless NULL, receives the events that a further crash
     * may cut. The outcome lies in the arena. */
    const void *(*recover)(void *state, const struct sd_position *position, enum sd_depth depth,
                           struct sd_log *log, struct sd_arena *arena);
    bool tells_recovery; /* How far the workload has come, so each crash point has its own. */

    const struct sd_thread_harness *threads;

    /* The rest is optional. */

    /* Those that `recover` has logged, or NULL. */
    const struct sd_later_steps *(*later_steps)(const void *outcome);

    /* False if nothing says what the step should do. */
    bool (*admits)(void *state, const void *reference, const struct sd_call *step);

    /* Turns the problem of these calls into a limit, if the code had a right to refuse them. */
    bool (*excuse)(void *state, const void *reference, struct sd_calls calls,
                   struct sd_problem *problem, struct sd_arena *arena);

    /* For checks without a crash, which take both: reads the running code, and stops it cleanly.
     * A text without a kind says that it had a right not to stop so, and no restart is checked. */
    const void *(*inspect)(void *state, const struct sd_position *position, struct sd_arena *arena);
    struct sd_problem (*shut_down)(void *state, const void *reference, struct sd_arena *arena);

    /* Whether an outcome that is not thorough would hold only a sample. */
    bool (*samples)(const void *reference);

    /* For crash lines: goes on from the outcome, or says why nothing can. */
    struct sd_problem (*adopt)(void *state, void *reference, const void *outcome,
                               struct sd_arena *arena);

    /* Between calls: copies all that the reference points to into this arena. */
    void (*move)(void *reference, struct sd_arena *arena);

    /* What the checker adds to the cost of a recovery, in a fuzzer's measure. */
    uint64_t (*probe_effort)(const void *reference);

    /* Notes what a workload that ends with this reference leaves unchecked. */
    void (*diagnose)(void *state, const void *reference, bool has_effect,
                     struct sd_diagnostics *diagnostics);
};

struct sd_code_binding {
    const struct sd_profile *profile;
    const struct sd_harness *harness;
    const struct sd_judge *judge;

    /* Whether a target that has just been loaded is of this kind. */
    bool (*claims)(const struct sd_target *target);

    /* Adapts the settings and the port, which is loaded but not yet configured. Optional. */
    enum sd_status (*configure)(struct sd_target *target, const char *contract,
                                struct sd_error *err);

    /* Once the port is configured and the contract known. Optional. */
    enum sd_status (*prepare)(struct sd_target *target, struct sd_error *err);

    /* Once a session. The target outlives the state. */
    void *(*open)(struct sd_target *target);
    void (*close)(void *state); /* Optional. */

    /* The code is not what is under test, so it is checked without a crash only at the end. */
    bool trusts_code;

    /* A workload goes on past a failure that outlasts its call, even if nothing mends that, since
     * no other workload makes the later calls. */
    bool always_goes_on;
};

/* A binding, opened. */
struct sd_bound {
    const struct sd_code_binding *binding;
    const struct sd_harness *harness;
    const struct sd_judge *judge;
    void *state;
};

#endif
