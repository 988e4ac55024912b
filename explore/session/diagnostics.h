/* explore/session/diagnostics.h: facts about the port's instructions that a run notices in passing.
 * They form a set, so it does not matter how the work was divided. */
#ifndef SD_EXPLORE_SESSION_DIAGNOSTICS_H
#define SD_EXPLORE_SESSION_DIAGNOSTICS_H

#include "explore/crashes/crash.h"
#include "explore/session/target.h"
#include "oracle/report.h"

enum sd_diagnostic_kind {
    SD_CLEAN_FLUSH,
    SD_REPEATED_FLUSH,
    SD_IDLE_FENCE,
    SD_UNFLUSHED_STORE,
    SD_BIT_RACE,
    SD_HALF_MARKED_RACE,
    SD_REPEATED_ADDITION,
    SD_UNLOGGED_STORE,
    SD_USEFUL_ADDITION,
    SD_USEFUL_FLUSH,
    SD_USEFUL_FENCE,
    SD_SEEN_FLUSH, /* Whether of use or not. */
    SD_SEEN_FENCE,
    SD_CALLED, /* With `op`; only the calls that sync. */
    SD_FELL_SHORT,
    SD_CRASH_LINE,
    SD_MANY_SCHEDULES,
    SD_RANDOM_SCHEDULES,
    SD_MIXED_ORDERS,
    SD_MANY_ORDERS,

    /* See results.h. */
    SD_CALL_FAILS, /* `address` counts the calls of the set-up and the files. */
    SD_FILE_FAILS, /* Every call of the file with this number does. */
    SD_SOME_CALL_FAILS,
    SD_SOME_CALL_SUCCEEDS,
    SD_NO_EFFECT, /* A workload has stored nothing and changed nothing. */
    SD_SOME_EFFECT,
    SD_NO_RECOVERY, /* Nor does the unit's recovery look at anything. */
    SD_STOCK_TREE,
    SD_SAMPLED_PATHS,
    SD_CALL_RUNS,    /* With `op`. */
    SD_CALL_CUT_OFF, /* Likewise: a lasting failure came before it. */
    SD_DIAGNOSTIC_KIND_COUNT,
};

struct sd_diagnostic {
    uint32_t address;
    uint8_t kind;
    uint8_t shortfall; /* Or an errno value. */
    uint16_t op;
};

struct sd_diagnostics {
    struct sd_diagnostic *items;
    size_t count;
    size_t capacity;
    struct sd_map known;
};

void sd_diagnostics_add(struct sd_diagnostics *diagnostics, struct sd_diagnostic diagnostic);
void sd_diagnostics_free(struct sd_diagnostics *diagnostics);

/* Whether a flush or fence does anything. The device must have warnings. */
enum sd_diagnostic_kind sd_judge_use(const struct sd_pending *pending,
                                     const struct sd_event *event);

/* Notes whether a flush or fence does anything. `pending` is as before the event. */
void sd_diagnostics_observe(struct sd_diagnostics *diagnostics, const struct sd_pending *pending,
                            const struct sd_event *event);

/* Notes only that the port executes a flush or fence. */
void sd_diagnostics_survey(struct sd_diagnostics *diagnostics, const struct sd_event *event);

/* Notes the stores that no flush has covered. */
void sd_diagnostics_unflushed(struct sd_diagnostics *diagnostics, const struct sd_pending *pending,
                              const struct sd_event *events);

struct sd_locator {
    void *context;
    struct sd_source_line (*find)(void *context, uint32_t address);
};

void sd_diagnostics_warn(const struct sd_diagnostics *diagnostics, const struct sd_model *model,
                         struct sd_locator locator, struct sd_arena *arena,
                         struct sd_report *report);

/* Adds the warnings and the limits to the report. */
void sd_diagnostics_report(const struct sd_diagnostics *diagnostics, struct sd_target *target,
                           struct sd_arena *arena, struct sd_report *report);

#endif
