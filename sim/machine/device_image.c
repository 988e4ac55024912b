#include "sim/machine/device_image.h"

#include "base/text.h"
#include "sim/machine/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t block_size(const struct sd_device_image *image, uint64_t offset)
{
    return SD_MIN((uint64_t)SD_IMAGE_BLOCK, image->size - offset);
}

/* Returns 0 or an errno value. */
static int read_blocks(struct sd_device_image *image, int file)
{
    static const uint8_t zeros[SD_IMAGE_BLOCK];
    uint8_t block[SD_IMAGE_BLOCK];
    image->digest = SD_DIGEST(image->size);
    for (uint64_t offset = 0; offset < image->size; offset += SD_IMAGE_BLOCK) {
        off_t data = lseek(file, (off_t)offset, SEEK_DATA);
        if (data < 0)
            return errno == ENXIO ? 0 : errno;
        offset = (uint64_t)data - (uint64_t)data % SD_IMAGE_BLOCK;
        if (offset >= image->size)
            break;
        size_t size = block_size(image, offset);
        ssize_t got = TEMP_FAILURE_RETRY(pread(file, block, size, (off_t)offset));
        if (got != (ssize_t)size)
            return got < 0 ? errno : EIO;
        if (memcmp(block, zeros, size) == 0)
            continue;
        memcpy(image->bytes + offset, block, size);
        SD_PUSH(image->blocks, offset);
        XXH128_hash_t own = XXH3_128bits(block, size);
        image->digest = SD_DIGEST(SD_DIGEST_WORDS(image->digest), offset, SD_DIGEST_WORDS(own));
    }
    return 0;
}

static enum sd_status read_open(struct sd_device_image *image, int file, struct sd_error *err)
{
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return sd_fail(err, SD_EINPUT, "an image must be a regular file");
    uint64_t size = (uint64_t)status.st_size;
    if (size == 0 || size % SD_LINE != 0 || size > SD_DEVICE_LIMIT)
        return sd_fail(err, SD_EINPUT,
                       "it has %" PRIu64 " bytes; an image has a multiple of %d, up to 64 GiB",
                       size, SD_LINE);
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return sd_fail(err, SD_ESYSTEM, "cannot reserve memory for it: %s", strerror(errno));
    madvise(bytes, size, MADV_NOHUGEPAGE);
    image->bytes = bytes;
    image->size = size;
    int failure = read_blocks(image, file);
    return failure ? sd_fail(err, SD_ESYSTEM, "cannot read it: %s", strerror(failure)) : SD_OK;
}

enum sd_status sd_device_image_read(struct sd_device_image *image, const char *path,
                                    struct sd_error *err)
{
    *image = (struct sd_device_image){0};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return sd_fail(err, SD_EINPUT, "cannot read %.800s: %s", path, strerror(errno));
    enum sd_status status = read_open(image, file, err);
    close(file);
    if (status != SD_OK)
        sd_error_locate(err, path, 0);
    return status;
}

void sd_device_image_free(struct sd_device_image *image)
{
    if (image->bytes)
        munmap(image->bytes, image->size);
    free(image->blocks.items);
    *image = (struct sd_device_image){0};
}

/* Returns 0 or an errno value. Neighbouring blocks go in one write. */
static int write_blocks(const struct sd_device_image *image, int file)
{
    if (ftruncate(file, (off_t)image->size) != 0)
        return errno;
    for (size_t i = 0; i < image->blocks.count;) {
        uint64_t start = image->blocks.items[i];
        uint64_t end = start;
        for (; i < image->blocks.count && image->blocks.items[i] == end; i++)
            end += block_size(image, end);
        while (start < end) {
            ssize_t written =
                TEMP_FAILURE_RETRY(pwrite(file, image->bytes + start, end - start, (off_t)start));
            if (written < 0)
                return errno;
            start += (uint64_t)written;
        }
    }
    return 0;
}

static enum sd_status refuse(const char *path, int failure, struct sd_error *err)
{
    return sd_fail(err, SD_ESYSTEM, "cannot write %.800s: %s", path, strerror(failure));
}

enum sd_status sd_device_image_write(const struct sd_device_image *image, const char *path,
                                     struct sd_error *err)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0)
        return refuse(path, errno, err);
    int failure = write_blocks(image, file);
    if (close(file) != 0 && !failure)
        failure = errno;
    return failure ? refuse(path, failure, err) : SD_OK;
}

enum sd_status sd_device_image_publish(const struct sd_device_image *image, const char *path,
                                       struct sd_error *err)
{
    if (access(path, F_OK) == 0)
        return SD_OK;
    struct sd_text temporary = {0};
    sd_text_add(&temporary, "%s.XXXXXX", path);
    int file = mkostemp(temporary.items, O_CLOEXEC);
    int failure = file < 0 ? errno : write_blocks(image, file);
    if (file >= 0) {
        mode_t mask = umask(0);
        umask(mask);
        fchmod(file, 0666 & ~mask);
        /* Unlike a rename, a link lets the first of two writers win. */
        if (!failure && (fsync(file) != 0 || link(temporary.items, path) != 0))
            failure = errno == EEXIST ? 0 : errno;
        close(file);
        unlink(temporary.items);
    }
    free(temporary.items);
    return failure ? refuse(path, failure, err) : SD_OK;
}
