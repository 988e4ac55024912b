#include "explore/crashes/crash.h"

#include "base/assert.h"
#include "explore/crashes/point.h"

enum {
    FAILURE_LIMIT = 16
};

void sd_crasher_init(struct sd_crasher *crasher, const struct sd_settings *settings,
                     const struct sd_recovery *recovery, void *context)
{
    *crasher = (struct sd_crasher){.settings = settings, .recovery = recovery, .context = context};
    crasher->points = sd_alloc(SD_CRASH_LIMIT * sizeof *crasher->points);
    for (unsigned depth = 0; depth < SD_CRASH_LIMIT; depth++) {
        struct sd_point *point = &crasher->points[depth];
        point->crasher = crasher;
        point->crash.depth = depth;
        point->crash.below = depth ? &point[-1].crash : NULL;
        point->log.arena = &crasher->arena;
        sd_space_init(&point->crash.space);
        mpz_inits(point->states, point->covered, point->weight, point->unjudged, NULL);
    }
}

void sd_crasher_free(struct sd_crasher *crasher)
{
    for (struct sd_point *point = crasher->points; point < crasher->points + SD_CRASH_LIMIT;
         point++) {
        sd_space_free(&point->crash.space);
        mpz_clears(point->states, point->covered, point->weight, point->unjudged, NULL);
        free(point->chooser.path.items);
        sd_digest_map_free(&point->seen);
        free(point->alternatives.items);
        free(point->answers.items);
        sd_tears_free(&point->tears);
        sd_pending_free(&point->own_pending);
        sd_log_free(&point->log);
    }
    free(crasher->points);
    sd_arena_free(&crasher->arena);
}

static uint8_t note_answer(void *context, sd_atom symbol)
{
    struct sd_point *point = context;
    uint8_t value = point->decider.decide(point->decider.context, symbol);
    SD_PUSH(point->answers,
            (struct sd_answer){.symbol = symbol, .compared_with = SD_WHOLE_VALUE, .value = value});
    return value;
}

static int note_order(void *context, sd_atom symbol, sd_atom value)
{
    struct sd_point *point = context;
    int order = point->decider.compare(point->decider.context, symbol, value);
    SD_PUSH(point->answers, (struct sd_answer){.symbol = symbol,
                                               .compared_with = (uint16_t)value,
                                               .value = (uint8_t)(1 + order)});
    return order;
}

static bool note_wholeness(void *context, const struct sd_checksum_input *input)
{
    struct sd_point *point = context;
    bool is_whole = point->decider.is_whole(point->decider.context, input);
    for (size_t i = 0; i < input->count; i++)
        SD_PUSH(point->answers,
                (struct sd_answer){.symbol = input->symbols[i], .compared_with = SD_CHECKSUM_BYTE});
    SD_PUSH(point->answers,
            (struct sd_answer){.symbol = (sd_atom)input->count,
                               .compared_with =
                                   input->continues ? SD_CONTINUED_CHECKSUM : SD_NEW_CHECKSUM,
                               .value = is_whole});
    return is_whole;
}

static bool favours_newest(void *context, uint64_t offset)
{
    const struct sd_point *point = context;
    return point->decider.favours_newest(point->decider.context, offset);
}

static uint8_t guess(void *context, sd_atom symbol, bool newest)
{
    const struct sd_point *point = context;
    return point->decider.guess(point->decider.context, symbol, newest);
}

static struct sd_decider noting(struct sd_point *point, const struct sd_decider *decider)
{
    if (decider && decider->describe)
        return *decider;
    point->decider = decider ? *decider : (struct sd_decider){0};
    return (struct sd_decider){.decide = note_answer,
                               .context = point,
                               .favours_newest = favours_newest,
                               .compare = point->decider.compare ? note_order : NULL,
                               .guess = point->decider.guess ? guess : NULL,
                               .is_whole = point->decider.is_whole ? note_wholeness : NULL};
}

static struct sd_recovered run(struct sd_point *point, const struct sd_decider *decider)
{
    struct sd_crasher *crasher = point->crasher;
    for (struct sd_point *each = crasher->points; decider && each <= point; each++) {
        if (!each->shown)
            crasher->recovery->enter(crasher->context, &each->crash.space);
        each->shown = true;
    }
    point->log.events.count = 0;
    sd_tears_rewind(&point->tears);
    bool crashes_again = point->crash.depth + 1 < crasher->settings->crashes;
    struct sd_recovered recovered = {0};
    recovered.outcome = crasher->recovery->run(
        crasher->context, decider ? NULL : &point->crash.space, noting(point, decider),
        crashes_again ? &point->log : NULL, &crasher->arena);
    recovered.events = SD_KEEP(&crasher->arena, point->log.events);
    recovered.event_count = point->log.events.count;
    return recovered;
}

struct sd_recovered *sd_point_recover(struct sd_point *point, const struct sd_decider *decider,
                                      size_t *keep)
{
    struct sd_arena *arena = &point->crasher->arena;
    bool remembers = decider && !decider->describe &&
                     (point->crasher->recovery->is_external ||
                      sd_uses(point->crasher->settings, SD_RECOVERY_MEMO));
    point->answers.count = 0;
    struct sd_recovered *known = NULL;
    /* Another process need not read in the same order twice, so the questions that led here stay.
     */
    if (remembers && point->crasher->recovery->is_external)
        known = sd_memo_find(*point->memo, noting(point, decider));
    else if (remembers)
        known = sd_memo_find(*point->memo, *decider);
    *keep = known ? SIZE_MAX : arena->used;
    if (known)
        return known;
    struct sd_recovered fresh = run(point, decider);
    /* Once the arena is this full, nothing above is remembered either, so all of it can go. */
    if (!remembers || *keep > sd_cache_size(point->crasher->settings))
        return sd_arena_copy(arena, &fresh, sizeof fresh);
    known = sd_memo_add(point->memo, point->answers.items, point->answers.count, arena);
    if (!known)
        return SD_NEW(arena, struct sd_recovered, 1);
    *known = fresh;
    *keep = SIZE_MAX;
    return known;
}

void sd_point_rehearse(struct sd_point *point, struct sd_decider decider)
{
    size_t used = point->crasher->arena.used;
    point->answers.count = 0;
    run(point, &decider);
    sd_arena_release(&point->crasher->arena, used);
}

static bool has_failed_enough(const struct sd_point *point)
{
    return point->failures >= (point->crasher->recovery->is_external ? 1 : FAILURE_LIMIT);
}

bool sd_point_is_spent(const struct sd_point *point, uint64_t budget)
{
    return point->abandoned || point->classes >= budget || has_failed_enough(point);
}

void sd_point_fell_short(struct sd_point *point, enum sd_shortfall why, uint32_t address)
{
    const struct sd_crasher *crasher = point->crasher;
    if (has_failed_enough(point)) {
        why = SD_MANY_FAILURES;
        address = 0;
    }
    if (crasher->recovery->fell_short && !point->abandoned)
        crasher->recovery->fell_short(crasher->context, why, address);
}

static void start_over(struct sd_point *point)
{
    mpz_set_ui(point->covered, 0);
    mpz_set_ui(point->unjudged, 0);
    point->classes = point->failures = 0;
    sd_chooser_reset(&point->chooser);
    sd_digest_map_clear(&point->seen);
    sd_tears_clear(&point->tears);
}

/* One cause's failures must not hide another's. These states may have been covered already, so they
 * add nothing to what is. */
static void look_past_failures(struct sd_point *point, bool (*strategy)(struct sd_point *))
{
    const struct sd_crasher *crasher = point->crasher;
    size_t mark = sd_space_mark(&point->crash.space);
    while (has_failed_enough(point) && !point->abandoned &&
           crasher->recovery->exclude(crasher->context, &point->crash)) {
        point->crash.is_narrowed = true;
        point->classes = point->failures = 0;
        sd_chooser_reset(&point->chooser);
        sd_digest_map_clear(&point->seen);
        strategy(point);
        point->totals->counts.recoveries += point->classes;
    }
    point->crash.is_narrowed = false;
    sd_space_undo(&point->crash.space, mark);
}

/* ---- Checksums as choices ---- */

/* True if no class has failed, or the judge has abandoned the stretch. */
static bool try_choices(struct sd_point *point, bool *finished)
{
    point->crash.is_tentative = true;
    *finished = sd_cover_lazily(point);
    point->crash.is_tentative = false;
    if (!point->is_in_doubt)
        return true;
    point->is_in_doubt = point->abandoned = false;
    point->totals->counts.recoveries += point->classes;
    start_over(point);
    return false;
}

/* The stretch's memo holds other questions, so this search has one of its own. */
static bool cover_with_real_checksums(struct sd_point *point)
{
    struct sd_memo **shared = point->memo;
    struct sd_memo *own = NULL;
    point->memo = &own;
    bool finished = sd_cover_lazily(point);
    point->memo = shared;
    return finished;
}

/* A failure is only ever found with real checksums (TE2). The live states are those that the judge
 * has objected to. */
static void doubt(struct sd_point *point)
{
    if (point->confirms) {
        point->crash.is_tentative = false;
        start_over(point);
        cover_with_real_checksums(point);
        point->crash.is_tentative = true;
    }
    point->is_in_doubt = !point->abandoned;
    point->abandoned = true;
}

/* The search with real checksums has run out of budget before it met a failure. So it gets another
 * where the choices had one. That adds nothing to what is covered. */
static void confirm_doubt(struct sd_point *point)
{
    bool finished;
    start_over(point);
    point->confirms = true;
    try_choices(point, &finished);
    point->confirms = false;
}

/* ---- A point ---- */

static void add_to_totals(struct sd_point *point, bool finished)
{
    struct sd_totals *totals = point->totals;
    bool adds_up = mpz_cmp(point->covered, point->states) == 0;
    if (finished && !adds_up)
        totals->counts.unaccounted_points++; /* The explorer lost a branch. */
    else if (!adds_up || point->crash.sampled)
        totals->counts.bounded_points++;
    totals->counts.recoveries += point->classes;
    mpz_add(totals->states, totals->states, point->states);
    mpz_add(totals->covered, totals->covered, point->covered);
    mpz_sub(totals->covered, totals->covered, point->unjudged);
}

/* False if it has neither finished nor failed. */
static bool cover_exactly(struct sd_point *point, bool (*strategy)(struct sd_point *))
{
    bool finished = strategy(point);
    bool has_failed = point->failures > 0;
    add_to_totals(point, finished);
    if (!finished && point->crasher->recovery->exclude)
        look_past_failures(point, strategy);
    return finished || has_failed || point->abandoned;
}

static void cover(struct sd_point *point, size_t position, struct sd_totals *totals)
{
    static bool (*const strategies[SD_STRATEGY_COUNT])(struct sd_point *) = {
        [SD_LAZY] = sd_cover_lazily,
        [SD_BRUTE] = sd_cover_each_state,
        [SD_FLYTRAP] = sd_cover_subsets,
        [SD_DROPS] = sd_cover_subsets};
    point->crash.point = position;
    point->crash.sampled = false;
    point->totals = totals;
    totals->counts.points++;
    if (sd_space_build(&point->crash.space, point->crash.pending, &point->crasher->limit) !=
        SD_OK) {
        totals->counts.unaccounted_points++;
        return;
    }
    sd_space_count(&point->crash.space, point->states);
    start_over(point);

    const struct sd_settings *settings = point->crasher->settings;
    bool finished;
    if (!settings->has_checksum_choices || settings->crashes > 1)
        cover_exactly(point, strategies[settings->strategy]);
    else if (try_choices(point, &finished))
        add_to_totals(point, finished);
    else if (!cover_exactly(point, cover_with_real_checksums))
        confirm_doubt(point);
}

static bool is_wanted(struct sd_point *point, size_t event, bool is_forcing)
{
    const struct sd_sieve *sieve = &point->crasher->sieve;
    if (point->abandoned || !sieve->is_wanted || point->crash.below)
        return is_forcing && !point->abandoned;
    if (sieve->forgets)
        *point->memo = NULL;
    return sieve->is_wanted(sieve->context, point->crash.pending, event, is_forcing);
}

static void begin_stretch(struct sd_point *point, struct sd_stretch stretch, struct sd_memo **memo)
{
    struct sd_crash *crash = &point->crash;
    crash->stretch++;
    crash->later_step = 0;
    crash->events = stretch.events;
    crash->pending = stretch.pending;
    crash->at_end = point->abandoned = false;
    point->memo = memo;
    sd_space_watch(&crash->space, crash->below ? &crash->below->space : NULL, stretch.pending,
                   stretch.events + stretch.first, stretch.end - stretch.first);
}

/* Passes the events. Their crash points add to `totals`, or if that is NULL are left out. */
static void advance(struct sd_point *point, size_t first, size_t end, struct sd_totals *totals)
{
    const struct sd_crasher *crasher = point->crasher;
    struct sd_crash *crash = &point->crash;
    for (size_t i = first; i < end; i++) {
        const struct sd_event *event = &crash->events[i];
        if (crasher->recovery->observe && !crash->below && !crasher->sieve.is_wanted)
            crasher->recovery->observe(crasher->context, crash->pending, event);
        if (is_wanted(point, i, sd_pending_begin(crash->pending, event)) && totals)
            cover(point, i, totals);
        sd_pending_finish(crash->pending, event, (uint32_t)i);
        sd_space_advance(&crash->space, event);
    }
}

static bool end_stretch(struct sd_point *point)
{
    if (point->shown)
        point->crasher->recovery->leave(point->crasher->context);
    point->shown = false;
    return !point->abandoned;
}

static bool traverse(struct sd_point *point, struct sd_stretch stretch, struct sd_memo **memo,
                     struct sd_totals *within, struct sd_totals *at_end)
{
    struct sd_crasher *crasher = point->crasher;
    struct sd_crash *crash = &point->crash;
    begin_stretch(point, stretch, memo);
    advance(point, stretch.first, stretch.end, within);
    crash->at_end = true;
    crasher->at_end = crasher->at_end || !crash->below;
    if (crasher->is_told && !crash->below)
        *memo = NULL;
    if (is_wanted(point, stretch.end, true))
        cover(point, stretch.end, at_end);
    return end_stretch(point);
}

static struct sd_stretch stretch_above(struct sd_point *point, const struct sd_event *events,
                                       size_t end)
{
    assert(point->crash.depth + 1 < SD_CRASH_LIMIT);
    struct sd_pending *pending = &point[1].own_pending;
    pending->model = point->crash.pending->model;
    sd_pending_restore(pending, NULL, 0);
    return (struct sd_stretch){.events = events, .end = end, .pending = pending};
}

static void strike(struct sd_point *point, const struct sd_later_step *step, bool has_returned)
{
    struct sd_crasher *crasher = point->crasher;
    point->crash.at_end = has_returned;
    crasher->struck = (struct sd_struck_step){
        .step = step, .has_returned = has_returned, .space = &point->crash.below->space};
    if (crasher->is_told)
        *point->memo = NULL;
}

/* The device is as before recovery, so the stretch holds recovery's events too. */
static bool crash_later_steps(struct sd_point *point, struct sd_recovered *recovered,
                              const struct sd_later_steps *later)
{
    struct sd_crasher *crasher = point->crasher;
    struct sd_point *above = point + 1;
    assert(!crasher->struck.step);
    begin_stretch(above, stretch_above(point, recovered->events, SD_LAST(*later).end),
                  &recovered->later);
    advance(above, 0, later->recovery_end, NULL);
    for (size_t i = 0; i < later->count && !above->abandoned; i++) {
        const struct sd_later_step *step = &later->items[i];
        assert(step->first == (i > 0 ? step[-1].end : later->recovery_end));
        above->crash.later_step = i + 1;
        strike(above, step, false);
        advance(above, step->first, step->end, point->totals);
        strike(above, step, true);
        if (!above->abandoned)
            cover(above, step->end, point->totals);
    }
    crasher->struck = (struct sd_struck_step){0};
    return end_stretch(above);
}

/* False if the judge has abandoned the stretch. */
static bool crash_again(struct sd_point *point, struct sd_recovered *recovered)
{
    const struct sd_crasher *crasher = point->crasher;
    const struct sd_later_steps *later =
        crasher->recovery->later_steps
            ? crasher->recovery->later_steps(crasher->context, recovered->outcome)
            : NULL;
    size_t end = later ? later->recovery_end : recovered->event_count;
    if (end > 0 && !traverse(point + 1, stretch_above(point, recovered->events, end),
                             &recovered->further, point->totals, point->totals))
        return false;
    return !later || later->count == 0 || crash_later_steps(point, recovered, later);
}

void sd_point_account(struct sd_point *point, struct sd_recovered *recovered)
{
    const struct sd_crasher *crasher = point->crasher;
    SD_ASSERT_COSTLY(sd_space_is_sound(&point->crash.space));
    sd_tears_count(&point->tears, &point->crash.space, point->weight);
    mpz_add(point->covered, point->covered, point->weight);
    point->classes++;
    if (mpz_sgn(point->weight) == 0) /* TE1 */
        return;
    const void *outcome = point->chooser.diverged ? NULL : recovered->outcome;
    enum sd_reaction reaction = crasher->recovery->judge(crasher->context, outcome, &point->crash);
    if (point->crash.judged) {
        mpz_add(point->unjudged, point->unjudged, point->weight);
        mpz_sub_ui(point->unjudged, point->unjudged, point->crash.judged);
        point->crash.judged = 0;
    }
    if (reaction == SD_FAILED && point->crash.is_tentative) {
        doubt(point);
        return;
    }
    point->failures += reaction == SD_FAILED;
    point->abandoned = reaction == SD_ABANDONED || !outcome;
    if (reaction == SD_PASSED && outcome)
        point->abandoned = !crash_again(point, recovered);
}

bool sd_crash_everywhere(struct sd_crasher *crasher, struct sd_stretch stretch,
                         struct sd_totals *within, struct sd_totals *at_end)
{
    struct sd_memo *memo = NULL;
    crasher->at_end = false;
    crasher->struck = (struct sd_struck_step){0};
    sd_arena_release(&crasher->arena, 0);
    bool finished = traverse(crasher->points, stretch, &memo, within, at_end);
    crasher->points->memo = NULL;
    return finished;
}

void sd_crash_nowhere(struct sd_stretch stretch)
{
    for (size_t i = stretch.first; i < stretch.end; i++) {
        sd_pending_begin(stretch.pending, &stretch.events[i]);
        sd_pending_finish(stretch.pending, &stretch.events[i], (uint32_t)i);
    }
}
