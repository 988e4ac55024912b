/* traces/entry.h: what one <accept> element of a baseline says of a finding.
 * Here and in baseline.c, that is one part of what the report calls so (oracle/parts.h).
 *
 * An *exact* entry, which has `runs`, lists each suspect of its finding with the function of each
 * line. One without, as people write them, lists only the lines that the report shows. */
#ifndef SD_TRACES_ENTRY_H
#define SD_TRACES_ENTRY_H

#include "models/formats/xml.h"
#include "oracle/finding.h"

enum sd_fit {
    SD_UNRELATED,
    SD_RELATED, /* It is about this bug, which now has more calls, culprits or signs. */
    SD_ACCEPTS,
    SD_ACCEPTS_IN_PLACE /* And no line has moved. */
};

/* One with `rule` accepts whatever breaks that rule of the device. It counts as exact. */
bool sd_entry_names_rule(const xmlNode *entry);

bool sd_entry_is_exact(const xmlNode *entry);

/* One with `ports` is for the ports of those names alone, and one with `options` for the runs that
 * have any of those. */
bool sd_entry_is_for(const struct sd_xml *xml, const xmlNode *entry,
                     const struct sd_settings *settings);

enum sd_fit sd_entry_fit(const struct sd_xml *xml, const xmlNode *entry,
                         const struct sd_finding *finding);

/* Whether one of its own <source> elements is this line. */
bool sd_entry_has_line(const struct sd_xml *xml, const xmlNode *entry,
                       const struct sd_location *line);

/* A sign of the finding that the entry lacks, if it lists any. Otherwise NULL. */
const struct sd_sign *sd_entry_new_sign(const struct sd_xml *xml, const xmlNode *entry,
                                        const struct sd_finding *finding);

/* Makes the entry, which may be empty, exact and accept the finding too. */
void sd_entry_widen(const struct sd_xml *xml, xmlNode *entry, const struct sd_finding *finding);

/* `runs` lists the kinds of run that have met the finding. */
bool sd_entry_has_run(const struct sd_xml *xml, const xmlNode *entry, const char *run);
void sd_entry_add_run(const struct sd_xml *xml, xmlNode *entry, const char *run);

/* False if no other is left. */
bool sd_entry_drop_run(const struct sd_xml *xml, xmlNode *entry, const char *run);

#endif
