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
struct vfs_bugs vfs_bugs;

/* The address of each is its lock. */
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

static void insert(struct vfs_inode *inode, struct vfs_inode *parent)
{
    struct vfs_node *node = vfs_node_of(inode);
    struct vfs_inode **bucket = bucket_of(inode->stat.inode);
    node->number = inode->stat.inode;
    node->type = inode->stat.type;
    node->parent = parent ? parent : inode;
    node->users = 1;
    inode->next = *bucket;
    *bucket = inode;
}

static void evict(struct vfs_inode *inode)
{
    if (vfs_mounted.operations->evict)
        vfs_mounted.operations->evict(inode);
    free(inode);
}

static struct vfs_inode *find(struct vfs_inode *inode, uint64_t number)
{
    while (inode && vfs_node_of(inode)->number != number)
        inode = inode->next;
    return inode;
}

static int load(uint64_t number, struct vfs_inode *parent, struct vfs_inode **result)
{
    struct vfs_inode *inode = new_inode();
    if (!inode)
        return -ENOMEM;
    inode->stat.inode = number;
    int error = vfs_mounted.operations->load(inode);
    if (error) {
        free(inode);
        return error;
    }
    insert(inode, parent);
    *result = inode;
    return 0;
}

int vfs_get(uint64_t number, struct vfs_inode *parent, struct vfs_inode **result)
{
    struct vfs_inode **bucket = bucket_of(number);
    sundew_lock_shared(bucket);
    *result = find(*bucket, number);
    sundew_unlock(bucket);
    if (*result)
        return 0;

    /* Another thread may have loaded it meanwhile. */
    sundew_lock(bucket);
    *result = find(*bucket, number);
    int error = *result ? 0 : load(number, parent, result);
    sundew_unlock(bucket);
    return error;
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
    struct vfs_inode **bucket = bucket_of(inode->stat.inode);
    sundew_lock(bucket);
    insert(inode, entry->directory);
    sundew_unlock(bucket);
    return 0;
}

void vfs_hold(struct vfs_inode *inode)
{
    uint32_t *users = &vfs_node_of(inode)->users;
    sundew_lock(users);
    ++*users;
    sundew_unlock(users);
}

/* An atomic counter would be a persistence fence, and so hide a port's missing ones. */
void vfs_put(struct vfs_inode *inode)
{
    uint32_t *users = &vfs_node_of(inode)->users;
    sundew_lock(users);
    bool is_last = --*users == 0;
    sundew_unlock(users);
    if (!is_last)
        return;

    struct vfs_inode **bucket = bucket_of(vfs_node_of(inode)->number);
    sundew_lock(bucket);
    struct vfs_inode **link = bucket;
    while (*link != inode)
        link = &(*link)->next;
    *link = inode->next;
    sundew_unlock(bucket);
    evict(inode);
}

int vfs_mount(const struct vfs_operations *operations, uint64_t root_number)
{
    vfs_mounted.operations = operations;
    vfs_mounted.name_max = operations->name_max ? operations->name_max : DEFAULT_NAME_MAX;
    vfs_mounted.size_max = operations->size_max ? operations->size_max : INT64_MAX;

    struct vfs_inode *root;
    int error = vfs_get(root_number, NULL, &root);
    if (error)
        return error;
    if (!vfs_is_directory(root))
        return -ENOTDIR;
    vfs_mounted.root = root;
    return 0;
}

void vfs_unmount(void)
{
    for (size_t i = 0; i < BUCKETS; i++) {
        for (struct vfs_inode *inode; (inode = buckets[i]);) {
            buckets[i] = inode->next;
            evict(inode);
        }
    }
    vfs_mounted.root = NULL;
}
