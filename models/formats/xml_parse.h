/* models/formats/xml_parse.h: turns bytes into an XML tree, in time that is linear in their number.
 */
#ifndef SD_MODELS_FORMATS_XML_PARSE_H
#define SD_MODELS_FORMATS_XML_PARSE_H

#include "base/text.h"

#include <libxml/tree.h>
#include <libxml/xmlerror.h>

/* On success the document has a root, and the caller frees it. An error names `file` and a line. */
enum sd_status sd_xml_parse(const struct sd_text *text, const char *file, struct sd_arena *arena,
                            xmlDoc **document, struct sd_error *err);

struct sd_xml_error {
    struct sd_error *err;
    long line;
    bool seen;
};

#if LIBXML_VERSION >= 21200
typedef const xmlError sd_xml_reported;
#else
typedef xmlError sd_xml_reported;
#endif

/* A handler for libxml2, whose context is a struct sd_xml_error. */
void sd_xml_keep_first_error(void *context, sd_xml_reported *error);

#endif
