#include "explore/explain/cause.h"

#include "explore/session/deadline.h"

#include <inttypes.h>

enum {
    NUMBER_LIMIT = 4,
    NEAREST = 8 /* Stores, after each of which a crash is tried. */
};

struct inquest {
    const struct sd_runner *runner;
    struct sd_evidence *evidence;
    struct sd_arena *arena;
    bool has_threads;
    struct sd_diagnosis diagnosis;

    const struct sd_culprit *early;  /* Or NULL. */
    const struct sd_culprit *oldest; /* Of those that are lost, or NULL. */
    const struct sd_culprit *newest;
    size_t lost_count;
    bool is_whole_good; /* The same crash passes if nothing is lost. */
    bool is_late;       /* Some state went untried. */
};

/* ---- Words ---- */

/* Such as "store 4". */
static const char *name_store(const struct inquest *inquest, size_t event)
{
    const struct sd_evidence *evidence = inquest->evidence;
    return sd_arena_format(inquest->arena, "%s %" PRIu64,
                           sd_store_noun(evidence->settings, evidence->events[event].kind),
                           evidence->first_number + event);
}

/* One that the crash has kept from being made has no row, and so no number. */
static const char *name_any_store(const struct inquest *inquest, size_t event)
{
    const struct sd_evidence *evidence = inquest->evidence;
    const struct sd_runner *runner = inquest->runner;
    if (event < evidence->cut->point)
        return name_store(inquest, event);
    const struct sd_event *store = &evidence->events[event];
    struct sd_shown_event shown = {
        .source = runner->locate(runner->context, store->site.frames[0], inquest->arena),
        .caller = "",
        .culprit = true};
    if (runner->attribute)
        runner->attribute(runner->context, evidence,
                          &(struct sd_span){.events = evidence->events, .end = evidence->end},
                          event, inquest->arena, &shown);
    const char *noun = sd_store_noun(evidence->settings, store->kind);
    if (!*shown.source.name)
        return sd_arena_format(inquest->arena, "a later %s", noun);
    return sd_arena_format(inquest->arena, "the later %s at %s", noun, shown.source.name);
}

/* What precedes item `position`, from 1, in a list of `count`. */
static const char *separator(size_t position, size_t count)
{
    if (position == 1)
        return "";
    return position == count ? " and " : ", ";
}

/* Such as "store 4" or "stores 4, 7 and 9". The failure takes the loss of each, so no test has
 * shown that all of them must be durable. */
static const char *name_losses(const struct inquest *inquest)
{
    const struct sd_evidence *evidence = inquest->evidence;
    size_t count = inquest->lost_count;
    size_t named = 0;
    struct sd_text text = {0};
    sd_text_add(&text, "%s%s ",
                sd_store_noun(evidence->settings, evidence->events[inquest->oldest->event].kind),
                sd_plural(count));
    SD_EACH(culprit, evidence->culprits) {
        if (culprit->lost && named++ < NUMBER_LIMIT)
            sd_text_add(&text, "%s%" PRIu64, separator(named, count),
                        evidence->first_number + culprit->event);
    }
    if (count > NUMBER_LIMIT)
        sd_text_add(&text, " and %zu more", count - NUMBER_LIMIT);
    return sd_text_finish(&text, inquest->arena);
}

static void conclude(struct inquest *inquest, enum sd_cause_kind kind, const char *note)
{
    inquest->diagnosis = (struct sd_diagnosis){.kind = kind, .note = note};
}

#define WORDS(...) sd_arena_format(inquest->arena, __VA_ARGS__)

/* ---- States that lose nothing ---- */

/* An earlier crash owes less than one after the call has returned. But if that fails with nothing
 * lost, what it owes is the very question. */
static struct sd_cut whole_at(const struct inquest *inquest, size_t point)
{
    const struct sd_cut *cut = inquest->evidence->cut;
    return (struct sd_cut){.point = point,
                           .later_step = cut->later_step,
                           .at_end = cut->at_end && point == cut->point,
                           .is_within = inquest->is_whole_good && point < cut->point};
}

static bool passes(struct inquest *inquest, struct sd_cut cut)
{
    inquest->is_late = inquest->is_late || sd_deadline_has_passed();
    return !inquest->is_late &&
           !inquest->runner->recover(inquest->runner->context, &cut, false).kind;
}

static bool fails_alike(const struct inquest *inquest, struct sd_cut cut)
{
    struct sd_problem problem = inquest->runner->recover(inquest->runner->context, &cut, false);
    return sd_problems_alike(&problem, &inquest->evidence->problem);
}

/* The first that passes stays. */
static bool try_neighbour(struct inquest *inquest, struct sd_cut cut, const char *words)
{
    struct sd_neighbour *neighbour = &inquest->evidence->neighbour;
    if (!passes(inquest, cut))
        return false;
    if (!neighbour->cut)
        *neighbour = (struct sd_neighbour){
            .cut = sd_arena_copy(inquest->arena, &cut, sizeof cut), .words = words, .passes = true};
    return true;
}

/* The same losses, and a crash before this event. */
static struct sd_cut moved_before(const struct inquest *inquest, size_t event)
{
    struct sd_cut cut = *inquest->evidence->cut;
    cut.point = event;
    cut.at_end = false;
    while (cut.count > 0 && cut.pieces[cut.count - 1].event >= event)
        cut.count--;
    return cut;
}

static bool is_shown_store(const struct sd_event *event)
{
    return sd_is_store(event) && !sd_is_hidden_store(event);
}

/* Up to where a crash is judged as this one is. */
static size_t last_point(const struct inquest *inquest)
{
    const struct sd_evidence *evidence = inquest->evidence;
    bool is_fixed = evidence->cut->later_step || inquest->has_threads;
    return is_fixed ? evidence->cut->point : SD_MAX(evidence->end, evidence->cut->point);
}

/* Just before the next store, when all that belongs to this one is over. */
static size_t point_after(const struct inquest *inquest, size_t store)
{
    size_t point = store + 1;
    while (point < last_point(inquest) && !is_shown_store(&inquest->evidence->events[point]))
        point++;
    return point;
}

struct healer {
    size_t event;
    bool is_first; /* A crash after each store before it was tried. */
};

/* A crash after store `first` fails. Finds a later store before which one still does, and after
 * which one passes. Beyond the nearest it strides ever further and then halves, so it may miss a
 * short respite. */
static bool find_healer(struct inquest *inquest, size_t first, struct healer *healer)
{
    SD_VEC(size_t) stores = {0};
    for (size_t i = first; i < last_point(inquest); i++) {
        if (is_shown_store(&inquest->evidence->events[i]))
            SD_PUSH(stores, i);
    }
    size_t failing = 0;
    size_t passing = stores.count;
    size_t failures = 0;
    for (size_t stride = 1; failing + 1 < passing; stride *= failing < NEAREST ? 1 : 2) {
        size_t tried = passing == stores.count ? SD_MIN(failing + stride, passing - 1)
                                               : (failing + passing) / 2;
        bool is_good =
            passes(inquest, whole_at(inquest, point_after(inquest, stores.items[tried])));
        *(is_good ? &passing : &failing) = tried;
        failures += !is_good;
    }
    bool is_found = passing < stores.count;
    if (is_found)
        *healer = (struct healer){.event = stores.items[passing], .is_first = failures == failing};
    free(stores.items);
    return is_found;
}

/* Whether a crash passes that follows store `healer`, had store `first` been left until then. Only
 * where each store is a whole request does that say much: elsewhere it is a word of some update. */
static bool passes_without(const struct inquest *inquest, size_t first, size_t healer)
{
    const struct sd_event *events = inquest->evidence->events;
    const struct sd_event *hasty = &events[first];
    size_t end = point_after(inquest, first);
    struct sd_cut cut = whole_at(inquest, point_after(inquest, healer));
    if (!inquest->evidence->settings->terms->has_driver)
        return false;
    for (const struct sd_event *later = &events[end]; later < &events[cut.point]; later++) {
        if (sd_is_store(later) && later->offset < hasty->offset + hasty->size &&
            hasty->offset < later->offset + later->size)
            return false;
    }
    SD_VEC(struct sd_piece) pieces = {0};
    for (size_t i = first; i < end; i++) {
        for (size_t done = 0; sd_is_store(&events[i]) && done < events[i].size;) {
            size_t size =
                sd_until_boundary(events[i].offset + done, events[i].size - done, SD_LINE);
            SD_PUSH(pieces, (struct sd_piece){.event = (uint32_t)i,
                                              .offset = events[i].offset + done,
                                              .size = (uint8_t)size,
                                              .before = events[i].before + done,
                                              .after = events[i].after + done});
            done += size;
        }
    }
    cut.pieces = pieces.items;
    cut.count = pieces.count;
    cut.persisted = SD_NEW(inquest->arena, bool, cut.count);
    enum sd_kind kind = inquest->runner->recover(inquest->runner->context, &cut, false).kind;
    free(pieces.items);
    /* Without the store, a call that has returned is undone. It would not have returned yet. */
    return !kind || (kind == SD_DURABILITY && inquest->evidence->problem.kind != SD_DURABILITY);
}

/* ---- The kinds ---- */

/* As against one that shows a wrong result. An assertion may be a unit's way to judge. */
static bool does_recovery_fail(const struct sd_problem *problem)
{
    return problem->kind == SD_UNMOUNTABLE || problem->kind == SD_MEMORY ||
           problem->kind == SD_HANG || problem->kind == SD_DEVICE_MISUSE ||
           problem->kind == SD_PORT_ERROR;
}

static bool has_stored(const struct sd_evidence *evidence)
{
    for (size_t i = evidence->first; i < evidence->cut->point; i++) {
        if (is_shown_store(&evidence->events[i]))
            return true;
    }
    return false;
}

/* No store is to blame, for being lost or for being made. */
static void tell_without_culprit(struct inquest *inquest)
{
    const struct sd_evidence *evidence = inquest->evidence;
    if (!evidence->returned || passes(inquest, whole_at(inquest, evidence->cut->point)))
        return;
    enum sd_cause_kind kind =
        does_recovery_fail(&evidence->problem) ? SD_MISHANDLED_STATE : SD_OMITTED_UPDATE;
    const char *call = evidence->returned;
    if (!has_stored(evidence))
        conclude(inquest, kind, WORDS("%s has returned without writing anything", call));
    else if (kind == SD_MISHANDLED_STATE &&
             fails_alike(inquest, whole_at(inquest, evidence->first)))
        conclude(inquest, kind, WORDS("recovery fails alike after a crash before %s", call));
    else
        conclude(inquest, kind,
                 WORDS("%s has returned, and all that it wrote has persisted", call));
}

/* A crash after store `first` fails though nothing is lost. */
static void tell_window(struct inquest *inquest, size_t first)
{
    const struct sd_evidence *evidence = inquest->evidence;
    bool fails = does_recovery_fail(&evidence->problem);
    const char *begin = name_store(inquest, first);
    struct healer healer;
    if (find_healer(inquest, first, &healer)) {
        const char *end = name_any_store(inquest, healer.event);
        try_neighbour(inquest, whole_at(inquest, point_after(inquest, healer.event)),
                      WORDS("the crash follows %s", end));
        if (passes_without(inquest, first, healer.event)) {
            conclude(
                inquest, SD_UNENFORCED_ORDER,
                WORDS(
                    "%s is made too early: a crash fails after it and passes after %s, and the others do no harm without it",
                    begin, end));
            return;
        }
        conclude(inquest, fails ? SD_MISHANDLED_STATE : SD_UNATOMIC_UPDATE,
                 WORDS("even with nothing lost, a crash fails after %s, and passes again %s"
                       "after %s",
                       begin, healer.is_first ? "only " : "", end));
    } else if (evidence->returned || last_point(inquest) == evidence->end) {
        conclude(inquest, fails ? SD_MISHANDLED_STATE : SD_OMITTED_UPDATE,
                 WORDS("even with nothing lost, a crash fails after %s, and still does after the "
                       "last %s",
                       begin, evidence->settings->terms->store));
    } else {
        conclude(inquest, fails ? SD_MISHANDLED_STATE : SD_UNTESTED_CAUSE,
                 WORDS("even with nothing lost, a crash fails after %s", begin));
    }
}

static bool is_torn(const struct sd_cut *cut, size_t event)
{
    for (size_t i = 0, end; i < cut->count; i = end) {
        if (sd_cut_fate(cut, i, &end) == SD_TORN && cut->pieces[i].event == event)
            return true;
    }
    return false;
}

/* `later` has taken effect, at least in part, and an older store has not. */
static void tell_order(struct inquest *inquest, size_t later)
{
    size_t oldest = inquest->oldest->event;
    const char *older =
        inquest->newest->event < later ? name_losses(inquest) : name_store(inquest, oldest);
    if (oldest >= inquest->evidence->first && !passes(inquest, whole_at(inquest, later)) &&
        passes(inquest, whole_at(inquest, oldest)))
        conclude(inquest, SD_UNATOMIC_UPDATE,
                 WORDS("no order is safe: a crash also fails with %s and without %s", older,
                       name_store(inquest, later)));
    else if (inquest->newest->event < later && inquest->lost_count > 1)
        conclude(inquest, SD_UNENFORCED_ORDER,
                 WORDS("%s is made before %s are durable", name_store(inquest, later), older));
    else
        conclude(inquest, SD_UNENFORCED_ORDER,
                 WORDS("%s must be durable before %s is made", older, name_store(inquest, later)));
}

static bool breaks_promise(const struct sd_evidence *evidence)
{
    return evidence->returned && sd_is_broken_promise(&evidence->problem, evidence->settings);
}

/* Where any operation can tear, whatever its size, it is for recovery to cope. */
static enum sd_cause_kind kind_of_tear(const struct sd_evidence *evidence)
{
    return evidence->settings->terms->operation || does_recovery_fail(&evidence->problem)
               ? SD_MISHANDLED_STATE
               : SD_UNATOMIC_UPDATE;
}

static void tell_loss(struct inquest *inquest)
{
    const struct sd_evidence *evidence = inquest->evidence;
    const struct sd_culprit *early = inquest->early;
    const char *losses = name_losses(inquest);
    size_t newest = inquest->newest->event;
    bool is_whole_good =
        try_neighbour(inquest, whole_at(inquest, evidence->cut->point), "nothing is lost");
    inquest->is_whole_good = is_whole_good;
    bool takes_tear = !early && is_whole_good && !breaks_promise(evidence) &&
                      newest >= evidence->first && is_torn(evidence->cut, newest) &&
                      passes(inquest, moved_before(inquest, newest));
    if (early && !passes(inquest, whole_at(inquest, point_after(inquest, early->event))))
        tell_window(inquest, early->event);
    else if (early && inquest->oldest->event < early->event)
        tell_order(inquest, early->event);
    else if (takes_tear && inquest->lost_count > 1)
        tell_order(inquest, newest);
    else if (takes_tear)
        conclude(inquest, kind_of_tear(evidence),
                 WORDS("only a tear of %s fails: it passes if that is lost whole, or completes",
                       losses));
    else if (breaks_promise(evidence) && inquest->lost_count > 1)
        conclude(inquest, SD_UNENFORCED_ORDER,
                 WORDS("%s returns before %s are durable", evidence->returned, losses));
    else if (breaks_promise(evidence))
        conclude(inquest, SD_UNENFORCED_ORDER,
                 WORDS("%s must be durable before %s returns", losses, evidence->returned));
    else if (is_whole_good)
        conclude(inquest, SD_UNENFORCED_ORDER,
                 WORDS("it passes if nothing is lost, but nothing has made %s durable", losses));
    else
        conclude(inquest, SD_UNTESTED_CAUSE,
                 WORDS("the failure takes the loss of %s, in whole or in part", losses));
}

static void find_culprits(struct inquest *inquest)
{
    SD_EACH(culprit, inquest->evidence->culprits) {
        if (!culprit->lost) {
            inquest->early = culprit;
            continue;
        }
        inquest->oldest = inquest->oldest ? inquest->oldest : culprit;
        inquest->newest = culprit;
        inquest->lost_count++;
    }
}

bool sd_is_broken_promise(const struct sd_problem *problem, const struct sd_settings *settings)
{
    const struct sd_contract *contract = &settings->contract;
    return problem->kind == SD_DURABILITY ||
           !(sd_contract_is_weak(contract) || sd_contract_defers(contract));
}

struct sd_diagnosis sd_diagnose(const struct sd_runner *runner, const struct sd_workload *workload,
                                struct sd_evidence *evidence, struct sd_arena *arena)
{
    struct inquest whole = {.runner = runner,
                            .evidence = evidence,
                            .arena = arena,
                            .has_threads = workload->has_threads};
    struct inquest *inquest = &whole;
    find_culprits(inquest);
    if (inquest->oldest)
        tell_loss(inquest);
    else if (inquest->early)
        tell_window(inquest, inquest->early->event);
    else
        tell_without_culprit(inquest);
    if (inquest->early && !evidence->neighbour.cut)
        try_neighbour(inquest, moved_before(inquest, inquest->early->event),
                      WORDS("the crash precedes %s", name_store(inquest, inquest->early->event)));
    /* An untried state counts as failing, so nothing above can be relied on. */
    return inquest->is_late ? (struct sd_diagnosis){0} : inquest->diagnosis;
}
