/* models/devices/block.c: a disk with a volatile cache.
 *
 * BLK1  The group is the sector, and all of a write to it persists at once.
 * BLK2  A barrier makes every earlier write durable.
 * BLK3  Forced unit access makes the sectors of its write durable, and no others. */
#include "models/devices/pending.h"

#include <sundew/port.h>

#include <inttypes.h>

enum {
    DEFAULT_SECTOR = 512,
    SECTOR_LIMIT = 65536
};

static const struct sd_event_kind write_event = {.name = "write", .role = SD_ROLE_STORE};
static const struct sd_event_kind fua_event = {.name = "FUA", .role = SD_ROLE_FLUSH};
static const struct sd_event_kind barrier_event = {.name = "barrier", .role = SD_ROLE_FENCE};
static const struct sd_event_kind *const events[] = {&write_event, &fua_event, &barrier_event,
                                                     NULL};

static const struct sd_terms terms = {.events = events,
                                      .store = "write",
                                      .flush = "FUA",
                                      .flushes = "FUAs",
                                      .fence = "barrier",
                                      .place = "sector",
                                      .has_driver = true};

static enum sd_status shape(struct sd_model *model, const struct sundew_config *config,
                            struct sd_arena *arena, struct sd_error *err)
{
    uint32_t size = config->sector_size ? config->sector_size : DEFAULT_SECTOR;
    if (size < SD_LINE || size > SECTOR_LIMIT || size & (size - 1))
        return sd_fail(err, SD_EINPUT,
                       "sector_size is %" PRIu32 "; it must be a power of two from %d to %d", size,
                       SD_LINE, SECTOR_LIMIT);
    model->geometry =
        (struct sundew_geometry){.read_size = size, .write_size = size, .erase_size = size};
    model->group_size = size; /* BLK1 */
    model->description = sd_arena_format(arena, "block device, %" PRIu32 "-byte sectors", size);
    return SD_OK;
}

static void write_cached(const struct sd_request *request)
{
    request->bus->copy(&write_event, request->offset, request->data, request->size, SD_LINE);
}

static void write_fua(const struct sd_request *request)
{
    write_cached(request);
    if (request->size > 0)
        request->bus->signal(&fua_event, request->offset, request->size);
}

static void barrier(const struct sd_request *request)
{
    request->bus->signal(&barrier_event, 0, 0);
}

static bool force(struct sd_pending *pending, const struct sd_event *event, bool *forced)
{
    if (event->kind != &barrier_event && event->kind != &fua_event)
        return false;
    bool any = false;
    for (size_t i = 0; i < pending->pieces.count; i++) {
        bool is_within = pending->pieces.items[i].offset - event->offset < event->size;
        forced[i] = event->kind == &barrier_event || is_within; /* BLK2, BLK3 */
        any = any || forced[i];
    }
    return any;
}

static void state_assumptions(const struct sd_tuning *tuning, struct sd_words *words)
{
    (void)tuning;
    SD_PUSH(*words, "a sector is written atomically");
}

static const struct sd_device_option options[] = {{.name = "sector_size"}, {0}};

const struct sd_model sd_block = {
    .name = "block",
    .description = "block device",
    .scaffold = "block",
    .terms = &terms,
    .calls = {.write = write_cached,
              .write_fua = write_fua,
              .barrier = barrier,
              .erase = sd_ignore_request},
    .shape = shape,
    .options = options,
    .takes = {.tears_by = "sectors"},
    .group_size = DEFAULT_SECTOR,
    .order = SD_ALL_AT_ONCE, /* BLK1 */
    .force = force,
    .state_assumptions = state_assumptions,
    .cures = {.fence = &barrier_event},
};
