/* explore/subject/evidence.h: one failure, brought about again, as its runner and the explainer
 * both see it. */
#ifndef SD_EXPLORE_SUBJECT_EVIDENCE_H
#define SD_EXPLORE_SUBJECT_EVIDENCE_H

#include "explore/crashes/blame.h"
#include "oracle/finding.h"
#include "sim/machine/event_log.h"
#include "sim/machine/source.h"

/* One stretch of the timeline: a call, a recovery, or a thread's turn. */
struct sd_span {
    const char *title;
    const char *status; /* Such as "returned 0", or NULL. */
    bool is_listed;     /* Event by event, even if it holds no culprit. */

    /* Its events. Spans of one run are neighbours, and have the same `events`. */
    const struct sd_event *events;
    size_t first;
    size_t end;
    uint64_t first_number; /* Under which event 0 is shown. */

    /* Optional: what was printed meanwhile. */
    const struct sd_log *log;
    size_t first_output;
    size_t end_output;

    /* The crash that ends it, or NULL. Nothing was pending at event `boot`. */
    const struct sd_cut *cut;
    size_t boot;
    const char *at_end; /* The words for a crash after its last event. */
};

struct sd_spans {
    struct sd_span *items;
    size_t count;
    size_t capacity;
};

/* The crash state whose recovery the failing one is compared with. */
struct sd_neighbour {
    const struct sd_cut *cut; /* NULL if there is none. */
    const char *words;        /* Such as "store 4 persists". */
    bool passes;
};

struct sd_evidence {
    /* The runner's `reproduce` fills these in. Strings lie in the finding's arena. */
    const struct sd_settings *settings;
    const struct sd_model *model;
    struct sd_problem problem;
    const char *call; /* The name of the call that fails. */
    bool is_behind;   /* As in a finding. */

    /* The last crash, or NULL if it takes none, and the run that it cuts. */
    struct sd_cut *cut;
    const struct sd_event *events;
    uint64_t first_number; /* As in a span. */
    size_t first;          /* The first event that can have come too early. */
    size_t end;            /* Optional: of the step's events, had it not crashed. */
    size_t trial_limit;    /* Recoveries for each part of the blame. */
    const char *returned;  /* What had returned before the crash, in words, or NULL. */

    /* The explainer makes `cut` lose as little as it can, updates `problem`, and adds these. */
    struct sd_culprits culprits;
    struct sd_neighbour neighbour; /* From `describe` on. */

    /* The runner may set these at any time. Each becomes a gap, and leaves the run unfinished. */
    const char *doubt;  /* Why this is no finding. */
    const char *caveat; /* What the finding lacks. */

    bool is_known_by_summary; /* Findings with its summary have its cause, whatever they blame. */
};

struct sd_location sd_location_of(struct sd_source_line source, struct sd_arena *arena);

/* Unless it is there, is unknown, or there are enough. */
void sd_add_source(struct sd_finding *finding, struct sd_location location, struct sd_arena *arena);

#endif
