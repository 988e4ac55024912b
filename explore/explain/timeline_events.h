/* explore/explain/timeline_events.h: words the events of a failing run, whoever has made them. */
#ifndef SD_EXPLORE_EXPLAIN_TIMELINE_EVENTS_H
#define SD_EXPLORE_EXPLAIN_TIMELINE_EVENTS_H

#include "explore/explain/blame.h"
#include "sim/machine/source.h"

/* What became of one event. */
struct sd_destiny {
    enum sd_fate fate;
    size_t durable_at; /* 1 + an event, or 0. */
};

/* Of the stores from `first`, when nothing was pending, up to the cut. */
void sd_settle_fates(const struct sd_model *model, const struct sd_event *events, size_t first,
                     const struct sd_cut *cut, struct sd_destiny *destinies);

/* All but its source, caller and label. Event 0 has `first_number`. `culprit` may be NULL. */
struct sd_shown_event sd_shown_event_of(const struct sd_event *events, size_t index,
                                        uint64_t first_number, struct sd_destiny destiny,
                                        const struct sd_culprit *culprit, struct sd_arena *arena);

void sd_segment_count(struct sd_segment *segment, const struct sd_event *event, enum sd_fate fate);

#endif
