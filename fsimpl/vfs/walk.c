/* fsimpl/vfs/walk.c: Linux's path walk. */
#include "internal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int walk_to_inode(struct vfs_walk *walk, bool follow);

static const char *skip_slashes(const char *text)
{
    while (*text == '/')
        text++;
    return text;
}

/* Makes the first component of `text` the walk's last, and returns what follows its slashes. */
static const char *take_component(struct vfs_walk *walk, const char *text)
{
    size_t length = 0;
    while (text[length] != '\0' && text[length] != '/')
        length++;

    enum vfs_last last = VFS_LAST_NAME;
    if (length == 0)
        last = VFS_LAST_ROOT;
    else if (length == 1 && text[0] == '.')
        last = VFS_LAST_DOT;
    else if (length == 2 && text[0] == '.' && text[1] == '.')
        last = VFS_LAST_DOT_DOT;

    const char *rest = skip_slashes(text + length);
    walk->entry.name = (struct vfs_name){text, length};
    walk->last = last;
    walk->trailing_slash = rest != text + length;
    return rest;
}

/* A relative `text` starts where the walk stands. */
static int walk_components(struct vfs_walk *walk, const char *text)
{
    if (*text == '\0')
        return -ENOENT;
    if (*text == '/') {
        walk->entry.directory = vfs_mounted.root;
        text = skip_slashes(text);
    }

    for (;;) {
        text = take_component(walk, text);
        if (*text == '\0')
            return 0;

        /* `text` may point into walk->target, which must outlive any symlink met on the way.
         * A slash follows this component, so it has to end at a directory. */
        char *outer_target = walk->target;
        walk->target = NULL;
        int error = walk_to_inode(walk, true);
        if (walk->target)
            free(walk->target);
        walk->target = outer_target;
        if (error)
            return error;
        sundew_unlock(walk->entry.directory);
        walk->entry.directory = walk->entry.inode;
    }
}

int vfs_walk_parent(struct vfs_walk *walk, const char *path)
{
    walk->entry.directory = vfs_mounted.root;
    walk->symlinks = 0;
    walk->target = NULL;
    if (strlen(path) >= VFS_PATH_MAX)
        return -ENAMETOOLONG;
    return walk_components(walk, path);
}

int vfs_walk_last(struct vfs_walk *walk)
{
    struct vfs_entry *entry = &walk->entry;
    struct vfs_inode *directory = entry->directory;
    if (walk->last != VFS_LAST_NAME) {
        entry->inode = walk->last == VFS_LAST_DOT_DOT ? vfs_node_of(directory)->parent : directory;
        return 0;
    }
    if (entry->name.length > vfs_mounted.name_max)
        return -ENAMETOOLONG;

    uint64_t number;
    int error = vfs_mounted.operations->lookup(directory, entry->name, &number);
    if (error) {
        entry->inode = NULL;
        return error == -ENOENT ? 0 : error;
    }

    return vfs_get(number, directory, &entry->inode);
}

int vfs_walk_symlink(struct vfs_walk *walk)
{
    struct vfs_inode *symlink = walk->entry.inode;
    sundew_lock_shared(symlink);
    uint64_t length = symlink->stat.size;
    sundew_unlock(symlink);
    if (walk->symlinks++ == VFS_SYMLINK_MAX)
        return -ELOOP;
    if (length == 0 || length >= VFS_PATH_MAX || !vfs_mounted.operations->read)
        return -EIO;

    free(walk->target);
    walk->target = malloc(length + 1);
    if (!walk->target)
        return -ENOMEM;
    sundew_lock_shared(symlink);
    int64_t count = vfs_mounted.operations->read(symlink, walk->target, length, 0);
    sundew_unlock(symlink);
    if (count < 0)
        return (int)count;
    walk->target[count] = '\0';
    return walk_components(walk, walk->target);
}

/* Finishes a walk that stands before its last component. A trailing slash, in the path or in any
 * target that it ends in, asks for a directory. On success entry.directory is locked, shared. */
static int walk_to_inode(struct vfs_walk *walk, bool follow)
{
    bool needs_directory = false;
    for (;;) {
        needs_directory |= walk->trailing_slash;
        sundew_lock_shared(walk->entry.directory);
        int error = vfs_walk_last(walk);
        if (!error && !walk->entry.inode)
            error = -ENOENT;
        bool goes_on = !error && vfs_is_symlink(walk->entry.inode) && (follow || needs_directory);
        if (!error && !goes_on && needs_directory && !vfs_is_directory(walk->entry.inode))
            error = -ENOTDIR;
        if (!error && !goes_on)
            return 0;
        sundew_unlock(walk->entry.directory);
        if (!error)
            error = vfs_walk_symlink(walk);
        if (error)
            return error;
    }
}

int vfs_resolve(const char *path, bool follow, struct vfs_entry *result)
{
    struct vfs_walk walk;
    int error = vfs_walk_parent(&walk, path);
    if (!error)
        error = walk_to_inode(&walk, follow);
    if (!error)
        *result = (struct vfs_entry){.directory = walk.entry.directory, .inode = walk.entry.inode};
    if (walk.target)
        free(walk.target);
    return error;
}

bool vfs_is_within(struct vfs_inode *directory, const struct vfs_inode *ancestor)
{
    while (directory != ancestor && directory != vfs_mounted.root)
        directory = vfs_node_of(directory)->parent;
    return directory == ancestor;
}
