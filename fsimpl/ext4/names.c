/* fsimpl/ext4/names.c: the calls that change the name space.
 * Each is one step, and so atomic (E2). It fails before it has changed anything, or not at all. */
#include "ext4.h"

static bool is_directory(const struct vfs_inode *node)
{
    return node->stat.type == SUNDEW_DIRECTORY;
}

static void set_links(struct vfs_inode *node, uint32_t links)
{
    node->stat.links = links;
    inode_store_attributes(inode_of(node));
    if (links == 0)
        orphan_add(inode_of(node));
}

/* Accounts for a name that is gone. */
static void drop_links(const struct vfs_entry *entry)
{
    if (is_directory(entry->inode)) {
        set_links(entry->directory, entry->directory->stat.links - 1);
        set_links(entry->inode, 0);
    } else {
        set_links(entry->inode, entry->inode->stat.links - 1);
    }
}

/* The target is metadata, whatever the data mode. */
static void store_target(struct inode *inode, const char *target)
{
    struct buffer *buffer = buffer_zeroed(block_allocate(inode, "symlink target"));
    inode->stat->size = strlen(target);
    memcpy(buffer->bytes, target, inode->stat->size);
    journal_dirty(buffer);
    map_set(inode, 0, buffer->block);
    inode_raise_disksize(inode, inode->stat->size);
}

int names_create(const struct vfs_entry *entry, const char *target)
{
    struct vfs_inode *node = entry->inode;
    struct place place = directory_find_room(entry);
    uint32_t blocks = place.cost + (node->stat.type != SUNDEW_FILE);
    int error = blocks_start(blocks);
    if (error)
        return error;
    if (!inode_create(node)) {
        blocks_unreserve(blocks);
        journal_stop();
        return -ENOSPC;
    }

    if (target)
        store_target(inode_of(node), target);
    if (is_directory(node)) {
        directory_grow(inode_of(node));
        set_links(entry->directory, entry->directory->stat.links + 1);
    }
    directory_add(entry, place, node->stat.inode);
    journal_stop();
    return 0;
}

int names_link(const struct vfs_entry *entry)
{
    struct place place = directory_find_room(entry);
    int error = blocks_start(place.cost);
    if (error)
        return error;
    directory_add(entry, place, entry->inode->stat.inode);
    set_links(entry->inode, entry->inode->stat.links + 1);
    journal_stop();
    return 0;
}

int names_remove(const struct vfs_entry *entry)
{
    if (is_directory(entry->inode) && !directory_is_empty(entry->inode))
        return -ENOTEMPTY;
    journal_start();
    directory_remove(entry);
    drop_links(entry);
    journal_stop();
    return 0;
}

/* This and take_new_name leave a handle open if they succeed. */
static int take_over_name(const struct vfs_entry *to, struct vfs_inode *moved)
{
    if (is_directory(to->inode) && !directory_is_empty(to->inode))
        return -ENOTEMPTY;
    /* For programs that replace a file without an fsync. A new name gets no such help. */
    if (options.auto_da_alloc)
        writeback_start(inode_of(moved));
    journal_start();
    directory_replace(to, moved->stat.inode);
    drop_links(to);
    return 0;
}

static int take_new_name(const struct vfs_entry *to, struct vfs_inode *moved)
{
    struct place place = directory_find_room(to);
    int error = blocks_start(place.cost);
    if (!error)
        directory_add(to, place, moved->stat.inode);
    return error;
}

int names_rename(const struct vfs_entry *from, const struct vfs_entry *to)
{
    struct vfs_inode *moved = from->inode;
    int error = to->inode ? take_over_name(to, moved) : take_new_name(to, moved);
    if (error)
        return error;

    directory_remove(from);
    if (is_directory(moved)) {
        set_links(to->directory, to->directory->stat.links + 1);
        set_links(from->directory, from->directory->stat.links - 1);
    }
    /* This also makes an fsync of the inode commit its new name. An fdatasync does not. */
    inode_store_attributes(inode_of(moved));
    journal_stop();
    return 0;
}
