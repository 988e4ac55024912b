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

static bool is_fixed(const struct sd_option_cache *option_cache, const char *name,
                     struct sd_arena *arena)
{
    const struct sd_port *port = &option_cache->target->port;
    const char *lead = sd_arena_format(arena, " %s=", name);
    SD_EACH(option, option_cache->port.wanted->options) {
        if (strncasecmp(*option, lead + 1, strlen(lead + 1)) == 0)
            return true;
    }
    for (const struct sundew_bug *bug = port->calls.bugs; bug && bug->name; bug++) {
        if (*bug->enabled && bug->needs && strstr(sd_arena_format(arena, " %s", bug->needs), lead))
            return true;
    }
    return false;
}

void sd_option_cache_init(struct sd_option_cache *option_cache, struct sd_arena *arena)
{
    const struct sd_port *port = &option_cache->target->port;
    for (size_t i = 0; i < port->option_count; i++) {
        const struct sundew_option *option = &port->calls.options[i];
        SD_PUSH(option_cache->defaults, sd_arena_string(arena, port->options.items[i]));
        char *values = is_fixed(option_cache, option->name, arena)
                           ? NULL
                           : sd_arena_string(arena, option->fuzzed);
        while (values)
            SD_PUSH(option_cache->option_values,
                    sd_arena_format(arena, "%s=%s", option->name, strsep(&values, "|")));
    }
}

void sd_option_cache_free(struct sd_option_cache *option_cache)
{
    free(option_cache->option_values.items);
    free(option_cache->defaults.items);
    free(option_cache->current.items);
}

static void describe(const struct sd_words *options, struct sd_text *text)
{
    SD_EACH(option, *options)
        sd_text_add(text, "%s ", *option);
}

bool sd_option_cache_is_open(const struct sd_option_cache *option_cache, struct sd_words *options)
{
    size_t count = 0;
    SD_EACH(option, *options) {
        if (holds(&option_cache->option_values, *option) &&
            !holds(&option_cache->defaults, *option))
            options->items[count++] = *option;
    }
    options->count = count;
    struct sd_text text = {0};
    describe(options, &text);
    bool same = strcmp(sd_text_string(&text), sd_text_string(&option_cache->current)) == 0;
    free(text.items);
    return same;
}

enum sd_status sd_option_cache_open(struct sd_option_cache *option_cache,
                                    const struct sd_words *options, struct sd_error *err)
{
    struct sd_settings settings = *option_cache->port.wanted;
    settings.options = (struct sd_words){0};
    SD_EACH(option, option_cache->port.wanted->options)
        SD_PUSH(settings.options, *option);
    SD_EACH(option, *options)
        SD_PUSH(settings.options, *option);
    enum sd_status status = sd_target_reopen(
        option_cache->target, &settings, option_cache->port.contract, option_cache->port.home, err);
    free(settings.options.items);
    free(option_cache->current.items);
    option_cache->current = (struct sd_text){0};
    struct sd_error ignored;
    if (status == SD_OK)
        describe(options, &option_cache->current);
    else if (options->count > 0)
        sd_option_cache_open(option_cache, &(struct sd_words){0}, &ignored);
    return status;
}
