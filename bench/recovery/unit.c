/* bench/recovery/unit.c: asks of a port what Sundew's oracle does after a crash, but judges
 * nothing, so that the same code can be timed with hooks and without. */
#include <sundew/sundew.h>

#include <assert.h>
#include <string.h>

enum {
    FILE_SIZE = 4096,
    ENTRY_LIMIT = 16,
    PATH_SIZE = 32
};

struct listing {
    char paths[ENTRY_LIMIT][PATH_SIZE];
    size_t count;
    const char *parent;
};

static const struct sundew_port *const port = &sundew_port;
static char data[FILE_SIZE];

static void require(int64_t result)
{
    assert(result >= 0);
}

static void append(const char *path, uint64_t offset, size_t size)
{
    sundew_handle file;
    require(port->open(path, SUNDEW_O_WRITE | SUNDEW_O_CREAT, 0644, &file));
    require(port->write(file, data, size, offset));
    require(port->read(file, data, FILE_SIZE, 0));
    require(port->close(file));
}

/* mount expects pristine globals, which a unit's set-up does not give it. */
static void populate(void *device, size_t size)
{
    extern char __bss_start[] __attribute__((visibility("hidden")));
    extern char _end[] __attribute__((visibility("hidden")));
    require(port->mkfs(device, size));
    memset(__bss_start, 0, (uintptr_t)_end - (uintptr_t)__bss_start);
}

static void make_tree(void *device, size_t size)
{
    require(port->mount(device, size));
    require(port->mkdir("/A", 0755));
    append("/foo", 0, FILE_SIZE);
    append("/A/foo", 0, FILE_SIZE);
}

static void shuffle_names(void *device, size_t size)
{
    (void)device, (void)size;
    for (int round = 0; round < 40; round++) {
        require(port->link("/foo", "/bar"));
        require(port->rename("/bar", "/A/bar"));
        require(port->unlink("/A/bar"));
    }
}

static void list(void *context, const char *name, size_t length)
{
    struct listing *listing = context;
    size_t start = strlen(listing->parent);
    if (*name == '.')
        return;
    char *path = listing->paths[listing->count++];
    memcpy(path, listing->parent, start);
    path[start] = '/';
    memcpy(path + start + 1, name, length);
    path[start + 1 + length] = '\0';
}

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)started, (void)returned;
    struct listing listing = {.parent = ""};
    struct sundew_stat status[ENTRY_LIMIT] = {0};
    require(port->mount(device, size));
    require(port->readdir("/", list, &listing));
    for (size_t i = 0; i < listing.count; i++) {
        require(port->stat(listing.parent = listing.paths[i], &status[i]));
        if (status[i].type == SUNDEW_DIRECTORY)
            require(port->readdir(listing.paths[i], list, &listing));
        else
            append(listing.paths[i], status[i].size, 100);
    }
    append("/~", 0, 100);
    require(port->unlink("/~"));
    for (size_t i = listing.count; i-- > 0;)
        require(
            (status[i].type == SUNDEW_DIRECTORY ? port->rmdir : port->unlink)(listing.paths[i]));
}

SUNDEW_UNIT(recovery) = {
    .api_version = SUNDEW_API_VERSION,
    .device_size = 1 << 20,
    .setup = populate,
    .operations = SUNDEW_OPERATIONS({"make", make_tree}, {"first", shuffle_names},
                                    {"second", shuffle_names}, {"third", shuffle_names}),
    .recover = recover,
};
