/* fsimpl/vfs/internal.h: what the parts of the VFS share.
 *
 *   cache.c  keeps one volatile copy of each inode in use.
 *   walk.c   turns a path into a directory, a last name and an inode.
 *   names.c  has the calls that change names, and inspect.c the others that take a path.
 *   files.c  has the calls that take a descriptor.
 *
 * Where several errors apply, the order of the checks is Linux's.
 *
 * Locks, in the order in which they are taken:
 *
 *   1. `tree`. A call that takes a path holds it shared. One that moves or removes a directory or a
 *      symlink holds it exclusively, so a path leads to the same directory for the whole of a call.
 *   2. A descriptor's position.
 *   3. The directories that hold a call's last names, by rising number; then what those name.
 *   4. A bucket of the cache, or an inode's count of users. */
#ifndef FSIMPL_VFS_INTERNAL_H
#define FSIMPL_VFS_INTERNAL_H

#include <sundew/threads.h>
#include <sundew/vfs.h>

enum {
    VFS_PATH_MAX = 4096,  /* Counts the terminator. */
    VFS_SYMLINK_MAX = 40, /* How many one walk may follow. */
    VFS_MODE_BITS = 07777,
};

struct vfs_mounted {
    const struct vfs_operations *operations;
    struct vfs_inode *root;
    uint32_t name_max;
    uint64_t size_max;
    char tree;
};

extern struct vfs_mounted vfs_mounted;

/* A cached inode. Its address is its lock. */
struct vfs_node {
    struct vfs_inode inode;
    uint64_t number; /* These two never change, so they need no lock. */
    enum sundew_type type;
    struct vfs_inode *parent; /* Of a directory. */
    uint32_t users;           /* Descriptors, and one for all its names. Its address is its lock. */
};

static inline struct vfs_node *vfs_node_of(const struct vfs_inode *inode)
{
    return (struct vfs_node *)inode;
}

static inline bool vfs_is_directory(const struct vfs_inode *inode)
{
    return vfs_node_of(inode)->type == SUNDEW_DIRECTORY;
}

static inline bool vfs_is_symlink(const struct vfs_inode *inode)
{
    return vfs_node_of(inode)->type == SUNDEW_SYMLINK;
}

/* cache.c */

/* Finds the inode in the cache, or loads it. It stays while `parent`, which names it, is locked. */
int vfs_get(uint64_t number, struct vfs_inode *parent, struct vfs_inode **result);

/* Has the port create the name, then caches the new inode and leaves it in entry->inode. */
int vfs_create(struct vfs_entry *entry, enum sundew_type type, uint32_t mode, const char *target);

/* Add and drop one user. An inode left without any is evicted. */
void vfs_hold(struct vfs_inode *inode);
void vfs_put(struct vfs_inode *inode);

/* walk.c */

enum vfs_last {
    VFS_LAST_NAME,
    VFS_LAST_DOT,
    VFS_LAST_DOT_DOT,
    VFS_LAST_ROOT, /* The path has no component at all. */
};

struct vfs_walk {
    struct vfs_entry entry; /* The last component and the directory that holds it. */
    enum vfs_last last;
    bool trailing_slash;
    unsigned symlinks; /* Followed so far. */
    char *target;      /* Of the last symlink followed, if any; entry.name points into it. */
};

/* Starts a walk and takes it to the directory of the last component. Sets no entry.inode. */
int vfs_walk_parent(struct vfs_walk *walk, const char *path);

/* Looks the last component up. A missing name is no error: entry.inode is then NULL. The caller
 * holds the directory's lock, and may use the inode for as long. */
int vfs_walk_last(struct vfs_walk *walk);

/* entry.inode is a symlink, and no directory is locked: goes on to the directory of its target's
 * last component. The caller frees walk->target once the walk is over, whatever the result. */
int vfs_walk_symlink(struct vfs_walk *walk);

/* A whole walk to an existing inode. A trailing slash implies `follow`. On success the directory
 * that names it is locked, shared, and the caller unlocks it. */
int vfs_resolve(const char *path, bool follow, struct vfs_entry *result);

/* Whether `directory` is `ancestor` or lies below it. */
bool vfs_is_within(struct vfs_inode *directory, const struct vfs_inode *ancestor);

#endif
