#include "traces/picture.h"

#include "traces/label_markup.h"
#include "traces/labels.h"
#include "traces/recovery.h"
#include "traces/rows.h"
#include "traces/timeline_label.h"

#include <graphviz/gvc.h>

#include <string.h>

enum {
    EDGE_WIDTH = 16,
    LANE_ROW_LIMIT = 120
};

static void set(void *object, const char *name, const char *value)
{
    agsafeset(object, (char *)name, (char *)value, "");
}

static void set_label(Agraph_t *graph, void *object, char *markup)
{
    set(object, "label", agstrdup_html(graph, markup));
}

static Agnode_t *add_node(Agraph_t *graph, const char *name, char *markup)
{
    Agnode_t *node = agnode(graph, (char *)name, 1);
    set_label(agroot(graph), node, markup);
    return node;
}

static void set_defaults(Agraph_t *graph)
{
    static const struct {
        int kind;
        const char *name;
        const char *value;
    } defaults[] = {{AGRAPH, "dpi", "72"},      {AGRAPH, "pad", "0.25"},
                    {AGRAPH, "nodesep", "0.5"}, {AGRAPH, "ranksep", "0.42"},
                    {AGRAPH, "labelloc", "t"},  {AGRAPH, "fontname", "DejaVu Sans"},
                    {AGNODE, "shape", "plain"}, {AGNODE, "fontname", "DejaVu Sans"},
                    {AGNODE, "fontsize", "14"}, {AGEDGE, "fontname", "DejaVu Sans"},
                    {AGEDGE, "fontsize", "14"}};
    for (size_t i = 0; i < SD_COUNT(defaults); i++)
        agattr(graph, defaults[i].kind, (char *)defaults[i].name, (char *)defaults[i].value);
}

/* The recovered tree sits between the newest allowed tree and the older ones. */
static Agnode_t *add_trees(Agraph_t *graph, const struct sd_finding *finding,
                           struct sd_arena *arena)
{
    Agraph_t *rank = agsubg(graph, "trees", 1);
    set(rank, "rank", "same");
    Agnode_t *outcome = add_node(rank, "outcome", sd_outcome_label(finding, arena));
    Agnode_t *previous = NULL;
    for (size_t i = 0; i < finding->allowed.count; i++) {
        const struct sd_shown_tree *tree = &finding->allowed.items[i];
        Agnode_t *node = add_node(rank, sd_arena_format(arena, "allowed%zu", i),
                                  sd_allowed_label(sd_trees_word(finding), tree, arena));
        size_t age = finding->allowed.count - 1 - i;
        if (previous && age > 0)
            set(agedge(rank, previous, node, NULL, 1), "style", "invis");
        previous = node;
        if (age > 1)
            continue;
        Agedge_t *edge =
            age ? agedge(rank, node, outcome, NULL, 1) : agedge(rank, outcome, node, NULL, 1);
        set(edge, "dir", "none");
        set(edge, "style", "dotted");
        if (*tree->difference)
            set_label(graph, edge, sd_wrapped_label(tree->difference, EDGE_WIDTH, arena));
    }
    return outcome;
}

static Agedge_t *join_nodes(Agraph_t *graph, Agnode_t *from, Agnode_t *to, const char *style,
                            const char *colour)
{
    Agedge_t *edge = agedge(graph, from, to, NULL, 1);
    set(edge, "style", style);
    set(edge, "color", colour);
    return edge;
}

/* One rank a row, so that time runs downward. Every lane has a node in each, to keep it straight.
 */
static Agnode_t *add_lane_rank(Agraph_t *graph, const struct sd_finding *finding, size_t index,
                               Agnode_t **ends, struct sd_arena *arena)
{
    bool is_head = index == SIZE_MAX;
    bool is_foot = index == finding->lane_rows.count;
    Agraph_t *rank = agsubg(graph, sd_arena_format(arena, "row%zu", index + 1), 1);
    set(rank, "rank", "same");
    Agnode_t *own = NULL;
    for (size_t lane = 0; lane < finding->lanes.count; lane++) {
        Agnode_t *node = agnode(rank, sd_arena_format(arena, "row%zulane%zu", index + 1, lane), 1);
        set(node, "group", sd_arena_format(arena, "lane%zu", lane));
        if (is_head) {
            set_label(graph, node, sd_lane_head_label(finding->lanes.items[lane], arena));
        } else if (!is_foot && finding->lane_rows.items[index].lane == lane) {
            set_label(graph, own = node, sd_lane_row_label(finding, index, arena));
        } else {
            set(node, "shape", "point");
            set(node, "width", "0.01");
            set(node, "color", "#c0c0c0");
        }
        if (!is_head) {
            Agedge_t *edge = join_nodes(graph, ends[lane], node, "solid", "#c0c0c0");
            set(edge, "dir", "none");
            set(edge, "weight", "100");
        }
        if (lane > 0)
            join_nodes(rank, ends[lane - 1], node, "invis", "white");
        ends[lane] = node;
    }
    return own;
}

/* Leaves the last node of each lane in `ends`. */
static void add_lanes(Agraph_t *graph, const struct sd_finding *finding, Agnode_t **ends,
                      struct sd_arena *arena)
{
    size_t count = finding->lane_rows.count;
    Agnode_t **nodes = SD_NEW(arena, Agnode_t *, count);
    Agnode_t *racer = NULL;
    set(graph, "ranksep", "0.08");
    set(graph, "nodesep", "1.2");
    add_lane_rank(graph, finding, SIZE_MAX, ends, arena);
    for (size_t i = 0; i < count; i++) {
        const struct sd_lane_row *row = &finding->lane_rows.items[i];
        if (i + LANE_ROW_LIMIT < count && !row->is_culprit)
            continue;
        nodes[i] = add_lane_rank(graph, finding, i, ends, arena);
        if (nodes[i] && row->after && row->after <= i && nodes[row->after - 1])
            set(join_nodes(graph, nodes[row->after - 1], nodes[i], "solid", "#0b5394"), "weight",
                "0");
        if (!nodes[i] || !row->is_culprit || finding->kind != SD_RACE)
            continue;
        if (racer) {
            Agedge_t *edge = join_nodes(graph, racer, nodes[i], "dashed", "#b33a00");
            set(edge, "weight", "0");
            set(edge, "dir", "both");
            set(edge, "penwidth", "3");
        }
        racer = nodes[i];
    }
    add_lane_rank(graph, finding, count, ends, arena);
}

static Agedge_t *add_arrow(Agraph_t *graph, Agnode_t *from, Agnode_t *to, bool is_from_timeline)
{
    Agedge_t *edge = agedge(graph, from, to, NULL, 1);
    if (is_from_timeline)
        set(edge, "tailport", "end:s");
    set(edge, "penwidth", "2");
    set(edge, "weight", "10");
    return edge;
}

/* They lead from the crash bar to the outcome. */
static void add_recoveries(Agraph_t *graph, const struct sd_finding *finding, Agnode_t *timeline,
                           Agnode_t *outcome, struct sd_arena *arena)
{
    Agnode_t *last = timeline;
    for (size_t i = 0; i < finding->recoveries.count; i++) {
        Agnode_t *lane = add_node(graph, sd_arena_format(arena, "recovery%zu", i),
                                  sd_recovery_label(finding, &finding->recoveries.items[i], arena));
        add_arrow(graph, last, lane, last == timeline);
        last = lane;
    }
    Agedge_t *edge = add_arrow(graph, last, outcome, last == timeline);
    if (last == timeline && finding->segments.count > 0 && *SD_LAST(finding->segments).crash)
        set(edge, "label", "  recovery");
}

static Agraph_t *build(const struct sd_finding *finding, struct sd_arena *arena)
{
    Agraph_t *graph = agopen(SD_GRAPH_NAME, Agdirected, NULL);
    set_defaults(graph);
    Agnode_t **lane_ends = SD_NEW(arena, Agnode_t *, finding->lanes.count);
    bool has_lanes = finding->lanes.count > 0;
    if (has_lanes)
        add_lanes(graph, finding, lane_ends, arena);
    Agnode_t *timeline = has_lanes && finding->segments.count == 0
                             ? NULL
                             : add_node(graph, "timeline", sd_timeline_label(finding, arena));
    Agnode_t *outcome = add_trees(graph, finding, arena);
    Agedge_t *edge;
    for (size_t lane = 0; lane < finding->lanes.count; lane++)
        set(join_nodes(graph, lane_ends[lane], timeline ? timeline : outcome, "invis", "white"),
            "minlen", "2");
    if (timeline)
        add_recoveries(graph, finding, timeline, outcome, arena);
    edge =
        agedge(graph, outcome, add_node(graph, "footer", sd_footer_label(finding, arena)), NULL, 1);
    set(edge, "style", "invis");
    set(edge, "weight", "10");
    set_label(graph, graph, sd_title_label(finding, arena));
    return graph;
}

static bool render(Agraph_t *graph, const char *format, FILE *stream)
{
    /* Loading the plugins and fonts takes longer than drawing, so it happens once. */
    static GVC_t *context;
    if (strcmp(format, "dot") == 0)
        return agwrite(graph, stream) == 0;
    if (!context)
        context = gvContext();
    if (gvLayout(context, graph, "dot") != 0)
        return false;
    bool rendered = gvRender(context, graph, format, stream) == 0;
    gvFreeLayout(context, graph);
    return rendered;
}

enum sd_status sd_picture_draw(const struct sd_finding *finding, const char *format,
                               struct sd_text *picture, struct sd_error *err)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    if (!stream)
        return sd_fail(err, SD_ESYSTEM, "no memory for a picture");
    struct sd_arena arena = {0};
    agseterr(AGMAX); /* Messages are kept, not printed. */
    agreseterrors();
    Agraph_t *graph = build(finding, &arena);
    bool rendered = render(graph, format, stream) && agerrors() < AGERR;
    agclose(graph);
    fclose(stream);
    sd_text_bytes(picture, bytes, size);
    free(bytes);
    sd_arena_free(&arena);
    if (rendered)
        return SD_OK;
    char *message = aglasterr();
    sd_error_set(err, "Graphviz cannot draw %s: %.*s", format,
                 message ? (int)strcspn(message, "\n") : 0, message ? message : "");
    free(message);
    return SD_ESYSTEM;
}
