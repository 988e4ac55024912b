/* sim/pmem/preload/files.c: system calls that meet the pool's file, or its protected pages. */
#include "sim/pmem/preload/preload.h"

#include "models/pmem.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* The kernel raises no signal for a protected page. It fails the call. */
static void expose(const void *buffer, size_t size, bool writes)
{
    bool records = writes && is_in_mode(SD_WIRE_RECORDING);
    struct mapping *mapping = records || is_in_mode(SD_WIRE_TRACKING) ? mapping_of(buffer) : NULL;
    if (!mapping)
        return;
    lock();
    if (records)
        record_changes(true);
    for (const uint8_t *page = page_of(buffer);
         page < (const uint8_t *)buffer + clip(mapping, buffer, size); page += PAGE) {
        if (records)
            record_fault(mapping, page);
        else if (!(*state_of(mapping, page) & GONE))
            track_release(mapping, page, writes);
    }
    unlock();
}

static void *opened(void *buffer, size_t size)
{
    expose(buffer, size, true);
    return buffer;
}

static const void *shown(const void *buffer, size_t size)
{
    expose(buffer, size, false);
    return buffer;
}

static const struct iovec *exposed(const struct iovec *parts, int count, bool writes)
{
    for (int i = 0; parts && i < count; i++)
        expose(parts[i].iov_base, parts[i].iov_len, writes);
    return parts;
}

/* What code without hooks has stored by now belongs to the command that it is done with. */
static void end_command(bool is_input)
{
    int saved = errno;
    if (is_input && is_in_mode(SD_WIRE_RECORDING))
        record_changes(false);
    errno = saved;
}

/* Through a mapping, since Sundew takes any real read of the file for one that went unreported. */
static ssize_t read_tracked(int descriptor, void *buffer, size_t size, off_t offset)
{
    struct stat status;
    if (offset < 0 || fstat(descriptor, &status) != 0 || offset >= status.st_size || size == 0)
        return syscall(SYS_pread64, descriptor, buffer, size, offset);
    size = size < (size_t)(status.st_size - offset) ? size : (size_t)(status.st_size - offset);
    size_t skipped = (size_t)offset % PAGE;
    uint8_t *start = (void *)syscall(SYS_mmap, NULL, skipped + size, PROT_READ, MAP_SHARED,
                                     descriptor, (size_t)offset - skipped);
    if (start == MAP_FAILED)
        return syscall(SYS_pread64, descriptor, buffer, size, offset);
    track_range(SD_WIRE_READ, (uint64_t)offset, size);
    memcpy(buffer, start + skipped, size);
    syscall(SYS_munmap, start, skipped + size);
    return (ssize_t)size;
}

EXPORTED ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
    if (is_in_mode(SD_WIRE_TRACKING) && is_pool(fd))
        return read_tracked(fd, buf, nbytes, offset);
    return HIDDEN(pread)(fd, opened(buf, nbytes), nbytes, offset);
}

EXPORTED ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset)
    __attribute__((alias("pread")));

EXPORTED ssize_t read(int fd, void *buf, size_t nbytes)
{
    if (!is_in_mode(SD_WIRE_TRACKING) || !is_pool(fd)) {
        end_command(fd == STDIN_FILENO);
        ssize_t count = HIDDEN(read)(fd, opened(buf, nbytes), nbytes);
        has_input_ended |= fd == STDIN_FILENO && count == 0 && nbytes > 0;
        return count;
    }
    ssize_t count = read_tracked(fd, buf, nbytes, lseek(fd, 0, SEEK_CUR));
    if (count > 0)
        lseek(fd, count, SEEK_CUR);
    return count;
}

EXPORTED ssize_t recv(int fd, void *buf, size_t n, int flags)
{
    return HIDDEN(recv)(fd, opened(buf, n), n, flags);
}

EXPORTED size_t fread(void *ptr, size_t size, size_t n, FILE *stream)
{
    return HIDDEN(fread)(opened(ptr, size * n), size, n, stream);
}

EXPORTED char *fgets(char *s, int n, FILE *stream)
{
    end_command(stream == stdin);
    return HIDDEN(fgets)(s, n, stream);
}

EXPORTED ssize_t __getdelim(char **lineptr, size_t *n, int delimiter, FILE *stream)
{
    end_command(stream == stdin);
    return HIDDEN(__getdelim)(lineptr, n, delimiter, stream);
}

EXPORTED ssize_t getline(char **lineptr, size_t *n, FILE *stream)
{
    return __getdelim(lineptr, n, '\n', stream);
}

EXPORTED ssize_t getrandom(void *buffer, size_t length, unsigned flags)
{
    return HIDDEN(getrandom)(opened(buffer, length), length, flags);
}

EXPORTED ssize_t readv(int fd, const struct iovec *iovec, int count)
{
    return HIDDEN(readv)(fd, exposed(iovec, count, true), count);
}

EXPORTED ssize_t preadv(int fd, const struct iovec *iovec, int count, off_t offset)
{
    return HIDDEN(preadv)(fd, exposed(iovec, count, true), count, offset);
}

EXPORTED ssize_t preadv64(int fd, const struct iovec *iovec, int count, off64_t offset)
    __attribute__((alias("preadv")));

EXPORTED ssize_t write(int fd, const void *buf, size_t n)
{
    return HIDDEN(write)(fd, shown(buf, n), n);
}

EXPORTED ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    return HIDDEN(pwrite)(fd, shown(buf, n), n, offset);
}

EXPORTED ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
    __attribute__((alias("pwrite")));

EXPORTED ssize_t writev(int fd, const struct iovec *iovec, int count)
{
    return HIDDEN(writev)(fd, exposed(iovec, count, false), count);
}

EXPORTED ssize_t send(int fd, const void *buf, size_t n, int flags)
{
    return HIDDEN(send)(fd, shown(buf, n), n, flags);
}

/* The C library hands a large block straight to the kernel. */
EXPORTED size_t fwrite(const void *ptr, size_t size, size_t n, FILE *s)
{
    return HIDDEN(fwrite)(shown(ptr, size * n), size, n, s);
}

/* A copy stays sparse, and need not reach the disk. */
EXPORTED int posix_fallocate(int fd, off_t offset, off_t len)
{
    struct stat status;
    if (!wire || !wire->is_copy || !is_pool(fd) || fstat(fd, &status) != 0)
        return HIDDEN(posix_fallocate)(fd, offset, len);
    return status.st_size >= offset + len || ftruncate(fd, offset + len) == 0 ? 0 : errno;
}

EXPORTED int posix_fallocate64(int fd, off64_t offset, off64_t len)
    __attribute__((alias("posix_fallocate")));

static void persist_file(int descriptor, const void *caller)
{
    if (!is_in_mode(SD_WIRE_RECORDING) || !wire->has_mapped || !is_pool(descriptor))
        return;
    struct sd_wire_record flush = describe(SD_WIRE_CLWB, caller);
    flush.size = SD_POOL_SIZE_LIMIT;
    record_event(flush);
    drain(caller);
}

EXPORTED int fsync(int fd)
{
    persist_file(fd, CALLER);
    return wire && wire->is_copy ? 0 : HIDDEN(fsync)(fd);
}

EXPORTED int fdatasync(int fildes)
{
    persist_file(fildes, CALLER);
    return wire && wire->is_copy ? 0 : HIDDEN(fdatasync)(fildes);
}
