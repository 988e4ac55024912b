/* explore/crashes/blame.h: finds the stores to blame for one failing crash state, by trying its
 * neighbours.
 */
#ifndef SD_EXPLORE_CRASHES_BLAME_H
#define SD_EXPLORE_CRASHES_BLAME_H

#include "explore/crashes/cut.h"

/* A store of the run that the crash cuts. */
struct sd_culprit {
    size_t event;
    bool lost;      /* In whole or in part. Otherwise it persisted too early. */
    bool only_torn; /* To lose it whole does no harm either. */
    const char *note;
};

struct sd_culprits {
    struct sd_culprit *items; /* Oldest first. */
    size_t count;
    size_t capacity;
};

/* The first among the events from `first` to `end`, or NULL. */
const struct sd_culprit *sd_culprit_within(const struct sd_culprits *culprits, size_t first,
                                           size_t end);

struct sd_inquiry {
    void *context;
    bool (*fails_alike)(void *context, const struct sd_cut *cut);

    /* Whether the failure is gone. If so, or with `insists`, *note may say what has changed, in a
     * sentence that begins with `lead`. */
    bool (*is_cured)(void *context, const struct sd_cut *cut, const char *lead, bool insists,
                     const char **note);

    const struct sd_event *events;
    size_t first; /* Of the step that fails. */
    size_t trial_limit;
    struct sd_pending *pending; /* Scratch. */
    struct sd_arena *arena;
};

/* Lets each lost store persist, with those that must precede it, if the failure survives that. */
void sd_lose_less(const struct sd_inquiry *inquiry, struct sd_cut *cut);

void sd_blame(const struct sd_inquiry *inquiry, const struct sd_cut *cut,
              struct sd_culprits *culprits);

/* Such as "store 4 must be durable before store 7 is made", or NULL. Event 0 has `first_number`.
 * `returned` names the call that has, if any. */
const char *sd_conclude(const struct sd_culprits *culprits, const struct sd_settings *settings,
                        const struct sd_event *events, uint64_t first_number, const char *returned,
                        struct sd_arena *arena);

#endif
