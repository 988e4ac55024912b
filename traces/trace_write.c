#include "traces/trace.h"

#include "traces/markup.h"
#include "traces/rows.h"
#include "traces/trace_program.h"

#include <string.h>

static void write_location(xmlNode *parent, const char *name, const struct sd_location *location)
{
    xmlNode *node = sd_element(parent, name, NULL);
    sd_attribute(node, "name", location->name);
    sd_attribute(node, "path", location->path);
    sd_number_attribute(node, "line", location->line);
    sd_attribute(node, "code", location->code);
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
static void write_setup(xmlNode *root, const struct sd_setup *setup, struct sd_arena *arena)
{
    xmlNode *node = sd_element(root, "setup", NULL);
    sd_attribute(node, "port", setup->port_name);
    sd_attribute(node, "model", setup->model);
    sd_attribute(node, "description", setup->model_description);
    if (setup->unit_size)
        sd_number_attribute(node, "unit-size", setup->unit_size);
    sd_attribute(node, "strategy", sd_strategy_names[setup->strategy]);
    sd_number_attribute(node, "cap", setup->cap);
    sd_number_attribute(node, "budget", setup->budget);
    sd_number_attribute(node, "crashes", setup->crashes);
    sd_number_attribute(node, "preemptions", setup->preemptions);
    sd_attribute(node, "tear", setup->tear_bytes ? "byte" : "word");
    sd_attribute(node, "atomic-cas16", setup->split_cas16 ? "no" : "yes");
    sd_element(node, "target", sd_quoted(arena, setup->target));
    if (setup->path)
        sd_element(node, "path", sd_quoted(arena, setup->path));
    if (setup->unit)
        sd_element(node, "unit", sd_quoted(arena, setup->unit));
    SD_EACH(option, setup->options)
        sd_element(node, "option", sd_quoted(arena, *option));
    SD_EACH(bug, setup->bugs)
        sd_element(node, "bug", sd_quoted(arena, *bug));
    xmlNode *contract = sd_element(node, "contract", NULL);
    sd_attribute(contract, "name", setup->contract.name);
    sd_attribute(contract, "tears", list_calls(setup->contract.tears, arena));
    sd_attribute(contract, "deferred", list_calls(setup->contract.deferred, arena));
    sd_attribute(contract, "unordered", setup->contract.is_unordered ? "yes" : NULL);
    sd_attribute(contract, "commits-on-close", setup->contract.commits_on_close ? "yes" : NULL);
    sd_attribute(contract, "modes", setup->contract.compare_modes ? "yes" : "no");
    sd_attribute(contract, "times", setup->contract.compare_times ? "yes" : "no");
}

static void write_event(xmlNode *section, const struct sd_moment *moment)
{
    xmlNode *node = sd_element(section, "event", NULL);
    sd_number_attribute(node, "number", moment->number);
    sd_attribute(node, "kind", sd_event_names[moment->kind]);
    sd_attribute(node, "erases", moment->erases ? "yes" : NULL);
    if (moment->kind != SD_FENCE) {
        sd_number_attribute(node, "offset", moment->offset);
        sd_number_attribute(node, "size", moment->size);
    }
    sd_attribute(node, "label", moment->label);
    sd_attribute(node, "change", moment->change);
    if (moment->durable_at)
        sd_number_attribute(node, "durable-at", moment->durable_at);
    sd_attribute(node, "fate", moment->fate ? sd_fate_names[moment->fate] : NULL);
    sd_attribute(node, "culprit", moment->culprit ? "yes" : NULL);
    sd_attribute(node, "caller", moment->caller);
    sd_attribute(node, "note", moment->note);
    write_location(node, "source", &moment->source);
}

static void write_section(xmlNode *root, const struct sd_section *section)
{
    xmlNode *node = sd_element(root, "section", NULL);
    sd_attribute(node, "title", section->title);
    sd_attribute(node, "status", section->status);
    sd_number_attribute(node, "first", section->first);
    sd_number_attribute(node, "stores", section->stores);
    sd_number_attribute(node, "flushes", section->flushes);
    sd_number_attribute(node, "fences", section->fences);
    sd_number_attribute(node, "lost", section->lost);
    sd_attribute(node, "crash", section->crash);
    SD_EACH(moment, *section) {
        if (moment->output)
            sd_element(node, "output", moment->output);
        else
            write_event(node, moment);
    }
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
}

static void write_word(xmlNode *parent, const char *name, const char *word, struct sd_arena *arena)
{
    if (word)
        sd_element(parent, name, sd_quoted(arena, word));
}

static void write_pmem(xmlNode *root, const struct sd_pmem_program *program, struct sd_arena *arena)
{
    xmlNode *node = sd_element(root, "pmem", NULL);
    sd_attribute(node, "has-start", program->start ? "yes" : "no");
    sd_attribute(node, "fed", program->is_fed ? "yes" : "no");
    sd_attribute(node, "is-pmem", program->is_not_pmem ? "no" : "yes");
    sd_attribute(node, "page-granularity", program->has_page_granularity ? "yes" : "no");
    write_word(node, "folder", program->folder, arena);
    write_word(node, "pool", program->pool, arena);
    write_word(node, "store-log", program->store_log, arena);
    SD_EACH(word, program->words)
        write_word(node, "argument", *word, arena);
    write_word(node, program->check ? "check" : "observe",
               program->check ? program->check : program->observe, arena);
    write_word(node, "ignore", program->ignored, arena);
    write_word(node, "any-order", program->any_order, arena);
    SD_EACH(command, program->commands)
        write_word(node, "command", *command, arena);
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
    sd_element(root, "summary", finding->summary);
    sd_element(root, "problem", finding->problem);
    if (finding->note)
        sd_element(root, "note", finding->note);
    if (finding->suggestion)
        sd_element(root, "suggestion", finding->suggestion);
    write_setup(root, finding->setup, &arena);
    if (finding->setup->program)
        sd_trace_write_program(root, finding->setup->program, &arena);
    if (finding->setup->pmem)
        write_pmem(root, finding->setup->pmem, &arena);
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
    SD_EACH(section, finding->sections)
        write_section(root, section);
    SD_EACH(tree, finding->allowed)
        write_tree(root, "allowed", tree);
    if (finding->recovered.count > 0)
        write_tree(root, "recovered", &finding->recovered);
    sd_document_finish(root, text);
    sd_arena_free(&arena);
}
