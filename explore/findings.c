#include "explore/findings.h"

#include "explore/explain.h"
#include "explore/fuzz/simplify.h"
#include "explore/shrink.h"

#include <string.h>

enum {
    SYMPTOM_LIMIT = 512
};

struct gathering {
    struct sd_session session;
    const struct sd_check *check; /* NULL for a fuzzer's failure. */
    struct sd_arena *arena;
    struct sd_report *report;
    size_t *finding_of; /* By symptom: 1 + its finding, or 0. */
    bool hang_confirmed;
};

static bool has_source(const struct sd_finding *finding, const struct sd_location *wanted)
{
    SD_EACH(source, finding->sources) {
        if (source->line == wanted->line && strcmp(source->path, wanted->path) == 0)
            return true;
    }
    return false;
}

static bool share_a_cause(const struct sd_finding *a, const struct sd_finding *b)
{
    /* All writes to a disk may come from one line of a driver. */
    bool lines_tell = a->sources.count > 0 && a->setup->medium == SD_MEMORY_DEVICE;
    bool same = a->kind == b->kind && a->sources.count == b->sources.count &&
                (lines_tell || strcmp(a->call, b->call) == 0);
    SD_EACH(source, a->sources)
        same = same && has_source(b, source);
    return same;
}

static struct sd_words with_call(struct sd_words calls, const char *call, struct sd_arena *arena)
{
    struct sd_words all = {SD_NEW(arena, const char *, calls.count + 1), 0, 0};
    SD_EACH(known, calls)
        all.items[all.count++] = *known;
    all.items[all.count++] = call;
    sd_words_sort(&all);
    return all;
}

size_t sd_findings_merge(struct sd_report *report, struct sd_finding *finding,
                         struct sd_arena *arena)
{
    SD_EACH(known, report->findings) {
        if (!share_a_cause(known, finding))
            continue;
        finding->count = known->count;
        finding->calls = known->calls = with_call(known->calls, finding->call, arena);
        if (finding->workload.calls.count < known->workload.calls.count)
            *known = *finding;
        return (size_t)(known - report->findings.items) + 1;
    }
    finding->calls = with_call(finding->calls, finding->call, arena);
    SD_PUSH(report->findings, *finding);
    return report->findings.count;
}

static void describe_unrepeatable(struct gathering *gathering, const struct sd_symptom *symptom,
                                  const struct sd_workload *workload, struct sd_finding *finding)
{
    const char *text = sd_printable(gathering->arena, symptom->text);
    *finding = (struct sd_finding){
        .setup = gathering->report->setup,
        .kind = SD_NONDETERMINISM,
        .call = workload->calls.count ? sd_op_name(SD_LAST(workload->calls).op) : "mkfs",
        .summary = "the port behaves differently when the same workload runs again",
        .problem = text,
        .workload = sd_workload_keep(workload, gathering->arena),
        .note = symptom->kind == SD_NONDETERMINISM
                    ? text
                    : sd_arena_format(gathering->arena, "this did not recur: %s", text),
        .suggestion =
            "look for reads outside a local variable, or of a stack frame that has returned"};
}

static void note_limit(struct gathering *gathering, const struct sd_symptom *symptom,
                       const struct sd_workload *workload)
{
    struct sd_arena *arena = gathering->arena;
    struct sd_words calls = {0};
    for (size_t i = 0; i < SD_MIN(symptom->call_count, workload->calls.count); i++)
        SD_PUSH(calls, sd_call_string(arena, &workload->calls.items[i]));
    const char *place = calls.count ? sd_words_join(&calls, "; ", arena) : "start-up";
    gathering->report->unfinished = true;
    SD_PUSH(
        gathering->report->gaps,
        sd_printable(arena, sd_arena_format(arena, "%s, so workloads were left midway, as in: %s",
                                            symptom->text, place)));
    free(calls.items);
}

/* Takes the workload over. */
static size_t explain(struct gathering *gathering, const struct sd_symptom *symptom,
                      struct sd_workload workload)
{
    struct sd_session *session = &gathering->session;
    struct sd_finding finding;
    if (!sd_is_finding(symptom)) {
        note_limit(gathering, symptom, &workload);
        free(workload.calls.items);
        return 0;
    }
    sd_run.patience_milliseconds =
        gathering->hang_confirmed ? SD_KNOWN_HANG_MILLISECONDS : SD_HANG_MILLISECONDS;
    session->skips_thread_crashes =
        symptom->kind == SD_RACE || symptom->kind == SD_NOT_LINEARIZABLE;
    bool recurs = sd_workload_shows(session, &workload, symptom->key);
    gathering->hang_confirmed = gathering->hang_confirmed || (recurs && symptom->kind == SD_HANG);
    if (recurs && !gathering->check)
        sd_simplify(session, &workload, symptom->key, gathering->arena);
    /* A unit's recovery counts on the order of its operations. */
    else if (recurs && !gathering->check->replayed && !session->target->port.unit &&
             !(session->sites && symptom->kind != SD_DATA_LOSS && symptom->kind != SD_CHECK_FAILS))
        sd_shrink(session, &workload, symptom->key);
    if (!recurs || !sd_explain(session, &workload, symptom->key, gathering->arena, &finding))
        describe_unrepeatable(gathering, symptom, &workload, &finding);
    free(workload.calls.items);
    /* A program is not to blame for what the port cannot do. */
    if (session->sites && strcmp(finding.call, "app") != 0) {
        gathering->report->unfinished = true;
        SD_PUSH(gathering->report->gaps,
                sd_arena_format(gathering->arena, "the port cannot replay the program: %s",
                                finding.summary));
        return 0;
    }
    /* A call that was merely slow is no finding, but it has left its workload unfinished. */
    if (!recurs && symptom->kind == SD_HANG) {
        gathering->report->unfinished = true;
        SD_PUSH(gathering->report->gaps,
                "a call was taken for an endless loop, but ended when it ran again");
        return 0;
    }
    return sd_findings_merge(gathering->report, &finding, gathering->arena);
}

static size_t explain_planned(struct gathering *gathering, const struct sd_symptom *symptom)
{
    struct sd_workload planned = {0};
    struct sd_workload workload = {0};
    sd_plan_workload(gathering->check->plan, symptom->workload, gathering->arena, &planned);
    sd_variant_apply(&planned, &symptom->variant, &gathering->session.target->port.actions,
                     &workload);
    free(planned.calls.items);
    return explain(gathering, symptom, workload);
}

struct sd_finding *sd_findings_add(struct sd_target *target, const struct sd_symptom *symptom,
                                   const struct sd_workload *workload, uint64_t count,
                                   struct sd_arena *arena, struct sd_report *report)
{
    struct gathering gathering = {.arena = arena, .report = report};
    struct sd_workload copy = {.setup_count = workload->setup_count};
    SD_EACH(call, workload->calls)
        sd_workload_add(&copy, *call);
    sd_session_init(&gathering.session, target);
    size_t position = explain(&gathering, symptom, copy);
    sd_session_free(&gathering.session);
    if (!position)
        return NULL;
    report->findings.items[position - 1].count += count;
    return &report->findings.items[position - 1];
}

static int compare_symptoms(const void *first, const void *second)
{
    const struct sd_symptom *a = *(const struct sd_symptom *const *)first;
    const struct sd_symptom *b = *(const struct sd_symptom *const *)second;
    if (sd_is_finding(a) != sd_is_finding(b))
        return sd_is_finding(a) ? -1 : 1;
    if (a->call_count != b->call_count)
        return a->call_count < b->call_count ? -1 : 1;
    if (sd_kind_gravity(a->kind) != sd_kind_gravity(b->kind))
        return sd_kind_gravity(a->kind) > sd_kind_gravity(b->kind) ? -1 : 1;
    if (a->workload != b->workload)
        return a->workload < b->workload ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static void put_replayed_first(const struct sd_symptom **order, size_t count,
                               const struct sd_finding *replayed)
{
    const struct sd_symptom *best = order[0];
    for (size_t i = 0; i < count; i++) {
        if (order[i]->key == replayed->key ||
            (order[i]->kind == replayed->kind && best->kind != replayed->kind))
            best = order[i];
    }
    order[0] = best;
}

static void count_workloads(struct gathering *gathering, const struct sd_tally *tally)
{
    SD_EACH(syndrome, tally->syndromes) {
        for (size_t i = 0; i < syndrome->count; i++) {
            size_t finding = gathering->finding_of[syndrome->symptoms[i]];
            for (size_t earlier = 0; earlier < i; earlier++)
                finding =
                    gathering->finding_of[syndrome->symptoms[earlier]] == finding ? 0 : finding;
            if (finding)
                gathering->report->findings.items[finding - 1].count += syndrome->workloads;
        }
    }
}

static int compare_findings(const void *first, const void *second)
{
    const struct sd_finding *a = first;
    const struct sd_finding *b = second;
    if (a->workload.calls.count != b->workload.calls.count)
        return a->workload.calls.count < b->workload.calls.count ? -1 : 1;
    if (sd_kind_gravity(a->kind) != sd_kind_gravity(b->kind))
        return sd_kind_gravity(a->kind) > sd_kind_gravity(b->kind) ? -1 : 1;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return a->key < b->key ? -1 : a->key > b->key;
}

void sd_findings_sort(struct sd_report *report)
{
    sd_words_sort(&report->gaps);
    if (report->findings.count > 1)
        qsort(report->findings.items, report->findings.count, sizeof *report->findings.items,
              compare_findings);
}

size_t sd_findings_ration(size_t count, size_t limit, bool only_first, struct sd_arena *arena,
                          struct sd_report *report)
{
    limit = only_first ? 1 : limit;
    report->unfinished = report->unfinished || count > limit;
    if (count > limit && !only_first)
        SD_PUSH(report->gaps,
                sd_arena_format(
                    arena, "%zu more ways to fail were not explained; fix these findings first",
                    count - limit));
    return SD_MIN(count, limit);
}

void sd_findings_gather(struct sd_target *target, const struct sd_check *check,
                        const struct sd_tally *tally, struct sd_arena *arena,
                        struct sd_report *report)
{
    size_t count = tally->symptoms.count;
    if (count == 0)
        return;
    struct gathering gathering = {.check = check,
                                  .arena = arena,
                                  .report = report,
                                  .finding_of = SD_NEW(arena, size_t, count)};
    const struct sd_symptom **order = SD_NEW(arena, const struct sd_symptom *, count);
    for (size_t i = 0; i < count; i++)
        order[i] = &tally->symptoms.items[i];
    qsort(order, count, sizeof *order, compare_symptoms);
    if (check->replayed)
        put_replayed_first(order, count, check->replayed);

    size_t explained =
        sd_findings_ration(count, SYMPTOM_LIMIT, check->first || check->replayed, arena, report);
    sd_session_init(&gathering.session, target);
    for (size_t i = 0; i < explained; i++)
        gathering.finding_of[order[i] - tally->symptoms.items] =
            explain_planned(&gathering, order[i]);
    sd_session_free(&gathering.session);
    count_workloads(&gathering, tally);
    sd_findings_sort(report);
}
