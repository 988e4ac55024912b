/* subjects/pmem/run.h: one recorded process of a real program, crashed step by step. */
#ifndef SD_SUBJECTS_PMEM_RUN_H
#define SD_SUBJECTS_PMEM_RUN_H

#include "explore/explain/blame.h"
#include "explore/run/check.h"
#include "explore/session/session.h"
#include "oracle/observation.h"
#include "sim/record/pmem/scratch_pool.h"

enum {
    SD_SNAPSHOT_LIMIT = 32,
    SD_PMEM_TRIAL_LIMIT = 300 /* Recoveries for each part of blaming one failure. */
};

/* Some bytes of a watched line that a recovery has read, and what they held. */
struct sd_reading {
    uint32_t line;
    bool is_coarse; /* They merely lie in a page that it has touched, which it was not followed in.
                     */
    uint64_t mask;
    uint8_t bytes[SD_LINE];
};

struct sd_known_recovery {
    struct sd_observation observation;
    struct sd_reading *items;
    size_t count;
};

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
    uint32_t too_early;  /* The stack of the store that came too early, or 0. */
    uint64_t last_point; /* At which it was open. */
    bool prolongs;
};

struct sd_pmem_causes {
    SD_VEC(struct sd_pmem_cause) known;
    SD_VEC(uint32_t) stacks;
    uint64_t point; /* Counts the crash points. */
    size_t first;   /* The first event that may be blamed. */
    unsigned hangs;
    struct sd_pending pending;
    struct sd_arena scratch;
};

/* Enough to make a failing image again, in another process. */
struct sd_pmem_witness {
    uint64_t key;
    size_t step;
    size_t point;
    bool at_end;
    bool is_further; /* Its step has failed alike before. */
    uint32_t shape;
    const char *lost; /* The pending pieces, as a list of ranges. */
};

/* That the run could have failed. The workers share it, and only ever set its members. */
struct sd_pmem_evidence {
    bool has_stores;
    bool reads_stores; /* The judge has read a byte that the program had changed. */
    bool
        output_varies; /* What is observed after some command is not what is observed at the end. */
    bool has_crashed_start_up;
};

struct sd_pmem_run {
    struct sd_settings settings;
    struct sd_scratch_pool scratch_pool;
    const struct sd_pmem_guide *guide; /* Optional. */
    double began;
    bool wants_first;             /* A step is left at its first failure. */
    const char *replayed_problem; /* A trace's commands may end before the check is content. */
    struct sd_pmem_evidence *evidence;
    struct sd_observation final; /* Of the process that was verified last. */

    /* These only grow, until their owner clears them. */
    struct sd_totals totals;
    struct sd_diagnostics
        diagnostics;         /* An address is within a module, and `op` is that module's hash. */
    struct sd_error trouble; /* Unless empty: why some state went unjudged. */

    /* Of the process. */
    struct sd_recorded_run recorded;
    const char *start;
    struct sd_words commands;     /* Borrowed. */
    size_t earlier;               /* Lines of the script that precede them. */
    size_t shown;                 /* How many events the image shows, */
    SD_VEC(struct sd_piece) lost; /* but for these. */
    struct sd_pending pending;
    size_t passed; /* The events that `pending` is after. */
    struct sd_arena arena;

    /* Of the step. */
    size_t step;
    size_t allowed_for; /* The step that `allowed` belongs to, or SIZE_MAX. */
    struct sd_observation allowed[2];
    struct sd_failures failures;
    SD_VEC(struct sd_pmem_witness) witnesses; /* One for each. */
    struct sd_pmem_causes causes;
    struct sd_pmem_following following;
    struct sd_reproduction *reproduction;
    struct sd_crasher crasher;
    struct sd_space *space;
    struct sd_crash point; /* Only its place and what is pending. */
    uint64_t point_images; /* A lower bound, or 0 if the point is not covered in full. */
    bool took_new_path;
    bool is_left; /* The rest of the step is not explored. */
    SD_VEC(struct sd_known_recovery) known;
    struct sd_arena scratch;

    bool is_untracked;         /* The checker behaves differently on guarded pages. */
    unsigned confirmations[2]; /* That it does not: of passes, and of failures. */
    uint64_t snapshots[SD_SNAPSHOT_LIMIT];
    size_t snapshot_count;
};

/* ---- Processes: run.c ---- */

/* `settings` names the program. The run must not move. Close it whatever the result. */
enum sd_status sd_pmem_open(struct sd_pmem_run *run, const struct sd_settings *settings,
                            const char *preload, struct sd_error *err);
void sd_pmem_close(struct sd_pmem_run *run);

/* Starts the clock. From now on, --time and an interrupt end whatever process is running. */
void sd_pmem_begin(struct sd_pmem_run *run, const struct sd_check *check);

/* Once the search is over: lets processes run on past a halt, by a short grace and so much more. */
void sd_pmem_allow_overtime(struct sd_pmem_run *run, double seconds);

/* In a worker, before anything else. */
enum sd_status sd_pmem_fork(struct sd_pmem_run *run, struct sd_error *err);

/* Once `recorded` is filled in. */
void sd_pmem_adopt(struct sd_pmem_run *run, const char *start, struct sd_words commands,
                   size_t earlier);

/* Records the script's last process, on a copy. The images that the others leave are kept as
 * snapshots. If the last one fails, the recorded run has only its ending. */
enum sd_status sd_pmem_play(struct sd_pmem_run *run, struct sd_words script, struct sd_error *err);

/* Fails unless the final image passes, and is like that of another crash-free run. */
enum sd_status sd_pmem_verify(struct sd_pmem_run *run, struct sd_error *err);

/* Makes the image show the crash state. */
void sd_pmem_show(struct sd_pmem_run *run, const struct sd_cut *cut);

/* Makes `pending` what it is before the event. */
void sd_pmem_pass_to(struct sd_pmem_run *run, size_t event);

/* Notes what is wasted, and the stores that their transactions lack. */
void sd_pmem_diagnose(struct sd_pmem_run *run);

uint16_t sd_module_hash(const char *module);
uint32_t sd_site_hash(const struct sd_pmem_run *run, const struct sd_call_site *site, size_t depth);

/* ---- The judge: judge.c ---- */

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

/* Replaces `failures`. A reproduction's key also selects the crash points. */
void sd_pmem_crash(struct sd_pmem_run *run, size_t step);

/* Makes it the step that was crashed last, without crashing it. False if there is trouble. */
bool sd_pmem_select(struct sd_pmem_run *run, size_t step);

/* Recovers one state of the step that was crashed last, plainly. */
struct sd_problem sd_pmem_try(struct sd_pmem_run *run, const struct sd_cut *cut,
                              struct sd_arena *arena);

/* ---- Causes: causes.c ---- */

/* While the step is being crashed: whether the state's failure has a cause that is new to it.
 * If so, the state and its problem become the least that show it, and the signature stands for the
 * culprits' lines. They may lie in the causes' scratch. */
bool sd_pmem_attribute(struct sd_pmem_run *run, struct sd_cut *cut, struct sd_problem *problem,
                       uint32_t *signature);

/* How many frames name the culprit: its line, and the callers that set it apart from the others. */
size_t sd_pmem_culprit_depth(const struct sd_pmem_run *run, const struct sd_culprits *culprits,
                             const struct sd_culprit *culprit);

bool sd_pmem_has_many_causes(const struct sd_pmem_run *run);
void sd_pmem_causes_free(struct sd_pmem_causes *causes);

/* ---- Whether the judge can fail: vacuity.c ---- */

/* Adds to the evidence what the run's process shows. */
enum sd_status sd_pmem_test_reads(struct sd_pmem_run *run, struct sd_error *err);

/* Why no crash could have failed, or NULL. The run still holds the process that it has verified. */
const char *sd_pmem_vacuity(struct sd_pmem_run *run);

/* ---- Recovery by another process: images.c ---- */

/* The `run` of a struct sd_recovery. It returns a struct sd_observation. */
const void *sd_pmem_recover(void *context, struct sd_space *settled, struct sd_decider decider,
                            struct sd_log *log, struct sd_arena *arena);

/* Before the first recovery at a crash point. */
void sd_pmem_enter_point(struct sd_pmem_run *run, uint32_t place);

/* While a stretch is being crashed: judges any state of it, by a known recovery if one applies. */
struct sd_problem sd_pmem_retry(struct sd_pmem_run *run, const struct sd_cut *cut,
                                struct sd_arena *arena);

/* Finds or adds the guard of the offset's page. NULL if there are too many. */
struct sd_wire_guard *sd_pmem_guard(struct sd_wire *wire, struct sd_map *index, uint64_t offset);

#endif
