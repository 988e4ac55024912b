/* fsimpl/nova/setattr.c: truncate and chmod, which commit with one setattr entry. */
#include "fortis.h"

static int commit_setattr(struct nova_node *node, uint8_t mask, const struct sundew_stat *wanted)
{
    union nova_entry entry;
    entry.setattr = (struct nova_setattr){
        .type = NOVA_SETATTR,
        .mask = mask,
        .mode = (uint16_t)wanted->mode,
        .mtime = wanted->mtime,
        .ctime = wanted->ctime,
        .size = wanted->size,
        .trans_id = ++node->trans_id,
    };
    union nova_entry *slot;
    bool shrinks = wanted->size < node->stat->size;
    int error = nova_append(node, &entry, shrinks ? NOVA_USE_RESERVE : NOVA_ORDINARY, &slot);
    if (error)
        return error;
    nova_publish(node);
    fortis_replicate_inode(node);

    /* An entry that set the size never dies: replay needs it to unmap what older entries map. */
    union nova_entry *previous = node->last_setattr;
    if (previous && !(previous->setattr.mask & NOVA_SET_SIZE))
        nova_invalidate(previous, &previous->setattr.invalid);
    node->last_setattr = slot;
    *node->stat = *wanted;
    return 0;
}

int nova_chmod(struct vfs_inode *inode, uint32_t mode)
{
    struct sundew_stat wanted = inode->stat;
    wanted.mode = mode;
    wanted.ctime = sundew_now();
    return commit_setattr(nova_node_of(inode), NOVA_SET_MODE, &wanted);
}

/* In Fortis the bytes share a checksum with live data, unless they start a stripe. */
static void zero_in_place(const struct nova_extent *extent, uint64_t offset, uint64_t end,
                          bool flag)
{
    uint8_t *bytes = nova_extent_byte(extent, offset);
    if (flag)
        fortis_flag_update(extent->entry, true);
    sundew_set_nt(bytes, 0, end - offset);
    sundew_fence();
    fortis_protect_data(bytes, end - offset);
    if (flag)
        fortis_flag_update(extent->entry, false);
}

/* A crash leaves bytes beyond the size if it comes after truncate's commit and before its zeroing,
 * or after an in-place write's data and before its size. The first growth after a mount would bring
 * them into view, so it clears them. */
void nova_prepare_growth(struct nova_node *node, uint64_t size)
{
    uint64_t old_size = node->stat->size;
    if (size <= old_size || node->zero_past_end || nova_bugs.stale_bytes_past_end)
        return;

    const struct nova_extent *extent = nova_extent_from(node->extents, old_size / NOVA_BLOCK);
    for (; extent; extent = extent->next) {
        uint64_t start = NOVA_MAX(old_size, extent->page * NOVA_BLOCK);
        zero_in_place(extent, start, extent->end * NOVA_BLOCK, true);
    }
    node->zero_past_end = true;
}

static void zero_rest_of_page(const struct nova_node *node, uint64_t size)
{
    uint64_t page = size / NOVA_BLOCK;
    const struct nova_extent *extent = nova_extent_from(node->extents, page);
    if (size % NOVA_BLOCK != 0 && extent && extent->page <= page)
        zero_in_place(extent, size, (page + 1) * NOVA_BLOCK, !nova_bugs.truncate_not_flagged);
}

/* Replay unmaps every page past the size, preallocated or not. A page that stayed mapped here would
 * take in-place writes under an older entry, and lose them at the next mount. */
static void release_pages_past(struct nova_node *node, uint64_t size, uint64_t old_size)
{
    uint64_t first = nova_pages(size);
    uint64_t old_last = old_size ? (old_size - 1) / NOVA_BLOCK : 0;
    if ((nova_bugs.truncate_skips_empty_file && old_size == 0) ||
        (nova_bugs.truncate_keeps_far_pages && first > old_last))
        return;

    nova_unmap(&node->extents, first, UINT64_MAX, NOVA_RELEASE);
    if (node->inode->flags & NOVA_PAGES_PAST_END) {
        node->inode->flags &= ~(uint32_t)NOVA_PAGES_PAST_END;
        nova_seal(node->inode);
        fortis_replicate_inode(node);
    }
}

int nova_truncate(struct vfs_inode *inode, uint64_t size)
{
    struct nova_node *node = nova_node_of(inode);
    uint64_t old_size = inode->stat.size;
    struct sundew_stat wanted = inode->stat;
    wanted.size = size;
    wanted.mtime = wanted.ctime = sundew_now();

    nova_prepare_growth(node, size);
    int error = commit_setattr(node, NOVA_SET_SIZE, &wanted);
    if (error)
        return error;
    if (size < old_size)
        zero_rest_of_page(node, size);
    if (size != old_size || node->inode->flags & NOVA_PAGES_PAST_END)
        release_pages_past(node, size, old_size);
    return 0;
}
