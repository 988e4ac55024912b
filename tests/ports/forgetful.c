/* One file, /a, behind a cache that treats errors as Linux's does: what it could not write back is
 * clean all the same, and only the next fsync hears of it. */
#include <sundew/sundew.h>

#include <errno.h>
#include <string.h>

enum {
    FILE_SIZE = 32,
    SECTOR = 64
};

struct file {
    uint8_t size;
    char data[SECTOR - 1];
};

static bool swallows_error;
static bool stops_writing;
static bool spoils_synced_data;
static bool garbles_cache;
static long declares_it = 1;
static long reads_again;

static struct file saved;
static struct file cached;
static bool is_dirty[FILE_SIZE];
static bool has_failed;
static int unreported;

static void note_failure(int error)
{
    has_failed = true;
    unreported = swallows_error ? 0 : error;
    if (reads_again)
        memcpy(cached.data, saved.data, FILE_SIZE);
    if (garbles_cache)
        memset(cached.data, '?', FILE_SIZE);
    if (spoils_synced_data)
        sundew_write_fua(0, &(struct file){0}, SECTOR);
}

static int write_back(void)
{
    struct file next = saved;
    next.size = cached.size;
    for (size_t i = 0; i < FILE_SIZE; i++) {
        if (is_dirty[i])
            next.data[i] = cached.data[i];
        is_dirty[i] = false;
    }
    if (memcmp(&next, &saved, SECTOR) == 0 || (stops_writing && has_failed))
        return 0;
    int error = sundew_write_fua(0, &next, SECTOR);
    if (error)
        note_failure(error);
    else
        saved = next;
    return 0;
}

static int sync_file(sundew_handle file, bool data_only)
{
    (void)file, (void)data_only;
    write_back();
    int error = unreported;
    unreported = 0;
    return error;
}

static int work_in_background(unsigned action)
{
    (void)action;
    return write_back();
}

static int make(void *device, size_t size)
{
    (void)device, (void)size;
    return sundew_write_fua(0, &saved, SECTOR);
}

static int mount(void *device, size_t size)
{
    (void)device, (void)size;
    int error = sundew_read(0, &saved, SECTOR);
    cached = saved;
    return error;
}

static int get_status(const char *path, struct sundew_stat *result)
{
    bool is_root = strcmp(path, "/") == 0;
    *result =
        (struct sundew_stat){.type = is_root ? SUNDEW_DIRECTORY : SUNDEW_FILE, .size = cached.size};
    return is_root || strcmp(path, "/a") == 0 ? 0 : -ENOENT;
}

static int list(const char *path, sundew_emit *emit, void *context)
{
    (void)path;
    emit(context, "a", 1);
    return 0;
}

static int open_file(const char *path, unsigned flags, uint32_t mode, sundew_handle *file)
{
    (void)mode;
    *file = 0;
    if (sundew_allocation_fails())
        return -ENOMEM;
    int error = get_status(path, &(struct sundew_stat){0});
    return error && flags & SUNDEW_O_CREAT ? -ENOSPC : error;
}

static int64_t read_file(sundew_handle file, void *buffer, size_t size, uint64_t offset)
{
    (void)file;
    if (offset >= cached.size)
        return 0;
    if (size > cached.size - offset)
        size = cached.size - offset;
    memcpy(buffer, cached.data + offset, size);
    return (int64_t)size;
}

static int64_t write_file(sundew_handle file, const void *data, size_t size, uint64_t offset)
{
    (void)file;
    if (offset + size > FILE_SIZE)
        return -EFBIG;
    memcpy(cached.data + offset, data, size);
    memset(is_dirty + offset, true, size);
    if (offset + size > cached.size)
        cached.size = (uint8_t)(offset + size);
    return (int64_t)size;
}

static int configure(struct sundew_config *config)
{
    config->reports_errors_once = declares_it;
    return 0;
}

static const struct sundew_bug bugs[] = {
    {.name = "swallows-error", .enabled = &swallows_error},
    {.name = "stops-writing", .enabled = &stops_writing},
    {.name = "spoils-synced-data", .enabled = &spoils_synced_data},
    {.name = "garbles-cache", .enabled = &garbles_cache},
    {0}};

static const struct sundew_option options[] = {
    {.name = "declares-it", .summary = "", .value = &declares_it, .choices = "off|on"},
    {.name = "reads-again", .summary = "", .value = &reads_again, .choices = "off|on"},
    {0}};

const struct sundew_port sundew_port = {.api_version = SUNDEW_API_VERSION,
                                        .name = "forgetful",
                                        .config = {.contract = "fsync",
                                                   .models = "block",
                                                   .device_size = SECTOR,
                                                   .sector_size = SECTOR,
                                                   .file_max = 1,
                                                   .size_max = FILE_SIZE},
                                        .options = options,
                                        .bugs = bugs,
                                        .configure = configure,
                                        .mkfs = make,
                                        .mount = mount,
                                        .unmount = write_back,
                                        .stat = get_status,
                                        .readdir = list,
                                        .open = open_file,
                                        .read = read_file,
                                        .write = write_file,
                                        .fsync = sync_file,
                                        .sync = write_back,
                                        .background_names = "writeback",
                                        .background = work_in_background,
                                        .error_assumptions = "nothing is written twice"};
