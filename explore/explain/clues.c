#include "explore/explain/clues.h"

#include "base/digest.h"
#include "explore/explain/suspects.h"

#include <xxhash.h>

enum {
    LEAST_FRAMES = 2 /* A line may be a helper's, though one run has only one caller for it. */
};

void sd_clues_take_culprits(struct sd_finding *finding)
{
    struct sd_clues *clues = &finding->clues;
    SD_EACH(suspect, finding->suspects) {
        if (suspect->fate == SD_NO_FATE)
            continue;
        if (clues->first.count == 0)
            clues->first = *suspect;
        if (suspect->fate == SD_PERSISTED)
            clues->early = *suspect;
        else
            clues->lost = *suspect;
    }
}

static struct sd_run_sites list_sites(const struct sd_evidence *evidence, struct sd_arena *arena)
{
    SD_VEC(struct sd_call_site) sites = {0};
    struct sd_digest_map seen = {0};
    for (size_t i = 0; i < evidence->cut->point; i++) {
        const struct sd_call_site *site = &evidence->events[i].site;
        if (!sd_is_fence(&evidence->events[i]) &&
            !sd_digest_map_put(&seen, XXH3_128bits(site, sizeof *site), 1))
            SD_PUSH(sites, *site);
    }
    struct sd_run_sites kept = {.items = SD_KEEP(arena, sites), .count = sites.count};
    free(sites.items);
    sd_digest_map_free(&seen);
    return kept;
}

struct sd_run_sites sd_clues_take_run(const struct sd_runner *runner,
                                      const struct sd_evidence *evidence, struct sd_arena *arena,
                                      struct sd_clues *clues)
{
    if (clues->first.count == 0 || evidence->culprits.count == 0)
        return (struct sd_run_sites){0};
    const struct sd_event *events = evidence->events;
    const struct sd_culprit *first = evidence->culprits.items;
    struct sd_run_sites sites = list_sites(evidence, arena);
    SD_EACH(culprit, evidence->culprits) {
        if (!culprit->lost && culprit != first)
            sites.early = sd_arena_copy(arena, &events[culprit->event].site, sizeof *sites.early);
    }
    clues->is_flushed_late =
        clues->first.lacks_flush &&
        sd_lacks_only_fence(events, first->event, SD_MAX(evidence->end, evidence->cut->point));
    clues->place = sd_place_in_run(runner, &sites, &events[first->event].site, arena);
    return sites;
}

/* How many of the innermost lines of `site` are those of `store`. */
static size_t count_shared(const struct sd_runner *runner, const struct sd_suspect *store,
                           const struct sd_call_site *site, struct sd_arena *scratch)
{
    struct sd_location line = runner->locate(runner->context, site->frames[0], scratch);
    if (!sd_is_same_line(&line, store->items))
        return 0;
    struct sd_call_site frames = sd_frames_of(runner, site, NULL);
    struct sd_suspect other = sd_suspect_of(runner, &frames, scratch);
    size_t shared = 0;
    while (shared < SD_MIN(store->count, other.count) &&
           sd_is_same_line(&store->items[shared], &other.items[shared]))
        shared++;
    return shared;
}

struct sd_suspect sd_place_in_run(const struct sd_runner *runner, const struct sd_run_sites *sites,
                                  const struct sd_call_site *site, struct sd_arena *arena)
{
    struct sd_call_site frames = sd_frames_of(runner, site, NULL);
    struct sd_suspect place = sd_suspect_of(runner, &frames, arena);
    if (place.count == 0)
        return place;
    struct sd_arena scratch = {0};
    size_t needed = LEAST_FRAMES;
    bool has_others = sites->early != NULL;
    if (sites->early) {
        /* What is missing lies between the two, in the call that makes both. */
        frames = sd_frames_of(runner, site, sites->early);
        needed = sd_suspect_of(runner, &frames, &scratch).count;
    }
    SD_EACH(other, *sites) {
        size_t shared = count_shared(runner, &place, other, &scratch);
        if (shared == place.count)
            continue;
        has_others = true;
        needed = SD_MAX(needed, shared + 1);
    }
    sd_arena_free(&scratch);
    /* Where the run has no other event, any of the callers may be a driver. */
    if (has_others)
        place.count = SD_MIN(place.count, needed);
    return place;
}
