#include "sim/machine/geometry.h"

#include "sim/machine/device.h"
#include "sim/machine/driver.h"
#include "sim/machine/memory.h"
#include "sim/machine/run.h"

#include <errno.h>
#include <string.h>

enum {
    USUAL_BLOCK = 4096,
    USUAL_SECTOR = 512,
    USUAL_NAME_MAX = 255,
    LEAST_BLOCK = 128,
    GREATEST_BLOCK = 65536,
    SECTORS_PER_BLOCK = 2, /* At least. */
    APPENDS = 8,
    HOLE_BLOCKS = 32,
    DENSE_SHARE = 8,       /* Of the room, for a file without holes. */
    DENSE_REACH = 1 << 20, /* Every recovery writes so much again. */
    TRIAL_DEVICE_LIMIT = 4 << 20
};

static bool is_block(uint64_t size)
{
    return size >= LEAST_BLOCK && size <= GREATEST_BLOCK && (size & (size - 1)) == 0;
}

static bool read_free(const struct sd_port *port, uint64_t *bytes)
{
    struct sundew_space space = {0};
    bool is_known = port->calls.space && sd_drive_space(port, &space) == 0;
    *bytes = space.free;
    return is_known;
}

static bool open_new(const struct sd_port *port, sundew_handle *file)
{
    const struct sd_call open = {
        .op = SD_OPEN, .path = "/a", .flags = SUNDEW_O_CREAT | SUNDEW_O_WRITE};
    return port->calls.write && sd_drive_step(port, &open, file) == 0;
}

/* The sync makes a port that delays allocation take the space. */
static int64_t write_at(const struct sd_port *port, sundew_handle file, uint64_t offset,
                        uint64_t length)
{
    const struct sd_call write = {.op = SD_WRITE, .offset = offset, .length = length};
    int64_t result = sd_drive_step(port, &write, &file);
    if (result > 0 && port->calls.fsync)
        sd_drive_step(port, &(struct sd_call){.op = SD_FSYNC}, &file);
    return result;
}

/* The greatest power of two that divides each step by which free space changes as a file grows. */
static void measure_block(const struct sd_port *port, struct sd_port_geometry *geometry)
{
    sundew_handle file;
    uint64_t steps = 0;
    uint64_t size = 0;
    uint64_t before = geometry->room;
    uint64_t after;
    bool goes_on = open_new(port, &file);
    for (unsigned i = 0; goes_on && i < APPENDS; i++) {
        uint64_t length = (uint64_t)LEAST_BLOCK << i;
        goes_on = write_at(port, file, size, length) == (int64_t)length && read_free(port, &after);
        if (goes_on) {
            steps |= before - after;
            before = after;
        }
        size += length;
    }
    if (is_block(steps & -steps))
        geometry->block = steps & -steps;
}

/* A hole takes no space if the port says so, or else if one fits that is as large as the device. */
static bool has_holes(const struct sd_port *port, const struct sd_port_geometry *geometry)
{
    sundew_handle file;
    if (!open_new(port, &file) || (!port->calls.space && geometry->device > TRIAL_DEVICE_LIMIT))
        return false;
    uint64_t hole = port->calls.space ? HOLE_BLOCKS * geometry->block : geometry->device;
    if (hole >= geometry->reach || write_at(port, file, hole, 1) != 1)
        return false;
    uint64_t left;
    return !read_free(port, &left) || left + hole / 2 > geometry->room;
}

static void measure_reach(const struct sd_port *port, struct sd_port_geometry *geometry)
{
    if (!has_holes(port, geometry) && !sd_run.fault.kind)
        geometry->reach =
            SD_MIN(geometry->reach, SD_MIN(geometry->room / DENSE_SHARE, (uint64_t)DENSE_REACH));
}

/* The longest of 4095, 2047, 1023 and so on that is not too long. */
static void measure_symlink(const struct sd_port *port, struct sd_port_geometry *geometry)
{
    char target[SD_PATH_LIMIT + 1];
    const struct sd_call symlink = {.op = SD_SYMLINK, .path = "/a", .target = target};
    memset(target, 'a', sizeof target);
    for (; port->calls.symlink && geometry->symlink_max > 1; geometry->symlink_max /= 2) {
        target[geometry->symlink_max] = '\0';
        if (sd_drive_step(port, &symlink, NULL) != -ENAMETOOLONG)
            break;
    }
}

static void measure(const struct sd_port *port, struct sd_port_geometry *geometry)
{
    void (*const trials[])(const struct sd_port *, struct sd_port_geometry *) = {
        measure_block, measure_reach, measure_symlink};
    uint64_t room;
    sd_run.stamp = 0;
    if (sd_drive_mkfs(port) != 0 || sd_drive_mount(port) != 0)
        return;
    if (read_free(port, &room) && room > 0 && room <= geometry->device)
        geometry->room = room;
    struct sd_mark mark = sd_memory_mark();
    for (size_t i = 0; i < SD_COUNT(trials) && !sd_run.fault.kind; i++) {
        trials[i](port, geometry);
        sd_memory_rollback(&mark);
    }
}

struct sd_port_geometry sd_port_measure(const struct sd_port *port)
{
    const struct sundew_config *config = &port->config;
    const struct sundew_geometry device = sd_device.model.geometry;
    struct sd_port_geometry geometry = {
        .device = config->device_size,
        .room = config->device_size / 2,
        .block = is_block(config->erase_size) ? config->erase_size : USUAL_BLOCK,
        .sector = SD_MAX(config->sector_size, config->program_size),
        .erase = device.is_flash ? device.erase_size : 0,
        .program = SD_MAX(device.write_size, 1U),
        .name_max = config->name_max ? config->name_max : USUAL_NAME_MAX,
        .symlink_max = SD_PATH_LIMIT,
        .file_max = config->file_max,
        .size_max = config->size_max,
        .reach = SD_FILE_SIZE_LIMIT};
    if (config->size_max)
        geometry.reach = SD_MIN(geometry.reach, config->size_max);
    struct sd_mark mark = sd_memory_mark();
    measure(port, &geometry);
    sd_run.fault.kind = SD_NO_FAULT;
    sd_memory_rollback(&mark);
    if (geometry.sector <= 1)
        geometry.sector = USUAL_SECTOR;
    geometry.sector = SD_MIN(geometry.sector, geometry.block / SECTORS_PER_BLOCK);
    return geometry;
}

void sd_port_geometry_list(const struct sd_port_geometry *geometry,
                           struct sd_suite_variables *variables)
{
    const struct sd_suite_variable sizes[] = {
        {.name = "device", .number = geometry->device},
        {.name = "room", .number = geometry->room},
        {.name = "block", .number = geometry->block},
        {.name = "sector", .number = geometry->sector},
        {.name = "erase", .number = geometry->erase},
        {.name = "program", .number = geometry->program},
        {.name = "name_max", .number = geometry->name_max},
        {.name = "symlink_max", .number = geometry->symlink_max},
        {.name = "file_max", .number = geometry->file_max},
        {.name = "size_max", .number = geometry->size_max},
        {.name = "reach", .number = geometry->reach},
    };
    for (size_t i = 0; i < SD_COUNT(sizes); i++)
        SD_PUSH(*variables, sizes[i]);
}
