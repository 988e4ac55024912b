/* The workload's calls. */
#include "port/linux.h"
#include "port/syscalls.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>

enum {
    ROOT_INODE = 1 /* Of the file system with an extra link to it. */
};

/* The kernel reads a string by whole words, and so past the end of what Sundew lends. One that is
 * too long stays so. */
static const char *copy_into(size_t place, const char *text)
{
#ifdef LINUX_MACHINE_THREADS
    static char copies[LINUX_CALLER_LIMIT][2][PATH_MAX + 2 * sizeof(long)];
    char *copy = copies[linux_caller()][place];
#else
    static char copies[2][PATH_MAX + 2 * sizeof(long)];
    char *copy = copies[place];
#endif
    size_t length = strnlen(text, PATH_MAX);
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

static const char *padded(const char *text)
{
    return copy_into(0, text);
}

static const char *also_padded(const char *text)
{
    return copy_into(1, text);
}

static enum sundew_type type_of(unsigned mode)
{
    if (S_ISDIR(mode))
        return SUNDEW_DIRECTORY;
    if (S_ISLNK(mode))
        return SUNDEW_SYMLINK;
    return S_ISREG(mode) ? SUNDEW_FILE : 0;
}

int linux_stat(const char *path, struct sundew_stat *result)
{
    struct statx found;
    int error =
        KERNEL(sys_statx(AT_FDCWD, padded(path), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &found));
    if (error)
        return error;
    *result = (struct sundew_stat){.type = type_of(found.stx_mode),
                                   .links = found.stx_nlink,
                                   .inode = linux_traits.has_no_inode_numbers ? 0 : found.stx_ino,
                                   .size = found.stx_size,
                                   .mode = found.stx_mode & ALLPERMS,
                                   .mtime = (uint32_t)found.stx_mtime.tv_sec,
                                   .ctime = (uint32_t)found.stx_ctime.tv_sec};
    if (result->type == SUNDEW_DIRECTORY && linux_traits.has_no_directory_links)
        result->links = 0;
    if (linux_traits.has_extra_root_link && found.stx_ino == ROOT_INODE)
        result->links--;
    return 0;
}

int linux_readdir(const char *path, sundew_emit *emit, void *context)
{
    _Alignas(struct dirent64) char entries[1024];
    sundew_handle file;
    int size = KERNEL(sys_openat(AT_FDCWD, padded(path), O_DIRECTORY, 0));
    if (size < 0)
        return size;
    file = (sundew_handle)size;
    while ((size = KERNEL(sys_getdents64(file, entries, sizeof entries))) > 0) {
        for (int done = 0; done < size;) {
            const struct dirent64 *entry = (const void *)(entries + done);
            emit(context, entry->d_name, strlen(entry->d_name));
            done += entry->d_reclen;
        }
    }
    int error = linux_close(file);
    return size < 0 ? size : error;
}

/* SUNDEW_O_SYNC needs nothing, since Sundew syncs. It also passes the offset of an append, but
 * among threads only the kernel knows that. */
int linux_open(const char *path, unsigned flags, uint32_t mode, sundew_handle *handle)
{
    int how = (flags & SUNDEW_O_WRITE ? O_RDWR : O_RDONLY) |
              (flags & SUNDEW_O_CREAT ? O_CREAT : 0) | (flags & SUNDEW_O_EXCL ? O_EXCL : 0) |
              (flags & SUNDEW_O_TRUNC ? O_TRUNC : 0) |
              (flags & SUNDEW_O_APPEND && LINUX_HAS_THREADS ? O_APPEND : 0);
    int file = KERNEL(sys_openat(AT_FDCWD, padded(path), how, mode));
    if (file < 0)
        return file;
    *handle = (sundew_handle)file;
    return 0;
}

int linux_close(sundew_handle file)
{
#ifdef LINUX_HAS_MAPPINGS
    int error = linux_unmap(file);
    if (error)
        return error;
#endif
    return KERNEL(sys_close(file));
}

int64_t linux_read(sundew_handle file, void *buffer, size_t size, uint64_t offset)
{
    return KERNEL_COUNT(sys_pread64(file, buffer, size, offset));
}

int64_t linux_write(sundew_handle file, const void *data, size_t size, uint64_t offset)
{
    return KERNEL_COUNT(sys_pwrite64(file, data, size, offset));
}

int64_t linux_write_direct(sundew_handle file, const void *data, size_t size, uint64_t offset)
{
    if (LINUX_HAS_THREADS)
        return KERNEL_COUNT(linux_write_from_pages((int)file, data, size, (long)offset));
    int error = KERNEL(sys_fcntl(file, F_SETFL, O_DIRECT));
    if (error)
        return error;
    int64_t result = KERNEL_COUNT(linux_write_from_pages((int)file, data, size, (long)offset));
    error = KERNEL(sys_fcntl(file, F_SETFL, 0));
    return error ? error : result;
}

int linux_truncate(sundew_handle file, uint64_t size)
{
    return KERNEL(sys_ftruncate(file, size));
}

int linux_fallocate(sundew_handle file, uint64_t offset, uint64_t length, bool keep_size)
{
    return KERNEL(sys_fallocate(file, keep_size ? FALLOC_FL_KEEP_SIZE : 0, offset, length));
}

int linux_punch_hole(sundew_handle file, uint64_t offset, uint64_t length)
{
    return KERNEL(sys_fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, length));
}

int linux_zero_range(sundew_handle file, uint64_t offset, uint64_t length, bool keep_size)
{
    int mode = FALLOC_FL_ZERO_RANGE | (keep_size ? FALLOC_FL_KEEP_SIZE : 0);
    return KERNEL(sys_fallocate(file, mode, offset, length));
}

int linux_fsync(sundew_handle file, bool data_only)
{
    return data_only ? KERNEL(sys_fdatasync(file)) : KERNEL(sys_fsync(file));
}

int linux_fsync_range(sundew_handle file, uint64_t offset, uint64_t length, bool data_only)
{
    return KERNEL(linux_sync_range((int)file, (long)offset, (long)length, data_only));
}

int linux_write_back(sundew_handle file, uint64_t offset, uint64_t length, unsigned stages)
{
    unsigned flags = (stages & SUNDEW_WRITEBACK_START ? SYNC_FILE_RANGE_WRITE : 0U) |
                     (stages & SUNDEW_WRITEBACK_WAIT ? SYNC_FILE_RANGE_WAIT_AFTER : 0U);
    return KERNEL(sys_sync_file_range(file, offset, length, flags));
}

int linux_sync(void)
{
    return KERNEL(sys_sync());
}

int linux_mkdir(const char *path, uint32_t mode)
{
    return KERNEL(sys_mkdir(padded(path), mode));
}

int linux_rmdir(const char *path)
{
    return KERNEL(sys_rmdir(padded(path)));
}

int linux_unlink(const char *path)
{
    return KERNEL(sys_unlink(padded(path)));
}

int linux_link(const char *old_path, const char *new_path)
{
    return KERNEL(sys_link(padded(old_path), also_padded(new_path)));
}

static int rename_with(const char *old_path, const char *new_path, unsigned flags)
{
    return KERNEL(
        sys_renameat2(AT_FDCWD, padded(old_path), AT_FDCWD, also_padded(new_path), flags));
}

int linux_rename(const char *old_path, const char *new_path)
{
    return rename_with(old_path, new_path, 0);
}

int linux_rename_exchange(const char *path, const char *other_path)
{
    return rename_with(path, other_path, RENAME_EXCHANGE);
}

int linux_rename_noreplace(const char *old_path, const char *new_path)
{
    return rename_with(old_path, new_path, RENAME_NOREPLACE);
}

int linux_symlink(const char *target, const char *path)
{
    return KERNEL(sys_symlink(padded(target), also_padded(path)));
}

int64_t linux_readlink(const char *path, char *buffer, size_t size)
{
    return KERNEL_COUNT(sys_readlink(padded(path), buffer, size));
}

int linux_chmod(const char *path, uint32_t mode)
{
    return KERNEL(sys_chmod(padded(path), mode));
}

int linux_set_xattr(sundew_handle file, const char *name, const void *value, size_t size,
                    unsigned flags)
{
    int how = (flags & SUNDEW_XATTR_CREATE ? XATTR_CREATE : 0) |
              (flags & SUNDEW_XATTR_REPLACE ? XATTR_REPLACE : 0);
    return KERNEL(sys_fsetxattr(file, padded(name), value, size, how));
}

int linux_remove_xattr(sundew_handle file, const char *name)
{
    return KERNEL(sys_fremovexattr(file, padded(name)));
}

/* The kernel allocates as much as it is offered, so these two first ask for the size. */
int64_t linux_get_xattr(sundew_handle file, const char *name, void *buffer, size_t size)
{
    int64_t needed = KERNEL_COUNT(sys_fgetxattr(file, padded(name), NULL, 0));
    if (needed <= 0)
        return needed;
    if ((size_t)needed > size)
        return -ERANGE;
    return KERNEL_COUNT(sys_fgetxattr(file, padded(name), buffer, (size_t)needed));
}

int linux_list_xattrs(sundew_handle file, sundew_emit *emit, void *context)
{
    static char names[XATTR_LIST_MAX];
    int size = KERNEL(sys_flistxattr(file, NULL, 0));
    if (size > 0)
        size = KERNEL(sys_flistxattr(file, names, (size_t)size));
    for (const char *name = names; size > 0 && name < names + size; name += strlen(name) + 1)
        emit(context, name, strlen(name));
    return size < 0 ? size : 0;
}

int linux_space(struct sundew_space *result)
{
    struct statfs totals;
    struct statx root;
    int error = KERNEL(sys_statfs(padded("/"), &totals));
    if (error == 0)
        error = KERNEL(sys_statx(AT_FDCWD, padded("/"), 0, STATX_BLOCKS, &root));
    if (error == 0)
        *result = (struct sundew_space){.free = totals.f_bfree * (uint64_t)totals.f_bsize,
                                        .retained = root.stx_blocks * S_BLKSIZE};
    return error;
}
