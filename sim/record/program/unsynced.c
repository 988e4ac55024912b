/* sim/record/program/unsynced.c: which bytes of the device's files the program has written and not
 * synced, wherever their names are. A file that is moved into the folder brings that along. */
#include "sim/record/program/recorder.h"

static struct sd_byte_range *range_of(const struct sd_tracer *tracer, const struct stat *status)
{
    uint32_t known = status->st_dev == tracer->device
                         ? sd_map_get(&tracer->unsynced_by_inode, status->st_ino)
                         : 0;
    return known ? &tracer->unsynced.items[known - 1] : NULL;
}

void sd_unsynced_add(struct sd_tracer *tracer, const struct stat *status,
                     struct sd_byte_range written)
{
    struct sd_byte_range *range = range_of(tracer, status);
    if (status->st_dev != tracer->device || written.start >= written.end)
        return;
    if (!range) {
        SD_PUSH(tracer->unsynced, written);
        sd_map_put(&tracer->unsynced_by_inode, status->st_ino, (uint32_t)tracer->unsynced.count);
    } else if (range->start >= range->end) {
        *range = written;
    } else {
        *range = (struct sd_byte_range){.start = SD_MIN(range->start, written.start),
                                        .end = SD_MAX(range->end, written.end)};
    }
}

void sd_unsynced_remove(struct sd_tracer *tracer, const struct stat *status,
                        struct sd_byte_range synced)
{
    struct sd_byte_range *range = range_of(tracer, status);
    if (range && synced.start <= range->start)
        range->start = SD_MAX(range->start, synced.end);
    else if (range && synced.end >= range->end)
        range->end = SD_MIN(range->end, synced.start);
}

void sd_unsynced_clear(struct sd_tracer *tracer)
{
    tracer->unsynced.count = 0;
    sd_map_clear(&tracer->unsynced_by_inode);
}

uint64_t sd_synced_prefix(const struct sd_tracer *tracer, const struct stat *status)
{
    const struct sd_byte_range *range = range_of(tracer, status);
    return range && range->start < range->end ? range->start : UINT64_MAX;
}
