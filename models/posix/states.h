/* models/posix/states.h: the states that a crash can leave, where the model stands.
 *
 * A *variable* is a pending sector, size or mode, or a cluster of effects on names. Variables are
 * independent, and a state is one option of each. So the count of states is a product.
 *
 * A state is held as its *choices*: how it differs from the newest tree or from the oldest. Showing
 * it therefore costs only as much as those. */
#ifndef SD_MODELS_POSIX_STATES_H
#define SD_MODELS_POSIX_STATES_H

#include "models/posix/posix.h"
#include "models/reference/looks.h"

enum sd_posix_kind {
    SD_POSIX_NAME,
    SD_POSIX_SIZE,
    SD_POSIX_SECTOR,
    SD_POSIX_MODE
};

struct sd_posix_choice {
    enum sd_posix_kind kind;
    uint32_t node;  /* 0 for a name. */
    uint64_t index; /* Of a sector. Or the effect on names that does not fare as in the base. */
    uint64_t value; /* A sector's version, a size or a mode. */
    bool has_junk;
    uint32_t order; /* Scratch. */
};

/* Of two choices for one thing, the later holds. Effects on names bring along what they must. */
struct sd_posix_state {
    struct sd_posix_choice *items;
    size_t count;
    size_t capacity;
    bool is_from_oldest;
};

/* False if it is only a lower bound (names.h). */
bool sd_posix_count(struct sd_posix *posix, mpz_t count);

/* Sorts the choices, and completes them. The tree shows the state until sd_live_tree_end_trial. */
struct sd_live_tree *sd_posix_show(struct sd_posix *posix, struct sd_posix_state *state);

/* Rewrites a state as its *losses*: the fewest choices that make it of the newest tree. */
void sd_posix_list_losses(struct sd_posix *posix, struct sd_posix_state *state);

/* ---- By calls ---- */

/* What a call does to part of a file. */
struct sd_posix_part {
    size_t call;
    uint64_t start; /* Only the sectors that this range touches. */
    uint64_t end;
    bool has_junk;
    bool has_cut_bytes; /* Its loss brings back what a truncation had cut off. */
};

/* To a state from the newest tree, this adds that the call is lost, though a write still gives the
 * file its size. To one from the oldest, that the call persists, with that size. */
void sd_posix_flip(const struct sd_posix *posix, struct sd_posix_part part,
                   struct sd_posix_state *state);

/* False, and no choice, if the file cannot have that size or must. */
bool sd_posix_choose_size(const struct sd_posix *posix, uint32_t node, uint64_t size,
                          struct sd_posix_state *state);

/* ---- By variables ---- */

struct sd_posix_variable {
    enum sd_posix_kind kind;
    uint32_t node;
    uint64_t index;   /* Of a sector, or a cluster's place. */
    uint64_t options; /* UINT64_MAX for as many or more. */
};

struct sd_posix_variables {
    struct sd_posix_variable *items;
    size_t count;
    size_t capacity;
};

/* Tells it from the others. */
uint64_t sd_posix_key(const struct sd_posix_variable *variable);

/* The rest need the model counted since its last call. */

void sd_posix_count_options(const struct sd_posix *posix, const struct sd_posix_variable *variable,
                            mpz_t count);

/* Adds an option to a state from the newest tree. Option 0 is the newest, and adds nothing. */
void sd_posix_choose(const struct sd_posix *posix, const struct sd_posix_variable *variable,
                     uint64_t option, struct sd_posix_state *state);

/* Appends the variables on which the answers to the looks depend, in a tree that is shown. Some may
 * be listed twice. */
void sd_posix_list_read(struct sd_posix *posix, const struct sd_live_tree *tree,
                        const struct sd_looks *looks, struct sd_posix_variables *variables);

#endif
