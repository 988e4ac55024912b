/* subjects/simulator/attribution.c: which line stands for a write to a disk, when all of them leave
 * through one driver. It is the line that dirtied the data, if the port says; and otherwise the
 * innermost one that tells the write from the run's others, and from the culprits. */
#include "subjects/simulator/parts.h"

#include "explore/explain/suspects.h"

#include <string.h>

enum {
    CALLER_LIMIT = 5,
    WRITER_CALLER_LIMIT = 3
};

static struct sd_call_site without_inner(struct sd_call_site site, size_t count)
{
    struct sd_call_site rest = {0};
    memcpy(rest.frames, site.frames + count, (SD_STACK_DEPTH - count) * sizeof *site.frames);
    return rest;
}

/* The innermost lines that the two share, or 0 if they never part. */
static size_t count_shared_lines(void *context, const struct sd_call_site *a,
                                 const struct sd_call_site *b)
{
    struct sd_target *target = ((struct sd_simulator *)context)->target;
    for (size_t i = 0; i < SD_STACK_DEPTH && a->frames[i] && b->frames[i]; i++) {
        struct sd_source_line left = sd_frame_line(target, a->frames[i]);
        struct sd_source_line right = sd_frame_line(target, b->frames[i]);
        if (sd_source_compare(&left, &right) != 0)
            return i;
    }
    return 0;
}

static struct sd_call_site telling_frames(void *context, const struct sd_evidence *evidence,
                                          const struct sd_span *span, const struct sd_event *event)
{
    const struct sd_call_site whole = sd_simulator_own_frames(context, &event->site, NULL);
    size_t driver = sd_count_driver_frames(
        span->events, span->log ? span->log->events.count : span->end, &event->site);
    struct sd_call_site above = without_inner(event->site, driver);
    size_t dropped = 0;
    while (dropped + 1 < sd_count_frames(&whole) && whole.frames[dropped] != above.frames[0])
        dropped++;
    const struct sd_call_site *last = NULL;
    SD_EACH(culprit, evidence->culprits) {
        const struct sd_call_site *site = &evidence->events[culprit->event].site;
        if (last && memcmp(last, site, sizeof *site) == 0)
            continue;
        last = site;
        struct sd_call_site other = sd_simulator_own_frames(context, site, NULL);
        dropped = SD_MAX(dropped, count_shared_lines(context, &whole, &other));
    }
    return without_inner(whole, dropped);
}

struct sd_call_site sd_store_frames(void *context, const struct sd_span *span,
                                    const struct sd_event *store)
{
    struct sd_call_site site = {0};
    memcpy(site.frames, store->dirtier, sizeof store->dirtier);
    if (site.frames[0])
        return site;
    if (!((struct sd_simulator *)context)->target->settings.terms->has_driver)
        return store->site;
    return without_inner(store->site,
                         sd_count_driver_frames(span->events, span->end, &store->site));
}

static void add_place(struct sd_text *text, struct sd_location place)
{
    sd_text_add(text, "%s%s", text->count ? ", " : "", place.name);
    if (place.function)
        sd_text_add(text, " (%s)", place.function);
}

static const char *name_callers(void *context, const struct sd_call_site *site, size_t limit,
                                struct sd_arena *arena)
{
    struct sd_target *target = ((struct sd_simulator *)context)->target;
    struct sd_text text = {0};
    for (size_t i = 1; i <= limit && site->frames[i]; i++) {
        if (sd_is_own_frame(target, site->frames[i]))
            add_place(&text, sd_simulator_locate(context, site->frames[i], arena));
    }
    return sd_text_finish(&text, arena);
}

void sd_simulator_attribute(void *context, const struct sd_evidence *evidence,
                            const struct sd_span *span, size_t index, struct sd_arena *arena,
                            struct sd_shown_event *shown)
{
    const struct sd_event *event = &span->events[index];
    bool has_driver = evidence->settings->terms->has_driver;
    struct sd_call_site site = event->site;
    if (has_driver && sd_is_store(event) && site.frames[0])
        site = telling_frames(context, evidence, span, event);
    if (event->dirtier[0]) {
        struct sd_text writer = {0};
        add_place(&writer, sd_simulator_locate(context, site.frames[0], arena));
        const char *callers = name_callers(context, &site, WRITER_CALLER_LIMIT, arena);
        if (shown->culprit && *callers)
            sd_text_add(&writer, ", %s", callers);
        shown->writer = sd_text_finish(&writer, arena);
        site = (struct sd_call_site){0};
        memcpy(site.frames, event->dirtier, sizeof event->dirtier);
        site = sd_simulator_own_frames(context, &site, NULL);
    }
    if (has_driver)
        shown->source = sd_simulator_locate(context, site.frames[0], arena);
    if (!has_driver && shown->culprit)
        site = sd_simulator_own_frames(context, &site, NULL);
    if (shown->culprit)
        shown->caller = name_callers(context, &site, CALLER_LIMIT, arena);
}
