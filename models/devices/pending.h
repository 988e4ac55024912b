/* models/devices/pending.h: writes that are visible but not yet durable.
 *
 * P1  A store splits into pieces, each of which persists atomically.
 * P2  A piece persists only after every older piece that overlaps it.
 * P3  A cached piece persists only after every cached piece of an older store in its group.
 * P4  Otherwise pieces persist at any time, or never: eviction needs no flush.
 *
 * A device (model.h) says what a group is, and which pieces an event forces to be durable.
 *
 * A *loose* piece is exempt from P1: a crash may also leave it *torn*, with other values than the
 * old and the new one. It is one byte, its new value is no symbol, and no other store is pending in
 * its group, unless none of their pieces is cached. */
#ifndef SD_MODELS_DEVICES_PENDING_H
#define SD_MODELS_DEVICES_PENDING_H

#include "base/alloc.h"
#include "base/map.h"
#include "models/devices/model.h"

struct sd_piece {
    uint64_t offset;
    const sd_atom *before;
    const sd_atom *after;
    uint32_t event;    /* The store's number. */
    uint32_t previous; /* 1 + the index of the previous piece in the same line, or 0. */
    uint32_t owed;     /* The threads whose next fence makes it durable, as in debtors.h. */
    uint8_t size;
    uint8_t loose_bits; /* Each of these may be left 0 or 1, and the others as `after` has them. */
    bool may_be_unreadable : 1;
    bool cached : 1;
    bool starts_chain : 1; /* Under SD_ASCENDING: it waits for no piece before it. */
    bool is_torn : 1;      /* Only in a cut, where `before` is then what the crash leaves. */
};

static inline bool sd_is_loose(const struct sd_piece *piece)
{
    return piece->loose_bits || piece->may_be_unreadable;
}

/* Zero it and set `model` to start. */
struct sd_pending {
    const struct sd_model *model;
    SD_VEC(struct sd_piece) pieces; /* Oldest first. */
    struct sd_map last_in_line;     /* Line number to 1 + index. */
    SD_VEC(bool) forced;            /* All false between events. */
    bool forcing;
    struct sd_map scratch;
};

void sd_pending_free(struct sd_pending *pending);

/* Replaces the pieces with a copy of ones saved earlier. */
void sd_pending_restore(struct sd_pending *pending, const struct sd_piece *pieces, size_t count);

/* An event takes effect in two steps. `begin` says whether it makes something durable, so that a
 * crash point lies before it; the pieces are still those before the event. `finish` completes it.
 */
bool sd_pending_begin(struct sd_pending *pending, const struct sd_event *event);
void sd_pending_finish(struct sd_pending *pending, const struct sd_event *event, uint32_t number);

/* For a device's `split`: the piece of a store that starts `done` bytes into it, and a way to make
 * a piece pending. */
struct sd_piece sd_piece_at(const struct sd_event *store, uint32_t number, size_t done);
void sd_pending_add(struct sd_pending *pending, struct sd_piece piece);

/* Adds to `persisted` whatever P2 and P3 require of the pieces already in it. */
void sd_pending_close(struct sd_pending *pending, bool *persisted);

/* Fills in `persisted` for the state that loses the listed pieces (losses.h), as far as the model
 * allows. */
void sd_pending_lose(struct sd_pending *pending, const char *list, bool *persisted);

/* The newest piece in the line that holds `offset`, or NULL; then the ones before it. */
struct sd_piece *sd_pending_last(const struct sd_pending *pending, uint64_t offset);
struct sd_piece *sd_pending_previous(const struct sd_pending *pending,
                                     const struct sd_piece *piece);

static inline uint64_t sd_group_of(const struct sd_model *model, uint64_t offset)
{
    return model->group_size ? offset / model->group_size : 0;
}

#endif
