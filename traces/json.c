#include "traces/json.h"

#include "oracle/verdict.h"
#include "traces/rows.h"

#include <string.h>

json_t *sd_json_text(const char *text)
{
    if (!text)
        return json_null();
    struct sd_text printable = {0};
    sd_text_printable(&printable, text, strlen(text));
    json_t *value = json_string(sd_text_string(&printable));
    free(printable.items);
    return value;
}

void sd_json_finish(json_t *value, struct sd_text *text)
{
    char *dump = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    sd_text_add(text, "%s\n", dump);
    free(dump);
    json_decref(value);
}

static void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, sd_json_text(text));
}

static void set_number(json_t *object, const char *key, uint64_t number)
{
    json_object_set_new(object, key, json_integer((json_int_t)number));
}

static json_t *add_array(json_t *object, const char *key)
{
    json_t *array = json_array();
    json_object_set_new(object, key, array);
    return array;
}

static void set_words(json_t *object, const char *key, const struct sd_words *words)
{
    json_t *array = add_array(object, key);
    SD_EACH(word, *words)
        json_array_append_new(array, sd_json_text(*word));
}

static void set_list(json_t *object, const char *key, const char *list, struct sd_arena *arena)
{
    json_t *array = add_array(object, key);
    for (const char *end; *list; list = *end ? end + 2 : end) {
        end = strstr(list, ", ");
        end = end ? end : list + strlen(list);
        json_array_append_new(array,
                              sd_json_text(sd_arena_substring(arena, list, (size_t)(end - list))));
    }
}

static json_t *thread_json(const struct sd_finding *finding, const struct sd_lane_row *row,
                           struct sd_arena *arena)
{
    json_t *object = json_object();
    set_text(object, "thread", finding->lanes.items[row->lane]);
    set_text(object, "action", row->text);
    set_list(object, "stack", row->stack, arena);
    set_list(object, "locks", row->locks, arena);
    return object;
}

static json_t *recovery_row_json(const struct sd_recovery_row *row, struct sd_arena *arena)
{
    json_t *object = json_pack("{s:s, s:b}", "action", sd_recovery_action_names[row->action],
                               "parts", row->is_parting);
    set_text(object, "phase", row->phase);
    set_text(object, "source", row->source.name);
    set_text(object, "function", row->source.function);
    set_list(object, "callers", row->callers, arena);
    set_text(object, "text", row->text);
    set_text(object, "other", row->other);
    if (row->size) {
        set_number(object, "offset", row->offset);
        set_number(object, "size", row->size);
    }
    if (row->fate) {
        set_number(object, "event", row->event);
        set_text(object, "fate", sd_fate_names[row->fate]);
    }
    return object;
}

static json_t *recovery_json(const struct sd_shown_recovery *lane, struct sd_arena *arena)
{
    json_t *object = json_pack("{s:b}", "other_passes", lane->other_passes);
    set_text(object, "title", lane->title);
    set_text(object, "other", lane->other);
    json_t *rows = add_array(object, "rows");
    SD_EACH(row, *lane)
        json_array_append_new(rows, recovery_row_json(row, arena));
    return object;
}

static void set_example(json_t *object, const struct sd_finding *finding, struct sd_arena *arena)
{
    struct sd_words calls = sd_finding_calls(finding, arena);
    set_words(object, "workload", &calls);
    json_t *sources = add_array(object, "sources");
    SD_EACH(source, finding->sources)
        json_array_append_new(sources, sd_json_text(source->name));
    json_t *blamed = add_array(object, "blamed");
    const struct sd_lines lines = sd_blamed_lines(finding, arena);
    SD_EACH(line, lines)
        json_array_append_new(blamed, json_pack("{s:o, s:o}", "source", sd_json_text(line->name),
                                                "function", sd_json_text(line->function)));
}

static json_t *symptom_json(const struct sd_shown_symptom *symptom, struct sd_arena *arena)
{
    json_t *object = json_object();
    set_text(object, "kind", sd_kind_names[symptom->kind]);
    set_text(object, "summary", symptom->summary);
    set_words(object, "calls", &symptom->calls);
    if (symptom->example)
        set_example(object, symptom->example, arena);
    json_object_set_new(object, "accepted", json_boolean(symptom->accepted));
    return object;
}

static json_t *finding_json(const struct sd_finding *finding)
{
    struct sd_arena arena = {0};
    json_t *object = json_object();
    set_text(object, "kind", sd_kind_names[finding->kind]);
    set_text(object, "summary", finding->summary);
    set_number(object, "count", finding->count);
    set_words(object, "calls", &finding->calls);
    set_words(object, "options", &finding->settings->options);
    set_example(object, finding, &arena);
    json_t *symptoms = add_array(object, "symptoms");
    SD_EACH(symptom, finding->symptoms)
        json_array_append_new(symptoms, symptom_json(symptom, &arena));
    json_t *threads = add_array(object, "threads");
    SD_EACH(row, finding->lane_rows) {
        if (*row->stack)
            json_array_append_new(threads, thread_json(finding, row, &arena));
    }
    json_t *recoveries = add_array(object, "recoveries");
    SD_EACH(lane, finding->recoveries)
        json_array_append_new(recoveries, recovery_json(lane, &arena));
    set_text(object, "cause", sd_cause_kind_names[finding->cause_kind]);
    set_text(object, "note", finding->note);
    set_text(object, "suggestion", finding->suggestion);
    json_object_set_new(object, "accepted", json_boolean(finding->accepted));
    set_text(object, "trace", finding->trace);
    set_text(object, "trace_holds", sd_holdings_text(finding, &arena));
    set_text(object, "picture", finding->picture);
    sd_arena_free(&arena);
    return object;
}

static json_t *warning_json(const struct sd_warning *warning)
{
    json_t *object = json_pack("{s:b}", "always", warning->always);
    json_t *sources = add_array(object, "sources");
    if (*warning->source.name)
        json_array_append_new(sources, sd_json_text(warning->source.name));
    set_text(object, "kind", warning->kind);
    set_text(object, "summary", warning->summary);
    return object;
}

static json_t *mutant_json(const struct sd_mutant *mutant)
{
    json_t *object = json_object();
    set_text(object, "dropped", mutant->dropped);
    set_text(object, "source", mutant->source.name);
    set_text(object, "code", mutant->source.code);
    set_text(object, "status", sd_mutant_status(mutant));
    set_text(object, "verdict", sd_verdict_names[mutant->verdict]);
    json_object_set_new(object, "finding",
                        mutant->finding ? finding_json(mutant->finding) : json_null());
    return object;
}

static json_t *bounds_json(const struct sd_report *report)
{
    const struct sd_settings *settings = report->settings;
    json_t *object = json_object();
    set_text(object, "port", settings->port_name);
    set_words(object, "options", &settings->options);
    set_words(object, "bugs", &settings->bugs);
    set_text(object, "workloads", report->bounds);
    set_text(object, "model", settings->model);
    set_text(object, "contract", settings->contract.name);
    set_text(object, "strategy", sd_strategy_names[settings->strategy]);
    set_number(object, "crashes", settings->crashes);
    set_number(object, "background", settings->background);
    set_number(object, "faults", settings->faults);
    set_number(object, "preemptions", settings->preemptions);
    set_number(object, "budget", settings->budget);
    set_words(object, "assumptions", &report->assumptions);
    return object;
}

static json_t *fuzzing_json(const struct sd_fuzzing *fuzzing)
{
    json_t *object = json_object();
    set_number(object, "seed", fuzzing->seed);
    set_text(object, "feedback", fuzzing->feedback);
    set_text(object, "corpus", fuzzing->corpus);
    set_number(object, "runs", fuzzing->runs);
    set_number(object, "seeds", fuzzing->seeds);
    set_number(object, "seeds_removed", fuzzing->removed);
    set_number(object, "blocks", fuzzing->now.branches);
    set_number(object, "pm_paths", fuzzing->now.paths);
    set_number(object, "alias_pairs", fuzzing->alias_pairs);
    json_object_set_new(object, "seconds", json_real(fuzzing->now.seconds));
    json_object_set_new(object, "search_cpu_seconds", json_real(fuzzing->cpu_seconds));
    json_object_set_new(object, "last_discovery", json_real(fuzzing->last_discovery));
    return object;
}

static json_t *part_json(const struct sd_report_part *part)
{
    json_t *object = json_object();
    set_text(object, "name", part->name);
    set_text(object, "summary", part->summary);
    set_number(object, "crashes", part->crashes);
    set_number(object, "background", part->background);
    set_number(object, "budget", part->budget);
    set_number(object, "workloads", part->workloads);
    set_number(object, "workloads_skipped", part->workloads_skipped);
    set_number(object, "workloads_planned", part->workloads_planned);
    set_number(object, "workloads_failing", part->workloads_failing);
    set_number(object, "crash_points", part->crash_points);
    set_number(object, "bounded_points", part->bounded_points);
    set_number(object, "recoveries", part->recoveries);
    json_object_set_new(object, "cpu_seconds", json_real(part->cpu_seconds));
    set_words(object, "lacks", &part->lacking);
    return object;
}

json_t *sd_report_json(const struct sd_report *report, const struct sd_mutants *mutants)
{
    json_t *object = json_object();
    set_number(object, "version", SD_JSON_VERSION);
    set_text(object, "verdict", sd_verdict_names[sd_decide(report).verdict]);
    set_number(object, "workloads", report->workloads);
    set_number(object, "workloads_skipped", report->workloads_skipped);
    set_number(object, "workloads_planned", report->workloads_planned);
    set_number(object, "crash_points", report->crash_points);
    set_number(object, "bounded_points", report->bounded_points);
    set_text(object, "crash_states", report->crash_states);
    set_text(object, "crash_states_covered", report->crash_states_covered);
    set_number(object, "schedules", report->schedules);
    set_number(object, "recoveries", report->recoveries);
    if (report->settings->profile->has_checker || report->checker_runs > 0)
        set_number(object, "checker_runs", report->checker_runs);
    if (report->settings->profile->has_checker)
        set_number(object, "images_at_least", report->images);
    json_object_set_new(object, "cpu_seconds", json_real(report->cpu_seconds));
    set_number(object, "worker_kilobytes", report->worker_kilobytes);
    json_object_set_new(object, "bounds", bounds_json(report));
    if (report->fuzzing)
        json_object_set_new(object, "fuzzing", fuzzing_json(report->fuzzing));
    json_t *parts = report->parts.count > 0 ? add_array(object, "parts") : NULL;
    SD_EACH(part, report->parts)
        json_array_append_new(parts, part_json(part));
    set_words(object, "limits", &report->limits);
    set_words(object, "notes", &report->gaps);
    set_words(object, "stale", &report->stale);
    json_t *findings = add_array(object, "findings");
    SD_EACH(finding, report->findings)
        json_array_append_new(findings, finding_json(finding));
    json_t *warnings = add_array(object, "warnings");
    SD_EACH(warning, report->warnings)
        json_array_append_new(warnings, warning_json(warning));
    json_t *list = mutants ? add_array(object, "mutants") : NULL;
    for (size_t i = 0; mutants && i < mutants->count; i++)
        json_array_append_new(list, mutant_json(&mutants->items[i]));
    return object;
}
