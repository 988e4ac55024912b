/* models/devices/model.h: the device seam, which is all that Sundew asks of a device.
 *
 * A device is one file that numbers its rules and fills in a struct sd_model, and one line in the
 * table of models.c. It may rely on P1-P4 of pending.h. A member that is left zero has the meaning
 * that its comment gives. */
#ifndef SD_MODELS_DEVICES_MODEL_H
#define SD_MODELS_DEVICES_MODEL_H

#include "base/text.h"
#include "models/devices/errors.h"
#include "models/devices/event.h"

#include <sundew/device.h>

struct sd_pending;
struct sd_piece;
struct sundew_config;

/* ---- Words ---- */

/* What users call a device's parts. Each event also has a name of its own. */
struct sd_terms {
    const struct sd_event_kind *const *events; /* All of them, and then NULL. */

    /* For the events of each role. All but `flush` take an s in the plural. */
    const char *store;
    const char *flush;
    const char *flushes;
    const char *fence;

    const char *place;     /* What a picture places a store in, such as "sector". */
    const char *operation; /* If given, a run of events is told as so many of these, one a store. */
    bool has_driver;       /* One line makes all stores, so only its callers tell them apart. */
};

/* ---- Settings ---- */

enum sd_tear {
    SD_TEAR_DEFAULT,
    SD_TEAR_WORD,
    SD_TEAR_BYTE,
    SD_TEAR_BIT,
    SD_TEAR_COUNT
};
extern const char *const sd_tear_names[SD_TEAR_COUNT];

/* The user's settings that mean something only on some devices. */
struct sd_tuning {
    enum sd_tear tear;
    bool split_cas16; /* --no-atomic-cas16 */
    bool flytrap;     /* --strategy flytrap */
};

/* Which of them a device takes. Any other is refused. */
struct sd_tunable {
    enum sd_tear finest_tear;  /* It takes this and the coarser ones. Zero: only SD_TEAR_WORD. */
    enum sd_tear default_tear; /* Zero: SD_TEAR_WORD. */
    const char *tears_by;      /* For the refusal, such as "sectors". */
    bool split_cas16;
    bool flytrap;
};

/* A setting for `--option device.NAME=VALUE`. The sizes of struct sundew_config are set there.
 * `shape` asks for the others with the functions of options.h. */
struct sd_device_option {
    const char *name;
    const char *choices; /* Such as "off|on", the default first. NULL: `shape` reads the text. */
};

/* ---- The calls of sundew/device.h ---- */

/* Bytes of the program's. */
struct sd_data {
    const void *bytes;
    size_t size;
};

/* What a device can do to the machine that it is part of. Offsets may lie in its hidden bytes. */
struct sd_bus {
    /* Each changes the bytes and records a store, which tears at multiples of `grain`, at most 64.
     * `data` is the pointer that the program passed. */
    void (*copy)(const struct sd_event_kind *kind, uint64_t offset, const void *data, size_t size,
                 uint8_t grain);
    void (*fill)(const struct sd_event_kind *kind, uint64_t offset, uint8_t value, size_t size,
                 uint8_t grain);

    /* Records a flush of the range, or a fence. */
    void (*signal)(const struct sd_event_kind *kind, uint64_t offset, size_t size);

    /* How many bytes at the start of the range have the value. */
    size_t (*span)(uint64_t offset, size_t size, uint8_t value);

    /* How many are not SD_UNREADABLE_BYTE. */
    size_t (*readable)(uint64_t offset, size_t size);

    /* Like `copy`, for `data` that is padded with 0xff. With `keeps_zeros`, no bit is set. */
    void (*burn)(const struct sd_event_kind *kind, uint64_t offset, size_t size,
                 struct sd_data data, bool keeps_zeros);

    /* How many bytes at the start of the range have every bit that `data` has. */
    size_t (*covering)(uint64_t offset, const void *data, size_t size);

    /* Whether every byte of the program's data has the value. */
    bool (*is_uniform)(const void *data, size_t size, uint8_t value);

    /* Copies bytes to the program's buffer, without inspecting them. */
    void (*deliver)(void *buffer, uint64_t offset, size_t size);

    /* Ends the program's call with a finding of kind `device`. */
    void (*refuse)(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
};

struct sd_model;

/* One call. Its range lies within the device, and is aligned as the geometry demands. */
struct sd_request {
    const struct sd_model *model;
    const struct sd_bus *bus;
    uint64_t offset;
    size_t size;
    const void *data; /* Of a write. */
    void *buffer;     /* Of a read. */
    struct sd_data spare;
    const struct sd_injection *error; /* NULL unless the call is to fail. */
    int *status; /* What the call returns: 0 at first, or -EIO with an `error`. */
};

/* A call that is NULL is not allowed: making it is a finding. */
struct sd_device_calls {
    /* But reading is always allowed. This runs before the bytes are copied, and must refuse
     * unreadable ones. */
    void (*before_read)(const struct sd_request *request);

    void (*write)(const struct sd_request *request);
    void (*write_fua)(const struct sd_request *request);
    void (*barrier)(const struct sd_request *request);
    void (*erase)(const struct sd_request *request);

    /* Stands in for `before_read` and the copy. */
    void (*read)(const struct sd_request *request);

    /* Of a device with spare areas and bad blocks. Its `write` serves sundew_write_page too. */
    void (*read_spare)(const struct sd_request *request);
    bool (*is_bad)(const struct sd_request *request);
    void (*mark_bad)(const struct sd_request *request);

    /* Optional: runs before the first call of each boot. */
    void (*power_up)(const struct sd_request *request);

    /* Its writes and erases act on `error`. Otherwise they get the part that is done, if any. */
    bool takes_errors;
};

/* For a call that is allowed and does nothing. */
void sd_ignore_request(const struct sd_request *request);

/* ---- Advice ---- */

/* The events that `help` may add after a store, to see whether that cures a finding. `mutate` needs
 * no list: it drops each flush and fence that is not implied. */
struct sd_cures {
    const struct sd_event_kind *flush; /* Tried only if there is a fence too. */
    const struct sd_event_kind *fence;
    const char *why_none; /* Without a fence: why a failure is a logic bug. */
};

enum sd_use {
    SD_USEFUL,
    SD_NEEDLESS,
    SD_REPEATED /* Of a flush only. */
};

struct sd_device_warnings {
    /* Of a flush or a fence, with `pending` as it is before it. */
    enum sd_use (*judge_use)(const struct sd_pending *pending, const struct sd_event *event);

    /* Of a piece that is still pending after an unmount. */
    bool (*is_neglected)(const struct sd_piece *piece);

    const char *needless_flush;
    const char *repeated_flush;
    const char *needless_fence;
    const char *neglected_store;
};

/* ---- The device ---- */

/* How the pieces of one cached store to one group persist. */
enum sd_piece_order {
    SD_ANY_ORDER,
    SD_ALL_AT_ONCE,
    SD_ASCENDING /* Only for a device that has one store pending at a time. */
};

/* The table holds constant ones. A run works on a copy, which `shape` and `tune` adjust. */
struct sd_model {
    const char *name; /* For --model and config.models. */
    const char *description;
    const char *scaffold; /* `sundew new` uses examples/scaffold/storage-THIS.inc. NULL: none. */
    const struct sd_terms *terms;

    /* Programs reach it as memory, with the instructions of x86.h, and not through `calls`. */
    bool is_mapped;
    bool persists_when_visible; /* A store that another thread can see is durable. */
    struct sd_device_calls calls;

    /* Sets `geometry` and whatever follows from it, or rejects the port's sizes. A device that is
     * not mapped needs it. */
    enum sd_status (*shape)(struct sd_model *model, const struct sundew_config *config,
                            struct sd_arena *arena, struct sd_error *err);
    struct sundew_geometry geometry;

    uint64_t size;
    const struct sd_device_option *options; /* Optional. Ends with a NULL name. */
    struct sd_words given_options;          /* As NAME=VALUE, the last one counting. */

    /* `shape` may set these too. */
    uint32_t spare_size;
    uint64_t hidden_size; /* Bytes of its own that follow the device's, and are blank like them. */
    bool ships_erased;    /* It is blank with 0xff, whatever the port says. */
    const char *assumptions[6]; /* Beside those of `state_assumptions`. */
    const void *own;

    struct sd_tunable takes;
    struct sd_tuning tuning;              /* Set by sd_model_tune, which then calls `tune`. */
    void (*tune)(struct sd_model *model); /* Optional. */

    /* P3's group: 64 bytes, a multiple that stores cover in whole, or 0 for the whole device. */
    uint64_t group_size;
    enum sd_piece_order order;

    /* Says where the crash points are: true if the event makes anything durable, so that one lies
     * before it. Sets forced[i] for each pending piece that it makes durable directly. A store for
     * which it is true is durable at once. */
    bool (*force)(struct sd_pending *pending, const struct sd_event *event, bool *forced);

    /* Gives the cells their options, by passing the store's pieces to sd_pending_add, lowest first.
     * NULL: a piece for each grain, which is left old or new. */
    void (*split)(struct sd_pending *pending, const struct sd_event *store, uint32_t number);

    bool has_loose_pieces; /* `split` may make some. See pending.h. */

    /* Optional: what it means that a crash leaves this value in a hidden byte, or NULL. */
    const char *(*describe_hidden)(const struct sd_model *model, uint64_t offset, sd_atom value,
                                   bool has_persisted);

    /* Adds what a verdict rests on. */
    void (*state_assumptions)(const struct sd_tuning *tuning, struct sd_words *words);

    struct sd_cures cures;
    const struct sd_device_warnings *warnings; /* NULL: it has none. */
};

/* ---- The table: models.c ---- */

/* NULL names the default, which is mapped. */
enum sd_status sd_model_find(const char *name, const struct sd_model **model, struct sd_error *err);

/* All of them, and then NULL. */
const struct sd_model *const *sd_models(void);

/* Adds a device to the table, for this process and those that it forks. It must outlive them. */
void sd_model_register(const struct sd_model *model);

/* Refuses the settings that the device does not take, and applies the others. */
enum sd_status sd_model_tune(struct sd_model *model, struct sd_tuning tuning, struct sd_error *err);

/* The device's event of that name, or its first of that role. NULL if it has none. */
const struct sd_event_kind *sd_event_named(const struct sd_terms *terms, const char *name);
const struct sd_event_kind *sd_event_in_role(const struct sd_terms *terms, enum sd_event_role role);

#endif
