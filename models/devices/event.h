/* models/devices/event.h: what a program does to the device, as the persistency models see it. */
#ifndef SD_MODELS_DEVICES_EVENT_H
#define SD_MODELS_DEVICES_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SD_WORD = 8,
    SD_LINE = 64,
    SD_SITE_DEPTH = 6,
    SD_DIRTIER_DEPTH = 4,
    SD_STACK_DEPTH = 14 /* Of a port's stores, which may pass through many layers of driver. */
};

/* One byte of memory. From SD_FIRST_SYMBOL on it is a symbol, which stands for whatever an earlier
 * crash left at one place on the device. */
typedef uint32_t sd_atom;
enum {
    SD_UNREADABLE_BYTE = 256, /* A value that only the device holds: no read returns it. */
    SD_FIRST_SYMBOL = SD_UNREADABLE_BYTE + SD_LINE
};

/* A call stack as offsets into the port's image, innermost first, padded with 0. */
struct sd_call_site {
    uint32_t frames[SD_STACK_DEPTH];
};

enum sd_event_role {
    SD_ROLE_STORE, /* Changes a range of bytes. */
    SD_ROLE_FLUSH, /* Concerns a range, and changes nothing in it. */
    SD_ROLE_FENCE, /* Has no range. */
};

/* One of a device's own events. The rest of Sundew knows only this much of it. */
struct sd_event_kind {
    const char *name; /* Users see it, and traces store it. */
    enum sd_event_role role;

    /* No call of the program stands for it: it ends the store before. So it cannot be edited out,
     * no other thread comes between, and a crash before it strikes during that store. If it is a
     * store itself, it changes the device's hidden bytes, and is never shown. */
    bool is_implied;

    /* The rest is for stores, and optional. */
    const char *noun;                  /* In a sentence, if not the name. */
    const char *effect;                /* Shown in place of the old and the new value. */
    const struct sd_event_kind *flush; /* Unless this covers it, no fence makes it durable. */
    bool is_uncached;                  /* Free of P3, and owed by its thread from the start. */
};

struct sd_event {
    const struct sd_event_kind *kind;
    bool locked; /* Part of a locked instruction. */
    uint8_t thread;
    uint8_t grain; /* A store tears at multiples of this many bytes. */
    uint32_t call; /* The position of the call that issued it. */
    uint32_t size;
    uint64_t offset;
    const sd_atom *before; /* A store's visible bytes, `size` of each. */
    const sd_atom *after;
    struct sd_call_site site;
    uint32_t dirtier[SD_DIRTIER_DEPTH]; /* The frames that made a store's data, if the port says. */
    const struct sd_object
        *object; /* Only to explain a store: see sim/machine/naming.h. Or NULL. */
};

/* Events in program order. An event's number is its index. */
struct sd_events {
    struct sd_event *items;
    size_t count;
    size_t capacity;
};

static inline bool sd_is_store(const struct sd_event *event)
{
    return event->kind->role == SD_ROLE_STORE;
}

static inline bool sd_is_hidden_store(const struct sd_event *event)
{
    return sd_is_store(event) && event->kind->is_implied;
}

static inline bool sd_is_flush(const struct sd_event *event)
{
    return event->kind->role == SD_ROLE_FLUSH;
}

static inline bool sd_is_fence(const struct sd_event *event)
{
    return event->kind->role == SD_ROLE_FENCE;
}

/* Whether it is a flush or a fence that the program could leave out. */
static inline bool sd_can_be_dropped(const struct sd_event *event)
{
    return !sd_is_store(event) && !event->locked && !event->kind->is_implied;
}

/* Of its name, so the same in every process. */
uint64_t sd_event_kind_hash(const struct sd_event_kind *kind);

/* One bit for each byte of a line. The range must lie within a line, and not be empty. */
static inline uint64_t sd_line_mask(uint64_t offset, size_t size)
{
    return ~UINT64_C(0) >> (SD_LINE - size) << offset % SD_LINE;
}

/* How much of the range lies before the next multiple of `step`. */
static inline size_t sd_until_boundary(uint64_t offset, size_t size, size_t step)
{
    size_t room = step - offset % step;
    return room < size ? room : size;
}

#endif
