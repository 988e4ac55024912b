#include "models/devices/options.h"

#include <sundew/port.h>

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const struct sd_device_option size_option = {.name = "size"};

/* NULL if the setting is another option's. */
static const char *value_for(const char *setting, const char *name)
{
    size_t length = strlen(name);
    return strncmp(setting, name, length) == 0 && setting[length] == '=' ? setting + length + 1
                                                                         : NULL;
}

static const char *last_value(const struct sd_words *settings, const char *name)
{
    const char *value = NULL;
    SD_EACH(setting, *settings) {
        if (value_for(*setting, name))
            value = value_for(*setting, name);
    }
    return value;
}

static const struct sd_device_option *option_named(const struct sd_model *model, const char *name)
{
    for (const struct sd_device_option *option = model->options; option && option->name; option++) {
        if (strcmp(option->name, name) == 0)
            return option;
    }
    return NULL;
}

static char *trim(const char *text, size_t length, struct sd_arena *arena)
{
    for (; length > 0 && isspace((unsigned char)*text); length--)
        text++;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return sd_arena_substring(arena, text, length);
}

/* Devices that share an option's name share its choices. */
static enum sd_status find_option(const char *name, const struct sd_device_option **found,
                                  struct sd_error *err)
{
    struct sd_words names = {0};
    size_t index = 0;
    SD_PUSH(names, size_option.name);
    for (const struct sd_model *const *model = sd_models(); *model; model++) {
        for (const struct sd_device_option *each = (*model)->options; each && each->name; each++)
            SD_PUSH(names, each->name);
    }
    sd_words_sort(&names);
    enum sd_status status =
        sd_match_word(name, "device option", names.items, names.count, &index, err);
    *found = &size_option;
    for (const struct sd_model *const *model = sd_models(); *model; model++) {
        if (option_named(*model, names.items[index]))
            *found = option_named(*model, names.items[index]);
    }
    free(names.items);
    return status;
}

static enum sd_status match_choice(const struct sd_device_option *option, struct sd_arena *arena,
                                   const char **value, struct sd_error *err)
{
    struct sd_words choices = {0};
    size_t index = 0;
    for (char *rest = sd_arena_string(arena, option->choices); rest;)
        SD_PUSH(choices, strsep(&rest, "|"));
    enum sd_status status = sd_match_word(
        *value, sd_arena_format(arena, "value of " SD_DEVICE_OPTION_PREFIX "%s", option->name),
        choices.items, choices.count, &index, err);
    if (status == SD_OK && choices.items)
        *value = choices.items[index];
    free(choices.items);
    return status;
}

enum sd_status sd_device_option_read(const char *typed, struct sd_arena *arena,
                                     const char **setting, struct sd_error *err)
{
    const struct sd_device_option *option;
    size_t length = strcspn(typed, "=");
    SD_TRY(find_option(trim(typed, length, arena), &option, err));
    if (!typed[length])
        return sd_fail(err, SD_EINPUT,
                       "an option needs a value, as in " SD_DEVICE_OPTION_PREFIX "%s=%s",
                       option->name, option->choices ? option->choices : "NUMBER");
    const char *value = trim(typed + length + 1, strlen(typed + length + 1), arena);
    if (option->choices)
        SD_TRY(match_choice(option, arena, &value, err));
    *setting = sd_arena_format(arena, "%s=%s", option->name, value);
    return SD_OK;
}

static enum sd_status read_number(const struct sd_words *settings, const char *name, uint64_t least,
                                  uint64_t most, uint64_t *number, struct sd_error *err)
{
    const char *value = last_value(settings, name);
    if (value && (!sd_parse_number(value, number) || *number < least || *number > most))
        return sd_fail(err, SD_EINPUT,
                       SD_DEVICE_OPTION_PREFIX "%s takes a number of bytes from %" PRIu64
                                               " to %" PRIu64 ", not '%.80s'",
                       name, least, most, value);
    return SD_OK;
}

enum sd_status sd_device_options_resize(const struct sd_words *settings,
                                        struct sundew_config *config, struct sd_error *err)
{
    const struct {
        const char *name;
        uint32_t *size;
    } sizes[] = {{"sector_size", &config->sector_size},
                 {"read_size", &config->read_size},
                 {"program_size", &config->program_size},
                 {"erase_size", &config->erase_size}};
    for (size_t i = 0; i < SD_COUNT(sizes); i++) {
        uint64_t size = *sizes[i].size;
        SD_TRY(read_number(settings, sizes[i].name, 1, UINT32_MAX, &size, err));
        *sizes[i].size = (uint32_t)size;
    }
    return read_number(settings, size_option.name, 1, INT64_MAX, &config->device_size, err);
}

bool sd_model_takes(const struct sd_model *model, const char *setting)
{
    for (const struct sd_device_option *option = model->options; option && option->name; option++) {
        if (value_for(setting, option->name))
            return true;
    }
    return value_for(setting, size_option.name) != NULL;
}

const char *sd_model_option_names(const struct sd_model *model, struct sd_arena *arena)
{
    struct sd_text text = {0};
    sd_text_add(&text, "%s", size_option.name);
    for (const struct sd_device_option *option = model->options; option && option->name; option++)
        sd_text_add(&text, ", %s", option->name);
    return sd_text_finish(&text, arena);
}

const char *sd_device_text(const struct sd_model *model, const char *name)
{
    return option_named(model, name) ? last_value(&model->given_options, name) : NULL;
}

enum sd_status sd_device_number(const struct sd_model *model, const char *name, uint32_t *number,
                                struct sd_error *err)
{
    uint64_t wide = *number;
    SD_TRY(read_number(&model->given_options, name, 0, UINT32_MAX, &wide, err));
    *number = (uint32_t)wide;
    return SD_OK;
}

bool sd_device_chooses(const struct sd_model *model, const char *name, const char *choice)
{
    const struct sd_device_option *option = option_named(model, name);
    const char *value = sd_device_text(model, name);
    if (!option)
        return false;
    if (value)
        return strcmp(value, choice) == 0;
    return sd_starts_with(option->choices, choice) && option->choices[strlen(choice)] == '|';
}
