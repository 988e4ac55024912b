/* cli/logic_report.c: the fates of logic mutants, as text, JSON and JUnit. */
#include "cli/logic.h"

#include "models/formats/markup.h"
#include "traces/json.h"

#include <inttypes.h>

static const char *const meanings[SD_MUTANT_FATE_COUNT] = {
    [SD_MUTANT_UNKNOWN] = "Not checked to the end",
    [SD_MUTANT_CHANGED] = "Survivors that change a result or what the device sees",
    [SD_MUTANT_UNCHANGED] = "Survivors that run, but change nothing visible",
    [SD_MUTANT_UNREACHED] = "Survivors that the search never reaches"};

static size_t count_fate(const struct logic_results *results, enum sd_mutant_fate fate)
{
    size_t count = 0;
    SD_EACH(outcome, results->run)
        count += outcome->fate == fate;
    return count;
}

static const char *code_of(const struct sd_code_mutant *mutant, struct sd_arena *arena)
{
    const char *code = sd_source_text(arena, mutant->source);
    return code ? code : "";
}

static const char *saved_as(const struct logic_results *results,
                            const struct sd_mutant_outcome *outcome)
{
    return results->saved[outcome - results->run.items];
}

/* ---- Text ---- */

static void add_mutant(struct sd_text *text, const struct logic_results *results,
                       const struct sd_mutant_outcome *outcome, struct sd_arena *arena)
{
    const struct sd_code_mutant *mutant = outcome->mutant;
    sd_text_add(text, "  %s  %s\n      | %s\n", mutant->name, mutant->change,
                code_of(mutant, arena));
    if (*outcome->detail)
        sd_text_add(text, "      %s\n", outcome->detail);
    if (saved_as(results, outcome))
        sd_text_add(text, "      saved as %s\n", sd_printable(arena, saved_as(results, outcome)));
}

/* A killed one is listed only if the user has named it. */
static void add_group(struct sd_text *text, const struct logic_results *results,
                      enum sd_mutant_fate fate, struct sd_arena *arena)
{
    bool is_first = true;
    SD_EACH(outcome, results->run) {
        if (outcome->fate != fate || (fate == SD_MUTANT_KILLED && !saved_as(results, outcome)))
            continue;
        if (is_first && fate == SD_MUTANT_KILLED)
            sd_text_add(text, "\nKilled:\n");
        else if (is_first)
            sd_text_add(text, "\n%s (%s):\n", meanings[fate], sd_mutant_fate_names[fate]);
        is_first = false;
        add_mutant(text, results, outcome, arena);
    }
}

void logic_text(struct sd_text *text, const struct logic_results *results, struct sd_arena *arena)
{
    static const enum sd_mutant_fate order[] = {SD_MUTANT_KILLED, SD_MUTANT_CHANGED,
                                                SD_MUTANT_UNCHANGED, SD_MUTANT_UNREACHED,
                                                SD_MUTANT_UNKNOWN};
    if (!results->run.has_mutated) {
        sd_text_add(text, "\nNothing was mutated: the port must pass the whole search as it is.\n");
        return;
    }
    for (size_t i = 0; i < SD_COUNT(order); i++)
        add_group(text, results, order[i], arena);
    sd_text_add(text, "\n");
    SD_EACH(file, results->left_out)
        sd_text_add(text, "Not mutated: %s.\n", *file);
    sd_text_add(text, "Of %zu mutant%s", results->run.count, sd_plural(results->run.count));
    if (results->run.count < results->candidates)
        sd_text_add(text, ", drawn from %zu with seed %" PRIu64, results->candidates,
                    results->seed);
    for (size_t i = 0; i < SD_COUNT(order); i++)
        sd_text_add(text, "%s %zu %s", i == 0 ? ":" : ",", count_fate(results, order[i]),
                    sd_mutant_fate_names[order[i]]);
    sd_text_add(text, ".\n");
}

/* ---- JSON ---- */

static json_t *outcome_json(const struct logic_results *results,
                            const struct sd_mutant_outcome *outcome, struct sd_arena *arena)
{
    const struct sd_code_mutant *mutant = outcome->mutant;
    const char *const fields[][2] = {{"name", mutant->name},
                                     {"kind", sd_slip_names[mutant->slip]},
                                     {"source", sd_source_name(arena, mutant->source)},
                                     {"path", mutant->source.path},
                                     {"code", code_of(mutant, arena)},
                                     {"change", mutant->change},
                                     {"status", sd_mutant_fate_names[outcome->fate]},
                                     {"detail", outcome->detail},
                                     {"saved", saved_as(results, outcome)}};
    json_t *object = json_object();
    for (size_t i = 0; i < SD_COUNT(fields); i++)
        json_object_set_new(object, fields[i][0], sd_json_text(fields[i][1]));
    json_object_set_new(object, "cpu_seconds", json_real(outcome->cpu_seconds));
    return object;
}

void logic_json(json_t *object, const struct logic_results *results, struct sd_arena *arena)
{
    bool has_mutated = results->run.has_mutated;
    json_t *summary = json_object();
    json_t *left_out = json_array();
    json_t *mutants = json_array();
    json_object_set_new(summary, "candidates", json_integer((json_int_t)results->candidates));
    json_object_set_new(summary, "seed", json_integer((json_int_t)results->seed));
    for (enum sd_mutant_fate fate = 0; fate < SD_MUTANT_FATE_COUNT; fate++)
        json_object_set_new(summary, sd_mutant_fate_names[fate],
                            json_integer(has_mutated ? (json_int_t)count_fate(results, fate) : 0));
    SD_EACH(file, results->left_out)
        json_array_append_new(left_out, sd_json_text(*file));
    json_object_set_new(summary, "left_out", left_out);
    for (size_t i = 0; has_mutated && i < results->run.count; i++)
        json_array_append_new(mutants, outcome_json(results, &results->run.items[i], arena));
    json_object_set_new(object, "logic", summary);
    json_object_set_new(object, "mutants", mutants);
}

/* ---- JUnit ---- */

static void add_case(xmlNode *suite, const char *group, const struct sd_mutant_outcome *outcome,
                     struct sd_arena *arena)
{
    const struct sd_code_mutant *mutant = outcome->mutant;
    xmlNode *node = sd_element(suite, "testcase", NULL);
    sd_attribute(node, "classname", group);
    sd_attribute(node, "name", mutant->name);
    sd_attribute(node, "file", sd_printable(arena, mutant->source.path));
    sd_number_attribute(node, "line", mutant->source.line);
    sd_attribute(node, "time", sd_arena_format(arena, "%.3f", outcome->cpu_seconds));
    const char *text = sd_arena_format(arena, "%s\n%s\n%s", code_of(mutant, arena), mutant->change,
                                       outcome->detail);
    if (outcome->fate == SD_MUTANT_KILLED) {
        sd_element(node, "system-out", text);
        return;
    }
    xmlNode *result = sd_element(node, sd_survives(outcome->fate) ? "failure" : "error", text);
    sd_attribute(result, "message", mutant->change);
    sd_attribute(result, "type", sd_mutant_fate_names[outcome->fate]);
}

void logic_junit(struct sd_text *text, const struct logic_results *results,
                 const struct sd_report *report, struct sd_arena *arena)
{
    const char *port = report->settings->port_name;
    size_t unknown = count_fate(results, SD_MUTANT_UNKNOWN);
    xmlNode *root = sd_element(NULL, "testsuites", NULL);
    xmlNode *suite = sd_element(root, "testsuite", NULL);
    sd_attribute(suite, "name", sd_arena_format(arena, "sundew mutate %s", port));
    sd_number_attribute(suite, "tests", results->run.count);
    sd_number_attribute(suite, "failures",
                        results->run.count - count_fate(results, SD_MUTANT_KILLED) - unknown);
    sd_number_attribute(suite, "errors", unknown);
    sd_number_attribute(suite, "skipped", 0);
    sd_attribute(suite, "time", sd_arena_format(arena, "%.3f", report->cpu_seconds));
    const char *group = sd_arena_format(arena, "sundew.%s", port);
    SD_EACH(outcome, results->run)
        add_case(suite, group, outcome, arena);
    sd_document_finish(root, text);
}
