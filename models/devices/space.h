/* models/devices/space.h: the crash states at one crash point, held as constraints.
 *
 * A space serves one stretch of events. It *watches* the device bytes that the stretch, or a write
 * pending at its start, changes, and names each with a symbol. Any other byte is the same in every
 * state of every point, so a recovery is a function of the symbols that it inspects.
 *
 * At a point, pending pieces that overlap form a *cell*, whose *options* are the subsets that P2
 * and P3 allow. The cells that P3 ties together are a *cell group*, or group. Its cached stores are
 * its *stages*; at stage g, older stores have persisted and newer ones have not. Each option fits
 * an interval of stages, and a state is one option a cell such that, in each group, the intervals
 * meet.
 *
 * For example, x = 1, y = 1 and x = 2 are pending in one cache line. That is one group, with three
 * stages and two cells:
 *
 *     cell x:  0 fits stage 1,  1 fits 1-3,  2 fits 3
 *     cell y:  0 fits 1-2,      1 fits 2-3
 *
 * The intervals meet in (x, y) = (0, 0), (1, 0), (1, 1) and (2, 1): four states. If recovery reads
 * y and gets 0, narrowing kills y = 1, and then x = 2, which meets no live option of y. The two
 * states that are left share that one recovery, unless it reads x too.
 *
 * A loose piece (pending.h) is a *loose cell* by itself. It holds its live values as a set, and has
 * just two options, which stand for the oldest and the newest of them.
 *
 * After a crash during recovery, options may hold symbols of the space `below`.
 *
 * SP1  Every cell has a live option, and every live option is part of some live state.
 * SP2  Narrowing only takes options and values away, and the trail holds all that it took. Marks
 *      nest, and nothing is narrowed while a point is built.
 * SP3  A cell's options are listed by rising depth, each after its parent.
 * SP4  A group's cells are adjacent, and its `count` is 0 or exact.
 * SP5  A loose cell's values are no symbols and depend on no other cell. With several left, both of
 *      its options are live. With one, option 1 is if that is the new value, and otherwise option
 * 0.
 */
#ifndef SD_MODELS_DEVICES_SPACE_H
#define SD_MODELS_DEVICES_SPACE_H

#include "models/devices/pending.h"
#include "models/devices/values.h"

#include <gmp.h>

enum {
    SD_OPTION_LIMIT = 1 << 16
};

struct sd_option {
    const sd_atom *bytes;
    uint32_t parent; /* The option that lacks only `piece`. Option 0 holds no piece. */
    uint32_t piece;
    uint32_t depth; /* How many pieces it holds. */
    uint32_t first_stage;
    uint32_t last_stage;
    bool live;
};

struct sd_loose {
    struct sd_byte_set live;
    uint32_t live_count;
    sd_atom old; /* If the piece has a symbol there: one of that symbol's values. */
    sd_atom new;
    sd_atom extremes[2]; /* The bytes of the two options: old and new, as long as those are live. */
    uint8_t bits;        /* The piece's loose bits. */
};

struct sd_cell {
    uint64_t offset;
    struct sd_loose *loose; /* NULL unless it is a loose cell. */
    struct sd_option *options;
    uint32_t option_count;
    uint32_t group;
    uint32_t size;
    bool staged; /* Holds a cached piece, so it depends on the group's other cells. */
};

struct sd_group {
    uint32_t first_cell;
    uint32_t cell_count;
    uint32_t stage_count;

    /* Each cell has one piece, which persists only after those of the cells before. */
    bool is_chain;
    uint64_t count; /* Its live states; 0 if unknown or too many for 64 bits. */
};

struct sd_watched_line {
    uint64_t offset;
    uint64_t touched; /* Masks of the line's bytes. */
    uint64_t watched;
};

struct sd_kill {
    struct sd_option *option; /* NULL for the next sd_lost_values. */
    struct sd_group *group;
};

struct sd_lost_values {
    struct sd_cell *cell;
    struct sd_byte_set before;
};

struct sd_space {
    struct sd_space *below;
    struct sd_space *bottom;
    sd_atom first_symbol; /* Byte j of line i is first_symbol + 64 i + j. */
    SD_VEC(struct sd_watched_line) lines;
    struct sd_map line_index; /* Line number to 1 + index. */
    SD_VEC(sd_atom) visible;  /* By symbol: its value if every store so far persisted. */
    SD_VEC(uint32_t) cell_of; /* By symbol: 1 + its cell at this point, or 0. */

    SD_VEC(struct sd_group) groups;
    SD_VEC(struct sd_cell) cells;
    SD_VEC(struct sd_kill) trail; /* Kept by the bottom space for all above it. */
    SD_VEC(struct sd_lost_values) value_trail;
    struct sd_arena arena;    /* Holds this point's options. */
    SD_VEC(int32_t) coverage; /* Scratch, by stage. */
    mpz_t group_states;
    mpz_t term;
};

/* ---- Watching: space.c ---- */

void sd_space_init(struct sd_space *space);
void sd_space_free(struct sd_space *space);

/* Starts a stretch of `count` events, with `pending` as it is before them. `below` may be NULL. */
void sd_space_watch(struct sd_space *space, struct sd_space *below,
                    const struct sd_pending *pending, const struct sd_event *events, size_t count);

/* Passes one event of the stretch. */
void sd_space_advance(struct sd_space *space, const struct sd_event *event);

/* The symbol of a byte that the stretch or a pending write touches. */
sd_atom sd_space_symbol(const struct sd_space *space, uint64_t offset);

/* ---- Building a point: space_build.c ---- */

/* Makes every state that `pending` allows live. SD_ELIMIT: a cell exceeds SD_OPTION_LIMIT. */
enum sd_status sd_space_build(struct sd_space *space, const struct sd_pending *pending,
                              struct sd_error *err);

/* ---- Asking and narrowing: space_narrow.c ---- */

/* The space, this one or one below, that owns the symbol. */
static inline struct sd_space *sd_space_owner(struct sd_space *space, sd_atom symbol)
{
    while (symbol < space->first_symbol)
        space = space->below;
    return space;
}

/* The symbol's cell in its owner, or NULL if nothing is pending there. */
static inline struct sd_cell *sd_space_cell(const struct sd_space *owner, sd_atom symbol)
{
    uint32_t position = owner->cell_of.items[symbol - owner->first_symbol];
    return position ? &owner->cells.items[position - 1] : NULL;
}

static inline sd_atom sd_option_byte(const struct sd_cell *cell, const struct sd_option *option,
                                     sd_atom symbol)
{
    return option->bytes[symbol % SD_LINE - cell->offset % SD_LINE];
}

/* Whether it has live values that its options do not show. */
static inline bool sd_cell_has_torn_values(const struct sd_cell *cell)
{
    const struct sd_loose *loose = cell->loose;
    return loose && loose->live_count > (loose->extremes[0] == loose->extremes[1] ? 1U : 2U);
}

struct sd_atoms {
    sd_atom *items;
    size_t count;
    size_t capacity;
};

/* Appends the distinct atoms that the symbol can still be. They may be symbols from below. */
void sd_space_alternatives(struct sd_space *space, sd_atom symbol, struct sd_atoms *atoms);

/* Keeps the states in which the symbol is `atom`, one of its alternatives. */
void sd_space_narrow(struct sd_space *space, sd_atom symbol, sd_atom atom);

/* Keeps the states in which the cell has this live option. A loose cell keeps that one value. */
void sd_space_pick(struct sd_space *space, struct sd_cell *cell, const struct sd_option *option);

/* Keeps those in which the loose cell has one of these values, which must be live. */
void sd_space_keep(struct sd_space *space, struct sd_cell *cell, const struct sd_byte_set *values);
void sd_space_keep_one(struct sd_space *space, struct sd_cell *cell, sd_atom value);

/* For space_build.c: gives a loose cell these values, with no way back. */
void sd_cell_set_values(struct sd_cell *cell, const struct sd_byte_set *values);

/* True if the atom is one of the values in every live state. */
bool sd_space_among(struct sd_space *space, sd_atom atom, const struct sd_byte_set *values);

/* The live option with the most pieces, or the fewest. */
const struct sd_option *sd_cell_extreme(const struct sd_cell *cell, bool newest);

/* Narrows this space, not those below, to its newest or oldest live state. */
void sd_space_settle(struct sd_space *space, bool newest);

/* Whether this space, not counting those below, has one live state. */
bool sd_space_is_settled(const struct sd_space *space);

/* Narrows to the state in which exactly these pieces persisted. It must be live. */
void sd_space_select(struct sd_space *space, const bool *persisted);

/* Of a settled space: sets persisted[i] for the pieces that persisted, and leaves the rest. */
void sd_space_persisted(const struct sd_space *space, bool *persisted);

/* Of a settled space: what the symbol is. It may be a symbol from below. */
sd_atom sd_space_value(struct sd_space *space, sd_atom symbol);

/* Undoes narrowing, in this space and those below. */
size_t sd_space_mark(const struct sd_space *space);
void sd_space_undo(struct sd_space *space, size_t mark);

/* ---- Counting: space_count.c ---- */

/* The exact number of live states, those of the spaces below multiplied in. */
void sd_space_count(struct sd_space *space, mpz_t count);

/* ---- Checking: space_check.c ---- */

/* Whether SP1, SP3, SP4's adjacency and SP5 hold. It takes as long as building the point. */
bool sd_space_is_sound(const struct sd_space *space);

#endif
