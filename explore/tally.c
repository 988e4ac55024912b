/* A reply holds the summary; for each failing workload, a count and that many symptoms; the new
 * remarks; and then terminated strings: two totals, the limit, and the calls that are lacking. */
#include "explore/tally.h"

#include <string.h>
#include <xxhash.h>

enum {
    HEXADECIMAL = 16,
    RERUN_UNITS = 4 /* The first workload of so many units is also run twice, for determinism. */
};

struct entry {
    struct sd_workload workload;
    uint64_t number;
};

/* Puts workloads with a common prefix next to each other. */
static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first;
    const struct entry *b = second;
    for (size_t i = 0; i < a->workload.calls.count && i < b->workload.calls.count; i++) {
        int order = sd_call_compare(&a->workload.calls.items[i], &b->workload.calls.items[i]);
        if (order != 0)
            return order;
    }
    if (a->workload.calls.count != b->workload.calls.count)
        return a->workload.calls.count < b->workload.calls.count ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

static void put(struct sd_text *reply, const void *data, size_t size)
{
    sd_text_bytes(reply, data, size);
}

static void put_string(struct sd_text *reply, const char *text)
{
    put(reply, text, strlen(text) + 1);
}

static void put_number(struct sd_text *reply, const mpz_t number)
{
    char *digits = sd_alloc(mpz_sizeinbase(number, HEXADECIMAL) + 2);
    put_string(reply, mpz_get_str(digits, HEXADECIMAL, number));
    free(digits);
}

static void put_failures(struct sd_text *reply, const struct sd_failures *failures, uint64_t number)
{
    put(reply, &failures->count, sizeof failures->count);
    SD_EACH(failure, *failures) {
        struct sd_symptom symptom = {failure->key, number, failure->call_count,
                                     failure->problem.kind, ""};
        strncpy(symptom.text, failure->problem.text, sizeof symptom.text - 1);
        put(reply, &symptom, sizeof symptom);
    }
}

static struct entry *list_workloads(const struct sd_plan *plan, uint64_t unit,
                                    struct sd_arena *arena)
{
    struct entry *entries = SD_NEW(arena, struct entry, plan->unit_size);
    for (uint64_t i = 0; i < plan->unit_size; i++) {
        entries[i].number = sd_plan_unit_start(plan, unit) + i;
        sd_plan_workload(plan, entries[i].number, arena, &entries[i].workload);
    }
    qsort(entries, plan->unit_size, sizeof *entries, compare_entries);
    return entries;
}

static void check_workload(struct sd_session *session, const struct sd_workload *workload,
                           bool rerun)
{
    bool repeats = !rerun || sd_session_repeats(session, workload);
    sd_session_check(session, workload);
    struct sd_problem problem = {.kind = SD_NONDETERMINISM,
                                 .text = "two runs store, flush or fence differently"};
    if (!repeats)
        SD_PUSH(session->failures, (struct sd_failure){0, problem, workload->calls.count});
}

void sd_unit_check(struct sd_session *session, const struct sd_plan *plan, uint64_t unit,
                   bool first, struct sd_text *reply)
{
    struct sd_arena arena = {0};
    struct sd_words lacking = {0};
    struct sd_unit_summary summary = {0};
    struct sd_totals totals;
    sd_totals_init(&totals);
    size_t known_remarks = session->remarks.count;
    struct entry *entries = list_workloads(plan, unit, &arena);
    put(reply, &summary, sizeof summary);
    for (uint64_t i = 0; i < plan->unit_size && !(first && summary.failing); i++) {
        const char *lack = sd_session_lacks(session, &entries[i].workload);
        if (lack) {
            SD_PUSH(lacking, lack);
            summary.skipped++;
            continue;
        }
        check_workload(session, &entries[i].workload, i == 0 && unit < RERUN_UNITS);
        if (session->failures.count > 0) {
            put_failures(reply, &session->failures, entries[i].number);
            summary.failing++;
        }
        if (session->stopped)
            break;
        summary.workloads++;
        summary.cut_short += session->cut_short;
        sd_totals_add(&totals, &session->totals);
    }
    summary.counts = totals.counts;
    summary.remark_count = session->remarks.count - known_remarks;
    memcpy(reply->items, &summary, sizeof summary);
    for (size_t i = known_remarks; i < session->remarks.count; i++)
        put(reply, &session->remarks.items[i], sizeof *session->remarks.items);
    put_number(reply, totals.states);
    put_number(reply, totals.covered);
    put_string(reply, session->crasher.limit.message);
    sd_words_sort(&lacking);
    SD_EACH(lack, lacking)
        put_string(reply, *lack);

    for (uint64_t i = 0; i < plan->unit_size; i++)
        free(entries[i].workload.calls.items);
    free(lacking.items);
    sd_totals_free(&totals);
    sd_arena_free(&arena);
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

static uint32_t add_symptom(struct sd_tally *tally, const struct sd_symptom *symptom)
{
    uint32_t position = sd_map_get(&tally->symptom_index, symptom->key);
    if (!position) {
        SD_PUSH(tally->symptoms, *symptom);
        position = (uint32_t)tally->symptoms.count;
        sd_map_put(&tally->symptom_index, symptom->key, position);
    }
    struct sd_symptom *known = &tally->symptoms.items[position - 1];
    if (symptom->call_count < known->call_count ||
        (symptom->call_count == known->call_count && symptom->workload < known->workload))
        *known = *symptom;
    return position - 1;
}

static void add_failing_workload(struct sd_tally *tally, const char **cursor)
{
    size_t count;
    take(cursor, &count, sizeof count);
    size_t used = tally->arena.used;
    uint32_t *symptoms = SD_NEW(&tally->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        struct sd_symptom symptom;
        take(cursor, &symptom, sizeof symptom);
        symptoms[i] = add_symptom(tally, &symptom);
    }
    uint64_t hash = XXH3_64bits(symptoms, count * sizeof *symptoms);
    uint32_t position = sd_map_get(&tally->syndrome_index, hash);
    if (position) {
        tally->syndromes.items[position - 1].workloads++;
        sd_arena_release(&tally->arena, used);
        return;
    }
    SD_PUSH(tally->syndromes, (struct sd_syndrome){symptoms, count, 1});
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
    mpz_set_str(totals.states, take_string(&cursor), HEXADECIMAL);
    mpz_set_str(totals.covered, take_string(&cursor), HEXADECIMAL);
    sd_totals_add(&tally->totals, &totals);
    sd_totals_free(&totals);
    const char *limit = take_string(&cursor);
    if (*limit && !tally->limit)
        tally->limit = sd_arena_string(&tally->arena, limit);
    while (cursor < reply->items + reply->count)
        SD_PUSH(tally->lacking, sd_arena_string(&tally->arena, take_string(&cursor)));
    sd_words_sort(&tally->lacking);
}
