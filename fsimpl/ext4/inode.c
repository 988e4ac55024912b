/* fsimpl/ext4/inode.c: the inode table, and the life of an inode from creation to deletion. */
#include "ext4.h"

/* Guards the lists of orphans and of deleted inodes, and the superblock's counts of inodes. */
static DECLARE_RWSEM(lists_lock);

static struct disk_inode *locate(uint64_t number, struct buffer **buffer)
{
    if (number == 0 || number > super_read()->last_inode || number > layout.inode_count)
        sundew_error("inode %u was never created", (uint32_t)number);
    *buffer = buffer_read(layout.table + (uint32_t)(number - 1) / INODES_PER_BLOCK);
    return (struct disk_inode *)(*buffer)->bytes + (number - 1) % INODES_PER_BLOCK;
}

static struct inode *attach(struct vfs_inode *node)
{
    struct buffer *buffer;
    struct disk_inode *disk = locate(node->stat.inode, &buffer);
    struct inode *inode = calloc(1, sizeof *inode);
    inode->stat = &node->stat;
    inode->buffer = buffer;
    inode->disk = disk;
    node->private_data = inode;
    return inode;
}

int inode_load(struct vfs_inode *node)
{
    down_read(&lists_lock);
    struct inode *inode = attach(node);
    up_read(&lists_lock);
    const struct disk_inode *disk = inode->disk;
    if (disk->type < SUNDEW_FILE || disk->type > SUNDEW_SYMLINK) {
        free(inode);
        return -EUCLEAN;
    }
    node->stat.type = disk->type;
    node->stat.mode = disk->mode;
    node->stat.links = disk->links;
    node->stat.size = disk->disksize;
    node->stat.mtime = disk->mtime;
    node->stat.ctime = disk->ctime;
    inode->tail_may_be_stale = options.data != DATA_JOURNAL;
    return 0;
}

uint32_t inodes_free(void)
{
    down_read(&lists_lock);
    uint32_t count = super_read()->free_inodes;
    up_read(&lists_lock);
    return count;
}

bool inode_create(struct vfs_inode *node)
{
    down_write(&lists_lock);
    if (super_read()->free_inodes == 0) {
        up_write(&lists_lock);
        return false;
    }
    struct superblock *super = super_change();
    bool is_reused = super->first_free != 0;
    node->stat.inode = is_reused ? super->first_free : ++super->last_inode;
    super->free_inodes--;

    struct inode *inode = attach(node);
    if (is_reused)
        super->first_free = inode->disk->next;
    up_write(&lists_lock);

    node->stat.links = node->stat.type == SUNDEW_DIRECTORY ? 2 : 1;
    *inode->disk = (struct disk_inode){.type = (uint16_t)node->stat.type,
                                       .mode = (uint16_t)node->stat.mode,
                                       .links = node->stat.links};
    inode_touch(inode);
    inode_dirty(inode);
    return true;
}

/* A block of the table never leaves a transaction, so an inode need join it only once. */
static uint32_t join_transaction(struct inode *inode)
{
    uint32_t sequence = journal_sequence();
    if (inode->changed_in != sequence)
        journal_dirty(inode->buffer);
    return inode->changed_in = sequence;
}

void inode_touch(struct inode *inode)
{
    uint32_t now = sundew_now();
    inode->stat->mtime = inode->disk->mtime = now;
    inode->stat->ctime = inode->disk->ctime = now;
    join_transaction(inode);
}

void inode_dirty(struct inode *inode)
{
    inode->data_changed_in = join_transaction(inode);
}

void inode_store_attributes(struct inode *inode)
{
    down_write(&inode->data_sem);
    inode->disk->mode = (uint16_t)inode->stat->mode;
    inode->disk->links = inode->stat->links;
    inode->disk->ctime = inode->stat->ctime = sundew_now();
    join_transaction(inode);
    if (!options.exact_sync)
        inode_dirty(inode);
    up_write(&inode->data_sem);
}

void inode_raise_disksize(struct inode *inode, uint64_t size)
{
    if (size <= inode->disk->disksize)
        return;
    inode->disk->disksize = size;
    inode_dirty(inode);
}

int inode_chmod(struct vfs_inode *node, uint32_t mode)
{
    journal_start();
    node->stat.mode = mode;
    inode_store_attributes(inode_of(node));
    journal_stop();
    return 0;
}

/* Part of the step that journals the loss of the last link, so that no crash loses the inode. */
void orphan_add(struct inode *inode)
{
    down_write(&lists_lock);
    struct superblock *super = super_change();
    inode->disk->next = super->first_orphan;
    super->first_orphan = (uint32_t)inode->stat->inode;
    up_write(&lists_lock);
}

static void orphan_remove(struct inode *inode)
{
    struct buffer *buffer = NULL;
    uint32_t *link = &super_change()->first_orphan;
    while (*link != inode->stat->inode)
        link = &locate(*link, &buffer)->next;
    *link = inode->disk->next;
    if (buffer)
        journal_dirty(buffer);
}

/* Once its pages are gone, no other thread can reach the inode. */
static void delete_inode(struct inode *inode)
{
    pages_evict(inode);
    journal_start();
    map_truncate(inode, 0);
    inode->disk->type = 0;
    inode_dirty(inode);

    down_write(&lists_lock);
    orphan_remove(inode);
    struct superblock *super = super_change();
    inode->disk->next = super->first_free;
    super->first_free = (uint32_t)inode->stat->inode;
    super->free_inodes++;
    up_write(&lists_lock);
    journal_stop();
}

void inode_evict(struct vfs_inode *node)
{
    struct inode *inode = inode_of(node);
    if (node->stat.links == 0)
        delete_inode(inode);
    free(inode->pages);
    free(inode);
}

/* The crash closed them. If another comes before this commits, the list is simply still there. */
int orphans_recover(void)
{
    while (super_read()->first_orphan && !bugs.orphans_not_recovered) {
        struct vfs_inode orphan = {.stat.inode = super_read()->first_orphan};
        int error = inode_load(&orphan);
        if (error)
            return error;
        if (orphan.stat.links > 0)
            sundew_error("inode %u is an orphan, but has links", (uint32_t)orphan.stat.inode);
        inode_evict(&orphan);
    }
    return 0;
}
