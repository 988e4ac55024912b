#include "explore/explain/device_map.h"

#include <string.h>

/* The newest are kept. */
enum {
    CULPRIT_LIMIT = 64,
    PENDING_LIMIT = 256,
    DURABLE_LIMIT = 64,
    REGION_LIMIT = 64
};

struct extents {
    struct sd_shown_extent *items;
    size_t count;
    size_t capacity;
};

struct mapper {
    const struct sd_evidence *evidence;
    const struct sd_span *span;
    struct sd_map first_piece; /* From an event to 1 + the index of its first in the cut. */
    struct extents painted;    /* They do not overlap. */
};

static uint64_t end_of(const struct sd_shown_extent *extent)
{
    return extent->offset + extent->size;
}

/* Adds the parts of it that nothing covers yet. */
static void paint_below(struct extents *painted, struct sd_shown_extent extent)
{
    size_t count = painted->count;
    for (uint64_t at = extent.offset, end = end_of(&extent); at < end;) {
        uint64_t next = end;
        bool is_covered = false;
        for (size_t i = 0; i < count && !is_covered; i++) {
            const struct sd_shown_extent *other = &painted->items[i];
            is_covered = other->offset <= at && at < end_of(other);
            if (is_covered)
                next = end_of(other);
            else if (other->offset > at)
                next = SD_MIN(next, other->offset);
        }
        extent.offset = at;
        extent.size = next - at;
        if (!is_covered)
            SD_PUSH(*painted, extent);
        at = next;
    }
}

static enum sd_standing standing_of(const struct sd_cut *cut, size_t piece)
{
    if (cut->persisted[piece])
        return SD_STANDS_PENDING;
    return cut->pieces[piece].is_torn ? SD_STANDS_TORN : SD_STANDS_LOST;
}

/* A byte that has no piece is durable, unless the device made none because it does not change. Such
 * a byte goes with its neighbours. */
static void paint_store(struct mapper *mapper, size_t index, bool is_culprit)
{
    const struct sd_cut *cut = mapper->span->cut;
    const struct sd_event *store = &mapper->span->events[index];
    struct sd_shown_extent run = {.offset = store->offset,
                                  .event = mapper->span->first_number + index,
                                  .culprit = is_culprit};
    uint8_t *standings = sd_alloc(store->size + 1);
    size_t first = sd_map_get(&mapper->first_piece, index);
    for (size_t i = first; first && i <= cut->count && cut->pieces[i - 1].event == index; i++) {
        const struct sd_piece *piece = &cut->pieces[i - 1];
        if (piece->offset - store->offset >= store->size)
            continue;
        if (i == first)
            run.standing = standing_of(cut, i - 1);
        memset(standings + (piece->offset - store->offset), (int)standing_of(cut, i - 1),
               piece->size);
    }
    for (size_t i = 0; i < store->size; i++) {
        bool is_moot = standings[i] == SD_STANDS_DURABLE && store->before[i] == store->after[i];
        if (!is_moot && standings[i] != run.standing) {
            paint_below(&mapper->painted, run);
            run.offset += run.size;
            run.size = 0;
            run.standing = (enum sd_standing)standings[i];
        }
        run.size++;
    }
    /* What tears it then lies in the device's hidden bytes, such as a page that reads as erased. */
    size_t end;
    if (run.size == store->size && first && sd_cut_fate(cut, first - 1, &end) == SD_TORN)
        run.standing = SD_STANDS_TORN;
    paint_below(&mapper->painted, run);
    free(standings);
}

static bool is_shown_store(const struct sd_event *event)
{
    return sd_is_store(event) && !sd_is_hidden_store(event);
}

static void paint_stores(struct mapper *mapper)
{
    const struct sd_span *span = mapper->span;
    const struct sd_culprits *culprits = &mapper->evidence->culprits;
    struct sd_map is_culprit = {0};
    for (size_t i = 0; span->events == mapper->evidence->events && i < culprits->count; i++) {
        size_t event = culprits->items[i].event;
        if (event - span->boot < span->end - span->boot && is_shown_store(&span->events[event]))
            sd_map_put(&is_culprit, event, 1);
    }
    for (size_t i = span->end, room = CULPRIT_LIMIT; room > 0 && i-- > span->boot;) {
        if (sd_map_get(&is_culprit, i)) {
            paint_store(mapper, i, true);
            room--;
        }
    }
    size_t pending_room = PENDING_LIMIT;
    size_t durable_room = DURABLE_LIMIT;
    for (size_t i = span->end; i-- > span->boot;) {
        bool is_pending = sd_map_get(&mapper->first_piece, i) != 0;
        size_t *room = is_pending ? &pending_room : &durable_room;
        if (*room > 0 && (is_pending || i >= span->first) && is_shown_store(&span->events[i])) {
            paint_store(mapper, i, sd_map_get(&is_culprit, i) != 0);
            --*room;
        }
    }
    sd_map_free(&is_culprit);
}

static int compare_offsets(const void *a, const void *b)
{
    const struct sd_shown_extent *left = a;
    const struct sd_shown_extent *right = b;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

static int compare_weights(const void *a, const void *b)
{
    uint64_t left = sd_extent_weight(sd_chief_extent(a));
    uint64_t right = sd_extent_weight(sd_chief_extent(b));
    return (left < right) - (left > right);
}

static int compare_regions(const void *a, const void *b)
{
    return compare_offsets(((const struct sd_region *)a)->items,
                           ((const struct sd_region *)b)->items);
}

/* Extents share a region if they share a place, or are neighbours from one store. */
static struct sd_device_map group_extents(struct sd_shown_extent *extents, size_t count,
                                          uint64_t place, struct sd_arena *arena)
{
    struct sd_device_map map = {.items = SD_NEW(arena, struct sd_region, count)};
    for (struct sd_shown_extent *extent = extents; extent < extents + count; extent++) {
        uint64_t start = extent->offset / place * place;
        uint64_t reach = map.count ? SD_LAST(map).offset + SD_LAST(map).size : 0;
        bool goes_on = map.count && start == reach && extent[-1].event == extent->event;
        if (start >= reach && !goes_on)
            map.items[map.count++] = (struct sd_region){.offset = start, .items = extent};
        SD_LAST(map).size = (end_of(extent) + place - 1) / place * place - SD_LAST(map).offset;
        SD_LAST(map).count++;
    }
    return map;
}

struct sd_device_map sd_device_map_of(const struct sd_runner *runner,
                                      const struct sd_evidence *evidence,
                                      const struct sd_span *span, struct sd_arena *arena)
{
    struct mapper mapper = {.evidence = evidence, .span = span};
    for (size_t i = span->cut->count; i-- > 0;)
        sd_map_put(&mapper.first_piece, span->cut->pieces[i].event, (uint32_t)i + 1);
    paint_stores(&mapper);
    sd_map_free(&mapper.first_piece);
    if (mapper.painted.count == 0)
        return (struct sd_device_map){0};
    qsort(mapper.painted.items, mapper.painted.count, sizeof(struct sd_shown_extent),
          compare_offsets);
    struct sd_device_map map = group_extents(SD_KEEP(arena, mapper.painted), mapper.painted.count,
                                             sd_place_size(evidence->settings), arena);
    free(mapper.painted.items);
    if (map.count > REGION_LIMIT) {
        qsort(map.items, map.count, sizeof *map.items, compare_weights);
        map.unlisted = map.count - REGION_LIMIT;
        map.count = REGION_LIMIT;
        qsort(map.items, map.count, sizeof *map.items, compare_regions);
    }
    SD_EACH(region, map) {
        size_t event = sd_chief_extent(region)->event - span->first_number;
        region->label = runner->label ? runner->label(runner->context, span, event, arena) : "";
    }
    return map;
}
