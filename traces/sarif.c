#include "traces/sarif.h"

#include "base/path.h"
#include "oracle/parts.h"
#include "oracle/verdict.h"
#include "traces/facts.h"
#include "traces/fingerprint.h"
#include "traces/json.h"
#include "traces/repository.h"
#include "traces/rows.h"

#include <inttypes.h>
#include <string.h>

#define ROOT_ID "SRCROOT"

enum {
    SHOWN_CALLS = 24,
    SHOWN_SYMPTOMS = 8,
    FLOW_LIMIT = 100
};

struct writer {
    const struct sd_report *report;
    const char *root;
    const char *anchor; /* Or NULL. */
    json_t *rules;
    json_t *results;
    struct sd_digest_map fingerprints; /* How often each has occurred. */
    struct sd_arena arena;
};

/* ---- Messages and locations ---- */

/* In a message, braces mark placeholders, and [text](target) is a link. */
static void add_literal(struct writer *writer, struct sd_text *text, const char *words)
{
    bool may_link = strstr(words, "](") != NULL;
    for (const char *byte = sd_printable(&writer->arena, words); *byte; byte++) {
        if (*byte == '{' || *byte == '}')
            sd_text_bytes(text, byte, 1);
        if (may_link && strchr("[]\\", *byte))
            sd_text_add(text, "\\");
        sd_text_bytes(text, byte, 1);
    }
}

static json_t *finish_message(struct writer *writer, struct sd_text *text)
{
    return json_pack("{s:s}", "text", sd_text_finish(text, &writer->arena));
}

static json_t *message_of(struct writer *writer, const char *words)
{
    struct sd_text text = {0};
    add_literal(writer, &text, words);
    return finish_message(writer, &text);
}

static bool is_in_repository(struct writer *writer, const struct sd_location *line)
{
    return line->line > 0 && sd_repository_path(writer->root, line->path, &writer->arena);
}

static json_t *artifact_of(struct writer *writer, const char *path)
{
    struct sd_arena *arena = &writer->arena;
    const char *relative = sd_repository_path(writer->root, path, arena);
    if (relative)
        return json_pack("{s:s, s:s}", "uri", sd_uri_path(relative, arena), "uriBaseId", ROOT_ID);
    return json_pack(
        "{s:s}", "uri",
        sd_arena_format(arena, "file://%s", sd_uri_path(sd_resolve_path(path, arena), arena)));
}

/* `words` may be NULL. */
static json_t *location_of(struct writer *writer, const struct sd_location *line, const char *words)
{
    json_t *location = json_object();
    if (line->line > 0 && *line->path)
        json_object_set_new(location, "physicalLocation",
                            json_pack("{s:o, s:{s:I}}", "artifactLocation",
                                      artifact_of(writer, line->path), "region", "startLine",
                                      (json_int_t)line->line));
    if (line->function && *line->function)
        json_object_set_new(
            location, "logicalLocations",
            json_pack("[{s:o, s:s}]", "name", sd_json_text(line->function), "kind", "function"));
    if (words)
        json_object_set_new(location, "message", message_of(writer, words));
    return location;
}

/* A viewer drops a result without a place, so one that has no line goes on top of a file. */
static struct sd_location top_of(const char *path)
{
    return (struct sd_location){.name = "", .path = path ? path : "", .line = 1, .code = ""};
}

/* ---- Results ---- */

static size_t rule_index(struct writer *writer, const char *rule, const char *meaning,
                         const char *level)
{
    for (size_t i = 0; i < json_array_size(writer->rules); i++) {
        const json_t *id = json_object_get(json_array_get(writer->rules, i), "id");
        if (strcmp(json_string_value(id), rule) == 0)
            return i;
    }
    json_array_append_new(writer->rules, json_pack("{s:s, s:o, s:o, s:o, s:{s:s}}", "id", rule,
                                                   "shortDescription", message_of(writer, meaning),
                                                   "fullDescription", message_of(writer, meaning),
                                                   "help", message_of(writer, meaning),
                                                   "defaultConfiguration", "level", level));
    return json_array_size(writer->rules) - 1;
}

/* Takes over `message`. The result belongs to the writer. */
static json_t *add_result(struct writer *writer, const struct sd_sarif_remark *remark,
                          json_t *message, XXH128_hash_t fingerprint)
{
    uint32_t occurrence = sd_digest_map_get(&writer->fingerprints, fingerprint) + 1;
    sd_digest_map_put(&writer->fingerprints, fingerprint, occurrence);
    json_t *result =
        json_pack("{s:s, s:I, s:s, s:o, s:{s:s}, s:[]}", "ruleId", remark->rule, "ruleIndex",
                  (json_int_t)rule_index(writer, remark->rule, remark->meaning, remark->level),
                  "level", remark->level, "message", message, "partialFingerprints", "sundew/v1",
                  sd_arena_format(&writer->arena, "%016" PRIx64 "%016" PRIx64 ":%" PRIu32,
                                  fingerprint.high64, fingerprint.low64, occurrence),
                  "suppressions");
    if (*remark->source.path)
        json_object_set_new(result, "locations",
                            json_pack("[o]", location_of(writer, &remark->source, NULL)));
    json_array_append_new(writer->results, result);
    return result;
}

static void add_remark(struct writer *writer, struct sd_sarif_remark remark)
{
    XXH128_hash_t fingerprint = sd_digest_string(
        sd_arena_format(&writer->arena, "%s\n%s\n%s", writer->report->settings->port_name,
                        remark.rule, remark.identity));
    if (remark.source.line > 0)
        sd_digest_add(&fingerprint, sd_line_fingerprint(&remark.source, &writer->arena));
    else
        remark.source = top_of(writer->anchor);
    add_result(writer, &remark, message_of(writer, remark.message), fingerprint);
}

/* ---- Findings ---- */

static const char *const meanings[SD_KIND_COUNT] = {
    [SD_ATOMICITY] = "A crash within a call leaves a state that is not allowed.",
    [SD_DURABILITY] = "A crash after a call has returned leaves a state that is not allowed.",
    [SD_UNMOUNTABLE] = "Formatting, mounting, unmounting or restarting fails.",
    [SD_UNREADABLE] = "The tree cannot be walked, or contradicts itself.",
    [SD_UNUSABLE] = "After a recovery, a call fails that should succeed.",
    [SD_STALE_DATA] = "A file that is extended shows old bytes in place of zeros.",
    [SD_LEAK] = "Space does not add up after a recovery.",
    [SD_INVARIANT] = "The port's own check objects.",
    [SD_FAULT] = "The code gets a signal, fails an assertion, aborts or exits.",
    [SD_MEMORY] = "The code accesses memory that it does not own, or exhausts it.",
    [SD_HANG] = "A call does not return.",
    [SD_DEVICE_MISUSE] = "The code makes a call that its device does not allow.",
    [SD_PORT_ERROR] = "The port reports an error.",
    [SD_RESULT] = "Without a crash, a call's result is wrong.",
    [SD_TREE] = "Without a crash, the state is wrong.",
    [SD_REMOUNTED_TREE] = "After a clean remount, the state is wrong.",
    [SD_NONDETERMINISM] = "The same run goes differently when it is repeated.",
    [SD_DATA_LOSS] = "A crash makes a program lose data.",
    [SD_CHECK_FAILS] = "After a crash, the check command objects.",
    [SD_RACE] = "Two threads access the same memory in no order, and one of them writes.",
    [SD_DEADLOCK] = "Threads wait for each other for ever.",
    [SD_NOT_LINEARIZABLE] = "No order of the threads' calls gives their results.",
};

struct places {
    struct sd_location *items;
    size_t count;
    size_t capacity;
};

static void add_place(struct places *places, const struct sd_location *line)
{
    SD_EACH(known, *places) {
        if (sd_is_same_line(known, line))
            return;
    }
    if (line->line > 0 && *line->path)
        SD_PUSH(*places, *line);
}

/* The best line in the repository: one that is to blame, or else one of their callers. */
static const struct sd_location *
choose_line(struct writer *writer, const struct sd_finding *finding, const struct places *blamed)
{
    SD_EACH(line, *blamed) {
        if (is_in_repository(writer, line))
            return line;
    }
    SD_EACH(suspect, finding->suspects) {
        SD_EACH(line, *suspect) {
            if (is_in_repository(writer, line))
                return line;
        }
    }
    SD_EACH(line, finding->stack) {
        if (is_in_repository(writer, line))
            return line;
    }
    return NULL;
}

static void add_paragraph(struct writer *writer, struct sd_text *text, const char *heading,
                          const char *words)
{
    if (!words || !*words)
        return;
    sd_text_add(text, "\n%s", heading);
    add_literal(writer, text, words);
}

/* Its links are to the related locations, which are numbered from 1. */
static json_t *describe_finding(struct writer *writer, const struct sd_finding *finding,
                                const struct places *blamed)
{
    struct sd_arena *arena = &writer->arena;
    struct sd_text text = {0};
    add_literal(writer, &text, finding->summary);
    sd_text_add(&text, ".");
    add_paragraph(writer, &text, "", sd_subject_line(finding, SHOWN_CALLS, arena));
    sd_text_add(&text, "\n%s", blamed->count ? "to blame: " : "no line is to blame");
    for (size_t i = 0; i < blamed->count; i++) {
        sd_text_add(&text, "%s[", i ? ", " : "");
        char *name = sd_arena_string(arena, blamed->items[i].name);
        for (char *mark = name; (mark = strpbrk(mark, "[]\\"));)
            *mark = '?';
        add_literal(writer, &text, name);
        sd_text_add(&text, "](%zu)", i + 1);
    }
    add_paragraph(writer, &text, "note: ", finding->note);
    add_paragraph(writer, &text, "help: ", finding->suggestion);
    for (size_t i = 1; i < SD_MIN(finding->symptoms.count, (size_t)SHOWN_SYMPTOMS + 1); i++)
        add_paragraph(writer, &text, "also: ", finding->symptoms.items[i].summary);
    add_paragraph(writer, &text, "replay: ", sd_replay_command(finding, arena));
    return finish_message(writer, &text);
}

static void add_step(struct writer *writer, json_t *steps, const struct sd_location *line,
                     const char *words, size_t order)
{
    if (json_array_size(steps) < FLOW_LIMIT && line->line > 0 && *line->path)
        json_array_append_new(steps,
                              json_pack("{s:o, s:I}", "location", location_of(writer, line, words),
                                        "executionOrder", (json_int_t)order));
}

/* Takes over `steps`. A flow must have one. */
static void add_flow(json_t *flows, const char *name, json_t *steps)
{
    if (json_array_size(steps) > 0)
        json_array_append_new(
            flows, json_pack("{s:o, s:O}", "id", sd_json_text(name), "locations", steps));
    json_decref(steps);
}

static json_t *flows_of(struct writer *writer, const struct sd_finding *finding)
{
    json_t *flows = json_array();
    for (size_t lane = 0; lane < finding->lanes.count; lane++) {
        json_t *steps = json_array();
        for (size_t i = 0; i < finding->lane_rows.count; i++) {
            const struct sd_lane_row *row = &finding->lane_rows.items[i];
            if (row->lane == lane &&
                (row->is_culprit || i + FLOW_LIMIT / 2 >= finding->lane_rows.count))
                add_step(writer, steps, &row->source, row->text, i + 1);
        }
        add_flow(flows, finding->lanes.items[lane], steps);
    }
    json_t *steps = json_array();
    SD_EACH(segment, finding->segments) {
        SD_EACH(event, *segment) {
            if (!event->culprit)
                continue;
            const char *words =
                sd_arena_format(&writer->arena, "%s %" PRIu64 ", %s%s%s",
                                sd_store_noun(finding->settings, event->kind), event->number,
                                event->fate ? sd_fate_names[event->fate] : "to blame",
                                *event->note ? ": " : "", event->note);
            add_step(writer, steps, &event->source, words,
                     finding->lane_rows.count + event->number);
        }
    }
    add_flow(flows, "culprits", steps);
    return flows;
}

/* Takes over `items`. */
static void set_unless_empty(json_t *result, const char *key, const char *inner, json_t *items)
{
    if (json_array_size(items) > 0)
        json_object_set_new(result, key,
                            inner ? json_pack("[{s:O}]", inner, items) : json_incref(items));
    json_decref(items);
}

static void add_evidence(struct writer *writer, json_t *result, const struct sd_finding *finding,
                         const struct places *blamed)
{
    json_t *related = json_array();
    SD_EACH(line, *blamed) {
        json_t *location = location_of(writer, line, *line->code ? line->code : line->name);
        json_object_set_new(location, "id", json_integer(line - blamed->items + 1));
        json_array_append_new(related, location);
    }
    set_unless_empty(result, "relatedLocations", NULL, related);
    set_unless_empty(result, "codeFlows", "threadFlows", flows_of(writer, finding));
    json_t *frames = json_array();
    SD_EACH(frame, finding->stack)
        json_array_append_new(frames,
                              json_pack("{s:o}", "location", location_of(writer, frame, NULL)));
    set_unless_empty(result, "stacks", "frames", frames);
}

static void add_finding(struct writer *writer, const struct sd_finding *finding)
{
    struct places blamed = {0};
    const struct sd_lines lines = sd_blamed_lines(finding, &writer->arena);
    SD_EACH(line, lines)
        add_place(&blamed, line);
    struct sd_sarif_remark remark = {.rule = sd_kind_names[finding->kind],
                                     .meaning = meanings[finding->kind] ? meanings[finding->kind]
                                                                        : "The check fails.",
                                     .level = "error",
                                     .source = top_of(writer->anchor)};
    const struct sd_location *line = choose_line(writer, finding, &blamed);
    if (line)
        remark.source = *line;
    else if (!writer->anchor)
        remark.source = blamed.count ? blamed.items[0] : top_of(finding->trace);
    json_t *result = add_result(writer, &remark, describe_finding(writer, finding, &blamed),
                                sd_finding_fingerprint(finding, &writer->arena));
    add_evidence(writer, result, finding, &blamed);
    free(blamed.items);
    if (!finding->accepted)
        return;
    /* The level too, so that a viewer which knows no suppressions lets it pass. */
    json_object_set_new(result, "level", json_string("note"));
    json_array_append_new(
        json_object_get(result, "suppressions"),
        json_pack("{s:s, s:s, s:o}", "kind", "external", "status", "accepted", "justification",
                  sd_json_text(finding->reason && *finding->reason ? finding->reason
                                                                   : "The baseline accepts it.")));
}

/* ---- The run ---- */

static void notify(struct writer *writer, json_t *notifications, const char *level,
                   const struct sd_words *sentences)
{
    SD_EACH(sentence, *sentences)
        json_array_append_new(notifications, json_pack("{s:s, s:o}", "level", level, "message",
                                                       message_of(writer, *sentence)));
}

static json_t *invocation_of(struct writer *writer, const struct sd_sarif_context *context,
                             bool fell_short)
{
    const struct sd_report *report = writer->report;
    json_t *notifications = json_array();
    notify(writer, notifications, "error", &context->undone);
    const char *level = report->unfinished ? "warning" : "note";
    notify(writer, notifications, fell_short ? "error" : level, &report->gaps);
    notify(writer, notifications, fell_short ? "warning" : "note", &report->limits);
    notify(writer, notifications, "note", &report->stale);
    return json_pack("{s:b, s:o}", "executionSuccessful", !fell_short, "toolExecutionNotifications",
                     notifications);
}

/* Few viewers show an invocation, and no result would look like a pass. */
static void add_shortfall(struct writer *writer, const struct sd_sarif_context *context)
{
    const struct sd_report *report = writer->report;
    const struct sd_words *lists[] = {&context->undone, &report->gaps, &report->limits};
    struct sd_text text = {0};
    sd_text_add(&text, "The check did not cover all that it had to");
    for (size_t i = 0; i < SD_COUNT(lists); i++) {
        SD_EACH(sentence, *lists[i])
            sd_text_add(&text, "; %s", *sentence);
    }
    sd_text_add(&text, ".");
    add_remark(writer, (struct sd_sarif_remark){
                           .rule = "incomplete",
                           .meaning = "Planned work was left undone, so bugs may have been missed.",
                           .level = "error",
                           .message = sd_text_finish(&text, &writer->arena),
                           .identity = ""});
}

static void add_warning(struct writer *writer, const struct sd_warning *warning)
{
    add_remark(writer, (struct sd_sarif_remark){
                           .rule = warning->kind,
                           .meaning = "A warning, which does not fail the check.",
                           .level = "note",
                           .message = sd_arena_format(&writer->arena, "%s%s.", warning->summary,
                                                      warning->always ? "" : ", at times"),
                           .identity = "",
                           .source = warning->source});
}

static json_t *properties_of(struct writer *writer)
{
    const struct sd_report *report = writer->report;
    struct sd_words facts = {0};
    json_t *lines = json_array();
    sd_report_facts(report, &writer->arena, &facts);
    for (size_t i = 0; i < facts.count; i += 2)
        json_array_append_new(lines,
                              sd_json_text(sd_arena_format(&writer->arena, "%s: %s", facts.items[i],
                                                           facts.items[i + 1])));
    free(facts.items);
    return json_pack("{s:s, s:o, s:o}", "verdict", sd_verdict_names[sd_decide(report).verdict],
                     "summary", sd_json_text(sd_verdict_sentence(report, &writer->arena)), "facts",
                     lines);
}

void sd_sarif_write(struct sd_text *text, const struct sd_report *report,
                    const struct sd_sarif_context *context)
{
    struct writer writer = {.report = report, .rules = json_array(), .results = json_array()};
    struct sd_arena *arena = &writer.arena;
    writer.root = sd_repository_root(arena);
    SD_EACH(path, context->anchors) {
        if (!writer.anchor && sd_repository_path(writer.root, *path, arena))
            writer.anchor = *path;
    }
    bool fell_short =
        sd_decide(report).exit_code == SD_EXIT_INCOMPLETE || context->undone.count > 0;
    SD_EACH(finding, report->findings)
        add_finding(&writer, finding);
    if (fell_short)
        add_shortfall(&writer, context);
    SD_EACH(remark, context->remarks)
        add_remark(&writer, *remark);
    SD_EACH(warning, report->warnings)
        add_warning(&writer, warning);
    const char *root = sd_arena_format(arena, "file://%s%s", sd_uri_path(writer.root, arena),
                                       sd_ends_with(writer.root, "/") ? "" : "/");
    json_t *run =
        json_pack("{s:{s:{s:s, s:s, s:s, s:o}}, s:[o], s:{s:{s:s}}, s:o, s:o}", "tool", "driver",
                  "name", "Sundew", "version", SUNDEW_VERSION, "semanticVersion", SUNDEW_VERSION,
                  "rules", writer.rules, "invocations", invocation_of(&writer, context, fell_short),
                  "originalUriBaseIds", ROOT_ID, "uri", root, "results", writer.results,
                  "properties", properties_of(&writer));
    sd_json_finish(
        json_pack(
            "{s:s, s:s, s:[o]}", "$schema",
            "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
            "version", "2.1.0", "runs", run),
        text);
    sd_digest_map_free(&writer.fingerprints);
    sd_arena_free(arena);
}
