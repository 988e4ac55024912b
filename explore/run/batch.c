#include "explore/run/batch.h"

#include "base/clock.h"
#include "explore/run/batch_results.h"
#include "explore/run/error_variants.h"
#include "explore/subject/needs.h"
#include "models/reference/calls/fail.h"

#include <string.h>

enum {
    LISTED_LIMIT = 1 << 16 /* Runs that are listed and sorted at a time. */
};

/* One of the source's workloads, over all its variants. */
struct entry {
    struct sd_workload workload;
    uint64_t number;
    size_t runs_left; /* Listed ones, and 1 for those that are not yet. */
    bool skipped;
    bool cut_short;
    bool has_finding;
    SD_VEC(struct sd_symptom) symptoms;
};

struct run {
    struct entry *entry;
    struct sd_variant variant;
    const struct sd_words *actions;
};

struct runs {
    struct run *items;
    size_t count;
    size_t capacity;
};

struct work {
    struct sd_worker *worker;
    const struct sd_source *source;
    const struct sd_runner *runner;
    size_t part;
    double cpu_start;
    struct sd_arena arena;
    SD_VEC(struct entry) entries;
    struct runs runs;
    struct sd_workload workload; /* Of the last run. */
    bool runs_twice;             /* The next run does. */
    size_t next_entry;           /* Where the next list of runs begins. */
    struct sd_variant next_variant;
    struct sd_words lacking;
    struct sd_totals totals;
    struct sd_symptoms met; /* By the last run. */
    bool is_undone;
};

/* How many calls two runs are known to share, without a look at them. */
static size_t count_common(const struct run *a, const struct run *b)
{
    const struct sd_variant *left = &a->variant;
    const struct sd_variant *right = &b->variant;
    size_t end = a->entry->workload.calls.count;
    size_t line = 0;
    if (a->entry != b->entry)
        return 0;
    if (left->error_count > 0 || right->error_count > 0)
        return a->entry->workload.setup_count;
    while (line < left->count && line < right->count &&
           left->positions[line] == right->positions[line] &&
           left->actions[line] == right->actions[line])
        line++;
    return line + SD_MIN(line < left->count ? left->positions[line] : end,
                         line < right->count ? right->positions[line] : end);
}

/* Puts runs with a common prefix next to each other. */
static int compare_runs(const void *first, const void *second)
{
    const struct run *a = first;
    const struct run *b = second;
    size_t a_count = sd_variant_size(&a->entry->workload, &a->variant);
    size_t b_count = sd_variant_size(&b->entry->workload, &b->variant);
    for (size_t i = count_common(a, b); i < a_count && i < b_count; i++) {
        struct sd_call left = sd_variant_call(&a->entry->workload, &a->variant, a->actions, i);
        struct sd_call right = sd_variant_call(&b->entry->workload, &b->variant, b->actions, i);
        int order = sd_call_compare(&left, &right);
        if (order != 0)
            return order;
    }
    if (a_count != b_count)
        return a_count < b_count ? -1 : 1;
    return a->entry < b->entry ? -1 : a->entry > b->entry;
}

static void skip(struct work *work, struct entry *entry, const char *lack)
{
    entry->skipped = true;
    SD_PUSH(work->lacking, sd_arena_string(&work->arena, lack));
}

static void list_entries(struct work *work, struct sd_batch batch)
{
    const struct sd_runner *runner = work->runner;
    for (uint64_t i = 0; i < batch.count; i++)
        SD_PUSH(work->entries, (struct entry){.number = batch.first + i, .runs_left = 1});
    SD_EACH(entry, work->entries) {
        work->source->workload(work->source->context, entry->number, &work->arena,
                               &entry->workload);
        const char *lack = runner->lacks ? runner->lacks(runner->context, &entry->workload) : NULL;
        if (lack)
            skip(work, entry, lack);
    }
}

/* False if no run is left. */
static bool list_runs(struct work *work)
{
    const struct sd_source *source = work->source;
    work->runs.count = 0;
    while (work->next_entry < work->entries.count && work->runs.count < LISTED_LIMIT) {
        struct entry *entry = &work->entries.items[work->next_entry];
        uint64_t most = entry->skipped ? 0 : sd_source_background(source, work->part);
        SD_PUSH(work->runs, (struct run){.entry = entry,
                                         .variant = work->next_variant,
                                         .actions = &source->actions});
        if (sd_variant_advance(&entry->workload, source->actions.count, most,
                               &work->next_variant)) {
            entry->runs_left++;
        } else {
            work->next_entry++;
            work->next_variant = (struct sd_variant){0};
        }
    }
    return work->runs.count > 0;
}

static void note_symptom(struct work *work, const struct run *run, struct sd_symptom symptom)
{
    struct entry *entry = run->entry;
    if (symptom.state)
        symptom.state = sd_arena_string(&work->arena, symptom.state);
    symptom.workload = entry->number;
    symptom.variant = run->variant;
    symptom.rank = entry->symptoms.count;
    entry->has_finding = entry->has_finding || sd_is_finding(&symptom);
    SD_EACH(known, entry->symptoms) {
        /* The workload fails so with fewer errors. */
        if (known->key == symptom.key && known->variant.error_count < symptom.variant.error_count)
            return;
        if (sd_symptom_identity(known) != sd_symptom_identity(&symptom))
            continue;
        symptom.rank = known->rank;
        if (sd_symptom_is_better(&symptom, known))
            *known = symptom;
        return;
    }
    SD_PUSH(entry->symptoms, symptom);
}

/* True if the run is done. */
static bool check_run(struct work *work, const struct run *run, const struct sd_workload *workload)
{
    struct sd_job job = {.workload = workload,
                         .number = run->entry->number,
                         .is_variant = run->variant.count + run->variant.error_count > 0};
    work->met.count = 0;
    struct sd_job_result result = {.totals = &work->totals, .symptoms = work->met};
    work->runner->check(work->runner->context, job, &result);
    work->met = result.symptoms;
    SD_EACH(symptom, result.symptoms) {
        symptom->follows_crash = sd_has_crash_line(workload, symptom->call_count) ||
                                 sd_has_fail_line(workload, symptom->call_count);
        if (symptom->is_blameless) {
            struct sd_words needs = sd_needs_of(work->worker->subject->settings, workload,
                                                symptom->call_count, &work->arena);
            symptom->needs = sd_needs_hash(&needs);
        }
        note_symptom(work, run, *symptom);
    }
    work->is_undone = result.is_undone;
    work->worker->stopped_in = result.stopped_in;
    if (result.lack)
        skip(work, run->entry, result.lack);
    if (result.lack || result.is_undone)
        return false;
    run->entry->cut_short |= result.cut_short && run->entry->has_finding;
    return true;
}

/* False if it was stopped. */
static bool check_determinism(struct work *work, const struct run *run,
                              const struct sd_workload *workload)
{
    struct sd_problem problem = {.kind = SD_NONDETERMINISM,
                                 .text = "two runs store, flush or fence differently"};
    if (!work->runner->repeats(work->runner->context, workload))
        note_symptom(work, run, sd_symptom_new(0, &problem, workload->calls.count));
    work->is_undone = *work->worker->orders.stop;
    return !work->is_undone;
}

static bool check_runs(struct work *work, struct runs *runs);

/* Checks each run's variants with one more error. False if the batch ends. */
static bool add_errors(struct work *work, const struct run *runs, size_t count)
{
    struct sd_variants variants = {0};
    struct runs next = {0};
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < count; i++) {
        struct entry *entry = runs[i].entry;
        variants.count = 0;
        sd_list_error_variants(work->worker->subject, &entry->workload, &runs[i].variant,
                               &variants);
        work->is_undone = *work->worker->orders.stop;
        if (work->is_undone)
            break;
        SD_EACH(variant, variants)
            SD_PUSH(next,
                    (struct run){.entry = entry, .variant = *variant, .actions = runs[i].actions});
        entry->runs_left = entry->runs_left + variants.count - 1;
        if (next.count >= LISTED_LIMIT || i + 1 == count) {
            goes_on = check_runs(work, &next);
            next.count = 0;
        }
    }
    free(variants.items);
    free(next.items);
    return goes_on && !work->is_undone;
}

/* False if the batch ends. It overwrites the list. */
static bool check_runs(struct work *work, struct runs *runs)
{
    size_t kept = 0; /* Runs that are not done until they have had more errors. */
    if (runs->count > 0)
        qsort(runs->items, runs->count, sizeof *runs->items, compare_runs);
    SD_EACH(run, *runs) {
        struct entry *entry = run->entry;
        if (entry->skipped)
            continue;
        sd_variant_apply(&entry->workload, &run->variant, run->actions, &work->workload);
        bool is_done = check_run(work, run, &work->workload) &&
                       (!work->runs_twice || check_determinism(work, run, &work->workload));
        work->runs_twice = false;
        if (is_done && sd_takes_more_errors(work->source, &entry->workload, &run->variant))
            runs->items[kept++] = *run;
        else if (is_done)
            entry->runs_left--;
        if (work->is_undone || (work->worker->orders.first && entry->has_finding))
            return false;
    }
    return add_errors(work, runs->items, kept);
}

static void write_symptoms(const struct entry *entry, struct sd_text *reply)
{
    sd_text_bytes(reply, (const char *)&entry->symptoms.count, sizeof entry->symptoms.count);
    SD_EACH(symptom, entry->symptoms) {
        sd_text_bytes(reply, (const char *)symptom, sizeof *symptom);
        if (symptom->state)
            sd_text_bytes(reply, symptom->state, strlen(symptom->state) + 1);
    }
}

static void write_reply(struct work *work, struct sd_text *reply)
{
    static const struct sd_diagnostics none;
    struct sd_worker *worker = work->worker;
    struct sd_worker_news news = {0};
    if (work->runner->end_batch)
        news = work->runner->end_batch(work->runner->context);
    const struct sd_diagnostics *diagnostics = news.diagnostics ? news.diagnostics : &none;
    struct sd_batch_summary summary = {.counts = work->totals.counts,
                                       .diagnostic_count =
                                           diagnostics->count - worker->sent_diagnostics,
                                       .cpu_seconds = sd_cpu_seconds() - work->cpu_start,
                                       .was_stopped = work->is_undone};
    SD_EACH(entry, work->entries) {
        bool fails = entry->symptoms.count > 0;
        bool is_done = entry->runs_left == 0 || (worker->orders.first && entry->has_finding);
        summary.skipped += entry->skipped;
        summary.workloads += !entry->skipped && is_done;
        summary.failing += fails;
        summary.beyond_limit += fails && !entry->has_finding;
        summary.cut_short += entry->cut_short;
    }
    summary.counts.unaccounted_points += news.has_unjudged;
    sd_text_bytes(reply, (const char *)&summary, sizeof summary);
    SD_EACH(entry, work->entries) {
        if (entry->symptoms.count > 0)
            write_symptoms(entry, reply);
    }
    sd_words_sort(&work->lacking);
    sd_reply_finish(reply, diagnostics, worker->sent_diagnostics, &work->totals,
                    news.limit ? news.limit : "", &work->lacking);
    worker->sent_diagnostics = diagnostics->count;
}

void sd_batch_check(struct sd_worker *worker, uint64_t index, struct sd_text *reply)
{
    struct work work = {
        .worker = worker, .source = &worker->subject->source, .runner = &worker->subject->runner};
    struct sd_batch batch = sd_source_batch(work.source, index);
    work.part = batch.part;
    work.cpu_start = sd_cpu_seconds();
    worker->stopped_in = NULL;
    sd_totals_init(&work.totals);
    list_entries(&work, batch);
    work.runs_twice = batch.runs_twice && work.runner->repeats;
    bool goes_on = true;
    while (goes_on && list_runs(&work))
        goes_on = check_runs(&work, &work.runs);
    write_reply(&work, reply);

    SD_EACH(entry, work.entries) {
        free(entry->workload.calls.items);
        free(entry->symptoms.items);
    }
    free(work.workload.calls.items);
    free(work.entries.items);
    free(work.runs.items);
    free(work.met.items);
    free(work.lacking.items);
    sd_totals_free(&work.totals);
    sd_arena_free(&work.arena);
}
