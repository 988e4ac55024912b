#include "explore/run/batch_results.h"

#include <string.h>
#include <xxhash.h>

static void put_string(struct sd_text *reply, const char *text)
{
    sd_text_bytes(reply, text, strlen(text) + 1);
}

static void put_number(struct sd_text *reply, const mpz_t number)
{
    char *digits = sd_alloc(mpz_sizeinbase(number, SD_REPLY_BASE) + 2);
    put_string(reply, mpz_get_str(digits, SD_REPLY_BASE, number));
    free(digits);
}

void sd_reply_finish(struct sd_text *reply, const struct sd_diagnostics *diagnostics, size_t known,
                     const struct sd_totals *totals, const char *limit,
                     const struct sd_words *lacking)
{
    for (size_t i = known; i < diagnostics->count; i++)
        sd_text_bytes(reply, (const char *)&diagnostics->items[i], sizeof *diagnostics->items);
    put_number(reply, totals->states);
    put_number(reply, totals->covered);
    put_string(reply, limit);
    SD_EACH(lack, *lacking)
        put_string(reply, *lack);
}

struct sd_batch_summary sd_batch_summary(const struct sd_text *reply)
{
    struct sd_batch_summary summary;
    memcpy(&summary, reply->items, sizeof summary);
    return summary;
}

void sd_batch_results_init(struct sd_batch_results *results)
{
    *results = (struct sd_batch_results){0};
    sd_totals_init(&results->totals);
}

void sd_batch_results_free(struct sd_batch_results *results)
{
    sd_totals_free(&results->totals);
    sd_diagnostics_free(&results->diagnostics);
    free(results->symptoms.items);
    free(results->syndromes.items);
    free(results->lacking.items);
    free(results->parts.items);
    sd_map_free(&results->symptom_index);
    sd_map_free(&results->syndrome_index);
    sd_arena_free(&results->arena);
}

static void take(const char **cursor, void *data, size_t size)
{
    memcpy(data, *cursor, size);
    *cursor += size;
}

static const char *take_string(const char **cursor)
{
    const char *text = *cursor;
    *cursor += strlen(text) + 1;
    return text;
}

bool sd_batch_results_has_finding(const struct sd_batch_results *results)
{
    SD_EACH(symptom, results->symptoms) {
        if (sd_is_finding(symptom))
            return true;
    }
    return false;
}

uint32_t sd_batch_results_add_symptom(struct sd_batch_results *results,
                                      const struct sd_symptom *symptom)
{
    uint32_t position = sd_map_get(&results->symptom_index, sd_symptom_identity(symptom));
    if (position && !sd_symptom_is_better(symptom, &results->symptoms.items[position - 1]))
        return position - 1;
    if (!position) {
        SD_PUSH(results->symptoms, *symptom);
        position = (uint32_t)results->symptoms.count;
        sd_map_put(&results->symptom_index, sd_symptom_identity(symptom), position);
    }
    struct sd_symptom *known = &results->symptoms.items[position - 1];
    *known = *symptom;
    if (symptom->state)
        known->state = sd_arena_string(&results->arena, symptom->state);
    return position - 1;
}

static void add_failing_workload(struct sd_batch_results *results, const char **cursor)
{
    size_t count;
    take(cursor, &count, sizeof count);
    uint32_t *symptoms = sd_alloc(count * sizeof *symptoms);
    for (size_t i = 0; i < count; i++) {
        struct sd_symptom symptom;
        take(cursor, &symptom, sizeof symptom);
        if (symptom.state)
            symptom.state = take_string(cursor);
        symptoms[i] = sd_batch_results_add_symptom(results, &symptom);
    }
    sd_batch_results_add_syndrome(results, (struct sd_syndrome){symptoms, count, 1});
    free(symptoms);
}

void sd_batch_results_add_syndrome(struct sd_batch_results *results, struct sd_syndrome syndrome)
{
    size_t size = syndrome.count * sizeof *syndrome.symptoms;
    uint64_t hash = XXH3_64bits(syndrome.symptoms, size);
    /* Different ones with one hash take the keys that follow it. */
    for (uint32_t position; (position = sd_map_get(&results->syndrome_index, hash)); hash++) {
        struct sd_syndrome *known = &results->syndromes.items[position - 1];
        if (known->count == syndrome.count &&
            (size == 0 || memcmp(known->symptoms, syndrome.symptoms, size) == 0)) {
            known->workloads += syndrome.workloads;
            return;
        }
    }
    syndrome.symptoms = sd_arena_copy(&results->arena, syndrome.symptoms, size);
    SD_PUSH(results->syndromes, syndrome);
    sd_map_put(&results->syndrome_index, hash, (uint32_t)results->syndromes.count);
}

void sd_batch_results_add(struct sd_batch_results *results, const struct sd_text *reply)
{
    struct sd_batch_summary summary = sd_batch_summary(reply);
    const char *cursor = reply->items + sizeof summary;
    results->workloads += summary.workloads;
    results->skipped += summary.skipped;
    results->cut_short += summary.cut_short;
    for (uint64_t i = 0; i < summary.failing; i++)
        add_failing_workload(results, &cursor);
    for (size_t i = 0; i < summary.diagnostic_count; i++) {
        struct sd_diagnostic diagnostic;
        take(&cursor, &diagnostic, sizeof diagnostic);
        sd_diagnostics_add(&results->diagnostics, diagnostic);
    }
    struct sd_totals totals;
    sd_totals_init(&totals);
    totals.counts = summary.counts;
    mpz_set_str(totals.states, take_string(&cursor), SD_REPLY_BASE);
    mpz_set_str(totals.covered, take_string(&cursor), SD_REPLY_BASE);
    sd_totals_add(&results->totals, &totals);
    sd_totals_free(&totals);
    const char *limit = take_string(&cursor);
    if (*limit && !results->limit)
        results->limit = sd_arena_string(&results->arena, limit);
    while (cursor < reply->items + reply->count)
        SD_PUSH(results->lacking, sd_arena_string(&results->arena, take_string(&cursor)));
    sd_words_sort(&results->lacking);
}

struct sd_part_results *sd_batch_results_part(struct sd_batch_results *results, const char *name)
{
    SD_EACH(part, results->parts) {
        if (strcmp(part->name, name) == 0)
            return part;
    }
    SD_PUSH(results->parts,
            (struct sd_part_results){.name = sd_arena_string(&results->arena, name)});
    return &SD_LAST(results->parts);
}

void sd_batch_results_add_to_part(struct sd_batch_results *results, const struct sd_source *source,
                                  uint64_t batch, const struct sd_text *reply)
{
    if (source->part_count == 0)
        return;
    struct sd_batch_summary summary = sd_batch_summary(reply);
    struct sd_part_results *part =
        sd_batch_results_part(results, source->parts[sd_source_batch(source, batch).part].name);
    part->workloads += summary.workloads;
    part->skipped += summary.skipped;
    part->failing += summary.failing - summary.beyond_limit;
    part->points += summary.counts.points;
    part->bounded_points += summary.counts.bounded_points;
    part->recoveries += summary.counts.recoveries;
    part->cpu_seconds += summary.cpu_seconds;
}

static const char *decimal(struct sd_arena *arena, const mpz_t number)
{
    return mpz_get_str(sd_arena_take(arena, mpz_sizeinbase(number, 10) + 2), 10, number);
}

void sd_batch_results_report(const struct sd_batch_results *results, struct sd_arena *arena,
                             struct sd_report *report)
{
    report->crash_points = results->totals.counts.points;
    report->bounded_points = results->totals.counts.bounded_points;
    report->checker_runs = results->totals.counts.checker_runs;
    report->images = results->totals.counts.images;
    report->schedules = results->totals.counts.schedules;
    report->has_sampled_threads = results->totals.counts.sampled_sections > 0;
    report->recoveries = results->totals.counts.recoveries;
    report->crash_states = decimal(arena, results->totals.states);
    report->crash_states_covered = decimal(arena, results->totals.covered);
}
