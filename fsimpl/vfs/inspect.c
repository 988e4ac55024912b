/* fsimpl/vfs/inspect.c: the calls that take a path, and act on one inode that exists. */
#include "internal.h"

#include <errno.h>

static int enter(const char *path, bool follow, bool exclusive, struct vfs_entry *entry)
{
    sundew_lock_shared(&vfs_mounted.tree);
    int error = vfs_resolve(path, follow, entry);
    if (error) {
        sundew_unlock(&vfs_mounted.tree);
        return error;
    }
    /* A directory cannot lose its name meanwhile, so its parent need not be held. */
    if (vfs_is_directory(entry->inode)) {
        sundew_unlock(entry->directory);
        entry->directory = NULL;
    }
    (exclusive ? sundew_lock : sundew_lock_shared)(entry->inode);
    return 0;
}

static void leave(const struct vfs_entry *entry)
{
    sundew_unlock(entry->inode);
    if (entry->directory)
        sundew_unlock(entry->directory);
    sundew_unlock(&vfs_mounted.tree);
}

int vfs_stat(const char *path, struct sundew_stat *result)
{
    struct vfs_entry entry;
    int error = enter(path, false, false, &entry);
    if (error)
        return error;
    *result = entry.inode->stat;
    leave(&entry);
    return 0;
}

int vfs_readdir(const char *path, sundew_emit *emit, void *context)
{
    struct vfs_entry entry;
    int error = enter(path, true, false, &entry);
    if (error)
        return error;
    error = vfs_is_directory(entry.inode)
                ? vfs_mounted.operations->readdir(entry.inode, emit, context)
                : -ENOTDIR;
    leave(&entry);
    return error;
}

int64_t vfs_readlink(const char *path, char *buffer, size_t size)
{
    if (size == 0)
        return -EINVAL;
    struct vfs_entry entry;
    int64_t result = enter(path, false, false, &entry);
    if (result != 0)
        return result;

    if (size > entry.inode->stat.size)
        size = entry.inode->stat.size;
    if (!vfs_is_symlink(entry.inode) || !vfs_mounted.operations->read)
        result = -EINVAL;
    else if (size > 0)
        result = vfs_mounted.operations->read(entry.inode, buffer, size, 0);
    leave(&entry);
    return result;
}

int vfs_chmod(const char *path, uint32_t mode)
{
    struct vfs_entry entry;
    int error = enter(path, true, true, &entry);
    if (error)
        return error;
    error = vfs_mounted.operations->chmod
                ? vfs_mounted.operations->chmod(entry.inode, mode & VFS_MODE_BITS)
                : -EPERM;
    leave(&entry);
    return error;
}
