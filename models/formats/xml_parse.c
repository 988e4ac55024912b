#include "models/formats/xml_parse.h"

#include "base/unicode.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>

#include <string.h>

enum {
    ATTRIBUTE_LIMIT = 100,
    NAMESPACE_LIMIT = 100
};

struct parse {
    struct sd_xml_error first;
    int namespaces; /* Declared so far. */
};

void sd_xml_keep_first_error(void *context, sd_xml_reported *error)
{
    struct sd_xml_error *first = context;
    if (first->seen || error->level < XML_ERR_ERROR)
        return;
    first->seen = true;
    first->line = error->line;
    if (sd_starts_with(error->message, "Excessive depth"))
        sd_error_set(first->err, "elements are nested too deep");
    else
        sd_error_set(first->err, "%.*s", (int)strcspn(error->message, "\n"), error->message);
}

/* libxml2 compares each attribute of an element with every other before it reports any. Returns the
 * line of an element that has too many, or 0. The NULs of UTF-16 do no harm here. */
static long find_crowded_element(const struct sd_text *text)
{
    long line = 1;
    bool is_in_tag = false;
    char quote = 0;
    size_t count = 0;
    SD_EACH(byte, *text) {
        line += *byte == '\n';
        if (*byte == '<') {
            is_in_tag = true;
            quote = 0;
            count = 0;
        } else if (quote) {
            quote = (char)(*byte == quote ? 0 : quote);
        } else if (*byte == '>' || *byte == '!') {
            is_in_tag = false;
        } else if (is_in_tag && (*byte == '"' || *byte == '\'')) {
            quote = *byte;
            if (++count > ATTRIBUTE_LIMIT)
                return line;
        }
    }
    return 0;
}

/* Keeps the message that has just been set. */
static void stop(xmlParserCtxt *parser)
{
    struct parse *parse = parser->_private;
    parse->first.line = xmlSAX2GetLineNumber(parser);
    parse->first.seen = true;
    parser->wellFormed = false;
    xmlStopParser(parser);
}

/* Stops before any declaration in it is read. */
static void refuse_doctype(void *context, const xmlChar *name, const xmlChar *public_id,
                           const xmlChar *system_id)
{
    (void)name, (void)public_id, (void)system_id;
    xmlParserCtxt *parser = context;
    struct parse *parse = parser->_private;
    sd_error_set(parse->first.err, "a DOCTYPE is not allowed");
    stop(parser);
}

/* libxml2 searches all the namespaces in scope for each element. */
static void start_element(void *context, const xmlChar *name, const xmlChar *prefix,
                          const xmlChar *uri, int namespace_count, const xmlChar **namespaces,
                          int attribute_count, int defaulted_count, const xmlChar **attributes)
{
    xmlParserCtxt *parser = context;
    struct parse *parse = parser->_private;
    parse->namespaces += namespace_count;
    if (parse->namespaces > NAMESPACE_LIMIT) {
        sd_error_set(parse->first.err, "a file is limited to %d namespace declarations",
                     NAMESPACE_LIMIT);
        stop(parser);
        return;
    }
    xmlSAX2StartElementNs(parser, name, prefix, uri, namespace_count, namespaces, attribute_count,
                          defaulted_count, attributes);
}

static void name_character_of_line(const char *text, long line, struct sd_arena *arena,
                                   struct sd_error *err)
{
    for (; line > 1 && strchr(text, '\n'); line--)
        text = strchr(text, '\n') + 1;
    sd_error_name_character(err, sd_arena_substring(arena, text, strcspn(text, "\n")), false);
}

/* Blanks before the first tag are an error in XML, if they are odd or the tag is the declaration.
 */
static const char *find_start(const char *text)
{
    const char *rest = sd_past_blank_lines(text);
    bool is_plain = (size_t)(rest - text) == strspn(text, " \t\r\n");
    return sd_starts_with(rest, is_plain ? "<?xml" : "<") ? rest : text;
}

/* So are odd ones after the last. */
static const char *find_end(const struct sd_text *text)
{
    const char *end = sd_text_string(text) + text->count;
    const char *last = memrchr(sd_text_string(text), '>', text->count);
    return last && sd_past_blank_lines(last + 1) == end ? last + 1 : end;
}

enum sd_status sd_xml_parse(const struct sd_text *text, const char *file, struct sd_arena *arena,
                            xmlDoc **document, struct sd_error *err)
{
    long crowded = find_crowded_element(text);
    if (crowded)
        return sd_fail(err, SD_EINPUT, "%s:%ld: an element is limited to %d attributes", file,
                       crowded, ATTRIBUTE_LIMIT);
    xmlParserCtxt *parser = xmlNewParserCtxt();
    if (!parser)
        return sd_fail(err, SD_ESYSTEM, "out of memory");
    const char *start = find_start(sd_text_string(text));
    size_t length = (size_t)(find_end(text) - start);
    struct parse parse = {.first = {.err = err, .line = 1}};
    sd_error_set(err, "the file is empty");
    parser->_private = &parse;
    parser->sax->internalSubset = refuse_doctype;
    parser->sax->startElementNs = start_element;
    xmlSetStructuredErrorFunc(&parse.first, sd_xml_keep_first_error);
    *document = xmlCtxtReadMemory(parser, start, (int)length, NULL, NULL,
                                  XML_PARSE_NONET | XML_PARSE_BIG_LINES);
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlFreeParserCtxt(parser);
    if (xmlDocGetRootElement(*document))
        return SD_OK;
    if (strlen(start) >= length)
        name_character_of_line(start, parse.first.line, arena, err);
    sd_error_locate(err, file, parse.first.line);
    return SD_EINPUT;
}
