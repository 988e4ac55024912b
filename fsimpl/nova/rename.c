/* fsimpl/nova/rename.c: rename, which changes up to four logs and three dentries at once.
 *
 * A name goes away in three steps. Replay loses it when an appended removal commits. Readdir loses
 * it when its dentry is flagged `reassigned`, in the same transaction. Afterwards both entries are
 * invalidated, so that the collector can drop them. */
#include "fortis.h"

#include <errno.h>

/* One of the two names, and the directory that holds it. */
struct side {
    struct nova_node *directory;
    struct vfs_name name;
    uint32_t links;            /* The directory's, after the call. */
    union nova_entry *removal; /* Both NULL if the name has no dentry to remove. */
    union nova_entry *old;
};

struct rename {
    struct side from;
    struct side to;
    struct nova_relink moved;
    struct nova_relink victim; /* Its node is NULL if the new name is free. */
    union nova_entry *dentry;  /* Of the new name. */
    union nova_entry *dot_dot; /* Of a directory that changes parent, or NULL. */
    bool two_directories;
};

static void count_directory_links(struct rename *call)
{
    bool moves_directory = call->moved.node->stat->type == SUNDEW_DIRECTORY;
    bool changes_parent = moves_directory && call->two_directories;
    bool replaces_directory = moves_directory && call->victim.node;
    call->to.links = call->to.directory->stat->links + changes_parent - replaces_directory;
    call->from.links =
        call->two_directories ? call->from.directory->stat->links - changes_parent : call->to.links;
}

static int remove_name(struct side *side)
{
    /* The bug: as in unlink, but the name is gone for good before the transaction begins. */
    if (nova_bugs.rename_removes_in_place) {
        nova_strike_name_now(side->directory, side->name, side->links);
        return 0;
    }
    return nova_append_dentry(side->directory, side->name, 0, side->links, &side->removal);
}

static int append_entries(struct rename *call)
{
    struct side *to = &call->to;
    uint64_t number = call->moved.node->stat->inode;
    to->directory->trans_id++;
    call->from.directory->trans_id += call->two_directories;

    int error = nova_append_relink(&call->moved, NOVA_ORDINARY);
    if (!error && call->victim.node)
        error = remove_name(to);
    if (!error)
        error = nova_append_dentry(to->directory, to->name, number, to->links, &call->dentry);
    if (!error)
        error = remove_name(&call->from);
    if (!error && call->victim.node)
        error = nova_append_relink(&call->victim, NOVA_ORDINARY);
    return error;
}

static void find_old_dentries(struct rename *call)
{
    if (call->from.removal)
        call->from.old = nova_find_name(call->from.directory, call->from.name);
    if (call->to.removal)
        call->to.old = nova_find_name(call->to.directory, call->to.name);
    if (call->two_directories && call->moved.node->stat->type == SUNDEW_DIRECTORY)
        call->dot_dot = nova_find_name(call->moved.node, (struct vfs_name){"..", 2});
}

static void save_dentry(struct nova_transaction *transaction, const union nova_entry *entry)
{
    if (!entry)
        return;
    const struct nova_dentry *dentry = &entry->dentry;
    nova_save(transaction, &dentry->inode, sizeof dentry->inode);
    nova_save(transaction, &dentry->checksum, sizeof dentry->checksum);
    if (!nova_bugs.rename_flags_not_journaled)
        nova_save(transaction, &dentry->reassigned, sizeof dentry->reassigned);
}

static void begin(struct nova_transaction *transaction, const struct rename *call)
{
    nova_open(transaction);
    nova_save_relink(transaction, &call->moved);
    nova_save_inode(transaction, call->from.directory, NOVA_TAIL);
    if (call->victim.node)
        nova_save_relink(transaction, &call->victim);
    if (call->two_directories)
        nova_save_inode(transaction, call->to.directory, NOVA_TAIL);
    save_dentry(transaction, call->dot_dot);
    save_dentry(transaction, call->to.old);
    save_dentry(transaction, call->from.old);
    nova_begin(transaction);
}

static void hide_from_readdir(union nova_entry *entry)
{
    if (entry) {
        entry->dentry.reassigned = 1;
        nova_mark(entry);
    }
}

static void change(const struct rename *call)
{
    if (!nova_bugs.rename_hides_name_late) {
        hide_from_readdir(call->to.old);
        hide_from_readdir(call->from.old);
    }
    nova_publish_relink(&call->moved);
    nova_publish(call->from.directory);
    if (call->two_directories)
        nova_publish(call->to.directory);
    if (call->dot_dot) {
        call->dot_dot->dentry.inode = call->to.directory->stat->inode;
        nova_mark(call->dot_dot);
    }
    if (call->victim.node)
        nova_publish_relink(&call->victim);
}

/* The removal dies last: without it, replay would bring a live old dentry back. */
static void retire_name(const struct side *side)
{
    if (side->old) {
        hide_from_readdir(side->old);
        nova_invalidate(side->old, &side->old->dentry.invalid);
        nova_invalidate(side->removal, &side->removal->dentry.invalid);
        nova_forget_name(side->directory, side->name);
    }
    nova_directory_changed(side->directory, side->links);
}

static void finish(const struct rename *call)
{
    fortis_replicate_inode(call->moved.node);
    fortis_replicate_inode(call->from.directory);
    if (call->two_directories)
        fortis_replicate_inode(call->to.directory);
    if (call->victim.node)
        fortis_replicate_inode(call->victim.node);

    nova_finish_relink(&call->moved);
    if (call->victim.node)
        nova_finish_relink(&call->victim);
    retire_name(&call->to);
    retire_name(&call->from);
    nova_index_name(call->to.directory, call->dentry);
}

int nova_rename(const struct vfs_entry *from, const struct vfs_entry *to)
{
    struct rename call = {
        .from = {.directory = nova_node_of(from->directory), .name = from->name},
        .to = {.directory = nova_node_of(to->directory), .name = to->name},
        .moved = {.node = nova_node_of(from->inode), .links = from->inode->stat.links},
        .two_directories = from->directory != to->directory,
    };
    if (to->inode) {
        call.victim = nova_one_name_less(nova_node_of(to->inode));
        if (!nova_is_empty(call.victim.node))
            return -ENOTEMPTY;
    }
    count_directory_links(&call);

    int error = append_entries(&call);
    if (error) {
        nova_abandon(call.moved.node);
        nova_abandon(call.from.directory);
        nova_abandon(call.to.directory);
        return error;
    }
    find_old_dentries(&call);

    struct nova_transaction transaction;
    begin(&transaction, &call);
    change(&call);
    nova_commit(&transaction);
    finish(&call);
    return 0;
}
