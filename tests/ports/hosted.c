/* A file system inside a toy operating system, which boots, has tasks, a slab and a buffer cache,
 * and leaves its format to the programs in tests/programs/hosted. It has one directory of empty
 * files with one-letter names.
 *
 * Sector 0 begins with HOSTED. Sector 1 lists the names, and sector 2 is a copy, written first. */
#include <sundew/sundew.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    SECTOR = 512,
    NAMES = 1,
    COPY = 2,
    SECTORS = 8
};

enum mistake {
    NONE,
    BOOT_FAILS,
    BOOT_READS,
    USES_FREED,
    LACKS_BARRIER,
    KEEPS_STALE_COPY,
    IGNORES_COPY,
    TRUSTS_COPY,
    SWITCHES_TO_FREED,
    TASK_RETURNS,
    TASK_RECURSES,
    FORKS_FOREVER
};

static long mistake;
static char mkfs_arguments[64];
static char mount_options[16] = "rw";

static struct buffer {
    char bytes[SECTOR];
    struct sundew_stack dirtier;
    struct sundew_stack issuer;
} buffers[SECTORS];

static unsigned boots;
static unsigned mounts;
static char slab[2][32];

/* ---- The disk's task. Its count lives on its stack, so the two agree only if that rolls back. */

static sundew_context disk_task;
static struct buffer *request;
static unsigned request_count;
static unsigned *served_count;

static void recurse(volatile char *below)
{
    volatile char frame[512] = {*below};
    if (frame[0] == 0)
        recurse(frame);
}

static void serve_disk(void *unused)
{
    (void)unused;
    unsigned served = 0;
    unsigned turns = 0; /* Its address is not taken, so no hook sees it change. */
    served_count = &served;
    for (;; turns++) {
        sundew_context_switch(SUNDEW_MAIN_CONTEXT);
        if (mistake == TASK_RETURNS)
            return;
        if (mistake == TASK_RECURSES)
            recurse(&(char){0});
        if (served != request_count || turns + 1 != request_count)
            sundew_error("the task's stack is from another time");
        sundew_dirtied_by(&request->dirtier);
        sundew_issued_by(&request->issuer);
        sundew_write((uint64_t)(request - buffers) * SECTOR, request->bytes, SECTOR);
    }
}

static void submit_request(struct buffer *buffer)
{
    request = buffer;
    request_count++;
    ++*served_count;
    sundew_capture_stack(&buffer->issuer);
    sundew_context_switch(disk_task);
}

static void submit_buffer(struct buffer *buffer)
{
    submit_request(buffer);
}

static void mark_dirty(struct buffer *buffer)
{
    sundew_capture_stack(&buffer->dirtier);
}

static int boot(size_t device_size)
{
    printf("booting with %zu bytes\n", device_size);
    if (mistake == BOOT_READS)
        sundew_read(0, buffers[0].bytes, SECTOR);
    boots++;
    sundew_poison(slab, sizeof slab);
    do {
        disk_task = sundew_context_new(serve_disk, NULL);
    } while (mistake == FORKS_FOREVER);
    sundew_context_switch(disk_task);
    if (mistake == SWITCHES_TO_FREED)
        sundew_context_free(disk_task);
    return mistake == BOOT_FAILS ? -ENOMEM : 0;
}

/* ---- The file system ---- */

static void commit(void)
{
    submit_buffer(&buffers[COPY]);
    if (mistake != LACKS_BARRIER)
        sundew_barrier();
    submit_buffer(&buffers[NAMES]);
    sundew_barrier();
}

/* The first byte of both counts the changes. */
static void set_name(char *slot, char letter)
{
    buffers[COPY].bytes[slot - buffers[NAMES].bytes] = letter;
    buffers[COPY].bytes[0]++;
    mark_dirty(&buffers[COPY]);
    *slot = letter;
    buffers[NAMES].bytes[0]++;
    mark_dirty(&buffers[NAMES]);
    commit();
}

static int mount(void *device, size_t size)
{
    (void)device, (void)size;
    if (boots != 1 || mounts++ != 0)
        sundew_error("a mount does not start where boot ended");
    for (size_t i = 0; i <= COPY; i++)
        sundew_read(i * SECTOR, buffers[i].bytes, SECTOR);
    if (strcmp(mount_options, "rw") != 0 && strcmp(mount_options, "rw, quiet") != 0) {
        printf("hosted: unknown option \"%s\"\n", mount_options);
        return -EINVAL;
    }
    if (memcmp(buffers[0].bytes, "HOSTED", 6) != 0) {
        printf("hosted: bad magic\n");
        return -EINVAL;
    }
    /* It then never inspects the copy, so only fsck can tell that sector's states apart. */
    if (mistake == IGNORES_COPY)
        memcpy(buffers[COPY].bytes, buffers[NAMES].bytes, SECTOR);
    int lead = buffers[COPY].bytes[0] - buffers[NAMES].bytes[0];
    if (lead < 0 || (lead > 0 && mistake == TRUSTS_COPY)) {
        printf("hosted: the copy is %d ahead\n", lead);
        sundew_error("the names and their copy differ");
    }
    memcpy(buffers[COPY].bytes, buffers[NAMES].bytes, SECTOR);
    if (lead > 0 && mistake != KEEPS_STALE_COPY) {
        submit_buffer(&buffers[COPY]);
        sundew_barrier();
    }
    return 0;
}

static char *slot_of(char letter)
{
    return memchr(buffers[NAMES].bytes + 1, letter, SECTOR - 1);
}

static char *look_up(const char *path)
{
    sundew_unpoison(slab[0], sizeof slab[0]);
    snprintf(slab[0], sizeof slab[0], "%s", path + 1);
    char *slot = strlen(slab[0]) == 1 ? slot_of(slab[0][0]) : NULL;
    sundew_poison(slab[0], sizeof slab[0]);
    return slot;
}

static int stat_path(const char *path, struct sundew_stat *result)
{
    result->type = path[1] ? SUNDEW_FILE : SUNDEW_DIRECTORY;
    result->links = path[1] == '5' ? 5 : 0; /* So that an image can hold a wrong count. */
    return !path[1] || look_up(path) ? 0 : -ENOENT;
}

static int read_directory(const char *path, sundew_emit *emit, void *context)
{
    (void)path;
    for (size_t i = 1; i < 16; i++) {
        if (buffers[NAMES].bytes[i])
            emit(context, &buffers[NAMES].bytes[i], 1);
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
    printf("hosted: removing %s\n", path);
    if (mistake == USES_FREED && slab[0][0] != path[1])
        return -EIO;
    set_name(slot, 0);
    return 0;
}

static int sync_all(void)
{
    return 0;
}

static const struct sundew_commands commands = {.mkfs = "LABEL=toy mkfs.hosted {mkfs} {image}",
                                                .fsck = "fsck.hosted -n {image}",
                                                .repair = "fsck.hosted -y {image}",
                                                .repaired_status = 1,
                                                .package = "hosted-tools"};

const struct sundew_port sundew_port = {
    .api_version = SUNDEW_API_VERSION,
    .name = "hosted",
    .config = {.models = "block",
               .device_size = SECTORS * SECTOR,
               .name_max = 1,
               .commands = &commands,
               .assumptions = "one disk task|no clock",
               .is_single_threaded = true},
    .options =
        (const struct sundew_option[]){
            {.name = "mistake",
             .value = &mistake,
             .choices =
                 "none|boot-fails|boot-reads|uses-freed|lacks-barrier|keeps-stale-copy|"
                 "ignores-copy|trusts-copy|switches-to-freed|task-returns|task-recurses|forks-forever"},
            {0}},
    .text_options =
        (const struct sundew_text_option[]){
            {"mkfs", "Arguments of mkfs.hosted.", mkfs_arguments, sizeof mkfs_arguments},
            {"mount", "Options of a mount.", mount_options, sizeof mount_options},
            {0}},
    .variants = (const struct sundew_variant[]){{"stocked", "With a file", {"mkfs=-n q"}},
                                                {"quiet", "Without a log", {"mount=rw, quiet"}},
                                                {0}},
    .passed_over = "submit_*|mark_dirty",
    .boot = boot,
    .mount = mount,
    .stat = stat_path,
    .readdir = read_directory,
    .open = open_path,
    .unlink = unlink_path,
    .sync = sync_all,
};
