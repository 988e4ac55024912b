#include "oracle/history.h"

#include <string.h>

static bool differs(const struct sd_node *a, const struct sd_node *b)
{
    return a->attributes.links != b->attributes.links || !sd_content_is(&a->content, &b->content) ||
           sd_xattrs_differ(a->xattrs, b->xattrs);
}

static bool is_spelt_alike(const struct sd_name *a, const struct sd_name *b)
{
    return a->directory == b->directory && strcmp(a->text, b->text) == 0;
}

static void add_name(struct sd_allowed *history, struct sd_name name, struct sd_arena *arena)
{
    struct sd_name_change change = {history->time, name, history->name_changes};
    history->name_changes = sd_arena_copy(arena, &change, sizeof change);
}

void sd_history_extend(struct sd_allowed *history, const struct sd_tree *old,
                       const struct sd_tree *new, struct sd_renaming renaming,
                       struct sd_arena *arena)
{
    history->time++;
    for (uint32_t i = 0; i < new->node_count; i++) {
        const struct sd_node *node = &new->nodes[i];
        if (i < old->node_count && !differs(node, &old->nodes[i]))
            continue;
        struct sd_node_change change = {.time = history->time,
                                        .node = i,
                                        .links = node->attributes.links,
                                        .content = node->content,
                                        .xattrs = node->xattrs,
                                        .older = history->node_changes};
        history->node_changes = sd_arena_copy(arena, &change, sizeof change);
    }
    SD_EACH(gone, renaming.gone) {
        bool is_replaced = false;
        SD_EACH(come, renaming.come)
            is_replaced = is_replaced || is_spelt_alike(gone, come);
        if (!is_replaced)
            add_name(history, (struct sd_name){gone->directory, SD_NO_NODE, gone->text}, arena);
    }
    SD_EACH(come, renaming.come)
        add_name(history, *come, arena);
}

static struct sd_node_past *arrange_nodes(const struct sd_allowed *history, struct sd_arena *arena)
{
    const struct sd_tree *first = &history->items->tree;
    size_t count = SD_LAST(*history).tree.node_count;
    struct sd_node_past *nodes = SD_NEW(arena, struct sd_node_past, count);
    size_t *left = SD_NEW(arena, size_t, count);
    for (const struct sd_node_change *each = history->node_changes; each; each = each->older)
        left[each->node]++;
    for (uint32_t i = 0; i < count; i++) {
        nodes[i].count = left[i] += i < first->node_count;
        nodes[i].items = sd_arena_take(arena, left[i] * sizeof *nodes->items);
        if (i < first->node_count)
            nodes[i].items[0] = (struct sd_node_change){.node = i,
                                                        .links = first->nodes[i].attributes.links,
                                                        .content = first->nodes[i].content,
                                                        .xattrs = first->nodes[i].xattrs};
    }
    for (const struct sd_node_change *each = history->node_changes; each; each = each->older)
        nodes[each->node].items[--left[each->node]] = *each;
    return nodes;
}

/* A NULL text is equal to any. */
static int compare_name(const struct sd_name *name, uint32_t directory, const char *text)
{
    if (name->directory != directory)
        return name->directory < directory ? -1 : 1;
    return text ? strcmp(name->text, text) : 0;
}

static int compare_namings(const void *first, const void *second)
{
    const struct sd_naming *a = first;
    const struct sd_naming *b = second;
    int order = compare_name(&a->name, b->name.directory, b->name.text);
    return order ? order : (a->from > b->from) - (a->from < b->from);
}

static struct sd_namings arrange_names(const struct sd_allowed *history, struct sd_arena *arena)
{
    const struct sd_tree *first = &history->items->tree;
    size_t count = first->name_count;
    for (const struct sd_name_change *each = history->name_changes; each; each = each->older)
        count++;
    struct sd_naming *items = sd_arena_take(arena, count * sizeof *items);
    struct sd_naming *next = items;
    for (size_t i = 0; i < first->name_count; i++)
        *next++ = (struct sd_naming){first->names[i], 0, SIZE_MAX};
    for (const struct sd_name_change *each = history->name_changes; each; each = each->older)
        *next++ = (struct sd_naming){each->name, each->time, SIZE_MAX};
    qsort(items, count, sizeof *items, compare_namings);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && is_spelt_alike(&items[i].name, &items[i + 1].name))
            items[i].until = items[i + 1].from;
        if (items[i].name.node != SD_NO_NODE)
            items[kept++] = items[i];
    }
    return (struct sd_namings){items, kept};
}

struct sd_past sd_past_of(const struct sd_allowed *history, struct sd_arena *arena)
{
    struct sd_past past = {arrange_nodes(history, arena), arrange_names(history, arena)};
    SD_EACH(naming, past.namings)
        past.nodes[naming->name.node].only_name = &naming->name;
    SD_EACH(naming, past.namings) {
        struct sd_node_past *node = &past.nodes[naming->name.node];
        if (node->only_name && !is_spelt_alike(node->only_name, &naming->name))
            node->only_name = NULL;
    }
    return past;
}

/* The first naming that compares as `least` or more. */
static size_t search(struct sd_namings namings, uint32_t directory, const char *text, int least)
{
    size_t low = 0;
    for (size_t high = namings.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_name(&namings.items[middle].name, directory, text) < least)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct sd_namings sd_past_namings(const struct sd_past *past, uint32_t directory, const char *text)
{
    size_t first = search(past->namings, directory, text, 0);
    return (struct sd_namings){past->namings.items + first,
                               search(past->namings, directory, text, 1) - first};
}

size_t sd_past_index(const struct sd_node_past *past, size_t time)
{
    size_t low = 0;
    for (size_t high = past->count; low + 1 < high;) {
        size_t middle = (low + high) / 2;
        if (past->items[middle].time <= time)
            low = middle;
        else
            high = middle;
    }
    return low;
}
