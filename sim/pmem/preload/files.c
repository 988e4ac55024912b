/* sim/pmem/preload/files.c: system calls that meet the pool's file, or its protected pages. */
#include "sim/pmem/preload/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel raises no signal for a protected page. It fails the call. */
static void *opened(void *buffer, size_t size)
{
    struct mapping *mapping = is_in_mode(SD_WIRE_RECORDING) ? mapping_of(buffer) : NULL;
    if (!mapping)
        return buffer;
    lock();
    record_changes(true);
    for (uint8_t *page = page_of(buffer); page < (uint8_t *)buffer + clip(mapping, buffer, size);
         page += PAGE)
        record_fault(mapping, page);
    unlock();
    return buffer;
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
    if (!is_in_mode(SD_WIRE_TRACKING) || !is_pool(fd))
        return HIDDEN(read)(fd, opened(buf, nbytes), nbytes);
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

EXPORTED int fsync(int fd)
{
    return wire && wire->is_copy ? 0 : HIDDEN(fsync)(fd);
}
