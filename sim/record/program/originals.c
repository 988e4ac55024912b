#include "sim/record/program/originals.h"

#include "sim/record/program/host.h"
#include "sim/record/program/paths.h"
#include "sim/record/program/touches.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LARGE = 1 << 20,
    SMALL_FOLDER = 128 << 20, /* In a larger one, smaller files are mapped too. */
    LEAST_MAPPED = 16 << 10,
    MAPPING_LIMIT = 30000, /* Of the 65,530 that Linux allows a process by default. */
};

struct original {
    const char *path;
    struct stat status;
    const uint8_t *map;
    struct sd_page *pages;
    size_t live_count;
    bool is_touched; /* By a call of the program's. */
    struct timespec last_modified;
};

struct sd_originals {
    struct original *items; /* Sorted by inode. */
    size_t count;
    struct original **by_address;
    uint64_t largest_read;
};

static const char *host_path(const struct sd_program *program, const char *path,
                             char text[2 * SD_PATH_LIMIT + 2])
{
    stpcpy(stpcpy(text, program->folder), path);
    return text;
}

static size_t count_larger(const struct sd_view *view, uint64_t size)
{
    size_t count = 0;
    SD_EACH(entry, *view)
        count += entry->content.size > size;
    return count;
}

static uint64_t choose_largest_read(const struct sd_view *view)
{
    uint64_t total = 0;
    SD_EACH(entry, *view)
        total += entry->content.size <= LARGE ? entry->content.size : 0;
    uint64_t size = total <= SMALL_FOLDER ? LARGE : LEAST_MAPPED;
    while (count_larger(view, size) > MAPPING_LIMIT)
        size *= 2;
    return size;
}

static void point_at_data(struct original *original, int file)
{
    off_t size = original->status.st_size;
    for (off_t start = lseek(file, 0, SEEK_DATA), end; start >= 0 && start < size;
         start = lseek(file, end, SEEK_DATA)) {
        end = lseek(file, start, SEEK_HOLE);
        end = end < 0 ? size : SD_MIN(end, size);
        for (size_t i = (size_t)start / SD_PAGE; i < sd_page_count((uint64_t)end); i++) {
            original->live_count += !original->pages[i].bytes;
            original->pages[i].bytes = original->map + i * SD_PAGE;
        }
    }
}

static enum sd_status map_file(const struct sd_program *program, struct sd_entry *entry,
                               struct sd_arena *arena, struct sd_error *err)
{
    char path[2 * SD_PATH_LIMIT + 2];
    struct original *original = &program->originals->items[program->originals->count];
    int file = open(host_path(program, entry->path, path), O_RDONLY | O_CLOEXEC);
    void *map = file >= 0 && fstat(file, &original->status) == 0
                    ? mmap(NULL, (size_t)original->status.st_size, PROT_READ, MAP_SHARED, file, 0)
                    : MAP_FAILED;
    enum sd_status status =
        map == MAP_FAILED ? sd_fail(err, SD_EINPUT, "%.900s: %s", path, strerror(errno)) : SD_OK;
    if (status == SD_OK) {
        uint64_t size = (uint64_t)original->status.st_size;
        original->path = entry->path;
        original->map = map;
        original->pages = SD_NEW(arena, struct sd_page, sd_page_count(size));
        point_at_data(original, file);
        entry->content = (struct sd_content){.size = size, .pages = original->pages};
        program->originals->count++;
    }
    if (file >= 0)
        close(file);
    return status;
}

static int compare_inodes(const void *first, const void *second)
{
    const struct stat *a = &((const struct original *)first)->status;
    const struct stat *b = &((const struct original *)second)->status;
    if (a->st_dev != b->st_dev)
        return a->st_dev < b->st_dev ? -1 : 1;
    return (a->st_ino > b->st_ino) - (a->st_ino < b->st_ino);
}

static int compare_addresses(const void *first, const void *second)
{
    uintptr_t a = (uintptr_t)(*(struct original *const *)first)->map;
    uintptr_t b = (uintptr_t)(*(struct original *const *)second)->map;
    return (a > b) - (a < b);
}

enum sd_status sd_originals_take(struct sd_program *program, struct sd_arena *arena,
                                 struct sd_view *view, struct sd_error *err)
{
    SD_TRY(sd_host_list(program->folder, arena, view, err));
    struct sd_originals *all = program->originals = SD_NEW(arena, struct sd_originals, 1);
    struct sd_spool spool = {.arena = arena};
    all->largest_read = choose_largest_read(view);
    all->items = SD_NEW(arena, struct original, count_larger(view, all->largest_read));
    SD_EACH(entry, *view) {
        if (entry != &view->items[entry->first_link])
            entry->content = view->items[entry->first_link].content;
        else if (entry->content.size > all->largest_read)
            SD_TRY(map_file(program, entry, arena, err));
        else
            SD_TRY(sd_host_load(program->folder, entry, &spool, err));
    }
    qsort(all->items, all->count, sizeof *all->items, compare_inodes);
    all->by_address = SD_NEW(arena, struct original *, all->count);
    for (size_t i = 0; i < all->count; i++)
        all->by_address[i] = &all->items[i];
    qsort(all->by_address, all->count, sizeof(struct original *), compare_addresses);
    return SD_OK;
}

/* The mapping keeps the inode's number from going to another file. */
static struct original *find(const struct sd_originals *all, const struct stat *status)
{
    const struct original key = {.status = *status};
    return bsearch(&key, all->items, all->count, sizeof key, compare_inodes);
}

static bool is_live(const struct original *original, size_t page)
{
    return page < sd_page_count((uint64_t)original->status.st_size) &&
           original->pages[page].bytes == original->map + page * SD_PAGE;
}

void sd_originals_save(struct sd_tracer *tracer, const struct stat *status,
                       struct sd_byte_range range)
{
    struct original *original = find(tracer->program->originals, status);
    if (!original)
        return;
    original->is_touched = true;
    uint64_t size = (uint64_t)original->status.st_size;
    size_t end = range.start < SD_MIN(range.end, size) ? sd_page_count(SD_MIN(range.end, size)) : 0;
    uint64_t bytes = 0;
    for (size_t page = range.start / SD_PAGE; page < end && original->live_count > 0; page++)
        bytes += is_live(original, page) ? SD_PAGE : 0;
    tracer->saved_bytes += bytes;
    if (tracer->saved_bytes > SD_WRITTEN_BYTE_LIMIT)
        sd_tracer_exceed(tracer, original->path,
                         "it may overwrite, cut off or map for writing %d GiB of what was there",
                         (int)(SD_WRITTEN_BYTE_LIMIT >> 30));
    if (bytes == 0 || tracer->excess)
        return;
    uint8_t *copy = sd_spool_take(&tracer->spool, bytes);
    for (size_t page = range.start / SD_PAGE; page < end; page++) {
        if (!is_live(original, page))
            continue;
        original->pages[page].bytes = memcpy(copy, original->pages[page].bytes, SD_PAGE);
        original->live_count--;
        copy += SD_PAGE;
    }
}

static bool is_original(void *context, const struct stat *status)
{
    return find(((struct sd_tracer *)context)->program->originals, status) != NULL;
}

static void on_touch(void *context, const struct sd_touch *touch)
{
    if (touch->manner & SD_TOUCH_WRITES)
        sd_originals_save(context, &touch->status, touch->range);
}

struct cutting {
    struct sd_tracer *tracer;
    uint64_t size;
};

static void on_visit(void *context, const struct sd_visit *visit)
{
    const struct cutting *cutting = context;
    if (!visit->is_last || !visit->status)
        return;
    struct sd_byte_range cut = {visit->effects & SD_CUTS ? cutting->size : UINT64_MAX, UINT64_MAX};
    sd_originals_save(cutting->tracer, visit->status, cut);
}

void sd_originals_watch(struct sd_tracer *tracer, const struct sd_syscall *call)
{
    if (tracer->program->originals->count == 0)
        return;
    struct cutting cutting = {tracer, call->number == SYS_truncate ? call->arguments[1] : 0};
    sd_touches_visit(
        call, &(struct sd_toucher){.cares = is_original, .touch = on_touch, .context = tracer});
    sd_paths_visit_call(
        call, &(struct sd_visitor){.visit = on_visit, .context = &cutting, .effects = SD_CHANGES});
}

/* When the file was last written, or zero if it no longer has its name. */
static struct timespec time_of(const struct sd_program *program, const struct original *original)
{
    char path[2 * SD_PATH_LIMIT + 2];
    struct stat status;
    bool is_there = lstat(host_path(program, original->path, path), &status) == 0 &&
                    find(program->originals, &status) == original;
    return is_there ? status.st_mtim : (struct timespec){0};
}

static bool is_same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

void sd_originals_seal(const struct sd_program *program)
{
    SD_EACH(original, *program->originals)
        original->last_modified = time_of(program, original);
}

const char *sd_originals_disturbed(const struct sd_program *program)
{
    for (size_t i = 0; program->originals && i < program->originals->count; i++) {
        const struct original *original = &program->originals->items[i];
        struct timespec now = time_of(program, original);
        bool was_written = !original->is_touched && original->last_modified.tv_sec != 0 &&
                           !is_same_time(original->last_modified, original->status.st_mtim);
        bool is_written = now.tv_sec != 0 && !is_same_time(now, original->last_modified);
        if ((was_written || is_written) && original->live_count > 0 &&
            !sd_program_ignores(program, original->path))
            return original->path;
    }
    return NULL;
}

bool sd_originals_hold(const struct sd_program *program, const uint8_t *byte)
{
    const struct sd_originals *all = program->originals;
    size_t low = 0;
    for (size_t high = all ? all->count : 0; low < high;) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)all->by_address[middle]->map <= (uintptr_t)byte)
            low = middle + 1;
        else
            high = middle;
    }
    const struct original *original = low > 0 ? all->by_address[low - 1] : NULL;
    return original &&
           (uintptr_t)byte - (uintptr_t)original->map < (uint64_t)original->status.st_size;
}

/* Whether the page is sure to be as the real file has it. *data: where its next data begins. */
static bool is_known(const struct original *original, const struct sd_content *content, size_t page,
                     int file, off_t *data)
{
    off_t start = (off_t)(page * SD_PAGE);
    if (content->pages[page].bytes)
        return original && is_live(original, page) &&
               content->pages[page].bytes == original->pages[page].bytes;
    if (*data >= 0 && *data < start)
        *data = lseek(file, start, SEEK_DATA);
    return *data < 0 || *data >= start + SD_PAGE;
}

static bool holds(const struct sd_program *program, const char *name,
                  const struct sd_content *content)
{
    char path[2 * SD_PATH_LIMIT + 2];
    uint8_t found[SD_PAGE];
    uint8_t wanted[SD_PAGE];
    struct stat status;
    int file = open(host_path(program, name, path), O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool same = fstat(file, &status) == 0 && (uint64_t)status.st_size == content->size;
    const struct original *original = same ? find(program->originals, &status) : NULL;
    off_t data = 0;
    for (size_t page = 0; same && page < sd_page_count(content->size); page++) {
        size_t size = SD_MIN(content->size - page * SD_PAGE, (uint64_t)SD_PAGE);
        if (is_known(original, content, page, file, &data))
            continue;
        sd_content_read(content, page * SD_PAGE, wanted, size);
        same = pread(file, found, size, (off_t)(page * SD_PAGE)) == (ssize_t)size &&
               memcmp(found, wanted, size) == 0;
    }
    close(file);
    return same;
}

static void drop_ignored(const struct sd_program *program, struct sd_view *view)
{
    size_t kept = 0;
    SD_EACH(entry, *view) {
        entry->inode = entry->first_link + 1;
        if (!sd_program_ignores(program, entry->path))
            view->items[kept++] = *entry;
    }
    view->count = kept;
    sd_view_finish(view);
}

enum sd_status sd_originals_contrast(const struct sd_program *program, struct sd_view *expected,
                                     struct sd_view *real, struct sd_arena *arena,
                                     struct sd_error *err)
{
    struct sd_spool spool = {.arena = arena, .is_brief = true};
    SD_TRY(sd_host_list(program->folder, arena, real, err));
    drop_ignored(program, real);
    drop_ignored(program, expected);
    SD_EACH(entry, *real) {
        const struct sd_entry *twin = sd_view_find(expected, entry->path);
        if (entry->attributes.type != SUNDEW_FILE || entry->content.size <= LEAST_MAPPED) {
            SD_TRY(sd_host_load(program->folder, entry, &spool, err));
        } else if (!twin || twin->attributes.type != SUNDEW_FILE ||
                   twin->content.size != entry->content.size) {
            entry->content = sd_content_resize(arena, (struct sd_content){0}, entry->content.size);
        } else if (holds(program, entry->path, &twin->content)) {
            expected->items[twin - expected->items].content = (struct sd_content){0};
            entry->content = (struct sd_content){0};
        } else {
            SD_TRY(sd_host_load(program->folder, entry, &spool, err));
        }
    }
    return SD_OK;
}
