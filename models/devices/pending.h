/* models/devices/pending.h: writes that are visible but not yet durable, and the models that order
 * them.
 *
 * P1  A store splits into pieces, each of which persists atomically.
 * P2  A piece persists only after every older piece that overlaps it.
 * P3  A cached piece persists only after every cached piece of an older store in its unit.
 * P4  Otherwise pieces persist at any time, or never: eviction needs no flush.
 *
 * A model says what a unit is, and which pieces an event forces to be durable. */
#ifndef SD_MODELS_DEVICES_PENDING_H
#define SD_MODELS_DEVICES_PENDING_H

#include "base/alloc.h"
#include "base/error.h"
#include "base/map.h"
#include "models/devices/event.h"

struct sd_piece {
    uint64_t offset;
    const sd_atom *before;
    const sd_atom *after;
    uint32_t event;    /* The store's number. */
    uint32_t previous; /* 1 + the index of the previous piece in the same line, or 0. */
    uint32_t owed;     /* The threads whose next fence makes it durable, one bit each. */
    uint8_t size;
    bool cached;
    bool starts_chain; /* Under SD_ASCENDING: it waits for no piece before it. */
};

struct sd_pending;

/* How the pieces of one cached store to one unit persist. */
enum sd_tearing {
    SD_ANY_ORDER,
    SD_ALL_AT_ONCE,
    SD_ASCENDING
};

enum sd_medium {
    SD_MEMORY_DEVICE,
    SD_BLOCK_DEVICE,
    SD_FLASH_DEVICE
};

/* What users call a model's events. All but `flush` take an s in the plural. */
struct sd_terms {
    const char *store;
    const char *flush;
    const char *flushes;
    const char *fence;
    const char *unit;
};

struct sd_model {
    const char *name;
    const char *description;
    uint64_t unit_size; /* 0: all memory is one unit. */
    enum sd_tearing tearing;
    enum sd_medium medium;
    const struct sd_terms *terms;

    /* Notes the event, and sets forced[i] for each piece that it makes durable directly.
     * True if the event makes anything durable, be it only the event's own store. */
    bool (*force)(struct sd_pending *pending, const struct sd_event *event, bool *forced);
};

extern const struct sd_model sd_x86;
extern const struct sd_model sd_eadr;
extern const struct sd_model sd_block;
extern const struct sd_model sd_flash;

enum sd_status sd_model_find(const char *name, const struct sd_model **model, struct sd_error *err);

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

/* Adds to `persisted` whatever P2 and P3 require of the pieces already in it. */
void sd_pending_close(struct sd_pending *pending, bool *persisted);

/* Fills in `persisted` for the state that loses the listed pieces, as far as the model allows. */
void sd_pending_lose(struct sd_pending *pending, const char *list, bool *persisted);

/* The newest piece in the line that holds `offset`, or NULL; then the ones before it. */
struct sd_piece *sd_pending_last(const struct sd_pending *pending, uint64_t offset);
struct sd_piece *sd_pending_previous(const struct sd_pending *pending,
                                     const struct sd_piece *piece);

static inline uint64_t sd_unit_of(const struct sd_model *model, uint64_t offset)
{
    return model->unit_size ? offset / model->unit_size : 0;
}

#endif
