#include "explore/explain/early.h"

#include "explore/explain/explain.h"
#include "explore/explain/suspects.h"
#include "explore/session/deadline.h"

/* The last event of the failing call that is this store and precedes every culprit, or NULL. */
static const struct sd_event *find_store(struct sd_explainer *explainer,
                                         const struct sd_suspect *store)
{
    const struct sd_evidence *evidence = &explainer->evidence;
    for (size_t i = evidence->culprits.items[0].event; i-- > evidence->first;) {
        const struct sd_event *event = &evidence->events[i];
        if (!sd_is_store(event))
            continue;
        struct sd_call_site frames = sd_frames_of(explainer->runner, &event->site, NULL);
        struct sd_suspect lines = sd_suspect_of(explainer->runner, &frames, &explainer->scratch);
        if (sd_is_same_store(&lines, store))
            return event;
    }
    return NULL;
}

/* No crash need be able to leave this state. */
static struct sd_cut without(const struct sd_cut *cut, const struct sd_event *store, size_t number,
                             struct sd_arena *arena)
{
    struct sd_cut lesser = {.point = cut->point};
    size_t added = (store->size + SD_WORD - 1) / SD_WORD;
    lesser.pieces = SD_NEW(arena, struct sd_piece, added + cut->count);
    lesser.persisted = SD_NEW(arena, bool, added + cut->count);
    for (size_t done = 0; done < store->size; done += SD_WORD)
        lesser.pieces[lesser.count++] =
            (struct sd_piece){.offset = store->offset + done,
                              .before = store->before + done,
                              .after = store->after + done,
                              .event = (uint32_t)number,
                              .size = (uint8_t)SD_MIN(store->size - done, (size_t)SD_WORD)};
    for (size_t i = 0; i < cut->count; i++) {
        lesser.pieces[lesser.count] = cut->pieces[i];
        lesser.persisted[lesser.count++] = cut->persisted[i];
    }
    return lesser;
}

/* With nothing lost, it takes recovery from one allowed outcome to another. */
static bool is_commit_point(struct sd_explainer *explainer, size_t store)
{
    const struct sd_runner *runner = explainer->runner;
    if (runner->recover(runner->context, &(struct sd_cut){.point = store}, true).kind)
        return false;
    runner->recover(runner->context, &(struct sd_cut){.point = store + 1}, false);
    return runner->contrast(runner->context, &explainer->scratch) != NULL;
}

static bool passes_without(struct sd_explainer *explainer, const struct sd_suspect *store)
{
    const struct sd_runner *runner = explainer->runner;
    const struct sd_evidence *evidence = &explainer->evidence;
    if (evidence->culprits.count == 0 || evidence->cut->at_end)
        return false;
    const struct sd_event *event = find_store(explainer, store);
    if (!event)
        return false;
    size_t number = (size_t)(event - evidence->events);
    struct sd_cut lesser = without(evidence->cut, event, number, &explainer->scratch);
    return !runner->recover(runner->context, &lesser, false).kind &&
           !is_commit_point(explainer, number);
}

bool sd_needs_early_store(const struct sd_runner *runner, const struct sd_finding *part,
                          const struct sd_suspect *store, struct sd_arena *arena)
{
    if (!runner->contrast || sd_deadline_is_near())
        return false;
    struct sd_explainer explainer = {.runner = runner, .arena = arena};
    struct sd_symptom symptom = {.key = part->key,
                                 .call_count = part->workload.calls.count,
                                 .kind = part->kind,
                                 .is_further = part->is_further};
    if (runner->prepare)
        runner->prepare(runner->context, SD_TO_EXPLAIN, &part->workload, &symptom);
    bool is_needed =
        sd_inquire(&explainer, &part->workload, &symptom) && passes_without(&explainer, store);
    sd_explainer_release(&explainer);
    return is_needed;
}
