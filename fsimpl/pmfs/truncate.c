/* fsimpl/pmfs/truncate.c: the truncate list, and truncation.
 *
 * Freeing a large file would overflow any journal, so it is rolled forward instead of back.
 *
 * L1  An inode is listed, durably, before any of its blocks goes, and until the last has gone.
 * L2  An inode without links is listed until it is free, however long it stays open.
 * L3  Every step can be repeated on whatever a crash left of it.
 * L4  The list is never logged. After an undone unlink, an inode with links is still on it.
 * L5  The list is durable whenever its lock is free: a removal changes only the link that it sees,
 *     and its fence does not complete another thread's flush of the head. */
#include "design.h"

/* ---- The list ---- */

/* Covers the head and every inode's item. */
static DEFINE_MUTEX(list_lock);

/* The pointer that leads to the inode, or NULL if it is not listed. */
static uint64_t *link_to(uint64_t number)
{
    uint64_t *link = &device->table.item.next;
    while (*link && *link != number)
        link = &table_find(*link)->item.next;
    return *link ? link : NULL;
}

static void list_add(struct vfs_inode *cached, uint64_t size, uint32_t time, bool in_transaction)
{
    mutex_lock(&list_lock);
    if (!link_to(cached->stat.inode)) {
        uint64_t *head = &device->table.item.next;
        struct truncate_item *item = &inode_of(cached)->item;
        item->next = *head;
        item->size = size;
        item->time = time;
        sundew_persist(item, sizeof *item);

        *head = cached->stat.inode;
        sundew_flush(head, sizeof *head);
    }
    if (!in_transaction || !bugs.list_head_not_fenced)
        sundew_fence(); /* L1, L5 */
    mutex_unlock(&list_lock);
}

void truncate_list_orphan(struct vfs_inode *cached)
{
    list_add(cached, inode_of(cached)->size, 0, true);
}

void truncate_list_remove(struct vfs_inode *cached)
{
    mutex_lock(&list_lock);
    uint64_t *link = link_to(cached->stat.inode);
    if (link) {
        sundew_fence(); /* L1 */
        *link = inode_of(cached)->item.next;
        sundew_persist(link, sizeof *link);
    }
    mutex_unlock(&list_lock);
}

/* ---- Truncation ---- */

static void zero_rest_of_block(const struct inode *inode, uint64_t size)
{
    size_t kept = size % BLOCK_SIZE;
    char *block = tree_find(inode, size / BLOCK_SIZE);
    if (kept && block) {
        memset(block + kept, 0, BLOCK_SIZE - kept);
        sundew_flush(block + kept, BLOCK_SIZE - kept);
    }
}

SUNDEW_HELPER void update_eofblocks(struct inode *inode, uint64_t size)
{
    if (inode->flags & INODE_EOFBLOCKS && size + BLOCK_SIZE > inode->block_count * BLOCK_SIZE)
        inode->flags &= ~(uint32_t)INODE_EOFBLOCKS;
}

/* The old size and EOFBLOCKS tell a repetition what is left to do, so they change last (L3). */
static void resize(struct inode *inode, uint64_t size, uint32_t time)
{
    if (size < inode->size)
        zero_rest_of_block(inode, size);
    else
        file_clear_gap(inode, size);

    uint64_t first = blocks_below(size);
    uint64_t end = tree_capacity(inode->height);
    if (!(inode->flags & INODE_EOFBLOCKS))
        end = MIN(end, blocks_below(inode->size));
    struct range_set cut;
    cut.count = 0;
    if (inode->root && first < end)
        tree_truncate(inode, first, end, &cut);
    if (bugs.truncate_frees_early) {
        blocks_release_all(&cut);
        cut.count = 0;
    }

    inode->times = both_times(time);
    if (bugs.eofblocks_cleared_early)
        update_eofblocks(inode, size);
    flush_core(inode);
    sundew_fence(); /* L3 */

    /* Nothing durable points to them now. */
    blocks_release_all(&cut);

    update_eofblocks(inode, size);
    inode->size = size;
    flush_core(inode); /* Leaving the list fences this. */
}

int truncate_file(struct vfs_inode *cached, uint64_t size)
{
    struct inode *inode = inode_of(cached);
    uint32_t now = sundew_now();
    if (size == inode->size && !(inode->flags & INODE_EOFBLOCKS)) {
        inode->times = both_times(now);
        sundew_persist(inode, INODE_CORE);
    } else {
        list_add(cached, size, now, false); /* The commit point. */
        resize(inode, size, now);
        if (inode->links > 0 || bugs.truncate_unlists_orphan) /* L2 */
            truncate_list_remove(cached);
    }
    inode_refresh(cached);
    return 0;
}

/* ---- Recovery ---- */

static void finish_truncation(struct inode *inode)
{
    uint32_t time = bugs.replay_stamps_times ? sundew_now() : inode->item.time;
    if (time == 0) /* L4 */
        return;

    /* The count and the slots that it counts persist independently. */
    inode->block_count = scan_tree(inode, NULL).data_blocks;
    resize(inode, inode->item.size, time);
}

void truncate_list_replay(void)
{
    uint64_t *head = &device->table.item.next;
    if (!*head)
        return;

    for (uint64_t number = *head; number;) {
        struct inode *inode = table_find(number);
        if (!inode)
            sundew_error("the truncate list names no inode: %llu", (unsigned long long)number);

        /* A freed slot is not reused while it is listed, so its item still leads on. */
        if (inode->links > 0) {
            finish_truncation(inode);
        } else if (!inode_is_free(inode)) {
            inode_delete(inode);
            table_release(number);
        } else if (bugs.freed_inode_ends_replay) {
            break;
        }
        number = inode->item.next;
    }

    sundew_fence(); /* L1 */
    *head = 0;
    sundew_persist(head, sizeof *head);
}
