/* fsimpl/vfs/files.c: open, and the calls that take a descriptor.
 *
 * Offsets and lengths are signed in Linux, so those above INT64_MAX are invalid, not too large. */
#include "internal.h"

#include <errno.h>
#include <stdlib.h>

struct open_file {
    struct vfs_inode *inode;
    unsigned flags;
};

static struct open_file *file_of(sundew_handle handle)
{
    return (struct open_file *)(uintptr_t)handle;
}

/* Follows final symlinks to a name that exists or can be created, as O_CREAT does. */
static int walk_for_create(struct vfs_walk *walk, const char *path, bool exclusive)
{
    int error = vfs_walk_parent(walk, path);
    while (!error) {
        if (walk->last == VFS_LAST_NAME && walk->trailing_slash)
            return -EISDIR;
        error = vfs_walk_last(walk);
        if (error || !walk->entry.inode)
            break;
        if (exclusive)
            return -EEXIST;
        if (walk->entry.inode->stat.type != SUNDEW_SYMLINK)
            break;
        error = vfs_walk_symlink(walk);
    }
    return error;
}

static int truncate_inode(struct vfs_inode *inode, uint64_t size)
{
    if (!vfs_mounted.operations->truncate)
        return -EPERM;
    return vfs_mounted.operations->truncate(inode, size);
}

static int open_existing(struct vfs_inode *inode, unsigned flags)
{
    if (vfs_is_directory(inode))
        return flags & (SUNDEW_O_WRITE | SUNDEW_O_CREAT | SUNDEW_O_TRUNC) ? -EISDIR : 0;
    return flags & SUNDEW_O_TRUNC ? truncate_inode(inode, 0) : 0;
}

static int open_inode(const char *path, unsigned flags, uint32_t mode, struct vfs_inode **result)
{
    if (!(flags & SUNDEW_O_CREAT)) {
        int error = vfs_resolve(path, true, result);
        return error ? error : open_existing(*result, flags);
    }

    struct vfs_walk walk;
    int error = walk_for_create(&walk, path, flags & SUNDEW_O_EXCL);
    if (!error && walk.entry.inode)
        error = open_existing(walk.entry.inode, flags);
    else if (!error)
        error = vfs_create(&walk.entry, SUNDEW_FILE, mode & VFS_MODE_BITS, NULL);
    if (!error)
        *result = walk.entry.inode;
    if (walk.target)
        free(walk.target);
    return error;
}

int vfs_open(const char *path, unsigned flags, uint32_t mode, sundew_handle *handle)
{
    struct open_file *file = malloc(sizeof *file);
    if (!file)
        return -ENOMEM;
    int error = open_inode(path, flags, mode, &file->inode);
    if (error) {
        free(file);
        return error;
    }
    file->flags = flags;
    file->inode->users++;
    *handle = (uintptr_t)file;
    return 0;
}

int vfs_close(sundew_handle file)
{
    struct open_file *open = file_of(file);
    if (vfs_mounted.operations->release)
        vfs_mounted.operations->release(open->inode, open->flags);
    vfs_put(open->inode);
    free(open);
    return 0;
}

static bool is_valid_range(uint64_t offset, uint64_t length)
{
    return offset <= INT64_MAX && length <= INT64_MAX - offset;
}

int64_t vfs_read(sundew_handle file, void *buffer, size_t size, uint64_t offset)
{
    struct vfs_inode *inode = file_of(file)->inode;
    if (!is_valid_range(offset, size))
        return -EINVAL;
    if (vfs_is_directory(inode))
        return -EISDIR;
    if (!vfs_mounted.operations->read)
        return -EINVAL;

    uint64_t end = inode->stat.size;
    if (size == 0 || offset >= end)
        return 0;
    if (size > end - offset)
        size = end - offset;
    return vfs_mounted.operations->read(inode, buffer, size, offset);
}

int64_t vfs_write(sundew_handle file, const void *data, size_t size, uint64_t offset)
{
    const struct open_file *open = file_of(file);
    if (offset > INT64_MAX)
        return -EINVAL;
    if (!(open->flags & SUNDEW_O_WRITE))
        return -EBADF;
    if (!vfs_mounted.operations->write || !is_valid_range(offset, size))
        return -EINVAL;
    if (size == 0)
        return 0;

    uint64_t limit = vfs_mounted.size_max;
    if (offset >= limit)
        return -EFBIG;
    if (size > limit - offset)
        size = limit - offset;
    return vfs_mounted.operations->write(open->inode, data, size, offset);
}

int vfs_truncate(sundew_handle file, uint64_t size)
{
    const struct open_file *open = file_of(file);
    if (size > INT64_MAX || !(open->flags & SUNDEW_O_WRITE))
        return -EINVAL;
    if (size > vfs_mounted.size_max)
        return -EFBIG;
    return truncate_inode(open->inode, size);
}

int vfs_fallocate(sundew_handle file, uint64_t offset, uint64_t length, bool keep_size)
{
    const struct open_file *open = file_of(file);
    if (offset > INT64_MAX || length > INT64_MAX || length == 0)
        return -EINVAL;
    if (!(open->flags & SUNDEW_O_WRITE))
        return -EBADF;
    if (offset + length > vfs_mounted.size_max)
        return -EFBIG;
    if (!vfs_mounted.operations->fallocate)
        return -EOPNOTSUPP;
    return vfs_mounted.operations->fallocate(open->inode, offset, length, keep_size);
}

int vfs_fsync(sundew_handle file, bool data_only)
{
    if (!vfs_mounted.operations->fsync)
        return 0;
    return vfs_mounted.operations->fsync(file_of(file)->inode, data_only);
}

int vfs_sync(void)
{
    return vfs_mounted.operations->sync ? vfs_mounted.operations->sync() : 0;
}
