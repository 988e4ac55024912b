/* fsimpl/nova/saved.c: the allocators' state between a clean unmount and the next mount.
 *
 * The free blocks are saved last and dropped first, so their log doubles as the clean flag. */
#include "nova.h"

static uint64_t pages_to_save(struct nova_range *const *sets)
{
    uint64_t bytes = 0;
    for (unsigned cpu = 0; cpu < nova.cpus; cpu++) {
        for (const struct nova_range *range = sets[cpu]; range; range = range->next)
            bytes += sizeof(struct nova_saved_range);
    }
    return bytes / nova.log_body + 1;
}

static uint64_t after_record(uint64_t at)
{
    at += sizeof(struct nova_saved_range);
    return at % NOVA_BLOCK < nova.log_body ? at : nova_trailer(at)->next;
}

/* Allocation never splits a range, so the pages suffice even when `sets` is the free blocks. */
static bool save(uint64_t number, struct nova_range *const *sets)
{
    uint64_t pages = pages_to_save(sets);
    if (!nova_claim_blocks(pages, NOVA_USE_RESERVE))
        return false;

    uint64_t head = nova_new_pages(pages, "saved allocator");
    uint64_t at = head;
    for (unsigned cpu = 0; cpu < nova.cpus; cpu++) {
        for (const struct nova_range *range = sets[cpu]; range; range = range->next) {
            struct nova_saved_range *saved = nova_at(at);
            saved->first = range->first;
            saved->count = (uint32_t)(range->end - range->first);
            saved->cpu = cpu;
            sundew_flush(saved, sizeof *saved);
            at = after_record(at);
        }
    }

    struct nova_inode *inode = nova_find_inode(number, false);
    inode->log_head = head;
    nova_store_tail(inode, at);
    return true;
}

/* Without room for the lists, the next mount scans. */
void nova_save_allocators(void)
{
    if (nova_settings.save_allocators && save(NOVA_SAVED_INODES, nova.used_slots))
        save(NOVA_SAVED_BLOCKS, nova.free_blocks);
}

/* Returns how many numbers the sets hold. */
static uint64_t load(struct nova_inode *inode, struct nova_range **sets)
{
    uint64_t total = 0;
    uint64_t head = inode->log_head;
    for (uint64_t at = head; at != inode->log_tail; at = after_record(at)) {
        const struct nova_saved_range *saved = nova_at(at);
        if (saved->cpu >= nova.cpus ||
            !nova_range_add(&sets[saved->cpu], saved->first, saved->first + saved->count))
            sundew_error("a saved allocator is corrupt");
        total += saved->count;
    }

    inode->log_head = inode->log_tail = 0;
    nova_seal(inode);
    nova_free_pages(head, 0);
    return total;
}

bool nova_load_allocators(void)
{
    struct nova_inode *blocks = nova_find_inode(NOVA_SAVED_BLOCKS, false);
    if (!blocks->log_head || !blocks->log_tail) {
        blocks->log_head = blocks->log_tail = 0;
        sundew_persist(&blocks->log_head, 2 * sizeof blocks->log_head);
        return false;
    }

    uint64_t free_count = load(blocks, nova.free_blocks);
    nova.free_count += free_count;
    load(nova_find_inode(NOVA_SAVED_INODES, false), nova.used_slots);
    return true;
}
