/* sim/record/pmem/preload/files.c: calls that meet the pool's file, or the program's input. */
#include "sim/record/pmem/preload/preload.h"

#include "models/formats/pmem.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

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
    uint8_t *start =
        (void *)syscall(SYS_mmap, NULL, skipped + size, PROT_READ,
                        MAP_SHARED | SD_WIRE_SEEN_MAPPING, descriptor, (size_t)offset - skipped);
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

ssize_t __read_chk(int fd, void *buf, size_t nbytes, size_t room);
ssize_t __pread_chk(int fd, void *buf, size_t nbytes, off_t offset, size_t room);

/* What -D_FORTIFY_SOURCE calls instead. The C library's own end the process if the room is short.
 */
EXPORTED ssize_t __read_chk(int fd, void *buf, size_t nbytes, size_t room)
{
    return nbytes <= room ? read(fd, buf, nbytes) : HIDDEN(__read_chk)(fd, buf, nbytes, room);
}

EXPORTED ssize_t __pread_chk(int fd, void *buf, size_t nbytes, off_t offset, size_t room)
{
    return nbytes <= room ? pread(fd, buf, nbytes, offset)
                          : HIDDEN(__pread_chk)(fd, buf, nbytes, offset, room);
}

EXPORTED ssize_t __pread64_chk(int fd, void *buf, size_t nbytes, off64_t offset, size_t room)
    __attribute__((alias("__pread_chk")));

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

static void persist_pool(const void *caller)
{
    if (!is_in_mode(SD_WIRE_RECORDING) || !wire->has_mapped)
        return;
    struct sd_wire_record flush = describe(SD_WIRE_CLWB, caller);
    flush.size = SD_POOL_SIZE_LIMIT;
    record_event(flush);
    drain(caller);
}

static void persist_file(int descriptor, const void *caller)
{
    if (is_in_mode(SD_WIRE_RECORDING) && is_pool(descriptor))
        persist_pool(caller);
}

EXPORTED void sync(void)
{
    persist_pool(CALLER);
    if (!wire || !wire->is_copy)
        HIDDEN(sync)();
}

/* A copy may lie on another file system than the pool that it stands for. */
EXPORTED int syncfs(int fd)
{
    struct stat file;
    struct stat pool;
    if (wire && fstat(fd, &file) == 0 && stat(wire->pool, &pool) == 0 &&
        (file.st_dev == pool.st_dev || (wire->is_copy && file.st_dev == wire->forbidden[0])))
        persist_pool(CALLER);
    return wire && wire->is_copy ? 0 : HIDDEN(syncfs)(fd);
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
