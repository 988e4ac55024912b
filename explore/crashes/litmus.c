#include "explore/crashes/litmus.h"

#include "base/digest.h"
#include "explore/crashes/crash.h"

#include <inttypes.h>
#include <string.h>

/* Many runs and crash points can leave the same few states, so the work has a limit of its own.
 * A step is about one pass of an inner loop, and the weights are those measured. */
static const int64_t step_limit = INT64_C(1) << 31;
enum {
    STEPS_PER_VARIABLE = 100,
    STEPS_PER_EVENT = 100
};

struct listing {
    const struct sd_litmus *litmus;
    const struct sd_space *space;
    struct sd_arena *arena;
    struct sd_words *states;
    struct sd_digest_map known;
    const struct sd_model *model;
    struct sd_crasher crasher;
    struct sd_totals totals;
    int64_t steps_left;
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

/* At least so many of the options differ: each that is the highest or the lowest so far. */
static uint64_t count_records(const struct sd_cell *cell)
{
    const sd_atom *lowest = cell->options->bytes;
    const sd_atom *highest = lowest;
    uint64_t count = 1;
    for (uint32_t i = 1; i < cell->option_count; i++) {
        const sd_atom *bytes = cell->options[i].bytes;
        if (memcmp(bytes, lowest, cell->size * sizeof *bytes) < 0)
            lowest = bytes;
        if (memcmp(bytes, highest, cell->size * sizeof *bytes) > 0)
            highest = bytes;
        count += lowest == bytes || highest == bytes;
    }
    return count;
}

/* Charges for one class of the point. Groups persist independently, so their states multiply: false
 * if a lower bound on that product is too many already. */
static bool afford_class(struct listing *listing, const struct sd_space *space)
{
    uint64_t least = 1;
    listing->steps_left -= STEPS_PER_VARIABLE * (int64_t)listing->litmus->variables.count;
    SD_EACH(group, space->groups) {
        const struct sd_cell *cells = &space->cells.items[group->first_cell];
        uint64_t most = 1;
        for (const struct sd_cell *cell = cells; cell < cells + group->cell_count; cell++) {
            listing->steps_left -= 2 * (int64_t)group->stage_count * cell->option_count;
            uint64_t records = count_records(cell);
            most = SD_MAX(most, records);
        }
        least *= most;
        if (least > SD_LITMUS_STATE_LIMIT)
            return false;
    }
    return listing->steps_left >= 0;
}

static enum sd_reaction collect(void *context, const void *outcome, struct sd_crash *crash)
{
    struct listing *listing = context;
    if (!sd_digest_map_put(&listing->known, sd_digest_string(outcome), 1))
        SD_PUSH(*listing->states, sd_arena_string(listing->arena, outcome));
    bool goes_on =
        listing->states->count <= SD_LITMUS_STATE_LIMIT && afford_class(listing, &crash->space);
    return goes_on ? SD_PASSED : SD_ABANDONED;
}

static bool crash_run(void *context, const struct sd_events *events)
{
    struct listing *listing = context;
    struct sd_pending pending = {.model = listing->model};
    struct sd_stretch stretch = {events->items, 0, events->count, &pending};
    listing->steps_left -= STEPS_PER_EVENT * (int64_t)events->count;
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
    struct listing listing = {.litmus = litmus,
                              .arena = arena,
                              .states = states,
                              .model = model,
                              .steps_left = step_limit};
    struct sd_settings settings = {.strategy = strategy, .budget = UINT64_MAX, .crashes = 1};
    sd_crasher_init(&listing.crasher, &settings, &recovery, &listing);
    sd_totals_init(&listing.totals);
    bool whole = sd_litmus_run(litmus, model, crash_run, &listing, &listing.steps_left);
    if (!whole && *listing.crasher.limit.message)
        *err = listing.crasher.limit;
    else if (!whole && listing.steps_left < 0)
        sd_error_set(
            err, "the program has too many states to list within the limit of %" PRId64 " steps",
            step_limit);
    else if (!whole)
        sd_error_set(err, "the program has too many states to list: the limit is %d",
                     SD_LITMUS_STATE_LIMIT);
    sd_totals_free(&listing.totals);
    sd_crasher_free(&listing.crasher);
    sd_digest_map_free(&listing.known);
    if (!whole)
        return SD_EINPUT;
    sd_words_sort(states);
    return SD_OK;
}
