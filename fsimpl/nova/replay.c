/* fsimpl/nova/replay.c: rebuilding an inode from its log, on its first use after a mount (N3).
 *
 * Mappings and names follow the order of the log. Attributes follow trans_id (N4). */
#include "fortis.h"

#include <errno.h>

struct replay {
    struct nova_node *node;
    struct sundew_stat *stat;
    uint64_t newest_id; /* The highest trans_id that has been accepted. */
};

/* The first log's tail is stored before its head, and until both are there it has no entries. */
bool nova_has_log(const struct nova_inode *inode)
{
    if (nova_bugs.half_made_log_trusted)
        return inode->log_head || inode->log_tail;
    return inode->log_head && inode->log_tail;
}

void nova_replay_mapping(struct nova_extent **extents, union nova_entry *entry)
{
    if (entry->type == NOVA_WRITE && !nova_is_dead(entry))
        nova_map(extents, entry, NOVA_FORGET);
    else if (entry->type == NOVA_SETATTR && entry->setattr.mask & NOVA_SET_SIZE)
        nova_unmap(extents, nova_pages(entry->setattr.size), UINT64_MAX, NOVA_FORGET);
}

static bool accept(struct replay *replay, uint64_t trans_id)
{
    if (trans_id < replay->newest_id)
        return false;
    replay->newest_id = trans_id;
    return true;
}

static void replay_write(struct replay *replay, const struct nova_write *write)
{
    /* The bug: the node's own counter is still 0, so every entry passes for the newest. */
    uint64_t bar =
        nova_bugs.replay_ignores_write_order ? replay->node->trans_id : replay->newest_id;
    if (write->trans_id >= bar) {
        replay->newest_id = write->trans_id;
        replay->stat->size = write->size;
        replay->stat->mtime = replay->stat->ctime = write->mtime;
    }
}

static void replay_setattr(struct replay *replay, union nova_entry *entry)
{
    const struct nova_setattr *setattr = &entry->setattr;
    replay->node->last_setattr = entry;
    replay->stat->mode = setattr->mode;
    if (accept(replay, setattr->trans_id)) {
        replay->stat->size = setattr->size;
        replay->stat->mtime = setattr->mtime;
        replay->stat->ctime = setattr->ctime;
    }
}

/* A directory's dentries hold link counts too. A file's last link change has no rival. */
static void replay_link_change(struct replay *replay, union nova_entry *entry)
{
    const struct nova_link_change *change = &entry->link_change;
    bool is_file = replay->stat->type != SUNDEW_DIRECTORY;
    bool newest = accept(replay, change->trans_id);
    replay->node->last_link_change = entry;
    if (newest || is_file)
        replay->stat->links = change->links;
    if (newest || (is_file && nova_bugs.replay_takes_old_ctime))
        replay->stat->ctime = change->ctime;
}

static void replay_dentry(struct replay *replay, union nova_entry *entry)
{
    const struct nova_dentry *dentry = &entry->dentry;
    if (!dentry->invalid && dentry->inode)
        nova_index_name(replay->node, entry);
    else if (!dentry->invalid)
        nova_forget_name(replay->node, (struct vfs_name){dentry->name, dentry->name_length});

    if (accept(replay, dentry->trans_id)) {
        replay->node->newest_dentry_id = dentry->trans_id;
        replay->stat->links = dentry->links;
        replay->stat->mtime = replay->stat->ctime = dentry->mtime;
    }
}

/* An entry that is lost in both copies ends the replay; the result is then false. */
static bool replay_log(struct nova_node *node)
{
    struct replay replay = {node, node->stat, 0};
    struct nova_cursor cursor = {node->inode->log_head, node->inode->log_tail};
    union nova_entry *entry;
    while ((entry = nova_next_entry(&cursor)) && fortis_check_entry(entry)) {
        switch (entry->type) {
        case NOVA_WRITE:
            nova_replay_mapping(&node->extents, entry);
            replay_write(&replay, &entry->write);
            break;
        case NOVA_SETATTR:
            nova_replay_mapping(&node->extents, entry);
            replay_setattr(&replay, entry);
            break;
        case NOVA_LINK_CHANGE:
            replay_link_change(&replay, entry);
            break;
        default:
            replay_dentry(&replay, entry);
        }
    }
    node->trans_id = replay.newest_id;
    return !entry;
}

int nova_rebuild(struct nova_node *node)
{
    struct nova_inode *inode = node->inode;
    if (!fortis_check_loaded_inode(node) || inode->deleted)
        return -EIO;

    struct sundew_stat *stat = node->stat;
    stat->type = (enum sundew_type)(inode->mode >> NOVA_TYPE_SHIFT);
    stat->mode = inode->mode & NOVA_MODE_BITS;
    stat->links = inode->links;
    stat->size = inode->size;
    stat->mtime = inode->mtime;
    stat->ctime = inode->ctime;

    if (!nova_has_log(inode)) {
        if (nova_bugs.half_made_log_keeps_tail) {
            node->draft = inode->log_tail;
            return 0;
        }
        inode->log_head = inode->log_tail = 0;
        sundew_persist(&inode->log_head, 2 * sizeof inode->log_head);
        return 0;
    }

    node->draft = inode->log_tail;
    for (uint64_t page = inode->log_head; page; page = nova_trailer(page)->next)
        node->log_pages++;
    if (replay_log(node)) {
        fortis_finish_updates(node);
        nova_store_attributes(node);
        nova_seal(inode);
        fortis_replicate_inode(node);
    }
    return 0;
}
