#include "explore/fuzz/option_cache.h"

#include <string.h>
#include <strings.h>

static bool holds(const struct sd_words *words, const char *word)
{
    SD_EACH(known, *words) {
        if (strcmp(*known, word) == 0)
            return true;
    }
    return false;
}

static bool is_fixed(const struct sd_variety *variety, const char *name, struct sd_arena *arena)
{
    const struct sd_port *port = &variety->target->port;
    const char *lead = sd_arena_format(arena, " %s=", name);
    SD_EACH(option, variety->port.wanted->options) {
        if (strncasecmp(*option, lead + 1, strlen(lead + 1)) == 0)
            return true;
    }
    for (const struct sundew_bug *bug = port->calls.bugs; bug && bug->name; bug++) {
        if (*bug->enabled && bug->needs && strstr(sd_arena_format(arena, " %s", bug->needs), lead))
            return true;
    }
    return false;
}

void sd_variety_init(struct sd_variety *variety, struct sd_arena *arena)
{
    const struct sd_port *port = &variety->target->port;
    for (size_t i = 0; i < port->option_count; i++) {
        const struct sundew_option *option = &port->calls.options[i];
        SD_PUSH(variety->defaults, sd_arena_string(arena, port->options.items[i]));
        char *values =
            is_fixed(variety, option->name, arena) ? NULL : sd_arena_string(arena, option->fuzzed);
        while (values)
            SD_PUSH(variety->settings,
                    sd_arena_format(arena, "%s=%s", option->name, strsep(&values, "|")));
    }
}

void sd_variety_free(struct sd_variety *variety)
{
    free(variety->settings.items);
    free(variety->defaults.items);
    free(variety->current.items);
}

static void describe(const struct sd_words *options, struct sd_text *text)
{
    SD_EACH(option, *options)
        sd_text_add(text, "%s ", *option);
}

bool sd_variety_is_open(const struct sd_variety *variety, struct sd_words *options)
{
    size_t count = 0;
    SD_EACH(option, *options) {
        if (holds(&variety->settings, *option) && !holds(&variety->defaults, *option))
            options->items[count++] = *option;
    }
    options->count = count;
    struct sd_text text = {0};
    describe(options, &text);
    bool same = strcmp(sd_text_string(&text), sd_text_string(&variety->current)) == 0;
    free(text.items);
    return same;
}

enum sd_status sd_variety_open(struct sd_variety *variety, const struct sd_words *options,
                               struct sd_error *err)
{
    struct sd_setup setup = *variety->port.wanted;
    setup.options = (struct sd_words){0};
    SD_EACH(option, variety->port.wanted->options)
        SD_PUSH(setup.options, *option);
    SD_EACH(option, *options)
        SD_PUSH(setup.options, *option);
    enum sd_status status =
        sd_target_reopen(variety->target, &setup, variety->port.contract, variety->port.home, err);
    free(setup.options.items);
    free(variety->current.items);
    variety->current = (struct sd_text){0};
    struct sd_error ignored;
    if (status == SD_OK)
        describe(options, &variety->current);
    else if (options->count > 0)
        sd_variety_open(variety, &(struct sd_words){0}, &ignored);
    return status;
}
