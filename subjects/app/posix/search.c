#include "subjects/app/posix/search.h"

#include "explore/session/deadline.h"
#include "subjects/app/outputs.h"
#include "subjects/app/posix/chosen.h"
#include "subjects/app/posix/classes.h"
#include "subjects/app/torn_writes.h"

#include <assert.h>
#include <inttypes.h>

enum {
    MEGABYTE = 1000 * 1000
};

static void start_model(struct sd_posix_search *search)
{
    const struct sd_program *program = search->crash_trees->program;
    sd_posix_init(&search->posix, &search->crash_trees->changes, search->orders_names,
                  !program->check || search->signs);
    search->first_new = program->setup_count;
    search->pending.count = 0;
    search->is_begun = false;
}

void sd_posix_search_init(struct sd_posix_search *search)
{
    search->share = sd_share_of_budget(search->crash_trees->program, search->settings->budget);
    start_model(search);
}

static void forget_failures(struct sd_posix_search *search)
{
    SD_EACH(failure, search->failures)
        free(failure->state.items);
    search->failures.count = 0;
    search->limit = NULL;
    sd_arena_release(&search->arena, 0);
}

void sd_posix_search_free(struct sd_posix_search *search)
{
    forget_failures(search);
    sd_posix_free(&search->posix);
    free(search->failures.items);
    free(search->pending.items);
    sd_arena_free(&search->arena);
    sd_arena_free(&search->scratch);
}

bool sd_posix_search_is_stopped(const struct sd_posix_search *search)
{
    const volatile sig_atomic_t *stop = search->crash_trees->stop;
    return (stop && *stop) || search->limit || *search->crash_trees->failure.message ||
           sd_deadline_stops_work();
}

bool sd_posix_search_is_over(const struct sd_posix_search *search)
{
    return search->failures.count > search->more_failures || sd_posix_search_is_stopped(search);
}

/* ---- States ---- */

struct sd_posix_state sd_posix_state_copy(const struct sd_posix_state *state)
{
    struct sd_posix_state copy = {.is_from_oldest = state->is_from_oldest};
    SD_EACH(choice, *state)
        SD_PUSH(copy, *choice);
    return copy;
}

struct sd_problem sd_posix_judge_state(struct sd_posix_search *search, struct sd_posix_state *state,
                                       struct sd_posix_variables *read)
{
    const struct sd_crash_tree tree = {.live = sd_posix_show(&search->posix, state),
                                       .printed = search->point.printed,
                                       .has_exited = search->point.has_exited};
    struct sd_looks looks;
    sd_arena_release(&search->scratch, 0);
    struct sd_problem problem =
        sd_crash_trees_judge(search->crash_trees, &tree, &search->scratch, &looks);
    if (read)
        sd_posix_list_read(&search->posix, tree.live, &looks, read);
    if (problem.kind && search->signs)
        sd_app_signs_add(search->signs, search->crash_trees, &tree, sd_posix_made(&search->posix),
                         &problem, &search->scratch);
    sd_live_tree_end_trial(tree.live);
    bool is_wanted = !search->signs && (!search->wanted || problem.kind == search->wanted);
    return is_wanted ? problem : (struct sd_problem){0};
}

void sd_posix_try(struct sd_posix_search *search, struct sd_posix_state *state,
                  struct sd_posix_variables *read)
{
    if (!sd_posix_search_is_over(search)) {
        struct sd_problem problem = sd_posix_judge_state(search, state, read);
        if (search->totals)
            search->totals->counts.recoveries++;
        problem.text = sd_arena_string(&search->arena, problem.text);
        if (problem.kind)
            SD_PUSH(search->failures,
                    (struct sd_posix_failure){sd_posix_state_copy(state), problem});
    }
    state->count = 0;
    state->is_from_oldest = false;
}

/* ---- Points ---- */

static void cover(struct sd_posix_search *search)
{
    struct sd_totals point;
    sd_totals_init(&point);
    bool is_exact = sd_posix_count(&search->posix, point.states);
    sd_posix_try_singles(search);
    bool is_finished = sd_posix_try_classes(search, point.states, point.covered);
    if (!is_finished || !is_exact)
        sd_posix_try_further(search);
    point.counts.points = 1;
    point.counts.bounded_points = !is_finished || !is_exact;
    point.counts.unaccounted_points = is_finished && mpz_cmp(point.states, point.covered) != 0;
    if (search->totals && !sd_posix_search_is_stopped(search))
        sd_totals_add(search->totals, &point);
    sd_totals_free(&point);
}

/* False if the run ends here. */
static bool visit(struct sd_posix_search *search, struct sd_posix_point point, bool judges)
{
    if (judges) {
        search->point = point;
        search->is_begun = true;
        if (point.is_glance)
            sd_posix_try_glance(search);
        /* A glance that fails becomes a crash point, where further failures may be wanted. */
        if (!point.is_glance || search->failures.count > 0)
            cover(search);
        if (search->failures.count > 0 || sd_posix_search_is_stopped(search))
            return false;
    }
    if (!point.is_glance)
        search->first_new = sd_posix_made(&search->posix);
    return true;
}

static size_t find_added(const struct sd_posix_search *search, size_t after)
{
    size_t low = 0;
    for (size_t high = search->added.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (search->added.items[middle].after < after)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool visit_added_syncs(struct sd_posix_search *search, uint64_t printed, bool judges)
{
    size_t after = sd_posix_made(&search->posix) - 1;
    for (size_t i = find_added(search, after);
         i < search->added.count && search->added.items[i].after == after; i++) {
        const struct sd_sync sync = {
            .reach = SD_SYNC_OF_NODE, .node = search->added.items[i].node, .has_mode = true};
        if (sd_posix_would_force(&search->posix, &sync) &&
            !visit(search, (struct sd_posix_point){.printed = printed, .sync = sync}, judges))
            return false;
        sd_posix_sync(&search->posix, &sync);
    }
    return true;
}

/* The points between the latest call and the return of the next. */
static bool visit_all(struct sd_posix_search *search, bool judges)
{
    const struct sd_changes *changes = &search->crash_trees->changes;
    const struct sd_program *program = changes->program;
    size_t made = sd_posix_made(&search->posix);
    if (!sd_posix_can_crash(&search->posix))
        return true;
    const struct sd_outputs outputs = sd_outputs_after(program, made);
    struct sd_posix_point point = {.printed = outputs.first};
    if (!visit_added_syncs(search, point.printed, judges))
        return false;
    SD_EACH(print, outputs) {
        if (!visit(search, point, judges))
            return false;
        point.printed = print->size;
    }
    point.has_exited = made == program->calls.count;
    point.sync =
        point.has_exited ? (struct sd_sync){.reach = SD_SYNC_OF_ALL} : sd_sync_of(changes, made);
    point.is_glance = !point.has_exited && !sd_posix_would_force(&search->posix, &point.sync);
    bool has_changed = made > program->setup_count &&
                       (changes->by_call[made - 1].kind != SD_CHANGES_NOTHING || outputs.count > 0);
    return (point.is_glance && !has_changed) || visit(search, point, judges);
}

static void advance(struct sd_posix_search *search)
{
    size_t call = sd_posix_made(&search->posix);
    uint64_t megabytes = sd_worker_megabytes(search->settings);
    sd_posix_advance(&search->posix);
    search->is_begun = false;
    if (sd_posix_is_pending(&search->posix, call))
        SD_PUSH(search->pending, (uint32_t)call);
    if (search->posix.held / MEGABYTE <= megabytes / 2)
        return;
    const struct sd_changes *changes = search->posix.changes;
    uint32_t node = changes->by_call[call].node;
    const char *path = sd_changes_path(changes, changes->nodes.items[node].slot, &search->arena);
    search->limit = sd_arena_format(
        &search->arena, "the unsynced writes, of late to %s, need more than --memory %" PRIu64,
        sd_quoted(&search->arena, path), megabytes);
}

void sd_posix_search_run(struct sd_posix_search *search, size_t first, size_t last)
{
    struct sd_posix *posix = &search->posix;
    assert(first <= last && last <= posix->changes->program->calls.count);
    bool was_limited = search->limit != NULL;
    forget_failures(search);
    if (was_limited || sd_posix_made(posix) + search->is_begun > first) {
        sd_posix_free(posix);
        start_model(search);
    }
    while (!search->limit && visit_all(search, sd_posix_made(posix) >= first) &&
           sd_posix_made(posix) < last)
        advance(search);
}
