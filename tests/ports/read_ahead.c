/* A port that reads far more than it looks at, in each way that a cache might. What its recovery
 * does is drawn from the option `seed`. It has one directory of empty files with one-letter names.
 *
 * Sector 0 lists the names. The others are notes, which each change scribbles on without a barrier.
 */
#include <sundew/sundew.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    SECTOR = 512,
    SECTORS = 5,
    NOTES_SIZE = (SECTORS - 1) * SECTOR,
    STEPS = 12
};

static long seed;
static uint32_t state;
static char names[SECTOR]; /* The first byte says whether recovery is needed. */
static _Alignas(64) unsigned char cache[NOTES_SIZE + 64];

static size_t draw(size_t limit)
{
    state = state * 1664525 + 1013904223;
    return (state >> 8) % limit;
}

static int boot(size_t size)
{
    (void)size;
    return 0;
}

static int make(void *device, size_t size)
{
    (void)device, (void)size;
    return 0;
}

/* Returns a sum of what it has looked at. */
static unsigned take_step(unsigned char *notes)
{
    size_t start = draw(NOTES_SIZE - 8);
    size_t size = 1 + draw(NOTES_SIZE - start);
    size_t sector = 1 + draw(SECTORS - 1);
    uint64_t word;
    switch (draw(8)) {
    case 0:
        memset(notes + start, 7, size / 2);
        return 0;
    case 1:
        memmove(notes + draw(NOTES_SIZE - size + 1), notes + start, size / 4);
        return 0;
    case 2:
        sundew_poison(notes + start, size / 8);
        sundew_unpoison(notes + start, size / 8);
        return 0;
    case 3:
        sundew_read(sector * SECTOR, notes + draw(NOTES_SIZE - SECTOR), SECTOR);
        return 0;
    case 4:
        notes[start] = 9;
        return notes[start + 1];
    case 5:
        memcpy(&word, notes + start, sizeof word);
        return (unsigned)(word % 251);
    default:
        return notes[start];
    }
}

static int mount(void *device, size_t size)
{
    (void)device, (void)size;
    sundew_read(0, names, SECTOR);
    if (!names[0])
        return 0;
    state = (uint32_t)seed;
    unsigned char *notes = draw(3) ? cache + draw(2) * draw(64) : malloc(NOTES_SIZE);
    unsigned sum = 0;
    sundew_read(SECTOR, notes, NOTES_SIZE);
    for (size_t i = 0; i < STEPS; i++)
        sum = sum * 31 + take_step(notes);
    return sum % 13 == 12 ? -EIO : 0;
}

static void write_names(void)
{
    sundew_write(0, names, SECTOR);
    sundew_barrier();
}

static int unmount(void)
{
    names[0] = 0;
    write_names();
    return 0;
}

static void set_name(char *slot, char letter)
{
    state = (uint32_t)(seed + letter % 3 + (slot - names));
    for (size_t i = 0; i < 3; i++) {
        unsigned char note[SECTOR] = {0};
        size_t start = draw(SECTOR);
        memset(note + start, (int)draw(3), draw(SECTOR - start));
        sundew_write((1 + draw(SECTORS - 1)) * SECTOR, note, SECTOR);
        if (draw(4) == 0)
            sundew_barrier();
    }
    names[0] = 1;
    *slot = letter;
    write_names();
}

static char *slot_of(char letter)
{
    return memchr(names + 1, letter, SECTOR - 1);
}

static char *look_up(const char *path)
{
    return strlen(path) == 2 ? slot_of(path[1]) : NULL;
}

static int stat_path(const char *path, struct sundew_stat *result)
{
    result->type = path[1] ? SUNDEW_FILE : SUNDEW_DIRECTORY;
    return !path[1] || look_up(path) ? 0 : -ENOENT;
}

static int read_directory(const char *path, sundew_emit *emit, void *context)
{
    (void)path;
    for (size_t i = 1; i < 16; i++) {
        if (names[i])
            emit(context, &names[i], 1);
    }
    return 0;
}

static int open_path(const char *path, unsigned flags, uint32_t mode, sundew_handle *handle)
{
    (void)mode, (void)handle;
    if (!path[1] || look_up(path))
        return flags & SUNDEW_O_EXCL ? -EEXIST : 0;
    if (!(flags & SUNDEW_O_CREAT))
        return -ENOENT;
    set_name(slot_of(0), path[1]);
    return 0;
}

static int unlink_path(const char *path)
{
    char *slot = look_up(path);
    if (!slot)
        return -ENOENT;
    set_name(slot, 0);
    return 0;
}

const struct sundew_port sundew_port = {
    .api_version = SUNDEW_API_VERSION,
    .name = "read-ahead",
    .config = {.models = "block", .device_size = SECTORS * SECTOR, .name_max = 1},
    .options =
        (const struct sundew_option[]){{.name = "seed", .value = &seed, .maximum = 1000000}, {0}},
    .boot = boot,
    .mkfs = make,
    .mount = mount,
    .unmount = unmount,
    .stat = stat_path,
    .readdir = read_directory,
    .open = open_path,
    .unlink = unlink_path,
};
