#include "explore/explain/suggest.h"

#include "explore/explain/cause.h"
#include "explore/explain/suspects.h"

#include <string.h>

enum {
    REMEDY_LIMIT = 48
};

struct lister {
    struct sd_port *port;
    const struct sd_events *events;
    struct sd_arena *arena;
    struct sd_remedies *remedies;
    bool has_driver;
    const struct sd_call_site *early; /* Of the culprit that overtakes the lost ones, or NULL. */
};

/* The edit applies to every instruction of a source line that stored or flushed. It is the line of
 * the event, or of its caller at that depth. */
static void add_at(struct lister *lister, enum sd_edit_kind kind, const struct sd_event *event,
                   size_t depth)
{
    struct sd_port *port = lister->port;
    struct sd_source_line line = sd_port_source(port, event->site.frames[depth]);
    SD_EACH(known, *lister->remedies) {
        if (known->edit.kind == kind && known->frame == event->site.frames[depth])
            return;
    }
    if (lister->remedies->count == REMEDY_LIMIT || !line.path)
        return;
    SD_VEC(uint32_t) addresses = {0};
    struct sd_map seen = {0};
    SD_EACH(other, *lister->events) {
        uint32_t address = other->site.frames[depth];
        if (!address || sd_map_put(&seen, address, 1))
            continue;
        struct sd_source_line source = sd_port_source(port, address);
        if (sd_source_compare(&source, &line) == 0)
            SD_PUSH(addresses, address);
    }
    SD_PUSH(*lister->remedies,
            (struct sd_remedy){.edit = {.kind = kind,
                                        .addresses = SD_KEEP(lister->arena, addresses),
                                        .address_count = addresses.count,
                                        .is_of_callers = depth > 0},
                               .site = event->site,
                               .frame = event->site.frames[depth]});
    free(addresses.items);
    sd_map_free(&seen);
}

static void add(struct lister *lister, enum sd_edit_kind kind, const struct sd_event *event)
{
    add_at(lister, kind, event, 0);
}

/* A barrier in the driver would follow every write. It belongs in the caller that is the store's
 * own, as against the early culprit or else the rest of the run. */
static size_t find_own_depth(const struct lister *lister, const struct sd_event *store)
{
    if (!lister->has_driver)
        return 0;
    if (lister->early)
        return sd_count_driver_frames(
            &(struct sd_event){.kind = store->kind, .site = *lister->early}, 1, &store->site);
    return sd_count_driver_frames(lister->events->items, lister->events->count, &store->site);
}

/* Adds nothing for a store that waits for a flush and has none. */
static void add_fence(struct lister *lister, const struct sd_event *store)
{
    if (!store->kind->flush) {
        add_at(lister, SD_ADD_FENCE, store, find_own_depth(lister, store));
        return;
    }
    for (const struct sd_event *event = store;
         event < lister->events->items + lister->events->count; event++) {
        if (event->kind == store->kind->flush && event->offset < store->offset + store->size &&
            store->offset < event->offset + event->size) {
            add(lister, SD_ADD_FENCE, event);
            return;
        }
    }
}

static void add_flush_of_all_unflushed(struct lister *lister, const struct sd_cut *cut)
{
    SD_VEC(uint32_t) addresses = {0};
    struct sd_map seen = {0};
    for (const struct sd_piece *piece = cut->pieces; piece < cut->pieces + cut->count; piece++) {
        uint32_t address = lister->events->items[piece->event].site.frames[0];
        if (!piece->owed && !sd_map_put(&seen, address, 1))
            SD_PUSH(addresses, address);
    }
    if (addresses.count > 1)
        SD_PUSH(*lister->remedies,
                (struct sd_remedy){.edit = {.kind = SD_ADD_FLUSH,
                                            .addresses = SD_KEEP(lister->arena, addresses),
                                            .address_count = addresses.count}});
    free(addresses.items);
    sd_map_free(&seen);
}

static size_t count_stores(const struct sd_event *events, size_t first, size_t end)
{
    size_t count = 0;
    for (size_t i = first; i < end; i++)
        count += sd_is_store(&events[i]);
    return count;
}

static void note_finding(const struct sd_witness *witness, const struct sd_event *events,
                         struct sd_remedies *remedies)
{
    bool has_early = false;
    size_t rank = 0;
    size_t counted = 0;
    remedies->problem = witness->problem;
    remedies->problem.text = NULL;
    remedies->depth = witness->reproduction.cut_count - 1;
    SD_EACH(culprit, witness->culprits) {
        rank += count_stores(events, counted, culprit->event);
        counted = culprit->event;
        if (culprit == witness->culprits.items)
            remedies->first_rank = rank;
        if (culprit->lost)
            SD_PUSH(remedies->lost,
                    (struct sd_lost_store){.site = events[culprit->event].site, .rank = rank});
        has_early = has_early || !culprit->lost;
    }
    remedies->last_rank = has_early ? rank : SIZE_MAX;
    bool is_within = !witness->reproduction.cuts[remedies->depth].at_end &&
                     !sd_has_threads(witness) &&
                     (remedies->depth > 0 || counted >= witness->reproduction.step_start);
    remedies->is_at_once = has_early ? !witness->culprits.items[0].lost : is_within;
    bool has_promised =
        sd_is_broken_promise(&witness->problem, &witness->session->target->settings);
    remedies->is_on_return = !has_early && has_promised && remedies->depth == 0 &&
                             witness->reproduction.cuts[0].at_end && !sd_has_threads(witness);
}

static bool has_own_caller(const struct sd_port *port, const struct sd_call_site *site)
{
    for (size_t i = 0; i < sd_count_frames(site); i++) {
        const struct sd_code_block *block = sd_image_block(&port->image, site->frames[i]);
        if (block && block->flag)
            return true;
    }
    return false;
}

static void list_remedies(const struct sd_witness *witness, struct sd_arena *arena,
                          struct sd_remedies *remedies)
{
    struct sd_target *target = witness->session->target;
    const struct sd_cures *cures = &target->model->cures;
    size_t last = witness->reproduction.cut_count - 1;
    if (!cures->fence)
        return;
    struct lister lister = {.port = &target->port,
                            .events = &sd_witness_log(witness, last)->events,
                            .arena = arena,
                            .remedies = remedies};
    note_finding(witness, lister.events->items, remedies);
    SD_EACH(culprit, witness->culprits) {
        if (!culprit->lost)
            remedies->early = lister.events->items[culprit->event].site;
    }
    lister.has_driver = target->model->terms->has_driver;
    lister.early = remedies->early.frames[0] ? &remedies->early : NULL;
    /* The user can edit no library, so a store that has a caller of theirs comes first. */
    for (size_t i = witness->culprits.count; target->port.config.skips_library && i-- > 0;) {
        const struct sd_event *store = &lister.events->items[witness->culprits.items[i].event];
        if (witness->culprits.items[i].lost && has_own_caller(&target->port, &store->site))
            add_fence(&lister, store);
    }
    for (int both = 0; both < (cures->flush ? 2 : 1); both++) {
        for (size_t i = witness->culprits.count; i-- > 0;) {
            const struct sd_event *store = &lister.events->items[witness->culprits.items[i].event];
            if (!witness->culprits.items[i].lost)
                continue;
            if (!both)
                add_fence(&lister, store);
            if (!both && !store->kind->flush)
                add(&lister, SD_ADD_FENCE, store);
            if (both || store->kind->flush)
                add(&lister, both ? SD_ADD_FLUSH_AND_FENCE : SD_ADD_FLUSH, store);
        }
    }
    if (remedies->count == 0)
        return;
    /* Before it is called a logic bug, the failure must survive every possible flush and fence. */
    if (cures->flush) {
        add_flush_of_all_unflushed(&lister, &witness->reproduction.cuts[last]);
        SD_PUSH(*remedies, (struct sd_remedy){.edit.kind = SD_ADD_FLUSH});
    }
    SD_PUSH(*remedies, (struct sd_remedy){.edit.kind = SD_ADD_FLUSH_AND_FENCE});
}

void sd_remedies_list(const struct sd_witness *witness, struct sd_arena *arena,
                      struct sd_remedies *remedies)
{
    struct sd_remedies listed = {0};
    list_remedies(witness, arena, &listed);
    *remedies = listed;
    remedies->items = SD_KEEP(arena, listed);
    remedies->lost.items = SD_KEEP(arena, listed.lost);
    free(listed.items);
    free(listed.lost.items);
}

/* One run of the workload with an edit. */
struct attempt {
    struct sd_session *session;
    const struct sd_workload *workload;
    const struct sd_remedies *remedies;
    struct sd_arena *arena;
    bool passes;

    /* Fences after later stores that lack the same fence as the finding's. The last is latest. */
    struct sd_remedies later;
    size_t later_rank;
};

static bool loses(const struct sd_crash *crash, const struct sd_cut *cut,
                  const struct sd_call_site *site)
{
    for (size_t i = 0; i < cut->count; i++) {
        if (!cut->persisted[i] &&
            memcmp(&crash->events[cut->pieces[i].event].site, site, sizeof *site) == 0)
            return true;
    }
    return false;
}

/* The finding remains in a state that loses each of its lost stores that is made by then. It also
 * remains in one that loses nothing, and lies between its culprits: the edit has only traded one
 * half of an update for the other. What a call leaves undone on its return cannot remain in its
 * midst, where the same loss may well show another bug. */
static bool is_the_finding(const struct sd_remedies *remedies, const struct sd_crash *crash,
                           const struct sd_sample *sample)
{
    size_t made = count_stores(crash->events, 0, crash->point);
    bool loses_any = false;
    if (crash->depth != remedies->depth || (remedies->is_on_return && !crash->at_end))
        return false;
    for (size_t i = 0; i < sample->cut.count; i++)
        loses_any = loses_any || !sample->cut.persisted[i];
    if (!loses_any)
        return made > remedies->first_rank &&
               (remedies->last_rank == SIZE_MAX
                    ? sd_problems_alike(&sample->problem, &remedies->problem)
                    : made <= remedies->last_rank &&
                          sample->problem.site.frames[0] == remedies->problem.site.frames[0]);
    SD_EACH(lost, remedies->lost) {
        if ((lost == remedies->lost.items || lost->rank < made) &&
            !loses(crash, &sample->cut, &lost->site))
            return false;
    }
    return true;
}

static void note_later_fence(struct attempt *attempt, const struct sd_crash *crash,
                             const struct sd_cut *cut)
{
    struct sd_target *target = attempt->session->target;
    size_t piece = 0;
    while (piece < cut->count && cut->persisted[piece])
        piece++;
    if (piece == cut->count || crash->depth != attempt->remedies->depth)
        return;
    size_t event = cut->pieces[piece].event;
    size_t rank = count_stores(crash->events, 0, event);
    if (rank <= attempt->later_rank || rank >= attempt->remedies->last_rank ||
        !sd_lacks_only_fence(crash->events, event, crash->point))
        return;
    struct sd_events events = {.items = (struct sd_event *)crash->events, .count = crash->point};
    attempt->later_rank = rank;
    add_fence(&(struct lister){.port = &target->port,
                               .events = &events,
                               .arena = attempt->arena,
                               .remedies = &attempt->later,
                               .has_driver = sd_recorder.edit.is_of_callers,
                               .early = attempt->remedies->early.frames[0]
                                            ? &attempt->remedies->early
                                            : NULL},
              &crash->events[event]);
}

/* Stops the session if the finding remains. */
static void observe(void *context, const struct sd_crash *crash, const struct sd_sample *sample)
{
    struct attempt *attempt = context;
    if (is_the_finding(attempt->remedies, crash, sample))
        attempt->session->control.stopped = true;
    else if (sd_recorder.edit.kind == SD_ADD_FENCE)
        note_later_fence(attempt, crash, &sample->cut);
}

static bool cures(struct attempt *attempt, struct sd_edit edit)
{
    struct sd_session *session = attempt->session;
    bool was_off = session->explorer.causes.is_off;
    session->explorer.causes.is_off = false;
    sd_recorder.edit = edit;
    session->explorer.causes.observe = observe;
    session->explorer.causes.context = attempt;
    sd_session_check(session, attempt->workload);
    sd_session_clear(session);
    session->explorer.causes.observe = NULL;
    session->explorer.causes.is_off = was_off;
    sd_recorder.edit = (struct sd_edit){0};
    attempt->passes = session->result.failures.count == 0;
    /* An edit only changes the look of a failure that comes at once. */
    bool must_pass = attempt->remedies->is_at_once;
    return !session->control.stopped && (attempt->passes || !must_pass);
}

/* Leaves out each instruction that the cure does not need. */
static struct sd_edit drop_bystanders(struct attempt *attempt, struct sd_edit edit)
{
    bool passes = attempt->passes;
    for (size_t i = edit.address_count; i-- > 0 && edit.address_count > 1;) {
        uint32_t *rest = SD_NEW(attempt->arena, uint32_t, edit.address_count);
        for (size_t j = 0; j + 1 < edit.address_count; j++)
            rest[j] = edit.addresses[j + (j >= i)];
        struct sd_edit smaller = {
            .kind = edit.kind, .addresses = rest, .address_count = edit.address_count - 1};
        if (cures(attempt, smaller)) {
            edit = smaller;
            passes = attempt->passes;
        }
    }
    attempt->passes = passes;
    return edit;
}

/* One fence serves all the stores before it, so it belongs after the last that needs it. */
static struct sd_remedy move_fence(struct attempt *attempt, struct sd_remedy remedy)
{
    for (size_t tried = 0; !attempt->passes && attempt->later.count > tried;) {
        struct sd_remedy later = SD_LAST(attempt->later);
        tried = attempt->later.count;
        if (!cures(attempt, later.edit)) {
            attempt->passes = false;
            break;
        }
        remedy = later;
    }
    return remedy;
}

/* Such as "a flush and a fence". */
static const char *name_additions(const struct sd_model *model, enum sd_edit_kind kind,
                                  struct sd_arena *arena)
{
    const struct sd_terms *terms = model->terms;
    if (kind == SD_ADD_FLUSH_AND_FENCE && model->cures.flush)
        return sd_arena_format(arena, "a %s and a %s", terms->flush, terms->fence);
    return sd_arena_format(arena, "a %s", kind == SD_ADD_FLUSH ? terms->flush : terms->fence);
}

/* Such as "flush or fence". */
static const char *name_any_addition(const struct sd_model *model, struct sd_arena *arena)
{
    const struct sd_terms *terms = model->terms;
    return model->cures.flush ? sd_arena_format(arena, "%s or %s", terms->flush, terms->fence)
                              : terms->fence;
}

static const char *describe(struct sd_target *target, const struct sd_edit *edit, bool passes,
                            struct sd_arena *arena)
{
    const struct sd_model *model = target->model;
    const struct sd_terms *terms = model->terms;
    if (!edit->addresses)
        return sd_arena_format(
            arena, "no one %s cures this %s, but %s after every %s does",
            name_any_addition(model, arena), passes ? "workload" : "finding",
            model->cures.flush ? name_additions(model, edit->kind, arena) : "one", terms->store);
    struct sd_words lines = {0};
    struct sd_text text = {0};
    for (size_t i = 0; i < edit->address_count; i++)
        SD_PUSH(lines, sd_target_locate(target, edit->addresses[i], arena).name);
    sd_words_sort(&lines);
    if (edit->kind == SD_ADD_FENCE)
        sd_text_add(&text, "add a %s after ", terms->fence);
    else if (edit->kind == SD_ADD_FLUSH)
        sd_text_add(&text, "%s what is stored at ", terms->flush);
    else
        sd_text_add(&text, "%s and %s what is stored at ", terms->flush, terms->fence);
    SD_EACH(line, lines) {
        if (line > lines.items)
            sd_text_add(&text, "%s", line == &SD_LAST(lines) ? " and " : ", ");
        sd_text_add(&text, "%s", *line);
    }
    sd_text_add(&text, "; with that, %s",
                passes ? "this workload passes"
                       : "this finding goes, though another failure stays");
    free(lines.items);
    return sd_text_finish(&text, arena);
}

/* Of the edits of one line, one with which the whole workload passes is the best. */
static const char *find_cure(const struct attempt *fresh, struct sd_cure *cure)
{
    const char *words = NULL;
    bool is_of_callers = false;
    SD_EACH(listed, *fresh->remedies) {
        struct attempt attempt = *fresh;
        struct sd_remedy remedy = *listed;
        bool is_one_line = remedy.site.frames[0] != 0;
        if (words && !is_one_line)
            break;
        /* A barrier after every write would cure other findings too, and say less. */
        if (is_of_callers && !remedy.edit.is_of_callers)
            continue;
        bool is_cure = cures(&attempt, remedy.edit);
        if (is_cure && is_one_line)
            remedy = move_fence(&attempt, remedy);
        else if (is_cure)
            remedy.edit = drop_bystanders(&attempt, remedy.edit);
        free(attempt.later.items);
        if (!is_cure || (words && !attempt.passes))
            continue;
        words = describe(attempt.session->target, &remedy.edit, attempt.passes, attempt.arena);
        is_of_callers = remedy.edit.is_of_callers;
        *cure = (struct sd_cure){.is_found = is_one_line,
                                 .adds_flush = remedy.edit.kind != SD_ADD_FENCE,
                                 .site = remedy.site};
        if (attempt.passes)
            break;
    }
    return words;
}

static const char *describe_logic_bug(const struct sd_model *model, bool loses_stores,
                                      struct sd_arena *arena)
{
    if (!model->cures.fence)
        return sd_arena_format(arena, "it is a logic bug: %s", model->cures.why_none);
    if (loses_stores)
        return sd_arena_format(
            arena, "it is a logic bug: the workload fails even with %s after every %s",
            name_additions(model, SD_ADD_FLUSH_AND_FENCE, arena), model->terms->store);
    return sd_arena_format(arena, "it is a logic bug: no %s is lost, so no %s can help",
                           model->terms->store, name_any_addition(model, arena));
}

const char *sd_remedies_try(struct sd_session *session, const struct sd_workload *workload,
                            const struct sd_remedies *remedies, struct sd_cure *cure,
                            struct sd_arena *arena)
{
    /* A mutant is an edit already, and its cure is known. */
    if (sd_recorder.edit.kind != SD_NO_EDIT)
        return NULL;
    const struct attempt fresh = {.session = session,
                                  .workload = workload,
                                  .remedies = remedies,
                                  .arena = arena,
                                  .later_rank = remedies->first_rank};
    /* The last edit does all that the others do. */
    struct attempt utmost = fresh;
    bool may_be_curable =
        !remedies->is_at_once || remedies->count == 0 || cures(&utmost, SD_LAST(*remedies).edit);
    const char *words = may_be_curable ? find_cure(&fresh, cure) : NULL;
    cure->is_impossible = !words;
    return words ? words : describe_logic_bug(session->target->model, remedies->count > 0, arena);
}
