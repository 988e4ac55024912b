#include "explore/run/batch_results.h"

#include <string.h>
#include <xxhash.h>

struct sd_symptom sd_symptom_of(const struct sd_failure *failure, uint64_t workload)
{
    struct sd_symptom symptom = {.key = failure->key,
                                 .workload = workload,
                                 .call_count = failure->call_count,
                                 .kind = failure->problem.kind,
                                 .is_further = failure->is_further};
    strncpy(symptom.text, failure->problem.text, sizeof symptom.text - 1);
    return symptom;
}

bool sd_symptom_is_better(const struct sd_symptom *symptom, const struct sd_symptom *known)
{
    if (symptom->is_further != known->is_further)
        return known->is_further;
    if (symptom->call_count != known->call_count)
        return symptom->call_count < known->call_count;
    return symptom->workload < known->workload;
}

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

void sd_reply_finish(struct sd_text *reply, const struct sd_remarks *remarks, size_t known,
                     const struct sd_totals *totals, const char *limit,
                     const struct sd_words *lacking)
{
    for (size_t i = known; i < remarks->count; i++)
        sd_text_bytes(reply, (const char *)&remarks->items[i], sizeof *remarks->items);
    put_number(reply, totals->states);
    put_number(reply, totals->covered);
    put_string(reply, limit);
    SD_EACH(lack, *lacking)
        put_string(reply, *lack);
}

struct sd_unit_summary sd_unit_summary(const struct sd_text *reply)
{
    struct sd_unit_summary summary;
    memcpy(&summary, reply->items, sizeof summary);
    return summary;
}

void sd_tally_init(struct sd_tally *tally)
{
    *tally = (struct sd_tally){0};
    sd_totals_init(&tally->totals);
}

void sd_tally_free(struct sd_tally *tally)
{
    sd_totals_free(&tally->totals);
    sd_remarks_free(&tally->remarks);
    free(tally->symptoms.items);
    free(tally->syndromes.items);
    free(tally->lacking.items);
    sd_map_free(&tally->symptom_index);
    sd_map_free(&tally->syndrome_index);
    sd_arena_free(&tally->arena);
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

bool sd_tally_has_finding(const struct sd_tally *tally)
{
    SD_EACH(symptom, tally->symptoms) {
        if (sd_is_finding(symptom))
            return true;
    }
    return false;
}

uint32_t sd_tally_add_symptom(struct sd_tally *tally, const struct sd_symptom *symptom)
{
    uint32_t position = sd_map_get(&tally->symptom_index, symptom->key);
    if (!position) {
        SD_PUSH(tally->symptoms, *symptom);
        position = (uint32_t)tally->symptoms.count;
        sd_map_put(&tally->symptom_index, symptom->key, position);
    }
    struct sd_symptom *known = &tally->symptoms.items[position - 1];
    if (sd_symptom_is_better(symptom, known))
        *known = *symptom;
    return position - 1;
}

static void add_failing_workload(struct sd_tally *tally, const char **cursor)
{
    size_t count;
    take(cursor, &count, sizeof count);
    uint32_t *symptoms = sd_alloc(count * sizeof *symptoms);
    for (size_t i = 0; i < count; i++) {
        struct sd_symptom symptom;
        take(cursor, &symptom, sizeof symptom);
        symptoms[i] = sd_tally_add_symptom(tally, &symptom);
    }
    sd_tally_add_syndrome(tally, (struct sd_syndrome){symptoms, count, 1});
    free(symptoms);
}

void sd_tally_add_syndrome(struct sd_tally *tally, struct sd_syndrome syndrome)
{
    size_t size = syndrome.count * sizeof *syndrome.symptoms;
    uint64_t hash = XXH3_64bits(syndrome.symptoms, size);
    uint32_t position = sd_map_get(&tally->syndrome_index, hash);
    if (position) {
        tally->syndromes.items[position - 1].workloads += syndrome.workloads;
        return;
    }
    syndrome.symptoms = sd_arena_copy(&tally->arena, syndrome.symptoms, size);
    SD_PUSH(tally->syndromes, syndrome);
    sd_map_put(&tally->syndrome_index, hash, (uint32_t)tally->syndromes.count);
}

void sd_tally_add(struct sd_tally *tally, const struct sd_text *reply)
{
    struct sd_unit_summary summary = sd_unit_summary(reply);
    const char *cursor = reply->items + sizeof summary;
    tally->workloads += summary.workloads;
    tally->skipped += summary.skipped;
    tally->cut_short += summary.cut_short;
    for (uint64_t i = 0; i < summary.failing; i++)
        add_failing_workload(tally, &cursor);
    for (size_t i = 0; i < summary.remark_count; i++) {
        struct sd_remark remark;
        take(&cursor, &remark, sizeof remark);
        sd_remarks_add(&tally->remarks, remark);
    }
    struct sd_totals totals;
    sd_totals_init(&totals);
    totals.counts = summary.counts;
    mpz_set_str(totals.states, take_string(&cursor), SD_REPLY_BASE);
    mpz_set_str(totals.covered, take_string(&cursor), SD_REPLY_BASE);
    sd_totals_add(&tally->totals, &totals);
    sd_totals_free(&totals);
    const char *limit = take_string(&cursor);
    if (*limit && !tally->limit)
        tally->limit = sd_arena_string(&tally->arena, limit);
    while (cursor < reply->items + reply->count)
        SD_PUSH(tally->lacking, sd_arena_string(&tally->arena, take_string(&cursor)));
    sd_words_sort(&tally->lacking);
}

static const char *decimal(struct sd_arena *arena, const mpz_t number)
{
    return mpz_get_str(sd_arena_take(arena, mpz_sizeinbase(number, 10) + 2), 10, number);
}

void sd_tally_report(const struct sd_tally *tally, struct sd_arena *arena, struct sd_report *report)
{
    report->crash_points = tally->totals.counts.points;
    report->bounded_points = tally->totals.counts.bounded_points;
    report->checker_runs = tally->totals.counts.checker_runs;
    report->images = tally->totals.counts.images;
    report->schedules = tally->totals.counts.schedules;
    report->has_sampled_threads = tally->totals.counts.sampled_sections > 0;
    report->recoveries = tally->totals.counts.recoveries;
    report->crash_states = decimal(arena, tally->totals.states);
    report->crash_states_covered = decimal(arena, tally->totals.covered);
}
