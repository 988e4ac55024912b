/* subjects/pmem/causes.c: sorts the failing images of a step by the stores that are to blame.
 *
 * A check command often fails in one way whatever is wrong, so its symptom tells little. Failures
 * with the same symptom are told apart by these rules.
 *
 * PC1  A failure is *mended* by letting the lost stores of the known causes persist, by their call
 *     stacks. If it then passes, it has a known cause. If not, what is left is blamed.
 * PC2  A cause that loses nothing stays *open* from one crash point to the next, while the state
 *     that loses nothing fails. All states of such a point have that cause.
 * PC3  Losing the later stores that close such a cause merely prolongs it, until the step ends.
 */
#include "subjects/pmem/run.h"

#include "explore/explain/suspects.h"

enum {
    CAUSE_LIMIT = 256
};

struct attempt {
    struct sd_pmem_run *run;
    struct sd_problem problem;
    size_t point;
};

static struct sd_problem retry(struct sd_pmem_run *run, const struct sd_cut *cut)
{
    return sd_pmem_retry(run, cut, &run->causes.scratch);
}

static bool fails_alike(void *context, const struct sd_cut *cut)
{
    struct attempt *attempt = context;
    struct sd_problem problem = retry(attempt->run, cut);
    return sd_problems_alike(&problem, &attempt->problem);
}

static bool is_cured(void *context, const struct sd_cut *cut, const char *lead, bool insists,
                     const char **note)
{
    (void)lead, (void)note;
    struct attempt *attempt = context;
    struct sd_cut trial = *cut;
    trial.at_end = cut->at_end && cut->point == attempt->point;
    /* It insists only for the sake of a note. */
    return !insists && !retry(attempt->run, &trial).kind;
}

static uint32_t hash_event(const struct sd_pmem_run *run, size_t event, size_t depth)
{
    return sd_site_hash(run, &run->recorded.recording.events.items[event].site, depth);
}

/* PC2 */
static bool is_open(struct sd_pmem_run *run, const struct sd_cut *cut,
                    const struct sd_problem *problem)
{
    struct sd_pmem_causes *causes = &run->causes;
    SD_EACH(cause, causes->known) {
        if (cause->lost_count > 0 || !sd_problems_alike(&cause->problem, problem))
            continue;
        if (cause->last_point + 1 == causes->point) {
            struct sd_cut whole = {.point = cut->point, .at_end = cut->at_end};
            struct sd_problem found = retry(run, &whole);
            cause->last_point += sd_problems_alike(&found, problem);
        }
        if (cause->last_point == causes->point)
            return true;
    }
    return false;
}

/* PC1. False if the state loses no such store. */
static bool mend(struct sd_pmem_run *run, struct sd_cut *cut, const struct sd_problem *problem)
{
    struct sd_pmem_causes *causes = &run->causes;
    struct sd_map stacks = {0};
    bool has_changed = false;
    SD_EACH(cause, causes->known) {
        bool applies =
            sd_problems_alike(&cause->problem, problem) && !(cause->prolongs && cut->at_end);
        for (size_t i = 0; applies && i < cause->lost_count; i++)
            sd_map_put(&stacks, causes->stacks.items[cause->first_lost + i], 1);
    }
    for (size_t i = 0; i < cut->count && stacks.count > 0; i++) {
        if (!cut->persisted[i] &&
            sd_map_get(&stacks, hash_event(run, cut->pieces[i].event, SD_SITE_DEPTH)))
            has_changed = cut->persisted[i] = true;
    }
    sd_map_free(&stacks);
    if (has_changed) {
        sd_pending_restore(&causes->pending, cut->pieces, cut->count);
        sd_pending_close(&causes->pending, cut->persisted);
    }
    return has_changed;
}

/* The cause that loses nothing and begins as this one does, or NULL. */
static struct sd_pmem_cause *find_lossless(struct sd_pmem_causes *causes,
                                           const struct sd_pmem_cause *like)
{
    SD_EACH(cause, causes->known) {
        if (cause->lost_count == 0 && cause->too_early == like->too_early &&
            sd_problems_alike(&cause->problem, &like->problem))
            return cause;
    }
    return NULL;
}

/* False if the culprits amount to a known cause. */
static bool add_cause(struct sd_pmem_run *run, const struct sd_culprits *culprits,
                      struct sd_problem problem, bool at_end)
{
    struct sd_pmem_causes *causes = &run->causes;
    struct sd_pmem_cause cause = {.problem = {.kind = problem.kind, .shape = problem.shape},
                                  .first_lost = causes->stacks.count,
                                  .last_point = causes->point};
    bool loses_older = false;
    SD_EACH(culprit, *culprits) {
        uint32_t stack = hash_event(run, culprit->event, SD_SITE_DEPTH);
        if (culprit->lost) {
            SD_PUSH(causes->stacks, stack);
            cause.lost_count++;
        } else {
            cause.too_early = stack;
            loses_older = cause.lost_count > 0;
        }
    }
    struct sd_pmem_cause *lossless = find_lossless(causes, &cause);
    if (lossless && cause.lost_count == 0) {
        lossless->last_point = causes->point;
        return false;
    }
    cause.prolongs = lossless && !loses_older && !at_end; /* PC3 */
    SD_PUSH(causes->known, cause);
    return !cause.prolongs;
}

size_t sd_pmem_culprit_depth(const struct sd_pmem_run *run, const struct sd_culprits *culprits,
                             const struct sd_culprit *culprit)
{
    const struct sd_event *events = run->recorded.recording.events.items;
    for (size_t i = culprits->count; i-- > 0;) {
        if (culprits->items[i].lost != culprit->lost)
            return sd_count_own_frames(&events[culprit->event].site,
                                       &events[culprits->items[i].event].site);
    }
    return 1;
}

/* Of the set of their names. */
static uint32_t sign(const struct sd_pmem_run *run, const struct sd_culprits *culprits)
{
    struct sd_map seen = {0};
    uint32_t signature = 0;
    SD_EACH(culprit, *culprits) {
        uint32_t line =
            hash_event(run, culprit->event, sd_pmem_culprit_depth(run, culprits, culprit));
        signature += sd_map_put(&seen, line, 1) ? 0 : line;
    }
    sd_map_free(&seen);
    return signature;
}

static bool blame(struct sd_pmem_run *run, struct sd_cut *cut, struct sd_problem *problem,
                  uint32_t *signature)
{
    struct attempt attempt = {run, *problem, cut->point};
    struct sd_culprits culprits = {0};
    struct sd_inquiry inquiry = {.context = &attempt,
                                 .fails_alike = fails_alike,
                                 .is_cured = is_cured,
                                 .events = run->recorded.recording.events.items,
                                 .first = run->causes.first,
                                 .trial_limit = SD_PMEM_TRIAL_LIMIT,
                                 .pending = &run->causes.pending,
                                 .arena = &run->causes.scratch};
    sd_lose_less(&inquiry, cut);
    sd_blame(&inquiry, cut, &culprits);
    /* Trials that did not run prove nothing, but the failure stands. */
    bool is_new = *run->trouble.message ? run->failures.count == 0
                                        : add_cause(run, &culprits, *problem, cut->at_end);
    *signature = *run->trouble.message ? 0 : sign(run, &culprits);
    free(culprits.items);
    return is_new;
}

bool sd_pmem_attribute(struct sd_pmem_run *run, struct sd_cut *cut, struct sd_problem *problem,
                       uint32_t *signature)
{
    run->causes.pending.model = run->pending.model;
    *signature = 0;
    while (problem->kind && problem->kind != SD_HANG) {
        if (is_open(run, cut, problem))
            return false;
        if (!mend(run, cut, problem))
            return blame(run, cut, problem, signature);
        *problem = retry(run, cut);
    }
    /* Each trial of a hang would cost seconds, so a step has one such cause. */
    return problem->kind == SD_HANG && run->causes.hangs++ == 0;
}

bool sd_pmem_has_many_causes(const struct sd_pmem_run *run)
{
    return run->causes.known.count >= CAUSE_LIMIT;
}

void sd_pmem_causes_free(struct sd_pmem_causes *causes)
{
    free(causes->known.items);
    free(causes->stacks.items);
    sd_pending_free(&causes->pending);
    sd_arena_free(&causes->scratch);
    *causes = (struct sd_pmem_causes){0};
}
