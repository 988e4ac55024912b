/* explore/subject/source.h: what a subject's workloads are, and which smaller ones each has.
 *
 * A workload is a list of calls. One that Sundew has no operation for, such as a unit's own or a
 * program's line of input, is SD_RUN with its text as the target. */
#ifndef SD_EXPLORE_SUBJECT_SOURCE_H
#define SD_EXPLORE_SUBJECT_SOURCE_H

#include "explore/subject/symptom.h"
#include "explore/workloads/plan.h"

/* The workloads that one worker checks at a time. */
struct sd_batch {
    uint64_t first;
    uint64_t count;
    bool runs_twice; /* Its first workload does, to test that the subject is deterministic. */
    size_t part;     /* If the source has parts. */
};

/* The shrinker, as a source sees it. */
struct sd_shrinker {
    const struct sd_workload *workload; /* The smallest so far. */
    bool is_spent;                      /* Its effort or its time, so that it takes no more. */

    /* True if the candidate fails too, and so has become the workload. */
    bool (*offer)(struct sd_shrinker *shrinker, const struct sd_workload *candidate);
};

/* Which smaller workloads a failing one has. A zeroed one says that it has none. */
struct sd_shrinking {
    size_t effort;   /* The most that the candidates may cost, as the runner counts. */
    size_t kept;     /* So many calls at the end must stay. */
    unsigned passes; /* Over the workload. 0: until no candidate fails. */

    /* Optional. Fills the empty candidate with the workload less `count` calls from `first` on,
     * and less whatever cannot do without them. */
    void (*drop)(const struct sd_workload *workload, size_t first, size_t count,
                 struct sd_workload *candidate);

    /* Optional, for when no run of calls can go. Offers candidates of other kinds until one is
     * taken, and says whether one was. */
    bool (*simplify)(struct sd_shrinker *shrinker);
};

struct sd_source {
    const void *context;
    const char *description; /* Such as "seq-2 of ace". */
    bool is_given;           /* The user chose them, so that no other workload makes their calls. */

    uint64_t size;        /* Workloads, numbered from 0. */
    uint64_t share;       /* Those that fall to this run, if shards divide them. */
    uint64_t batch_count; /* In that share. */

    /* Optional. Without it, batch N is workload N. */
    struct sd_batch (*batch)(const void *context, uint64_t index);

    /* Fills the empty workload. New strings go to the arena. */
    void (*workload)(const void *context, uint64_t number, struct sd_arena *arena,
                     struct sd_workload *workload);

    /* A suite's parts, and how many workloads of each fall to this run. Other sources have none. */
    const struct sd_part *parts;
    const uint64_t *part_sizes;
    size_t part_count;

    /* Each workload also runs with up to `background` of these actions inserted, unless it is of a
     * part that has no background. */
    struct sd_words actions;
    uint64_t background;
    uint64_t faults;     /* And each of those runs with up to so many injected errors. */
    unsigned infallible; /* As in the settings. */

    /* Optional. Without it, nothing shrinks. */
    struct sd_shrinking (*shrinking)(const struct sd_workload *workload,
                                     const struct sd_symptom *symptom);
};

struct sd_batch sd_source_batch(const struct sd_source *source, uint64_t index);

/* The most background actions that are inserted into a workload of this part. */
uint64_t sd_source_background(const struct sd_source *source, size_t part);

/* The workloads of a finished plan, which it borrows. They have no actions, and do not shrink. */
struct sd_source sd_plan_source(const struct sd_plan *plan, struct sd_arena *arena);

#endif
