/* fsimpl/nova/extents.c: a file's volatile index, from pages to write entries and blocks. */
#include "nova.h"

#include <stdlib.h>

struct nova_extent *nova_extent_from(struct nova_extent *extent, uint64_t page)
{
    while (extent && extent->end <= page)
        extent = extent->next;
    return extent;
}

uint8_t *nova_extent_byte(const struct nova_extent *extent, uint64_t offset)
{
    return nova.device + extent->block + (offset - extent->page * NOVA_BLOCK);
}

/* Makes `page`, which lies strictly inside the extent, the start of a second one. */
static void split(struct nova_extent *extent, uint64_t page)
{
    struct nova_extent *rest = nova_calloc(sizeof *rest);
    *rest = *extent;
    rest->page = page;
    rest->block += (page - extent->page) * NOVA_BLOCK;
    extent->end = page;
    extent->next = rest;
}

/* A later entry has committed, so the count is only a hint for the collector: a crash that loses it
 * leaves an entry that replay maps and then overrides. */
static void release(const struct nova_extent *extent)
{
    union nova_entry *entry = extent->entry;
    entry->write.reassigned = 1;
    entry->write.invalid_pages += (uint32_t)(extent->end - extent->page);
    if (nova_is_dead(entry))
        nova_count_dead(entry);
    nova_mark(entry);
    nova_free(extent->block, extent->end - extent->page);
}

void nova_unmap(struct nova_extent **extents, uint64_t page, uint64_t end, enum nova_unmapping how)
{
    for (struct nova_extent *extent; (extent = *extents) && extent->page < end;) {
        if (extent->page < page) {
            if (extent->end > page)
                split(extent, page);
            extents = &extent->next;
            continue;
        }

        if (extent->end > end)
            split(extent, end);
        if (how == NOVA_RELEASE)
            release(extent);
        *extents = extent->next;
        free(extent);
    }
}

void nova_map(struct nova_extent **extents, union nova_entry *entry, enum nova_unmapping how)
{
    uint64_t page = entry->write.page;
    uint64_t end = page + entry->write.pages;
    nova_unmap(extents, page, end, how);
    while (*extents && (*extents)->page < page)
        extents = &(*extents)->next;

    struct nova_extent *extent = nova_calloc(sizeof *extent);
    *extent = (struct nova_extent){page, end, entry->write.block, entry, *extents};
    *extents = extent;
}
