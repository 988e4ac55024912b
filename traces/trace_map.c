#include "traces/trace_map.h"

/* An edited trace may hold anything, and its words end up on a terminal. */
static const char *text_of(const struct sd_xml *xml, const xmlNode *node, const char *attribute)
{
    const char *text = sd_xml_string(xml, node, attribute);
    return text ? sd_printable(xml->arena, text) : "";
}

static xmlNode *add_range(xmlNode *parent, const char *name, uint64_t offset, uint64_t size)
{
    xmlNode *node = sd_element(parent, name, NULL);
    sd_number_attribute(node, "offset", offset);
    sd_number_attribute(node, "size", size);
    return node;
}

void sd_shown_changes_write(xmlNode *event, const struct sd_shown_event *shown_event)
{
    sd_attribute(event, "target", shown_event->target);
    if (shown_event->changes.unlisted)
        sd_number_attribute(event, "unlisted-changes", shown_event->changes.unlisted);
    SD_EACH(change, shown_event->changes) {
        xmlNode *node = add_range(event, "change", change->offset, change->size);
        sd_attribute(node, "name", change->name);
        sd_attribute(node, "before", change->before);
        sd_attribute(node, "after", change->after);
        sd_attribute(node, "lost", change->is_lost ? "yes" : NULL);
    }
}

void sd_shown_changes_read(const struct sd_xml *xml, const xmlNode *event,
                           struct sd_shown_event *shown_event)
{
    const char *target = text_of(xml, event, "target");
    struct sd_shown_changes *changes = &shown_event->changes;
    shown_event->target = *target ? target : NULL;
    *changes = (struct sd_shown_changes){
        .items = SD_NEW(xml->arena, struct sd_shown_change, sd_xml_count(event, "change")),
        .unlisted = sd_xml_number(event, "unlisted-changes")};
    for (const xmlNode *node = sd_xml_child(event, "change"); node; node = sd_xml_next(node))
        changes->items[changes->count++] =
            (struct sd_shown_change){.name = text_of(xml, node, "name"),
                                     .offset = sd_xml_number(node, "offset"),
                                     .size = sd_xml_number(node, "size"),
                                     .before = text_of(xml, node, "before"),
                                     .after = text_of(xml, node, "after"),
                                     .is_lost = sd_xml_has(node, "lost", "yes")};
}

void sd_device_map_write(xmlNode *section, const struct sd_device_map *map)
{
    if (map->count == 0)
        return;
    xmlNode *parent = sd_element(section, "map", NULL);
    if (map->unlisted)
        sd_number_attribute(parent, "unlisted", map->unlisted);
    SD_EACH(region, *map) {
        xmlNode *node = add_range(parent, "region", region->offset, region->size);
        sd_attribute(node, "label", region->label);
        SD_EACH(extent, *region) {
            xmlNode *child = add_range(node, "extent", extent->offset, extent->size);
            sd_number_attribute(child, "event", extent->event);
            sd_attribute(child, "standing", sd_standing_names[extent->standing]);
            sd_attribute(child, "culprit", extent->culprit ? "yes" : NULL);
        }
    }
}

/* It must lie within the region, after the extents that this has so far. */
static enum sd_status add_extent(const struct sd_xml *xml, const xmlNode *node,
                                 struct sd_region *region, struct sd_error *err)
{
    size_t standing;
    SD_TRY(sd_match_word(text_of(xml, node, "standing"), "standing", sd_standing_names,
                         SD_STANDING_COUNT, &standing, err));
    struct sd_shown_extent extent = {.offset = sd_xml_number(node, "offset"),
                                     .size = sd_xml_number(node, "size"),
                                     .event = sd_xml_number(node, "event"),
                                     .standing = (enum sd_standing)standing,
                                     .culprit = sd_xml_has(node, "culprit", "yes")};
    uint64_t end = region->offset + region->size;
    uint64_t free_from =
        region->count ? SD_LAST(*region).offset + SD_LAST(*region).size : region->offset;
    if (extent.offset < free_from || extent.offset >= end || extent.size == 0 ||
        extent.size > end - extent.offset)
        return sd_fail(err, SD_EINPUT, "an extent is empty, out of order or outside its region");
    region->items[region->count++] = extent;
    return SD_OK;
}

enum sd_status sd_device_map_read(const struct sd_xml *xml, const xmlNode *node,
                                  struct sd_device_map *map, struct sd_error *err)
{
    *map = (struct sd_device_map){
        .items = SD_NEW(xml->arena, struct sd_region, sd_xml_count(node, "region")),
        .unlisted = sd_xml_number(node, "unlisted")};
    for (node = sd_xml_child(node, "region"); node; node = sd_xml_next(node)) {
        struct sd_region *region = &map->items[map->count++];
        *region = (struct sd_region){
            .offset = sd_xml_number(node, "offset"),
            .size = sd_xml_number(node, "size"),
            .label = text_of(xml, node, "label"),
            .items = SD_NEW(xml->arena, struct sd_shown_extent, sd_xml_count(node, "extent"))};
        for (const xmlNode *child = sd_xml_child(node, "extent"); child; child = sd_xml_next(child))
            SD_TRY(sd_xml_locate(xml, child, add_extent(xml, child, region, err), err));
    }
    return SD_OK;
}
