#include "sim/record/pmem/copy.h"

#include "models/devices/event.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    CHUNK = 64 * PAGE,
    MAPPING_LIMIT = 8192
};

/* Goes through the parts of a file that are no holes, in whole pages. */
struct walk {
    int file;
    uint64_t offset;
    size_t size;
    uint64_t extent_end;
    bool has_failed;
    uint8_t bytes[CHUNK];
};

static bool walk_on(struct walk *walk)
{
    walk->offset += walk->size;
    if (walk->offset >= walk->extent_end) {
        off_t start = lseek(walk->file, (off_t)walk->offset, SEEK_DATA);
        walk->has_failed = start < 0 && errno != ENXIO;
        if (start < 0)
            return false;
        walk->offset = (uint64_t)start;
        walk->extent_end = (uint64_t)lseek(walk->file, start, SEEK_HOLE);
    }
    ssize_t count =
        pread(walk->file, walk->bytes, SD_MIN(walk->extent_end - walk->offset, (uint64_t)CHUNK),
              (off_t)walk->offset);
    walk->has_failed = count < 0;
    walk->size = count > 0 ? (size_t)count : 0;
    return count > 0;
}

/* Reading ahead would turn space that is only reserved into data. */
static struct walk *open_walk(const char *path)
{
    struct walk *walk = sd_alloc(sizeof *walk);
    walk->file = open(path, O_RDONLY | O_CLOEXEC);
    posix_fadvise(walk->file, 0, 0, POSIX_FADV_RANDOM);
    return walk;
}

static void close_walk(struct walk *walk)
{
    if (walk->file >= 0)
        close(walk->file);
    free(walk);
}

static bool read_at(int file, uint8_t *bytes, size_t size, uint64_t offset)
{
    for (ssize_t count = 0; size > 0;
         bytes += count, offset += (size_t)count, size -= (size_t)count) {
        if ((count = pread(file, bytes, size, (off_t)offset)) <= 0)
            return count == 0;
    }
    return true;
}

static bool write_at(int file, const uint8_t *bytes, size_t size, uint64_t offset)
{
    for (ssize_t count = 0; size > 0;
         bytes += count, offset += (size_t)count, size -= (size_t)count) {
        if ((count = pwrite(file, bytes, size, (off_t)offset)) <= 0)
            return false;
    }
    return true;
}

static bool copy_data(const char *from, int to)
{
    static const uint8_t zeros[PAGE];
    struct walk *walk = open_walk(from);
    struct stat status;
    bool works =
        walk->file >= 0 && fstat(walk->file, &status) == 0 && ftruncate(to, status.st_size) == 0;
    while (works && walk_on(walk)) {
        for (size_t done = 0, step; works && done < walk->size; done += step) {
            step = SD_MIN(walk->size - done, (size_t)PAGE);
            works = memcmp(walk->bytes + done, zeros, step) == 0 ||
                    write_at(to, walk->bytes + done, step, walk->offset + done);
        }
    }
    works = works && !walk->has_failed;
    int saved = errno;
    close_walk(walk);
    errno = saved;
    return works;
}

static int create(const char *path)
{
    unlink(path);
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

enum sd_status sd_pool_require_whole(const char *path, struct sd_error *err)
{
    static const char signature[] = "PMEMPOOLSET";
    char head[sizeof signature] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return SD_OK;
    bool is_set =
        read_at(file, (uint8_t *)head, strlen(signature), 0) && strcmp(head, signature) == 0;
    close(file);
    return is_set
               ? sd_fail(
                     err, SD_EINPUT,
                     "%s is a pool set, and a copy of it would name the real parts; check the program on a pool of one file",
                     path)
               : SD_OK;
}

enum sd_status sd_pool_copy(const char *from, const char *to, struct sd_error *err)
{
    if (!from) {
        unlink(to);
        return SD_OK;
    }
    struct stat existing;
    if (stat(to, &existing) == 0 && !S_ISREG(existing.st_mode))
        return sd_fail(err, SD_EINPUT, "%s is not a regular file", to);
    int file = create(to);
    enum sd_status status =
        file >= 0 && copy_data(from, file)
            ? SD_OK
            : sd_fail(err, SD_ESYSTEM, "cannot copy %s to %s: %s", from, to, strerror(errno));
    if (file >= 0)
        close(file);
    return status;
}

/* Holes stay anonymous: on tmpfs a load from a mapped hole takes room, or else raises SIGBUS. Short
 * runs of data are read, since a process may have only so many mappings. */
static bool map_data(int file, uint8_t *bytes, uint64_t size)
{
    for (uint64_t end = 0, mappings = 0; end < size;) {
        off_t data = lseek(file, (off_t)end, SEEK_DATA);
        if (data < 0 || (uint64_t)data >= size)
            return data >= 0 || errno == ENXIO;
        off_t hole = lseek(file, data, SEEK_HOLE);
        if (hole < 0)
            return false;
        uint64_t start = (uint64_t)data / PAGE * PAGE;
        end = SD_MIN((uint64_t)hole, size);
        bool maps = end - start >= CHUNK && mappings++ < MAPPING_LIMIT;
        if (maps ? mmap(bytes + start, end - start, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file, (off_t)start) == MAP_FAILED
                 : !read_at(file, bytes + start, end - start, start))
            return false;
    }
    return true;
}

enum sd_status sd_pool_image_open(struct sd_pool_image *image, const char *start, uint64_t size,
                                  const char *path, struct sd_error *err)
{
    *image = (struct sd_pool_image){
        .size = size, .start = start, .path = path, .file = -1, .observer = -1};
    void *bytes = mmap(NULL, size + PAGE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return sd_fail(err, SD_ESYSTEM, "cannot reserve address space for the pool: %s",
                       strerror(errno));
    madvise(bytes, size, MADV_NOHUGEPAGE);
    image->bytes = bytes;
    if (!start)
        return SD_OK;
    int file = open(start, O_RDONLY | O_CLOEXEC);
    posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM);
    bool works = file >= 0 && map_data(file, bytes, size);
    enum sd_status result =
        works ? SD_OK : sd_fail(err, SD_ESYSTEM, "%s: cannot map: %s", start, strerror(errno));
    madvise(bytes, size, MADV_RANDOM);
    if (file >= 0)
        close(file);
    return result;
}

static void free_set(struct sd_page_set *set)
{
    free(set->pages.items);
    sd_map_free(&set->known);
}

void sd_pool_image_close(struct sd_pool_image *image)
{
    if (!image->bytes)
        return;
    sd_pool_image_invalidate_all(image);
    munmap(image->bytes, image->size + PAGE);
    free_set(&image->changed);
    free_set(&image->stale);
    *image = (struct sd_pool_image){0};
}

static void add_pages(struct sd_page_set *set, uint64_t offset, uint64_t end)
{
    for (uint64_t page = offset - offset % PAGE; page < end; page += PAGE) {
        if (!sd_map_put(&set->known, page / PAGE, 1))
            SD_PUSH(set->pages, page);
    }
}

void sd_pool_image_invalidate(struct sd_pool_image *image, uint64_t offset, uint64_t size)
{
    add_pages(&image->stale, offset, SD_MIN(offset + size, image->size));
}

void sd_pool_image_touch(struct sd_pool_image *image, uint64_t offset, uint64_t size)
{
    add_pages(&image->changed, offset, offset + size);
    sd_pool_image_invalidate(image, offset, size);
}

void sd_pool_image_invalidate_all(struct sd_pool_image *image)
{
    if (image->bytes && image->file >= 0)
        close(image->file);
    image->file = -1;
    image->observer = -1;
}

/* Closing an inotify descriptor takes many milliseconds, so a process keeps its own for good. */
static int own_observer(void)
{
    static pid_t owner;
    static int observer;
    if (owner != getpid())
        observer = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    owner = getpid();
    return observer;
}

static bool remake(struct sd_pool_image *image)
{
    image->file = create(image->path);
    SD_EACH(page, image->changed.pages)
        sd_pool_image_invalidate(image, *page, 1);
    if (image->file < 0 || (image->start && !copy_data(image->start, image->file)) ||
        ftruncate(image->file, (off_t)image->size) != 0)
        return false;
    if (inotify_add_watch(own_observer(), image->path,
                          IN_ACCESS | IN_MODIFY | IN_ATTRIB | IN_MOVE_SELF) >= 0)
        image->observer = own_observer();
    return true;
}

enum sd_status sd_pool_image_save(struct sd_pool_image *image, struct sd_error *err)
{
    bool works = image->file >= 0 || remake(image);
    SD_EACH(page, image->stale.pages)
        works = works && write_at(image->file, image->bytes + *page,
                                  sd_until_boundary(*page, image->size - *page, PAGE), *page);
    if (!works) {
        sd_error_set(err, "%s: cannot write: %s", image->path, strerror(errno));
        sd_pool_image_invalidate_all(image);
        return SD_ESYSTEM;
    }
    image->stale.pages.count = 0;
    sd_map_clear(&image->stale.known);
    sd_pool_image_was_accessed(image);
    return SD_OK;
}

void sd_pool_image_watch_opening(struct sd_pool_image *image)
{
    if (inotify_add_watch(image->observer, image->path, IN_OPEN) < 0)
        image->observer = -1;
}

bool sd_pool_image_was_accessed(struct sd_pool_image *image)
{
    char events[PAGE];
    bool any = image->observer < 0;
    while (image->observer >= 0 && read(image->observer, events, sizeof events) > 0)
        any = true;
    return any;
}

static uint64_t first_difference(const uint8_t *a, const uint8_t *b, size_t size, uint64_t offset)
{
    size_t same = memcmp(a, b, size) == 0 ? size : 0;
    while (same < size && a[same] == b[same])
        same++;
    return same < size ? offset + same : UINT64_MAX;
}

uint64_t sd_pool_image_compare(const struct sd_pool_image *image, const char *path)
{
    struct walk *walk = open_walk(path);
    uint64_t difference = UINT64_MAX;
    while (difference == UINT64_MAX && walk_on(walk) && walk->offset < image->size)
        difference = first_difference(walk->bytes, image->bytes + walk->offset,
                                      SD_MIN(walk->size, image->size - walk->offset), walk->offset);
    close_walk(walk);
    return difference;
}
