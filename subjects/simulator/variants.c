/* subjects/simulator/variants.c: gives a suite's part the options of one of the port's variants. */
#include "subjects/simulator/parts.h"

#include "sim/machine/commands.h"

#include <assert.h>
#include <string.h>
#include <strings.h>

void sd_simulator_prepare_variants(struct sd_simulator *simulator, struct sd_source *source)
{
    const struct sd_target *target = simulator->target;
    bool has_variant = false;
    SD_EACH(part, simulator->plan->suite.parts)
        has_variant = has_variant || part->variant;
    if (!has_variant)
        return;
    struct sd_settings settings = target->settings;
    settings.options = target->given_options;
    if (!target->has_given_contract)
        settings.contract = (struct sd_contract){0}; /* A variant may promise more, or less. */
    simulator->run_settings = sd_settings_keep(&settings, simulator->arena);
    /* Reopening frees what the port has lent. */
    simulator->home = sd_arena_string(simulator->arena, target->port.home);
    source->actions.items = SD_KEEP(simulator->arena, source->actions);
    SD_EACH(action, source->actions)
        *action = sd_arena_string(simulator->arena, *action);
}

/* The user's option that the variant would override, or NULL. */
static const char *find_clash(const struct sd_words *given, const char *option)
{
    SD_EACH(own, *given) {
        if (strncasecmp(*own, option, strcspn(option, "=") + 1) == 0 && strcmp(*own, option) != 0)
            return *own;
    }
    return NULL;
}

static enum sd_status reopen(struct sd_simulator *simulator, const struct sundew_variant *variant,
                             struct sd_error *err)
{
    struct sd_settings settings = *simulator->run_settings;
    struct sd_words *options = &settings.options;
    options->items =
        SD_NEW(simulator->arena, const char *, options->count + SD_COUNT(variant->options));
    options->count = 0;
    SD_EACH(option, simulator->run_settings->options)
        options->items[options->count++] = *option;
    for (size_t i = 0; variant && i < SD_COUNT(variant->options) && variant->options[i]; i++) {
        const char *clash = find_clash(&simulator->run_settings->options, variant->options[i]);
        if (clash)
            return sd_fail(err, SD_EINPUT, "it would override --option %.200s", clash);
        if (sd_port_skips_mkfs_option(&simulator->target->port, variant->options[i]))
            return sd_fail(err, SD_EINPUT, "it needs mkfs, which --start replaces");
        options->items[options->count++] = sd_arena_string(simulator->arena, variant->options[i]);
    }
    return sd_target_reopen(simulator->target, &settings, NULL, simulator->home, err);
}

void sd_simulator_enter_variant(struct sd_simulator *simulator, const char *name)
{
    struct sd_error err;
    assert(!simulator->session.target);
    simulator->variant = name;
    simulator->variant_lack = NULL;
    if (name && reopen(simulator, sd_port_variant(&simulator->target->port, name), &err) == SD_OK)
        return;
    if (name)
        simulator->variant_lack =
            sd_printable(simulator->arena, sd_arena_format(simulator->arena, "the variant %s (%s)",
                                                           name, err.message));
    bool opens_as_before = reopen(simulator, NULL, &err) == SD_OK;
    assert(opens_as_before);
}
