/* fsimpl/vfs/files.c: open, and the calls that take a descriptor.
 *
 * Offsets and lengths are signed in Linux, so those above INT64_MAX are invalid, not too large. */
#include "internal.h"

#include <errno.h>
#include <stdlib.h>

struct open_file {
    struct vfs_inode *inode;
    unsigned flags;
    uint64_t position; /* Where the last read or write ended. Its address is its lock. */
};

static struct open_file *file_of(sundew_handle handle)
{
    return (struct open_file *)(uintptr_t)handle;
}

/* Follows final symlinks to a name that exists or can be created, as O_CREAT does. On success its
 * directory is locked. */
static int walk_for_create(struct vfs_walk *walk, const char *path, bool exclusive)
{
    int error = vfs_walk_parent(walk, path);
    while (!error) {
        if (walk->last == VFS_LAST_NAME && walk->trailing_slash)
            return -EISDIR;
        sundew_lock(walk->entry.directory);
        error = vfs_walk_last(walk);
        if (!error && walk->entry.inode && exclusive)
            error = -EEXIST;
        if (!error && !(walk->entry.inode && vfs_is_symlink(walk->entry.inode)))
            break;
        sundew_unlock(walk->entry.directory);
        if (!error)
            error = vfs_walk_symlink(walk);
    }
    return error;
}

static int truncate_inode(struct vfs_inode *inode, uint64_t size)
{
    if (!vfs_mounted.operations->truncate)
        return -EPERM;
    sundew_lock(inode);
    int error = vfs_mounted.operations->truncate(inode, size);
    sundew_unlock(inode);
    return error;
}

static int open_existing(struct vfs_inode *inode, unsigned flags)
{
    if (vfs_is_directory(inode))
        return flags & (SUNDEW_O_WRITE | SUNDEW_O_CREAT | SUNDEW_O_TRUNC) ? -EISDIR : 0;
    return flags & SUNDEW_O_TRUNC ? truncate_inode(inode, 0) : 0;
}

static int open_inode(const char *path, unsigned flags, uint32_t mode, struct vfs_inode **result)
{
    struct vfs_walk walk;
    walk.target = NULL;
    int error = flags & SUNDEW_O_CREAT ? walk_for_create(&walk, path, flags & SUNDEW_O_EXCL)
                                       : vfs_resolve(path, true, &walk.entry);
    if (!error) {
        error = walk.entry.inode ? open_existing(walk.entry.inode, flags)
                                 : vfs_create(&walk.entry, SUNDEW_FILE, mode & VFS_MODE_BITS, NULL);
        if (!error)
            vfs_hold(*result = walk.entry.inode);
        sundew_unlock(walk.entry.directory);
    }
    if (walk.target)
        free(walk.target);
    return error;
}

int vfs_open(const char *path, unsigned flags, uint32_t mode, sundew_handle *handle)
{
    struct open_file *file = malloc(sizeof *file);
    if (!file)
        return -ENOMEM;
    sundew_lock_shared(&vfs_mounted.tree);
    int error = open_inode(path, flags, mode, &file->inode);
    sundew_unlock(&vfs_mounted.tree);
    if (error) {
        free(file);
        return error;
    }
    file->flags = flags;
    file->position = 0;
    *handle = (uintptr_t)file;
    return 0;
}

int vfs_close(sundew_handle file)
{
    struct open_file *open = file_of(file);
    if (vfs_mounted.operations->release) {
        sundew_lock(open->inode);
        vfs_mounted.operations->release(open->inode, open->flags);
        sundew_unlock(open->inode);
    }
    vfs_put(open->inode);
    free(open);
    return 0;
}

static bool is_valid_range(uint64_t offset, uint64_t length)
{
    return offset <= INT64_MAX && length <= INT64_MAX - offset;
}

/* As in Linux, the position is locked for the whole transfer, and moved once the inode is free. */
static void begin_transfer(struct open_file *open, bool writes)
{
    if (!vfs_bugs.position_not_locked)
        sundew_lock(&open->position);
    (writes ? sundew_lock : sundew_lock_shared)(open->inode);
}

static int64_t end_transfer(struct open_file *open, uint64_t offset, int64_t result)
{
    sundew_unlock(open->inode);
    if (result > 0)
        open->position = offset + (uint64_t)result;
    if (!vfs_bugs.position_not_locked)
        sundew_unlock(&open->position);
    return result;
}

int64_t vfs_read(sundew_handle file, void *buffer, size_t size, uint64_t offset)
{
    struct open_file *open = file_of(file);
    struct vfs_inode *inode = open->inode;
    if (!is_valid_range(offset, size))
        return -EINVAL;
    if (vfs_is_directory(inode))
        return -EISDIR;
    if (!vfs_mounted.operations->read)
        return -EINVAL;

    begin_transfer(open, false);
    uint64_t left = offset < inode->stat.size ? inode->stat.size - offset : 0;
    if (size > left)
        size = left;
    return end_transfer(open, offset,
                        size ? vfs_mounted.operations->read(inode, buffer, size, offset) : 0);
}

typedef int64_t store_function(struct vfs_inode *inode, const void *data, size_t size,
                               uint64_t offset);

static int64_t write_with(store_function *store, struct open_file *open, const void *data,
                          size_t size, uint64_t offset)
{
    if (offset > INT64_MAX)
        return -EINVAL;
    if (!(open->flags & SUNDEW_O_WRITE))
        return -EBADF;
    if (!store || !is_valid_range(offset, size))
        return -EINVAL;
    if (size == 0)
        return 0;

    begin_transfer(open, true);
    if (open->flags & SUNDEW_O_APPEND)
        offset = open->inode->stat.size;
    uint64_t room = offset < vfs_mounted.size_max ? vfs_mounted.size_max - offset : 0;
    if (size > room)
        size = room;
    return end_transfer(open, offset, size ? store(open->inode, data, size, offset) : -EFBIG);
}

int64_t vfs_write(sundew_handle file, const void *data, size_t size, uint64_t offset)
{
    return write_with(vfs_mounted.operations->write, file_of(file), data, size, offset);
}

int64_t vfs_remap(sundew_handle file, const void *data, size_t size, uint64_t offset)
{
    return write_with(vfs_mounted.operations->remap, file_of(file), data, size, offset);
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

/* What every mode of fallocate checks. */
static int check_allocation(const struct open_file *open, uint64_t offset, uint64_t length,
                            bool is_supported)
{
    if (offset > INT64_MAX || length > INT64_MAX || length == 0)
        return -EINVAL;
    if (!(open->flags & SUNDEW_O_WRITE))
        return -EBADF;
    if (offset + length > vfs_mounted.size_max)
        return -EFBIG;
    return is_supported ? 0 : -EOPNOTSUPP;
}

int vfs_fallocate(sundew_handle file, uint64_t offset, uint64_t length, bool keep_size)
{
    const struct open_file *open = file_of(file);
    int refusal = check_allocation(open, offset, length, vfs_mounted.operations->fallocate);
    if (refusal)
        return refusal;
    sundew_lock(open->inode);
    int error = vfs_mounted.operations->fallocate(open->inode, offset, length, keep_size);
    sundew_unlock(open->inode);
    return error;
}

int vfs_fsync(sundew_handle file, bool data_only)
{
    if (!vfs_mounted.operations->fsync)
        return 0;
    struct vfs_inode *inode = file_of(file)->inode;
    sundew_lock(inode);
    int error = vfs_mounted.operations->fsync(inode, data_only);
    sundew_unlock(inode);
    return error;
}

int vfs_sync_range(sundew_handle file, uint64_t offset, uint64_t length, bool data_only)
{
    struct vfs_inode *inode = file_of(file)->inode;
    if (!vfs_mounted.operations->sync_range || vfs_is_directory(inode))
        return vfs_fsync(file, data_only);
    sundew_lock(inode);
    int error = vfs_mounted.operations->sync_range(inode, offset, length, data_only);
    sundew_unlock(inode);
    return error;
}

int vfs_write_back(sundew_handle file, uint64_t offset, uint64_t length, unsigned stages)
{
    struct vfs_inode *inode = file_of(file)->inode;
    if (!vfs_mounted.operations->write_back || vfs_is_directory(inode))
        return 0;
    sundew_lock(inode);
    int error = vfs_mounted.operations->write_back(inode, offset, length, stages);
    sundew_unlock(inode);
    return error;
}

int vfs_sync(void)
{
    return vfs_mounted.operations->sync ? vfs_mounted.operations->sync() : 0;
}

int vfs_punch_hole(sundew_handle file, uint64_t offset, uint64_t length)
{
    const struct open_file *open = file_of(file);
    int refusal = check_allocation(open, offset, length, vfs_mounted.operations->punch_hole);
    if (refusal)
        return refusal;
    sundew_lock(open->inode);
    int error = vfs_mounted.operations->punch_hole(open->inode, offset, length);
    sundew_unlock(open->inode);
    return error;
}

int vfs_zero_range(sundew_handle file, uint64_t offset, uint64_t length, bool keep_size)
{
    const struct open_file *open = file_of(file);
    int refusal = check_allocation(open, offset, length, vfs_mounted.operations->zero_range);
    if (refusal)
        return refusal;
    sundew_lock(open->inode);
    int error = vfs_mounted.operations->zero_range(open->inode, offset, length, keep_size);
    sundew_unlock(open->inode);
    return error;
}

int vfs_set_xattr(sundew_handle file, const char *name, const void *value, size_t size,
                  unsigned flags)
{
    if (!vfs_mounted.operations->set_xattr)
        return -EOPNOTSUPP;
    struct vfs_inode *inode = file_of(file)->inode;
    sundew_lock(inode);
    int result = vfs_mounted.operations->set_xattr(inode, name, value, size, flags);
    sundew_unlock(inode);
    return result;
}

int vfs_remove_xattr(sundew_handle file, const char *name)
{
    if (!vfs_mounted.operations->remove_xattr)
        return -EOPNOTSUPP;
    struct vfs_inode *inode = file_of(file)->inode;
    sundew_lock(inode);
    int result = vfs_mounted.operations->remove_xattr(inode, name);
    sundew_unlock(inode);
    return result;
}

int64_t vfs_get_xattr(sundew_handle file, const char *name, void *buffer, size_t size)
{
    if (!vfs_mounted.operations->get_xattr)
        return -EOPNOTSUPP;
    struct vfs_inode *inode = file_of(file)->inode;
    sundew_lock_shared(inode);
    int64_t result = vfs_mounted.operations->get_xattr(inode, name, buffer, size);
    sundew_unlock(inode);
    return result;
}

int vfs_list_xattrs(sundew_handle file, sundew_emit *emit, void *context)
{
    if (!vfs_mounted.operations->list_xattrs)
        return -EOPNOTSUPP;
    struct vfs_inode *inode = file_of(file)->inode;
    sundew_lock_shared(inode);
    int result = vfs_mounted.operations->list_xattrs(inode, emit, context);
    sundew_unlock(inode);
    return result;
}
