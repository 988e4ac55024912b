#include "sim/machine/port.h"

#include "base/file.h"
#include "models/reference/calls/row.h"
#include "sim/machine/contexts.h"
#include "sim/machine/device.h"
#include "sim/machine/driver.h"
#include "sim/machine/event_log.h"
#include "sim/machine/imports.h"
#include "sim/machine/memory.h"
#include "sim/machine/unit.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

enum {
    OUTPUT_SHOWN = 600
};

static bool is_text(const char *text)
{
    return !text || sd_image_holds_string(text);
}

static enum sd_status check_text_options(struct sd_port *port, struct sd_error *err)
{
    for (const struct sundew_text_option *option = port->calls.text_options; option; option++) {
        bool is_readable = sd_image_holds(option, sizeof *option, SD_READABLE);
        if (is_readable && !option->name)
            break;
        if (!is_readable || !is_text(option->name) || !is_text(option->summary) ||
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
        if (!sd_image_holds(option, sizeof *option, SD_READABLE) || !is_text(option->name) ||
            !is_text(option->summary) || !is_text(option->choices) || !is_text(option->fuzzed) ||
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
        if (!sd_image_holds(bug, sizeof *bug, SD_READABLE) || !is_text(bug->name) ||
            !is_text(bug->summary) || !is_text(bug->needs) ||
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
    bool is_whole = is_text(variant->name) && is_text(variant->summary) && variant->options[0];
    for (size_t i = 0; i < SD_COUNT(variant->options); i++)
        is_whole = is_whole && is_text(variant->options[i]);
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
            "it defines neither `const struct sundew_port sundew_port` nor a SUNDEW_UNIT");
    SD_TRY(check_version(port->calls.api_version, err));
    if (!is_text(port->calls.summary) || !is_text(port->calls.bug_catalogue))
        return sd_fail(err, SD_EINPUT, "the summary and bug_catalogue must be constant strings");
    if (!port->unit && (!port->calls.name || !is_text(port->calls.name)))
        return sd_fail(err, SD_EINPUT, "the port has no name");
    SD_TRY(check_tables(port, err));
    SD_TRY(check_variants(port, err));
    return port->unit ? SD_OK : check_functions(&port->calls, err);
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
    sd_image_close(&port->image);
    sd_memory_close();
    sd_start_free(&port->start);
    free(port->text_defaults.items);
    free(port->actions.items);
    free(port->units.items);
    free(port->options.items);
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

static void split(struct sd_arena *arena, const char *text, const char *separators,
                  struct sd_words *words)
{
    for (char *rest = sd_arena_string(arena, text); rest;) {
        const char *word = strsep(&rest, separators);
        if (*word)
            SD_PUSH(*words, word);
    }
}

char *sd_option_value(struct sd_arena *arena, const struct sundew_option *option)
{
    struct sd_words choices = {0};
    split(arena, option->choices, "|", &choices);
    char *value = (size_t)*option->value < choices.count
                      ? sd_arena_string(arena, choices.items[*option->value])
                      : sd_arena_format(arena, "%ld", *option->value);
    free(choices.items);
    return value;
}

/* Like sd_match_word, and frees the list. */
static enum sd_status pick(const char *word, const char *what, struct sd_words *valid,
                           size_t *index, struct sd_error *err)
{
    enum sd_status status =
        valid->count ? sd_match_word(word, what, valid->items, valid->count, index, err)
                     : sd_fail(err, SD_EINPUT, "unknown %s '%.80s'; the port has none", what, word);
    free(valid->items);
    *valid = (struct sd_words){0};
    return status;
}

/* Blanks around the value, such as a script's carriage return, are no part of it. */
static enum sd_status set_text_option(const struct sundew_text_option *option, const char *rest,
                                      struct sd_error *err)
{
    if (*rest != '=')
        return sd_fail(err, SD_EINPUT, "an option needs a value, as in %s=TEXT", option->name);
    const char *value = rest + 1;
    while (isspace((unsigned char)*value))
        value++;
    size_t length = strlen(value);
    while (length > 0 && isspace((unsigned char)value[length - 1]))
        length--;
    if (length >= option->size)
        return sd_fail(err, SD_EINPUT, "option %s takes at most %zu bytes", option->name,
                       option->size - 1);
    memset(option->value, 0, option->size);
    for (size_t i = 0; i < length; i++) {
        option->value[i] = value[i];
        if (isspace((unsigned char)value[i]))
            option->value[i] = ' ';
        else if (iscntrl((unsigned char)value[i]))
            return sd_fail(err, SD_EINPUT, "option %s holds a control character", option->name);
    }
    return SD_OK;
}

static enum sd_status set_option(struct sd_port *port, const char *setting, struct sd_error *err)
{
    size_t length = strcspn(setting, "=");
    struct sd_words words = {0};
    size_t index = 0;
    for (size_t i = 0; i < port->option_count; i++)
        SD_PUSH(words, port->calls.options[i].name);
    for (size_t i = 0; i < port->text_defaults.count; i++)
        SD_PUSH(words, port->calls.text_options[i].name);
    SD_TRY(pick(sd_arena_substring(&port->arena, setting, length), "option", &words, &index, err));
    if (index >= port->option_count)
        return set_text_option(&port->calls.text_options[index - port->option_count],
                               setting + length, err);
    const struct sundew_option *option = &port->calls.options[index];
    if (setting[length] != '=')
        return sd_fail(err, SD_EINPUT, "an option needs a value, as in %s=%s", option->name,
                       sd_option_value(&port->arena, option));
    const char *value = setting + length + 1;
    if (option->choices) {
        split(&port->arena, option->choices, "|", &words);
        SD_TRY(pick(value, sd_arena_format(&port->arena, "value of %s", option->name), &words,
                    &index, err));
        *option->value = (long)index;
        return SD_OK;
    }
    char *end;
    errno = 0;
    long number = strtol(value, &end, 10);
    if (errno || end == value || *end || number < option->minimum || number > option->maximum)
        return sd_fail(err, SD_EINPUT, "option %s takes a number from %ld to %ld, not '%.80s'",
                       option->name, option->minimum, option->maximum, value);
    *option->value = number;
    return SD_OK;
}

const char *sd_bug_alias(const struct sd_port *port, const struct sundew_bug *bug,
                         struct sd_arena *arena)
{
    if (!bug->flytrap)
        return NULL;
    const char *catalogue = port->calls.bug_catalogue;
    return sd_arena_format(arena, "%s-%d", catalogue ? catalogue : SUNDEW_DEFAULT_BUG_CATALOGUE,
                           bug->flytrap);
}

static enum sd_status enable_bug(struct sd_port *port, const char *name, struct sd_error *err)
{
    struct sd_words words = {0};
    SD_VEC(const struct sundew_bug *) meanings = {0};
    for (size_t i = 0; i < port->bug_count; i++) {
        const struct sundew_bug *bug = &port->calls.bugs[i];
        SD_PUSH(words, bug->name);
        SD_PUSH(meanings, bug);
        const char *alias = sd_bug_alias(port, bug, &port->arena);
        if (alias) {
            SD_PUSH(words, alias);
            SD_PUSH(meanings, bug);
        }
    }
    size_t index = 0;
    enum sd_status status = pick(name, "bug", &words, &index, err);
    const struct sundew_bug *bug = status == SD_OK && meanings.items ? meanings.items[index] : NULL;
    free(meanings.items);
    if (!bug)
        return status;
    SD_EACH(enabled, port->bugs) {
        if (*enabled == bug->name)
            return SD_OK;
    }
    *bug->enabled = true;
    SD_PUSH(port->bugs, bug->name);
    split(&port->arena, bug->needs, " ", &words);
    for (size_t i = 0; i < words.count && status == SD_OK; i++) {
        const char *need = words.items[i];
        status = strchr(need, '=') ? set_option(port, need, err) : enable_bug(port, need, err);
    }
    free(words.items);
    return status;
}

static enum sd_status set_former_options(struct sd_port *port, struct sd_error *err)
{
    if (!is_text(port->calls.former_options))
        return sd_fail(err, SD_EINPUT, "the port's former_options must be a constant string");
    struct sd_words words = {0};
    enum sd_status status = SD_OK;
    split(&port->arena, port->calls.former_options, " ", &words);
    for (size_t i = 0; i < words.count && status == SD_OK; i++)
        status = set_option(port, words.items[i], err);
    free(words.items);
    return status;
}

static enum sd_status assign_role(struct sd_port *port, enum sd_role role, const char *declared,
                                  const char *otherwise, struct sd_error *err)
{
    if (!is_text(declared))
        return sd_fail(err, SD_EINPUT,
                       "commit_action and writeback_action must be constant strings");
    size_t index = sd_port_action(port, declared ? declared : otherwise);
    if (index < port->actions.count)
        port->roles[role] = port->actions.items[index];
    else if (declared)
        return sd_fail(err, SD_EINPUT,
                       "the action '%.80s' is not among the port's background_names",
                       sd_printable(&port->arena, declared));
    return SD_OK;
}

static enum sd_status read_commands(struct sd_port *port, struct sd_error *err)
{
    const struct sundew_commands *commands = port->config.commands;
    if (commands &&
        (!sd_image_holds(commands, sizeof *commands, SD_READABLE) || !is_text(commands->mkfs) ||
         !is_text(commands->fsck) || !is_text(commands->repair) || !is_text(commands->package)))
        return sd_fail(err, SD_EINPUT, "the port's commands must be constant strings");
    if (commands)
        port->commands = *commands;
    if (!port->unit && !port->calls.mkfs && !port->commands.mkfs)
        return sd_fail(err, SD_EINPUT, "the port lacks the required function mkfs");
    return SD_OK;
}

static enum sd_status attach_device(struct sd_port *port, const char *model, struct sd_error *err)
{
    if (port->unit && port->start_request.given)
        return sd_fail(err, SD_EINPUT, "a unit sets up its own device, so --start does not apply");
    SD_TRY(sd_start_find(port, err));
    const struct sd_device_image *image = port->start.image.bytes ? &port->start.image : NULL;
    if (image)
        port->config.device_size = image->size;
    SD_TRY(sd_device_attach(&port->config, model, &port->arena, err));
    sd_memory.start = image;
    return SD_OK;
}

static enum sd_status pass_over(struct sd_port *port, struct sd_error *err)
{
    if (!is_text(port->calls.passed_over))
        return sd_fail(err, SD_EINPUT, "the port's passed_over must be a constant string");
    struct sd_words patterns = {0};
    split(&port->arena, port->calls.passed_over, "|", &patterns);
    sd_image_pass_over(&port->image, port->config.skips_library, &patterns);
    free(patterns.items);
    return SD_OK;
}

/* Makes a call that depends only on what the user has given, so that its failure is bad input. A
 * fault counts only if `any_fault` is set, or the port has reported it. */
static enum sd_status try_input(const struct sd_port *port, int64_t (*call)(const struct sd_port *),
                                bool any_fault, const char *lead, struct sd_error *err)
{
    struct sd_arena arena = {0};
    struct sd_log log = {.arena = &arena, .annotated = true};
    sd_recorder = (struct sd_recorder){0};
    sd_record_start(&log);
    int64_t result = call(port);
    sd_record_stop();
    if (result == SD_FAULTED && !any_fault && sd_run.fault.kind != SD_FAULT_REPORTED)
        result = 0;
    if (result != 0)
        sd_error_set(err, "%s: %s%s", lead,
                     result == SD_FAULTED ? sd_printable(&arena, sd_run.fault.text)
                                          : sd_errno_name((int)-result),
                     sd_log_last_output(&log, OUTPUT_SHOWN, &arena));
    sd_log_free(&log);
    sd_arena_free(&arena);
    return result == 0 ? SD_OK : SD_EINPUT;
}

static int64_t mount_start(const struct sd_port *port)
{
    struct sd_mark mark = sd_memory_mark();
    int64_t result = sd_drive_mkfs(port);
    if (result == 0)
        result = sd_drive_mount(port);
    sd_memory_rollback(&mark);
    return result;
}

static enum sd_status start_up(const struct sd_port *port, struct sd_error *err)
{
    if (port->calls.boot)
        SD_TRY(try_input(port, sd_drive_boot, true, "the port's boot failed", err));
    if (!sd_memory.start)
        return SD_OK;
    SD_TRY(try_input(port, mount_start, false,
                     port->start.is_given
                         ? "the port cannot mount the start image with these options"
                         : "the port cannot mount what mkfs has made with these options",
                     err));
    sd_run.fault.kind = SD_NO_FAULT;
    return SD_OK;
}

static enum sd_status remove_function(struct sd_port *port, const char *name, struct sd_error *err)
{
    for (enum sd_op op = 0; op < SD_OP_COUNT; op++) {
        const struct sd_port_entry *entry = sd_op_rows[op]->needs;
        if (entry->name && strcmp(entry->name, name) == 0) {
            memset((char *)&port->calls + entry->offset, 0, sizeof(sd_function *));
            return SD_OK;
        }
    }
    return sd_fail(
        err, SD_EINPUT,
        "the port's absent_functions names '%.80s', which is no optional call's function",
        sd_printable(&port->arena, name));
}

static enum sd_status remove_absent_functions(struct sd_port *port, struct sd_error *err)
{
    if (!is_text(port->config.absent_functions))
        return sd_fail(err, SD_EINPUT, "the port's absent_functions must be a constant string");
    struct sd_words names = {0};
    enum sd_status status = SD_OK;
    port->declared = port->calls;
    split(&port->arena, port->config.absent_functions, " ", &names);
    for (size_t i = 0; i < names.count && status == SD_OK; i++)
        status = remove_function(port, names.items[i], err);
    free(names.items);
    return status;
}

enum sd_status sd_port_configure(struct sd_port *port, const struct sd_words *options,
                                 const struct sd_words *bugs, const char *model,
                                 struct sd_error *err)
{
    SD_EACH(bug, *bugs)
        SD_TRY(enable_bug(port, *bug, err));
    if (port->has_stored_options)
        SD_TRY(set_former_options(port, err));
    SD_EACH(option, *options)
        SD_TRY(set_option(port, *option, err));
    for (size_t i = 0; i < port->option_count; i++) {
        const struct sundew_option *option = &port->calls.options[i];
        const char *value = sd_option_value(&port->arena, option);
        SD_PUSH(port->options, sd_arena_format(&port->arena, "%s=%s", option->name, value));
    }
    for (size_t i = 0; i < port->text_defaults.count; i++) {
        const struct sundew_text_option *option = &port->calls.text_options[i];
        SD_PUSH(port->options, sd_arena_format(&port->arena, "%s=%s", option->name, option->value));
    }

    port->config = port->calls.config;
    port->config.needed_bytes = port->needed_bytes;
    port->config.needed_files = port->needed_files;
    struct sd_mark mark = sd_memory_mark();
    int64_t result = sd_drive_configure(port, &port->config);
    sd_memory_rollback(&mark);
    if (result == SD_FAULTED)
        return sd_fail(err, SD_EINPUT, "the port's configure failed: %s",
                       sd_printable(&port->arena, sd_run.fault.text));
    if (result < 0)
        return sd_fail(err, SD_EINPUT, "the port refuses this combination of options (%s)",
                       sd_errno_name((int)-result));
    if (!is_text(port->config.contract) || !is_text(port->config.models) ||
        !is_text(port->calls.background_names))
        return sd_fail(
            err, SD_EINPUT,
            "the names of the port's contract, models and background actions must be constant strings");
    SD_TRY(remove_absent_functions(port, err));
    split(&port->arena, port->calls.background_names, "|", &port->actions);
    if ((port->actions.count > 0) != (port->calls.background != NULL))
        return sd_fail(err, SD_EINPUT,
                       "the port needs both background and background_names, or neither");
    SD_TRY(assign_role(port, SD_COMMITS_METADATA, port->calls.commit_action,
                       SUNDEW_DEFAULT_COMMIT_ACTION, err));
    SD_TRY(assign_role(port, SD_WRITES_DATA_BACK, port->calls.writeback_action,
                       SUNDEW_DEFAULT_WRITEBACK_ACTION, err));
    SD_TRY(read_commands(port, err));
    SD_TRY(attach_device(port, model, err));
    SD_TRY(pass_over(port, err));
    return start_up(port, err);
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
    if (port->unit)
        return op == SD_RUN || op == SD_THREAD;
    if (op == SD_THREAD && port->config.is_single_threaded)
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
