#include "explore/explain/shrink.h"

#include "explore/session/deadline.h"

struct search {
    struct sd_shrinker shrinker; /* First, so that `offer` finds the rest. */
    struct sd_shrinking shrinking;
    const struct sd_runner *runner;
    struct sd_workload *workload;
    uint64_t key;
    size_t effort_left;
    bool has_shrunk;
    struct sd_workload candidate;
};

static void cut_after(struct sd_workload *workload, size_t call_count)
{
    workload->calls.count = SD_MIN(workload->calls.count, call_count);
    workload->setup_count = SD_MIN(workload->setup_count, call_count);
}

bool sd_workload_shows(const struct sd_runner *runner, struct sd_workload *workload, uint64_t key)
{
    if (sd_deadline_stops_work())
        return false;
    struct sd_attempt attempt = runner->attempt(runner->context, workload, key);
    if (attempt.fails)
        cut_after(workload, attempt.call_count);
    return attempt.fails;
}

static bool can_go_on(struct search *search)
{
    search->shrinker.is_spent = search->effort_left == 0 || sd_deadline_stops_work();
    return !search->shrinker.is_spent;
}

static bool offer(struct sd_shrinker *shrinker, const struct sd_workload *candidate)
{
    struct search *search = (struct search *)shrinker;
    if (!can_go_on(search))
        return false;
    struct sd_attempt attempt =
        search->runner->attempt(search->runner->context, candidate, search->key);
    search->effort_left -= SD_MIN(search->effort_left, attempt.effort);
    if (!attempt.fails)
        return false;
    struct sd_calls calls = search->workload->calls;
    calls.count = 0;
    SD_EACH(call, candidate->calls)
        SD_PUSH(calls, *call);
    *search->workload = *candidate;
    search->workload->calls = calls;
    cut_after(search->workload, attempt.call_count);
    search->has_shrunk = true;
    return true;
}

static void drop_plainly(const struct sd_workload *workload, size_t first, size_t count,
                         struct sd_workload *candidate)
{
    for (size_t i = 0; i < workload->calls.count; i++) {
        if (i >= first && i < first + count)
            continue;
        sd_workload_add(candidate, workload->calls.items[i]);
        candidate->setup_count += i < workload->setup_count;
    }
}

static size_t count_droppable(const struct search *search)
{
    size_t count = search->workload->calls.count;
    return count - SD_MIN(count, search->shrinking.kept);
}

static bool drop_run(struct search *search, size_t first, size_t count)
{
    struct sd_workload *candidate = &search->candidate;
    candidate->calls.count = candidate->setup_count = 0;
    candidate->has_threads = false;
    search->shrinking.drop(search->workload, first, SD_MIN(count, count_droppable(search) - first),
                           candidate);
    return candidate->calls.count < search->workload->calls.count &&
           offer(&search->shrinker, candidate);
}

/* Tries ever shorter runs of calls. The longest leaves something to fail. */
static bool drop_runs(struct search *search)
{
    size_t longest = count_droppable(search);
    if (search->shrinking.kept == 0)
        longest = (longest + 1) / 2;
    bool has_shrunk = false;
    for (size_t count = longest; count > 0; count /= 2) {
        for (size_t first = 0; first < count_droppable(search) && can_go_on(search);) {
            if (drop_run(search, first, count))
                has_shrunk = true;
            else
                first += count;
        }
    }
    return has_shrunk;
}

bool sd_shrink(const struct sd_subject *subject, struct sd_workload *workload,
               const struct sd_symptom *symptom)
{
    if (!subject->source.shrinking)
        return false;
    const struct sd_runner *runner = &subject->runner;
    struct sd_shrinking shrinking = subject->source.shrinking(workload, symptom);
    if (shrinking.effort == 0)
        return false;
    if (!shrinking.drop)
        shrinking.drop = drop_plainly;
    struct search search = {.shrinker = {.workload = workload, .offer = offer},
                            .shrinking = shrinking,
                            .runner = runner,
                            .workload = workload,
                            .key = symptom->key,
                            .effort_left = shrinking.effort};
    if (runner->prepare)
        runner->prepare(runner->context, SD_TO_SHRINK, workload, symptom);
    for (unsigned pass = 0; shrinking.passes == 0 || pass < shrinking.passes; pass++) {
        if (!drop_runs(&search) && !(shrinking.simplify && shrinking.simplify(&search.shrinker)))
            break;
    }
    free(search.candidate.calls.items);
    return search.has_shrunk;
}
