/* subjects/simulator/store_names.c: a store in the port's words, from the object that it was seen
 * to write to, or else from the structures that the port has labelled. */
#include "subjects/simulator/parts.h"

#include "sim/names/naming.h"

#include <inttypes.h>
#include <string.h>

static void name_by_object(const struct sd_event *store, struct sd_arena *arena,
                           struct sd_shown_event *shown, struct sd_field_changes *changes)
{
    struct sd_object part = sd_object_narrow(*store->object, store->offset, store->size, arena);
    shown->target = sd_object_name(&part, store->offset, store->size, arena);
    if (part.type.kind == SD_STRUCT_TYPE ||
        (part.type.kind == SD_ARRAY_TYPE && !sd_type_is_bytes(&part.type))) {
        part.prefix = "";
        sd_object_list_changes(&part, store, arena, changes);
    } else if (store->size <= SD_WORD) {
        const char *before;
        const char *after;
        sd_change_text(&part.type, store, 0, store->size, arena, &before, &after);
        shown->change = sd_arena_format(arena, "%s → %s", before, after);
    }
}

/* The fields of the label's structure, or of each one that fits its range. */
static void list_labelled(const struct sd_label *label, const struct sd_event *store,
                          const char *store_label, struct sd_arena *arena,
                          struct sd_field_changes *changes)
{
    struct sd_object object = {0};
    if (!label->type || !sd_named_structure(label->type, &object.type))
        return;
    const char *name = sd_printable(arena, label->name);
    uint64_t size = object.type.size;
    uint64_t count = SD_MAX(label->size / size, 1);
    for (uint64_t i = (SD_MAX(store->offset, label->offset) - label->offset) / size;
         i < count && label->offset + i * size < store->offset + store->size; i++) {
        object.offset = (int64_t)(label->offset + i * size);
        object.name = strcmp(name, store_label) == 0 ? "" : name;
        if (count > 1)
            object.name = sd_arena_format(arena, "%s[%" PRIu64 "]", object.name, i);
        object.prefix = *object.name ? sd_arena_format(arena, "%s.", object.name) : "";
        sd_object_list_changes(&object, store, arena, changes);
    }
}

/* A label that lies within the store, after its start, names those bytes. */
static void list_part(const struct sd_label *label, const struct sd_event *store,
                      struct sd_arena *arena, struct sd_field_changes *changes)
{
    uint64_t first = label->offset - store->offset;
    if (label->type || !*label->name || label->offset <= store->offset ||
        label->size > store->size - first ||
        memcmp(store->before + first, store->after + first, label->size * sizeof(sd_atom)) == 0)
        return;
    struct sd_field_change change = {
        .name = sd_printable(arena, label->name), .offset = label->offset, .size = label->size};
    sd_change_text(NULL, store, first, label->size, arena, &change.before, &change.after);
    SD_PUSH(*changes, change);
}

/* A later label wins, so a field counts only if its label is the newest on all of its bytes. */
static void name_by_labels(const struct sd_log *log, size_t index, const char *store_label,
                           struct sd_arena *arena, struct sd_field_changes *changes)
{
    const struct sd_event *store = &log->events.items[index];
    uint64_t end = store->offset + store->size;
    bool *is_taken = sd_alloc(store->size + 1);
    for (size_t i = log->labels.count; i-- > 0 && memchr(is_taken, false, store->size);) {
        const struct sd_label *label = &log->labels.items[i];
        uint64_t first = SD_MAX(label->offset, store->offset);
        if (label->event > index || first >= end || first - label->offset >= label->size)
            continue;
        uint64_t size = SD_MIN(end - first, label->size - (first - label->offset));
        size_t kept = changes->count;
        list_labelled(label, store, store_label, arena, changes);
        list_part(label, store, arena, changes);
        for (size_t j = kept; j < changes->count; j++) {
            const struct sd_field_change *field = &changes->items[j];
            if (field->offset + field->size <= first + size &&
                !memchr(is_taken + (field->offset - store->offset), true, field->size))
                changes->items[kept++] = *field;
        }
        changes->count = kept;
        memset(is_taken + (first - store->offset), true, size);
    }
    free(is_taken);
}

void sd_simulator_name_store(void *context, const struct sd_span *span, size_t event,
                             struct sd_arena *arena, struct sd_shown_event *shown)
{
    (void)context;
    struct sd_field_changes fields = {0};
    if (span->events[event].object)
        name_by_object(&span->events[event], arena, shown, &fields);
    if (fields.count == 0 && !(shown->target && shown->size <= SD_WORD))
        name_by_labels(span->log, event, shown->label, arena, &fields);
    shown->changes.items = SD_NEW(arena, struct sd_shown_change, fields.count);
    SD_EACH(field, fields)
        shown->changes.items[shown->changes.count++] =
            (struct sd_shown_change){.name = field->name,
                                     .offset = field->offset,
                                     .size = field->size,
                                     .before = field->before,
                                     .after = field->after};
    free(fields.items);
}
