/* explore/run/batch.c: a worker's side of tally.h. */
#include "explore/run/batch_results.h"

#include "explore/run/call_results.h"

#include <string.h>

enum {
    RERUN_UNITS = 4,      /* The first workload of so many is also run twice, for determinism. */
    BATCH_LIMIT = 1 << 16 /* Runs that are listed and sorted at a time. */
};

/* One of the plan's workloads, over all its variants. */
struct subject {
    struct sd_workload workload;
    uint64_t number;
    size_t runs_left; /* Listed ones, and 1 for those that are not yet. */
    bool skipped;
    bool cut_short;
    bool has_finding;
    SD_VEC(struct sd_symptom) symptoms;
};

struct run {
    struct subject *subject;
    struct sd_variant variant;
    const struct sd_words *actions;
};

struct work {
    struct sd_session *session;
    const struct sd_plan *plan;
    struct sd_arena arena;
    SD_VEC(struct subject) subjects;
    SD_VEC(struct run) runs;
    size_t next_subject; /* Where the next batch begins. */
    struct sd_variant next_variant;
    struct sd_words lacking;
    struct sd_totals totals;
};

/* How many calls two runs are known to share, without a look at them. */
static size_t count_common(const struct run *a, const struct run *b)
{
    const struct sd_variant *left = &a->variant;
    const struct sd_variant *right = &b->variant;
    size_t end = a->subject->workload.calls.count;
    size_t line = 0;
    if (a->subject != b->subject)
        return 0;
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
    size_t a_count = a->subject->workload.calls.count + a->variant.count;
    size_t b_count = b->subject->workload.calls.count + b->variant.count;
    for (size_t i = count_common(a, b); i < a_count && i < b_count; i++) {
        struct sd_call left = sd_variant_call(&a->subject->workload, &a->variant, a->actions, i);
        struct sd_call right = sd_variant_call(&b->subject->workload, &b->variant, b->actions, i);
        int order = sd_call_compare(&left, &right);
        if (order != 0)
            return order;
    }
    if (a_count != b_count)
        return a_count < b_count ? -1 : 1;
    return a->subject < b->subject ? -1 : a->subject > b->subject;
}

static void skip(struct work *work, struct subject *subject, const char *lack)
{
    subject->skipped = true;
    SD_PUSH(work->lacking, lack);
}

static void list_subjects(struct work *work, const struct sd_plan *plan, uint64_t batch)
{
    for (uint64_t i = 0; i < sd_plan_batch_size(plan, batch); i++)
        SD_PUSH(work->subjects,
                (struct subject){.number = sd_plan_batch_start(plan, batch) + i, .runs_left = 1});
    SD_EACH(subject, work->subjects) {
        sd_plan_workload(plan, subject->number, &work->arena, &subject->workload);
        const char *lack = sd_session_lacks(work->session, &subject->workload);
        if (lack)
            skip(work, subject, lack);
    }
}

/* False if no run is left. */
static bool list_batch(struct work *work)
{
    const struct sd_target *target = work->session->target;
    work->runs.count = 0;
    while (work->next_subject < work->subjects.count && work->runs.count < BATCH_LIMIT) {
        struct subject *subject = &work->subjects.items[work->next_subject];
        uint64_t most = subject->skipped ? 0 : target->settings.background;
        SD_PUSH(work->runs, (struct run){subject, work->next_variant, &target->port.actions});
        if (sd_variant_advance(&subject->workload, target->port.actions.count, most,
                               &work->next_variant)) {
            subject->runs_left++;
        } else {
            work->next_subject++;
            work->next_variant = (struct sd_variant){0};
        }
    }
    if (work->runs.count > 0)
        qsort(work->runs.items, work->runs.count, sizeof *work->runs.items, compare_runs);
    return work->runs.count > 0;
}

static void note_failure(const struct run *run, const struct sd_failure *failure)
{
    struct subject *subject = run->subject;
    struct sd_symptom symptom = sd_symptom_of(failure, subject->number);
    symptom.variant = run->variant;
    symptom.rank = subject->symptoms.count;
    subject->has_finding = subject->has_finding || sd_is_finding(&symptom);
    SD_EACH(known, subject->symptoms) {
        if (known->key != symptom.key)
            continue;
        symptom.rank = known->rank;
        if (sd_symptom_is_better(&symptom, known))
            *known = symptom;
        return;
    }
    SD_PUSH(subject->symptoms, symptom);
}

static void note_stop(const struct work *work, const struct run *run,
                      const struct sd_workload *workload)
{
    struct sd_session *session = work->session;
    if (session->reached > 0)
        session->stopped_in = sd_call_results_place(session, run->subject->number, workload,
                                                    run->variant.count > 0, &session->texts);
}

/* True if the run is done. */
static bool check_run(struct work *work, const struct run *run, const struct sd_workload *workload)
{
    struct sd_session *session = work->session;
    sd_session_check(session, workload);
    SD_EACH(failure, session->failures)
        note_failure(run, failure);
    bool lacks_room = session->out_of_scope && workload->has_threads &&
                      !session->oracle.contract->commits_on_close;
    work->totals.counts.sampled_sections += lacks_room;
    if (lacks_room && run->variant.count > 0) {
        /* The workload's other variants still count. */
        sd_diagnostics_add(&session->diagnostics, (struct sd_diagnostic){.kind = SD_MANY_ORDERS});
        return true;
    }
    if (session->out_of_scope) {
        skip(work, run->subject,
             lacks_room ? "room for all the orders of the threads' calls"
                        : "a contract for two writers on one file");
        return false;
    }
    sd_totals_add(&work->totals, &session->totals);
    if (session->stopped) {
        note_stop(work, run, workload);
        return false;
    }
    if (run->variant.count == 0)
        sd_call_results_note(session, work->plan, run->subject->number, workload);
    run->subject->cut_short |= session->cut_short && run->subject->has_finding;
    return true;
}

/* False if it was stopped. */
static bool check_determinism(struct work *work, const struct run *run,
                              const struct sd_workload *workload)
{
    struct sd_problem problem = {.kind = SD_NONDETERMINISM,
                                 .text = "two runs store, flush or fence differently"};
    if (!sd_session_repeats(work->session, workload))
        note_failure(run,
                     &(struct sd_failure){.problem = problem, .call_count = workload->calls.count});
    return !work->session->stopped;
}

static void write_reply(struct work *work, size_t known_diagnostics, bool first,
                        struct sd_text *reply)
{
    const struct sd_diagnostics *diagnostics = &work->session->diagnostics;
    struct sd_batch_summary summary = {.counts = work->totals.counts,
                                       .diagnostic_count = diagnostics->count - known_diagnostics,
                                       .was_stopped = work->session->stopped};
    SD_EACH(subject, work->subjects) {
        bool fails = subject->symptoms.count > 0;
        summary.skipped += subject->skipped;
        summary.workloads +=
            !subject->skipped && (subject->runs_left == 0 || (first && subject->has_finding));
        summary.failing += fails;
        summary.beyond_limit += fails && !subject->has_finding;
        summary.cut_short += subject->cut_short;
    }
    bool unjudged = work->session->crash_trees && *work->session->crash_trees->failure.message;
    summary.counts.unaccounted_points += unjudged;
    sd_text_bytes(reply, (const char *)&summary, sizeof summary);
    SD_EACH(subject, work->subjects) {
        if (subject->symptoms.count == 0)
            continue;
        sd_text_bytes(reply, (const char *)&subject->symptoms.count,
                      sizeof subject->symptoms.count);
        sd_text_bytes(reply, (const char *)subject->symptoms.items,
                      subject->symptoms.count * sizeof(struct sd_symptom));
    }
    sd_words_sort(&work->lacking);
    sd_reply_finish(reply, diagnostics, known_diagnostics, &work->totals,
                    unjudged ? work->session->crash_trees->failure.message
                             : work->session->crasher.limit.message,
                    &work->lacking);
}

void sd_batch_check(struct sd_session *session, const struct sd_plan *plan, uint64_t batch,
                    bool first, struct sd_text *reply)
{
    struct work work = {.session = session, .plan = plan};
    struct sd_workload workload = {0};
    size_t known_diagnostics = session->diagnostics.count;
    sd_totals_init(&work.totals);
    list_subjects(&work, plan, batch);
    bool rerun = sd_plan_batch_leads(plan, batch, RERUN_UNITS) && !session->crash_trees;
    bool goes_on = true;
    while (goes_on && list_batch(&work)) {
        for (size_t i = 0; goes_on && i < work.runs.count; i++) {
            const struct run *run = &work.runs.items[i];
            if (run->subject->skipped)
                continue;
            sd_variant_apply(&run->subject->workload, &run->variant, run->actions, &workload);
            if (check_run(&work, run, &workload) &&
                (!rerun || check_determinism(&work, run, &workload)))
                run->subject->runs_left--;
            rerun = false;
            goes_on = !session->stopped && !(first && run->subject->has_finding);
        }
    }
    write_reply(&work, known_diagnostics, first, reply);

    SD_EACH(subject, work.subjects) {
        free(subject->workload.calls.items);
        free(subject->symptoms.items);
    }
    free(workload.calls.items);
    free(work.subjects.items);
    free(work.runs.items);
    free(work.lacking.items);
    sd_totals_free(&work.totals);
    sd_arena_free(&work.arena);
}
