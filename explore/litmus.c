#include "explore/litmus.h"

#include "explore/crash.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

enum {
    STATE_LIMIT = 1 << 20
};

struct listing {
    const struct sd_litmus *litmus;
    const struct sd_space *space;
    struct sd_arena *arena;
    struct sd_words *states;
    struct sd_map known;
    const struct sd_model *model;
    struct sd_crasher crasher;
    struct sd_totals totals;
};

static void enter(void *context, const struct sd_space *space)
{
    ((struct listing *)context)->space = space;
}

static void leave(void *context)
{
    ((struct listing *)context)->space = NULL;
}

/* Recovery reads every variable. A byte that is not watched keeps its initial zero. */
static const void *read_variables(void *context, struct sd_space *settled,
                                  struct sd_decider decider, struct sd_log *log,
                                  struct sd_arena *arena)
{
    (void)log;
    const struct listing *listing = context;
    const struct sd_space *space = settled ? settled : listing->space;
    struct sd_text text = {0};
    SD_EACH(variable, listing->litmus->variables) {
        uint32_t line = sd_map_get(&space->line_index, variable->offset / SD_LINE);
        uint64_t value = 0;
        for (uint64_t i = 0; line && i < SD_WORD; i++) {
            if (!(space->lines.items[line - 1].watched & sd_line_mask(variable->offset + i, 1)))
                continue;
            sd_atom symbol = sd_space_symbol(space, variable->offset + i);
            uint64_t byte =
                settled ? sd_space_value(settled, symbol) : decider.decide(decider.context, symbol);
            value |= byte << 8 * i;
        }
        sd_text_add(&text, "%s%s=%" PRIu64, text.count ? " " : "", variable->name, value);
    }
    return sd_text_finish(&text, arena);
}

static enum sd_reaction collect(void *context, const void *outcome, struct sd_crash *crash)
{
    (void)crash;
    struct listing *listing = context;
    if (!sd_map_put(&listing->known, XXH3_64bits(outcome, strlen(outcome)), 1))
        SD_PUSH(*listing->states, sd_arena_string(listing->arena, outcome));
    return listing->states->count < STATE_LIMIT ? SD_PASSED : SD_ABANDONED;
}

static bool crash_run(void *context, const struct sd_events *events)
{
    struct listing *listing = context;
    struct sd_pending pending = {.model = listing->model};
    struct sd_stretch stretch = {events->items, 0, events->count, &pending};
    bool whole =
        sd_crash_everywhere(&listing->crasher, stretch, &listing->totals, &listing->totals);
    sd_pending_free(&pending);
    return whole && !listing->totals.counts.unaccounted_points;
}

enum sd_status sd_litmus_states(const struct sd_litmus *litmus, const struct sd_model *model,
                                enum sd_strategy strategy, struct sd_arena *arena,
                                struct sd_words *states, struct sd_error *err)
{
    static const struct sd_recovery recovery = {
        .enter = enter, .leave = leave, .run = read_variables, .judge = collect};
    struct listing listing = {.litmus = litmus, .arena = arena, .states = states, .model = model};
    struct sd_setup setup = {.strategy = strategy, .budget = STATE_LIMIT, .crashes = 1};
    sd_crasher_init(&listing.crasher, &setup, &recovery, &listing);
    sd_totals_init(&listing.totals);
    bool whole = sd_litmus_run(litmus, model, crash_run, &listing);
    if (!whole && *listing.crasher.limit.message)
        *err = listing.crasher.limit;
    else if (!whole)
        sd_error_set(err, "the program has too many states to list: over %d", STATE_LIMIT);
    sd_totals_free(&listing.totals);
    sd_crasher_free(&listing.crasher);
    sd_map_free(&listing.known);
    sd_words_sort(states);
    return whole ? SD_OK : SD_ELIMIT;
}
