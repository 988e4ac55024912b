/* sundew/vfs.h: the path-level calls of sundew/port.h, implemented over inode operations.
 *
 * The VFS does what Linux's does: it walks paths, follows symlinks, caches and counts inodes,
 * checks types and limits, and chooses the error. A kernel-style port is left with persistence:
 *
 *     static int my_mount(void *device, size_t size)
 *     {
 *         ... recover ...
 *         return vfs_mount(&my_operations, ROOT_INODE);
 *     }
 *
 *     const struct sundew_port sundew_port = {
 *         .api_version = SUNDEW_API_VERSION, .name = "mine", .config.device_size = 1 << 20,
 *         .mkfs = my_mkfs, .mount = my_mount, .unmount = my_unmount, SUNDEW_VFS_CALLS,
 *     };
 *
 * `sundew cc` links the library when a port uses it. Names are never cached, so every step of a
 * path reaches `lookup`.
 *
 * Each inode has a reader-writer lock. The VFS holds it, on every inode that an operation is given:
 * shared for `lookup`, `readdir` and `read`, and exclusively for the rest. `load` and `evict` need
 * none, since no other call can reach their inode. The lock is the inode's address. Operations on
 * different inodes run side by side, so the port locks whatever they share, such as its allocator.
 * Its locks come after the VFS's. */
#ifndef SUNDEW_VFS_H
#define SUNDEW_VFS_H

#include <sundew/port.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The volatile copy of an inode. The port keeps `stat` current in every operation. */
struct vfs_inode {
    struct sundew_stat stat;
    void *private_data;     /* The port's. */
    struct vfs_inode *next; /* The VFS's. */
};

/* One component of a path: not terminated, never "." or "..", and within the name limit. */
struct vfs_name {
    const char *text;
    size_t length;
};

/* A name in a directory, and the inode it refers to, if any. */
struct vfs_entry {
    struct vfs_inode *directory;
    struct vfs_name name;
    struct vfs_inode *inode;
};

/* The VFS has made every check that needs no knowledge of the format before it calls these. */
struct vfs_operations {
    uint32_t name_max; /* The same limits as in struct sundew_config. */
    uint64_t size_max;

    /* Fills in an inode of which only stat.inode is set, on its first use after a mount. */
    int (*load)(struct vfs_inode *inode);

    /* The inode leaves the cache: at unmount, or once it has neither links nor users, in which
     * case the port deletes it. Frees private_data either way. */
    void (*evict)(struct vfs_inode *inode);

    /* Finds the name's inode number, or returns -ENOENT. */
    int (*lookup)(struct vfs_inode *directory, struct vfs_name name, uint64_t *number);
    int (*readdir)(struct vfs_inode *directory, sundew_emit *emit, void *context);

    /* entry->inode is blank but for stat.type and stat.mode. The port fills in the rest, the
     * number included; on success the VFS caches it. `target` is NULL except for a symlink. */
    int (*create)(const struct vfs_entry *entry, const char *target);

    /* Gives entry->inode, which is no directory, this further name. */
    int (*link)(const struct vfs_entry *entry);
    int (*unlink)(const struct vfs_entry *entry);

    /* The port tests for emptiness (-ENOTEMPTY), here and where rename replaces a directory. */
    int (*rmdir)(const struct vfs_entry *entry);

    /* to->inode is the inode being replaced, or NULL. It is never from->inode. */
    int (*rename)(const struct vfs_entry *from, const struct vfs_entry *to);

    /* Ranges are never empty. A read lies within the file, and also fetches symlink targets. */
    int64_t (*read)(struct vfs_inode *inode, void *buffer, size_t size, uint64_t offset);
    int64_t (*write)(struct vfs_inode *inode, const void *data, size_t size, uint64_t offset);
    int (*fallocate)(struct vfs_inode *inode, uint64_t offset, uint64_t length, bool keep_size);

    /* Also called when the size stays the same, and for SUNDEW_O_TRUNC on an existing file. */
    int (*truncate)(struct vfs_inode *inode, uint64_t size);
    int (*chmod)(struct vfs_inode *inode, uint32_t mode);

    /* Optional. `release` runs at each close, with the descriptor's open flags. */
    int (*fsync)(struct vfs_inode *inode, bool data_only);
    int (*sync)(void);
    void (*release)(struct vfs_inode *inode, unsigned flags);

    /* Optional, and only for regular files. A port that has one also puts the vfs_ function of that
     * name in its struct sundew_port. */
    int (*sync_range)(struct vfs_inode *inode, uint64_t offset, uint64_t length, bool data_only);
    int (*write_back)(struct vfs_inode *inode, uint64_t offset, uint64_t length, unsigned stages);
    int64_t (*remap)(struct vfs_inode *inode, const void *data, size_t size, uint64_t offset);

    /* Optional, and put in struct sundew_port likewise. A range may reach past the end. */
    int (*punch_hole)(struct vfs_inode *inode, uint64_t offset, uint64_t length);
    int (*zero_range)(struct vfs_inode *inode, uint64_t offset, uint64_t length, bool keep_size);

    /* Swaps two different inodes, of any types. vfs_rename_noreplace needs only `rename`. */
    int (*exchange)(const struct vfs_entry *first, const struct vfs_entry *second);

    /* As in struct sundew_port. The last two hold the inode's lock shared. */
    int (*set_xattr)(struct vfs_inode *inode, const char *name, const void *value, size_t size,
                     unsigned flags);
    int (*remove_xattr)(struct vfs_inode *inode, const char *name);
    int64_t (*get_xattr)(struct vfs_inode *inode, const char *name, void *buffer, size_t size);
    int (*list_xattrs)(struct vfs_inode *inode, sundew_emit *emit, void *context);
};

/* Switches that a port may list among its own. */
extern struct vfs_bugs {
    bool position_not_locked; /* Threads that share a descriptor move its position without its lock.
                               */
    bool rename_locks_in_call_order; /* Not in one fixed order, so two renames can wait for each
                                        other. */
} vfs_bugs;

/* Starts the VFS and loads the root. `operations` must outlive the mount. */
int vfs_mount(const struct vfs_operations *operations, uint64_t root_number);

/* Evicts every cached inode. All descriptors are closed by then. */
void vfs_unmount(void);

int vfs_stat(const char *path, struct sundew_stat *result);
int vfs_readdir(const char *path, sundew_emit *emit, void *context);
int vfs_open(const char *path, unsigned flags, uint32_t mode, sundew_handle *handle);
int vfs_close(sundew_handle file);
int64_t vfs_read(sundew_handle file, void *buffer, size_t size, uint64_t offset);
int64_t vfs_write(sundew_handle file, const void *data, size_t size, uint64_t offset);
int vfs_truncate(sundew_handle file, uint64_t size);
int vfs_fallocate(sundew_handle file, uint64_t offset, uint64_t length, bool keep_size);
int vfs_fsync(sundew_handle file, bool data_only);
int vfs_sync(void);
int vfs_mkdir(const char *path, uint32_t mode);
int vfs_rmdir(const char *path);
int vfs_unlink(const char *path);
int vfs_link(const char *old_path, const char *new_path);
int vfs_rename(const char *old_path, const char *new_path);
int vfs_symlink(const char *target, const char *path);
int64_t vfs_readlink(const char *path, char *buffer, size_t size);
int vfs_chmod(const char *path, uint32_t mode);
int vfs_sync_range(sundew_handle file, uint64_t offset, uint64_t length, bool data_only);
int vfs_write_back(sundew_handle file, uint64_t offset, uint64_t length, unsigned stages);
int64_t vfs_remap(sundew_handle file, const void *data, size_t size, uint64_t offset);
int vfs_punch_hole(sundew_handle file, uint64_t offset, uint64_t length);
int vfs_zero_range(sundew_handle file, uint64_t offset, uint64_t length, bool keep_size);
int vfs_rename_exchange(const char *path, const char *other_path);
int vfs_rename_noreplace(const char *old_path, const char *new_path);
int vfs_set_xattr(sundew_handle file, const char *name, const void *value, size_t size,
                  unsigned flags);
int vfs_remove_xattr(sundew_handle file, const char *name);
int64_t vfs_get_xattr(sundew_handle file, const char *name, void *buffer, size_t size);
int vfs_list_xattrs(sundew_handle file, sundew_emit *emit, void *context);

/* Initialises the members of struct sundew_port that the VFS implements, up to vfs_chmod. */
#define SUNDEW_VFS_CALLS                                                                           \
    .stat = vfs_stat, .readdir = vfs_readdir, .open = vfs_open, .close = vfs_close,                \
    .read = vfs_read, .write = vfs_write, .truncate = vfs_truncate, .fallocate = vfs_fallocate,    \
    .fsync = vfs_fsync, .sync = vfs_sync, .mkdir = vfs_mkdir, .rmdir = vfs_rmdir,                  \
    .unlink = vfs_unlink, .link = vfs_link, .rename = vfs_rename, .symlink = vfs_symlink,          \
    .readlink = vfs_readlink, .chmod = vfs_chmod

#ifdef __cplusplus
}
#endif

#endif
