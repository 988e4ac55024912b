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

#include <string.h>

enum {
    CAUSE_LIMIT = 256
};

/* The failing state that is being sorted. */
struct attempt {
    struct sd_pmem_run *run;
    struct sd_crash *crash;
    struct sd_pmem_causes *causes;
    const struct sd_pmem_state *state;
    struct sd_cut *cut; /* Its last. */
    struct sd_problem problem;
};

void sd_pmem_count_point(struct sd_pmem_run *run, const struct sd_crash *crash)
{
    struct sd_pmem_causes *causes = &run->causes[crash->depth];
    bool is_new_stretch = causes->stretch != crash->stretch;
    if (is_new_stretch || causes->event != crash->point)
        causes->point += is_new_stretch && crash->below ? 2 : 1;
    causes->stretch = crash->stretch;
    causes->event = crash->point;
}

static struct sd_problem retry(const struct attempt *attempt, const struct sd_cut *cut)
{
    struct sd_pmem_state state = sd_pmem_with_last(attempt->state, cut);
    return sd_pmem_retry(attempt->run, attempt->crash, &state, &attempt->run->scratch);
}

static bool fails_alike(void *context, const struct sd_cut *cut)
{
    struct attempt *attempt = context;
    struct sd_problem problem = retry(attempt, cut);
    return sd_problems_alike(&problem, &attempt->problem);
}

static bool is_cured(void *context, const struct sd_cut *cut, struct sd_note_words words,
                     bool insists, const char **note)
{
    (void)words, (void)note;
    struct attempt *attempt = context;
    struct sd_cut trial = *cut;
    trial.at_end = cut->at_end && cut->point == attempt->cut->point;
    /* It insists only for the sake of a note. */
    return !insists && !retry(attempt, &trial).kind;
}

static const struct sd_call_site *site_of(const struct attempt *attempt, size_t event)
{
    return &attempt->crash->events[event].site;
}

static bool is_same_stack(const struct sd_call_site *a, const struct sd_call_site *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* PC2 */
static bool is_open(struct attempt *attempt)
{
    struct sd_pmem_causes *causes = attempt->causes;
    SD_EACH(cause, causes->known) {
        if (cause->lost_count > 0 || !sd_problems_alike(&cause->problem, &attempt->problem))
            continue;
        struct sd_cut whole = {.point = attempt->cut->point, .at_end = attempt->cut->at_end};
        if (cause->last_point + 1 == causes->point && fails_alike(attempt, &whole))
            cause->last_point++;
        if (cause->last_point == causes->point)
            return true;
    }
    return false;
}

static bool has_known_loss(const struct attempt *attempt, size_t event)
{
    const struct sd_pmem_causes *causes = attempt->causes;
    SD_EACH(cause, causes->known) {
        bool applies = sd_problems_alike(&cause->problem, &attempt->problem) &&
                       !(cause->prolongs && attempt->cut->at_end);
        for (size_t i = 0; applies && i < cause->lost_count; i++) {
            if (is_same_stack(&causes->stacks.items[cause->first_lost + i],
                              site_of(attempt, event)))
                return true;
        }
    }
    return false;
}

/* PC1. False if the state loses no such store. */
static bool mend(struct attempt *attempt)
{
    struct sd_pmem_causes *causes = attempt->causes;
    struct sd_cut *cut = attempt->cut;
    bool has_changed = false;
    for (size_t i = 0; i < cut->count; i++) {
        if (!cut->persisted[i] && has_known_loss(attempt, cut->pieces[i].event))
            has_changed = cut->persisted[i] = true;
    }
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
        if (cause->lost_count == 0 && is_same_stack(&cause->too_early, &like->too_early) &&
            sd_problems_alike(&cause->problem, &like->problem))
            return cause;
    }
    return NULL;
}

/* False if the culprits amount to a known cause. */
static bool add_cause(const struct attempt *attempt, const struct sd_culprits *culprits)
{
    struct sd_pmem_causes *causes = attempt->causes;
    struct sd_pmem_cause cause = {
        .problem = {.kind = attempt->problem.kind, .shape = attempt->problem.shape},
        .first_lost = causes->stacks.count,
        .last_point = causes->point};
    bool loses_older = false;
    SD_EACH(culprit, *culprits) {
        if (culprit->lost) {
            SD_PUSH(causes->stacks, *site_of(attempt, culprit->event));
            cause.lost_count++;
        } else {
            cause.too_early = *site_of(attempt, culprit->event);
            loses_older = cause.lost_count > 0;
        }
    }
    struct sd_pmem_cause *lossless = find_lossless(causes, &cause);
    if (lossless && cause.lost_count == 0) {
        lossless->last_point = causes->point;
        return false;
    }
    cause.prolongs = lossless && !loses_older && !attempt->cut->at_end; /* PC3 */
    SD_PUSH(causes->known, cause);
    return !cause.prolongs;
}

/* How many frames name the culprit: its line, and the callers that set it apart from the others. */
static size_t count_frames(const struct attempt *attempt, const struct sd_culprits *culprits,
                           const struct sd_culprit *culprit)
{
    for (size_t i = culprits->count; i-- > 0;) {
        if (culprits->items[i].lost != culprit->lost)
            return sd_count_own_frames(site_of(attempt, culprit->event),
                                       site_of(attempt, culprits->items[i].event));
    }
    return 1;
}

/* Of the set of their names. */
static uint32_t sign(const struct attempt *attempt, const struct sd_culprits *culprits)
{
    struct sd_map seen = {0};
    uint32_t signature = 0;
    SD_EACH(culprit, *culprits) {
        uint32_t line = sd_site_hash(attempt->run, site_of(attempt, culprit->event),
                                     count_frames(attempt, culprits, culprit));
        signature += sd_map_put(&seen, line, 1) ? 0 : line;
    }
    sd_map_free(&seen);
    return signature;
}

static bool blame(struct attempt *attempt, uint32_t *signature)
{
    struct sd_pmem_run *run = attempt->run;
    struct sd_culprits culprits = {0};
    struct sd_inquiry inquiry = {.context = attempt,
                                 .fails_alike = fails_alike,
                                 .is_cured = is_cured,
                                 .events = attempt->crash->events,
                                 .first = attempt->causes->first,
                                 .trial_limit = SD_PMEM_TRIAL_LIMIT,
                                 .pending = &attempt->causes->pending,
                                 .arena = &run->scratch};
    sd_lose_less(&inquiry, attempt->cut);
    sd_blame(&inquiry, attempt->cut, &culprits);
    /* Trials that did not run prove nothing, but the failure stands. */
    bool is_new = *run->trouble.message ? run->failures.count == 0 : add_cause(attempt, &culprits);
    *signature = *run->trouble.message ? 0 : sign(attempt, &culprits);
    free(culprits.items);
    return is_new;
}

bool sd_pmem_attribute(struct sd_pmem_run *run, struct sd_crash *crash, struct sd_pmem_state *state,
                       struct sd_problem *problem, uint32_t *signature)
{
    struct attempt attempt = {.run = run,
                              .crash = crash,
                              .causes = &run->causes[crash->depth],
                              .state = state,
                              .cut = &state->cuts[state->depth]};
    attempt.causes->pending.model = run->pending.model;
    *signature = 0;
    while (problem->kind && problem->kind != SD_HANG) {
        attempt.problem = *problem;
        if (is_open(&attempt))
            return false;
        if (!mend(&attempt))
            return blame(&attempt, signature);
        *problem = retry(&attempt, attempt.cut);
    }
    /* Each trial of a hang would cost seconds, so a step has one such cause. */
    return problem->kind == SD_HANG && run->hangs++ == 0;
}

bool sd_pmem_has_many_causes(const struct sd_pmem_run *run, unsigned depth)
{
    return run->causes[depth].known.count >= CAUSE_LIMIT;
}

void sd_pmem_forget_causes(struct sd_pmem_run *run)
{
    for (struct sd_pmem_causes *causes = run->causes; causes < run->causes + SD_CRASH_LIMIT;
         causes++) {
        free(causes->known.items);
        free(causes->stacks.items);
        sd_pending_free(&causes->pending);
        *causes = (struct sd_pmem_causes){0};
    }
}
