/* fsimpl/vfs/names.c: the calls that take a path. */
#include "internal.h"

#include <errno.h>
#include <string.h>

enum {
    MKDIR_MODE_BITS = 01777,
    SYMLINK_MODE = 0777,
};

int vfs_stat(const char *path, struct sundew_stat *result)
{
    struct vfs_inode *inode;
    int error = vfs_resolve(path, false, &inode);
    if (!error)
        *result = inode->stat;
    return error;
}

int vfs_readdir(const char *path, sundew_emit *emit, void *context)
{
    struct vfs_inode *inode;
    int error = vfs_resolve(path, true, &inode);
    if (error)
        return error;
    if (!vfs_is_directory(inode))
        return -ENOTDIR;
    return vfs_mounted.operations->readdir(inode, emit, context);
}

int64_t vfs_readlink(const char *path, char *buffer, size_t size)
{
    if (size == 0)
        return -EINVAL;
    struct vfs_inode *inode;
    int error = vfs_resolve(path, false, &inode);
    if (error)
        return error;
    if (inode->stat.type != SUNDEW_SYMLINK || !vfs_mounted.operations->read)
        return -EINVAL;

    if (size > inode->stat.size)
        size = inode->stat.size;
    return size ? vfs_mounted.operations->read(inode, buffer, size, 0) : 0;
}

int vfs_chmod(const char *path, uint32_t mode)
{
    struct vfs_inode *inode;
    int error = vfs_resolve(path, true, &inode);
    if (error)
        return error;
    if (!vfs_mounted.operations->chmod)
        return -EPERM;
    return vfs_mounted.operations->chmod(inode, mode & VFS_MODE_BITS);
}

/* Walks to a name that must not exist yet. Only a new directory's may end in a slash. */
static int walk_to_new_name(struct vfs_walk *walk, const char *path, bool for_directory)
{
    int error = vfs_walk_parent(walk, path);
    if (!error)
        error = vfs_walk_last(walk);
    if (error)
        return error;
    if (walk->entry.inode)
        return -EEXIST;
    return walk->trailing_slash && !for_directory ? -ENOENT : 0;
}

int vfs_mkdir(const char *path, uint32_t mode)
{
    struct vfs_walk walk;
    int error = walk_to_new_name(&walk, path, true);
    if (error)
        return error;
    return vfs_create(&walk.entry, SUNDEW_DIRECTORY, mode & MKDIR_MODE_BITS, NULL);
}

int vfs_symlink(const char *target, const char *path)
{
    if (*target == '\0')
        return -ENOENT;
    if (strlen(target) >= VFS_PATH_MAX)
        return -ENAMETOOLONG;

    struct vfs_walk walk;
    int error = walk_to_new_name(&walk, path, false);
    if (error)
        return error;
    return vfs_create(&walk.entry, SUNDEW_SYMLINK, SYMLINK_MODE, target);
}

int vfs_link(const char *old_path, const char *new_path)
{
    struct vfs_inode *inode;
    struct vfs_walk walk;
    int error = vfs_resolve(old_path, false, &inode);
    if (!error)
        error = walk_to_new_name(&walk, new_path, false);
    if (error)
        return error;
    if (vfs_is_directory(inode) || !vfs_mounted.operations->link)
        return -EPERM;
    if (inode->stat.links == 0)
        return -ENOENT;

    walk.entry.inode = inode;
    return vfs_mounted.operations->link(&walk.entry);
}

static int find_existing_name(struct vfs_walk *walk)
{
    int error = vfs_walk_last(walk);
    return !error && !walk->entry.inode ? -ENOENT : error;
}

/* The call counts as a user, so that an inode which loses its last link is evicted afterwards. */
static int remove_name(int (*operation)(const struct vfs_entry *), const struct vfs_entry *entry)
{
    if (!operation)
        return -EPERM;
    entry->inode->users++;
    int error = operation(entry);
    vfs_put(entry->inode);
    return error;
}

int vfs_unlink(const char *path)
{
    struct vfs_walk walk;
    int error = vfs_walk_parent(&walk, path);
    if (!error)
        error = find_existing_name(&walk);
    if (error)
        return error;
    if (vfs_is_directory(walk.entry.inode))
        return -EISDIR;
    if (walk.trailing_slash)
        return -ENOTDIR;
    return remove_name(vfs_mounted.operations->unlink, &walk.entry);
}

int vfs_rmdir(const char *path)
{
    struct vfs_walk walk;
    int error = vfs_walk_parent(&walk, path);
    if (error)
        return error;

    switch (walk.last) {
    case VFS_LAST_DOT:
        return -EINVAL;
    case VFS_LAST_DOT_DOT:
        return -ENOTEMPTY;
    case VFS_LAST_ROOT:
        return -EBUSY;
    case VFS_LAST_NAME:
        break;
    }

    error = find_existing_name(&walk);
    if (error)
        return error;
    if (!vfs_is_directory(walk.entry.inode))
        return -ENOTDIR;
    return remove_name(vfs_mounted.operations->rmdir, &walk.entry);
}

static int check_rename(const struct vfs_walk *from, const struct vfs_walk *to)
{
    const struct vfs_inode *moved = from->entry.inode;
    const struct vfs_inode *victim = to->entry.inode;
    bool moves_directory = vfs_is_directory(moved);

    if (!moves_directory && (from->trailing_slash || to->trailing_slash))
        return -ENOTDIR;
    if (moves_directory && vfs_is_within(to->entry.directory, moved))
        return -EINVAL;
    if (!victim)
        return 0;
    if (vfs_is_within(from->entry.directory, victim))
        return -ENOTEMPTY;
    if (moves_directory != vfs_is_directory(victim))
        return moves_directory ? -ENOTDIR : -EISDIR;
    return 0;
}

int vfs_rename(const char *old_path, const char *new_path)
{
    struct vfs_walk from;
    struct vfs_walk to;
    int error = vfs_walk_parent(&from, old_path);
    if (!error)
        error = vfs_walk_parent(&to, new_path);
    if (error)
        return error;
    if (from.last != VFS_LAST_NAME || to.last != VFS_LAST_NAME)
        return -EBUSY;

    error = find_existing_name(&from);
    if (!error)
        error = vfs_walk_last(&to);
    if (!error)
        error = check_rename(&from, &to);
    if (error)
        return error;

    struct vfs_inode *victim = to.entry.inode;
    if (victim == from.entry.inode)
        return 0;
    if (!vfs_mounted.operations->rename)
        return -EPERM;

    if (victim)
        victim->users++;
    error = vfs_mounted.operations->rename(&from.entry, &to.entry);
    if (victim)
        vfs_put(victim);
    return error;
}
