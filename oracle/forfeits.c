#include "oracle/forfeits.h"

static void add(struct sd_reference *reference, struct sd_forfeit entry, struct sd_arena *arena)
{
    entry.older = reference->forfeits;
    reference->forfeits = sd_arena_copy(arena, &entry, sizeof entry);
}

void sd_forfeit(struct sd_reference *reference, uint32_t node, struct sd_arena *arena)
{
    add(reference, (struct sd_forfeit){.node = node}, arena);
}

bool sd_has_forfeited(const struct sd_reference *reference, uint32_t node)
{
    const struct sd_forfeit *entry = reference->forfeits;
    while (entry && entry->node != node)
        entry = entry->older;
    return entry != NULL;
}

void sd_note_rewrite(struct sd_reference *reference, uint32_t node, const struct sd_call *write,
                     struct sd_arena *arena)
{
    if (write->length > 0 && sd_has_forfeited(reference, node))
        add(reference,
            (struct sd_forfeit){.node = node, .offset = write->offset, .length = write->length},
            arena);
}

static void add_range(struct sd_allowed *history, uint32_t node, uint64_t offset, uint64_t length,
                      struct sd_arena *arena)
{
    const struct sd_synced_range range = {.node = node,
                                          .time = history->time,
                                          .offset = offset,
                                          .length = length,
                                          .older = history->ranges};
    history->ranges = sd_arena_copy(arena, &range, sizeof range);
}

void sd_sync_rewritten(struct sd_reference *reference, uint32_t node, const struct sd_call *sync,
                       struct sd_arena *arena)
{
    uint64_t size = reference->tree.nodes[node].content.size;
    uint64_t first = sync->flags & SD_RANGED ? SD_MIN(sync->offset, size) : 0;
    uint64_t end = sync->flags & SD_RANGED ? first + SD_MIN(sync->length, size - first) : size;
    reference->after = reference->during;
    for (const struct sd_forfeit *entry = reference->forfeits; entry; entry = entry->older) {
        if (entry->node != node)
            continue;
        if (entry->length == 0) /* FOR1 */
            break;
        uint64_t from = SD_MAX(entry->offset, first);
        uint64_t until = SD_MIN(entry->offset + entry->length, end);
        if (from < until)
            add_range(&reference->after, node, from, until - from, arena);
    }
    reference->obliges = reference->after.ranges != reference->during.ranges;
}

const struct sd_forfeit *sd_forfeits_copy(const struct sd_forfeit *forfeits, struct sd_arena *arena)
{
    for (const struct sd_forfeit **link = &forfeits; *link;) {
        struct sd_forfeit *copy = sd_arena_copy(arena, *link, sizeof *copy);
        *link = copy;
        link = &copy->older;
    }
    return forfeits;
}
