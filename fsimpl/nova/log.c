/* fsimpl/nova/log.c: an inode's log, a linked list of pages. Reading it and appending to it. */
#include "fortis.h"

#include <errno.h>

union nova_entry *nova_next_entry(struct nova_cursor *cursor)
{
    for (uint64_t at = cursor->at; at != cursor->end;) {
        union nova_entry *entry = nova_at(at);
        if (at % NOVA_BLOCK + NOVA_SMALLEST_GAP <= nova.log_body && entry->type != NOVA_NEXT_PAGE) {
            cursor->at = at + nova_entry_size(entry);
            return entry;
        }
        at = nova_trailer(at)->next;
        if (!at)
            sundew_error("a log ends before its tail");
    }
    return NULL;
}

/* Only the trailers are written. Nothing reads a page's body before an append fills it. */
uint64_t nova_new_pages(uint64_t count, const char *label)
{
    uint64_t first = nova_allocate(label);
    for (uint64_t page = first; page;) {
        uint64_t next = --count ? nova_allocate(label) : 0;
        struct nova_trailer *trailer = nova_trailer(page);
        *trailer = (struct nova_trailer){.next = next};
        sundew_flush(trailer, sizeof *trailer);
        page = next;
    }
    sundew_fence();
    return first;
}

uint64_t nova_free_pages(uint64_t first, uint64_t end)
{
    uint64_t count = 0;
    for (uint64_t page = first, next; page != end; page = next) {
        next = nova_trailer(page)->next; /* N6 */
        uint64_t twin = fortis_twin(page);
        nova_free(page, 1);
        if (twin)
            nova_free(twin, 1);
        count++;
    }
    return count;
}

void nova_end_page(uint64_t at)
{
    if (at && at % NOVA_BLOCK + NOVA_SMALLEST_GAP <= nova.log_body) {
        union nova_entry *marker = nova_at(at);
        marker->type = NOVA_NEXT_PAGE;
        sundew_persist(marker, 1);
    }
}

void nova_count_entry(uint64_t at)
{
    struct nova_trailer *trailer = nova_trailer(at);
    trailer->entries++;
    sundew_flush(trailer, sizeof *trailer);
}

/* A crash can leave the tail without the head; see nova_has_log. */
static int start_log(struct nova_node *node, enum nova_claim claim)
{
    if (!nova_claim_blocks(FORTIS_COPIES, claim))
        return -ENOSPC;

    struct nova_inode *inode = node->inode;
    uint64_t page = nova_new_pages(1, "log");
    inode->log_tail = page;
    sundew_flush(&inode->log_tail, sizeof inode->log_tail);
    inode->log_head = page;
    sundew_persist(&inode->log_head, sizeof inode->log_head);
    fortis_start_log(inode);
    nova_seal(inode);

    node->draft = page;
    node->log_pages = 1;
    return 0;
}

/* Moves node->draft to where `size` bytes fit. */
static int make_room(struct nova_node *node, size_t size, enum nova_claim claim)
{
    uint64_t at = node->draft;
    if (!at)
        return start_log(node, claim);
    if (at % NOVA_BLOCK + size <= nova.log_body)
        return 0;

    nova_end_page(at);
    nova_end_page(fortis_twin(at));
    const struct nova_trailer *trailer = nova_trailer(at);
    int error = trailer->next ? 0 : nova_grow_log(node, nova_block_of(at), claim);
    if (!error)
        node->draft = trailer->next;
    return error;
}

int nova_append(struct nova_node *node, const union nova_entry *entry, enum nova_claim claim,
                union nova_entry **slot)
{
    size_t size = nova_entry_size(entry);
    int error = make_room(node, size, claim);
    if (error)
        return error;

    uint64_t at = node->draft;
    uint64_t twin = fortis_twin(at);
    if (fortis_enabled && !twin)
        return -EIO;

    nova_write_entry(nova_at(at), entry);
    nova_count_entry(at);
    if (twin)
        nova_write_entry(nova_at(twin), entry);

    node->draft = at + size;
    if (slot)
        *slot = nova_at(at);
    return 0;
}
