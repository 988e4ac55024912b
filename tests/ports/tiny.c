/* A file system small enough to enumerate: one directory of one-letter names, and 32-byte files.
 * Its switches make it go wrong in each way that Sundew must notice. */
#include <sundew/sundew.h>
#include <sundew/threads.h>

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FILES = 8,
    FILE_SIZE = 32
};

union names {
    uint64_t word;
    char letters[FILES]; /* 0: the file is free. */
};

struct device {
    union names names;
    struct {
        _Alignas(SUNDEW_CACHE_LINE) uint64_t size;
        _Alignas(SUNDEW_CACHE_LINE) char data[FILE_SIZE];
    } files[FILES];
    _Alignas(SUNDEW_CACHE_LINE) uint64_t trouble;
};

#define BUGS(X)                                                                                    \
    X(name_unflushed)                                                                              \
    X(name_unfenced)                                                                               \
    X(name_stored_early)                                                                           \
    X(size_before_data)                                                                            \
    X(rename_in_two_steps)                                                                         \
    X(write_skips_gap)                                                                             \
    X(reads_from_even_offset)                                                                      \
    X(stale_tail)                                                                                  \
    X(leaks)                                                                                       \
    X(lists_twice)                                                                                 \
    X(hides_from_listing)                                                                          \
    X(wrong_error)                                                                                 \
    X(loses_size_at_unmount)                                                                       \
    X(writes_elsewhere)                                                                            \
    X(wasteful)                                                                                    \
    X(never_mounts)                                                                                \
    X(root_is_file)                                                                                \
    X(hoards_locks)                                                                                \
    X(checksums) X(chatty) X(breaks_invariant) X(drops_count_first) X(recovery_is_unsafe)
#define DECLARE(name) static bool name;
#define DESCRIBE(name) {#name, "", &(name), 0, NULL},
BUGS(DECLARE)
static const struct sundew_bug bugs[] = {BUGS(DESCRIBE){0}};

enum {
    NONE,
    SEGFAULT,
    LOOP,
    BUSY_LOOP,
    RECURSE,
    OVERRUN,
    USE_AFTER_FREE,
    DOUBLE_FREE,
    EXHAUST,
    EXIT,
    ABORT,
    DIVIDE,
    PAST_DEVICE,
    REPORT,
    REFUSE,
    VARY,
    HOARD
};
static long fault;
static long faults_in_recovery;
static const struct sundew_option options[] = {
    {"fault", "", &fault,
     "none|segfault|loop|busy-loop|recurse|overrun|use-after-free|double-free|exhaust|exit|abort|divide|past-device|report|refuse|vary|hoard",
     0, 0, NULL},
    {"when", "", &faults_in_recovery, "unlink|recovery", 0, 0, NULL},
    {0}};

static struct device *device;
static size_t device_size;
static unsigned open_counts[FILES];
static uint64_t leaked;

static long recurse(long depth)
{
    return depth < 0 ? 0 : recurse(depth + 1) + 1; /* at recurse */
}

/* Reads a counter that lies below the stack pointer, and so outlives every rollback. */
static uint64_t count_runs(void)
{
    return ++*((uint64_t *)__builtin_frame_address(0) - 100000);
}

/* Goes beyond what Sundew follows. */
static void hoard(void)
{
    static char locks[300];
    for (size_t i = 0; i < sizeof locks; i++)
        sundew_lock(&locks[i]);
}

/* NOLINTBEGIN(clang-analyzer-*): these faults are the point. */
static int misbehave(void)
{
    char *volatile block = malloc(8);
    if (fault == SEGFAULT)
        ((void (*)(void))block)(); /* at segfault */
    while (fault == LOOP)          /* NOLINT(bugprone-infinite-loop) */
        continue;
    while (fault == BUSY_LOOP) /* NOLINT(bugprone-infinite-loop) */
        sundew_fence();
    if (fault == RECURSE)
        recurse(0);
    if (fault == OVERRUN)
        block[8] = 1; /* at overrun */
    free(block);
    if (fault == USE_AFTER_FREE)
        block[0] = 1; /* at use-after-free */
    if (fault == DOUBLE_FREE)
        free(block);             /* at double-free */
    while (fault == EXHAUST)     /* NOLINT(bugprone-infinite-loop) */
        block = malloc(1 << 20); /* at exhaust */
    if (fault == EXIT)
        exit(0);            /* at exit */
    assert(fault != ABORT); /* at abort */
    if (fault == PAST_DEVICE)
        ((char *)device)[device_size] = 1; /* at past-device */
    if (fault == REPORT)
        sundew_error("bad <block> %d", 7); /* at report */
    if (fault == HOARD)
        hoard();
    if (fault == VARY)
        device->files[FILES - 1].size = count_runs();
    return fault == REFUSE ? -EIO : (int)(fault / (fault - DIVIDE) * 0); /* at divide */
}
/* NOLINTEND(clang-analyzer-*) */

static void publish(union names names)
{
    device->names.word = names.word; /* at publish */
    if (!name_unflushed)
        sundew_flush(&device->names, sizeof names); /* at flush of names */
    if (wasteful) {
        sundew_flush(&device->names, sizeof names); /* at repeated flush */
        sundew_flush(&device->trouble, 1);          /* at clean flush */
        sundew_fence();                             /* at redundant fence */
        device->files[FILES - 1].data[0]++;         /* at unflushed store */
    }
    if (!name_unfenced)
        sundew_fence(); /* at fence of names */
}

static void set_size(sundew_handle file, uint64_t size)
{
    device->files[file].size = size; /* at size */
    sundew_persist(&device->files[file].size, sizeof size);
}

static void set_trouble(uint64_t value)
{
    device->trouble = value;
    sundew_persist(&device->trouble, sizeof value);
}

static int find(const char *path)
{
    if (strlen(path) != 2)
        return -ENAMETOOLONG;
    const char *letter = memchr(device->names.letters, path[1], FILES);
    return letter ? (int)(letter - device->names.letters) : -ENOENT;
}

static int make(void *memory, size_t size)
{
    (void)size;
    device = memory;
    sundew_label(&device->names, sizeof device->names, "<names>");
    publish((union names){0});
    set_trouble(0);
    return 0;
}

static int mount(void *memory, size_t size)
{
    device = memory;
    device_size = size;
    if (never_mounts)
        return -EIO;
    for (int i = 0; checksums && i < FILES; i++)
        sundew_crc32c(0, device->files[i].data, FILE_SIZE); /* at checksum */
    if (recovery_is_unsafe && device->trouble) {
        union names names = device->names;
        publish((union names){0});
        publish(names);
        set_trouble(0);
    }
    return faults_in_recovery && device->trouble ? misbehave() : 0;
}

static int unmount(void)
{
    if (loses_size_at_unmount)
        set_size(0, 0);
    return 0;
}

static int get_status(const char *path, struct sundew_stat *result)
{
    int file = path[1] ? find(path) : 0;
    result->type = path[1] || root_is_file ? SUNDEW_FILE : SUNDEW_DIRECTORY;
    if (path[1] && file >= 0)
        result->size = device->files[file].size;
    result->links = drops_count_first && path[1] && !device->trouble;
    return file < 0 ? file : 0;
}

static int list(const char *path, sundew_emit *emit, void *context)
{
    (void)path;
    for (int i = hides_from_listing; i < FILES * (1 + lists_twice); i++) {
        if (device->names.letters[i % FILES])
            emit(context, &device->names.letters[i % FILES], 1);
    }
    return 0;
}

static int create(char letter)
{
    union names names = device->names;
    int file = 0;
    while (file < FILES && (names.letters[file] || open_counts[file]))
        file++;
    if (file == FILES)
        return -ENOSPC;
    names.letters[file] = letter;
    if (name_stored_early)
        device->names.word = names.word; /* at early name */
    set_size((sundew_handle)file, 0);
    publish(names);
    if (chatty)
        printf("made <%c>\n", letter);
    return file;
}

static int open_file(const char *path, unsigned flags, uint32_t mode, sundew_handle *handle)
{
    (void)mode;
    int file = find(path);
    if (file >= 0 && flags & SUNDEW_O_EXCL)
        return -EEXIST;
    if (file >= 0 && flags & SUNDEW_O_TRUNC)
        set_size((sundew_handle)file, 0);
    if (file == -ENOENT && flags & SUNDEW_O_CREAT)
        file = create(path[1]);
    if (file < 0)
        return file;
    open_counts[file]++;
    *handle = (sundew_handle)file;
    return 0;
}

static int close_file(sundew_handle file)
{
    open_counts[file]--;
    return 0;
}

static int64_t read_file(sundew_handle file, void *buffer, size_t size, uint64_t offset)
{
    uint64_t end = device->files[file].size;
    size = offset >= end ? 0 : size < end - offset ? size : end - offset;
    offset -= reads_from_even_offset ? offset % 2 : 0;
    memcpy(buffer, device->files[file].data + offset, size);
    return (int64_t)size;
}

static void zero_up_to(sundew_handle file, uint64_t end)
{
    uint64_t size = device->files[file].size;
    if (end > size && !stale_tail)
        memset(device->files[file].data + size, 0, end - size);
}

static int64_t write_file(sundew_handle file, const void *data, size_t size, uint64_t offset)
{
    if (size == 0)
        return 0;
    if (offset >= FILE_SIZE)
        return -EFBIG;
    size = size < FILE_SIZE - offset ? size : FILE_SIZE - offset;
    bool grows = offset + size > device->files[file].size;
    char *bytes = device->files[file].data;
    if (!write_skips_gap)
        zero_up_to(file, offset);
    if (grows && size_before_data)
        set_size(file, offset + size);
    if (writes_elsewhere && offset > 0) {
        bytes[0] ^= 0x55;
        sundew_persist(bytes, 1);
        bytes[0] ^= 0x55;
    }
    memcpy(bytes + offset, data, size);
    sundew_persist(bytes, FILE_SIZE);
    if (grows)
        set_size(file, offset + size);
    return (int64_t)size;
}

static int resize(sundew_handle file, uint64_t size)
{
    if (size > FILE_SIZE)
        return -EFBIG;
    if (size > device->files[file].size) {
        zero_up_to(file, size);
        sundew_persist(device->files[file].data, FILE_SIZE);
    }
    set_size(file, size);
    return 0;
}

static int remove_file(const char *path)
{
    if (hoards_locks && strcmp(path, "/z") == 0)
        hoard();
    int file = find(path);
    if (file < 0)
        return wrong_error ? -EPERM : file;
    union names names = device->names;
    bool troubled =
        faults_in_recovery || breaks_invariant || drops_count_first || recovery_is_unsafe;
    names.letters[file] = 0;
    leaked += leaks;
    if (troubled)
        set_trouble(1);
    publish(names);
    if (troubled)
        set_trouble(0);
    return faults_in_recovery ? 0 : misbehave();
}

static int rename_file(const char *old_path, const char *new_path)
{
    int file = find(old_path);
    int victim = find(new_path);
    if (file < 0 || victim == -ENAMETOOLONG)
        return file < 0 ? file : victim;
    union names names = device->names;
    if (victim >= 0)
        names.letters[victim] = 0;
    names.letters[file] = 0;
    if (rename_in_two_steps)
        publish(names);
    names.letters[file] = new_path[1];
    publish(names);
    return 0;
}

static int report_space(struct sundew_space *space)
{
    for (int i = 0; i < FILES; i++)
        space->free += !device->names.letters[i];
    space->free -= leaked;
    return 0;
}

static const char *check(void)
{
    return breaks_invariant && device->trouble ? "an unlink is half done" : NULL;
}

const struct sundew_port sundew_port = {
    .api_version = SUNDEW_API_VERSION,
    .name = "tiny",
    .config = {.contract = "torn-data",
               .device_size = sizeof(struct device),
               .blank = 0x11,
               .name_max = 1,
               .file_max = FILES,
               .size_max = FILE_SIZE},
    .options = options,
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
    .truncate = resize,
    .unlink = remove_file,
    .rename = rename_file,
    .space = report_space,
    .check = check,
};
