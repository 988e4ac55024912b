/* fsimpl/nova/gc.c: growing a log, which is also when its garbage is collected.
 *
 * The fast collector unlinks pages that hold nothing live. The thorough one copies the live entries
 * to a new chain and switches the head to it. Neither touches the tail's page or a later one, where
 * the current call's entries are. */
#include "fortis.h"

#include <errno.h>

enum {
    GROWTH_MAX = 8
};

/* unlink kills a dentry and, in the same edit, makes it the record of the directory's attributes.
 * The append that set off this collection will replace that record, but has not committed yet. */
static bool is_needed(const struct nova_node *node, const union nova_entry *entry)
{
    if (!nova_is_dead(entry))
        return true;
    return entry->type == NOVA_DENTRY && entry->dentry.trans_id == node->newest_dentry_id &&
           !nova_bugs.gc_drops_newest_dentry;
}

static uint64_t needed_bytes(const struct nova_node *node, uint64_t page)
{
    uint64_t bytes = 0;
    struct nova_cursor cursor = {page, nova_trailer(page)->next};
    for (const union nova_entry *entry; (entry = nova_next_entry(&cursor));)
        bytes += is_needed(node, entry) ? nova_entry_size(entry) : 0;
    return bytes;
}

static void link_page(uint64_t page, uint64_t next)
{
    struct nova_trailer *trailer = nova_trailer(page);
    trailer->next = next;
    sundew_persist(&trailer->next, sizeof trailer->next);
    fortis_link_page(page);
}

static void store_head(struct nova_node *node, uint64_t head)
{
    node->inode->log_head = head;
    node->inode->replica_head = fortis_twin(head);
    nova_seal(node->inode);
    fortis_replicate_inode(node);
}

/* What the fast collector leaves before the tail's page. */
struct survivors {
    uint64_t head; /* The tail's page if there are none. */
    uint64_t last;
    uint64_t pages;
    uint64_t bytes;
};

/* Dead pages at the start stay in the log until the caller moves the head, so it frees them. */
static struct survivors collect_fast(struct nova_node *node, uint64_t tail_page)
{
    struct survivors kept = {.head = node->inode->log_head};
    for (uint64_t page = kept.head, next; page != tail_page; page = next) {
        const struct nova_trailer *trailer = nova_trailer(page);
        next = trailer->next;

        /* The counts are not journaled, so a death that a crash undid is counted twice. */
        uint64_t bytes = needed_bytes(node, page);
        bool looks_dead = trailer->dead_entries == trailer->entries;
        if (!looks_dead || (bytes > 0 && !nova_bugs.gc_trusts_page_counts)) {
            kept.last = page;
            kept.pages++;
            kept.bytes += bytes;
        } else if (kept.last) {
            link_page(kept.last, next);
            node->log_pages -= nova_free_pages(page, next);
        } else {
            kept.head = next;
        }
    }
    return kept;
}

static void follow_move(struct nova_node *node, const union nova_entry *from, union nova_entry *to)
{
    for (struct nova_name *name = node->names; name; name = name->next)
        name->entry = name->entry == from ? to : name->entry;
    for (struct nova_extent *extent = node->extents; extent; extent = extent->next)
        extent->entry = extent->entry == from ? to : extent->entry;
    node->last_setattr = node->last_setattr == from ? to : node->last_setattr;
    node->last_link_change = node->last_link_change == from ? to : node->last_link_change;
}

/* Ends the page at `at` and points it at `next`, without waiting for the pointer. */
static void continue_chain(uint64_t at, uint64_t next)
{
    struct nova_trailer *trailer = nova_trailer(at);
    nova_end_page(at);
    trailer->next = next;
    sundew_flush(&trailer->next, sizeof trailer->next);
}

/* Returns the head of a new chain that holds the needed entries and leads to the tail's page. */
static uint64_t copy_needed(struct nova_node *node, uint64_t tail_page)
{
    uint64_t head = nova_new_pages(1, "log");
    uint64_t at = head;
    node->log_pages++;

    struct nova_cursor cursor = {node->inode->log_head, tail_page};
    for (const union nova_entry *entry; (entry = nova_next_entry(&cursor));) {
        if (!is_needed(node, entry))
            continue;
        size_t size = nova_entry_size(entry);
        if (at % NOVA_BLOCK + size > nova.log_body) {
            uint64_t page = nova_new_pages(1, "log");
            continue_chain(at, page);
            at = page;
            node->log_pages++;
        }
        nova_copy(nova_at(at), entry, size);
        nova_count_entry(at);
        follow_move(node, entry, nova_at(at));
        at += size;
    }
    continue_chain(at, tail_page);
    return head;
}

/* The copy keeps the entries' order, so it never takes more pages than they have now. */
static void collect_thoroughly(struct nova_node *node, const struct survivors *old,
                               uint64_t tail_page)
{
    if (!nova_claim_blocks(old->pages * FORTIS_COPIES, NOVA_ORDINARY))
        return;
    uint64_t most_pages = node->log_pages + old->pages;
    uint64_t head = copy_needed(node, tail_page);
    nova_unclaim_blocks((most_pages - node->log_pages) * FORTIS_COPIES);

    /* The new chain must be whole, twins included, before the head can point at it. */
    if (!nova_bugs.gc_chain_not_fenced)
        sundew_fence();
    if (nova_bugs.gc_adds_twins_late)
        store_head(node, head);
    fortis_add_twins(head, tail_page);
    store_head(node, head);

    link_page(old->last, 0);
    node->log_pages -= nova_free_pages(old->head, 0);
}

int nova_grow_log(struct nova_node *node, uint64_t last, enum nova_claim claim)
{
    /* The log doubles, unless space is short. */
    uint64_t count = NOVA_MIN(node->log_pages, GROWTH_MAX);
    if (!nova_claim_blocks(count * FORTIS_COPIES, NOVA_ORDINARY)) {
        count = 1;
        if (!nova_claim_blocks(FORTIS_COPIES, claim))
            return -ENOSPC;
    }
    uint64_t added = nova_new_pages(count, "log");
    fortis_add_twins(added, 0);
    node->log_pages += count;

    uint64_t tail_page = nova_block_of(node->inode->log_tail);
    uint64_t old_head = node->inode->log_head;
    struct survivors kept = collect_fast(node, tail_page);

    /* The bug: another thread can fill a page that a crash would still find in this log (N6). */
    if (nova_bugs.gc_frees_before_head_moves)
        node->log_pages -= nova_free_pages(old_head, kept.head);
    link_page(last, added);
    store_head(node, kept.head);
    if (!nova_bugs.gc_frees_before_head_moves)
        node->log_pages -= nova_free_pages(old_head, kept.head);

    if (2 * kept.bytes < kept.pages * nova.log_body)
        collect_thoroughly(node, &kept, tail_page);
    return 0;
}
