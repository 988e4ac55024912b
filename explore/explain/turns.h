/* explore/explain/turns.h: picks the few things that tell one recovery from another.
 *
 * The two start from images that differ in some traced bytes, and nothing else can make them
 * differ. So every branch at which they part goes back to a load of such a byte. */
#ifndef SD_EXPLORE_EXPLAIN_TURNS_H
#define SD_EXPLORE_EXPLAIN_TURNS_H

#include "explore/crashes/blame.h"
#include "explore/explain/partings.h"

struct sd_comparison {
    const struct sd_trail *own;
    const struct sd_trail *other; /* With the same traced bytes. NULL if there is none. */
    bool has_probe;               /* The failure shows only in the probe. */
    bool is_whole;                /* No fault or refusal ends the run. */
    bool is_earlier;              /* Another crash follows. */
    bool lacks_update; /* Nothing near is right, so any store may be one that recovery should read.
                        */

    /* The crash that `own` follows, and the run that it cuts. */
    const struct sd_cut *cut;
    const struct sd_event *events;
    size_t first; /* Of the step that it strikes. */
    const struct sd_culprits *culprits;
};

/* The store whose bytes a load finds, or would have found had they persisted. */
struct sd_writer {
    size_t event;
    enum sd_fate fate; /* In those bytes. SD_NO_FATE if no store before the crash has made them. */
};

struct sd_turn {
    enum sd_turn_kind {
        SD_LOAD_TURN,
        SD_BRANCH_TURN,
        SD_STORE_TURN,
        SD_UNMADE_STORE_TURN, /* Only the other recovery makes it. */
        SD_UNREAD_TURN
    } kind;
    size_t position; /* In the own trail. */

    const struct sd_trail_load *load;
    struct sd_writer writer; /* Of a load; or the store that is overwritten, or not read. */

    struct sd_parting parting;
    size_t branch; /* The step that ends in it. */
    bool is_first; /* Of all partings. */

    size_t event; /* Of a store, in its trail's log. */
    size_t count; /* Of such stores, or of those not read, from the same line. */
};

struct sd_turns {
    struct sd_turn *items; /* In order. */
    size_t count;
    size_t capacity;
};

/* Appends the bytes of the stores among these events. The newest come first if there are too many.
 */
void sd_trace_stores(const struct sd_event *events, size_t first, size_t end,
                     struct sd_traced_bytes *traced);

void sd_pick_turns(const struct sd_comparison *comparison, struct sd_turns *turns);

/* Whether the other image holds something else there. */
bool sd_load_differs(const struct sd_comparison *comparison, const struct sd_trail_load *load);

#endif
