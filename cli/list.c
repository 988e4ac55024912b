#include "cli/cli.h"

#include "base/file.h"
#include "models/reference/calls/row.h"
#include "traces/json.h"

static const char *shown(struct invocation *run, const char *text)
{
    return sd_printable(&run->arena, text ? text : "");
}

static const char *range_of(struct invocation *run, const struct sundew_option *option)
{
    return option->choices
               ? option->choices
               : sd_arena_format(&run->arena, "%ld..%ld", option->minimum, option->maximum);
}

/* Those that a port need not have, and this one has. */
static struct sd_words optional_calls(struct invocation *run, const struct sd_port *port)
{
    struct sd_words names = {.items = SD_NEW(&run->arena, const char *, SD_OP_COUNT)};
    for (enum sd_op op = 0; op < SD_OP_COUNT; op++) {
        bool is_optional = sd_op_rows[op]->needs[0].name || sd_op_is(op, SD_ON_KEYS);
        if (is_optional && sd_port_supports(port, op))
            names.items[names.count++] = sd_op_name(op);
    }
    return names;
}

static struct sd_words options_of(struct invocation *run, const struct sundew_variant *variant)
{
    struct sd_words options = {.items =
                                   SD_NEW(&run->arena, const char *, SD_COUNT(variant->options))};
    for (size_t i = 0; i < SD_COUNT(variant->options) && variant->options[i]; i++)
        options.items[options.count++] = variant->options[i];
    return options;
}

static void print_variants(struct invocation *run, const struct sd_port *port)
{
    struct sd_text *text = &run->output;
    sd_text_add(text, "%s", port->variant_count ? "\nVariants:\n" : "");
    for (size_t i = 0; i < port->variant_count; i++) {
        const struct sundew_variant *variant = &port->calls.variants[i];
        struct sd_words options = options_of(run, variant);
        sd_text_add(text, "  %s:", variant->name);
        SD_EACH(option, options) {
            sd_text_add(text, " --option ");
            sd_text_shell_word(text, shown(run, *option));
        }
        sd_text_add(text, "\n      %s\n", shown(run, variant->summary));
    }
}

static json_t *variants_json(struct invocation *run, const struct sd_port *port)
{
    json_t *variants = json_array();
    for (size_t i = 0; i < port->variant_count; i++) {
        const struct sundew_variant *variant = &port->calls.variants[i];
        struct sd_words options = options_of(run, variant);
        json_t *list = json_array();
        SD_EACH(option, options)
            json_array_append_new(list, sd_json_text(*option));
        json_array_append_new(variants,
                              json_pack("{s:s, s:o, s:o}", "name", variant->name, "summary",
                                        sd_json_text(variant->summary), "options", list));
    }
    return variants;
}

static void print_port(struct invocation *run, const struct sd_port *port)
{
    struct sd_text *text = &run->output;
    sd_text_add(text, "%s: %s\n\nOptions:%s\n", shown(run, port->calls.name),
                shown(run, port->calls.summary),
                port->option_count + port->text_defaults.count > 0 ? "" : " none");
    for (size_t i = 0; i < port->option_count; i++) {
        const struct sundew_option *option = &port->calls.options[i];
        sd_text_add(text, "  %s=%s (default %s)\n      %s\n", shown(run, option->name),
                    shown(run, range_of(run, option)),
                    shown(run, sd_option_value(&run->arena, option)), shown(run, option->summary));
    }
    for (size_t i = 0; i < port->text_defaults.count; i++) {
        const struct sundew_text_option *option = &port->calls.text_options[i];
        sd_text_add(text, "  %s=TEXT (default '%s')\n      %s\n", shown(run, option->name),
                    shown(run, option->value), shown(run, option->summary));
    }
    sd_text_add(text, "\nBugs:%s\n", port->bug_count ? "" : " none");
    for (size_t i = 0; i < port->bug_count; i++) {
        const struct sundew_bug *bug = &port->calls.bugs[i];
        const char *alias = sd_bug_alias(port, bug, &run->arena);
        sd_text_add(text, "  %s%s\n      %s\n", shown(run, bug->name),
                    alias ? sd_arena_format(&run->arena, " (%s)", shown(run, alias)) : "",
                    shown(run, bug->summary));
    }
    print_variants(run, port);
    struct sd_words calls = optional_calls(run, port);
    if (calls.count > 0)
        sd_text_add(text, "\nOptional calls:\n  %s\n", sd_words_join(&calls, " ", &run->arena));
    sd_text_add(text, "%s", port->units.count ? "\nUnits:\n" : "");
    SD_EACH(unit, port->units)
        sd_text_add(text, "  %s\n", shown(run, *unit));
}

static json_t *port_json(struct invocation *run, const struct sd_port *port)
{
    json_t *options = json_array();
    json_t *bugs = json_array();
    for (size_t i = 0; i < port->option_count; i++) {
        const struct sundew_option *option = &port->calls.options[i];
        json_array_append_new(options, json_pack("{s:o, s:o, s:o, s:o}", "name",
                                                 sd_json_text(option->name), "default",
                                                 sd_json_text(sd_option_value(&run->arena, option)),
                                                 "values", sd_json_text(range_of(run, option)),
                                                 "summary", sd_json_text(option->summary)));
    }
    for (size_t i = 0; i < port->text_defaults.count; i++) {
        const struct sundew_text_option *option = &port->calls.text_options[i];
        json_array_append_new(options,
                              json_pack("{s:o, s:o, s:s, s:o}", "name", sd_json_text(option->name),
                                        "default", sd_json_text(option->value), "values", "TEXT",
                                        "summary", sd_json_text(option->summary)));
    }
    for (size_t i = 0; i < port->bug_count; i++) {
        const struct sundew_bug *bug = &port->calls.bugs[i];
        json_array_append_new(
            bugs, json_pack("{s:o, s:o, s:o, s:o, s:o}", "name", sd_json_text(bug->name), "flytrap",
                            bug->flytrap ? json_integer(bug->flytrap) : json_null(), "summary",
                            sd_json_text(bug->summary), "needs", sd_json_text(bug->needs), "alias",
                            sd_json_text(sd_bug_alias(port, bug, &run->arena))));
    }
    json_t *units = json_array();
    SD_EACH(unit, port->units)
        json_array_append_new(units, sd_json_text(*unit));
    json_t *calls = json_array();
    struct sd_words names = optional_calls(run, port);
    SD_EACH(name, names)
        json_array_append_new(calls, sd_json_text(*name));
    return json_pack("{s:i, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "version", SD_JSON_VERSION, "name",
                     sd_json_text(port->calls.name), "summary", sd_json_text(port->calls.summary),
                     "options", options, "bugs", bugs, "units", units, "calls", calls, "variants",
                     variants_json(run, port));
}

static enum sd_status open_port(struct invocation *run, const char *target, struct sd_error *err)
{
    const char *path;
    sd_target_close(&run->target);
    SD_TRY(sd_target_find(target, run->home, &run->arena, &path, err));
    return sd_port_open(&run->target.port, path, run->arguments.settings.symbol, err);
}

static enum sd_status summarise(struct invocation *run, const char *folder, const char *name,
                                const char **summary, struct sd_error *err)
{
    if (sd_ends_with(folder, "/ports")) {
        SD_TRY(open_port(run, name, err));
        *summary = run->target.port.calls.summary;
    } else if (sd_ends_with(folder, "/bounds")) {
        sd_bounds_free(&run->plan.bounds);
        SD_TRY(sd_bounds_load(name, folder, &run->arena, &run->plan.bounds, err));
        *summary = run->plan.bounds.summary;
    } else {
        struct sd_contract contract;
        SD_TRY(sd_contract_load(name, folder, &run->arena, &contract, err));
        *summary = contract.summary;
    }
    return SD_OK;
}

static enum sd_status list_folder(struct invocation *run, const char *kind, const char *suffix,
                                  json_t *all, struct sd_error *err)
{
    const char *folder = sd_arena_format(&run->arena, "%s/%s", run->home, kind);
    struct sd_words names = {0};
    enum sd_status status = SD_OK;
    json_t *array = json_array();
    json_object_set_new(all, kind, array);
    sd_list_folder(folder, suffix, &run->arena, &names);
    sd_text_add(&run->output, "%s:\n", kind);
    for (size_t i = 0; i < names.count && status == SD_OK; i++) {
        const char *summary = NULL;
        status = summarise(run, folder, names.items[i], &summary, err);
        sd_text_add(&run->output, "  %-23s %s\n", shown(run, names.items[i]), shown(run, summary));
        json_array_append_new(array, json_pack("{s:o, s:o}", "name", sd_json_text(names.items[i]),
                                               "summary", sd_json_text(summary)));
    }
    free(names.items);
    return status;
}

static enum sd_status list_everything(struct invocation *run, struct sd_error *err)
{
    json_t *all = json_pack("{s:i}", "version", SD_JSON_VERSION);
    enum sd_status status = list_folder(run, "ports", ".so", all, err);
    if (status == SD_OK)
        status = list_folder(run, "bounds", ".xml", all, err);
    if (status == SD_OK)
        status = list_folder(run, "contracts", ".xml", all, err);
    if (run->arguments.json || status != SD_OK)
        run->output.count = 0;
    if (run->arguments.json && status == SD_OK)
        sd_json_finish(all, &run->output);
    else
        json_decref(all);
    return status;
}

enum sd_status command_list(struct invocation *run, struct sd_error *err)
{
    if (run->arguments.operands.count == 0)
        return list_everything(run, err);
    SD_TRY(open_port(run, run->arguments.operands.items[0], err));
    if (run->arguments.json)
        sd_json_finish(port_json(run, &run->target.port), &run->output);
    else
        print_port(run, &run->target.port);
    return SD_OK;
}
