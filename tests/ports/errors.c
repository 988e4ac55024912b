/* A file system that copes with every error, unless a switch says otherwise. Its names lie in one
 * sector. */
#include <sundew/sundew.h>

#include <stdlib.h>

#define UNMOUNT sundew_barrier
#include "later/flat.h"

enum {
    SECTOR = 64
};

static bool ignores_allocation;
static bool ignores_read;
static bool ignores_write;
static bool ignores_barrier;
static bool keeps_cache;
static bool clears_cache;
static bool ignores_mount_read;
static bool stops;
static bool has_stopped;

static int unless(bool ignores, int status)
{
    return ignores ? 0 : status;
}

/* The device may hold the change that has failed, or not. */
static void settle(void)
{
    has_stopped = stops;
    if (keeps_cache)
        return;
    while (sundew_barrier() != 0 || sundew_read(0, names, SECTOR) != 0)
        continue;
    if (clears_cache)
        memset(names, 0, SECTOR);
}

static int set_name(int slot, const char name[NAME_SIZE])
{
    if (has_stopped)
        return -EROFS;
    char(*table)[NAME_SIZE] = malloc(SECTOR);
    if (!table && !ignores_allocation)
        return -ENOMEM;
    int error = unless(ignores_read, sundew_read(0, table, SECTOR));
    if (!error) {
        memcpy(table[slot], name, NAME_SIZE); /* NOLINT: it is NULL only under a switch. */
        error = unless(ignores_write, sundew_write(0, table, SECTOR));
    }
    if (!error)
        error = unless(ignores_barrier, sundew_barrier());
    free(table);
    if (error)
        settle();
    return error;
}

static int mount(void *memory, size_t size)
{
    (void)memory, (void)size;
    int error = sundew_read(0, names, SECTOR);
    if (error)
        memset(names, 0, SECTOR);
    return unless(ignores_mount_read, error);
}

static int mkfs(void *memory, size_t size)
{
    (void)memory, (void)size;
    return 0;
}

static const struct sundew_bug bugs[] = {
    {.name = "ignores-allocation", .enabled = &ignores_allocation},
    {.name = "ignores-read", .enabled = &ignores_read},
    {.name = "ignores-write", .enabled = &ignores_write},
    {.name = "ignores-barrier", .enabled = &ignores_barrier},
    {.name = "ignores-mount-read", .enabled = &ignores_mount_read},
    {.name = "keeps-cache", .enabled = &keeps_cache},
    {.name = "clears-cache", .enabled = &clears_cache},
    {.name = "stops", .enabled = &stops},
    {0}};

const struct sundew_port sundew_port = {.api_version = SUNDEW_API_VERSION,
                                        .name = "errors",
                                        .config = {.device_size = SECTOR,
                                                   .name_max = NAME_SIZE - 1,
                                                   .file_max = FILES,
                                                   .models = "block",
                                                   .device_options = "sector_size=64 spare_size=1"},
                                        .bugs = bugs,
                                        .mkfs = mkfs,
                                        .mount = mount,
                                        .unmount = UNMOUNT,
                                        .stat = stat_file,
                                        .readdir = list,
                                        .open = open_file,
                                        .unlink = unlink_file};
