/* fsimpl/nova/directory.c: a directory's dentries, and its volatile index of names.
 *
 * Lookup asks the index, but readdir walks the log. The flags of each dentry must keep the two in
 * agreement at every crash point. */
#include "fortis.h"

#include <errno.h>
#include <stdlib.h>

static struct nova_name **find_link(struct nova_node *directory, struct vfs_name name)
{
    struct nova_name **link = &directory->names;
    for (; *link; link = &(*link)->next) {
        const struct nova_dentry *dentry = &(*link)->entry->dentry;
        if (dentry->name_length == name.length && !memcmp(dentry->name, name.text, name.length))
            break;
    }
    return link;
}

union nova_entry *nova_find_name(struct nova_node *directory, struct vfs_name name)
{
    const struct nova_name *found = *find_link(directory, name);
    return found ? found->entry : NULL;
}

void nova_index_name(struct nova_node *directory, union nova_entry *entry)
{
    struct nova_name *name = nova_calloc(sizeof *name);
    name->entry = entry;
    name->next = directory->names;
    directory->names = name;
}

/* The name may be absent: a crash in rename can leave a removal whose dentry is already dead. */
void nova_forget_name(struct nova_node *directory, struct vfs_name name)
{
    struct nova_name **link = find_link(directory, name);
    struct nova_name *found = *link;
    if (found) {
        *link = found->next;
        free(found);
    }
}

/* Every directory has "." and "..". */
bool nova_is_empty(const struct nova_node *directory)
{
    unsigned count = 0;
    for (const struct nova_name *name = directory->names; name; name = name->next)
        count++;
    return count <= 2;
}

static void make_dentry(union nova_entry *entry, const struct nova_node *directory,
                        struct vfs_name name, uint64_t number, uint32_t links)
{
    entry->dentry = (struct nova_dentry){
        .type = NOVA_DENTRY,
        .name_length = (uint8_t)name.length,
        .length = (uint16_t)(offsetof(struct nova_dentry, name) + (name.length + 8) / 8 * 8),
        .links = (uint16_t)links,
        .mtime = sundew_now(),
        .inode = number,
        .trans_id = directory->trans_id,
    };
    memcpy(entry->dentry.name, name.text, name.length);
}

int nova_append_dentry(struct nova_node *directory, struct vfs_name name, uint64_t number,
                       uint32_t links, union nova_entry **slot)
{
    union nova_entry entry;
    make_dentry(&entry, directory, name, number, links);
    return nova_append(directory, &entry, NOVA_ORDINARY, slot);
}

/* Returns where the next entry goes. */
static uint64_t write_dot(const struct nova_node *directory, uint64_t at, const char *dots,
                          uint64_t number)
{
    union nova_entry entry;
    make_dentry(&entry, directory, (struct vfs_name){dots, strlen(dots)}, number, 2);
    nova_write_entry(nova_at(at), &entry);
    nova_count_entry(at);
    return at + entry.dentry.length;
}

int nova_start_directory(struct nova_node *directory, uint64_t parent)
{
    if (!nova_claim_blocks(FORTIS_COPIES, NOVA_ORDINARY))
        return -ENOSPC;

    struct nova_inode *inode = directory->inode;
    uint64_t page = nova_new_pages(1, "log");
    inode->log_head = inode->log_tail = page;
    uint64_t tail = write_dot(directory, page, ".", directory->stat->inode);
    tail = write_dot(directory, tail, "..", parent);

    fortis_add_twins(page, 0);
    inode->replica_head = fortis_twin(page);
    nova_store_tail(inode, tail);
    fortis_checksum_inode(inode);
    sundew_flush(&inode->log_head, sizeof inode->log_head);
    return nova_rebuild(directory);
}

/* Leaves the caller to make the dentry durable. */
static void strike(struct nova_node *directory, union nova_entry *entry, uint32_t links)
{
    struct nova_dentry *dentry = &entry->dentry;
    dentry->trans_id = directory->trans_id;
    dentry->inode = 0;
    dentry->invalid = 1;
    dentry->mtime = sundew_now();
    dentry->links = (uint16_t)links;
    nova_count_dead(entry);
    nova_forget_name(directory, (struct vfs_name){dentry->name, dentry->name_length});
}

void nova_strike_name(struct nova_node *directory, struct vfs_name name, uint32_t links)
{
    union nova_entry *entry = nova_find_name(directory, name);
    strike(directory, entry, links);
    nova_mark(entry);
}

void nova_strike_name_now(struct nova_node *directory, struct vfs_name name, uint32_t links)
{
    struct nova_transaction edit;
    union nova_entry *entry = nova_find_name(directory, name);
    nova_begin_edit(&edit, entry);
    strike(directory, entry, links);
    nova_end_edit(&edit, entry);
}

void nova_directory_changed(struct nova_node *directory, uint32_t links)
{
    directory->newest_dentry_id = directory->trans_id;
    directory->stat->links = links;
    directory->stat->mtime = directory->stat->ctime = sundew_now();
}

int nova_lookup(struct vfs_inode *directory, struct vfs_name name, uint64_t *number)
{
    const union nova_entry *entry = nova_find_name(nova_node_of(directory), name);
    if (!entry)
        return -ENOENT;
    *number = entry->dentry.inode;
    return 0;
}

/* Replay has already made both copies of each entry equal, so the check here stores nothing. */
int nova_readdir(struct vfs_inode *directory, sundew_emit *emit, void *context)
{
    const struct nova_inode *inode = nova_node_of(directory)->inode;
    struct nova_cursor cursor = {inode->log_head, inode->log_tail};
    for (union nova_entry *entry; (entry = nova_next_entry(&cursor));) {
        if (!fortis_check_entry(entry))
            return -EIO;
        const struct nova_dentry *dentry = &entry->dentry;
        if (entry->type == NOVA_DENTRY && dentry->inode && !dentry->invalid && !dentry->reassigned)
            emit(context, dentry->name, dentry->name_length);
    }
    return 0;
}
