/* explore/crashes/crash.h: visits every crash point of a stretch of events, and every state at
 * each. It knows nothing of ports or file systems: recovery is an interface. */
#ifndef SD_EXPLORE_CRASHES_CRASH_H
#define SD_EXPLORE_CRASHES_CRASH_H

#include "explore/crashes/chooser.h"
#include "explore/crashes/totals.h"
#include "models/devices/space.h"
#include "oracle/finding.h"
#include "oracle/later_steps.h"
#include "sim/machine/event_log.h"

enum {
    SD_CRASH_LIMIT = 8,
    SD_DEFAULT_BUDGET = 1000,
    SD_DEAR_BUDGET = 100, /* The smallest default where each recovery may start a process. */
    SD_DEFAULT_PREEMPTIONS = 2
};

/* One crash. Those that strike during its recovery lie above it. */
struct sd_crash {
    struct sd_crash *below;
    unsigned depth;
    const struct sd_event *events; /* From the first that a pending piece may name. */
    size_t point;                  /* It strikes before this event. */
    uint64_t stretch;              /* Counts those that crashes of this depth have cut. */
    size_t later_step;             /* Which one it strikes, from 1. Or 0. */
    bool at_end;                   /* Of the stretch, or of that step. */
    bool is_narrowed;              /* By `exclude`. */
    bool is_tentative; /* Checksums are choices, so a judge only says whether it would fail. */
    bool sampled;      /* A judge sets this if it follows up only some of the states. */
    uint64_t judged;   /* And this, if it knows how many of the live states those are. */
    struct sd_pending *pending;
    struct sd_space space;
};

enum sd_reaction {
    SD_PASSED,
    SD_FAILED,
    SD_ABANDONED, /* Explore nothing more of this stretch. */
};

/* Why a point was not covered in full. */
enum sd_shortfall {
    SD_OVER_BUDGET,
    SD_SUBSETS_ONLY,
    SD_MANY_FAILURES
};

struct sd_recovery {
    /* Makes the device show the space's symbols, and undoes that. The pairs nest. */
    void (*enter)(void *context, const struct sd_space *space);
    void (*leave)(void *context);

    /* Recovers, and leaves the device as it was. The outcome lies in the arena, and may depend only
     * on what the decider answers. If `settled` is not NULL, the device first takes the one state
     * that is live in it. `log`, unless NULL, receives the events that a further crash may cut. */
    const void *(*run)(void *context, struct sd_space *settled, struct sd_decider decider,
                       struct sd_log *log, struct sd_arena *arena);

    /* Judges the live states, and may narrow them. `outcome` is NULL if recovery behaved
     * differently on the same state. */
    enum sd_reaction (*judge)(void *context, const void *outcome, struct sd_crash *crash);

    /* The rest is optional. `where` is the address of the running recovery's current access, and
     * `fell_short` receives the one at which it branches most. */
    void (*observe)(void *context, const struct sd_pending *pending, const struct sd_event *event);
    uint32_t (*where)(void *context);
    void (*fell_short)(void *context, enum sd_shortfall why, uint32_t address);

    /* Those whose events `run` has added to the log, or NULL. */
    const struct sd_later_steps *(*later_steps)(void *context, const void *outcome);

    /* At a point with many failures: narrows the space to states that can fail only for other
     * causes. False if there are none. */
    bool (*exclude)(void *context, struct sd_crash *crash);

    bool is_external; /* It is a process of its own, so each run is dear. */
};

/* Departures from normal exploration, with which tests and benchmarks check the explorer. */
struct sd_crash_tuning {

    uint64_t drop_class; /* The lazy strategy skips this class of each point, counted from 1. */
    enum sd_reaction (*wrap)(enum sd_reaction (*recover)(void *), void *argument);
};

/* Chooses the points of the first crash, for a stretch that resembles others. */
struct sd_sieve {
    void *context;

    /* Asked before each event, and at the end, which counts as forcing. NULL: the model's points.
     */
    bool (*is_wanted)(void *context, const struct sd_pending *pending, size_t event,
                      bool is_forcing);
    bool forgets; /* Recovery depends on the point, so none is remembered for the next. */
};

/* The later step that a crash has struck. From then on, recoveries are judged by that step, and not
 * by the first crash's. At most one crash of a row strikes a later step. */
struct sd_struck_step {
    const struct sd_later_step *step; /* NULL if there is none. */
    bool has_returned;
    struct sd_space *space; /* Has the symbols that the step's reference may hold. Or NULL. */
};

struct sd_crasher {
    const struct sd_settings *settings;
    const struct sd_recovery *recovery;
    void *context;
    struct sd_crash_tuning tuning;
    struct sd_sieve sieve;
    bool is_told; /* Recovery is told `at_end`, so what it did before that is not remembered. */
    bool has_own_memo; /* Recovery remembers its outcomes itself, after a single crash. */
    bool is_dear;      /* An outcome takes long to judge, so the budget is small by default. */
    bool at_end;       /* Of the first crash. */
    struct sd_struck_step struck;
    struct sd_arena arena; /* Outcomes and the memo, for one stretch. */
    struct sd_point *points;
    struct sd_error limit; /* Unless empty: why some point could not be built. */
};

static inline bool sd_crasher_leaves_memo(const struct sd_crasher *crasher)
{
    return crasher->has_own_memo && crasher->settings->crashes == 1;
}

void sd_crasher_init(struct sd_crasher *crasher, const struct sd_settings *settings,
                     const struct sd_recovery *recovery, void *context);
void sd_crasher_free(struct sd_crasher *crasher);

/* The events from `first` on, and what is pending before them. */
struct sd_stretch {
    const struct sd_event *events;
    size_t first;
    size_t end;
    struct sd_pending *pending;
};

/* Advances the pending writes to the end, and adds up the points before it and the one at it.
 * False if the judge abandoned the stretch. */
bool sd_crash_everywhere(struct sd_crasher *crasher, struct sd_stretch stretch,
                         struct sd_totals *within, struct sd_totals *at_end);

/* Only advances them. */
void sd_crash_nowhere(struct sd_stretch stretch);

#endif
