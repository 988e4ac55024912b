/* Small programs for `sundew app`, each of which relies on some way of reaching the disk.
 *
 *     syncs WAY VARIANT        runs one, in a folder whose file "old" is two pages of the letter o
 *     syncs if A then B        is a check; each fact is FILE:OFFSET:LETTER, or a FILE that exists
 */
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SECTOR = 512,
    PAGE = 4096,
    SIZE = 2 * PAGE,
    MANY_PAGES = 140, /* More than the default budget has sites. */
    NO_APPEND = 0x20,
    WHOLE_WRITEBACK = SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER
};

static _Alignas(PAGE) char data[SIZE];
static const char *variant;

static bool is(const char *name)
{
    return strcmp(variant, name) == 0;
}

static int must(long result)
{
    if (result < 0) {
        perror("syncs");
        exit(1);
    }
    return (int)result;
}

static int use(const char *path, int flags)
{
    return must(open(path, O_RDWR | O_CREAT | flags, 0644));
}

static void put(int file, off_t offset, char letter, size_t size)
{
    must(pwrite(file, memset(data, letter, size), size, offset));
}

static char *map(int file, int rights)
{
    char *bytes = mmap(NULL, SIZE, rights, MAP_SHARED, file, 0);
    must(bytes == MAP_FAILED ? -1 : 0);
    return bytes;
}

static void through_aio(int file, uint16_t code, bool collects)
{
    aio_context_t context = 0;
    struct iocb request = {.aio_lio_opcode = code, .aio_fildes = (uint32_t)file};
    if (code == IOCB_CMD_PWRITE) {
        request.aio_buf = (uintptr_t)memset(data, 'o', SIZE);
        request.aio_nbytes = SIZE;
    }
    must(syscall(SYS_io_setup, 1, &context));
    must(syscall(SYS_io_submit, context, 1, &(struct iocb *){&request}));
    if (!collects)
        must(unlink("old"));
    must(syscall(SYS_io_getevents, context, 1, 1, &(struct io_event){0}, NULL));
}

/* Only fsync makes a change of a file's names or mode durable. */
static void change_then_sync(bool data_only)
{
    int file = use("old", 0);
    if (is("rename"))
        must(rename("old", "new"));
    if (is("link"))
        must(link("old", "new"));
    if (is("chmod"))
        must(fchmod(file, 0600));
    must(data_only ? fdatasync(file) : fsync(file));
}

static void with_fsync(void)
{
    change_then_sync(false);
}

static void with_fdatasync(void)
{
    change_then_sync(true);
}

/* A sync of the first page does not sync an append. */
static void sync_a_range(void)
{
    int file = use("old", 0);
    put(file, SIZE, 'o', SIZE);
    if (is("o-sync"))
        file = use("old", O_SYNC);
    must(pwritev2(file, &(struct iovec){data, PAGE}, 1, 0, is("dsync") ? RWF_DSYNC : 0));
    if (is("msync"))
        must(msync(map(file, PROT_READ), SIZE, MS_SYNC));
    if (is("fdatasync"))
        must(fdatasync(file));
}

/* A write that also syncs its file's times commits the journal, and with it the new name. */
static void sync_times(void)
{
    int file = use("old", (is("o-sync") ? O_SYNC : 0) | (is("o-dsync") ? O_DSYNC : 0));
    must(close(use("new", 0)));
    must(pwritev2(file, &(struct iovec){"x", 1}, 1, 0, is("sync") ? RWF_SYNC : 0));
}

/* Unless the directory is synced, the overwrite can overtake the marker. */
static void mark_then_overwrite(void)
{
    must(close(use("busy", 0)));
    if (is("synced"))
        must(fsync(must(open(".", O_RDONLY))));
    int file = use("old", is("direct") ? O_DIRECT : 0);
    put(file, 0, 'n', is("direct") ? PAGE : 1);
    if (is("range"))
        must(sync_file_range(file, 0, 0, WHOLE_WRITEBACK));
}

static void copy_then_remove(void)
{
    int file = use("new", is("direct") || is("aio-direct") ? O_DIRECT : 0);
    if (is("aio-direct"))
        through_aio(file, IOCB_CMD_PWRITE, true);
    else
        put(file, 0, 'o', SIZE);
    if (is("msync") || is("msync-half") || is("msync-async"))
        must(msync(map(file, PROT_READ), is("msync-half") ? PAGE : SIZE,
                   is("msync-async") ? MS_ASYNC : MS_SYNC));
    if (is("msync-reader")) {
        map(file, PROT_READ);
        must(msync(map(must(open("new", O_RDONLY)), PROT_READ), SIZE, MS_SYNC));
    }
    if (is("aio") || is("aio-late"))
        through_aio(file, IOCB_CMD_FSYNC, is("aio"));
    if (is("range") || is("range-half") || is("range-start"))
        must(sync_file_range(file, 0, is("range-half") ? PAGE : 0,
                             is("range-start") ? SYNC_FILE_RANGE_WRITE : WHOLE_WRITEBACK));
    must(close(file));
    unlink("old");
}

/* The descriptor's own name is gone, but its file has another. */
static void sync_by_a_lost_name(void)
{
    int file = use("draft", 0);
    put(file, 0, 'o', SIZE);
    must(close(file));
    file = must(open("draft", O_RDONLY));
    must(link("draft", "new"));
    must(unlink("draft"));
    must(fsync(file));
    must(unlink("old"));
}

static void fill_then_name(void)
{
    char path[32];
    int file = must(open(".", O_RDWR | O_TMPFILE, 0644));
    must(ftruncate(file, SIZE));
    char *bytes = map(file, PROT_WRITE);
    must(fsync(file));
    memset(bytes, 'o', SIZE);
    if (is("msync"))
        must(msync(bytes, SIZE, MS_SYNC));
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    must(linkat(AT_FDCWD, path, AT_FDCWD, "new", AT_SYMLINK_FOLLOW));
    must(unlink("old"));
}

/* Relies on the writeback at the first close after a truncation, which a reader can use up. */
static void truncate_then_write(void)
{
    int file = use("new", 0);
    if (is("by-path")) {
        must(close(file));
        must(truncate("new", 0));
        file = use("new", 0);
    } else {
        must(ftruncate(file, 0));
    }
    if (is("reader"))
        must(close(must(open("new", O_RDONLY))));
    if (is("duplicate"))
        must(close(must(dup(file))));
    if (is("reader-exits") && fork() == 0)
        _exit(open("new", O_RDONLY) < 0);
    wait(NULL);
    put(file, 0, 'o', SIZE);
    must(close(file));
    must(unlink("old"));
}

static void write_without_appending(void)
{
    /* A kernel before 6.9 lacks the flag. */
    if (pwritev2(use("old", O_APPEND), &(struct iovec){"n", 1}, 1, 0, NO_APPEND) < 0)
        put(use("old", 0), 0, 'n', 1);
}

/* The new name makes the directory's fsync commit on any kernel. */
static void remap(void)
{
    int file = use("old", 0);
    if (is("collapse")) {
        put(file, PAGE, 'n', PAGE);
        must(fsync(file));
    }
    int mode = is("collapse") ? FALLOC_FL_COLLAPSE_RANGE : FALLOC_FL_ZERO_RANGE;
    if (is("punch") || fallocate(file, mode, 0, PAGE) != 0)
        must(fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 100, PAGE));
    use("new", 0);
    must(fsync(must(open(".", O_RDONLY))));
}

/* Writes "first" and then "second", which are files or the pages of "first". */
static void write_two(void)
{
    int first = use("first", 0);
    int second = is("pages") ? first : use("second", 0);
    char *bytes = is("mapped") || is("msync") ? map(first, PROT_WRITE) : NULL;
    if (bytes)
        bytes[0] = 'n';
    else
        put(first, 0, 'n', 1);
    if (is("synced"))
        must(fdatasync(first));
    if (is("msync"))
        must(msync(bytes, PAGE, MS_SYNC));
    put(second, PAGE, 'n', 1);
    must(fdatasync(first));
    must(fdatasync(second));
}

static void overwrite_a_page(void)
{
    int file = use(is("replaced") ? "draft" : "old", 0);
    put(file, 0, 'n', is("sector") ? SECTOR : PAGE);
    must(fsync(file));
    if (is("replaced"))
        must(rename("draft", "old"));
}

/* Moves one letter in each page of a large file. Only in the middle one does it change sectors. */
static void overwrite_many_pages(void)
{
    static char bytes[MANY_PAGES][PAGE];
    for (size_t page = 0; page < MANY_PAGES; page++) {
        size_t place = page == MANY_PAGES / 2 && !is("within") ? SECTOR : 1;
        bytes[page][is("before") ? 0 : place] = 'n';
    }
    int file = use("first", 0);
    must(pwrite(file, bytes, sizeof bytes, 0));
    must(fsync(file));
}

/* A failed change of times leaves the fsync nothing to commit. */
static void fail_then_sync(void)
{
    int file = use("old", 0);
    must(close(use("new", 0)));
    utimensat(AT_FDCWD, "old", (struct timespec[]){{0, -5}, {0, -5}}, 0);
    must(fsync(file));
}

static bool holds(char *fact)
{
    char *rest = strchr(fact, ':');
    if (!rest)
        return access(fact, F_OK) == 0;
    *rest++ = '\0';
    off_t offset = strtol(rest, &rest, 10);
    char letter = 0;
    int file = open(fact, O_RDONLY);
    return file >= 0 && pread(file, &letter, 1, offset) == 1 && letter == rest[1];
}

/* Every fact before "then" implies the one after it. */
static bool implies(int count, char **facts)
{
    bool is_met = holds(facts[count - 1]);
    for (int i = 0; i + 2 < count; i++)
        is_met = !holds(facts[i]) || is_met;
    return is_met;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"fsync", with_fsync},
                {"fdatasync", with_fdatasync},
                {"range", sync_a_range},
                {"times", sync_times},
                {"failure", fail_then_sync},
                {"marker", mark_then_overwrite},
                {"copy", copy_then_remove},
                {"lost-name", sync_by_a_lost_name},
                {"nameless", fill_then_name},
                {"truncate", truncate_then_write},
                {"no-append", write_without_appending},
                {"remap", remap},
                {"two", write_two},
                {"page", overwrite_a_page},
                {"many", overwrite_many_pages}};
    if (argc > 4 && strcmp(argv[1], "if") == 0)
        return !implies(argc - 2, argv + 2);
    variant = argc > 2 ? argv[2] : "";
    for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(argv[1], ways[i].name) == 0) {
            ways[i].run();
            return 0;
        }
    }
    return 2;
}
