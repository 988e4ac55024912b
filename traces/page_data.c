#include "traces/page_data.h"

#include "traces/json.h"
#include "traces/recovery.h"
#include "traces/rows.h"

#include <string.h>

struct writer {
    const struct sd_finding *finding;
    struct sd_page_sources *sources;
    struct sd_arena arena;
};

static void put_text(json_t *object, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_new_nocheck(object, key, sd_json_text(text));
}

static void put_number(json_t *object, const char *key, uint64_t number)
{
    if (number)
        json_object_set_new_nocheck(object, key, json_integer((json_int_t)number));
}

static void put_fate(json_t *object, enum sd_fate fate)
{
    put_text(object, "fate", fate ? sd_fate_names[fate] : NULL);
}

static json_t *put_array(json_t *object, const char *key)
{
    json_t *array = json_array();
    json_object_set_new(object, key, array);
    return array;
}

static json_t *append_object(json_t *array)
{
    json_t *object = json_object();
    json_array_append_new(array, object);
    return object;
}

static void put_words(json_t *object, const char *key, const struct sd_words *words)
{
    json_t *array = put_array(object, key);
    SD_EACH(word, *words)
        json_array_append_new(array, sd_json_text(*word));
}

static void put_source(struct writer *writer, json_t *object, const struct sd_location *source)
{
    put_number(object, "at", sd_page_location(writer->sources, source));
}

static void put_lines(struct writer *writer, json_t *object, const char *key, struct sd_lines lines)
{
    json_t *array = put_array(object, key);
    SD_EACH(line, lines)
        put_source(writer, append_object(array), line);
}

/* ---- The timeline ---- */

static const char *role_of(const struct sd_shown_event *event)
{
    static const char *const names[] = {
        [SD_ROLE_STORE] = "store", [SD_ROLE_FLUSH] = "flush", [SD_ROLE_FENCE] = "fence"};
    bool is_hidden = event->kind->role == SD_ROLE_STORE && event->kind->is_implied;
    return is_hidden ? "hidden" : names[event->kind->role];
}

static void put_changes(json_t *parent, const struct sd_shown_changes *changes)
{
    json_t *array = put_array(parent, "changes");
    SD_EACH(change, *changes) {
        json_t *object = append_object(array);
        put_text(object, "name", change->name);
        put_text(object, "before", change->before);
        put_text(object, "after", change->after);
        put_number(object, "isLost", change->is_lost);
    }
    put_number(parent, "unlisted", changes->unlisted);
}

static void write_event(struct writer *writer, json_t *object, const struct sd_shown_event *event)
{
    const char *term = sd_event_term(writer->finding->settings, event->kind);
    put_number(object, "n", event->number);
    put_text(object, "role", role_of(event));
    put_text(object, "term", strcmp(term, role_of(event)) == 0 ? NULL : term);
    put_number(object, "offset", event->offset);
    put_number(object, "size", event->size);
    put_source(writer, object, &event->source);
    put_text(object, "caller", event->caller);
    put_text(object, "writer", event->writer);
    put_text(object, "label", event->label);
    put_text(object, "change", event->kind->effect ? event->kind->effect : event->change);
    put_number(object, "durable", event->durable_at);
    put_fate(object, event->fate);
    put_number(object, "culprit", event->culprit);
    put_text(object, "note", event->note);
    put_text(object, "target", event->target);
    if (event->changes.count > 0)
        put_changes(object, &event->changes);
}

static void put_map(json_t *parent, const struct sd_device_map *map)
{
    json_t *array = put_array(parent, "extents");
    SD_EACH(region, *map) {
        SD_EACH(extent, *region) {
            json_t *object = append_object(array);
            put_text(object, "label", region->label);
            put_number(object, "offset", extent->offset);
            put_number(object, "size", extent->size);
            put_number(object, "n", extent->event);
            put_text(object, "standing", sd_standing_names[extent->standing]);
            put_number(object, "culprit", extent->culprit);
        }
    }
}

static void write_segment(struct writer *writer, json_t *object, const struct sd_segment *segment)
{
    put_text(object, "title", segment->title);
    put_text(object, "status", segment->status);
    put_number(object, "first", segment->first);
    put_number(object, "count", sd_segment_events(segment));
    put_map(object, &segment->map);
    json_t *events = put_array(object, "events");
    SD_EACH(event, *segment) {
        if (event->output)
            json_object_set_new(append_object(events), "output", sd_json_text(event->output));
        else
            write_event(writer, append_object(events), event);
    }
    SD_EACH(event, segment->folded)
        write_event(writer, append_object(events), event);
}

static void put_rows(struct writer *writer, json_t *parent)
{
    static const char *const kinds[] = {[SD_SEGMENT_ROW] = "segment",
                                        [SD_EVENT_ROW] = "event",
                                        [SD_FOLD_ROW] = "fold",
                                        [SD_OUTPUT_ROW] = "output",
                                        [SD_CRASH_ROW] = "crash"};
    json_t *array = put_array(parent, "rows");
    struct sd_rows rows = {0};
    sd_rows_build(writer->finding, &writer->arena, &rows);
    SD_EACH(row, rows) {
        json_t *object = append_object(array);
        put_text(object, "kind", kinds[row->kind]);
        put_number(object, "segment", (size_t)(row->segment - writer->finding->segments.items));
        if (row->shown_event)
            put_number(object, "event", (size_t)(row->shown_event - row->segment->items));
        put_text(object, "numbers", row->numbers);
        put_text(object, "text", row->text);
        put_text(object, "fates", row->fate);
        put_text(object, "functions", row->functions);
    }
    free(rows.items);
}

static void put_threads(struct writer *writer, json_t *parent)
{
    json_t *array = put_array(parent, "threads");
    SD_EACH(row, writer->finding->lane_rows) {
        json_t *object = append_object(array);
        put_number(object, "lane", row->lane);
        put_text(object, "thread", writer->finding->lanes.items[row->lane]);
        put_text(object, "text", row->text);
        put_source(writer, object, &row->source);
        put_text(object, "stack", row->stack);
        put_text(object, "locks", row->locks);
        put_number(object, "after", row->after);
        put_number(object, "isCall", row->is_call);
        put_number(object, "culprit", row->is_culprit);
    }
}

static void write_recovery(struct writer *writer, json_t *parent,
                           const struct sd_shown_recovery *recovery)
{
    put_text(parent, "title", recovery->title);
    put_text(parent, "other", sd_other_recovery_text(recovery, &writer->arena));
    json_t *array = put_array(parent, "rows");
    SD_EACH(row, *recovery) {
        json_t *object = append_object(array);
        put_text(object, "action", sd_recovery_row_word(writer->finding->settings, row));
        put_text(object, "phase", row->phase);
        put_source(writer, object, &row->source);
        put_text(object, "callers", row->callers);
        put_text(object, "text", row->text);
        put_text(object, "other", sd_other_recovery_does(recovery, row, &writer->arena));
        put_number(object, "offset", row->offset);
        put_number(object, "size", row->size);
        put_number(object, "event", row->event);
        put_fate(object, row->fate);
        put_number(object, "isParting", row->is_parting);
    }
}

static void put_timeline(struct writer *writer, json_t *object)
{
    const struct sd_finding *finding = writer->finding;
    const struct sd_settings *settings = finding->settings;
    put_text(object, "step", settings->profile->step);
    put_text(object, "place", settings->place_size ? settings->terms->place : "line");
    put_number(object, "placeSize", sd_place_size(settings));
    put_number(object, "placesHaveNumbers", settings->place_size != 0);
    json_t *segments = put_array(object, "segments");
    SD_EACH(segment, finding->segments)
        write_segment(writer, append_object(segments), segment);
    put_rows(writer, object);
    put_threads(writer, object);
    json_t *recoveries = put_array(object, "recoveries");
    SD_EACH(recovery, finding->recoveries)
        write_recovery(writer, append_object(recoveries), recovery);
}

/* ---- The outcome ---- */

static void write_tree(json_t *object, const struct sd_shown_tree *tree)
{
    put_text(object, "title", tree->title);
    put_text(object, "difference", tree->difference);
    json_t *entries = put_array(object, "entries");
    SD_EACH(entry, *tree) {
        json_t *item = append_object(entries);
        put_text(item, "path", entry->path);
        put_text(item, "detail", entry->detail);
        put_number(item, "differs", entry->differs);
    }
    json_t *files = put_array(object, "bytes");
    SD_EACH(bytes, tree->bytes) {
        json_t *item = append_object(files);
        put_text(item, "path", bytes->path);
        put_number(item, "offset", bytes->offset);
        put_number(item, "differing", bytes->differing);
        put_text(item, "allowed", bytes->allowed);
        put_text(item, "found", bytes->found);
    }
}

static void put_outcome(struct writer *writer, json_t *object)
{
    const struct sd_finding *finding = writer->finding;
    put_text(object, "problem", finding->problem);
    put_text(object, "treesWord", sd_trees_word(finding));
    json_t *allowed = put_array(object, "allowed");
    SD_EACH(tree, finding->allowed)
        write_tree(append_object(allowed), tree);
    if (finding->recovered.count > 0) {
        json_t *recovered = json_object();
        write_tree(recovered, &finding->recovered);
        json_object_set_new(object, "recovered", recovered);
    }
    put_lines(writer, object, "stack",
              (struct sd_lines){.items = finding->stack.items, .count = finding->stack.count});
    json_t *symptoms = put_array(object, "symptoms");
    SD_EACH(symptom, finding->symptoms) {
        json_t *item = append_object(symptoms);
        put_text(item, "kind", sd_kind_names[symptom->kind]);
        put_text(item, "summary", symptom->summary);
        put_words(item, "calls", &symptom->calls);
        put_number(item, "accepted", symptom->accepted);
        if (symptom->example)
            put_text(item, "workload",
                     sd_workload_line(symptom->example, SIZE_MAX, &writer->arena));
    }
}

/* ---- The finding ---- */

static void add_suspect(struct writer *writer, json_t *array, const struct sd_suspect *suspect)
{
    SD_EACH(line, *suspect)
        put_source(writer, append_object(array), line);
}

/* Of a list such as "a.c:12 (f), b.c:3 (g)". */
static void add_named_callers(struct writer *writer, json_t *array, const char *list)
{
    for (char *rest = sd_arena_string(&writer->arena, list); rest;) {
        char *function = strsep(&rest, ",");
        function += strspn(function, " ");
        const char *name = strsep(&function, " ");
        if (!function || *function++ != '(')
            continue;
        put_number(append_object(array), "at",
                   sd_page_find_line(writer->sources, name, strsep(&function, ")")));
    }
}

/* An event has only its callers' names. Those that are known in full become links. */
static void put_callers(struct writer *writer, json_t *object)
{
    const struct sd_clues *clues = &writer->finding->clues;
    json_t *array = put_array(object, "callers");
    add_suspect(writer, array, &clues->first);
    add_suspect(writer, array, &clues->early);
    add_suspect(writer, array, &clues->lost);
    add_suspect(writer, array, &clues->cure.place);
    SD_EACH(suspect, writer->finding->suspects)
        add_suspect(writer, array, suspect);
    SD_EACH(segment, writer->finding->segments) {
        SD_EACH(event, *segment)
            add_named_callers(writer, array, event->culprit ? event->caller : NULL);
    }
}

json_t *sd_page_entry(const struct sd_finding *finding)
{
    struct sd_arena arena = {0};
    json_t *object = json_object();
    put_text(object, "kind", sd_kind_names[finding->kind]);
    put_text(object, "summary", finding->summary);
    put_number(object, "accepted", finding->accepted);
    struct sd_text words = {0};
    const struct sd_lines lines = sd_blamed_lines(finding, &arena);
    put_text(object, "where", lines.count ? lines.items[0].name : NULL);
    SD_EACH(line, lines)
        sd_text_add(&words, "%s %s ", line->name, line->function ? line->function : "");
    for (size_t i = 1; i < finding->symptoms.count; i++)
        sd_text_add(&words, "%s ", finding->symptoms.items[i].summary);
    sd_text_add(&words, "%s %s", sd_words_join(&finding->calls, " ", &arena),
                sd_cause_kind_phrases[finding->cause_kind]);
    put_text(object, "words", sd_text_finish(&words, &arena));
    sd_arena_free(&arena);
    return object;
}

json_t *sd_page_finding(const struct sd_finding *finding, const char *picture,
                        struct sd_page_sources *sources)
{
    struct writer writer = {.finding = finding, .sources = sources};
    struct sd_arena *arena = &writer.arena;
    const struct sd_settings *settings = finding->settings;
    json_t *object = json_object();
    const struct sd_words calls = sd_finding_calls(finding, arena);
    put_words(object, "workload", &calls);
    put_text(object, "subject", sd_recording_words(settings, arena).line);
    put_text(object, "port",
             sd_arena_format(arena, "%s, %s", sd_settings_line(settings, arena), settings->model));
    put_words(object, "options", &settings->options);
    put_number(object, "count", settings->profile->has_workload_files ? finding->count : 0);
    put_words(object, "calls", &finding->calls);
    put_text(object, "cause", sd_cause_kind_phrases[finding->cause_kind]);
    put_text(object, "note", finding->note);
    put_text(object, "help", finding->suggestion);
    put_text(object, "reason", finding->reason);
    put_text(object, "replay", sd_replay_command(finding, arena));
    put_text(object, "holdings", sd_holdings_text(finding, arena));
    put_lines(&writer, object, "blamed", sd_blamed_lines(finding, arena));
    put_timeline(&writer, object);
    put_outcome(&writer, object);
    put_callers(&writer, object);
    if (picture) /* As it is: it has line ends. */
        json_object_set_new(object, "picture", json_string(picture));
    sd_arena_free(arena);
    return object;
}
