#include "models/formats/markup.h"

#include "base/file.h"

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

void sd_word_element(xmlNode *parent, const char *name, const char *word, struct sd_arena *arena)
{
    if (word)
        sd_element(parent, name, sd_quoted(arena, word));
}

size_t sd_xml_count(const xmlNode *parent, const char *name)
{
    size_t count = 0;
    for (const xmlNode *node = sd_xml_child(parent, name); node; node = sd_xml_next(node))
        count++;
    return count;
}

enum sd_status sd_xml_word(const struct sd_xml *xml, const xmlNode *node, const char **word,
                           struct sd_error *err)
{
    struct sd_words words = {0};
    enum sd_status status = sd_split_words(sd_xml_text(xml, node), xml->arena, &words, err);
    if (status == SD_OK && words.count != 1)
        status = sd_fail(err, SD_EINPUT, "<%s> holds one word, quoted if need be",
                         (const char *)node->name);
    if (status == SD_OK)
        *word = words.items[0];
    free(words.items);
    return sd_xml_locate(xml, node, status, err);
}

enum sd_status sd_xml_words(const struct sd_xml *xml, const xmlNode *parent, const char *name,
                            struct sd_words *words, struct sd_error *err)
{
    words->items = SD_NEW(xml->arena, const char *, sd_xml_count(parent, name));
    for (const xmlNode *node = sd_xml_child(parent, name); node; node = sd_xml_next(node))
        SD_TRY(sd_xml_word(xml, node, &words->items[words->count++], err));
    return SD_OK;
}
