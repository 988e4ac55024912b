#include "sim/machine/unit.h"

#include "sim/machine/choices.h"
#include "sim/machine/kv.h"
#include "sim/machine/memory.h"

#include <string.h>

#define PREFIX "sundew_unit_"

void sd_units_list(struct sd_port *port)
{
    sd_image_objects(&port->image, PREFIX, &port->units);
    sd_image_objects(&port->image, SD_KV_PREFIX, &port->units);
    sd_words_sort(&port->units);
}

const struct sundew_operation *sd_unit_operation(const struct sundew_unit *unit, const char *name)
{
    for (const struct sundew_operation *operation = unit->operations; operation->name;
         operation++) {
        if (strcmp(operation->name, name) == 0)
            return operation;
    }
    return NULL;
}

static enum sd_status check_operations(const struct sundew_unit *unit, struct sd_error *err)
{
    for (const struct sundew_operation *operation = unit->operations;; operation++) {
        size_t number = (size_t)(operation - unit->operations) + 1;
        bool readable = operation && sd_image_holds(operation, sizeof *operation, SD_READABLE);
        if (readable && !operation->name && number > 1)
            return SD_OK;
        if (!readable || !operation->name || !operation->run ||
            !sd_image_holds_string(operation->name))
            return sd_fail(
                err, SD_EINPUT,
                "operation %zu is missing or malformed: each needs a name and a function, and the list ends with {0}",
                number);
        if (!sd_is_plain_name(operation->name))
            return sd_fail(err, SD_EINPUT,
                           "the name of operation %zu must be 1 to 64 letters, digits, - and _",
                           number);
        if (sd_unit_operation(unit, operation->name)->run != operation->run)
            return sd_fail(err, SD_EINPUT, "two different operations are called %s",
                           operation->name);
    }
}

enum sd_status sd_unit_select(struct sd_port *port, const char *name, struct sd_error *err)
{
    size_t index;
    size_t size = 0;
    if (port->units.count == 0)
        return sd_fail(err, SD_EINPUT, "unknown unit '%.80s'; the file defines none", name);
    SD_TRY(sd_match_word(name, "unit", port->units.items, port->units.count, &index, err));
    name = port->units.items[index];
    const void *object =
        sd_image_object(&port->image, sd_arena_format(&port->arena, PREFIX "%s", name), &size);
    size_t store_size = 0;
    const void *store = sd_image_object(
        &port->image, sd_arena_format(&port->arena, SD_KV_PREFIX "%s", name), &store_size);
    if (object && store)
        return sd_fail(err, SD_EINPUT, "a unit and a key-value store are both called %s", name);
    if (store) {
        sd_kv_select(port, name, store, store_size);
        return SD_OK;
    }
    struct sundew_unit *unit = SD_NEW(&port->arena, struct sundew_unit, 1);
    if (object)
        memcpy(unit, object, SD_MIN(size, sizeof *unit));
    port->unit = unit;
    port->calls = (struct sundew_port){.api_version = unit->api_version,
                                       .name = name,
                                       .summary = unit->summary,
                                       .config = {.device_size = unit->device_size,
                                                  .blank = unit->blank,
                                                  .models = unit->models,
                                                  .sector_size = unit->sector_size,
                                                  .read_size = unit->read_size,
                                                  .program_size = unit->program_size,
                                                  .erase_size = unit->erase_size,
                                                  .device_options = unit->device_options},
                                       .options = unit->options,
                                       .bugs = unit->bugs};
    if (!sd_api_is_known(unit->api_version))
        return SD_OK; /* The caller refuses it, and nothing else in it can be trusted. */
    if (!unit->recover)
        return sd_fail(err, SD_EINPUT, "the unit %s lacks the required function recover", name);
    return unit->choices ? sd_choices_prepare(port, err) : check_operations(unit, err);
}
