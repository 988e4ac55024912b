/* Each round takes the first failure that is left, and tries an fsync of each thing that it loses:
 * after the last call that is lost. It keeps the fsync with which the search gets furthest. */
#include "subjects/app/posix/cure.h"

#include "subjects/app/posix/causes.h"
#include "subjects/app/posix/reduce.h"

#include <string.h>

enum {
    CURE_LIMIT = 4,
    PLACE_LIMIT = 4 /* In one round. */
};

struct cure {
    size_t after; /* A call's index. */
    bool repeats;
};

struct cures {
    struct cure items[CURE_LIMIT + PLACE_LIMIT];
    size_t count;
};

/* How far a search gets. */
struct outcome {
    bool passes;
    size_t made;
    uint64_t printed;
    struct cures places; /* For an fsync against its failure. */
};

struct doctor {
    const struct sd_posix_search *model;
    const struct sd_changes *changes;
    struct cures kept;
    size_t tried;
    bool is_stopped;
};

static const struct sd_rebinding *last_name(const struct sd_change *change)
{
    return &change->names.items[change->names.count - 1];
}

/* The file that the call changes, or the directory in which it changes a name. */
static uint32_t node_to_sync(const struct sd_changes *changes, size_t call)
{
    const struct sd_change *change = &changes->by_call[call];
    return change->kind == SD_CHANGES_NAMES
               ? changes->slots.items[last_name(change)->slot].directory
               : change->node;
}

static uint32_t slot_of(const struct sd_changes *changes, const struct sd_change *change)
{
    return change->kind == SD_CHANGES_NAMES ? last_name(change)->slot
                                            : changes->nodes.items[change->node].slot;
}

static bool ends_run(const struct sd_changes *changes, size_t call)
{
    const struct sd_change *change = &changes->by_call[call];
    return !sd_changes_data(change) || call + 1 == changes->program->calls.count ||
           !sd_changes_data(change + 1) || change[1].node != change->node ||
           sd_program_printed(changes->program, call + 1) >
               sd_program_printed(changes->program, call);
}

/* From one place in the program, or if that is not known, in one directory. */
static bool is_alike(const struct sd_changes *changes, size_t a, size_t b)
{
    const struct sd_recorded *calls = changes->program->calls.items;
    const struct sd_change *left = &changes->by_call[a];
    const struct sd_change *right = &changes->by_call[b];
    if (calls[a].call.op != calls[b].call.op || left->kind != right->kind || !ends_run(changes, b))
        return false;
    if (calls[a].site && calls[b].site)
        return strcmp(calls[a].site, calls[b].site) == 0;
    return left->kind == SD_CHANGES_NAMES ? node_to_sync(changes, a) == node_to_sync(changes, b)
                                          : strcmp(calls[a].source, calls[b].source) == 0;
}

/* The last call of its system call. */
static size_t end_of(const struct sd_program *program, size_t call)
{
    while (call + 1 < program->calls.count && program->calls.items[call].continues)
        call++;
    return call;
}

static int compare_added(const void *first, const void *second)
{
    const struct sd_added_sync *a = first;
    const struct sd_added_sync *b = second;
    if (a->after != b->after)
        return a->after < b->after ? -1 : 1;
    return (a->node > b->node) - (a->node < b->node);
}

static struct sd_added_syncs list_syncs(const struct sd_changes *changes, const struct cures *cures)
{
    const struct sd_program *program = changes->program;
    struct sd_added_syncs added = {0};
    SD_EACH(cure, *cures) {
        for (size_t i = program->setup_count; i < program->calls.count; i++) {
            if (i == cure->after || (cure->repeats && is_alike(changes, cure->after, i)))
                SD_PUSH(added,
                        (struct sd_added_sync){end_of(program, i), node_to_sync(changes, i)});
        }
    }
    if (added.count > 1)
        qsort(added.items, added.count, sizeof *added.items, compare_added);
    return added;
}

static void add_place(struct cures *places, size_t call)
{
    SD_EACH(known, *places) {
        if (known->after == call)
            return;
    }
    if (places->count < PLACE_LIMIT)
        places->items[places->count++] = (struct cure){.after = call};
}

/* A file's last write is the better place, unless the program has done more in between. */
static struct cures list_places(struct sd_posix_search *search)
{
    const struct sd_changes *changes = search->posix.changes;
    size_t made = sd_posix_made(&search->posix);
    enum sd_fate *fates = sd_alloc((made + 1) * sizeof *fates);
    struct cures places = {0};
    struct sd_map nodes = {0};
    sd_posix_reduce(search, search->failures.items);
    sd_posix_fates_of(&search->posix, &search->failures.items->state, fates);
    for (size_t i = changes->program->setup_count; i < made; i++) {
        if (fates[i] < SD_LOST || sd_map_put(&nodes, node_to_sync(changes, i), 1))
            continue;
        size_t last = i;
        while (last + 1 < changes->program->calls.count && !ends_run(changes, last))
            last++;
        for (size_t j = made; sd_changes_data(&changes->by_call[i]) && j-- > last;) {
            if (sd_changes_data(&changes->by_call[j]) &&
                changes->by_call[j].node == changes->by_call[i].node) {
                add_place(&places, SD_MAX(j, last));
                break;
            }
        }
        add_place(&places, last);
        add_place(&places, i);
    }
    sd_map_free(&nodes);
    free(fates);
    return places;
}

/* An fsync takes states away and adds none, so no earlier point need be tried again. */
static struct outcome search_with(struct doctor *doctor, const struct cures *cures, size_t first)
{
    struct sd_posix_search search = *doctor->model;
    search.added = list_syncs(doctor->changes, cures);
    sd_posix_search_init(&search);
    sd_posix_search_run(&search, first, doctor->changes->program->calls.count);
    doctor->is_stopped = sd_posix_search_is_stopped(&search);
    struct outcome outcome = {.passes = search.failures.count == 0,
                              .made = sd_posix_made(&search.posix),
                              .printed = search.point.printed};
    if (!outcome.passes)
        outcome.places = list_places(&search);
    sd_posix_search_free(&search);
    free(search.added.items);
    return outcome;
}

static bool is_further(const struct outcome *a, const struct outcome *b)
{
    if (a->passes || b->passes)
        return !b->passes;
    return a->made != b->made ? a->made > b->made : a->printed > b->printed;
}

/* The cures with one more place. A second call like one that has an fsync makes that repeat. */
static struct cures with_place(const struct doctor *doctor, struct cure place)
{
    struct cures cures = doctor->kept;
    SD_EACH(cure, cures) {
        if (!cure->repeats && is_alike(doctor->changes, cure->after, place.after)) {
            cure->repeats = true;
            return cures;
        }
    }
    cures.items[cures.count++] = place;
    return cures;
}

static bool loses_other_things(const struct doctor *doctor, const struct outcome *outcome,
                               struct cure cure)
{
    SD_EACH(place, outcome->places) {
        if (node_to_sync(doctor->changes, place->after) ==
            node_to_sync(doctor->changes, cure.after))
            return false;
    }
    return outcome->places.count > 0;
}

/* False if no fsync helps. One that only leaves another loss at the same point does. */
static bool improve(struct doctor *doctor, struct outcome *outcome)
{
    struct cures chosen = doctor->kept;
    struct outcome best = *outcome;
    bool helps = false;
    for (size_t i = 0; i < outcome->places.count && !best.passes && !doctor->is_stopped; i++) {
        const struct cure place = outcome->places.items[i];
        const struct cures cures = with_place(doctor, place);
        const struct outcome next =
            search_with(doctor, &cures, SD_MIN(outcome->made, place.after + 1));
        doctor->tried++;
        if (is_further(&next, &best) ||
            (!helps && !is_further(&best, &next) && loses_other_things(doctor, &next, place))) {
            best = next;
            chosen = cures;
            helps = true;
        }
    }
    doctor->kept = chosen;
    *outcome = best;
    return helps;
}

static void describe(struct sd_text *text, const struct sd_changes *changes, struct cure cure,
                     struct sd_arena *arena)
{
    const struct sd_recorded *recorded = &changes->program->calls.items[cure.after];
    const struct sd_change *change = &changes->by_call[cure.after];
    bool is_name = change->kind == SD_CHANGES_NAMES;
    uint32_t slot = is_name ? changes->nodes.items[node_to_sync(changes, cure.after)].slot
                            : slot_of(changes, change);
    const char *path = sd_changes_path(changes, slot, arena);
    sd_text_add(text, "fsync %s%s after call %zu", is_name ? "the directory " : "",
                sd_starts_with(path, SD_SPARE_NAME) ? "the file that is moved in"
                                                    : sd_quoted(arena, path),
                cure.after + 1 - changes->program->setup_count);
    if (recorded->site)
        sd_text_add(text, " (%s)", recorded->site);
    if (cure.repeats)
        sd_text_add(text, " and likewise after each such %s", sd_op_name(recorded->call.op));
}

const char *sd_posix_cure(const struct sd_posix_search *model, size_t made, bool *is_found,
                          struct sd_arena *arena)
{
    struct doctor doctor = {.model = model, .changes = &model->crash_trees->changes};
    struct outcome outcome = search_with(&doctor, &doctor.kept, made);
    while (!outcome.passes && doctor.kept.count < CURE_LIMIT && improve(&doctor, &outcome)) {
    }
    if (doctor.is_stopped || doctor.tried == 0)
        return NULL;
    if (doctor.kept.count == 0)
        return sd_arena_format(arena,
                               "one more fsync was tried in %zu place%s, and did not cure it there",
                               doctor.tried, sd_plural(doctor.tried));
    struct sd_text text = {0};
    *is_found = true;
    SD_EACH(cure, doctor.kept) {
        sd_text_add(&text, "%s", text.count ? ", and " : "");
        describe(&text, doctor.changes, *cure, arena);
    }
    if (outcome.passes)
        sd_text_add(&text, "; with that, every state that is tried passes");
    else
        sd_text_add(&text, "; with that, the first crash to fail follows call %zu",
                    outcome.made - doctor.changes->program->setup_count);
    return sd_text_finish(&text, arena);
}
