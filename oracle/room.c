/* oracle/room.c: tells a file system that is full from one that refuses space wrongly.
 *
 * ROOM1  It is *cramped* if it reports little free space, or if a newly made one cannot hold as
 *        many plain files of the same sizes either, with a quarter to spare. Plain files keep a bug
 *        in some other call from excusing itself.
 * ROOM2  A refusal is right only if the file system is cramped, and the sparing probe then passes:
 *        all space returns, and the emptied file system stores data.
 * ROOM3  It need not store data if the tree was enough to fill a new one, and it still reports
 *        little free space: tables that never shrink have taken the room. */
#include "oracle/oracle.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    SPARE_SHARE = 4, /* Of the space or of the files. */
    LEAST_SHARE = 8, /* Of the device. One that refuses data before that is broken. */
    TRIAL_BYTE_LIMIT = 64 << 20
};

/* The newly made file system of ROOM1. */
struct trial {
    const struct sd_oracle *oracle;
    size_t files;
    uint64_t bytes; /* Those that were asked for. */
    uint64_t pages;
    bool is_over;
    bool is_full;
};

static void write_file(struct trial *trial, sundew_handle file, uint64_t size)
{
    const struct sd_port *port = trial->oracle->port;
    struct sd_call step = {.op = SD_WRITE};
    for (; step.offset < size && !trial->is_over; step.offset += SD_PAGE) {
        step.length = SD_MIN(size - step.offset, (uint64_t)SD_PAGE);
        int64_t result = sd_drive_step(port, &step, &file);
        bool is_refused = result == -ENOSPC || (result >= 0 && (uint64_t)result < step.length);
        trial->is_full =
            is_refused && trial->pages * SD_PAGE >= port->config.device_size / LEAST_SHARE;
        trial->is_over =
            result != (int64_t)step.length || ++trial->pages * SD_PAGE > TRIAL_BYTE_LIMIT;
    }
}

static void add_file(struct trial *trial, size_t name_length, uint64_t size)
{
    const struct sd_port *port = trial->oracle->port;
    const struct sundew_config *config = &port->config;
    trial->bytes += size;
    if (trial->is_over ||
        (config->file_max && trial->files + trial->oracle->stock_count >= config->file_max))
        return;
    char path[SD_PATH_LIMIT + 1];
    snprintf(path, sizeof path, "/%0*zu", (int)name_length, trial->files);
    struct sd_call step = {.op = SD_OPEN, .path = path, .flags = SUNDEW_O_WRITE | SUNDEW_O_CREAT};
    sundew_handle file;
    int64_t result = sd_drive_step(port, &step, &file);
    if (result != 0) {
        trial->is_over = true;
        trial->is_full = result == -ENOSPC && trial->files > 0;
        return;
    }
    trial->files++;
    if (port->calls.write)
        write_file(trial, file, config->size_max ? SD_MIN(size, config->size_max) : size);
    if (sd_drive_step(port, &(struct sd_call){.op = SD_CLOSE}, &file) != 0)
        trial->is_over = true;
}

/* As much as the entry takes once the probe has used it. */
static void add_likeness(struct trial *trial, const struct sd_reference *reference,
                         const struct sd_entry *entry)
{
    size_t length = strlen(strrchr(entry->path, '/') + 1);
    if (entry->attributes.type == SUNDEW_FILE)
        add_file(trial, length, sd_probe_end(reference, entry->content.size) + 1);
    else if (length > 0)
        add_file(trial, length, 1);
    if (entry->attributes.type == SUNDEW_DIRECTORY)
        add_file(trial, 1, 0);
}

static bool fills_a_new_one(const struct sd_oracle *oracle, const struct sd_reference *reference,
                            const struct sd_view *view, struct sd_demand demand)
{
    struct sd_mark mark = sd_memory_mark();
    sd_memory_blank_device();
    struct trial trial = {.oracle = oracle};
    trial.is_over = sd_drive_mkfs(oracle->port) != 0 || sd_drive_mount(oracle->port) != 0;
    SD_EACH(entry, *view)
        add_likeness(&trial, reference, entry);
    uint64_t with_spare = trial.bytes + trial.bytes / SPARE_SHARE;
    for (size_t i = 0; i < view->count / SPARE_SHARE; i++)
        add_likeness(&trial, reference, &view->items[i]);
    /* A quarter of a few entries may hold no data. */
    if (trial.bytes < with_spare)
        add_file(&trial, 1, with_spare - trial.bytes);
    for (size_t i = 0; i < demand.calls; i++)
        add_file(&trial, 1, demand.bytes / demand.calls + 1);
    sd_run.fault.kind = SD_NO_FAULT;
    sd_memory_rollback(&mark);
    return trial.is_full;
}

static bool reports_little_space(const struct sd_oracle *oracle, uint64_t wanted)
{
    struct sundew_space space;
    bool is_known = oracle->port->calls.space && sd_drive_space(oracle->port, &space) == 0;
    sd_run.fault.kind = SD_NO_FAULT;
    return is_known && space.free <= wanted + oracle->capacity / SPARE_SHARE;
}

bool sd_oracle_is_cramped(const struct sd_oracle *oracle, const struct sd_reference *reference,
                          const struct sd_view *view, struct sd_demand demand)
{
    /* Without unlink, nothing would check the port's own word. */
    if (oracle->port->calls.unlink && reports_little_space(oracle, demand.bytes))
        return true;
    return fills_a_new_one(oracle, reference, view, demand);
}

bool sd_oracle_retains_its_room(const struct sd_oracle *oracle,
                                const struct sd_reference *reference, const struct sd_view *view)
{
    return reports_little_space(oracle, 0) &&
           fills_a_new_one(oracle, reference, view, (struct sd_demand){0}); /* ROOM3 */
}

bool sd_oracle_is_full(const struct sd_oracle *oracle, const struct sd_reference *reference,
                       struct sd_demand demand, struct sd_arena *arena)
{
    struct sd_mark mark = sd_memory_mark();
    struct sd_view view;
    bool is_full = !sd_oracle_walk(oracle, reference, arena, &view).kind &&
                   sd_oracle_is_cramped(oracle, reference, &view, demand) &&
                   !sd_oracle_close_all(oracle, &reference->tree, arena).kind &&
                   !sd_oracle_probe_sparingly(oracle, reference, &view, arena).kind;
    sd_memory_rollback(&mark);
    return is_full;
}
