/* fsimpl/nova/links.c: link, unlink and rmdir, and the link counts that rename changes too. */
#include "fortis.h"

#include <errno.h>

struct nova_relink nova_one_name_less(struct nova_node *node)
{
    bool is_directory = node->stat->type == SUNDEW_DIRECTORY;
    return (struct nova_relink){.node = node, .links = is_directory ? 0 : node->stat->links - 1};
}

int nova_append_relink(struct nova_relink *relink, enum nova_claim claim)
{
    union nova_entry entry;
    entry.link_change = (struct nova_link_change){
        .type = NOVA_LINK_CHANGE,
        .links = (uint16_t)relink->links,
        .ctime = sundew_now(),
        .trans_id = ++relink->node->trans_id,
    };
    return nova_append(relink->node, &entry, claim, &relink->entry);
}

void nova_save_relink(struct nova_transaction *transaction, const struct nova_relink *relink)
{
    unsigned dying = relink->links == 0 ? NOVA_VALID | NOVA_DELETE_EPOCH : 0;
    nova_save_inode(transaction, relink->node, NOVA_TAIL | dying);
}

/* An inode without links lives on while it is open, but not across a crash. */
void nova_publish_relink(const struct nova_relink *relink)
{
    if (relink->links == 0) {
        relink->node->inode->valid = 0;
        relink->node->inode->delete_epoch = 0;
    }
    nova_publish(relink->node);
}

void nova_finish_relink(const struct nova_relink *relink)
{
    struct nova_node *node = relink->node;
    union nova_entry *previous = node->last_link_change;
    if (previous && previous != relink->entry)
        nova_invalidate(previous, &previous->link_change.invalid);
    node->last_link_change = relink->entry;
    node->stat->links = relink->links;
    node->stat->ctime = sundew_now();
}

/* The bug: this saves an append, but takes effect before the transaction that adds the name. */
static void edit_last_link_change(struct nova_relink *relink)
{
    struct nova_transaction edit;
    relink->entry = relink->node->last_link_change;
    nova_begin_edit(&edit, relink->entry);
    relink->entry->link_change.links = (uint16_t)relink->links;
    relink->entry->link_change.ctime = sundew_now();
    nova_end_edit(&edit, relink->entry);
}

int nova_link(const struct vfs_entry *entry)
{
    struct nova_node *parent = nova_node_of(entry->directory);
    struct nova_node *file = nova_node_of(entry->inode);
    struct nova_relink relink = {.node = file, .links = file->stat->links + 1};
    uint32_t parent_links = parent->stat->links;

    union nova_entry *dentry;
    parent->trans_id++;
    int error = nova_append_dentry(parent, entry->name, file->stat->inode, parent_links, &dentry);
    if (!error && nova_bugs.link_count_in_place && file->last_link_change)
        edit_last_link_change(&relink);
    else if (!error)
        error = nova_append_relink(&relink, NOVA_ORDINARY);
    if (error) {
        nova_abandon(parent);
        return error;
    }

    struct nova_transaction transaction;
    nova_open(&transaction);
    nova_save_relink(&transaction, &relink);
    nova_save_inode(&transaction, parent, NOVA_TAIL);
    nova_begin(&transaction);

    nova_publish_relink(&relink);
    nova_publish(parent);

    nova_commit(&transaction);
    fortis_replicate_inode(file);
    fortis_replicate_inode(parent);

    nova_finish_relink(&relink);
    nova_index_name(parent, dentry);
    nova_directory_changed(parent, parent_links);
    return 0;
}

/* The parent's log does not grow: the dentry is struck out where it is. That has to happen in the
 * transaction that lowers the link count, or a crash leaves a count that no name accounts for. */
int nova_unlink(const struct vfs_entry *entry)
{
    struct nova_node *parent = nova_node_of(entry->directory);
    struct nova_node *victim = nova_node_of(entry->inode);
    struct nova_relink relink = nova_one_name_less(victim);
    uint32_t parent_links = parent->stat->links - (victim->stat->type == SUNDEW_DIRECTORY);
    bool strike_first = nova_bugs.unlink_removes_name_first;

    parent->trans_id++;
    if (strike_first)
        nova_strike_name_now(parent, entry->name, parent_links);
    int error = nova_append_relink(&relink, NOVA_USE_RESERVE);
    if (error)
        return error;

    struct nova_transaction transaction;
    nova_open(&transaction);
    nova_save_relink(&transaction, &relink);
    nova_save_inode(&transaction, parent, NOVA_TAIL);
    if (!strike_first)
        nova_save(&transaction, nova_find_name(parent, entry->name),
                  offsetof(struct nova_dentry, name));
    nova_begin(&transaction);

    if (!strike_first)
        nova_strike_name(parent, entry->name, parent_links);
    nova_publish_relink(&relink);
    nova_publish(parent);

    nova_commit(&transaction);
    fortis_replicate_inode(victim);
    fortis_replicate_inode(parent);

    nova_finish_relink(&relink);
    nova_directory_changed(parent, parent_links);
    return 0;
}

int nova_rmdir(const struct vfs_entry *entry)
{
    return nova_is_empty(nova_node_of(entry->inode)) ? nova_unlink(entry) : -ENOTEMPTY;
}
