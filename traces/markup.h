/* traces/markup.h: writing XML through libxml2, and escaping text for hand-written markup. */
#ifndef SD_TRACES_MARKUP_H
#define SD_TRACES_MARKUP_H

#include "base/text.h"

#include <libxml/tree.h>

/* All strings are printable UTF-8. Without a parent, the element is the root of a new document. */
xmlNode *sd_element(xmlNode *parent, const char *name, const char *text);

/* An attribute that is NULL or empty is left out. */
void sd_attribute(xmlNode *node, const char *name, const char *value);
void sd_number_attribute(xmlNode *node, const char *name, uint64_t value);

/* Appends the document, and frees it. */
void sd_document_finish(xmlNode *root, struct sd_text *text);

/* For text and attribute values in XML and HTML. */
const char *sd_escaped(struct sd_arena *arena, const char *text);

#endif
