#include "sim/machine/port.h"

#include "base/file.h"
#include "models/reference/calls/row.h"
#include "sim/machine/contexts.h"
#include "sim/machine/imports.h"
#include "sim/machine/kv.h"
#include "sim/machine/memory.h"
#include "sim/machine/port_options.h"
#include "sim/machine/run.h"
#include "sim/machine/unit.h"
#include "sim/names/naming.h"

#include <string.h>
#include <strings.h>

static enum sd_status check_text_options(struct sd_port *port, struct sd_error *err)
{
    for (const struct sundew_text_option *option = port->calls.text_options; option; option++) {
        bool is_readable = sd_image_holds(option, sizeof *option, SD_READABLE);
        if (is_readable && !option->name)
            break;
        if (!is_readable || !sd_port_is_text(option->name) || !sd_port_is_text(option->summary) ||
            !sd_image_holds(option->value, option->size, SD_WRITABLE) ||
            !memchr(option->value, '\0', option->size))
            return sd_fail(
                err, SD_EINPUT,
                "text option %zu is malformed: each needs a name and a buffer with its size, and the list ends with {0}",
                port->text_defaults.count + 1);
        SD_PUSH(port->text_defaults, sd_arena_string(&port->arena, option->value));
    }
    return SD_OK;
}

static enum sd_status check_tables(struct sd_port *port, struct sd_error *err)
{
    const struct sundew_option *option = port->calls.options;
    for (; option; option++, port->option_count++) {
        if (sd_image_holds(option, sizeof *option, SD_READABLE) && !option->name)
            break;
        if (!sd_image_holds(option, sizeof *option, SD_READABLE) ||
            !sd_port_is_text(option->name) || !sd_port_is_text(option->summary) ||
            !sd_port_is_text(option->choices) || !sd_port_is_text(option->fuzzed) ||
            !sd_image_holds(option->value, sizeof *option->value, SD_WRITABLE))
            return sd_fail(
                err, SD_EINPUT,
                "option %zu is malformed: each needs a name and a variable, and the list ends with {0}",
                port->option_count + 1);
    }
    const struct sundew_bug *bug = port->calls.bugs;
    for (; bug; bug++, port->bug_count++) {
        if (sd_image_holds(bug, sizeof *bug, SD_READABLE) && !bug->name)
            break;
        if (!sd_image_holds(bug, sizeof *bug, SD_READABLE) || !sd_port_is_text(bug->name) ||
            !sd_port_is_text(bug->summary) || !sd_port_is_text(bug->needs) ||
            !sd_image_holds(bug->enabled, sizeof *bug->enabled, SD_WRITABLE))
            return sd_fail(
                err, SD_EINPUT,
                "bug %zu is malformed: each needs a name and a variable, and the list ends with {0}",
                port->bug_count + 1);
    }
    return check_text_options(port, err);
}

static bool is_variant(const struct sundew_variant *variant)
{
    bool is_whole =
        sd_port_is_text(variant->name) && sd_port_is_text(variant->summary) && variant->options[0];
    for (size_t i = 0; i < SD_COUNT(variant->options); i++)
        is_whole = is_whole && sd_port_is_text(variant->options[i]);
    return is_whole && sd_is_plain_name(variant->name);
}

static enum sd_status check_variants(struct sd_port *port, struct sd_error *err)
{
    for (const struct sundew_variant *variant = port->calls.variants; variant; variant++) {
        bool is_readable = sd_image_holds(variant, sizeof *variant, SD_READABLE);
        if (is_readable && !variant->name)
            break;
        if (!is_readable || !is_variant(variant))
            return sd_fail(
                err, SD_EINPUT,
                "variant %zu is malformed: each needs a name of letters, digits, - and _, and an option, and the list ends with {0}",
                port->variant_count + 1);
        if (strcmp(variant->name, SD_DEFAULT_VARIANT) == 0 || sd_port_variant(port, variant->name))
            return sd_fail(err, SD_EINPUT, "two variants are named %s", variant->name);
        port->variant_count++;
    }
    return SD_OK;
}

const struct sundew_variant *sd_port_variant(const struct sd_port *port, const char *name)
{
    for (size_t i = 0; i < port->variant_count; i++) {
        if (strcmp(port->calls.variants[i].name, name) == 0)
            return &port->calls.variants[i];
    }
    return NULL;
}

/* The name of the first of these that the port lacks, or NULL. */
static const char *find_missing(const struct sundew_port *calls,
                                const struct sd_port_entry *entries)
{
    for (; entries->name; entries++) {
        sd_function *function;
        memcpy(&function, (const char *)calls + entries->offset, sizeof function);
        if (!function)
            break;
    }
    return entries->name;
}

static enum sd_status check_functions(const struct sundew_port *calls, struct sd_error *err)
{
    static const struct sd_port_entry required[] = {
        SD_ENTRY(mkfs), SD_ENTRY(mount), SD_ENTRY(stat), SD_ENTRY(readdir), SD_ENTRY(open), {0}};
    bool may_name_mkfs = calls->config.commands || calls->configure;
    const char *missing = find_missing(calls, required + may_name_mkfs);
    if (missing)
        return sd_fail(err, SD_EINPUT, "the port lacks the required function %s", missing);
    for (enum sd_op op = 0; op < SD_OP_COUNT; op++) {
        const struct sd_op_row *row = sd_op_rows[op];
        missing = find_missing(calls, row->seen_through);
        if (missing && !find_missing(calls, row->needs))
            return sd_fail(err, SD_EINPUT,
                           "the port lacks the required function %s, which %s needs", missing,
                           row->needs[0].name);
    }
    return SD_OK;
}

static enum sd_status check_version(uint32_t version, struct sd_error *err)
{
    if (sd_api_is_known(version))
        return SD_OK;
    if (version == 0)
        return sd_fail(err, SD_EINPUT,
                       "it states no API version; set .api_version = SUNDEW_API_VERSION");
    return sd_fail(
        err, SD_EINPUT,
        "it was built for API version %u, and this Sundew knows versions up to %d; use a newer Sundew, or rebuild it with this one",
        version, SUNDEW_API_VERSION);
}

static enum sd_status read_description(struct sd_port *port, const char *unit, struct sd_error *err)
{
    size_t size = 0;
    const struct sundew_port *calls = sd_image_object(&port->image, "sundew_port", &size);
    sd_units_list(port);
    if (unit || (!calls && port->units.count > 0))
        SD_TRY(sd_unit_select(port, unit ? unit : port->units.items[0], err));
    else if (calls)
        memcpy(&port->calls, calls, SD_MIN(size, sizeof port->calls));
    else
        return sd_fail(
            err, SD_EINPUT,
            "it defines neither `const struct sundew_port sundew_port` nor a SUNDEW_UNIT nor a SUNDEW_KV");
    SD_TRY(check_version(port->calls.api_version, err));
    if (!sd_port_is_text(port->calls.summary) || !sd_port_is_text(port->calls.bug_catalogue))
        return sd_fail(err, SD_EINPUT, "the summary and bug_catalogue must be constant strings");
    if (!port->unit && !port->kv && (!port->calls.name || !sd_port_is_text(port->calls.name)))
        return sd_fail(err, SD_EINPUT, "the port has no name");
    SD_TRY(check_tables(port, err));
    SD_TRY(check_variants(port, err));
    return port->unit || port->kv ? SD_OK : check_functions(&port->calls, err);
}

enum sd_status sd_port_open(struct sd_port *port, const char *path, const char *unit,
                            struct sd_error *err)
{
    return sd_port_load(port, path, (struct sd_text){0}, unit, err);
}

enum sd_status sd_port_load(struct sd_port *port, const char *path, struct sd_text file,
                            const char *unit, struct sd_error *err)
{
    *port = (struct sd_port){.image.file = file};
    sd_run = (struct sd_run){0};
    SD_TRY(sd_memory_open(err));
    sd_library_init();
    sd_contexts_reset();
    SD_TRY(sd_image_load(&port->image, path, err));
    enum sd_status status = read_description(port, unit, err);
    if (status != SD_OK)
        sd_error_locate(err, path, 0);
    sd_run_start();
    return status;
}

void sd_port_close(struct sd_port *port)
{
    sd_run_stop();
    sd_naming_forget(port);
    sd_image_close(&port->image);
    sd_memory_close();
    sd_start_free(&port->start);
    free(port->text_defaults.items);
    free(port->actions.items);
    free(port->units.items);
    free(port->options.items);
    free(port->device_options.items);
    free(port->bugs.items);
    free(port->sources.items);
    free(port->inlined.items);
    sd_arena_free(&port->arena);
    *port = (struct sd_port){0};
}

enum sd_status sd_port_for_programs(const char *folder, struct sd_arena *arena, const char **name,
                                    struct sd_error *err)
{
    struct sd_words names = {0};
    enum sd_status status = SD_OK;
    sd_list_folder(folder, ".so", arena, &names);
    *name = NULL;
    for (size_t i = 0; i < names.count && status == SD_OK && !*name; i++) {
        struct sd_port port;
        status = sd_port_open(&port, sd_arena_format(arena, "%s/%s.so", folder, names.items[i]),
                              NULL, err);
        if (status == SD_OK && port.calls.is_default_for_programs)
            *name = names.items[i];
        sd_port_close(&port);
    }
    free(names.items);
    if (status == SD_OK && !*name)
        return sd_fail(err, SD_EINPUT,
                       "no port in %s is the default for programs; name one with --fs", folder);
    return status;
}

size_t sd_port_action(const struct sd_port *port, const char *name)
{
    size_t index = 0;
    while (index < port->actions.count && strcasecmp(port->actions.items[index], name) != 0)
        index++;
    return index;
}

bool sd_port_supports(const struct sd_port *port, enum sd_op op)
{
    if (port->kv)
        return sd_kv_supports(port->kv, op);
    if (port->unit && port->unit->choices)
        return op == SD_RUN || (op == SD_CRASH && port->unit->resume);
    if (port->unit)
        return op == SD_RUN || op == SD_THREAD;
    if (op == SD_THREAD && port->config.is_single_threaded)
        return false;
    if (sd_op_is(op, SD_ON_KEYS))
        return false;
    return op != SD_RUN && !find_missing(&port->calls, sd_op_rows[op]->needs);
}

const struct sd_sources *sd_port_sources(struct sd_port *port)
{
    if (!port->sources.items)
        sd_sources_read(&port->sources, port->image.elf, port->home, &port->arena);
    return &port->sources;
}

const struct sd_inlined *sd_port_inlined(struct sd_port *port)
{
    if (!port->has_read_inlined)
        sd_inlined_read(&port->inlined, port->image.elf, port->home, &port->arena);
    port->has_read_inlined = true;
    return &port->inlined;
}

struct sd_source_line sd_port_source(struct sd_port *port, uint32_t address)
{
    return sd_sources_find(sd_port_sources(port), address);
}
