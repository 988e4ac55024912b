/* fsimpl/vfs/internal.h: what the parts of the VFS share.
 *
 *   cache.c  keeps one volatile copy of each inode in use.
 *   walk.c   turns a path into a directory, a last name and an inode.
 *   names.c  has the calls that take a path.
 *   files.c  has the calls that take a descriptor.
 *
 * Where several errors apply, the order of the checks is Linux's. */
#ifndef FSIMPL_VFS_INTERNAL_H
#define FSIMPL_VFS_INTERNAL_H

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
};

extern struct vfs_mounted vfs_mounted;

/* A cached inode. A walk's stack of directories is threaded through `parent`: entering a directory
 * sets it, so it is current for exactly those that lead from the root to where the walk stands. */
struct vfs_node {
    struct vfs_inode inode;
    struct vfs_inode *parent;
};

static inline struct vfs_node *vfs_node_of(struct vfs_inode *inode)
{
    return (struct vfs_node *)inode;
}

static inline bool vfs_is_directory(const struct vfs_inode *inode)
{
    return inode->stat.type == SUNDEW_DIRECTORY;
}

/* cache.c */

/* Finds the inode in the cache, or loads it. */
int vfs_get(uint64_t number, struct vfs_inode **result);

/* Has the port create the name, then caches the new inode and leaves it in entry->inode. */
int vfs_create(struct vfs_entry *entry, enum sundew_type type, uint32_t mode, const char *target);

/* Drops one user. An inode left with neither users nor links is evicted. */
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

/* Looks the last component up. A missing name is no error: entry.inode is then NULL. */
int vfs_walk_last(struct vfs_walk *walk);

/* entry.inode is a symlink: goes on to the directory of its target's last component.
 * The caller frees walk->target once the walk is over, whatever the result. */
int vfs_walk_symlink(struct vfs_walk *walk);

/* A whole walk to an existing inode. A trailing slash implies `follow`. */
int vfs_resolve(const char *path, bool follow, struct vfs_inode **result);

/* Whether a walk that stands in `directory` came through `ancestor`, or stands there. */
bool vfs_is_within(struct vfs_inode *directory, const struct vfs_inode *ancestor);

#endif
