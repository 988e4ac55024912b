/* A flat file system on flash, which appends its whole state to a log. Its switches show only once
 * a block is full, or only under the weak contracts. */
#include <sundew/sundew.h>

#include <errno.h>
#include <string.h>

enum {
    FILES = 6,
    FILE_SIZE = 8,
    BLOCK = 512,
    BLOCKS = 2
};

struct file {
    char letter; /* 0 if the slot is free. */
    uint8_t size;
    char data[FILE_SIZE];
};

static struct state {
    uint32_t checksum;
    uint32_t generation;
    struct file files[FILES];
} live;

enum {
    RECORDS = BLOCK / sizeof live
};

static size_t block;
static size_t used; /* A mount trusts no rest of a block, so it counts that as full. */
static bool has_started_block;
static bool is_unsaved;

static bool erases_full_block, scribbles, scribbles_on_neighbour, close_does_not_save,
    loses_renamed, forgets_all, spoils_file_when_full, is_busy_while_open, cannot_mount_scribbles;

static uint32_t checksum(const struct state *state)
{
    return sundew_crc32c(1, &state->generation, sizeof *state - sizeof state->checksum);
}

static int append(struct state state)
{
    if (used == RECORDS) {
        block = erases_full_block && has_started_block ? block : (block + 1) % BLOCKS;
        sundew_erase(block * BLOCK, BLOCK);
        used = 0;
        has_started_block = true;
    }
    state.generation = ++live.generation;
    state.checksum = checksum(&state);
    sundew_write(block * BLOCK + used++ * sizeof state, &state, sizeof state);
    return 0;
}

static int make(void *device, size_t size)
{
    (void)device, (void)size;
    return append(live);
}

static int mount(void *device, size_t size)
{
    (void)device, (void)size;
    for (size_t i = 0; i < (size_t)BLOCKS * RECORDS; i++) {
        struct state state;
        sundew_read(i / RECORDS * BLOCK + i % RECORDS * sizeof state, &state, sizeof state);
        if (state.checksum == checksum(&state) && state.generation > live.generation) {
            live = state;
            block = i / RECORDS;
        }
    }
    used = RECORDS;
    bool is_scribbled = memcmp(live.files[0].data, "????", 4) == 0;
    return live.generation == 0 || (cannot_mount_scribbles && is_scribbled) ? -EINVAL : 0;
}

static struct file *holder_of(char letter)
{
    for (struct file *file = live.files; file < live.files + FILES; file++) {
        if (file->letter == letter)
            return file;
    }
    return NULL;
}

/* 0 if the path is a name in the root. */
static int check_name(const char *path)
{
    if (path[2] == '/')
        return holder_of(path[1]) ? -ENOTDIR : -ENOENT;
    return path[2] ? -ENAMETOOLONG : 0;
}

static int find(const char *path, struct file **file)
{
    *file = holder_of(path[1]);
    return check_name(path) || *file ? check_name(path) : -ENOENT;
}

static int get_status(const char *path, struct sundew_stat *result)
{
    struct file *file;
    result->type = path[1] ? SUNDEW_FILE : SUNDEW_DIRECTORY;
    int status = path[1] ? find(path, &file) : 0;
    if (status == 0 && path[1])
        result->size = file->size;
    return status;
}

static int list(const char *path, sundew_emit *emit, void *context)
{
    (void)path;
    for (const struct file *file = live.files; file < live.files + FILES; file++) {
        if (file->letter)
            emit(context, &file->letter, 1);
    }
    return 0;
}

static int open_file(const char *path, unsigned flags, uint32_t mode, sundew_handle *handle)
{
    (void)mode;
    struct file *file;
    int status = find(path, &file);
    bool creates = status == -ENOENT && flags & SUNDEW_O_CREAT && check_name(path) == 0;
    if (status != 0 && !creates)
        return status;
    if (creates && !(file = holder_of(0)))
        return -ENOSPC;
    *handle = (sundew_handle)file;
    if (!creates && !(flags & SUNDEW_O_TRUNC))
        return 0;
    *file = (struct file){.letter = path[1]};
    return append(live);
}

static int64_t read_file(sundew_handle handle, void *buffer, size_t size, uint64_t offset)
{
    const struct file *file = (const struct file *)handle;
    if (is_busy_while_open && is_unsaved)
        return -EBUSY;
    if (offset >= file->size)
        return 0;
    size = size < file->size - offset ? size : file->size - offset;
    memcpy(buffer, file->data + offset, size);
    return (int64_t)size;
}

static int64_t write_file(sundew_handle handle, const void *data, size_t size, uint64_t offset)
{
    struct file *file = (struct file *)handle;
    if (offset + size > FILE_SIZE)
        return -EFBIG;
    if (spoils_file_when_full && offset == 3) {
        file->size = 0;
        return -ENOSPC;
    }
    memcpy(file->data + offset, data, size);
    file->size = (uint8_t)(offset + size > file->size ? offset + size : file->size);
    struct state saved = live;
    size_t index = (size_t)(file - live.files);
    if (scribbles || scribbles_on_neighbour)
        memcpy(saved.files[scribbles ? index : index ^ 1].data, "????", 4);
    is_unsaved = scribbles || scribbles_on_neighbour;
    append(saved);
    return (int64_t)size;
}

static int close_file(sundew_handle handle)
{
    (void)handle;
    bool saves = is_unsaved && !close_does_not_save;
    is_unsaved = is_unsaved && !saves;
    return saves ? append(live) : 0;
}

static int unmount(void)
{
    return is_unsaved ? append(live) : 0;
}

static int remove_file(const char *path)
{
    struct file *file;
    int status = find(path, &file);
    if (status != 0)
        return status;
    if (forgets_all)
        append((struct state){0});
    file->letter = 0;
    return append(live);
}

static int rename_file(const char *old_path, const char *new_path)
{
    struct file *file;
    int status = find(old_path, &file);
    if (status != 0 || check_name(new_path) != 0)
        return status ? status : check_name(new_path);
    struct file *victim = holder_of(new_path[1]);
    file->letter = 0;
    if (loses_renamed)
        append(live);
    if (victim)
        victim->letter = 0;
    file->letter = new_path[1];
    return append(live);
}

static int report_no_space(struct sundew_space *result)
{
    *result = (struct sundew_space){0};
    return 0;
}

#define BUG(name)                                                                                  \
    {                                                                                              \
#name, "", &(name), 0, NULL                                                                \
    }
static const struct sundew_bug bugs[] = {BUG(erases_full_block),      BUG(scribbles),
                                         BUG(scribbles_on_neighbour), BUG(close_does_not_save),
                                         BUG(loses_renamed),          BUG(forgets_all),
                                         BUG(spoils_file_when_full),  BUG(is_busy_while_open),
                                         BUG(cannot_mount_scribbles), {0}};

const struct sundew_port sundew_port = {
    .api_version = SUNDEW_API_VERSION,
    .name = "worn",
    .config = {.models = "flash",
               .device_size = (uint64_t)BLOCK * BLOCKS,
               .blank = 0xff,
               .erase_size = BLOCK,
               .name_max = 1,
               .file_max = FILES,
               .size_max = FILE_SIZE},
    .bugs = bugs,
    .mkfs = make,
    .mount = mount,
    .unmount = unmount,
    .stat = get_status,
    .readdir = list,
    .open = open_file,
    .close = close_file,
    .read = read_file,
    .write = write_file,
    .unlink = remove_file,
    .rename = rename_file,
    .space = report_no_space,
};
