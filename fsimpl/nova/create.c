/* fsimpl/nova/create.c: creat, mkdir and symlink.
 *
 * The new inode is built at leisure while its `valid` flag is 0. One transaction then sets the flag
 * and moves the parent's tail over the new dentry. */
#include "fortis.h"

#include <errno.h>

/* The target is the file's only page. It has no data checksums, even in Fortis. */
static int write_target(struct nova_node *node, const char *target)
{
    if (!nova_claim_blocks(1, NOVA_ORDINARY))
        return -ENOSPC;

    size_t length = node->stat->size;
    uint64_t block = nova_allocate("symlink target");
    char *text = nova_at(block);
    sundew_set_nt(text, 0, NOVA_BLOCK);
    nova_copy(text, target, length);

    uint64_t size = nova_bugs.symlink_size_counts_nul ? length + 1 : length;
    int error = nova_append_write(node, 0, block, 1, size);
    if (error)
        return error;
    nova_publish(node);
    fortis_replicate_inode(node);
    nova_map_appended(node, node->inode->log_head);
    return 0;
}

static int build_inode(const struct vfs_entry *entry, const char *target)
{
    struct vfs_inode *inode = entry->inode;
    struct nova_node *node = nova_attach(inode);
    inode->stat.size = target ? strlen(target) : 0;
    nova_init_inode(node);

    int error = 0;
    if (inode->stat.type == SUNDEW_DIRECTORY)
        error = nova_start_directory(node, entry->directory->stat.inode);
    else if (target)
        error = write_target(node, target);
    return error;
}

static void commit_creation(struct nova_node *parent, struct nova_node *child)
{
    struct nova_transaction transaction;
    nova_open(&transaction);
    nova_save_inode(&transaction, child, NOVA_VALID);
    nova_save_inode(&transaction, parent, NOVA_TAIL);
    nova_begin(&transaction);

    nova_publish(parent);
    child->inode->valid = 1;
    nova_seal(child->inode);

    nova_commit(&transaction);
    fortis_replicate_inode(child);
    fortis_replicate_inode(parent);
}

int nova_create(const struct vfs_entry *entry, const char *target)
{
    struct nova_node *parent = nova_node_of(entry->directory);
    struct sundew_stat *stat = &entry->inode->stat;
    int error = nova_take_number(&stat->inode);
    if (error)
        return error;

    union nova_entry *dentry;
    uint32_t parent_links = parent->stat->links + (stat->type == SUNDEW_DIRECTORY);
    parent->trans_id++;
    error = nova_append_dentry(parent, entry->name, stat->inode, parent_links, &dentry);
    if (error) {
        nova_release_number(stat->inode);
        return error;
    }

    error = build_inode(entry, target);
    if (error) {
        nova_abandon(parent);
        stat->links = 0;
        nova_evict(entry->inode);
        return error;
    }

    commit_creation(parent, nova_node_of(entry->inode));
    nova_index_name(parent, dentry);
    nova_directory_changed(parent, parent_links);
    return 0;
}
