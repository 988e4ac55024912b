/* fsimpl/vfs/cache.c: the inode cache. An inode stays from its first use until deletion or unmount.
 */
#include "internal.h"

#include <errno.h>
#include <stdlib.h>

enum {
    BUCKETS = 32,
    DEFAULT_NAME_MAX = 255,
};

struct vfs_mounted vfs_mounted;

static struct vfs_inode *buckets[BUCKETS];

/* Multiplicative hashing, since some ports number inodes by their aligned address. */
static struct vfs_inode **bucket_of(uint64_t number)
{
    return &buckets[((number * UINT64_C(0x9e3779b97f4a7c15)) >> 32) % BUCKETS];
}

static struct vfs_inode *new_inode(void)
{
    struct vfs_node *node = calloc(1, sizeof *node);
    return node ? &node->inode : NULL;
}

static void insert(struct vfs_inode *inode)
{
    struct vfs_inode **bucket = bucket_of(inode->stat.inode);
    inode->next = *bucket;
    *bucket = inode;
}

static void evict(struct vfs_inode **link)
{
    struct vfs_inode *inode = *link;
    *link = inode->next;
    if (vfs_mounted.operations->evict)
        vfs_mounted.operations->evict(inode);
    free(inode);
}

int vfs_get(uint64_t number, struct vfs_inode **result)
{
    struct vfs_inode *inode = *bucket_of(number);
    while (inode && inode->stat.inode != number)
        inode = inode->next;

    if (!inode) {
        inode = new_inode();
        if (!inode)
            return -ENOMEM;
        inode->stat.inode = number;
        int error = vfs_mounted.operations->load(inode);
        if (error) {
            free(inode);
            return error;
        }
        insert(inode);
    }
    *result = inode;
    return 0;
}

int vfs_create(struct vfs_entry *entry, enum sundew_type type, uint32_t mode, const char *target)
{
    if (!vfs_mounted.operations->create)
        return type == SUNDEW_FILE ? -EACCES : -EPERM;

    struct vfs_inode *inode = new_inode();
    if (!inode)
        return -ENOMEM;
    inode->stat.type = type;
    inode->stat.mode = mode;
    entry->inode = inode;

    int error = vfs_mounted.operations->create(entry, target);
    if (error) {
        entry->inode = NULL;
        free(inode);
        return error;
    }
    insert(inode);
    return 0;
}

void vfs_put(struct vfs_inode *inode)
{
    if (--inode->users > 0 || inode->stat.links > 0)
        return;
    struct vfs_inode **link = bucket_of(inode->stat.inode);
    while (*link != inode)
        link = &(*link)->next;
    evict(link);
}

int vfs_mount(const struct vfs_operations *operations, uint64_t root_number)
{
    vfs_mounted.operations = operations;
    vfs_mounted.name_max = operations->name_max ? operations->name_max : DEFAULT_NAME_MAX;
    vfs_mounted.size_max = operations->size_max ? operations->size_max : INT64_MAX;

    struct vfs_inode *root;
    int error = vfs_get(root_number, &root);
    if (error)
        return error;
    if (!vfs_is_directory(root))
        return -ENOTDIR;

    /* The mount itself uses the root, and ".." leads nowhere from there. */
    root->users = 1;
    vfs_node_of(root)->parent = root;
    vfs_mounted.root = root;
    return 0;
}

void vfs_unmount(void)
{
    for (size_t i = 0; i < BUCKETS; i++) {
        while (buckets[i])
            evict(&buckets[i]);
    }
    vfs_mounted.root = NULL;
}
