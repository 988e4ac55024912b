#include "traces/markup.h"

#include <libxml/entities.h>

#include <inttypes.h>

xmlNode *sd_element(xmlNode *parent, const char *name, const char *text)
{
    if (parent)
        return xmlNewTextChild(parent, NULL, (const xmlChar *)name, (const xmlChar *)text);
    xmlNode *root = xmlNewNode(NULL, (const xmlChar *)name);
    xmlDocSetRootElement(xmlNewDoc((const xmlChar *)"1.0"), root);
    return root;
}

void sd_attribute(xmlNode *node, const char *name, const char *value)
{
    if (value && *value)
        xmlNewProp(node, (const xmlChar *)name, (const xmlChar *)value);
}

void sd_number_attribute(xmlNode *node, const char *name, uint64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    sd_attribute(node, name, digits);
}

void sd_document_finish(xmlNode *root, struct sd_text *text)
{
    xmlChar *bytes = NULL;
    int size = 0;
    xmlDocDumpFormatMemoryEnc(root->doc, &bytes, &size, "UTF-8", 1);
    sd_text_bytes(text, (const char *)bytes, (size_t)size);
    xmlFree(bytes);
    xmlFreeDoc(root->doc);
}

const char *sd_escaped(struct sd_arena *arena, const char *text)
{
    xmlChar *escaped = xmlEncodeSpecialChars(NULL, (const xmlChar *)text);
    const char *copy = sd_arena_string(arena, escaped ? (const char *)escaped : "");
    xmlFree(escaped);
    return copy;
}
