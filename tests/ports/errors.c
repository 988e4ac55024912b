/* A file system that copes with every error, unless a switch says otherwise. Its names lie in one
 * sector. A key-value store and a unit keep their values there in the same way. */
#include <sundew/kv.h>
#include <sundew/sundew.h>

#include <assert.h>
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
static bool ignores_get_read;
static bool garbles_size;
static bool skips_removal;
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
    if (skips_removal && !name[0])
        return 0;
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
    {.name = "ignores-get-read", .enabled = &ignores_get_read},
    {.name = "keeps-cache", .enabled = &keeps_cache},
    {.name = "clears-cache", .enabled = &clears_cache},
    {.name = "garbles-size", .enabled = &garbles_size},
    {.name = "skips-removal", .enabled = &skips_removal},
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

/* ---- The store: a slot holds 1 and a value of one byte ---- */

static int put(const struct sundew_key *key, const void *value, size_t size)
{
    (void)size;
    const char slot[NAME_SIZE] = {1, *(const char *)value};
    int error = set_name((int)key->number, slot);
    if (!error)
        memcpy(names[key->number], slot, NAME_SIZE);
    return error;
}

static int64_t get(const struct sundew_key *key, void *buffer, size_t size)
{
    (void)size;
    char table[FILES][NAME_SIZE];
    int error = sundew_read(0, table, SECTOR);
    if (error)
        return ignores_get_read ? -ENOENT : error;
    if (garbles_size && has_stopped)
        return SECTOR;
    memcpy(buffer, &table[key->number][1], 1);
    return table[key->number][0] ? 1 : -ENOENT;
}

static int remove_key(const struct sundew_key *key)
{
    return change((int)key->number, "");
}

SUNDEW_KV(store) = {.api_version = SUNDEW_API_VERSION,
                    .config = {.device_size = SECTOR, .sector_size = SECTOR, .models = "block"},
                    .last_key = FILES - 1,
                    .value_max = 1,
                    .bugs = bugs,
                    .open = mount,
                    .put = put,
                    .get = get,
                    .remove = remove_key,
                    .close = sundew_barrier};

/* ---- The unit ---- */

static void set(void *device, size_t size, const long *arguments)
{
    (void)device, (void)size;
    if (change((int)arguments[0], "set") != 0)
        sundew_operation_fails();
}

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)started;
    mount(device, size);
    for (size_t i = 0; i < returned; i++) {
        struct sundew_call call;
        sundew_history(i, &call);
        assert(strcmp(names[call.arguments[0]], "set") == 0);
    }
}

static void give_up(void *device, size_t size, const long *arguments)
{
    (void)device, (void)size, (void)arguments;
    sundew_operation_fails();
}

#define UNIT(name, ...)                                                                            \
    SUNDEW_UNIT(name) = {.api_version = SUNDEW_API_VERSION,                                        \
                         .device_size = SECTOR,                                                    \
                         .sector_size = SECTOR,                                                    \
                         .models = "block",                                                        \
                         .bugs = bugs,                                                             \
                         .choices = SUNDEW_CHOICES(__VA_ARGS__),                                   \
                         .recover = recover}

UNIT(setter, {"set", set, {"0..1"}});
UNIT(quitter, {"quit", give_up, {"0"}});
