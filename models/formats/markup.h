/* models/formats/markup.h: writing XML through libxml2, words that keep every byte in it, and
 * escaping text for hand-written markup. */
#ifndef SD_MODELS_FORMATS_MARKUP_H
#define SD_MODELS_FORMATS_MARKUP_H

#include "models/formats/xml.h"

/* All strings are printable UTF-8. Without a parent, the element is the root of a new document. */
xmlNode *sd_element(xmlNode *parent, const char *name, const char *text);

/* An attribute that is NULL or empty is left out. */
void sd_attribute(xmlNode *node, const char *name, const char *value);
void sd_number_attribute(xmlNode *node, const char *name, uint64_t value);

/* An element that holds any bytes, quoted. A word that is NULL is left out. */
void sd_word_element(xmlNode *parent, const char *name, const char *word, struct sd_arena *arena);

/* These read one such element, and all the parent's of one name. */
enum sd_status sd_xml_word(const struct sd_xml *xml, const xmlNode *node, const char **word,
                           struct sd_error *err);
enum sd_status sd_xml_words(const struct sd_xml *xml, const xmlNode *parent, const char *name,
                            struct sd_words *words, struct sd_error *err);

/* The number of children of that name. */
size_t sd_xml_count(const xmlNode *parent, const char *name);

/* Appends the document, and frees it. */
void sd_document_finish(xmlNode *root, struct sd_text *text);

/* For text and attribute values in XML and HTML. */
const char *sd_escaped(struct sd_arena *arena, const char *text);

#endif
