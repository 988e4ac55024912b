/* traces/rows.h: folds a finding's events, and words them. Text and pictures show the same rows. */
#ifndef SD_TRACES_ROWS_H
#define SD_TRACES_ROWS_H

#include "oracle/finding.h"

struct sd_row {
    enum sd_row_kind {
        SD_SEGMENT_ROW,
        SD_EVENT_ROW,
        SD_FOLD_ROW,
        SD_OUTPUT_ROW,
        SD_CRASH_ROW
    } kind;
    const struct sd_segment *segment;
    const struct sd_shown_event *shown_event; /* Of an event or of output. */
    const char *numbers;                      /* "21" or "1-14". */
    const char *text;      /* What a store changes, a fence makes durable or a fold holds. */
    const char *fate;      /* Of a fold. */
    const char *functions; /* Of a fold: those that make its stores, in order. Or NULL. */
    const struct sd_shown_event *previous_culprit; /* Of an event: in an earlier row, or NULL. */
};

struct sd_rows {
    struct sd_row *items;
    size_t count;
    size_t capacity;
};

/* The caller frees rows->items. */
void sd_rows_build(const struct sd_finding *finding, struct sd_arena *arena, struct sd_rows *rows);

/* The cache line's address, or the numbers of the sectors or erase blocks. "" for a fence. */
const char *sd_shown_event_line(const struct sd_settings *settings,
                                const struct sd_shown_event *shown_event, struct sd_arena *arena);

struct sd_lines {
    struct sd_location *items;
    size_t count;
};

/* Where to start reading: the finding's sources, or if those are a driver's, its culprits' lines.
 */
struct sd_lines sd_blamed_lines(const struct sd_finding *finding, struct sd_arena *arena);

/* In a workload file's syntax, or as the recording has them. */
struct sd_words sd_finding_calls(const struct sd_finding *finding, struct sd_arena *arena);

/* The calls, joined by semicolons. Beyond `limit` the first ones are only counted. */
const char *sd_workload_line(const struct sd_finding *finding, size_t limit,
                             struct sd_arena *arena);

/* "workload: ...", or what the recording says instead. */
const char *sd_subject_line(const struct sd_finding *finding, size_t limit, struct sd_arena *arena);

/* What the trees beside the recovered one are: "allowed", or only "history" or "expected". */
const char *sd_trees_word(const struct sd_finding *finding);

/* The port with its switches, as on the command line. */
const char *sd_settings_line(const struct sd_settings *settings, struct sd_arena *arena);

/* Which of the user's data the finding's trace holds, or NULL. */
const char *sd_holdings_text(const struct sd_finding *finding, struct sd_arena *arena);

/* The command that replays a finding, or "" if it has no trace. */
const char *sd_replay_command(const struct sd_finding *finding, struct sd_arena *arena);

/* Cuts the text to `limit` characters. */
const char *sd_abridge(const char *text, size_t limit, struct sd_arena *arena);

#endif
