/* fsimpl/pmfs/ranges.c: volatile sets of block numbers. */
#include "ranges.h"

#include <string.h>

/* The index of the first item that ends after the block, or the count. */
static uint32_t search(const struct range_set *set, uint32_t block)
{
    uint32_t index = 0;
    while (index < set->count && set->items[index].end <= block)
        index++;
    return index;
}

static void insert(struct range_set *set, uint32_t index, struct range range)
{
    struct range *item = &set->items[index];
    if (index < set->count)
        memmove(item + 1, item, (set->count - index) * sizeof *item);
    *item = range;
    set->count++;
}

static void erase(struct range_set *set, uint32_t index)
{
    struct range *item = &set->items[index];
    set->count--;
    memmove(item, item + 1, (set->count - index) * sizeof *item);
}

bool ranges_overlap(const struct range_set *set, struct range range)
{
    uint32_t index = search(set, range.start);
    return index < set->count && set->items[index].start < range.end;
}

uint32_t ranges_total(const struct range_set *set)
{
    uint32_t total = 0;
    for (uint32_t i = 0; i < set->count; i++)
        total += set->items[i].end - set->items[i].start;
    return total;
}

struct range ranges_add(struct range_set *set, struct range range)
{
    uint32_t index = search(set, range.start);
    struct range *after = &set->items[index];
    bool joins_after = index < set->count && after->start == range.end;

    if (index > 0 && after[-1].end == range.start) {
        after[-1].end = joins_after ? after->end : range.end;
        if (joins_after)
            erase(set, index);
        return after[-1];
    }
    if (joins_after)
        after->start = range.start;
    else
        insert(set, index, range);
    return *after;
}

bool ranges_remove(struct range_set *set, struct range range)
{
    uint32_t index = search(set, range.start);
    struct range *item = &set->items[index];
    if (index == set->count || item->start > range.start || item->end < range.end)
        return false;

    if (item->start < range.start) {
        if (item->end > range.end)
            insert(set, index + 1, (struct range){range.end, item->end});
        item->end = range.start;
    } else if (item->end > range.end) {
        item->start = range.end;
    } else {
        erase(set, index);
    }
    return true;
}
