/* A file system that lives in memory and is saved as one sector, with a switch to break each rule
 * of the contracts fsync and commit-on-close. It has one directory of one-letter names. */
#include <sundew/sundew.h>

#include <errno.h>
#include <string.h>

enum {
    SLOTS = 8,
    FILE_SIZE = 32,
    SECTOR = 512,
    HANDLES = 8
};

struct file {
    uint8_t size;
    char data[FILE_SIZE];
};

union image {
    struct {
        char letters[SLOTS]; /* 0: the name is free. */
        uint8_t named[SLOTS];
        struct file files[SLOTS];
        uint8_t extra_links;
    };
    char sector[SECTOR];
};

#define BUGS(X)                                                                                    \
    X(sync_does_nothing)                                                                           \
    X(directory_fsync_does_nothing)                                                                \
    X(fsync_omits_name)                                                                            \
    X(fsync_omits_size)                                                                            \
    X(fsync_omits_data)                                                                            \
    X(fdatasync_does_nothing)                                                                      \
    X(fsync_does_nothing)                                                                          \
    X(sync_write_does_nothing)                                                                     \
    X(saves_stale_data)                                                                            \
    X(saves_rounded_size)                                                                          \
    X(saves_old_names)                                                                             \
    X(saves_wrong_count)                                                                           \
    X(visible_early)                                                                               \
    X(durable_early) X(close_does_not_save) X(close_saves_in_two_steps) X(truncates_at_open)
#define DECLARE(name) static bool name;
#define DESCRIBE(name) {#name, "", &(name), 0, NULL},
BUGS(DECLARE)
static const struct sundew_bug bugs[] = {BUGS(DESCRIBE){0}};

static long on_close;
static long in_order;
static long is_unforced;

enum {
    TRUNCATE = 1,
    WRITE = 2
};
static long forgets_after;
static long last_change;

static const struct sundew_option options[] = {
    {"commit", "", &on_close, "fsync|close", 0, 0, NULL},
    {"in-order", "every sync saves everything", &in_order, "off|on", 0, 0, NULL},
    {"unforced", "fsync leaves its write in the cache", &is_unforced, "off|on", 0, 0, NULL},
    {"forgets-after", "fsync omits the name", &forgets_after, "none|truncate|write|both", 0, 0,
     NULL},
    {0}};

static union image live;
static union image saved;
static struct handle {
    bool open;
    bool dirty;
    bool is_synchronous;
    int file; /* -1: the directory. */
    struct file draft;
} handles[HANDLES];

static void write_out(void)
{
    sundew_write_fua(0, &saved, SECTOR);
}

static int save_all(void)
{
    saved = live;
    write_out();
    return 0;
}

static bool is_named(const union image *image, int file)
{
    for (int i = 0; i < SLOTS; i++) {
        if (image->letters[i] && image->named[i] == file)
            return true;
    }
    return false;
}

/* Saves the names without the data, as a journal commit does. */
static void save_names(void)
{
    union image old = saved;
    for (int i = 0; i < SLOTS; i++) {
        if (!is_named(&old, i))
            saved.files[i].size = saves_stale_data ? live.files[i].size : 0;
        if (!is_named(&old, i) && saves_rounded_size && live.files[i].size)
            saved.files[i] = (struct file){.size = FILE_SIZE};
        if (!saves_old_names || live.letters[i]) {
            saved.letters[i] = live.letters[i];
            saved.named[i] = live.named[i];
        }
    }
    saved.extra_links = saves_wrong_count;
}

static int work_in_background(unsigned action)
{
    (void)action;
    if (in_order)
        return save_all();
    save_names();
    write_out();
    return 0;
}

static int finish(void)
{
    return on_close ? save_all() : 0;
}

static int find(const char *path)
{
    const char *letter = memchr(live.letters, path[1], SLOTS);
    return strlen(path) != 2 ? -ENAMETOOLONG : letter ? (int)(letter - live.letters) : -ENOENT;
}

static int make(void *device, size_t size)
{
    (void)device, (void)size;
    memset(live.files, '?', sizeof live.files);
    return save_all();
}

static int mount(void *device, size_t size)
{
    (void)device, (void)size;
    sundew_read(0, &saved, SECTOR);
    live = saved;
    return 0;
}

static int get_status(const char *path, struct sundew_stat *result)
{
    int name = path[1] ? find(path) : 0;
    result->type = path[1] ? SUNDEW_FILE : SUNDEW_DIRECTORY;
    if (!path[1] || name < 0)
        return name;
    result->inode = live.named[name] + 1U;
    result->size = live.files[live.named[name]].size;
    result->links = live.extra_links;
    for (int i = 0; i < SLOTS; i++)
        result->links += live.letters[i] && live.named[i] == live.named[name];
    return 0;
}

static int list(const char *path, sundew_emit *emit, void *context)
{
    (void)path;
    for (const char *letter = live.letters; letter < live.letters + SLOTS; letter++) {
        if (*letter)
            emit(context, letter, 1);
    }
    return 0;
}

static int add_name(char letter, int file)
{
    int name = (int)((char *)memchr(live.letters, 0, SLOTS) - live.letters);
    live.letters[name] = letter;
    live.named[name] = (uint8_t)file;
    return name;
}

static bool is_in_use(int file)
{
    for (int i = 0; i < HANDLES; i++) {
        if (handles[i].open && handles[i].file == file)
            return true;
    }
    return is_named(&live, file) || is_named(&saved, file);
}

static struct file *contents(struct handle *handle)
{
    return handle->dirty ? &handle->draft : &live.files[handle->file];
}

static void changed(struct handle *handle, const struct file *file)
{
    handle->dirty = on_close;
    handle->draft = *file;
    if (!on_close || visible_early || (truncates_at_open && file->size == 0))
        live.files[handle->file] = *file;
    if (durable_early) {
        saved.files[handle->file] = *file;
        write_out();
    }
}

static int resize(sundew_handle number, uint64_t size)
{
    struct file file = *contents(&handles[number]);
    if (size > FILE_SIZE)
        return -EFBIG;
    if (size > file.size)
        memset(file.data + file.size, 0, size - file.size);
    file.size = (uint8_t)size;
    last_change = TRUNCATE;
    changed(&handles[number], &file);
    return 0;
}

static int open_file(const char *path, unsigned flags, uint32_t mode, sundew_handle *number)
{
    (void)mode;
    int name = path[1] ? find(path) : 0;
    bool creates = name == -ENOENT && flags & SUNDEW_O_CREAT;
    if (creates) {
        int file = 0;
        while (is_in_use(file))
            file++;
        live.files[file].size = 0;
        name = add_name(path[1], file);
        finish();
    }
    if (name < 0)
        return name;
    while (handles[*number].open)
        ++*number;
    handles[*number] = (struct handle){.open = true, .file = path[1] ? live.named[name] : -1};
    handles[*number].is_synchronous = flags & SUNDEW_O_SYNC;
    return flags & SUNDEW_O_TRUNC && !creates ? resize(*number, 0) : 0;
}

static void commit_draft(struct handle *handle, bool saves)
{
    if (!handle->dirty)
        return;
    if (close_saves_in_two_steps) {
        live.files[handle->file].size = handle->draft.size;
        save_all();
    }
    live.files[handle->file] = handle->draft;
    handle->dirty = false;
    if (saves)
        save_all();
}

static int close_file(sundew_handle number)
{
    commit_draft(&handles[number], !close_does_not_save);
    handles[number].open = false;
    return 0;
}

static int sync_file(sundew_handle number, bool data_only)
{
    int file = handles[number].file;
    bool is_idle =
        (file < 0 && directory_fsync_does_nothing) ||
        (file >= 0 && !data_only && !handles[number].is_synchronous && fsync_does_nothing) ||
        (data_only && fdatasync_does_nothing) ||
        (handles[number].is_synchronous && sync_write_does_nothing);
    commit_draft(&handles[number], !is_idle);
    if (is_idle)
        return 0;
    if (in_order)
        return save_all();
    if (file < 0 || !(fsync_omits_name || forgets_after & last_change))
        save_names();
    if (file >= 0 && !fsync_omits_size)
        saved.files[file].size = live.files[file].size;
    if (file >= 0)
        memset(saved.files[file].data, 0, FILE_SIZE);
    if (file >= 0 && !fsync_omits_data)
        memcpy(saved.files[file].data, live.files[file].data, FILE_SIZE);
    if (is_unforced)
        sundew_write(0, &saved, SECTOR);
    else
        write_out();
    return 0;
}

static int sync_all(void)
{
    return sync_does_nothing ? 0 : save_all();
}

static int64_t read_file(sundew_handle number, void *buffer, size_t size, uint64_t offset)
{
    const struct file *file = contents(&handles[number]);
    size = offset >= file->size ? 0 : size < file->size - offset ? size : file->size - offset;
    memcpy(buffer, file->data + offset, size);
    return (int64_t)size;
}

static int64_t write_file(sundew_handle number, const void *data, size_t size, uint64_t offset)
{
    if (offset + size > contents(&handles[number])->size && resize(number, offset + size) != 0)
        return -EFBIG;
    struct file file = *contents(&handles[number]);
    memcpy(file.data + offset, data, size);
    last_change = WRITE;
    changed(&handles[number], &file);
    return (int64_t)size;
}

static int remove_file(const char *path)
{
    int name = find(path);
    if (name < 0)
        return name;
    live.letters[name] = 0;
    return finish();
}

static int rename_file(const char *old_path, const char *new_path)
{
    int name = find(old_path);
    int victim = find(new_path);
    if (name < 0 || name == victim)
        return name < 0 ? name : 0;
    if (victim == -ENAMETOOLONG)
        return victim;
    if (victim >= 0)
        live.letters[victim] = 0;
    add_name(new_path[1], live.named[name]);
    live.letters[name] = 0;
    return finish();
}

static int configure(struct sundew_config *config)
{
    config->contract = on_close ? "commit-on-close" : "fsync";
    return 0;
}

const struct sundew_port sundew_port = {
    .api_version = SUNDEW_API_VERSION,
    .name = "cached",
    .config = {.models = "block", .device_size = SECTOR, .name_max = 1, .size_max = FILE_SIZE},
    .options = options,
    .bugs = bugs,
    .configure = configure,
    .mkfs = make,
    .mount = mount,
    .unmount = save_all,
    .stat = get_status,
    .readdir = list,
    .open = open_file,
    .close = close_file,
    .read = read_file,
    .write = write_file,
    .truncate = resize,
    .fsync = sync_file,
    .sync = sync_all,
    .unlink = remove_file,
    .rename = rename_file,
    .background_names = "commit",
    .background = work_in_background,
};
