/* subjects/app/windows/expand.c: makes a crash tree of the whole program from one of a slice. */
#include "subjects/app/windows/slice.h"

#include <string.h>

/* In place of a page: all of an idle file. */
#define WHOLE_FILE UINT32_MAX

static uint32_t idle_node_of(const struct sd_slicer *slicer, const struct sd_entry *entry)
{
    return entry->attributes.type == SUNDEW_FILE && entry->content.size == SD_TAG_SIZE
               ? sd_tag_read(slicer, entry->content.pages->bytes, true)
               : SD_NO_NODE;
}

/* A size that ends in a gap takes all of it. Only a port's fault can reach the last. */
static uint64_t expand_size(const struct sd_slice *slice, uint64_t size)
{
    size_t last = slice->pages.count - 1;
    if (size == 0)
        return 0;
    size_t index = SD_MIN((size - 1) / SD_PAGE, last);
    const struct sd_slice_page *page = &slice->pages.items[index];
    return page->is_gap && index < last ? page[1].first * SD_PAGE
                                        : page->first * SD_PAGE + (size - index * SD_PAGE);
}

static bool is_inner_gap(const struct sd_slice *slice, size_t index)
{
    return index + 1 < slice->pages.count && slice->pages.items[index].is_gap;
}

/* The node whose bytes a gap holds. Without one it holds zeros. */
static uint32_t gap_node_of(const struct sd_slicer *slicer, const struct sd_content *content,
                            size_t index)
{
    if (content->size < index * SD_PAGE + SD_TAG_SIZE)
        return SD_NO_NODE;
    uint32_t node = sd_tag_read(slicer, content->pages[index].bytes, false);
    uint64_t end = slicer->slice.pages.items[index + 1].first * SD_PAGE;
    return node != SD_NO_NODE && end <= slicer->base.nodes[node].size ? node : SD_NO_NODE;
}

static struct sd_content expand_content(const struct sd_slicer *slicer,
                                        const struct sd_entry *entry, struct sd_arena *arena)
{
    const struct sd_slice *slice = &slicer->slice;
    uint32_t idle = idle_node_of(slicer, entry);
    if (idle != SD_NO_NODE)
        return sd_live_tree_entry(&slicer->base, idle).content;
    uint64_t size = expand_size(slice, entry->content.size);
    struct sd_page *pages = SD_NEW(arena, struct sd_page, sd_page_count(size));
    for (size_t i = 0; i < sd_page_count(entry->content.size); i++) {
        size_t own = SD_MIN(i, slice->pages.count - 1);
        uint64_t first = slice->pages.items[own].first + (i - own);
        if (!is_inner_gap(slice, i)) {
            pages[first].bytes = entry->content.pages[i].bytes;
            continue;
        }
        uint32_t node = gap_node_of(slicer, &entry->content, i);
        if (node != SD_NO_NODE)
            memcpy(pages + first, slicer->base.nodes[node].pages + first,
                   (slice->pages.items[i + 1].first - first) * sizeof *pages);
    }
    return (struct sd_content){.size = size, .pages = pages};
}

/* A port's time is that of a call of the workload. */
static uint32_t expand_time(const struct sd_slice *slice, uint32_t time)
{
    uint32_t stamp =
        (SD_MAX(time, sd_stamp_time(1)) - sd_stamp_time(0)) / (sd_stamp_time(1) - sd_stamp_time(0));
    return stamp <= slice->times.count
               ? slice->times.items[stamp - 1]
               : sd_stamp_time((uint32_t)(slice->window.start + stamp - slice->times.count));
}

static struct sd_entry expand_entry(const struct sd_slicer *slicer, const struct sd_entry *entry,
                                    struct sd_arena *arena)
{
    struct sd_entry whole = *entry;
    whole.inode = 2 * entry->first_link + 1;
    whole.attributes.mtime = expand_time(&slicer->slice, entry->attributes.mtime);
    if (entry->attributes.type == SUNDEW_FILE)
        whole.content = expand_content(slicer, entry, arena);
    if (entry->attributes.type == SUNDEW_DIRECTORY)
        whole.attributes.links = 0;
    return whole;
}

struct sd_view sd_slice_expand(const struct sd_slicer *slicer, const struct sd_view *view,
                               struct sd_arena *arena)
{
    const struct sd_view *start = &slicer->slice.start;
    struct sd_view whole = {
        sd_arena_take(arena, (view->count + start->count) * sizeof *view->items), 0};
    size_t *places = sd_arena_take(arena, (view->count + start->count) * sizeof *places);
    for (size_t own = 0, other = 0; own < view->count || other < start->count;) {
        if (other < start->count && slicer->roles[start->items[other].inode - 1] != SD_LEFT_OUT) {
            other++;
            continue;
        }
        bool is_own = other == start->count ||
                      (own < view->count &&
                       sd_path_compare(view->items[own].path, start->items[other].path) <= 0);
        size_t base = is_own ? 0 : view->count;
        struct sd_entry entry =
            is_own ? expand_entry(slicer, &view->items[own], arena) : start->items[other];
        entry.inode *= is_own ? 1 : 2;
        places[base + (is_own ? own++ : other++)] = whole.count;
        entry.first_link = places[base + entry.first_link];
        whole.items[whole.count++] = entry;
    }
    return whole;
}

/* ---- Counting ---- */

static void add_histogram(struct sd_histogram *sum, const struct sd_histogram *term, int sign)
{
    for (size_t value = 0; value < SD_COUNT(sum->counts); value++)
        sum->counts[value] += sign * term->counts[value];
}

static uint64_t key_of(uint32_t node, uint32_t page)
{
    return (uint64_t)node << 32 | page;
}

static const struct sd_histogram *count_gap(struct sd_slicer *slicer, uint32_t node, uint32_t page)
{
    struct sd_slice *slice = &slicer->slice;
    uint32_t place = sd_map_get(&slice->gap_index, key_of(node, page));
    if (place)
        return &slice->gap_bytes.items[place - 1];
    const struct sd_content content = sd_live_tree_entry(&slicer->base, node).content;
    bool is_whole = page == WHOLE_FILE;
    SD_PUSH(slice->gap_bytes, (struct sd_histogram){0});
    sd_histogram_add(&SD_LAST(slice->gap_bytes), &content,
                     is_whole ? 0 : slice->pages.items[page].first * SD_PAGE,
                     is_whole ? content.size : slice->pages.items[page + 1].first * SD_PAGE, 1);
    sd_map_put(&slice->gap_index, key_of(node, page), (uint32_t)slice->gap_bytes.count);
    return &SD_LAST(slice->gap_bytes);
}

static bool holds_bytes(const struct sd_slicer *slicer, uint32_t node)
{
    const struct sd_live_node *file = &slicer->base.nodes[node];
    return file->attributes.type == SUNDEW_FILE && file->attributes.links > 0 && file->size > 0;
}

static void count_outside(struct sd_slicer *slicer)
{
    struct sd_slice *slice = &slicer->slice;
    slice->outside =
        sd_arena_copy(&slice->arena, sd_live_tree_count(&slicer->base), sizeof *slice->outside);
    SD_EACH(node, slice->nodes) {
        if (slicer->roles[*node] != SD_SQUEEZED || !holds_bytes(slicer, *node))
            continue;
        const struct sd_content content = sd_live_tree_entry(&slicer->base, *node).content;
        SD_EACH(page, slice->pages) {
            if (!page->is_gap)
                sd_histogram_add(slice->outside, &content, page->first * SD_PAGE,
                                 SD_MIN((page->first + 1) * SD_PAGE, content.size), -1);
        }
    }
}

/* What a tag stands for is counted already, so only its absence is dear. */
static void count_file(struct sd_slicer *slicer, const struct sd_entry *entry, struct sd_map *seen,
                       struct sd_histogram *histogram)
{
    const struct sd_slice *slice = &slicer->slice;
    const struct sd_content *content = &entry->content;
    uint32_t idle = idle_node_of(slicer, entry);
    if (idle != SD_NO_NODE && sd_map_put(seen, key_of(idle, WHOLE_FILE), 1))
        add_histogram(histogram, count_gap(slicer, idle, WHOLE_FILE), 1);
    for (uint32_t i = 0; idle == SD_NO_NODE && i < sd_page_count(content->size); i++) {
        const struct sd_slice_page *page = &slice->pages.items[SD_MIN(i, slice->pages.count - 1)];
        uint32_t node = is_inner_gap(slice, i) ? gap_node_of(slicer, content, i) : SD_NO_NODE;
        if (!is_inner_gap(slice, i))
            sd_histogram_add(histogram, content, (uint64_t)i * SD_PAGE,
                             SD_MIN((i + UINT64_C(1)) * SD_PAGE, content->size), 1);
        else if (node == SD_NO_NODE)
            histogram->counts[0] += (int64_t)((page[1].first - page->first) * SD_PAGE);
        else if (sd_map_put(seen, key_of(node, i), 1))
            add_histogram(histogram, count_gap(slicer, node, i), 1);
    }
}

void sd_slice_count(struct sd_slicer *slicer, const struct sd_view *view,
                    struct sd_histogram *histogram)
{
    struct sd_slice *slice = &slicer->slice;
    struct sd_map seen = {0};
    if (!slice->outside)
        count_outside(slicer);
    *histogram = *slice->outside;
    for (size_t i = 0; i < view->count; i++) {
        if (view->items[i].attributes.type == SUNDEW_FILE && view->items[i].first_link == i)
            count_file(slicer, &view->items[i], &seen, histogram);
    }
    SD_EACH(node, slice->nodes) {
        bool is_idle = slicer->roles[*node] == SD_IDLE;
        if (!holds_bytes(slicer, *node))
            continue;
        if (is_idle && !sd_map_get(&seen, key_of(*node, WHOLE_FILE)))
            add_histogram(histogram, count_gap(slicer, *node, WHOLE_FILE), -1);
        for (uint32_t i = 0;
             !is_idle && slice->pages.items[i].first * SD_PAGE < slicer->base.nodes[*node].size;
             i++) {
            if (slice->pages.items[i].is_gap && !sd_map_get(&seen, key_of(*node, i)))
                add_histogram(histogram, count_gap(slicer, *node, i), -1);
        }
    }
    sd_map_free(&seen);
}
