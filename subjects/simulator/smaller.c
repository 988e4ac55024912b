#include "subjects/simulator/smaller.h"

#include "models/formats/workload.h"

#include <string.h>

enum {
    EFFORT_LIMIT = 20000, /* In calls and schedules. */
    PAIRWISE_LIMIT = 12
};

/* Leaves out `count` calls from `first` on. */
struct change {
    size_t first;
    size_t count;
    size_t also;     /* 1 + another call to leave out, or 0. */
    bool simplifies; /* The call `first` becomes the plainer one that its row offers. */
    bool by_path;    /* Calls that lose their descriptor name its path instead of being left out. */
};

static bool was_opened(const struct sd_workload *workload, const char *descriptor)
{
    SD_EACH(call, workload->calls) {
        if (call->op == SD_OPEN && strcmp(call->descriptor, descriptor) == 0)
            return true;
    }
    return false;
}

static void apply(const struct sd_workload *workload, struct change change,
                  struct sd_workload *candidate)
{
    struct sd_error ignored;
    for (size_t i = 0; i < workload->calls.count; i++) {
        struct sd_call call = workload->calls.items[i];
        if (change.simplifies && i == change.first)
            sd_call_simplify(&call);
        bool orphaned = sd_call_uses_descriptor(&call) && !was_opened(candidate, call.descriptor);
        if (orphaned && change.by_path && call.op != SD_CLOSE) {
            call.path = workload->calls.items[change.first].path;
            call.descriptor = NULL;
            orphaned = false;
        }
        bool is_chosen = i - change.first < change.count || i + 1 == change.also;
        /* A call that was recorded is a fact. Only those that were added to it can go. */
        bool can_go = !call.origin && call.op != SD_DELAYS;
        if ((is_chosen && can_go) || orphaned ||
            sd_workload_accepts(candidate, &call, &ignored) != SD_OK)
            continue;
        sd_workload_add(candidate, call);
        candidate->setup_count += i < workload->setup_count;
    }
}

static void drop(const struct sd_workload *workload, size_t first, size_t count,
                 struct sd_workload *candidate)
{
    apply(workload, (struct change){.first = first, .count = count}, candidate);
}

static bool try_change(struct sd_shrinker *shrinker, struct change change)
{
    struct sd_workload candidate = {0};
    apply(shrinker->workload, change, &candidate);
    bool is_simpler = change.simplifies || candidate.calls.count < shrinker->workload->calls.count;
    bool is_taken = is_simpler && shrinker->offer(shrinker, &candidate);
    free(candidate.calls.items);
    return is_taken;
}

/* Dropping one call moves the later ones to other CPUs, and some calls only go together. */
static bool drop_a_pair(struct sd_shrinker *shrinker)
{
    size_t count = shrinker->workload->calls.count;
    for (size_t second = 1; second < count && count <= PAIRWISE_LIMIT; second++) {
        for (size_t first = 0; first < second; first++) {
            if (try_change(shrinker,
                           (struct change){.first = first, .count = 1, .also = second + 1}))
                return true;
        }
    }
    return false;
}

/* Does without a descriptor, or makes a call plainer. */
static bool simplify_a_call(struct sd_shrinker *shrinker)
{
    const struct sd_calls *calls = &shrinker->workload->calls;
    for (size_t i = 0; i < calls->count && !shrinker->is_spent; i++) {
        struct sd_call call = calls->items[i];
        bool opens = call.op == SD_OPEN;
        if (opens && try_change(shrinker, (struct change){.first = i, .count = 1, .by_path = true}))
            return true;
        if (!sd_call_simplify(&call))
            continue;
        if (try_change(shrinker, (struct change){.first = i, .simplifies = true}))
            return true;
        if (opens &&
            try_change(shrinker, (struct change){.first = i, .simplifies = true, .by_path = true}))
            return true;
    }
    return false;
}

static bool simplify(struct sd_shrinker *shrinker)
{
    return simplify_a_call(shrinker) || drop_a_pair(shrinker);
}

struct sd_shrinking sd_smaller_calls(const struct sd_workload *workload,
                                     const struct sd_symptom *symptom)
{
    (void)workload, (void)symptom;
    return (struct sd_shrinking){.effort = EFFORT_LIMIT, .drop = drop, .simplify = simplify};
}
