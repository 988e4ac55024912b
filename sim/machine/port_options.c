#include "sim/machine/port_options.h"

#include "base/file.h"
#include "models/devices/options.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

void sd_port_split(struct sd_arena *arena, const char *text, const char *separators,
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
    sd_port_split(arena, option->choices, "|", &choices);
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

static enum sd_status set_device_option(struct sd_port *port, const char *typed,
                                        struct sd_error *err)
{
    const char *setting;
    SD_TRY(sd_device_option_read(typed, &port->arena, &setting, err));
    SD_EACH(known, port->device_options) {
        if (strncmp(*known, setting, strcspn(setting, "=") + 1) == 0) {
            *known = setting;
            return SD_OK;
        }
    }
    SD_PUSH(port->device_options, setting);
    sd_words_sort(&port->device_options);
    return SD_OK;
}

static enum sd_status set_option(struct sd_port *port, const char *setting, struct sd_error *err)
{
    if (strncasecmp(setting, SD_DEVICE_OPTION_PREFIX, strlen(SD_DEVICE_OPTION_PREFIX)) == 0)
        return set_device_option(port, setting + strlen(SD_DEVICE_OPTION_PREFIX), err);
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
        sd_port_split(&port->arena, option->choices, "|", &words);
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
    sd_port_split(&port->arena, bug->needs, " ", &words);
    for (size_t i = 0; i < words.count && status == SD_OK; i++) {
        const char *need = words.items[i];
        status = strchr(need, '=') ? set_option(port, need, err) : enable_bug(port, need, err);
    }
    free(words.items);
    return status;
}

static enum sd_status set_listed_options(struct sd_port *port, const char *list, const char *member,
                                         struct sd_error *err)
{
    if (!sd_port_is_text(list))
        return sd_fail(err, SD_EINPUT, "the port's %s must be a constant string", member);
    struct sd_words words = {0};
    enum sd_status status = SD_OK;
    sd_port_split(&port->arena, list, " ", &words);
    for (size_t i = 0; i < words.count && status == SD_OK; i++)
        status = set_option(port, words.items[i], err);
    free(words.items);
    return status;
}

enum sd_status sd_port_apply_options(struct sd_port *port, const struct sd_words *options,
                                     const struct sd_words *bugs, struct sd_error *err)
{
    SD_EACH(bug, *bugs)
        SD_TRY(enable_bug(port, *bug, err));
    if (port->has_stored_options)
        SD_TRY(set_listed_options(port, port->calls.former_options, "former_options", err));
    else if (port->runs_program)
        SD_TRY(set_listed_options(port, port->calls.program_options, "program_options", err));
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
    SD_EACH(setting, port->device_options)
        SD_PUSH(port->options,
                sd_arena_format(&port->arena, SD_DEVICE_OPTION_PREFIX "%s", *setting));
    return SD_OK;
}
