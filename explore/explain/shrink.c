#include "explore/explain/shrink.h"

#include "explore/session/deadline.h"
#include "models/formats/workload.h"

#include <string.h>

/* Shrinking stops once its candidates have added up to this many calls and schedules. */
enum {
    EFFORT_LIMIT = 20000,
    UNCHECKED_DISCOUNT = 16,
    PAIRWISE_LIMIT = 12
};

struct shrinker {
    struct sd_session *session;
    struct sd_workload *workload;
    uint64_t key;
    struct sd_workload candidate;
    size_t effort;
};

/* Leaves out `count` calls from `first` on, and the call `also`. Turns the call `to_creat`, an
 * open, into creat. SIZE_MAX names no call. With `by_path`, calls that lose their descriptor name
 * its path instead of being left out. */
struct change {
    size_t first;
    size_t count;
    size_t also;
    size_t to_creat;
    bool by_path;
};

bool sd_workload_shows(struct sd_session *session, struct sd_workload *workload, uint64_t key)
{
    struct sd_reproduction reproduction = {.key = key};
    if (sd_deadline_stops_work())
        return false;
    session->reproduction = &reproduction;
    sd_session_check(session, workload);
    sd_session_clear(session);
    session->reproduction = NULL;
    sd_arena_free(&reproduction.arena);
    if (reproduction.found) {
        workload->calls.count = reproduction.failure.call_count;
        workload->setup_count = SD_MIN(workload->setup_count, workload->calls.count);
    }
    return reproduction.found;
}

static bool was_opened(const struct sd_workload *workload, const char *descriptor)
{
    SD_EACH(call, workload->calls) {
        if (call->op == SD_OPEN && strcmp(call->descriptor, descriptor) == 0)
            return true;
    }
    return false;
}

static void build_candidate(struct shrinker *shrinker, struct change change)
{
    const struct sd_workload *workload = shrinker->workload;
    struct sd_workload *candidate = &shrinker->candidate;
    struct sd_error ignored;
    candidate->calls.count = candidate->setup_count = 0;
    for (size_t i = 0; i < workload->calls.count; i++) {
        struct sd_call call = workload->calls.items[i];
        if (i == change.to_creat)
            call = (struct sd_call){.op = SD_CREAT, .path = call.path};
        bool orphaned =
            call.descriptor && call.op != SD_OPEN && !was_opened(candidate, call.descriptor);
        if (orphaned && change.by_path && call.op != SD_CLOSE) {
            call.path = workload->calls.items[change.first].path;
            call.descriptor = NULL;
            orphaned = false;
        }
        /* Of a recorded program, only the calls that amplify it can go. */
        if (((i - change.first < change.count || i == change.also) && !call.origin &&
             call.op != SD_DELAYS) ||
            orphaned || sd_workload_accepts(candidate, &call, &ignored) != SD_OK)
            continue;
        sd_workload_add(candidate, call);
        candidate->setup_count += i < workload->setup_count;
    }
}

static bool try_change(struct shrinker *shrinker, struct change change)
{
    if (shrinker->effort > EFFORT_LIMIT || sd_deadline_stops_work())
        return false;
    build_candidate(shrinker, change);
    if (change.to_creat == SIZE_MAX &&
        shrinker->candidate.calls.count == shrinker->workload->calls.count)
        return false;
    size_t unchecked = shrinker->candidate.setup_count;
    shrinker->effort +=
        shrinker->candidate.calls.count - unchecked + unchecked / UNCHECKED_DISCOUNT;
    bool shows = sd_workload_shows(shrinker->session, &shrinker->candidate, shrinker->key);
    shrinker->effort += shrinker->session->totals.counts.schedules;
    if (!shows)
        return false;
    struct sd_workload longer = *shrinker->workload;
    *shrinker->workload = shrinker->candidate;
    shrinker->candidate = longer;
    return true;
}

static bool drop_runs(struct shrinker *shrinker)
{
    const struct sd_calls *calls = &shrinker->workload->calls;
    bool shrunk = false;
    for (size_t count = (calls->count + 1) / 2; count > 0; count /= 2) {
        for (size_t first = 0; first < calls->count;) {
            if (try_change(shrinker, (struct change){first, count, SIZE_MAX, SIZE_MAX, false}))
                shrunk = true;
            else
                first += count;
        }
    }
    return shrunk;
}

/* Dropping one call moves the later ones to other CPUs, and some calls only go together. */
static bool drop_a_pair(struct shrinker *shrinker)
{
    size_t count = shrinker->workload->calls.count;
    for (size_t second = 1; second < count && count <= PAIRWISE_LIMIT; second++) {
        for (size_t first = 0; first < second; first++) {
            if (try_change(shrinker, (struct change){first, 1, second, SIZE_MAX, false}))
                return true;
        }
    }
    return false;
}

static bool drop_a_descriptor(struct shrinker *shrinker)
{
    const struct sd_calls *calls = &shrinker->workload->calls;
    for (size_t i = 0; i < calls->count; i++) {
        if (calls->items[i].op != SD_OPEN)
            continue;
        if (try_change(shrinker, (struct change){i, 1, SIZE_MAX, SIZE_MAX, true}) ||
            (calls->items[i].flags & SUNDEW_O_CREAT &&
             (try_change(shrinker, (struct change){i, 0, SIZE_MAX, i, false}) ||
              try_change(shrinker, (struct change){i, 0, SIZE_MAX, i, true}))))
            return true;
    }
    return false;
}

void sd_shrink(struct sd_session *session, struct sd_workload *workload, uint64_t key)
{
    struct shrinker shrinker = {.session = session, .workload = workload, .key = key};
    while (drop_runs(&shrinker) ||
           (!session->crash_trees && (drop_a_descriptor(&shrinker) || drop_a_pair(&shrinker))))
        continue;
    free(shrinker.candidate.calls.items);
}
