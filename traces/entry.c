#include "traces/entry.h"

#include "models/formats/markup.h"
#include "oracle/parts.h"
#include "traces/device_rules.h"
#include "traces/place.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

/* The element that holds a suspect's lines. Those of SD_NO_FATE are the entry's own. */
static const char *const suspect_names[SD_FATE_COUNT] = {
    [SD_LOST] = "lost", [SD_PERSISTED] = "early"};

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool lists(const struct sd_xml *xml, const xmlNode *entry, const char *attribute,
                  const char *word)
{
    for (char *rest = sd_xml_string(xml, entry, attribute); rest;) {
        if (strcasecmp(strsep(&rest, " ,"), word) == 0)
            return true;
    }
    return false;
}

static void add_word(const struct sd_xml *xml, xmlNode *entry, const char *attribute,
                     const char *word)
{
    const char *known = sd_xml_string(xml, entry, attribute);
    if (!lists(xml, entry, attribute, word))
        xmlSetProp(
            entry, (const xmlChar *)attribute,
            (const xmlChar *)(known ? sd_arena_format(xml->arena, "%s %s", known, word) : word));
}

bool sd_entry_names_rule(const xmlNode *entry)
{
    return xmlHasProp(entry, (const xmlChar *)"rule") != NULL;
}

bool sd_entry_is_exact(const xmlNode *entry)
{
    return xmlHasProp(entry, (const xmlChar *)"runs") || sd_entry_names_rule(entry);
}

bool sd_entry_has_run(const struct sd_xml *xml, const xmlNode *entry, const char *run)
{
    return lists(xml, entry, "runs", run);
}

void sd_entry_add_run(const struct sd_xml *xml, xmlNode *entry, const char *run)
{
    add_word(xml, entry, "runs", run);
}

bool sd_entry_drop_run(const struct sd_xml *xml, xmlNode *entry, const char *run)
{
    char *rest = sd_xml_string(xml, entry, "runs");
    xmlUnsetProp(entry, (const xmlChar *)"runs");
    while (rest) {
        const char *other = strsep(&rest, " ,");
        if (*other && strcasecmp(other, run) != 0)
            add_word(xml, entry, "runs", other);
    }
    return sd_entry_is_exact(entry);
}

/* Where the source cannot be read, only the line's number is known. A text that the file has held
 * only once, then and now, may move anywhere in it. */
static bool is_source(const struct sd_xml *xml, const xmlNode *node,
                      const struct sd_location *source)
{
    const char *code = sd_xml_string(xml, node, "code");
    const char *function = sd_xml_string(xml, node, "function");
    uint64_t occurrence = sd_xml_number(node, "occurrence");
    if (!sd_xml_has(node, "file", file_name(source->path)))
        return false;
    if (!code || !*source->code)
        return sd_xml_number(node, "line") == source->line;
    if (!sd_same_but_for_blanks(code, source->code))
        return false;
    if (!function && !occurrence)
        return true;
    struct sd_line_place place = sd_place_of(source, xml->arena);
    return (place.is_unique && !occurrence) ||
           (strcmp(place.function, function ? function : "") == 0 &&
            place.occurrence == SD_MAX(occurrence, 1));
}

static const xmlNode *find_source(const struct sd_xml *xml, const xmlNode *entry,
                                  const struct sd_location *source)
{
    const xmlNode *node = sd_xml_child(entry, "source");
    while (node && !is_source(xml, node, source))
        node = sd_xml_next(node);
    return node;
}

bool sd_entry_has_line(const struct sd_xml *xml, const xmlNode *entry,
                       const struct sd_location *line)
{
    return find_source(xml, entry, line) != NULL;
}

static bool is_suspect(const struct sd_xml *xml, const xmlNode *node,
                       const struct sd_suspect *suspect)
{
    const xmlNode *line = sd_xml_child(node, "source");
    bool same = line != NULL;
    for (size_t i = 0; same && line && i < suspect->count; i++, line = sd_xml_next(line))
        same = is_source(xml, line, &suspect->items[i]);
    return same;
}

static bool has_suspect(const struct sd_xml *xml, const xmlNode *entry,
                        const struct sd_suspect *suspect)
{
    if (suspect->fate == SD_NO_FATE)
        return find_source(xml, entry, suspect->items) != NULL;
    const xmlNode *node = sd_xml_child(entry, suspect_names[suspect->fate]);
    while (node && !is_suspect(xml, node, suspect))
        node = sd_xml_next(node);
    return node != NULL;
}

static bool has_same_sources(const struct sd_xml *xml, const xmlNode *entry,
                             const struct sd_finding *finding)
{
    size_t count = 0;
    for (const xmlNode *node = sd_xml_child(entry, "source"); node; node = sd_xml_next(node))
        count++;
    bool same = count == finding->sources.count;
    SD_EACH(source, finding->sources)
        same = same && find_source(xml, entry, source);
    return same;
}

/* By its own line, whoever calls that. */
static bool has_line_of(const struct sd_xml *xml, const xmlNode *entry, struct sd_suspect suspect)
{
    suspect.count = 1;
    return has_suspect(xml, entry, &suspect);
}

/* With all the callers that the suspect has. */
static bool lists_in_full(const struct sd_xml *xml, const xmlNode *entry,
                          const struct sd_suspect *suspect)
{
    for (const xmlNode *node = sd_xml_child(entry, "lost"); node; node = sd_xml_next(node)) {
        if (is_suspect(xml, node, suspect) && sd_xml_count(node, "source") >= suspect->count)
            return true;
    }
    return false;
}

static bool has_early_suspect(const struct sd_finding *finding)
{
    SD_EACH(suspect, finding->suspects) {
        if (suspect->fate == SD_PERSISTED)
            return true;
    }
    return false;
}

/* One of the finding's failures must be the entry's. The others have the same cause, so they may
 * reach the entry's lines by other callers. But all writes to a disk may come from one line. */
static enum sd_fit fit_of_lines(const struct sd_xml *xml, const xmlNode *entry,
                                const struct sd_finding *finding)
{
    enum sd_fate first = finding->suspects.count ? finding->suspects.items[0].fate : SD_NO_FATE;
    if (!sd_entry_is_exact(entry) || finding->suspects.count == 0)
        return has_same_sources(xml, entry, finding) ? SD_ACCEPTS : SD_UNRELATED;
    if (first == SD_NO_FATE && (sd_xml_child(entry, "lost") || sd_xml_child(entry, "early")))
        return SD_UNRELATED;
    bool needs_callers = finding->settings->terms->has_driver && first == SD_LOST;
    /* An entry lists fewer for a store that matters only beside an early one. */
    bool needs_all_callers = sd_xml_child(entry, "early") && !has_early_suspect(finding);
    bool has_all = true;
    bool shares_failure = false;
    SD_EACH(suspect, finding->suspects) {
        bool is_listed = has_suspect(xml, entry, suspect);
        bool is_lost = suspect->fate == SD_LOST;
        bool is_other = is_lost && needs_all_callers && !lists_in_full(xml, entry, suspect);
        shares_failure = shares_failure || (is_listed && suspect->fate == first && !is_other);
        has_all = has_all &&
                  (is_listed || (!(needs_callers && is_lost) && has_line_of(xml, entry, *suspect)));
    }
    if (!shares_failure)
        return SD_UNRELATED;
    return has_all ? SD_ACCEPTS : SD_RELATED;
}

static bool is_in_place(const xmlNode *entry, const struct sd_finding *finding)
{
    SD_EACH(source, finding->sources) {
        const xmlNode *node = sd_xml_child(entry, "source");
        while (node && sd_xml_number(node, "line") != source->line)
            node = sd_xml_next(node);
        if (!node)
            return false;
    }
    return true;
}

static bool has_sign(const struct sd_xml *xml, const xmlNode *entry, const struct sd_sign *sign)
{
    return lists(xml, entry, "signs", sign->name) ||
           lists(xml, entry, "signs", sd_arena_format(xml->arena, "%" PRIx32, sign->shape));
}

const struct sd_sign *sd_entry_new_sign(const struct sd_xml *xml, const xmlNode *entry,
                                        const struct sd_finding *finding)
{
    if (!xmlHasProp(entry, (const xmlChar *)"signs"))
        return NULL;
    SD_EACH(sign, finding->signs) {
        if (!has_sign(xml, entry, sign))
            return sign;
    }
    return NULL;
}

static const char *name_past(const struct sd_finding *finding)
{
    return finding->clues.follows_crash ? "yes" : "no";
}

/* An entry that does not say accepts either. */
static bool has_past(const struct sd_xml *xml, const xmlNode *entry,
                     const struct sd_finding *finding)
{
    return !sd_is_known_by_its_past(finding) ||
           !xmlHasProp(entry, (const xmlChar *)"earlier-crash") ||
           lists(xml, entry, "earlier-crash", name_past(finding));
}

/* NEED1. An entry that lists none accepts any. */
static bool is_within(const struct sd_xml *xml, const xmlNode *entry, const char *attribute,
                      const struct sd_words *needs)
{
    for (char *rest = sd_xml_string(xml, entry, attribute); rest;) {
        const char *need = strsep(&rest, " ,");
        bool has_it = !*need;
        SD_EACH(own, *needs)
            has_it = has_it || strcasecmp(*own, need) == 0;
        if (!has_it)
            return false;
    }
    return true;
}

/* A text option counts by each of its words: "mount=ro,sync" is "mount=ro" and "mount=sync". */
static bool lists_option(const struct sd_xml *xml, const xmlNode *entry,
                         const struct sd_settings *settings)
{
    SD_EACH(option, settings->options) {
        char *rest = sd_arena_string(xml->arena, *option);
        const char *name = strsep(&rest, "=");
        while (rest) {
            if (lists(xml, entry, "options",
                      sd_arena_format(xml->arena, "%s=%s", name, strsep(&rest, " ,"))))
                return true;
        }
    }
    return false;
}

/* To accept what follows an error is to accept nothing else, and the reverse. */
static bool has_errors(const struct sd_xml *xml, const xmlNode *entry,
                       const struct sd_finding *finding)
{
    SD_EACH(kind, finding->clues.errors) {
        if (!lists(xml, entry, "errors", *kind))
            return false;
    }
    return is_within(xml, entry, "errors", &finding->clues.errors);
}

bool sd_entry_is_for(const struct sd_xml *xml, const xmlNode *entry,
                     const struct sd_settings *settings)
{
    if (xmlHasProp(entry, (const xmlChar *)"options") && !lists_option(xml, entry, settings))
        return false;
    return !xmlHasProp(entry, (const xmlChar *)"ports") ||
           lists(xml, entry, "ports", settings->port_name);
}

static bool breaks_rule(const struct sd_xml *xml, const xmlNode *entry,
                        const struct sd_finding *finding)
{
    const char *rule = sd_device_rule_name(finding, xml->arena);
    return rule && lists(xml, entry, "rule", rule);
}

enum sd_fit sd_entry_fit(const struct sd_xml *xml, const xmlNode *entry,
                         const struct sd_finding *finding)
{
    if (!lists(xml, entry, "kind", sd_kind_names[finding->kind]) &&
        !lists(xml, entry, "kind", sd_kind_names[sd_wider_kind(finding->kind)]))
        return SD_UNRELATED;
    if (sd_entry_names_rule(entry)) {
        bool fits =
            breaks_rule(xml, entry, finding) && sd_entry_is_for(xml, entry, finding->settings);
        return fits ? SD_ACCEPTS_IN_PLACE : SD_UNRELATED;
    }
    if (!has_past(xml, entry, finding) || !is_within(xml, entry, "needs", &finding->clues.needs) ||
        !has_errors(xml, entry, finding) || !sd_entry_is_for(xml, entry, finding->settings))
        return SD_UNRELATED;
    /* One store may both lack a flush and be wrong in a way that no flush mends. */
    if (finding->clues.cure.is_impossible && sd_xml_has(entry, "logic-bug", "no"))
        return SD_UNRELATED;
    enum sd_fit fit = fit_of_lines(xml, entry, finding);
    if (fit != SD_ACCEPTS)
        return fit;
    /* A helper's line can be the culprit of two bugs, which only their calls tell apart. */
    SD_EACH(call, finding->calls) {
        if (!lists(xml, entry, "calls", *call))
            return finding->sources.count > 0 ? SD_RELATED : SD_UNRELATED;
    }
    if (sd_entry_new_sign(xml, entry, finding))
        return SD_RELATED;
    return is_in_place(entry, finding) ? SD_ACCEPTS_IN_PLACE : SD_ACCEPTS;
}

static void add_source(xmlNode *parent, const struct sd_location *source, struct sd_arena *arena)
{
    struct sd_line_place place = sd_place_of(source, arena);
    xmlNode *node = sd_element(parent, "source", NULL);
    sd_attribute(node, "file", file_name(source->path));
    sd_attribute(node, "function", place.function);
    sd_attribute(node, "code", source->code);
    if (!place.is_unique)
        sd_number_attribute(node, "occurrence", place.occurrence);
    sd_number_attribute(node, "line", source->line);
}

void sd_entry_widen(const struct sd_xml *xml, xmlNode *entry, const struct sd_finding *finding)
{
    if (sd_entry_names_rule(entry))
        return;
    if (!sd_entry_is_exact(entry)) {
        for (xmlNode *node; (node = sd_xml_child(entry, "source"));) {
            xmlUnlinkNode(node);
            xmlFreeNode(node);
        }
        SD_EACH(source, finding->sources)
            add_source(entry, source, xml->arena);
    }
    add_word(xml, entry, "kind", sd_kind_names[finding->kind]);
    SD_EACH(call, finding->calls)
        add_word(xml, entry, "calls", *call);
    SD_EACH(sign, finding->signs)
        add_word(xml, entry, "signs", sign->name);
    if (sd_is_known_by_its_past(finding))
        add_word(xml, entry, "earlier-crash", name_past(finding));
    SD_EACH(suspect, finding->suspects) {
        if (suspect->fate == SD_LOST ? lists_in_full(xml, entry, suspect)
                                     : has_suspect(xml, entry, suspect))
            continue;
        xmlNode *parent = suspect->fate == SD_NO_FATE
                              ? entry
                              : sd_element(entry, suspect_names[suspect->fate], NULL);
        SD_EACH(line, *suspect)
            add_source(parent, line, xml->arena);
    }
}
