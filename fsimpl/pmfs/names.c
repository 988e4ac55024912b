/* fsimpl/pmfs/names.c: the calls that change directories. Each is one transaction.
 *
 * A directory operation logs that directory's core, which covers its link count too. An inode that
 * loses its last link only joins the truncate list here; inode_evict frees it. */
#include "design.h"

enum {
    NAME_ENTRIES = 6,
    RENAME_ENTRIES = 12,
};

int names_lookup(struct vfs_inode *directory, struct vfs_name name, uint64_t *number)
{
    struct record *record;
    int error = directory_find(inode_of(directory), name, &record);
    if (!error)
        *number = record->inode;
    return error;
}

int names_readdir(struct vfs_inode *directory, sundew_emit *emit, void *context)
{
    return directory_list(inode_of(directory), emit, context);
}

static void refresh(const struct vfs_entry *entry)
{
    inode_refresh(entry->directory);
    if (entry->inode)
        inode_refresh(entry->inode);
}

/* Commits, or aborts if there was an error, which it passes on. */
static int finish(struct transaction *transaction, const struct vfs_entry *entry, int error)
{
    if (error) {
        journal_abort(transaction);
        return error;
    }
    journal_commit(transaction);
    refresh(entry);
    return 0;
}

static int add_name(struct transaction *transaction, const struct vfs_entry *entry)
{
    return directory_add(transaction, inode_of(entry->directory), entry->name,
                         entry->inode->stat.inode);
}

/* ---- Adding names ---- */

static int make_directory(struct transaction *transaction, const struct vfs_entry *entry)
{
    struct inode *inode = inode_of(entry->inode);
    int error = tree_allocate(transaction, inode, 0, 0, FILL_HOLES);
    if (error)
        return error;
    directory_format(tree_find(inode, 0), entry->inode->stat.inode, entry->directory->stat.inode);
    sundew_fence();

    error = add_name(transaction, entry);
    if (error)
        return error;
    inode->links = 2;
    inode->size = BLOCK_SIZE;
    inode_of(entry->directory)->links++;
    return 0;
}

/* The VFS limits a target to what fits one block. */
static int make_symlink(struct transaction *transaction, const struct vfs_entry *entry,
                        const char *target)
{
    struct inode *inode = inode_of(entry->inode);
    int error = tree_allocate(transaction, inode, 0, 0, FILL_HOLES);
    if (error)
        return error;

    char *block = tree_find(inode, 0);
    size_t length = strlen(target);
    memcpy(block, target, length + 1);
    sundew_flush(block, length + 1);
    inode->size = length;
    return add_name(transaction, entry);
}

int names_create(const struct vfs_entry *entry, const char *target)
{
    struct sundew_stat *stat = &entry->inode->stat;
    int error = table_pick(&stat->inode);
    if (error)
        return error;
    struct inode *inode = table_find(stat->inode);
    entry->inode->private_data = inode;

    struct transaction transaction;
    journal_begin(&transaction, NAME_ENTRIES);
    journal_log(&transaction, inode, INODE_FIELDS);
    inode_format(inode, stat->type, stat->mode);

    if (stat->type == SUNDEW_DIRECTORY)
        error = make_directory(&transaction, entry);
    else if (stat->type == SUNDEW_SYMLINK)
        error = make_symlink(&transaction, entry, target);
    else
        error = add_name(&transaction, entry);
    if (finish(&transaction, entry, error))
        table_release(stat->inode);
    return error;
}

int names_link(const struct vfs_entry *entry)
{
    struct inode *inode = inode_of(entry->inode);
    struct transaction transaction;
    journal_begin(&transaction, NAME_ENTRIES);
    journal_log_core(&transaction, inode);
    int error = add_name(&transaction, entry);
    if (!error) {
        inode->ctime = sundew_now();
        inode->links++;
    }
    return finish(&transaction, entry, error);
}

/* ---- Removing names ---- */

/* The inode's core must be logged. A directory loses its "." along with its name. */
static void drop_link(struct vfs_inode *cached)
{
    struct inode *inode = inode_of(cached);
    bool last = inode->links == 1 || inode_type(inode) == SUNDEW_DIRECTORY;
    if (last)
        truncate_list_orphan(cached);
    inode->links = last ? 0 : (uint16_t)(inode->links - 1);
    inode->ctime = sundew_now();
}

int names_unlink(const struct vfs_entry *entry)
{
    struct inode *parent = inode_of(entry->directory);
    struct transaction transaction;
    journal_begin(&transaction, NAME_ENTRIES);
    journal_log_core(&transaction, inode_of(entry->inode));
    int error = directory_remove(&transaction, parent, entry->name);
    if (!error) {
        drop_link(entry->inode);
        if (entry->inode->stat.type == SUNDEW_DIRECTORY)
            parent->links--;
    }
    return finish(&transaction, entry, error);
}

int names_rmdir(const struct vfs_entry *entry)
{
    int error = directory_require_empty(inode_of(entry->inode));
    return error ? error : names_unlink(entry);
}

/* ---- Renaming ---- */

/* A directory's ".." is a link to its parent, and so was that of the directory it replaces. */
static void change_parent(struct transaction *transaction, const struct vfs_entry *from,
                          const struct vfs_entry *to)
{
    if (from->directory != to->directory && !bugs.rename_keeps_dotdot) {
        struct record *dotdot = directory_dotdot(inode_of(from->inode));
        journal_log(transaction, dotdot, sizeof dotdot->inode);
        dotdot->inode = to->directory->stat.inode;
    }

    if (!to->inode)
        inode_of(to->directory)->links++;
    if (!to->inode || !bugs.rename_keeps_parent_links)
        inode_of(from->directory)->links--;
}

/* The new name comes first: it must not overwrite, unlogged, the record of the old one. */
static int move(struct transaction *transaction, const struct vfs_entry *from,
                const struct vfs_entry *to)
{
    struct inode *destination = inode_of(to->directory);
    uint64_t number = from->inode->stat.inode;
    journal_log_core(transaction, inode_of(from->inode));
    int error = to->inode ? directory_replace(transaction, destination, to->name, number)
                          : directory_add(transaction, destination, to->name, number);
    if (!error)
        error = directory_remove(transaction, inode_of(from->directory), from->name);
    if (error)
        return error;

    inode_of(from->inode)->ctime = sundew_now();
    if (to->inode) {
        journal_log_core(transaction, inode_of(to->inode));
        drop_link(to->inode);
    }
    if (from->inode->stat.type == SUNDEW_DIRECTORY)
        change_parent(transaction, from, to);
    return 0;
}

int names_rename(const struct vfs_entry *from, const struct vfs_entry *to)
{
    if (to->inode && to->inode->stat.type == SUNDEW_DIRECTORY) {
        int error = directory_require_empty(inode_of(to->inode));
        if (error)
            return error;
    }

    struct transaction transaction;
    journal_begin(&transaction, RENAME_ENTRIES);
    int error = finish(&transaction, to, move(&transaction, from, to));
    refresh(from);
    return error;
}
