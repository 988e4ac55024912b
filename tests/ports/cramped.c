/* A file system that soon runs out of slots and of blocks, and declares neither limit. It has one
 * directory, whose files take one block each. mkfs may leave a file, or junk. */
#include <sundew/sundew.h>

#include <errno.h>
#include <string.h>

enum {
    SLOTS = 6,
    BLOCKS = 3,
    BLOCK_SIZE = 64,
    NAME_SIZE = 8,
    BLANK = 'j'
};

struct slot {
    _Alignas(SUNDEW_CACHE_LINE) uint64_t is_used;
    char name[NAME_SIZE];
    uint64_t block; /* From 1, or 0. */
    uint64_t size;
};

static struct device {
    struct slot slots[SLOTS];
    _Alignas(SUNDEW_CACHE_LINE) char blocks[BLOCKS][BLOCK_SIZE];
} * device;

#define BUGS(X)                                                                                    \
    X(mount_loses_slots)                                                                           \
    X(mount_loses_blocks)                                                                          \
    X(mount_reserves_a_block)                                                                      \
    X(unlink_keeps_block)                                                                          \
    X(fsync_spoils_unmount)                                                                        \
    X(fsync_hides_names)                                                                           \
    X(first_name_returns) X(stock_unflushed) X(stock_shares_block) X(mkfs_skips_a_slot)
#define DECLARE(name) static bool name;
#define DESCRIBE(name) {#name, "", &(name), 0, NULL},
BUGS(DECLARE)
static const struct sundew_bug bugs[] = {BUGS(DESCRIBE){0}};

static long has_stock;
static const struct sundew_option options[] = {
    {.name = "stock", .summary = "", .value = &has_stock, .choices = "off|on"}, {0}};

static bool was_mounted_full; /* With some file in it. */
static bool is_synced;        /* Since the last change. */
static bool kept[BLOCKS + 1];
static unsigned unlinks;

static void set(uint64_t *word, uint64_t value)
{
    *word = value;
    sundew_persist(word, sizeof *word);
    is_synced = false;
}

static struct slot *find(const char *path)
{
    for (struct slot *slot = device->slots; slot < device->slots + SLOTS; slot++) {
        if (slot->is_used && strlen(path + 1) == strnlen(slot->name, NAME_SIZE) &&
            strncmp(slot->name, path + 1, NAME_SIZE) == 0)
            return slot;
    }
    return NULL;
}

static bool is_free(uint64_t block)
{
    for (int i = stock_shares_block; i < SLOTS; i++) {
        if (device->slots[i].is_used && device->slots[i].block == block)
            return false;
    }
    return !kept[block];
}

static int open_file(const char *path, unsigned flags, uint32_t mode, sundew_handle *handle)
{
    (void)mode;
    if (strlen(path + 1) > NAME_SIZE)
        return -ENAMETOOLONG;
    struct slot *slot = find(path);
    if (slot && flags & SUNDEW_O_EXCL)
        return -EEXIST;
    if (slot && flags & SUNDEW_O_TRUNC)
        set(&slot->size, 0);
    if (!slot && !(flags & SUNDEW_O_CREAT))
        return -ENOENT;
    for (int i = 0; !slot && i < SLOTS && !(mount_loses_slots && was_mounted_full); i++) {
        if (device->slots[i].is_used)
            continue;
        slot = &device->slots[i];
        memset(slot, 0, sizeof *slot);
        memcpy(slot->name, path + 1, strlen(path + 1));
        sundew_persist(slot, sizeof *slot);
        set(&slot->is_used, true);
    }
    *handle = (uintptr_t)slot;
    return slot ? 0 : -ENOSPC;
}

static int64_t read_file(sundew_handle file, void *buffer, size_t size, uint64_t offset)
{
    const struct slot *slot = (const struct slot *)file;
    if (offset >= slot->size)
        return 0;
    size = size < slot->size - offset ? size : slot->size - offset;
    memcpy(buffer, device->blocks[slot->block - 1] + offset, size);
    return (int64_t)size;
}

static int64_t write_file(sundew_handle file, const void *data, size_t size, uint64_t offset)
{
    struct slot *slot = (struct slot *)file;
    if (size == 0)
        return 0;
    if (offset + size > BLOCK_SIZE)
        return -EFBIG;
    uint64_t last = mount_reserves_a_block && was_mounted_full ? BLOCKS - 1 : BLOCKS;
    for (uint64_t block = 1; !slot->block && block <= last; block++) {
        if (is_free(block) && !(mount_loses_blocks && was_mounted_full))
            set(&slot->block, block);
    }
    if (!slot->block)
        return -ENOSPC;
    char *bytes = device->blocks[slot->block - 1];
    memset(bytes + slot->size, 0, BLOCK_SIZE - slot->size);
    memcpy(bytes + offset, data, size);
    sundew_persist(bytes, BLOCK_SIZE);
    if (offset + size > slot->size)
        set(&slot->size, offset + size);
    return (int64_t)size;
}

static int unlink_file(const char *path)
{
    struct slot *slot = find(path);
    if (!slot)
        return -ENOENT;
    kept[slot->block] = unlink_keeps_block;
    unlinks++;
    set(&slot->is_used, false);
    return 0;
}

static int stat_file(const char *path, struct sundew_stat *result)
{
    const struct slot *slot = find(path);
    result->type = path[1] ? SUNDEW_FILE : SUNDEW_DIRECTORY;
    result->size = slot ? slot->size : 0;
    bool returns = first_name_returns && unlinks >= 200 && strcmp(path, "/f1") == 0;
    return slot || !path[1] || returns ? 0 : -ENOENT;
}

static int list(const char *path, sundew_emit *emit, void *context)
{
    (void)path;
    for (int i = 0; i < SLOTS && !(fsync_hides_names && is_synced); i++) {
        if (device->slots[i].is_used)
            emit(context, device->slots[i].name, strnlen(device->slots[i].name, NAME_SIZE));
    }
    return 0;
}

static int sync_file(sundew_handle file, bool data_only)
{
    (void)file, (void)data_only;
    is_synced = true;
    return 0;
}

static int report_space(struct sundew_space *space)
{
    for (uint64_t block = 1; block <= BLOCKS; block++)
        space->free += is_free(block) ? BLOCK_SIZE : 0;
    return 0;
}

static int unmount(void)
{
    if (fsync_spoils_unmount && is_synced)
        set(&device->slots[0].is_used, false);
    return 0;
}

static int mount(void *memory, size_t size)
{
    (void)size;
    device = memory;
    for (int i = 0; i < SLOTS; i++)
        was_mounted_full = was_mounted_full || device->slots[i].is_used;
    return 0;
}

static int mkfs(void *memory, size_t size)
{
    (void)size;
    device = memory;
    memset(device, 0, sizeof *device);
    if (mkfs_skips_a_slot)
        memset(device->slots[SLOTS - 1].name, BLANK, NAME_SIZE);
    device->slots[SLOTS - 1].is_used = mkfs_skips_a_slot;
    sundew_persist(device, sizeof *device);
    if (!has_stock)
        return 0;
    strcpy(device->blocks[0], "stock");
    strcpy(device->slots[0].name, "readme");
    device->slots[0].is_used = device->slots[0].block = 1;
    device->slots[0].size = strlen("stock");
    if (!stock_unflushed)
        sundew_persist(device, sizeof *device);
    return 0;
}

const struct sundew_port sundew_port = {
    .api_version = SUNDEW_API_VERSION,
    .name = "cramped",
    .config = {.contract = "torn-data",
               .device_size = sizeof(struct device),
               .blank = BLANK,
               .name_max = NAME_SIZE,
               .size_max = BLOCK_SIZE},
    .options = options,
    .bugs = bugs,
    .mkfs = mkfs,
    .mount = mount,
    .unmount = unmount,
    .stat = stat_file,
    .readdir = list,
    .open = open_file,
    .read = read_file,
    .write = write_file,
    .fsync = sync_file,
    .unlink = unlink_file,
    .space = report_space,
};
