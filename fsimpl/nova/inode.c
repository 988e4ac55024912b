/* fsimpl/nova/inode.c: making an inode durable, and its life from first use to deletion. */
#include "fortis.h"

#include <errno.h>
#include <stdlib.h>

void nova_seal(struct nova_inode *inode)
{
    /* The bug: flushing is taken to be part of checksumming, which plain NOVA does not do. */
    if (nova_bugs.inode_not_flushed && !fortis_enabled)
        return;
    fortis_checksum_inode(inode);
    sundew_persist(inode, sizeof *inode);
}

void nova_store_tail(struct nova_inode *inode, uint64_t tail)
{
    sundew_fence();
    inode->log_tail = tail; /* Outside a transaction, plain NOVA's commit point (N1). */
    sundew_persist(&inode->log_tail, SUNDEW_CACHE_LINE);
    fortis_store_tail(inode);
}

void nova_publish(struct nova_node *node)
{
    nova_store_tail(node->inode, node->draft);
    nova_seal(node->inode);
}

void nova_abandon(struct nova_node *node)
{
    node->draft = node->inode->log_tail;
}

struct nova_node *nova_attach(struct vfs_inode *inode)
{
    struct nova_node *node = nova_calloc(sizeof *node);
    node->stat = &inode->stat;
    node->inode = nova_find_inode(inode->stat.inode, false);
    node->replica = fortis_enabled ? nova_find_inode(inode->stat.inode, true) : NULL;
    inode->private_data = node;
    return node;
}

static void detach(struct nova_node *node)
{
    while (node->names) {
        struct nova_name *name = node->names;
        node->names = name->next;
        free(name);
    }
    nova_unmap(&node->extents, 0, UINT64_MAX, NOVA_FORGET);
    free(node);
}

void nova_store_attributes(struct nova_node *node)
{
    const struct sundew_stat *stat = node->stat;
    struct nova_inode *inode = node->inode;
    inode->size = stat->size;
    inode->ctime = stat->ctime;
    inode->mtime = stat->mtime;
    inode->mode = (uint16_t)((unsigned)stat->type << NOVA_TYPE_SHIFT | stat->mode);
    inode->links = (uint16_t)stat->links;
}

/* `valid` stays 0, so none of this needs to be atomic. */
void nova_init_inode(struct nova_node *node)
{
    struct nova_inode *inode = node->inode;
    node->stat->links = node->stat->type == SUNDEW_DIRECTORY ? 2 : 1;
    node->stat->mtime = node->stat->ctime = sundew_now();
    node->zero_past_end = true;

    memset(inode, 0, sizeof *inode);
    inode->number = node->stat->inode;
    nova_store_attributes(node);
    fortis_checksum_inode(inode);
    fortis_replicate_inode(node);
    sundew_flush(inode, sizeof *inode);
}

int nova_load(struct vfs_inode *inode)
{
    struct nova_node *node = nova_attach(inode);
    int error = node->inode ? nova_rebuild(node) : -EIO;
    if (error)
        detach(node);
    else if (inode->stat.inode == NOVA_ROOT)
        nova.root = node;
    return error;
}

/* `valid` is already 0, so after a crash at any point the scan frees the same things. */
static void delete_inode(struct nova_node *node)
{
    struct nova_inode *inode = node->inode;
    inode->deleted = 1;
    nova_seal(inode);
    fortis_replicate_inode(node);

    for (const struct nova_extent *extent = node->extents; extent; extent = extent->next)
        nova_free(extent->block, extent->end - extent->page);

    uint64_t head = inode->log_head;
    inode->log_head = inode->log_tail = 0;
    inode->replica_head = inode->replica_tail = 0;
    nova_seal(inode);
    fortis_replicate_inode(node);

    nova_free_pages(head, 0);
    nova_release_number(node->stat->inode);
}

void nova_evict(struct vfs_inode *inode)
{
    struct nova_node *node = nova_node_of(inode);
    if (inode->stat.links == 0)
        delete_inode(node);
    detach(node);
}
