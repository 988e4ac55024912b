/* models/formats/xml.h: loads an XML file and validates it. No network, no DTD, no entities. */
#ifndef SD_MODELS_FORMATS_XML_H
#define SD_MODELS_FORMATS_XML_H

#include "base/text.h"

#include <libxml/tree.h>

enum {
    SD_XML_LIMIT = 4 << 20 /* Of a file that people write. Its tree takes some 30 times as much. */
};

struct sd_xml {
    const char *file;
    xmlDoc *document;
    xmlNode *root;
    size_t size;            /* In bytes. */
    struct sd_arena *arena; /* Receives every string that is read. */
};

/* `schema` is the text of an XSD. Element names, attribute names and enumerated values are
 * lower-cased first. Close the file whatever the result. */
enum sd_status sd_xml_open(struct sd_xml *xml, const char *file, const char *schema,
                           size_t size_limit, struct sd_arena *arena, struct sd_error *err);
void sd_xml_close(struct sd_xml *xml);

bool sd_xml_is(const xmlNode *node, const char *name);
xmlNode *sd_xml_child(const xmlNode *parent, const char *name); /* The first, or NULL. */
xmlNode *sd_xml_next(const xmlNode *node);                      /* The next of the same name. */

/* An absent attribute reads as NULL, 0 or false, and an absent element's text as NULL. */
char *sd_xml_string(const struct sd_xml *xml, const xmlNode *node, const char *attribute);
uint64_t sd_xml_number(const xmlNode *node, const char *attribute);
bool sd_xml_has(const xmlNode *node, const char *attribute, const char *value);
char *sd_xml_text(const struct sd_xml *xml, const xmlNode *node);

/* Puts the node's file and line before the message if `status` is an error, and returns it. */
enum sd_status sd_xml_locate(const struct sd_xml *xml, const xmlNode *node, enum sd_status status,
                             struct sd_error *err);

/* Turns NAME into FOLDER/NAME.xml. Anything with a slash or ending in .xml is a path already. */
enum sd_status sd_xml_find(const char *name, const char *what, const char *folder,
                           struct sd_arena *arena, const char **path, struct sd_error *err);

#endif
