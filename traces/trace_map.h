/* traces/trace_map.h: the elements of a trace that hold a store's changes, and the device's map. */
#ifndef SD_TRACES_TRACE_MAP_H
#define SD_TRACES_TRACE_MAP_H

#include "models/formats/markup.h"
#include "oracle/finding.h"

/* With its target. */
void sd_shown_changes_write(xmlNode *event, const struct sd_shown_event *shown_event);
void sd_shown_changes_read(const struct sd_xml *xml, const xmlNode *event,
                           struct sd_shown_event *shown_event);

/* An empty map is left out. */
void sd_device_map_write(xmlNode *section, const struct sd_device_map *map);
enum sd_status sd_device_map_read(const struct sd_xml *xml, const xmlNode *node,
                                  struct sd_device_map *map, struct sd_error *err);

#endif
