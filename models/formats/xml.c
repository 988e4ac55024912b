#include "models/formats/xml.h"

#include "base/file.h"
#include "base/unicode.h"
#include "models/formats/xml_parse.h"

#include <libxml/parser.h>
#include <libxml/xmlschemas.h>

#include <string.h>
#include <strings.h>
#include <unistd.h>

static const char *attribute_of(const xmlNode *node, const char *name)
{
    const xmlAttr *attribute = node ? xmlHasProp(node, (const xmlChar *)name) : NULL;
    if (!attribute)
        return NULL;
    return attribute->children ? (const char *)attribute->children->content : "";
}

/* Collects `attribute` of every schema element called `kind` at or below `node`. */
static void collect(xmlNode *node, const char *kind, const char *attribute, struct sd_words *words)
{
    if (sd_xml_is(node, kind) && attribute_of(node, attribute))
        SD_PUSH(*words, attribute_of(node, attribute));
    for (xmlNode *child = xmlFirstElementChild(node); child; child = xmlNextElementSibling(child))
        collect(child, kind, attribute, words);
}

static xmlNode *find_declaration(xmlNode *node, const char *kind, const char *name)
{
    if (sd_xml_is(node, kind) && sd_xml_has(node, "name", name))
        return node;
    xmlNode *found = NULL;
    for (node = xmlFirstElementChild(node); node && !found; node = xmlNextElementSibling(node))
        found = find_declaration(node, kind, name);
    return found;
}

/* The declaration's named type, or the declaration itself if its type is written inside it. */
static xmlNode *type_of(xmlNode *schema, xmlNode *declaration, const char *kind)
{
    const char *name = attribute_of(declaration, "type");
    if (!name || sd_starts_with(name, "xs:"))
        return declaration;
    for (xmlNode *type = sd_xml_child(schema, kind); type; type = sd_xml_next(type)) {
        if (sd_xml_has(type, "name", name)) /* Only a child of the schema can have a name. */
            return type;
    }
    return declaration;
}

/* Matches a word against those that the schema declares below `scope`, if it declares any. */
static enum sd_status match(xmlNode *scope, const char *kind, const char *what, const char **word,
                            struct sd_error *err)
{
    struct sd_words valid = {0};
    collect(scope, kind, strcmp(kind, "enumeration") == 0 ? "value" : "name", &valid);
    size_t index;
    enum sd_status status =
        valid.count ? sd_match_word(*word, what, valid.items, valid.count, &index, err) : SD_OK;
    if (valid.count && status == SD_OK)
        *word = valid.items[index];
    free(valid.items);
    return status;
}

static enum sd_status spell_attribute(xmlNode *schema, xmlNode *type, xmlNode *node,
                                      xmlAttr *attribute, struct sd_error *err)
{
    const char *name = (const char *)attribute->name;
    SD_TRY(match(type, "attribute", "attribute", &name, err));
    xmlNode *declaration = find_declaration(type, "attribute", name);
    if (!declaration)
        return SD_OK;
    xmlNodeSetName((xmlNode *)attribute, (const xmlChar *)name);
    const char *written = attribute_of(node, name);
    const char *value = written;
    char what[80];
    snprintf(what, sizeof what, "value of %s", name);
    SD_TRY(match(type_of(schema, declaration, "simpleType"), "enumeration", what, &value, err));
    if (value != written)
        xmlSetProp(node, (const xmlChar *)name, (const xmlChar *)value);
    return SD_OK;
}

/* Between elements, any space is a space. */
static enum sd_status drop_blanks(const struct sd_xml *xml, xmlNode *parent, struct sd_error *err)
{
    for (xmlNode *node = parent->children; node; node = node->next) {
        if (node->type != XML_TEXT_NODE || xmlIsBlankNode(node))
            continue;
        const char *text = sd_past_blank_lines((const char *)node->content);
        if (*text) {
            sd_error_set(err, "<%s> holds elements, and cannot hold the text '%.*s'", parent->name,
                         (int)SD_MIN(strcspn(text, "\n"), 80), text);
            return sd_xml_locate(xml, node->prev ? node->prev : parent, SD_EINPUT, err);
        }
        xmlNodeSetContent(node, (const xmlChar *)"");
    }
    return SD_OK;
}

/* Gives keywords the schema's spelling, so that a wrong one gets the nearest right one. */
static enum sd_status spell(const struct sd_xml *xml, xmlNode *schema, xmlNode *scope,
                            xmlNode *node, struct sd_error *err)
{
    const char *name = (const char *)node->name;
    SD_TRY(sd_xml_locate(xml, node, match(scope, "element", "element", &name, err), err));
    xmlNode *declaration = find_declaration(scope, "element", name);
    if (!declaration)
        return SD_OK;
    xmlNodeSetName(node, (const xmlChar *)name);
    xmlNode *type = type_of(schema, declaration, "complexType");
    for (xmlAttr *attribute = node->properties; attribute; attribute = attribute->next) {
        if (!attribute->ns)
            SD_TRY(
                sd_xml_locate(xml, node, spell_attribute(schema, type, node, attribute, err), err));
    }
    if (xmlFirstElementChild(node) && !sd_xml_has(type, "mixed", "true"))
        SD_TRY(drop_blanks(xml, node, err));
    for (xmlNode *child = xmlFirstElementChild(node); child; child = xmlNextElementSibling(child))
        SD_TRY(spell(xml, schema, type, child, err));
    return SD_OK;
}

static enum sd_status check_root(const struct sd_xml *xml, xmlNode *schema, struct sd_error *err)
{
    const char *expected = attribute_of(sd_xml_child(schema, "element"), "name");
    if (strcasecmp((const char *)xml->root->name, expected) != 0)
        return sd_fail(err, SD_EINPUT, "the root element is '%.80s'; expected '%s'",
                       (const char *)xml->root->name, expected);
    uint64_t newest = sd_xml_number(schema, "version");
    if (sd_xml_number(xml->root, "version") > newest)
        return sd_fail(err, SD_EINPUT,
                       "format version %.20s needs a newer Sundew; this one reads up to %d",
                       attribute_of(xml->root, "version"), (int)newest);
    return SD_OK;
}

static enum sd_status validate(const struct sd_xml *xml, xmlDoc *schema_document,
                               struct sd_error *err)
{
    xmlNode *schema_root = xmlDocGetRootElement(schema_document);
    SD_TRY(sd_xml_locate(xml, xml->root, check_root(xml, schema_root, err), err));
    SD_TRY(spell(xml, schema_root, schema_root, xml->root, err));

    struct sd_xml_error first = {.err = err};
    xmlSchemaParserCtxt *parser = xmlSchemaNewDocParserCtxt(schema_document);
    xmlSchema *schema = xmlSchemaParse(parser);
    xmlSchemaValidCtxt *validator = xmlSchemaNewValidCtxt(schema);
    xmlSchemaSetValidStructuredErrors(validator, sd_xml_keep_first_error, &first);
    sd_error_set(err, "not valid");
    bool valid = xmlSchemaValidateDoc(validator, xml->document) == 0;
    xmlSchemaFreeValidCtxt(validator);
    xmlSchemaFree(schema);
    xmlSchemaFreeParserCtxt(parser);
    if (valid)
        return SD_OK;
    sd_error_name_character(err, err->message, false);
    sd_error_locate(err, xml->file, first.line);
    return SD_EINPUT;
}

enum sd_status sd_xml_open(struct sd_xml *xml, const char *file, const char *schema,
                           size_t size_limit, struct sd_arena *arena, struct sd_error *err)
{
    *xml = (struct sd_xml){.file = file, .arena = arena};
    struct sd_text text = {0};
    enum sd_status status = sd_read_file_up_to(file, size_limit, &text, err);
    xml->size = text.count;
    if (status == SD_OK)
        status = sd_xml_parse(&text, file, arena, &xml->document, err);
    free(text.items);
    SD_TRY(status);
    xml->root = xmlDocGetRootElement(xml->document);
    xmlDoc *schema_document = xmlReadDoc((const xmlChar *)schema, NULL, NULL, XML_PARSE_NONET);
    status = validate(xml, schema_document, err);
    xmlFreeDoc(schema_document);
    return status;
}

void sd_xml_close(struct sd_xml *xml)
{
    xmlFreeDoc(xml->document);
    xml->document = NULL;
}

bool sd_xml_is(const xmlNode *node, const char *name)
{
    return node->type == XML_ELEMENT_NODE && strcmp((const char *)node->name, name) == 0;
}

static xmlNode *first_named(xmlNode *node, const char *name)
{
    while (node && !sd_xml_is(node, name))
        node = node->next;
    return node;
}

xmlNode *sd_xml_child(const xmlNode *parent, const char *name)
{
    return parent ? first_named(parent->children, name) : NULL;
}

xmlNode *sd_xml_next(const xmlNode *node)
{
    return first_named(node->next, (const char *)node->name);
}

char *sd_xml_string(const struct sd_xml *xml, const xmlNode *node, const char *attribute)
{
    return sd_arena_string(xml->arena, attribute_of(node, attribute));
}

uint64_t sd_xml_number(const xmlNode *node, const char *attribute)
{
    const char *text = attribute_of(node, attribute);
    return text ? strtoull(text, NULL, 10) : 0;
}

bool sd_xml_has(const xmlNode *node, const char *attribute, const char *value)
{
    const char *text = attribute_of(node, attribute);
    return text && strcmp(text, value) == 0;
}

char *sd_xml_text(const struct sd_xml *xml, const xmlNode *node)
{
    xmlChar *content = node ? xmlNodeGetContent(node) : NULL;
    char *text = sd_arena_string(xml->arena, (const char *)content);
    xmlFree(content);
    return text;
}

enum sd_status sd_xml_locate(const struct sd_xml *xml, const xmlNode *node, enum sd_status status,
                             struct sd_error *err)
{
    if (status == SD_OK)
        return SD_OK;
    sd_error_name_character(err, err->message, false);
    sd_error_locate(err, xml->file, xmlGetLineNo(node));
    return status;
}

enum sd_status sd_xml_find(const char *name, const char *what, const char *folder,
                           struct sd_arena *arena, const char **path, struct sd_error *err)
{
    *path = name;
    if (strchr(name, '/') || sd_ends_with(name, ".xml"))
        return SD_OK;
    struct sd_words names = {0};
    sd_list_folder(folder, ".xml", arena, &names);
    size_t index;
    enum sd_status status = sd_match_word(name, what, names.items, names.count, &index, err);
    if (status == SD_OK)
        *path = sd_arena_format(arena, "%s/%s.xml", folder, names.items[index]);
    free(names.items);
    return status == SD_OK || access(name, F_OK) == 0 ? SD_OK : status;
}
