#include "traces/map_label.h"

#include "traces/label_markup.h"

#include <inttypes.h>

enum {
    REGION_LIMIT = 6,
    QUIET_REGION_LIMIT = 3, /* Beyond these, a region is drawn only if some of it is not durable. */
    CELL_LIMIT = 10,
    STRIP_WIDTH = 560,
    LABEL_WIDTH = 48
};

static const struct {
    const char *glyph;
    const char *legend;
    const char *frame;
    const char *loud_frame;
    const char *colour;
    const char *loud_colour;
} looks[SD_STANDING_COUNT] = {
    [SD_STANDS_DURABLE] = {.glyph = "■",
                           .legend = "durable",
                           .frame = "border=\"1\" color=\"#5f5f5f\" bgcolor=\"#e4e7eb\"",
                           .loud_frame = "border=\"2\" color=\"#0b5394\" bgcolor=\"#0b5394\"",
                           .colour = "#5f5f5f",
                           .loud_colour = "white"},
    [SD_STANDS_PENDING] = {.glyph = "◐",
                           .legend = "pending but arrived",
                           .frame = "border=\"1\" color=\"#0b5394\"",
                           .loud_frame = "border=\"2\" color=\"#0b5394\" bgcolor=\"#dcebfa\"",
                           .colour = "#0b5394",
                           .loud_colour = "#0b5394"},
    [SD_STANDS_TORN] = {.glyph = "◩",
                        .legend = "torn",
                        .frame = "border=\"1\" style=\"dashed\" color=\"#5f5f5f\"",
                        .loud_frame =
                            "border=\"2\" style=\"dashed\" color=\"#b33a00\" bgcolor=\"#fde8d7\"",
                        .colour = "#5f5f5f",
                        .loud_colour = "#b33a00"},
    [SD_STANDS_LOST] = {.glyph = "✕",
                        .legend = "lost",
                        .frame = "border=\"1\" style=\"dashed\" color=\"#5f5f5f\"",
                        .loud_frame =
                            "border=\"2\" style=\"dashed\" color=\"#b33a00\" bgcolor=\"#fde8d7\"",
                        .colour = "#5f5f5f",
                        .loud_colour = "#b33a00"}};

/* Neighbouring extents that are drawn as one. */
struct cell {
    struct sd_shown_extent extent; /* Its event is the oldest. */
    uint64_t newest;
};

struct cells {
    struct cell *items;
    size_t count;
};

/* Coarse cells pass over gaps, and take a store that has fared in two ways for torn. */
static bool absorb(struct cell *cell, const struct sd_shown_extent *next, bool is_coarse)
{
    struct sd_shown_extent *own = &cell->extent;
    bool is_same_store = own->event == next->event && cell->newest == next->event;
    bool is_alike =
        own->standing == next->standing && (is_same_store || !(own->culprit || next->culprit));
    bool is_near = next->offset - (own->offset + own->size) <= 2 * SD_WORD;
    if (is_coarse ? !is_alike && !is_same_store : !is_alike || !is_near)
        return false;
    if (own->standing != next->standing)
        own->standing = SD_STANDS_TORN;
    own->size = next->offset + next->size - own->offset;
    own->event = SD_MIN(own->event, next->event);
    cell->newest = SD_MAX(cell->newest, next->event);
    return true;
}

static struct cells cells_of(const struct sd_region *region, bool is_coarse, struct sd_arena *arena)
{
    struct cells cells = {.items = SD_NEW(arena, struct cell, region->count)};
    SD_EACH(extent, *region) {
        if (cells.count == 0 || !absorb(&SD_LAST(cells), extent, is_coarse))
            cells.items[cells.count++] = (struct cell){.extent = *extent, .newest = extent->event};
    }
    return cells;
}

static int width_of(const struct sd_region *region, uint64_t size)
{
    return (int)SD_MAX((double)size / (double)region->size * STRIP_WIDTH, 3);
}

static void add_gap(struct sd_text *label, const struct sd_region *region, uint64_t size,
                    bool hides_cells)
{
    if (size > 0)
        sd_text_add(label, "<td width=\"%d\" cellpadding=\"0\">%s</td>", width_of(region, size),
                    hides_cells ? "…" : "");
}

static void add_cell(struct sd_text *label, const struct sd_region *region, const struct cell *cell)
{
    const struct sd_shown_extent *extent = &cell->extent;
    bool loud = extent->culprit;
    sd_text_add(label, "<td width=\"%d\" %s><font point-size=\"12\" color=\"%s\">%s%s %" PRIu64,
                width_of(region, extent->size),
                loud ? looks[extent->standing].loud_frame : looks[extent->standing].frame,
                loud ? looks[extent->standing].loud_colour : looks[extent->standing].colour,
                loud ? "<b>" : "", looks[extent->standing].glyph, extent->event);
    if (cell->newest != extent->event)
        sd_text_add(label, "…%" PRIu64, cell->newest);
    sd_text_add(label, "%s</font></td>", loud ? "</b>" : "");
}

/* To scale, but for cells that their numbers widen. Sets a bit in *standings for each that it uses.
 */
static void add_strip(struct sd_text *label, const struct sd_region *region, unsigned *standings,
                      struct sd_arena *arena)
{
    struct cells cells = cells_of(region, false, arena);
    if (cells.count > CELL_LIMIT)
        cells = cells_of(region, true, arena);
    size_t first = 0;
    while (first + CELL_LIMIT < cells.count &&
           cells.items[first + CELL_LIMIT / 2].extent.offset < sd_chief_extent(region)->offset)
        first++;
    size_t end = SD_MIN(cells.count, first + CELL_LIMIT);
    uint64_t at = region->offset;
    sd_text_add(label, "<table border=\"1\" cellborder=\"0\" color=\"#c0c0c0\" cellspacing=\"1\" "
                       "cellpadding=\"2\"><tr>");
    for (size_t i = first; i < end; i++) {
        const struct sd_shown_extent *extent = &cells.items[i].extent;
        add_gap(label, region, extent->offset - at, i == first && first > 0);
        add_cell(label, region, &cells.items[i]);
        *standings |= 1U << extent->standing;
        at = extent->offset + extent->size;
    }
    add_gap(label, region, region->offset + region->size - at, end < cells.count);
    sd_text_add(label, "</tr></table>");
}

static const char *name_places(const struct sd_settings *settings, const struct sd_region *region,
                               struct sd_arena *arena)
{
    uint64_t place = sd_place_size(settings);
    uint64_t first = region->offset / place;
    uint64_t last = (region->offset + region->size - 1) / place;
    if (settings->place_size && first == last)
        return sd_arena_format(arena, "%" PRIu64, first);
    if (settings->place_size)
        return sd_arena_format(arena, "%" PRIu64 "-%" PRIu64, first, last);
    if (first == last)
        return sd_arena_format(arena, "0x%04" PRIx64, first * place);
    return sd_arena_format(arena, "0x%04" PRIx64 "-0x%04" PRIx64, first * place, last * place);
}

static const bool *choose_regions(const struct sd_device_map *map, struct sd_arena *arena)
{
    bool *is_chosen = SD_NEW(arena, bool, map->count);
    for (size_t count = 0; count < SD_MIN(map->count, (size_t)REGION_LIMIT); count++) {
        const struct sd_shown_extent *best = NULL;
        size_t chosen = 0;
        for (size_t i = 0; i < map->count; i++) {
            const struct sd_shown_extent *chief = sd_chief_extent(&map->items[i]);
            if (!is_chosen[i] && (!best || sd_extent_weight(chief) > sd_extent_weight(best))) {
                best = chief;
                chosen = i;
            }
        }
        if (count >= QUIET_REGION_LIMIT && best && !best->culprit && !best->standing)
            break;
        is_chosen[chosen] = true;
    }
    return is_chosen;
}

/* Whether all is durable, and nothing is to blame. */
static bool is_settled(const struct sd_device_map *map)
{
    SD_EACH(region, *map) {
        const struct sd_shown_extent *chief = sd_chief_extent(region);
        if (chief->culprit || chief->standing != SD_STANDS_DURABLE)
            return false;
    }
    return true;
}

static const char *store_noun(const struct sd_settings *settings)
{
    return settings->terms->operation ? settings->terms->operation : settings->terms->store;
}

static const char *legend_of(const struct sd_settings *settings, unsigned standings,
                             uint64_t others, struct sd_arena *arena)
{
    struct sd_text text = {0};
    sd_text_add(&text, "  numbers are %ss:", store_noun(settings));
    for (unsigned i = 0; i < SD_STANDING_COUNT; i++) {
        if (standings >> i & 1)
            sd_text_add(&text, "   %s %s", looks[i].glyph, looks[i].legend);
    }
    if (others > 0)
        sd_text_add(&text, "   (%" PRIu64 " more region%s not drawn)", others, sd_plural(others));
    return sd_text_finish(&text, arena);
}

/* Its label, and what its weightiest store wrote to. */
static const char *name_region(const struct sd_segment *segment, const struct sd_region *region,
                               struct sd_arena *arena)
{
    uint64_t number = sd_chief_extent(region)->event;
    SD_EACH(store, *segment) {
        if (store->number == number && store->target)
            return sd_arena_format(arena, "%s%s%" PRIu64 " is %s", region->label,
                                   *region->label ? "; " : "", number, store->target);
    }
    return region->label;
}

char *sd_map_label(const struct sd_settings *settings, const struct sd_segment *segment,
                   struct sd_arena *arena)
{
    const struct sd_device_map *map = &segment->map;
    if (is_settled(map))
        return sd_arena_format(
            arena,
            "<font point-size=\"12\"><b>the device now</b>   ■ no %s is pending, "
            "torn or lost</font>",
            store_noun(settings));
    struct sd_text rows = {0};
    const bool *is_chosen = choose_regions(map, arena);
    uint64_t others = map->unlisted;
    unsigned standings = 0;
    SD_EACH(region, *map) {
        if (!is_chosen[region - map->items]) {
            others++;
            continue;
        }
        sd_text_add(&rows, "<tr><td align=\"right\"><font point-size=\"12\">%s %s</font></td><td>",
                    settings->terms->place, name_places(settings, region, arena));
        add_strip(&rows, region, &standings, arena);
        sd_text_add(&rows,
                    "</td><td align=\"left\" balign=\"left\"><font point-size=\"12\">%s</font></td>"
                    "</tr>",
                    sd_wrapped_label(name_region(segment, region, arena), LABEL_WIDTH, arena));
    }
    return sd_arena_format(
        arena,
        "<table border=\"0\" cellspacing=\"0\" cellpadding=\"2\"><tr><td align=\"right\">"
        "<font point-size=\"12\"><b>the device now</b></font></td><td colspan=\"2\" align=\"left\">"
        "<font point-size=\"12\" color=\"#5f5f5f\">%s</font></td></tr>%s</table>",
        legend_of(settings, standings, others, arena), sd_text_finish(&rows, arena));
}
