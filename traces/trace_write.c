#include "traces/trace.h"

#include "models/formats/markup.h"
#include "traces/rows.h"
#include "traces/trace_map.h"

#include <string.h>

static void write_location(xmlNode *parent, const char *name, const struct sd_location *location)
{
    xmlNode *node = sd_element(parent, name, NULL);
    sd_attribute(node, "name", location->name);
    sd_attribute(node, "path", location->path);
    sd_number_attribute(node, "line", location->line);
    sd_attribute(node, "code", location->code);
    sd_attribute(node, "function", location->function);
}

static const char *list_calls(const bool flags[SD_OP_COUNT], struct sd_arena *arena)
{
    struct sd_text text = {0};
    for (enum sd_op op = 0; op < SD_OP_COUNT; op++) {
        if (flags[op] && op != SD_CREAT)
            sd_text_add(&text, "%s%s", text.count ? " " : "", sd_op_name(op));
    }
    return sd_text_finish(&text, arena);
}

/* Words that replay passes back to Sundew are quoted, so that they keep every byte. */
static void write_settings(xmlNode *root, const struct sd_settings *settings,
                           struct sd_arena *arena)
{
    xmlNode *node = sd_element(root, "setup", NULL);
    sd_attribute(node, "port", settings->port_name);
    sd_attribute(node, "model", settings->model);
    sd_attribute(node, "description", settings->model_description);
    if (settings->place_size)
        sd_number_attribute(node, "unit-size", settings->place_size);
    sd_attribute(node, "strategy", sd_strategy_names[settings->strategy]);
    sd_number_attribute(node, "cap", settings->cap);
    sd_number_attribute(node, "budget", settings->budget);
    sd_number_attribute(node, "crashes", settings->crashes);
    sd_number_attribute(node, "preemptions", settings->preemptions);
    sd_attribute(node, "tear", sd_tear_names[settings->tear]);
    sd_attribute(node, "atomic-cas16", settings->split_cas16 ? "no" : "yes");
    sd_word_element(node, "target", settings->target, arena);
    sd_word_element(node, "path", settings->path, arena);
    if (settings->profile->symbol_element)
        sd_word_element(node, settings->profile->symbol_element, settings->symbol, arena);
    SD_EACH(option, settings->options)
        sd_word_element(node, "option", *option, arena);
    SD_EACH(bug, settings->bugs)
        sd_word_element(node, "bug", *bug, arena);
    sd_word_element(node, "start", settings->start, arena);
    sd_attribute(node, "image", settings->start_digest);
    sd_attribute(node, "fsck", settings->runs_fsck ? "yes" : NULL);
    sd_attribute(node, "checksum-choices", settings->has_checksum_choices ? "yes" : NULL);
    sd_word_element(node, "checksums", settings->checksums, arena);
    xmlNode *contract = sd_element(node, "contract", NULL);
    sd_attribute(contract, "name", settings->contract.name);
    sd_attribute(contract, "tears", list_calls(settings->contract.tears, arena));
    sd_attribute(contract, "deferred", list_calls(settings->contract.deferred, arena));
    sd_attribute(contract, "unordered", settings->contract.is_unordered ? "yes" : NULL);
    sd_attribute(contract, "keeps-names", settings->contract.keeps_names ? "yes" : NULL);
    sd_attribute(contract, "repaired", settings->contract.is_repaired ? "yes" : NULL);
    sd_attribute(contract, "keeps", sd_keeping_name(settings->contract.keeps));
    sd_attribute(contract, "commits-on-close", settings->contract.commits_on_close ? "yes" : NULL);
    sd_attribute(contract, "modes", settings->contract.compare_modes ? "yes" : "no");
    sd_attribute(contract, "times", settings->contract.compare_times ? "yes" : "no");
}

static void write_event(xmlNode *segment, const struct sd_shown_event *shown_event)
{
    xmlNode *node = sd_element(segment, "event", NULL);
    sd_number_attribute(node, "number", shown_event->number);
    sd_attribute(node, "kind", shown_event->kind->name);
    if (shown_event->kind->role != SD_ROLE_FENCE) {
        sd_number_attribute(node, "offset", shown_event->offset);
        sd_number_attribute(node, "size", shown_event->size);
    }
    sd_attribute(node, "label", shown_event->label);
    sd_attribute(node, "change", shown_event->change);
    if (shown_event->durable_at)
        sd_number_attribute(node, "durable-at", shown_event->durable_at);
    sd_attribute(node, "fate", shown_event->fate ? sd_fate_names[shown_event->fate] : NULL);
    sd_attribute(node, "culprit", shown_event->culprit ? "yes" : NULL);
    sd_attribute(node, "caller", shown_event->caller);
    sd_attribute(node, "writer", shown_event->writer);
    sd_attribute(node, "note", shown_event->note);
    write_location(node, "source", &shown_event->source);
    sd_shown_changes_write(node, shown_event);
}

static void write_segment(xmlNode *root, const struct sd_segment *segment)
{
    xmlNode *node = sd_element(root, "section", NULL);
    sd_attribute(node, "title", segment->title);
    sd_attribute(node, "status", segment->status);
    sd_number_attribute(node, "first", segment->first);
    sd_number_attribute(node, "stores", segment->stores);
    sd_number_attribute(node, "flushes", segment->flushes);
    sd_number_attribute(node, "fences", segment->fences);
    sd_number_attribute(node, "lost", segment->lost);
    sd_attribute(node, "crash", segment->crash);
    SD_EACH(shown_event, *segment) {
        if (shown_event->output)
            sd_element(node, "output", shown_event->output);
        else
            write_event(node, shown_event);
    }
    xmlNode *folded = segment->folded.count ? sd_element(node, "folded", NULL) : NULL;
    SD_EACH(shown_event, segment->folded)
        write_event(folded, shown_event);
    sd_device_map_write(node, &segment->map);
}

static void write_lanes(xmlNode *root, const struct sd_finding *finding)
{
    SD_EACH(lane, finding->lanes)
        sd_element(root, "lane", *lane);
    SD_EACH(row, finding->lane_rows) {
        xmlNode *node = sd_element(root, "step", NULL);
        sd_number_attribute(node, "lane", row->lane);
        sd_attribute(node, "text", row->text);
        sd_attribute(node, "stack", row->stack);
        sd_attribute(node, "locks", row->locks);
        if (row->after)
            sd_number_attribute(node, "after", row->after);
        sd_attribute(node, "call", row->is_call ? "yes" : NULL);
        sd_attribute(node, "culprit", row->is_culprit ? "yes" : NULL);
        write_location(node, "source", &row->source);
    }
}

static void write_recovery(xmlNode *root, const struct sd_shown_recovery *lane)
{
    xmlNode *parent = sd_element(root, "recovery", NULL);
    sd_attribute(parent, "title", lane->title);
    sd_attribute(parent, "other", lane->other);
    sd_attribute(parent, "other-passes", lane->other_passes ? "yes" : NULL);
    SD_EACH(row, *lane) {
        xmlNode *node = sd_element(parent, "action", NULL);
        sd_attribute(node, "kind", sd_recovery_action_names[row->action]);
        sd_attribute(node, "phase", row->phase);
        sd_attribute(node, "callers", row->callers);
        sd_attribute(node, "text", row->text);
        sd_attribute(node, "other", row->other);
        if (row->size) {
            sd_number_attribute(node, "offset", row->offset);
            sd_number_attribute(node, "size", row->size);
        }
        if (row->fate) {
            sd_number_attribute(node, "event", row->event);
            sd_attribute(node, "fate", sd_fate_names[row->fate]);
        }
        sd_attribute(node, "parts", row->is_parting ? "yes" : NULL);
        write_location(node, "source", &row->source);
    }
}

static void write_tree(xmlNode *root, const char *name, const struct sd_shown_tree *tree)
{
    xmlNode *node = sd_element(root, name, NULL);
    sd_attribute(node, "title", tree->title);
    sd_attribute(node, "difference", tree->difference);
    SD_EACH(entry, *tree) {
        xmlNode *child = sd_element(node, "entry", NULL);
        sd_attribute(child, "path", entry->path);
        sd_attribute(child, "detail", entry->detail);
        sd_attribute(child, "differs", entry->differs ? "yes" : NULL);
    }
    SD_EACH(bytes, tree->bytes) {
        xmlNode *child = sd_element(node, "bytes", NULL);
        sd_attribute(child, "path", bytes->path);
        sd_number_attribute(child, "offset", bytes->offset);
        sd_number_attribute(child, "differing", bytes->differing);
        sd_attribute(child, "allowed", bytes->allowed);
        sd_attribute(child, "found", bytes->found);
    }
}

/* The trace itself is of the first. */
static void write_symptoms(xmlNode *root, const struct sd_finding *finding, struct sd_arena *arena)
{
    if (finding->symptoms.count < 2)
        return;
    SD_EACH(symptom, finding->symptoms) {
        xmlNode *node = sd_element(root, "symptom", NULL);
        sd_attribute(node, "kind", sd_kind_names[symptom->kind]);
        sd_attribute(node, "summary", symptom->summary);
        sd_attribute(node, "calls", sd_words_join(&symptom->calls, " ", arena));
    }
}

const char *sd_trace_pool(const char *trace, struct sd_arena *arena)
{
    return sd_arena_format(
        arena, "%.*s.pool",
        (int)(strlen(trace) - (sd_ends_with(trace, ".xml") ? strlen(".xml") : 0)), trace);
}

void sd_trace_write(struct sd_text *text, const struct sd_finding *finding)
{
    struct sd_arena arena = {0};
    xmlNode *root = sd_element(NULL, "trace", NULL);
    sd_number_attribute(root, "version", SD_TRACE_VERSION);
    sd_attribute(root, "kind", sd_kind_names[finding->kind]);
    sd_attribute(root, "call", finding->call);
    sd_number_attribute(root, "key", finding->key);
    sd_number_attribute(root, "count", finding->count);
    sd_attribute(root, "cause",
                 finding->cause_kind ? sd_cause_kind_names[finding->cause_kind] : NULL);
    sd_element(root, "summary", finding->summary);
    sd_element(root, "problem", finding->problem);
    if (finding->note)
        sd_element(root, "note", finding->note);
    if (finding->suggestion)
        sd_element(root, "suggestion", finding->suggestion);
    write_settings(root, finding->settings, &arena);
    const struct sd_profile *profile = finding->settings->profile;
    if (profile->format)
        profile->format->write(finding->settings, sd_element(root, profile->element, NULL), &arena);
    if (finding->dropped) {
        xmlNode *mutant = sd_element(root, "mutant", NULL);
        sd_attribute(mutant, "dropped", finding->dropped);
        write_location(mutant, "source", &finding->dropped_at);
    }
    xmlNode *workload = sd_element(root, "workload", NULL);
    sd_number_attribute(workload, "setup-calls", finding->workload.setup_count);
    SD_EACH(call, finding->workload.calls) {
        xmlNode *node = sd_element(workload, "call", sd_call_string(&arena, call));
        if (call->origin)
            sd_number_attribute(node, "recorded", call->origin);
    }
    SD_EACH(source, finding->sources)
        write_location(root, "source", source);
    SD_EACH(frame, finding->stack)
        write_location(root, "frame", frame);
    write_lanes(root, finding);
    SD_EACH(segment, finding->segments)
        write_segment(root, segment);
    SD_EACH(lane, finding->recoveries)
        write_recovery(root, lane);
    SD_EACH(tree, finding->allowed)
        write_tree(root, "allowed", tree);
    if (finding->recovered.count > 0)
        write_tree(root, "recovered", &finding->recovered);
    write_symptoms(root, finding, &arena);
    sd_document_finish(root, text);
    sd_arena_free(&arena);
}
