#include "explore/explain/detours.h"

struct function {
    uint32_t entry;
    uint32_t blocks;
    bool loads;    /* Differing bytes, itself or in a callee. */
    uint32_t rank; /* Of its first call. */
};

struct functions {
    struct function *items;
    size_t count;
    size_t capacity;
};

static int compare_entries(const void *a, const void *b)
{
    uint32_t left = ((const struct function *)a)->entry;
    uint32_t right = ((const struct function *)b)->entry;
    return (left > right) - (left < right);
}

static int compare_ranks(const void *a, const void *b)
{
    uint32_t left = ((const struct function *)a)->rank;
    uint32_t right = ((const struct function *)b)->rank;
    return (left > right) - (left < right);
}

static int compare_weights(const void *first, const void *second)
{
    const struct function *a = first;
    const struct function *b = second;
    if (a->loads != b->loads)
        return a->loads ? -1 : 1;
    if (a->blocks != b->blocks)
        return a->blocks > b->blocks ? -1 : 1;
    return compare_ranks(a, b);
}

static struct sd_detour within_call(const struct sd_trail *trail, struct sd_detour detour)
{
    SD_EACH(entry, trail->entries) {
        if (entry->position >= detour.first)
            return (struct sd_detour){detour.first, SD_MIN(detour.end, entry->position)};
    }
    return detour;
}

/* By entry. A function's blocks follow its entry, so each counts for the one before it. Those of a
 * function that was entered before the detour thus count for another, which only affects the rank.
 */
static void gather(const struct sd_trail *trail, struct sd_detour detour,
                   struct functions *functions)
{
    struct sd_map seen = {0};
    for (size_t i = detour.first; i < detour.end; i++) {
        const struct sd_trail_step *step = &trail->steps.items[i];
        if (step->level != SD_ENTRY_LEVEL && !sd_map_put(&seen, step->address, 1))
            SD_PUSH(*functions, (struct function){.entry = step->address, .rank = (uint32_t)i});
    }
    sd_map_free(&seen);
    if (functions->count > 0)
        qsort(functions->items, functions->count, sizeof *functions->items, compare_entries);
    size_t count = 0;
    SD_EACH(block, *functions) {
        if (sd_trail_begins_function(block->entry))
            functions->items[count++] = *block;
        if (count > 0)
            functions->items[count - 1].blocks++;
    }
    functions->count = count;
}

static void mark_loader(struct functions *functions, uint32_t address)
{
    size_t low = 0;
    for (size_t high = functions->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (functions->items[middle].entry <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low > 0)
        functions->items[low - 1].loads = true;
}

static void mark_loaders(const struct sd_comparison *comparison, const struct sd_trail *trail,
                         struct sd_detour detour, struct functions *functions)
{
    struct sd_map seen = {0};
    SD_EACH(load, trail->loads) {
        if (load->position <= detour.first || load->position > detour.end ||
            !sd_load_differs(comparison, load) || sd_map_put(&seen, load->site, 1))
            continue;
        const uint32_t *frames = trail->sites.items[load->site].frames;
        for (size_t i = 0; i < SD_STACK_DEPTH && frames[i]; i++)
            mark_loader(functions, frames[i]);
    }
    sd_map_free(&seen);
}

static void drop_shared(const struct sd_trail *rival, size_t end, struct functions *functions)
{
    struct sd_map theirs = {0};
    for (size_t i = 0; i < end; i++)
        sd_map_put(&theirs, rival->steps.items[i].address, 1);
    size_t count = 0;
    SD_EACH(function, *functions) {
        if (!sd_map_get(&theirs, function->entry))
            functions->items[count++] = *function;
    }
    functions->count = count;
    sd_map_free(&theirs);
}

size_t sd_list_detour(const struct sd_comparison *comparison, const struct sd_parting *parting,
                      bool is_own, size_t limit, uint32_t *entries)
{
    const struct sd_trail *trail = is_own ? comparison->own : comparison->other;
    const struct sd_trail *rival = is_own ? comparison->other : comparison->own;
    struct sd_detour detour = within_call(trail, is_own ? parting->own : parting->other);
    struct functions functions = {0};
    gather(trail, detour, &functions);
    mark_loaders(comparison, trail, detour, &functions);
    drop_shared(rival, within_call(rival, is_own ? parting->other : parting->own).end, &functions);
    size_t listed = SD_MIN(functions.count, limit);
    if (listed > 0) {
        qsort(functions.items, functions.count, sizeof *functions.items, compare_weights);
        qsort(functions.items, listed, sizeof *functions.items, compare_ranks);
    }
    for (size_t i = 0; i < listed; i++)
        entries[i] = functions.items[i].entry;
    free(functions.items);
    return functions.count;
}
