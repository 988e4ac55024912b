/* fsimpl/nova/scan.c: recovering the allocators after a crash, by visiting every inode.
 *
 * Each CPU marks what its own table owns in a bitmap of its own. Unmarked blocks are free, which
 * takes care of unfinished calls and of files that were open but unlinked. */
#include "fortis.h"

#include <inttypes.h>
#include <stdlib.h>

static size_t bitmap_words(void)
{
    return (nova.blocks + 63) / 64;
}

uint64_t *nova_new_bitmap(void)
{
    return nova_calloc(bitmap_words() * sizeof(uint64_t));
}

/* Ignores a null pointer. */
static void mark(uint64_t *bitmap, uint64_t offset, uint64_t count)
{
    uint64_t block = offset / NOVA_BLOCK;
    if (block + count > nova.blocks)
        sundew_error("block %" PRIu64 " lies outside the device", block + count - 1);
    for (; offset && count > 0; block++, count--)
        bitmap[block / 64] |= UINT64_C(1) << block % 64;
}

static void mark_data(uint64_t *bitmap, const struct nova_inode *inode)
{
    struct nova_extent *extents = NULL;
    struct nova_cursor cursor = {inode->log_head, inode->log_tail};
    for (union nova_entry *entry; (entry = nova_next_entry(&cursor)) && fortis_check_entry(entry);)
        nova_replay_mapping(&extents, entry);

    for (const struct nova_extent *extent = extents; extent; extent = extent->next)
        mark(bitmap, extent->block, extent->end - extent->page);
    nova_unmap(&extents, 0, UINT64_MAX, NOVA_FORGET);
}

void nova_mark_owned(uint64_t *bitmap, const struct nova_inode *inode)
{
    if (!nova_has_log(inode))
        return;
    for (uint64_t page = inode->log_head; page; page = nova_trailer(page)->next) {
        mark(bitmap, page, 1);
        mark(bitmap, fortis_twin(page), 1);
    }
    if (inode->mode >> NOVA_TYPE_SHIFT != SUNDEW_DIRECTORY)
        mark_data(bitmap, inode);
}

/* The scan and the later rebuild must believe the same copy of the inode. */
static void scan_inode(uint64_t *bitmap, struct nova_inode *inode, struct nova_inode *replica)
{
    if (nova_bugs.scan_trusts_primary || fortis_check_inode(inode, replica))
        nova_mark_owned(bitmap, inode);
}

static void scan_table(uint64_t *bitmap, unsigned cpu)
{
    struct nova_chunk *chunk = nova_at(nova_table_root(cpu)->first);
    struct nova_chunk *replica = nova_at(nova_table_root(cpu)->replica_first);
    for (uint64_t slot = 0; chunk; chunk = nova_at(chunk->next)) {
        mark(bitmap, nova_offset(chunk), 1);
        mark(bitmap, replica ? nova_offset(replica) : 0, 1);

        for (unsigned i = 0; i < NOVA_CHUNK_SLOTS; i++, slot++) {
            struct nova_inode *inode = &chunk->slots[i].inode;
            if (inode->valid && !inode->deleted) {
                nova_range_add(&nova.used_slots[cpu], slot, slot + 1);
                scan_inode(bitmap, inode, replica ? &replica->slots[i].inode : NULL);
            } else if (inode->mode && !inode->deleted) {
                inode->deleted = 1; /* Not flushed: the next scan would do the same. */
            }
        }
        replica = replica ? nova_at(replica->next) : NULL;
    }
}

/* The first block from `block` on that is used, or unused; at most `end`. */
static uint64_t find_block(const uint64_t *bitmap, uint64_t block, uint64_t end, bool used)
{
    for (; block < end; block = block / 64 * 64 + 64) {
        uint64_t bits = (used ? bitmap[block / 64] : ~bitmap[block / 64]) >> block % 64;
        if (bits)
            return NOVA_MIN(end, block + (uint64_t)__builtin_ctzll(bits));
    }
    return end;
}

static void free_unmarked(const uint64_t *bitmap, struct nova_range pool)
{
    uint64_t first = pool.first;
    while ((first = find_block(bitmap, first, pool.end, false)) < pool.end) {
        uint64_t end = find_block(bitmap, first, pool.end, true);
        nova_free(first * NOVA_BLOCK, end - first);
        first = end;
    }
}

void nova_scan(void)
{
    unsigned cpus = nova.cpus;
    uint64_t *bitmaps[NOVA_CPU_MAX] = {nova_new_bitmap()};
    for (unsigned cpu = 1; cpu < cpus; cpu++)
        bitmaps[cpu] = nova_new_bitmap();

    for (unsigned cpu = 0; cpu < cpus; cpu++) {
        mark(bitmaps[cpu], nova_journal(cpu)->head, 1);
        scan_table(bitmaps[cpu], cpu);
    }

    /* The root is in no table. Any bitmap will do for it, provided that it exists. */
    scan_inode(bitmaps[nova_bugs.root_in_second_bitmap ? 1 : 0], nova_find_inode(NOVA_ROOT, false),
               nova_find_inode(NOVA_ROOT, true));

    for (unsigned cpu = 1; cpu < cpus; cpu++) {
        for (size_t i = 0; i < bitmap_words(); i++)
            bitmaps[0][i] |= bitmaps[cpu][i];
        free(bitmaps[cpu]);
    }
    for (unsigned cpu = 0; cpu < cpus; cpu++)
        free_unmarked(bitmaps[0], nova_pool(cpu));
    free(bitmaps[0]);
}
