/* fsimpl/vfs/names.c: the calls that add, remove and move names. */
#include "internal.h"

#include <errno.h>
#include <string.h>

enum {
    MKDIR_MODE_BITS = 01777,
    SYMLINK_MODE = 0777,
    NEEDS_TREE = 1 /* No errno: the call must start again, with the tree to itself. */
};

/* Either may be NULL, and they may be the same. */
static void lock_both(struct vfs_inode *first, struct vfs_inode *second, bool in_call_order)
{
    if (first && second && !in_call_order &&
        vfs_node_of(first)->number > vfs_node_of(second)->number) {
        lock_both(second, first, true);
        return;
    }
    if (first)
        sundew_lock(first);
    if (second && second != first)
        sundew_lock(second);
}

static void unlock_both(struct vfs_inode *first, struct vfs_inode *second)
{
    if (second && second != first)
        sundew_unlock(second);
    if (first)
        sundew_unlock(first);
}

/* Paths pass through directories and symlinks. */
static bool shapes_paths(const struct vfs_inode *inode)
{
    return inode && (vfs_is_directory(inode) || vfs_is_symlink(inode));
}

static int with_tree(int (*call)(const char *, const char *, bool), const char *path,
                     const char *other)
{
    sundew_lock_shared(&vfs_mounted.tree);
    int result = call(path, other, false);
    sundew_unlock(&vfs_mounted.tree);
    if (result != NEEDS_TREE)
        return result;
    sundew_lock(&vfs_mounted.tree);
    result = call(path, other, true);
    sundew_unlock(&vfs_mounted.tree);
    return result;
}

/* The name must not exist yet. Only a new directory's may end in a slash. */
static int find_new_name(struct vfs_walk *walk, bool for_directory)
{
    int error = vfs_walk_last(walk);
    if (error)
        return error;
    if (walk->entry.inode)
        return -EEXIST;
    return walk->trailing_slash && !for_directory ? -ENOENT : 0;
}

static int find_existing_name(struct vfs_walk *walk)
{
    int error = vfs_walk_last(walk);
    return !error && !walk->entry.inode ? -ENOENT : error;
}

static int make(const char *path, enum sundew_type type, uint32_t mode, const char *target)
{
    struct vfs_walk walk;
    sundew_lock_shared(&vfs_mounted.tree);
    int error = vfs_walk_parent(&walk, path);
    if (!error) {
        sundew_lock(walk.entry.directory);
        error = find_new_name(&walk, type == SUNDEW_DIRECTORY);
        if (!error)
            error = vfs_create(&walk.entry, type, mode, target);
        sundew_unlock(walk.entry.directory);
    }
    sundew_unlock(&vfs_mounted.tree);
    return error;
}

int vfs_mkdir(const char *path, uint32_t mode)
{
    return make(path, SUNDEW_DIRECTORY, mode & MKDIR_MODE_BITS, NULL);
}

int vfs_symlink(const char *target, const char *path)
{
    if (*target == '\0')
        return -ENOENT;
    if (strlen(target) >= VFS_PATH_MAX)
        return -ENAMETOOLONG;
    return make(path, SUNDEW_SYMLINK, SYMLINK_MODE, target);
}

static int link_locked(struct vfs_walk *from, struct vfs_walk *to)
{
    int error = find_existing_name(from);
    if (!error)
        error = find_new_name(to, false);
    if (error)
        return error;
    /* A slash makes the old path name a directory, as the caller has seen to. */
    struct vfs_inode *inode = from->entry.inode;
    if (vfs_is_directory(inode) || from->trailing_slash || !vfs_mounted.operations->link)
        return -EPERM;

    to->entry.inode = inode;
    sundew_lock(inode);
    error = vfs_mounted.operations->link(&to->entry);
    sundew_unlock(inode);
    return error;
}

/* An error of the old path comes first, so both must be seen at one moment. */
static int link_paths(const char *old_path, const char *new_path, bool has_tree)
{
    struct vfs_walk from;
    struct vfs_walk to;
    struct vfs_entry old;
    int error = vfs_walk_parent(&from, old_path);
    if (error)
        return error;
    int new_error = vfs_walk_parent(&to, new_path);
    if (new_error || from.trailing_slash) {
        error = has_tree ? vfs_resolve(old_path, false, &old) : NEEDS_TREE;
        if (!error)
            sundew_unlock(old.directory);
        if (error || new_error)
            return error ? error : new_error;
    }
    lock_both(from.entry.directory, to.entry.directory, false);
    error = link_locked(&from, &to);
    unlock_both(from.entry.directory, to.entry.directory);
    return error;
}

int vfs_link(const char *old_path, const char *new_path)
{
    return with_tree(link_paths, old_path, new_path);
}

/* The inode is locked, and has just lost a name. Returns it if that was its last. */
static struct vfs_inode *if_nameless(struct vfs_inode *inode, int error)
{
    return inode && !error && inode->stat.links == 0 ? inode : NULL;
}

static int remove_name(struct vfs_walk *walk, bool is_directory, bool has_tree)
{
    int (*operation)(const struct vfs_entry *) =
        is_directory ? vfs_mounted.operations->rmdir : vfs_mounted.operations->unlink;
    struct vfs_inode *nameless = NULL;
    sundew_lock(walk->entry.directory);
    int error = find_existing_name(walk);
    struct vfs_inode *inode = error ? NULL : walk->entry.inode;
    if (inode && vfs_is_directory(inode) != is_directory)
        error = is_directory ? -ENOTDIR : -EISDIR;
    else if (inode && walk->trailing_slash && !is_directory)
        error = -ENOTDIR;
    else if (inode && !operation)
        error = -EPERM;
    else if (shapes_paths(inode) && !has_tree)
        error = NEEDS_TREE;
    if (!error) {
        sundew_lock(inode);
        error = operation(&walk->entry);
        nameless = if_nameless(inode, error);
        sundew_unlock(inode);
    }
    sundew_unlock(walk->entry.directory);
    if (nameless)
        vfs_put(nameless);
    return error;
}

static int unlink_path(const char *path, const char *unused, bool has_tree)
{
    (void)unused;
    struct vfs_walk walk;
    int error = vfs_walk_parent(&walk, path);
    return error ? error : remove_name(&walk, false, has_tree);
}

int vfs_unlink(const char *path)
{
    return with_tree(unlink_path, path, NULL);
}

int vfs_rmdir(const char *path)
{
    static const int refusals[] = {
        [VFS_LAST_DOT] = -EINVAL, [VFS_LAST_DOT_DOT] = -ENOTEMPTY, [VFS_LAST_ROOT] = -EBUSY};
    struct vfs_walk walk;
    sundew_lock(&vfs_mounted.tree);
    int error = vfs_walk_parent(&walk, path);
    if (!error)
        error = walk.last == VFS_LAST_NAME ? remove_name(&walk, true, true) : refusals[walk.last];
    sundew_unlock(&vfs_mounted.tree);
    return error;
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

enum rename_mode {
    REPLACE,
    NO_REPLACE,
    EXCHANGE
};

static int exchange_locked(struct vfs_walk *first, struct vfs_walk *second, bool has_tree)
{
    int error = find_existing_name(first);
    if (!error)
        error = find_existing_name(second);
    if (error)
        return error;

    struct vfs_inode *a = first->entry.inode;
    struct vfs_inode *b = second->entry.inode;
    if ((first->trailing_slash && !vfs_is_directory(a)) ||
        (second->trailing_slash && !vfs_is_directory(b)))
        return -ENOTDIR;
    if (vfs_is_within(second->entry.directory, a) || vfs_is_within(first->entry.directory, b))
        return -EINVAL;
    if (a == b)
        return 0;
    if (!vfs_mounted.operations->exchange)
        return -EINVAL;
    if ((shapes_paths(a) || shapes_paths(b)) && !has_tree)
        return NEEDS_TREE;

    lock_both(a, b, false);
    error = vfs_mounted.operations->exchange(&first->entry, &second->entry);
    if (!error && vfs_is_directory(a))
        vfs_node_of(a)->parent = second->entry.directory;
    if (!error && vfs_is_directory(b))
        vfs_node_of(b)->parent = first->entry.directory;
    unlock_both(a, b);
    return error;
}

static int rename_locked(struct vfs_walk *from, struct vfs_walk *to, enum rename_mode mode,
                         bool has_tree, struct vfs_inode **nameless)
{
    if (mode == EXCHANGE)
        return exchange_locked(from, to, has_tree);
    int error = find_existing_name(from);
    if (!error)
        error = vfs_walk_last(to);
    if (!error && mode == NO_REPLACE && to->entry.inode)
        error = -EEXIST;
    if (!error)
        error = check_rename(from, to);
    if (error)
        return error;

    struct vfs_inode *moved = from->entry.inode;
    struct vfs_inode *victim = to->entry.inode;
    if (victim == moved)
        return 0;
    if (!vfs_mounted.operations->rename)
        return -EPERM;
    if ((shapes_paths(moved) || shapes_paths(victim)) && !has_tree)
        return NEEDS_TREE;

    lock_both(moved, victim, false);
    error = vfs_mounted.operations->rename(&from->entry, &to->entry);
    if (!error && vfs_is_directory(moved))
        vfs_node_of(moved)->parent = to->entry.directory;
    *nameless = if_nameless(victim, error);
    unlock_both(moved, victim);
    return error;
}

static int rename_in_mode(const char *old_path, const char *new_path, enum rename_mode mode,
                          bool has_tree)
{
    struct vfs_walk from;
    struct vfs_walk to;
    struct vfs_inode *nameless = NULL;
    int error = vfs_walk_parent(&from, old_path);
    if (!error)
        error = vfs_walk_parent(&to, new_path);
    if (error)
        return error;
    if (from.last != VFS_LAST_NAME)
        return -EBUSY;
    if (to.last != VFS_LAST_NAME)
        return mode == NO_REPLACE ? -EEXIST : -EBUSY;

    lock_both(from.entry.directory, to.entry.directory, vfs_bugs.rename_locks_in_call_order);
    error = rename_locked(&from, &to, mode, has_tree, &nameless);
    unlock_both(from.entry.directory, to.entry.directory);
    if (nameless)
        vfs_put(nameless);
    return error;
}

static int rename_paths(const char *old_path, const char *new_path, bool has_tree)
{
    return rename_in_mode(old_path, new_path, REPLACE, has_tree);
}

int vfs_rename(const char *old_path, const char *new_path)
{
    return with_tree(rename_paths, old_path, new_path);
}

static int exchange_paths(const char *path, const char *other_path, bool has_tree)
{
    return rename_in_mode(path, other_path, EXCHANGE, has_tree);
}

int vfs_rename_exchange(const char *path, const char *other_path)
{
    return with_tree(exchange_paths, path, other_path);
}

static int rename_to_free_path(const char *old_path, const char *new_path, bool has_tree)
{
    return rename_in_mode(old_path, new_path, NO_REPLACE, has_tree);
}

int vfs_rename_noreplace(const char *old_path, const char *new_path)
{
    return with_tree(rename_to_free_path, old_path, new_path);
}
