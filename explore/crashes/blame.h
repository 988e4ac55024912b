/* explore/crashes/blame.h: finds the stores to blame for one failing crash state, by trying its
 * neighbours.
 */
#ifndef SD_EXPLORE_CRASHES_BLAME_H
#define SD_EXPLORE_CRASHES_BLAME_H

#include "explore/crashes/cut.h"

/* A store of the run that the crash cuts. */
struct sd_culprit {
    size_t event;
    bool lost; /* In whole or in part. Otherwise it persisted too early. */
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

/* The words for a culprit's note. */
struct sd_note_words {
    const char *lead;  /* Precedes what has changed. */
    const char *plain; /* All of it, if that would only repeat the failure. */
};

struct sd_inquiry {
    void *context;
    bool (*fails_alike)(void *context, const struct sd_cut *cut);

    /* Whether the failure is gone. If so, or with `insists`, *note may say what has changed. */
    bool (*is_cured)(void *context, const struct sd_cut *cut, struct sd_note_words words,
                     bool insists, const char **note);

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

#endif
