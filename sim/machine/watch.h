/* sim/machine/watch.h: reports a port's loads and stores as they happen. */
#ifndef SD_SIM_MACHINE_WATCH_H
#define SD_SIM_MACHINE_WATCH_H

#include "sim/machine/memory.h"
#include "sim/threads/threads.h"

struct sd_touch {
    uint64_t offset;
    size_t size;
    bool writes;
    uint32_t address; /* Of the port's instruction. */
};

struct sd_watch {
    /* Set this before a port is opened. Its hooks are then slower, which other runs are spared. */
    bool is_wanted;

    void (*on_device)(void *context, struct sd_touch touch); /* NULL while nobody listens. */
    void *context;

    bool is_concurrent; /* Accesses go to sim/threads first. */
    bool is_announced;  /* The next check is of an access that has gone there already. */
    bool has_mark;      /* Some thread has marked its next access, which may be to a stack. */
};

extern struct sd_watch sd_watch;

/* `caller` is the hook's return address, or NULL if the port called something else. */
static inline void sd_watch_note(uint64_t offset, size_t size, bool writes, const void *caller)
{
    if (offset >= SD_DEVICE_START && sd_watch.on_device)
        sd_watch.on_device(
            sd_watch.context,
            (struct sd_touch){.offset = offset,
                              .size = size,
                              .writes = writes,
                              .address = caller ? (uint32_t)(sd_offset(caller) - SD_IMAGE_START - 1)
                                                : sd_run_site().frames[0]});
}

static inline bool sd_may_be_shared(uint64_t offset)
{
    bool is_private = offset - SD_LIBRARY_START < SD_DEVICE_START - SD_LIBRARY_START ||
                      sd_is_in_far_stack(offset);
    return !is_private || sd_watch.has_mark;
}

/* For an access that reaches a check without passing a hook. */
static inline void sd_watch_announce_late(uint64_t offset, size_t size, bool writes)
{
    if (!sd_watch.is_concurrent)
        return;
    if (!sd_watch.is_announced && sd_may_be_shared(offset))
        sd_threads_access(offset, size, writes, 0);
    sd_watch.is_announced = false;
}

#endif
