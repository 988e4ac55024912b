/* subjects/app/posix/search.h: crashes a recorded program on the weak model (models/posix/).
 *
 * States only add up from call to call, until a sync returns or the program prints. So a *crash
 * point* lies before each of those, and at the end, and the points' states are all that there are
 * (POSIX15, POSIX17). There Sundew judges the chosen states (chosen.h), and then classes of states
 * (classes.h). After any other change it takes a *glance*, at a few states that the next point has
 * too, but where they would take several losses. */
#ifndef SD_SUBJECTS_APP_POSIX_SEARCH_H
#define SD_SUBJECTS_APP_POSIX_SEARCH_H

#include "explore/crashes/totals.h"
#include "models/posix/states.h"
#include "subjects/app/signs.h"

struct sd_posix_point {
    uint64_t printed;
    bool has_exited;
    bool is_glance;
    struct sd_sync sync; /* That is about to return. At the end, one of everything. */
};

/* An fsync that the program lacks. */
struct sd_added_sync {
    size_t after; /* A call's index. */
    uint32_t node;
};

struct sd_added_syncs {
    struct sd_added_sync *items;
    size_t count;
    size_t capacity;
};

struct sd_posix_failure {
    struct sd_posix_state state;
    struct sd_problem problem;
};

struct sd_posix_search {
    /* The caller sets these. */
    struct sd_crash_trees *crash_trees;
    const struct sd_settings *settings;
    bool orders_names;
    struct sd_added_syncs added; /* Borrowed, and in the order of the calls. */

    /* It may change these between runs. All are optional. */
    struct sd_totals *totals;
    struct sd_app_signs *signs; /* A failure is only added to these. */
    enum sd_kind wanted;        /* Other failures pass. */
    size_t more_failures;       /* To look for at the point of the first. */

    /* A run that fails leaves the model at that point. */
    struct sd_posix posix;
    struct sd_posix_point point;
    SD_VEC(struct sd_posix_failure) failures;
    const char *limit; /* Unless NULL: why the run could not go on. */

    uint64_t share;            /* Of the budget, for each point. */
    size_t first_new;          /* The first call that no crash point has followed. */
    struct sd_indexes pending; /* Calls, oldest first. Some may have become durable. */
    bool is_begun;             /* Points after the latest call have been judged. */
    struct sd_arena arena;     /* The failures'. */
    struct sd_arena scratch;
};

void sd_posix_search_init(struct sd_posix_search *search);
void sd_posix_search_free(struct sd_posix_search *search);

/* Crashes the program once it has made `first` calls, and so on up to `last`. */
void sd_posix_search_run(struct sd_posix_search *search, size_t first, size_t last);

/* Whether the run has been stopped, or cannot judge. */
bool sd_posix_search_is_stopped(const struct sd_posix_search *search);

/* Or has all the failures that it wants. */
bool sd_posix_search_is_over(const struct sd_posix_search *search);

/* ---- One state, at the search's point ---- */

/* It ends the tree's trial. Unless NULL, `read` receives the variables that the verdict rests on.
 * The problem lasts until the next state is judged. */
struct sd_problem sd_posix_judge_state(struct sd_posix_search *search, struct sd_posix_state *state,
                                       struct sd_posix_variables *read);

/* Also notes a failure, and leaves the state empty and from the newest tree. */
void sd_posix_try(struct sd_posix_search *search, struct sd_posix_state *state,
                  struct sd_posix_variables *read);

struct sd_posix_state sd_posix_state_copy(const struct sd_posix_state *state);

#endif
