/* fsimpl/nova/ranges.c: sets of numbers, for free blocks and for inode slots in use. */
#include "nova.h"

#include <stdlib.h>

void *nova_calloc(size_t size)
{
    void *memory = calloc(1, size);
    assert(memory);
    return memory;
}

static void insert(struct nova_range **link, uint64_t first, uint64_t end)
{
    struct nova_range *range = nova_calloc(sizeof *range);
    *range = (struct nova_range){first, end, *link};
    *link = range;
}

static void drop(struct nova_range **link)
{
    struct nova_range *range = *link;
    *link = range->next;
    free(range);
}

bool nova_range_add(struct nova_range **set, uint64_t first, uint64_t end)
{
    while (*set && (*set)->end < first)
        set = &(*set)->next;

    struct nova_range *range = *set;
    if (!range || end < range->first) {
        insert(set, first, end);
    } else if (end == range->first) {
        range->first = first;
    } else if (first != range->end || (range->next && range->next->first < end)) {
        return false;
    } else if (range->next && range->next->first == end) {
        range->end = range->next->end;
        drop(&range->next);
    } else {
        range->end = end;
    }
    return true;
}

bool nova_range_remove(struct nova_range **set, uint64_t first, uint64_t end)
{
    while (*set && (*set)->end <= first)
        set = &(*set)->next;

    struct nova_range *range = *set;
    if (!range || first < range->first || range->end < end)
        return false;

    if (first > range->first) {
        if (end < range->end)
            insert(&range->next, end, range->end);
        range->end = first;
    } else if (end < range->end) {
        range->first = end;
    } else {
        drop(set);
    }
    return true;
}
