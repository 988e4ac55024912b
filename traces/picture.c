#include "traces/picture.h"

#include "traces/labels.h"
#include "traces/rows.h"

#include <graphviz/gvc.h>

#include <string.h>

enum {
    EDGE_WIDTH = 16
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

static Agraph_t *build(const struct sd_finding *finding, struct sd_arena *arena)
{
    Agraph_t *graph = agopen(SD_GRAPH_NAME, Agdirected, NULL);
    set_defaults(graph);
    Agnode_t *timeline = add_node(graph, "timeline", sd_timeline_label(finding, arena));
    Agnode_t *outcome = add_trees(graph, finding, arena);
    Agedge_t *edge = agedge(graph, timeline, outcome, NULL, 1);
    set(edge, "tailport", "end:s");
    set(edge, "penwidth", "2");
    set(edge, "weight", "10");
    if (finding->sections.count > 0 && *SD_LAST(finding->sections).crash)
        set(edge, "label", "  recovery");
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
