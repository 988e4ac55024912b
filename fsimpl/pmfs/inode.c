/* fsimpl/pmfs/inode.c: an inode's life, from a free slot and back to one. */
#include "design.h"

enum {
    INODE_ENTRIES = 2
};

void inode_format(struct inode *inode, enum sundew_type type, uint32_t permissions)
{
    inode->height = 0;
    inode->flags = 0;
    inode->root = 0;
    inode->size = 0;
    inode->times = both_times(sundew_now());
    inode->dtime = 0;
    inode->mode = (uint16_t)((uint32_t)type << MODE_TYPE_SHIFT | permissions);
    inode->links = 1;
    inode->block_count = 0;
}

void inode_refresh(struct vfs_inode *cached)
{
    const struct inode *inode = inode_of(cached);
    cached->stat.type = inode_type(inode);
    cached->stat.links = inode->links;
    cached->stat.size = inode->size;
    cached->stat.mode = inode->mode & MODE_PERMISSIONS;
    cached->stat.mtime = inode->mtime;
    cached->stat.ctime = inode->ctime;
}

int inode_load(struct vfs_inode *cached)
{
    struct inode *inode = table_find(cached->stat.inode);
    if (!inode || inode_is_free(inode))
        return -ESTALE;
    cached->private_data = inode;
    inode_refresh(cached);
    return 0;
}

/* The mode and the ctime lie too far apart for one atomic store. */
int inode_chmod(struct vfs_inode *cached, uint32_t permissions)
{
    struct inode *inode = inode_of(cached);
    struct transaction transaction;
    bool logged = !bugs.chmod_in_place;
    if (logged) {
        journal_begin(&transaction, INODE_ENTRIES);
        journal_log_core(&transaction, inode);
    }

    inode->mode = (uint16_t)((inode->mode & ~(uint32_t)MODE_PERMISSIONS) | permissions);
    inode->ctime = sundew_now();

    if (logged)
        journal_commit(&transaction);
    else
        sundew_persist(inode, INODE_CORE);
    inode_refresh(cached);
    return 0;
}

void inode_delete(struct inode *inode)
{
    uint64_t root = inode->root;
    struct transaction transaction;
    journal_begin(&transaction, INODE_ENTRIES);
    journal_log_core(&transaction, inode);
    inode->root = 0;
    inode->size = 0;
    inode->dtime = sundew_now();
    journal_commit(&transaction);

    tree_release(root, inode->height);
}

void inode_evict(struct vfs_inode *cached)
{
    if (cached->stat.links > 0)
        return;
    inode_delete(inode_of(cached));

    /* The slot's next inode would take this one's place on the list for its own. */
    if (bugs.slot_reused_while_listed) {
        table_release(cached->stat.inode);
        truncate_list_remove(cached);
    } else {
        truncate_list_remove(cached);
        table_release(cached->stat.inode);
    }
}
