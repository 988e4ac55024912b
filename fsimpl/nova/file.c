/* fsimpl/nova/file.c: read, write and fallocate.
 *
 * New blocks are filled out of sight and appear together when the tail moves. Copy-on-write takes
 * new blocks for everything, and so is atomic. In-place mode takes them only for holes. */
#include "fortis.h"

#include <errno.h>

/* A write, or with no data a fallocate. */
struct request {
    struct nova_node *node;
    const uint8_t *data;
    uint64_t offset;
    uint64_t end;
    uint64_t size; /* The file's, afterwards. Every entry of the call holds the same one. */
};

/* A repair changes only bad stripes, so bytes that have passed may be read without the lock. */
static bool check_data(struct nova_node *node, const uint8_t *data, size_t size)
{
    mutex_lock(&node->repair_lock);
    bool good = fortis_check_data(data, size);
    mutex_unlock(&node->repair_lock);
    return good;
}

/* Holes read as zeros. */
static bool copy_out(struct nova_node *node, uint8_t *buffer, uint64_t offset, uint64_t end)
{
    bool has_checksums = fortis_enabled && node->stat->type == SUNDEW_FILE;
    struct nova_extent *extent = node->extents;
    while (offset < end) {
        extent = nova_extent_from(extent, offset / NOVA_BLOCK);
        uint64_t mapped = extent ? extent->page * NOVA_BLOCK : end;
        size_t size;
        if (extent && offset >= mapped) {
            const uint8_t *data = nova_extent_byte(extent, offset);
            size = NOVA_MIN(end, extent->end * NOVA_BLOCK) - offset;
            if (has_checksums && !check_data(node, data, size))
                return false;
            memcpy(buffer, data, size);
        } else {
            size = NOVA_MIN(end, mapped) - offset;
            memset(buffer, 0, size);
        }
        buffer += size;
        offset += size;
    }
    return true;
}

int64_t nova_read(struct vfs_inode *inode, void *buffer, size_t size, uint64_t offset)
{
    return copy_out(nova_node_of(inode), buffer, offset, offset + size) ? (int64_t)size : -EIO;
}

/* Gives new blocks the file's old bytes on either side of the request, and its data in between. */
static bool fill_blocks(const struct request *request, uint8_t *blocks, uint64_t start,
                        uint64_t end)
{
    if (!request->data) {
        sundew_set_nt(blocks, 0, end - start);
        return true;
    }

    uint64_t from = NOVA_MAX(start, request->offset);
    uint64_t to = NOVA_MIN(end, request->end);
    if (!copy_out(request->node, blocks, start, from) ||
        !copy_out(request->node, blocks + (to - start), to, end))
        return false;
    if (start < from)
        sundew_flush(blocks, from - start);
    if (to < end)
        sundew_flush(blocks + (to - start), end - to);
    nova_copy(blocks + (from - start), request->data + (from - request->offset), to - from);
    return true;
}

int nova_append_write(struct nova_node *node, uint64_t page, uint64_t block, uint64_t count,
                      uint64_t size)
{
    union nova_entry entry;
    entry.write = (struct nova_write){
        .type = NOVA_WRITE,
        .pages = (uint32_t)count,
        .block = block,
        .page = page,
        .mtime = sundew_now(),
        .size = size,
        .trans_id = node->trans_id,
    };
    fortis_checksum_entry(&entry);
    sundew_fence();
    int error = nova_append(node, &entry, NOVA_ORDINARY, NULL);
    if (error)
        nova_free(block, count);
    return error;
}

/* Appends one entry for each run of consecutive blocks that the allocator yields. */
static int append_pages(const struct request *request, uint64_t page, uint64_t end)
{
    int error = 0;
    while (page < end && !error) {
        uint64_t count = end - page;
        if (!nova_claim_blocks(count, NOVA_ORDINARY))
            return -ENOSPC;
        uint64_t block = nova_allocate_run(sundew_cpu(nova.cpus), &count, "file data");
        nova_unclaim_blocks(end - page - count);
        if (!fill_blocks(request, nova_at(block), page * NOVA_BLOCK, (page + count) * NOVA_BLOCK)) {
            nova_free(block, count);
            return -EIO;
        }
        fortis_protect_data(nova_at(block), count * NOVA_BLOCK);
        error = nova_append_write(request->node, page, block, count, request->size);
        page += count;
    }
    return error;
}

static void discard_appended(struct nova_node *node)
{
    struct nova_cursor cursor = {node->inode->log_tail, node->draft};
    for (const union nova_entry *entry; (entry = nova_next_entry(&cursor));)
        nova_free(entry->write.block, entry->write.pages);
    nova_abandon(node);
}

/* Takes new blocks for the pages of the request that `kept` does not map: all of them, or none. */
static int append_around(const struct request *request, struct nova_extent *kept)
{
    uint64_t page = request->offset / NOVA_BLOCK;
    uint64_t end = nova_pages(request->end);
    int error = 0;
    while (page < end && !error) {
        kept = nova_extent_from(kept, page);
        error = append_pages(request, page, kept ? NOVA_MIN(kept->page, end) : end);
        page = kept ? kept->end : end;
    }
    if (error)
        discard_appended(request->node);
    return error;
}

void nova_map_appended(struct nova_node *node, uint64_t start)
{
    struct nova_cursor cursor = {start, node->inode->log_tail};
    for (union nova_entry *entry; (entry = nova_next_entry(&cursor));)
        nova_map(&node->extents, entry, NOVA_RELEASE);
}

/* Makes an existing entry the newest one (N4), and so commits the size without an append. */
static void restamp(const struct request *request, union nova_entry *entry)
{
    struct nova_transaction edit;
    nova_begin_edit(&edit, entry);
    entry->write.trans_id = request->node->trans_id;
    entry->write.mtime = sundew_now();
    entry->write.size = request->size;
    entry->write.updating = 0;
    nova_end_edit(&edit, entry);
}

static void overwrite(const struct request *request, const struct nova_extent *extent)
{
    uint64_t from = NOVA_MAX(extent->page * NOVA_BLOCK, request->offset);
    uint64_t to = NOVA_MIN(extent->end * NOVA_BLOCK, request->end);
    uint8_t *bytes = nova_extent_byte(extent, from);
    fortis_flag_update(extent->entry, true);
    nova_copy(bytes, request->data + (from - request->offset), to - from);
    fortis_protect_data(bytes, to - from);
    restamp(request, extent->entry);
}

/* Visits the extents that the request overlaps. */
static void each_extent(const struct request *request,
                        void (*visit)(const struct request *, const struct nova_extent *))
{
    const struct nova_extent *extent =
        nova_extent_from(request->node->extents, request->offset / NOVA_BLOCK);
    for (; extent && extent->page * NOVA_BLOCK < request->end; extent = extent->next)
        visit(request, extent);
}

static void finish(const struct request *request)
{
    struct sundew_stat *stat = request->node->stat;
    stat->size = request->size;
    stat->mtime = stat->ctime = sundew_now();
}

int64_t nova_write(struct vfs_inode *inode, const void *data, size_t size, uint64_t offset)
{
    struct nova_node *node = nova_node_of(inode);
    uint64_t end = offset + size;
    const struct request request = {node, data, offset, end, NOVA_MAX(inode->stat.size, end)};
    bool in_place = nova_settings.data == NOVA_IN_PLACE;

    nova_prepare_growth(node, request.size);
    node->trans_id++;
    int error = append_around(&request, in_place ? node->extents : NULL);
    if (error)
        return error;
    if (in_place)
        each_extent(&request, overwrite);

    uint64_t start = node->inode->log_tail;
    if (node->draft != start) {
        nova_publish(node);
        fortis_replicate_inode(node);
        nova_map_appended(node, start);
    }
    finish(&request);
    return (int64_t)size;
}

/* The bug: the entry keeps its trans_id, so replay prefers the size in any later one. */
static void store_size(const struct request *request, const struct nova_extent *extent)
{
    if (extent->entry->write.size < request->size) {
        extent->entry->write.size = request->size;
        nova_mark(extent->entry);
    }
}

int nova_fallocate(struct vfs_inode *inode, uint64_t offset, uint64_t length, bool keep_size)
{
    struct nova_node *node = nova_node_of(inode);
    uint64_t end = offset + length;
    uint64_t size = keep_size ? inode->stat.size : NOVA_MAX(inode->stat.size, end);
    const struct request request = {node, NULL, offset, end, size};

    nova_prepare_growth(node, size);
    node->trans_id++;
    int error = append_around(&request, node->extents);
    if (error)
        return error;

    uint64_t start = node->inode->log_tail;
    if (nova_bugs.fallocate_keeps_trans_id)
        each_extent(&request, store_size);
    else if (node->draft == start)
        restamp(&request, nova_extent_from(node->extents, offset / NOVA_BLOCK)->entry);

    /* truncate looks for pages past the end only if the flag is set, so the flag goes first. */
    uint32_t flags = keep_size ? NOVA_PAGES_PAST_END : 0;
    if (flags && !nova_bugs.fallocate_flags_late) {
        node->inode->flags |= flags;
        sundew_flush(&node->inode->flags, sizeof node->inode->flags);
    }
    if (node->draft != start)
        nova_store_tail(node->inode, node->draft);
    if (nova_bugs.fallocate_flags_late)
        node->inode->flags |= flags;
    nova_seal(node->inode);
    fortis_replicate_inode(node);

    nova_map_appended(node, start);
    finish(&request);
    return 0;
}
