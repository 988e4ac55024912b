#include "traces/baseline.h"

#include "base/file.h"
#include "traces/markup.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

extern const char sd_baseline_schema[];

enum {
    BASELINE_VERSION = 1
};

enum sd_status sd_baseline_open(struct sd_baseline *baseline, const char *file, bool may_be_missing,
                                struct sd_arena *arena, struct sd_error *err)
{
    struct sd_xml *xml = &baseline->xml;
    *xml = (struct sd_xml){.file = file, .arena = arena};
    if (access(file, F_OK) != 0)
        return may_be_missing
                   ? SD_OK
                   : sd_fail(err, SD_EINPUT,
                             "%s does not exist; add --update-baseline to create it", file);
    SD_TRY(sd_xml_open(xml, file, sd_baseline_schema, SD_XML_LIMIT, arena, err));
    for (xmlNode *entry = sd_xml_child(xml->root, "accept"); entry; entry = sd_xml_next(entry)) {
        size_t kind;
        SD_TRY(sd_xml_locate(xml, entry,
                             sd_match_word(sd_xml_string(xml, entry, "kind"), "kind", sd_kind_names,
                                           SD_KIND_COUNT, &kind, err),
                             err));
    }
    return SD_OK;
}

void sd_baseline_close(struct sd_baseline *baseline)
{
    sd_xml_close(&baseline->xml);
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool same_but_for_blanks(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " \t");
        b += strspn(b, " \t");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

/* Where the source cannot be read, only the line's number is known. */
static bool is_source(const struct sd_xml *xml, const xmlNode *node,
                      const struct sd_location *source)
{
    const char *code = sd_xml_string(xml, node, "code");
    if (!sd_xml_has(node, "file", file_name(source->path)))
        return false;
    return code && *source->code ? same_but_for_blanks(code, source->code)
                                 : sd_xml_number(node, "line") == source->line;
}

static bool matches(const struct sd_xml *xml, const xmlNode *entry,
                    const struct sd_finding *finding)
{
    size_t count = 0;
    for (const xmlNode *node = sd_xml_child(entry, "source"); node; node = sd_xml_next(node))
        count++;
    if (strcasecmp(sd_xml_string(xml, entry, "kind"), sd_kind_names[finding->kind]) != 0 ||

        count != finding->sources.count)
        return false;
    SD_EACH(source, finding->sources) {
        const xmlNode *node = sd_xml_child(entry, "source");
        while (node && !is_source(xml, node, source))
            node = sd_xml_next(node);
        if (!node)
            return false;
    }
    return true;
}

/* A helper's line can be the culprit of two bugs, which only their calls tell apart. */
static bool lists_call(const struct sd_xml *xml, const xmlNode *entry, const char *call)
{
    for (char *rest = sd_xml_string(xml, entry, "calls"); rest;) {
        if (strcasecmp(strsep(&rest, " ,"), call) == 0)
            return true;
    }
    return false;
}

static bool lists_calls(const struct sd_xml *xml, const xmlNode *entry,
                        const struct sd_finding *finding)
{
    SD_EACH(call, finding->calls) {
        if (!lists_call(xml, entry, *call))
            return false;
    }
    return true;
}

/* The finding that the entry is about, or NULL. One whose calls it lists comes first. */
static struct sd_finding *subject_of(const struct sd_xml *xml, const xmlNode *entry,
                                     const struct sd_report *report)
{
    struct sd_finding *subject = NULL;
    SD_EACH(finding, report->findings) {
        if (finding->accepted || !matches(xml, entry, finding))
            continue;
        if (lists_calls(xml, entry, finding))
            return finding;
        subject = subject || finding->sources.count == 0 ? subject : finding;
    }
    return subject;
}

/* Makes the entry accept its finding. False if it has none. */
static bool widen(const struct sd_xml *xml, xmlNode *entry, const struct sd_report *report)
{
    struct sd_finding *finding = subject_of(xml, entry, report);
    if (!finding)
        return false;
    SD_EACH(call, finding->calls) {
        if (!lists_call(xml, entry, *call))
            xmlSetProp(entry, (const xmlChar *)"calls",
                       (const xmlChar *)sd_arena_format(xml->arena, "%s %s",
                                                        sd_xml_string(xml, entry, "calls"), *call));
    }
    finding->accepted = true;
    return true;
}

void sd_baseline_apply(const struct sd_baseline *baseline, struct sd_report *report)
{
    const struct sd_xml *xml = &baseline->xml;
    for (xmlNode *entry = sd_xml_child(xml->root, "accept"); entry; entry = sd_xml_next(entry)) {
        struct sd_finding *finding = subject_of(xml, entry, report);
        if (finding)
            finding->accepted = lists_calls(xml, entry, finding);
        if (finding || report->unfinished)
            continue;
        const char *summary = sd_xml_text(xml, sd_xml_child(entry, "summary"));
        const char *text = sd_arena_format(xml->arena, "%s:%ld: no finding matches: %s", xml->file,
                                           xmlGetLineNo(entry),
                                           summary ? summary : sd_xml_string(xml, entry, "kind"));
        SD_PUSH(report->stale, sd_printable(xml->arena, text));
    }
}

static void add_entry(xmlNode *root, const struct sd_finding *finding, struct sd_arena *arena)
{
    xmlNode *entry = sd_element(root, "accept", NULL);
    sd_attribute(entry, "kind", sd_kind_names[finding->kind]);
    sd_attribute(entry, "calls", sd_words_join(&finding->calls, " ", arena));
    sd_element(entry, "summary", finding->summary);
    SD_EACH(source, finding->sources) {
        xmlNode *node = sd_element(entry, "source", NULL);
        sd_attribute(node, "file", file_name(source->path));
        sd_attribute(node, "code", source->code);
        sd_number_attribute(node, "line", source->line);
    }
}

/* Blanks between elements would stop libxml2 from indenting. */
static void copy_without_blanks(xmlNode *root, xmlNode *original)
{
    xmlNode *copy = xmlAddChild(root, xmlDocCopyNode(original, root->doc, 1));
    for (xmlNode *child = copy->children, *next; child; child = next) {
        next = child->next;
        if (xmlIsBlankNode(child)) {
            xmlUnlinkNode(child);
            xmlFreeNode(child);
        }
    }
}

enum sd_status sd_baseline_update(struct sd_baseline *baseline, struct sd_report *report,
                                  struct sd_error *err)
{
    const struct sd_xml *xml = &baseline->xml;
    xmlNode *root = sd_element(NULL, "baseline", NULL);
    sd_number_attribute(root, "version", BASELINE_VERSION);
    for (xmlNode *node = xml->root ? xml->document->children : NULL; node; node = node->next) {
        if (node->type == XML_COMMENT_NODE)
            xmlAddPrevSibling(root, xmlDocCopyNode(node, root->doc, 1));
    }
    for (xmlNode *node = xml->root ? xml->root->children : NULL; node; node = node->next) {
        if (node->type == XML_COMMENT_NODE ||
            (sd_xml_is(node, "accept") && (widen(xml, node, report) || report->unfinished)))
            copy_without_blanks(root, node);
    }
    SD_EACH(finding, report->findings) {
        if (!finding->accepted)
            add_entry(root, finding, xml->arena);
        finding->accepted = true;
    }
    struct sd_text text = {0};
    sd_document_finish(root, &text);
    enum sd_status status = sd_write_file(xml->file, text.items, text.count, err);
    free(text.items);
    return status;
}
