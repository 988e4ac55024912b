/* explore/crashes/point.h: what the strategies share while they cover one crash point. */
#ifndef SD_EXPLORE_CRASHES_POINT_H
#define SD_EXPLORE_CRASHES_POINT_H

#include "base/digest.h"
#include "explore/crashes/crash.h"
#include "explore/crashes/memo.h"
#include "explore/crashes/tears.h"

/* There is one for each depth of crash. */
struct sd_point {
    struct sd_crash crash;
    struct sd_crasher *crasher;
    struct sd_totals *totals;
    struct sd_memo **memo;
    bool shown; /* The device shows this space's symbols. */

    uint64_t classes;
    uint64_t failures;
    bool abandoned;
    bool is_in_doubt; /* A tentative class has failed, which also abandons the search. */
    bool confirms;    /* Such a class is first searched with real checksums. */
    mpz_t states;
    mpz_t covered;
    mpz_t weight;
    mpz_t unjudged; /* Of the covered states, those that the judge says it left out. */

    struct sd_chooser chooser;
    struct sd_digest_map seen; /* Hashes of the classes so far. */
    struct sd_atoms alternatives;
    struct sd_tears tears;
    SD_VEC(struct sd_answer) answers;
    struct sd_decider decider; /* Of the recovery that is running. */
    struct sd_pending own_pending;
    struct sd_log log;
};

/* Finds the outcome of the class that the decider selects, narrowing the space to it. Without a
 * decider, the space must be settled. The result lasts until the arena is released to `*keep`. It
 * has no outcome if recovery is not deterministic. */
struct sd_recovered *sd_point_recover(struct sd_point *point, const struct sd_decider *decider,
                                      size_t *keep);

/* Runs recovery for the decider's sake alone. */
void sd_point_rehearse(struct sd_point *point, struct sd_decider decider);

/* Counts the live states as covered by this outcome, judges it, and crashes within it. */
void sd_point_account(struct sd_point *point, struct sd_recovered *recovered);

/* Whether the strategy should stop before it has covered everything. */
bool sd_point_is_spent(const struct sd_point *point, uint64_t budget);

void sd_point_fell_short(struct sd_point *point, enum sd_shortfall why, uint32_t address);

/* Each is true if it went through every state. */
bool sd_cover_lazily(struct sd_point *point);
bool sd_cover_each_state(struct sd_point *point);
bool sd_cover_subsets(struct sd_point *point);

#endif
