#include "models/formats/suite.h"

#include "base/typed.h"
#include "models/formats/bounds_reader.h"

#include <string.h>

enum {
    USE_DEPTH_LIMIT = 8,
    SEARCH_LIMIT = 10000, /* In a part. */
    ELEMENT_COST = 16     /* Against the limit on growth, so that empty loops end too. */
};

struct loader {
    struct sd_bounds_reader reader;
    struct sd_bounds read; /* What the reader has added since the last stage. */
    const struct sd_xml *xml;
    const struct sd_words *actions;
    const struct sd_words *variants;
    struct sd_suite_variables variables;
    struct sd_suite *suite;
    unsigned use_depth;
    unsigned element_count;
    struct sd_text text; /* Of the <calls> being read. */
};

/* Reads one child of an element. */
typedef enum sd_status visitor(struct loader *loader, const xmlNode *node, struct sd_error *err);

static const char *attribute(const struct loader *loader, const xmlNode *node, const char *name)
{
    return sd_xml_string(loader->xml, node, name);
}

static enum sd_status refuse(const struct loader *loader, const xmlNode *node, const char *why,
                             struct sd_error *err)
{
    return sd_xml_locate(loader->xml, node, sd_fail(err, SD_EINPUT, "%s", why), err);
}

static enum sd_status grow(struct loader *loader, const xmlNode *node, size_t bytes,
                           struct sd_error *err)
{
    return sd_xml_locate(loader->xml, node, sd_bounds_grow(&loader->reader, bytes, err), err);
}

static enum sd_status evaluate(const struct loader *loader, const xmlNode *node, const char *name,
                               uint64_t absent, uint64_t *value, struct sd_error *err)
{
    const char *text = attribute(loader, node, name);
    *value = absent;
    if (!text)
        return SD_OK;
    return sd_xml_locate(loader->xml, node, sd_evaluate(text, &loader->variables, value, err), err);
}

/* ---- Variables, loops and conditions, which may stand around anything ---- */

static enum sd_status read_child(struct loader *loader, const xmlNode *node, visitor *visit,
                                 struct sd_error *err);

/* A variable lasts to the end of the element that holds its <let>. */
static enum sd_status read_children(struct loader *loader, const xmlNode *parent, visitor *visit,
                                    struct sd_error *err)
{
    size_t known = loader->variables.count;
    SD_TRY(grow(loader, parent, ELEMENT_COST, err));
    for (const xmlNode *node = parent->children; node; node = node->next)
        SD_TRY(read_child(loader, node, visit, err));
    loader->variables.count = known;
    return SD_OK;
}

static enum sd_status list_values(struct loader *loader, const xmlNode *node,
                                  struct sd_suite_variables *values, struct sd_error *err)
{
    const char *name = attribute(loader, node, "name");
    const char *numbers_text = attribute(loader, node, "of");
    const char *words_text = attribute(loader, node, "words");
    if (!numbers_text == !words_text)
        return sd_fail(err, SD_EINPUT, "<each> takes either 'of' or 'words'");
    struct sd_numbers numbers = {0};
    struct sd_words words = {0};
    struct sd_text text = {0};
    enum sd_status status = SD_OK;
    if (words_text) {
        status = sd_substitute(words_text, &loader->variables, &text, err);
        if (status == SD_OK)
            status = sd_typed_list(sd_text_string(&text), loader->reader.arena, &words, err);
    } else if (strcmp(numbers_text, "actions") == 0) {
        SD_EACH(action, *loader->actions)
            SD_PUSH(words, sd_quoted(loader->reader.arena, *action));
    } else if (strcmp(numbers_text, "variants") == 0) {
        SD_EACH(variant, *loader->variants)
            SD_PUSH(words, *variant);
    } else {
        status = sd_evaluate_list(numbers_text, &loader->variables, &numbers, err);
    }
    SD_EACH(number, numbers)
        SD_PUSH(*values, (struct sd_suite_variable){.name = name, .number = *number});
    SD_EACH(word, words)
        SD_PUSH(*values, (struct sd_suite_variable){.name = name, .word = *word});
    free(numbers.items);
    free(words.items);
    free(text.items);
    return status;
}

static enum sd_status read_each(struct loader *loader, const xmlNode *node, visitor *visit,
                                struct sd_error *err)
{
    struct sd_suite_variables values = {0};
    enum sd_status status =
        sd_xml_locate(loader->xml, node, list_values(loader, node, &values, err), err);
    for (size_t i = 0; status == SD_OK && i < values.count; i++) {
        SD_PUSH(loader->variables, values.items[i]);
        status = read_children(loader, node, visit, err);
        loader->variables.count--;
    }
    free(values.items);
    return status;
}

static enum sd_status read_use(struct loader *loader, const xmlNode *node, visitor *visit,
                               struct sd_error *err)
{
    const char *name = attribute(loader, node, "name");
    const xmlNode *definition = sd_xml_child(loader->xml->root, "define");
    while (definition && !sd_xml_has(definition, "name", name))
        definition = sd_xml_next(definition);
    if (!definition)
        return refuse(loader, node,
                      sd_arena_format(loader->reader.arena,
                                      "this file has no <define> of the name '%.80s'", name),
                      err);
    if (loader->use_depth++ == USE_DEPTH_LIMIT)
        return refuse(loader, node, "definitions use each other too deeply, or in a circle", err);
    SD_TRY(read_children(loader, definition, visit, err));
    loader->use_depth--;
    return SD_OK;
}

static enum sd_status read_child(struct loader *loader, const xmlNode *node, visitor *visit,
                                 struct sd_error *err)
{
    if (node->type != XML_ELEMENT_NODE)
        return visit(loader, node, err);
    uint64_t holds;
    SD_TRY(grow(loader, node, ELEMENT_COST, err));
    SD_TRY(evaluate(loader, node, "if", true, &holds, err));
    if (!holds) {
        const char *need = attribute(loader, node, "needs");
        if (need && loader->suite->parts.count > 0)
            SD_PUSH(SD_LAST(loader->suite->parts).lacking,
                    sd_printable(loader->reader.arena, need));
        return SD_OK;
    }
    if (sd_xml_is(node, "each"))
        return read_each(loader, node, visit, err);
    if (sd_xml_is(node, "use"))
        return read_use(loader, node, visit, err);
    if (!sd_xml_is(node, "let"))
        return visit(loader, node, err);
    struct sd_suite_variable variable = {.name = attribute(loader, node, "name")};
    SD_TRY(evaluate(loader, node, "value", 0, &variable.number, err));
    SD_PUSH(loader->variables, variable);
    return SD_OK;
}

static bool is_text(const xmlNode *node)
{
    return node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE;
}

/* Blanks and comments may stand anywhere. */
static enum sd_status refuse_misplaced(const struct loader *loader, const xmlNode *node,
                                       const char *parent, struct sd_error *err)
{
    struct sd_arena *arena = loader->reader.arena;
    if (node->type == XML_ELEMENT_NODE)
        return refuse(loader, node,
                      sd_arena_format(arena, "<%s> cannot stand in <%s>", node->name, parent), err);
    if (!is_text(node) || xmlIsBlankNode(node))
        return SD_OK;
    return refuse(loader, node->parent,
                  sd_arena_format(arena, "text in a <%s> must stand in <calls>", parent), err);
}

/* ---- From the calls up to the suite ---- */

/* An element ends a call. Calls that are put together from several texts all get the line of their
 * <calls>, unless a comment needs the end of its line. */
static void add_lines(struct sd_text *text, const xmlNode *node, const char *lines)
{
    bool is_whole = !node->prev && !node->next && sd_xml_is(node->parent, "calls");
    const char *end = is_whole || strchr(lines, '#') ? "\n" : " ; ";
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        sd_text_bytes(text, lines, length);
        sd_text_bytes(text, end, strlen(end));
        lines += length + (lines[length] == '\n');
    }
}

static enum sd_status in_calls(struct loader *loader, const xmlNode *node, struct sd_error *err)
{
    if (!is_text(node))
        return refuse_misplaced(loader, node, "calls", err);
    struct sd_text lines = {0};
    enum sd_status status =
        sd_substitute((const char *)node->content, &loader->variables, &lines, err);
    add_lines(&loader->text, node, sd_text_string(&lines));
    free(lines.items);
    SD_TRY(sd_xml_locate(loader->xml, node->parent, status, err));
    return grow(loader, node->parent, lines.count, err);
}

static enum sd_status in_stage(struct loader *loader, const xmlNode *node, struct sd_error *err)
{
    struct sd_operations *list = &loader->read.operations;
    size_t first = list->count;
    if (sd_xml_is(node, "calls")) {
        loader->text.count = 0;
        sd_text_add(&loader->text, " ");
        SD_TRY(read_children(loader, node, in_calls, err));
        SD_TRY(sd_bounds_read_calls(&loader->reader, loader->xml, node, loader->text.items, list,
                                    err));
    } else if (sd_xml_is(node, "include") || sd_xml_is(node, "ace") || sd_xml_is(node, "sizes") ||
               sd_xml_is(node, "persist")) {
        SD_TRY(sd_bounds_read_element(&loader->reader, loader->xml, node, err));
    } else {
        return refuse_misplaced(loader, node, "stage", err);
    }
    loader->element_count++;
    for (size_t i = first; i < list->count; i++)
        list->items[i].element = loader->element_count;
    return SD_OK;
}

/* Why the stage's calls cannot stand in it, or NULL. */
static const char *find_misfit(const struct sd_stage *stage)
{
    SD_EACH(operation, stage->operations) {
        for (size_t i = 0; i < operation->call_count; i++) {
            const struct sd_call *call = &operation->calls[i];
            if (call->op == SD_THREAD)
                return "a suite runs on one thread";
            if (stage->is_setup && call->op == SD_CRASH && !(call->flags & SD_PINNED))
                return "set-up calls are not crashed everywhere; name one state, as in `crash 12 0-3`";
        }
    }
    return NULL;
}

static enum sd_status add_stage(struct loader *loader, const xmlNode *node, struct sd_stage stage,
                                struct sd_operations *operations, struct sd_error *err)
{
    struct sd_suite_search *search = &SD_LAST(SD_LAST(loader->suite->parts).searches);
    bool follows_crashes = search->stages.count > 0 && !SD_LAST(search->stages).is_setup;
    stage.operations = *operations;
    *operations = (struct sd_operations){0};
    SD_PUSH(search->stages, stage);
    if (stage.is_setup && follows_crashes)
        return refuse(loader, node, "a set-up, or a <start>, must come before the other stages",
                      err);
    const char *misfit = find_misfit(&stage);
    return misfit ? refuse(loader, node, misfit, err) : SD_OK;
}

static enum sd_status in_search(struct loader *loader, const xmlNode *node, struct sd_error *err)
{
    if (!sd_xml_is(node, "stage") && !sd_xml_is(node, "setup"))
        return refuse_misplaced(loader, node, "search", err);
    struct sd_stage stage = {.is_setup = sd_xml_is(node, "setup"),
                             .seq = SD_MAX(sd_xml_number(node, "seq"), 1U),
                             .sample = sd_xml_number(node, "sample")};
    loader->reader.settings = sd_default_ace_settings();
    if (sd_xml_has(node, "optional", "yes"))
        SD_PUSH(loader->read.operations, (struct sd_operation){.kind = SD_LITERAL_CALLS});
    SD_TRY(read_children(loader, node, in_stage, err));
    if (loader->read.starts.count > 0)
        SD_TRY(add_stage(loader, node, (struct sd_stage){.is_setup = true, .seq = 1},
                         &loader->read.starts, err));
    return add_stage(loader, node, stage, &loader->read.operations, err);
}

static enum sd_status in_part(struct loader *loader, const xmlNode *node, struct sd_error *err)
{
    struct sd_part *part = &SD_LAST(loader->suite->parts);
    if (sd_xml_is(node, "summary")) {
        part->summary = sd_xml_text(loader->xml, node);
        return SD_OK;
    }
    if (!sd_xml_is(node, "search"))
        return refuse_misplaced(loader, node, "part", err);
    if (part->searches.count == SEARCH_LIMIT)
        return sd_xml_locate(
            loader->xml, node,
            sd_fail(err, SD_EINPUT, "a part is limited to %d searches", SEARCH_LIMIT), err);
    SD_PUSH(part->searches, (struct sd_suite_search){0});
    loader->reader.seen.calls.count = 0;
    SD_TRY(read_children(loader, node, in_search, err));
    if (SD_LAST(part->searches).stages.count == 0)
        return refuse(loader, node, "the search has no <stage>", err);
    return SD_OK;
}

/* An attribute that may hold variables. NULL if it is absent. */
static enum sd_status read_word(struct loader *loader, const xmlNode *node, const char *name,
                                const char **word, struct sd_error *err)
{
    if (!(*word = attribute(loader, node, name)))
        return SD_OK;
    struct sd_text text = {0};
    enum sd_status status = sd_substitute(*word, &loader->variables, &text, err);
    *word = sd_text_finish(&text, loader->reader.arena);
    return sd_xml_locate(loader->xml, node, status, err);
}

/* The first variant is the default, for which it gives NULL. */
static enum sd_status read_variant(struct loader *loader, const xmlNode *node, const char **variant,
                                   struct sd_error *err)
{
    const struct sd_words *all = loader->variants;
    size_t index = 0;
    SD_TRY(read_word(loader, node, "variant", variant, err));
    if (*variant)
        SD_TRY(sd_xml_locate(
            loader->xml, node,
            sd_match_word(*variant, "variant", all->items, all->count, &index, err), err));
    *variant = index > 0 ? all->items[index] : NULL;
    return SD_OK;
}

static enum sd_status read_part(struct loader *loader, const xmlNode *node, struct sd_error *err)
{
    const char *name;
    const char *variant;
    SD_TRY(read_word(loader, node, "name", &name, err));
    SD_TRY(read_variant(loader, node, &variant, err));
    if (!sd_is_plain_name(name))
        return refuse(loader, node, "a part's name is 1 to 64 letters, digits, - and _", err);
    if (loader->suite->parts.count == SD_PART_LIMIT)
        return sd_xml_locate(
            loader->xml, node,
            sd_fail(err, SD_EINPUT, "a suite is limited to %d parts", SD_PART_LIMIT), err);
    SD_EACH(part, loader->suite->parts) {
        if (strcmp(part->name, name) == 0)
            return refuse(loader, node,
                          sd_arena_format(loader->reader.arena, "two parts are named %s", name),
                          err);
    }
    SD_PUSH(loader->suite->parts,
            (struct sd_part){.name = name,
                             .summary = "",
                             .variant = variant,
                             .share = SD_MAX(sd_xml_number(node, "share"), 1U),
                             .crashes = SD_MAX(sd_xml_number(node, "crashes"), 1U),
                             .budget = sd_xml_number(node, "budget"),
                             .has_background = sd_xml_has(node, "background", "yes")});
    return read_children(loader, node, in_part, err);
}

static void free_part(struct sd_part *part)
{
    SD_EACH(search, part->searches)
        sd_suite_search_free(search);
    free(part->searches.items);
    free(part->lacking.items);
}

/* Marks the parts from `first` on that the list names. */
static enum sd_status find_parts(struct loader *loader, const char *list, size_t first,
                                 bool *is_named, struct sd_error *err)
{
    size_t count = loader->suite->parts.count - first;
    const char **names = SD_NEW(loader->reader.arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        names[i] = loader->suite->parts.items[first + i].name;
    struct sd_words words = {0};
    enum sd_status status = sd_typed_list(list, loader->reader.arena, &words, err);
    for (size_t i = 0; status == SD_OK && i < words.count; i++) {
        size_t index;
        status = sd_match_word(words.items[i], "part", names, count, &index, err);
        if (status == SD_OK)
            is_named[index] = true;
    }
    free(words.items);
    return status;
}

/* The <include> has added the parts from `first` on. */
static enum sd_status choose_parts(struct loader *loader, const xmlNode *node, size_t first,
                                   struct sd_error *err)
{
    struct sd_suite *suite = loader->suite;
    const char *only = attribute(loader, node, "only");
    const char *except = attribute(loader, node, "except");
    if (!only && !except)
        return SD_OK;
    if (only && except)
        return sd_fail(err, SD_EINPUT, "<include> takes either 'only' or 'except'");
    size_t end = suite->parts.count;
    bool *is_named = SD_NEW(loader->reader.arena, bool, end - first);
    SD_TRY(find_parts(loader, only ? only : except, first, is_named, err));
    suite->parts.count = first;
    for (size_t i = first; i < end; i++) {
        if (is_named[i - first] == (only != NULL))
            suite->parts.items[suite->parts.count++] = suite->parts.items[i];
        else
            free_part(&suite->parts.items[i]);
    }
    if (suite->parts.count == first)
        return sd_fail(err, SD_EINPUT, "this leaves no part of the included suite");
    return SD_OK;
}

static enum sd_status load(struct loader *loader, const char *path, struct sd_error *err);

static enum sd_status in_suite(struct loader *loader, const xmlNode *node, struct sd_error *err)
{
    if (sd_xml_is(node, "part"))
        return read_part(loader, node, err);
    if (node->type != XML_ELEMENT_NODE || sd_xml_is(node, "summary") || sd_xml_is(node, "define"))
        return SD_OK;
    if (!sd_xml_is(node, "include"))
        return refuse(loader, node, "in a suite, operations stand in a <stage> of a <part>", err);
    const char *path;
    SD_TRY(sd_bounds_find_included(&loader->reader, loader->xml, node, &path, err));
    size_t first = loader->suite->parts.count;
    loader->reader.depth++;
    SD_TRY(load(loader, path, err));
    loader->reader.depth--;
    return sd_xml_locate(loader->xml, node, choose_parts(loader, node, first, err), err);
}

static enum sd_status load(struct loader *loader, const char *path, struct sd_error *err)
{
    const struct sd_xml *outer = loader->xml;
    struct sd_xml xml;
    loader->xml = &xml;
    enum sd_status status = sd_bounds_open(&loader->reader, path, &xml, err);
    if (status == SD_OK && !sd_bounds_are_suite(xml.root))
        status = refuse(loader, xml.root, "this is no suite, so include it in a <stage>", err);
    if (status == SD_OK)
        status = read_children(loader, xml.root, in_suite, err);
    sd_xml_close(&xml);
    loader->xml = outer;
    return status;
}

enum sd_status sd_suite_load(const char *path, const char *folder,
                             const struct sd_suite_facts *facts, struct sd_arena *arena,
                             struct sd_suite *suite, struct sd_error *err)
{
    *suite = (struct sd_suite){0};
    struct loader loader = {
        .reader = {.folder = folder, .arena = arena, .bounds = &loader.read, .is_in_suite = true},
        .actions = &facts->actions,
        .variants = &facts->variants,
        .suite = suite};
    SD_EACH(variable, facts->variables)
        SD_PUSH(loader.variables, *variable);
    enum sd_status status = load(&loader, path, err);
    sd_bounds_free(&loader.read);
    free(loader.reader.seen.calls.items);
    free(loader.variables.items);
    free(loader.text.items);
    return status;
}

void sd_suite_search_free(struct sd_suite_search *search)
{
    SD_EACH(stage, search->stages)
        free(stage->operations.items);
    free(search->stages.items);
}

void sd_suite_free(struct sd_suite *suite)
{
    SD_EACH(part, suite->parts)
        free_part(part);
    free(suite->parts.items);
}
