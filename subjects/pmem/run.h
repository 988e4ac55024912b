/* subjects/pmem/run.h: one recorded process of a real program, crashed step by step.
 *
 * A *step* is the program's start-up, or what it does about one line of its input. */
#ifndef SD_SUBJECTS_PMEM_RUN_H
#define SD_SUBJECTS_PMEM_RUN_H

#include "explore/crashes/blame.h"
#include "explore/run/check.h"
#include "explore/session/diagnostics.h"
#include "explore/session/failures.h"
#include "explore/subject/judge.h"
#include "oracle/observation.h"
#include "sim/record/pmem/scratch_pool.h"

enum {
    SD_SNAPSHOT_LIMIT = 32,
    SD_PMEM_TRIAL_LIMIT = 300 /* Recoveries for each part of blaming one failure. */
};

/* Some bytes of a watched line that a recovery has read, and what they held. */
struct sd_reading {
    uint64_t offset; /* Of the line, */
    sd_atom symbol;  /* and of its first byte. */
    bool is_coarse;  /* They merely lie in a page that it touched, and was not followed in. */
    uint64_t mask;
    uint8_t bytes[SD_LINE];
};

struct sd_known_recovery {
    struct sd_observation observation;
    size_t printed;          /* What it was told of the output. */
    struct sd_events events; /* Only if a further crash may cut them. */
    struct sd_reading *items;
    size_t count;
};

/* What is known of recoveries holds for one stretch, whose symbols it names. */
struct sd_known_recoveries {
    uint64_t stretch;
    SD_VEC(struct sd_known_recovery) all;
    struct sd_arena arena;
};

/* One state of the pool after crashes in a row. The first cuts the recorded run, and each further
 * one the recovery from the one before. */
struct sd_pmem_state {
    unsigned depth; /* Of the last. */
    struct sd_cut cuts[SD_CRASH_LIMIT];
    const struct sd_event *events[SD_CRASH_LIMIT];
};

static inline struct sd_pmem_state sd_pmem_with_last(const struct sd_pmem_state *state,
                                                     const struct sd_cut *cut)
{
    struct sd_pmem_state other = *state;
    other.cuts[other.depth] = *cut;
    return other;
}

struct sd_pmem_guide {
    void *context;
    bool (*recovered)(void *context, const struct sd_wire *wire); /* True if it took a new path. */
    void (*offer)(void *context, const char *crash_line);
};

/* How much following a recovery's accesses has been worth, at one crash point. */
struct sd_pmem_following {
    bool has_pruned;
    unsigned runs;
    struct sd_map lost_lines; /* In some run that was followed. */
    uint32_t place;
    struct sd_map fruitless; /* The places of the step's points at which nothing was pruned. */
};

/* The terms are those of causes.c. */
struct sd_pmem_cause {
    struct sd_problem problem; /* Without its text. */
    size_t first_lost;         /* Among the stacks. */
    size_t lost_count;
    struct sd_call_site too_early; /* The stack of the store that came too early, or zeroes. */
    uint64_t last_point;           /* At which it was open. */
    bool prolongs;
};

/* Of the crashes of one depth. */
struct sd_pmem_causes {
    SD_VEC(struct sd_pmem_cause) known;
    SD_VEC(struct sd_call_site) stacks;
    uint64_t point;   /* Counts the crash points, and skips one between recoveries. */
    uint64_t stretch; /* Where that point lies. */
    size_t event;
    size_t first; /* The first event that may be blamed. */
    struct sd_pending pending;
};

/* What the verdict must know of all runs. The workers share it, and only ever set its members. */
struct sd_pmem_shared {
    bool has_stores;
    bool reads_stores;  /* The judge has read a byte that the program had changed. */
    bool output_varies; /* Some step is observed to end otherwise than the last. */
    bool has_crashed_start_up;
    bool has_crashed_recovery;
    bool has_inferred_recovery; /* A recovery that was crashed has stores without hooks. */
};

struct sd_pmem_byte {
    uint64_t offset;
    uint8_t value;
};

struct sd_pmem_run {
    struct sd_settings settings;
    struct sd_scratch_pool scratch_pool;
    const struct sd_judge *judge;
    const struct sd_pmem_guide *guide; /* Optional. */
    double began;
    bool is_worker;
    bool wants_first;             /* A step is left at its first failure. */
    const char *replayed_problem; /* A trace's commands may end before the check is content. */
    struct sd_pmem_shared *shared;
    struct sd_observation final; /* Of the process that was verified last. */

    /* These only grow, until their owner clears them. */
    struct sd_totals totals;
    struct sd_diagnostics
        diagnostics;         /* An address is within a module, and `op` is that module's hash. */
    struct sd_error trouble; /* Unless empty: why some state went unjudged. */

    /* Of the process. */
    struct sd_recorded_run recorded;
    const char *start;
    struct sd_words commands;                /* Borrowed. */
    size_t earlier;                          /* Lines of the script that precede them. */
    struct sd_text earlier_output;           /* Of the processes that those lines ran. */
    size_t shown;                            /* How many events the image shows, */
    SD_VEC(struct sd_piece) lost;            /* but for these, */
    SD_VEC(struct sd_pmem_byte) overwritten; /* and for what recoveries have stored on top. */
    struct sd_pending pending;
    size_t passed; /* The events that `pending` is after. */
    struct sd_arena arena;

    /* Of the step. */
    size_t step;
    size_t allowed_for; /* The step that `allowed` belongs to, or SIZE_MAX. */
    struct sd_observation allowed[2];
    struct sd_failures failures;
    struct sd_words witnesses; /* One for each, as witness.c writes it. */
    const uint64_t *wanted;    /* The key of the one failure that is looked for, or NULL. */
    bool has_found;
    unsigned hangs;
    struct sd_pmem_causes causes[SD_CRASH_LIMIT];
    struct sd_pmem_following following;
    struct sd_crasher crasher;
    unsigned entered;      /* How many of its crashes have struck. */
    uint64_t point_images; /* A lower bound, or 0 if the point is not covered in full. */
    bool took_new_path;
    bool is_left; /* The rest of the step is not explored. */
    struct sd_known_recoveries known[SD_CRASH_LIMIT];
    struct sd_arena scratch; /* For one class of states. */

    bool is_untracked;         /* The checker behaves differently on guarded pages. */
    unsigned confirmations[2]; /* That it does not: of passes, and of failures. */
    XXH128_hash_t snapshots[SD_SNAPSHOT_LIMIT];
    size_t snapshot_count;
};

/* ---- Processes: run.c ---- */

/* `settings` names the program. The run must not move. Close it whatever the result. */
enum sd_status sd_pmem_open(struct sd_pmem_run *run, const struct sd_settings *settings,
                            const char *preload, struct sd_error *err);
void sd_pmem_close(struct sd_pmem_run *run);

/* Starts the clock. From now on, --time and an interrupt end whatever process is running. */
void sd_pmem_begin(struct sd_pmem_run *run, const struct sd_check *check);

/* Once the search is over: lets processes run for as long as shrinking may, and so much more. */
void sd_pmem_allow_overtime(struct sd_pmem_run *run, double seconds);

/* In a worker, before anything else. Later calls do nothing. */
enum sd_status sd_pmem_fork(struct sd_pmem_run *run, struct sd_error *err);

/* Once `recorded` is filled in. */
void sd_pmem_adopt(struct sd_pmem_run *run, const char *start, struct sd_words commands,
                   size_t earlier);

/* Records the script's last process, on a copy. The images that the others leave are kept as
 * snapshots. If the last one fails, the recorded run has only its ending. */
enum sd_status sd_pmem_play(struct sd_pmem_run *run, struct sd_words script, struct sd_error *err);

/* Fails unless the final image passes, and is like that of another crash-free run. */
enum sd_status sd_pmem_verify(struct sd_pmem_run *run, struct sd_error *err);

/* These make the image show the crash state, and SUNDEW_OUTPUT what had been printed by then. */
void sd_pmem_show(struct sd_pmem_run *run, const struct sd_cut *cut);
void sd_pmem_show_state(struct sd_pmem_run *run, const struct sd_pmem_state *state);

/* Records the recovery from the image that is shown, which is known to succeed. Anything else is
 * trouble. Free the zeroed `recorded` whatever the result. */
enum sd_status sd_pmem_record_recovery(struct sd_pmem_run *run, struct sd_recorded_run *recorded);

/* Makes `pending` what it is before the event. */
void sd_pmem_pass_to(struct sd_pmem_run *run, size_t event);

/* Notes what is wasted, and the stores that their transactions lack. */
void sd_pmem_diagnose(struct sd_pmem_run *run);

uint16_t sd_module_hash(const char *module);
uint32_t sd_site_hash(const struct sd_pmem_run *run, const struct sd_call_site *site, size_t depth);

/* ---- The judge: judge.c ---- */

/* Their outcome is an observation. The reference of the second is the two that are allowed. */
extern const struct sd_judge sd_command_judge;
extern const struct sd_judge sd_output_judge;

/* If not, all steps are judged alike, and need no reference. */
static inline bool sd_pmem_steps_promise(const struct sd_pmem_run *run)
{
    return run->judge->promises(NULL, run->allowed, NULL);
}

/* Recovers whatever is at the scratch pool's path. */
enum sd_status sd_pmem_observe(struct sd_scratch_pool *scratch_pool, enum sd_wire_mode mode,
                               struct sd_arena *arena, struct sd_observation *observation,
                               struct sd_error *err);

/* What is observed after a crash-free run of the process's first `count` commands, or with SIZE_MAX
 * without any run. It replaces the file at the scratch pool's path. */
enum sd_status sd_pmem_observe_crash_free(struct sd_pmem_run *run, size_t count,
                                          struct sd_observation *observation, struct sd_error *err);

/* Of a crash in the selected step. */
struct sd_problem sd_pmem_judge(const struct sd_pmem_run *run, const struct sd_observation *found,
                                bool has_returned, struct sd_arena *arena);

/* ---- Crashes: crash.c ---- */

/* Replaces `failures`. */
void sd_pmem_crash(struct sd_pmem_run *run, size_t step);

/* Crashes the step only until it fails with this key. Returns the witness, or NULL. */
const char *sd_pmem_find(struct sd_pmem_run *run, size_t step, uint64_t key);

/* Makes it the step that was crashed last, without crashing it. False if there is trouble. */
bool sd_pmem_select(struct sd_pmem_run *run, size_t step);

/* Recovers one state of the step that was crashed last, plainly. */
struct sd_problem sd_pmem_try(struct sd_pmem_run *run, const struct sd_pmem_state *state,
                              struct sd_arena *arena);

/* ---- Causes: causes.c ---- */

/* Before each class of states is judged. */
void sd_pmem_count_point(struct sd_pmem_run *run, const struct sd_crash *crash);

/* Whether the failure of this state of the crash has a cause that is new to the step. If so, the
 * state and its problem become the least that show it, and the signature stands for the culprits'
 * lines. They may lie in the run's scratch. */
bool sd_pmem_attribute(struct sd_pmem_run *run, struct sd_crash *crash, struct sd_pmem_state *state,
                       struct sd_problem *problem, uint32_t *signature);

bool sd_pmem_has_many_causes(const struct sd_pmem_run *run, unsigned depth);
void sd_pmem_forget_causes(struct sd_pmem_run *run);

/* ---- Failures as text, for another process: witness.c ---- */

struct sd_pmem_witness {
    size_t step;
    uint32_t shape;  /* Of the problem. */
    bool is_further; /* Its step has failed alike before. */
    struct sd_pmem_state state;
};

const char *sd_pmem_witness_write(const struct sd_pmem_witness *witness, struct sd_arena *arena);

/* Selects its step, and brings its state about again. For each crash but the first, that fills in
 * one of the zeroed `recoveries`; free them whatever the result. False if there is trouble, or if a
 * recovery has become too short. */
bool sd_pmem_witness_read(struct sd_pmem_run *run, const char *text, struct sd_arena *arena,
                          struct sd_recorded_run *recoveries, struct sd_pmem_witness *witness);

/* ---- Whether the judge can fail: vacuity.c ---- */

/* Adds to `shared` what the run's process shows. */
enum sd_status sd_pmem_test_reads(struct sd_pmem_run *run, struct sd_error *err);

/* Why no crash could have failed, or NULL. The run still holds the process that it has verified. */
const char *sd_pmem_vacuity(struct sd_pmem_run *run);

/* ---- Recovery by another process: images.c ---- */

/* The `run` of a struct sd_recovery. It returns a struct sd_observation. */
const void *sd_pmem_recover(void *context, struct sd_space *settled, struct sd_decider decider,
                            struct sd_log *log, struct sd_arena *arena);

/* Before the first recovery at a crash point. */
void sd_pmem_enter_point(struct sd_pmem_run *run, uint32_t place);

/* The live state that the decider favours, or without one the newest. */
struct sd_pmem_state sd_pmem_settle(struct sd_crash *crash, const struct sd_decider *decider,
                                    struct sd_arena *arena);

/* Judges any state of the crash's stretch, by a known recovery if one applies. */
struct sd_problem sd_pmem_retry(struct sd_pmem_run *run, struct sd_crash *crash,
                                const struct sd_pmem_state *state, struct sd_arena *arena);

/* Finds or adds the guard of the offset's page. NULL if there are too many. */
struct sd_wire_guard *sd_pmem_guard(struct sd_wire *wire, struct sd_map *index, uint64_t offset);

#endif
