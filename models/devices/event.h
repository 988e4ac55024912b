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
    SD_STACK_DEPTH = 14 /* Of a port's stores, which may pass through many layers of driver. */
};

/* One byte of memory. Values below SD_FIRST_SYMBOL are themselves; any other is a symbol, which
 * stands for whatever an earlier crash left at one place on the device. */
typedef uint32_t sd_atom;
enum {
    SD_FIRST_SYMBOL = 256
};

/* A call stack as offsets into the port's image, innermost first, padded with 0. */
struct sd_call_site {
    uint32_t frames[SD_STACK_DEPTH];
};

enum sd_event_kind {
    SD_STORE,
    SD_NT_STORE,
    SD_CLWB, /* Also clflushopt. May cover several lines. */
    SD_CLFLUSH,
    SD_FENCE, /* sfence, mfence, or the wait before a locked instruction. */
};

struct sd_event {
    enum sd_event_kind kind;
    bool erases;    /* A store that is a flash erase. */
    bool locked;    /* Part of a locked instruction. */
    uint8_t thread; /* Below 32. */
    uint8_t grain;  /* A store tears at multiples of this many bytes. */
    uint32_t call;  /* The position of the call that issued it. */
    uint32_t size;
    uint64_t offset;
    const sd_atom *before; /* A store's visible bytes, `size` of each. */
    const sd_atom *after;
    struct sd_call_site site;
};

/* Events in program order. An event's number is its index. */
struct sd_events {
    struct sd_event *items;
    size_t count;
    size_t capacity;
};

static inline bool sd_is_store(const struct sd_event *event)
{
    return event->kind == SD_STORE || event->kind == SD_NT_STORE;
}

/* One bit for each byte of a line. The range must lie within a line, and not be empty. */
static inline uint64_t sd_line_mask(uint64_t offset, size_t size)
{
    return ~UINT64_C(0) >> (SD_LINE - size) << offset % SD_LINE;
}

/* How much of the range lies before the next multiple of `unit`. */
static inline size_t sd_until_boundary(uint64_t offset, size_t size, size_t unit)
{
    size_t room = unit - offset % unit;
    return room < size ? room : size;
}

#endif
