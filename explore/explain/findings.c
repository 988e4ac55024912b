#include "explore/explain/findings.h"

#include "explore/explain/explain.h"
#include "explore/explain/shrink.h"
#include "explore/explain/suspects.h"
#include "explore/fuzz/simplify.h"
#include "explore/session/deadline.h"

#include <string.h>

/* How many symptoms are shrunk and explained. */
enum {
    QUOTED_CALL_LIMIT = 12,
    SYMPTOM_LIMIT = 512,
    FUZZED_LIMIT = 64
};

static struct sd_words with_call(struct sd_words calls, const char *call, struct sd_arena *arena)
{
    struct sd_words all = {SD_NEW(arena, const char *, calls.count + 1), 0, 0};
    SD_EACH(known, calls)
        all.items[all.count++] = *known;
    all.items[all.count++] = call;
    sd_words_sort(&all);
    return all;
}

/* Returns 1 + its index, or 0. Of several, one of the same kind is the nearest. */
static size_t find_cause(const struct sd_report *report, const struct sd_finding *finding)
{
    size_t position = 0;
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct sd_finding *known = &report->findings.items[i];
        if (!sd_share_a_cause(known, finding))
            continue;
        if (known->kind == finding->kind)
            return i + 1;
        position = position ? position : i + 1;
    }
    return position;
}

size_t sd_findings_merge(struct sd_report *report, struct sd_finding *finding,
                         struct sd_arena *arena)
{
    size_t position = find_cause(report, finding);
    if (!position) {
        finding->calls = with_call(finding->calls, finding->call, arena);
        SD_PUSH(report->findings, *finding);
        return report->findings.count;
    }
    struct sd_finding *known = &report->findings.items[position - 1];
    sd_suspects_merge(known, finding, arena);
    if (finding->is_further && !known->is_further)
        return position;
    finding->count = known->count;
    finding->suspects = known->suspects;
    finding->signs = known->signs;
    finding->calls = known->calls = with_call(known->calls, finding->call, arena);
    if (!finding->is_further && finding->workload.calls.count < known->workload.calls.count)
        *known = *finding;
    return position;
}

static void describe_unrepeatable(struct sd_gathering *gathering, const struct sd_symptom *symptom,
                                  const struct sd_workload *workload, struct sd_finding *finding)
{
    const char *text = sd_printable(gathering->arena, symptom->text);
    *finding = (struct sd_finding){
        .settings = gathering->report->settings,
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

static void note_limit(struct sd_gathering *gathering, const struct sd_symptom *symptom,
                       const struct sd_workload *workload)
{
    struct sd_arena *arena = gathering->arena;
    struct sd_words calls = {0};
    size_t count = SD_MIN(symptom->call_count, workload->calls.count);
    size_t first = count - SD_MIN(count, (size_t)QUOTED_CALL_LIMIT);
    if (first > 0)
        SD_PUSH(calls, sd_arena_format(arena, "%zu call%s", first, sd_plural(first)));
    for (size_t i = first; i < count; i++)
        SD_PUSH(calls, sd_call_string(arena, &workload->calls.items[i]));
    const char *place = calls.count ? sd_words_join(&calls, "; ", arena) : "start-up";
    gathering->report->unfinished = true;
    SD_PUSH(
        gathering->report->gaps,
        sd_printable(arena, sd_arena_format(arena, "%s, so workloads were left midway, as in: %s",
                                            symptom->text, place)));
    free(calls.items);
}

static bool has_room(const struct sd_gathering *gathering)
{
    return gathering->explained < (gathering->is_fuzzing ? FUZZED_LIMIT : SYMPTOM_LIMIT);
}

/* Cuts the workload after the call that fails. False if it is seen not to fail. That may take as
 * long as the search did, so at the deadline the worker is believed for now. */
static bool confirm(struct sd_session *session, struct sd_workload *workload,
                    const struct sd_symptom *symptom)
{
    sd_deadline_enforce();
    bool recurs = sd_workload_shows(session, workload, symptom->key);
    if (!sd_deadline_relax() || recurs)
        return recurs;
    workload->calls.count = SD_MIN(workload->calls.count, symptom->call_count);
    workload->setup_count = SD_MIN(workload->setup_count, workload->calls.count);
    return true;
}

static void shrink(struct sd_gathering *gathering, struct sd_session *session,
                   const struct sd_symptom *symptom, struct sd_workload *workload)
{
    sd_deadline_enforce();
    if (gathering->is_fuzzing)
        sd_simplify(session, workload, symptom->key, gathering->arena);
    /* A unit's recovery counts on the order of its operations. */
    else if (!gathering->check->replayed && !session->target->port.unit &&
             !(session->crash_trees && symptom->kind != SD_DATA_LOSS &&
               symptom->kind != SD_CHECK_FAILS))
        sd_shrink(session, workload, symptom->key);
    sd_deadline_relax();
}

/* The first `count` calls, of which only the last is crashed. It borrows them. */
static struct sd_workload with_last_crashed(struct sd_workload workload, size_t count)
{
    if (count == 0 || count > workload.calls.count || workload.has_threads ||
        workload.calls.items[count - 1].op == SD_CRASH)
        return workload;
    workload.calls.count = count;
    workload.setup_count = count - 1;
    return workload;
}

static bool explain_quickly(struct sd_session *session, const struct sd_workload *workload,
                            uint64_t key, struct sd_arena *arena, struct sd_finding *finding)
{
    struct sd_workload last = with_last_crashed(*workload, workload->calls.count);
    if (last.setup_count == workload->setup_count ||
        !sd_explain(session, &last, key, arena, finding))
        return sd_explain(session, workload, key, arena, finding);
    finding->workload.setup_count = workload->setup_count;
    return true;
}

static size_t leave_unfinished(struct sd_report *report, const char *reason)
{
    report->unfinished = true;
    SD_PUSH(report->gaps, reason);
    return 0;
}

/* Returns 1 + the index of the finding that stands for the symptom, or 0. */
static size_t explain_in_full(struct sd_gathering *gathering, struct sd_session *session,
                              const struct sd_symptom *symptom, struct sd_workload *workload,
                              const struct sd_finding *unshrunk)
{
    struct sd_arena *arena = gathering->arena;
    struct sd_finding finding;
    gathering->explained++;
    bool recurs = confirm(session, workload, symptom);
    if (recurs)
        shrink(gathering, session, symptom, workload);
    if (recurs)
        recurs = sd_deadline_is_near()
                     ? explain_quickly(session, workload, symptom->key, arena, &finding)
                     : sd_explain(session, workload, symptom->key, arena, &finding);
    gathering->hang_confirmed = gathering->hang_confirmed || (recurs && symptom->kind == SD_HANG);
    if (!recurs)
        describe_unrepeatable(gathering, symptom, workload, &finding);
    /* A program is not to blame for what the port cannot do. */
    if (session->crash_trees && strcmp(finding.call, "app") != 0)
        return leave_unfinished(
            gathering->report,
            sd_arena_format(arena, "the port cannot replay the program: %s", finding.summary));
    /* A call that was merely slow is no finding, but it has left its workload unfinished. */
    if (!recurs && symptom->kind == SD_HANG)
        return leave_unfinished(
            gathering->report, "a call was taken for an endless loop, but ended when it ran again");
    finding.is_further = symptom->is_further;
    finding.is_behind = unshrunk->is_behind;
    size_t position = sd_findings_merge(gathering->report, &finding, arena);
    sd_suspects_merge(&gathering->report->findings.items[position - 1], unshrunk, arena);
    return position;
}

/* Returns 1 + the index of the finding that has the further symptom's cause, or 0. */
static size_t match(struct sd_gathering *gathering, struct sd_session *session,
                    const struct sd_symptom *symptom, const struct sd_workload *workload,
                    struct sd_finding *unshrunk)
{
    if (!sd_identify(session, workload, symptom->key, gathering->arena, unshrunk))
        return 0;
    unshrunk->is_further = true;
    return find_cause(gathering->report, unshrunk)
               ? sd_findings_merge(gathering->report, unshrunk, gathering->arena)
               : 0;
}

/* Most further symptoms have a known cause, which shows without shrinking. Some show only once the
 * failure of an earlier call is passed. */
static size_t explain_further(struct sd_gathering *gathering, struct sd_session *session,
                              const struct sd_symptom *symptom, struct sd_workload *workload)
{
    struct sd_finding unshrunk = {0};
    struct sd_workload last = with_last_crashed(*workload, symptom->call_count);
    size_t position = match(gathering, session, symptom, &last, &unshrunk);
    bool is_late = false;
    if (gathering->is_fuzzing && !unshrunk.kind)
        workload->setup_count = 0;
    if (!position && last.setup_count != workload->setup_count) {
        sd_deadline_enforce();
        bool recurs = sd_workload_shows(session, workload, symptom->key);
        is_late = sd_deadline_relax() && !unshrunk.kind;
        if (recurs)
            position = match(gathering, session, symptom, workload, &unshrunk);
    }
    if (position)
        return position;
    if (has_room(gathering) && !is_late)
        return explain_in_full(gathering, session, symptom, workload, &unshrunk);
    gathering->left_out++;
    return 0;
}

static size_t explain(struct sd_gathering *gathering, struct sd_session *session,
                      const struct sd_symptom *symptom, struct sd_workload *workload)
{
    if (!sd_is_finding(symptom)) {
        note_limit(gathering, symptom, workload);
        return 0;
    }
    sd_run.patience_milliseconds =
        gathering->hang_confirmed ? SD_KNOWN_HANG_MILLISECONDS : SD_HANG_MILLISECONDS;
    session->skips_thread_crashes =
        symptom->kind == SD_RACE || symptom->kind == SD_NOT_LINEARIZABLE;
    session->causes.is_off = !symptom->is_further;
    return symptom->is_further
               ? explain_further(gathering, session, symptom, workload)
               : explain_in_full(gathering, session, symptom, workload, &(struct sd_finding){0});
}

static size_t explain_planned(struct sd_gathering *gathering, struct sd_session *session,
                              const struct sd_symptom *symptom)
{
    struct sd_workload planned = {0};
    struct sd_workload workload = {0};
    sd_plan_workload(gathering->check->plan, symptom->workload, gathering->arena, &planned);
    sd_variant_apply(&planned, &symptom->variant, &session->target->port.actions, &workload);
    size_t position = explain(gathering, session, symptom, &workload);
    free(planned.calls.items);
    free(workload.calls.items);
    return position;
}

void sd_findings_add(struct sd_gathering *gathering, struct sd_target *target,
                     const struct sd_symptom *symptom, const struct sd_workload *workload,
                     uint64_t count)
{
    struct sd_session session;
    struct sd_workload copy = {.setup_count = workload->setup_count};
    SD_EACH(call, workload->calls)
        sd_workload_add(&copy, *call);
    sd_session_init(&session, target);
    size_t position = explain(gathering, &session, symptom, &copy);
    sd_session_free(&session);
    free(copy.calls.items);
    struct sd_finding *finding = position ? &gathering->report->findings.items[position - 1] : NULL;
    /* The run of a further symptom has a first one too. */
    if (finding && finding->is_further == symptom->is_further)
        finding->count += count;
}

static int compare_symptoms(const void *first, const void *second)
{
    const struct sd_symptom *a = *(const struct sd_symptom *const *)first;
    const struct sd_symptom *b = *(const struct sd_symptom *const *)second;
    if (sd_is_finding(a) != sd_is_finding(b))
        return sd_is_finding(a) ? -1 : 1;
    if (a->is_further != b->is_further)
        return a->is_further ? 1 : -1;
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
    for (size_t i = 0; i < count && best->key != replayed->key; i++) {
        if (order[i]->key == replayed->key ||
            (order[i]->kind == replayed->kind && best->kind != replayed->kind))
            best = order[i];
    }
    order[0] = best;
}

/* `finding_of` is by symptom: 1 + its finding, or 0. */
static void count_workloads(const struct sd_batch_results *results, const size_t *finding_of,
                            struct sd_report *report)
{
    SD_EACH(syndrome, results->syndromes) {
        for (size_t i = 0; i < syndrome->count; i++) {
            size_t finding = finding_of[syndrome->symptoms[i]];
            for (size_t earlier = 0; earlier < i; earlier++)
                finding = finding_of[syndrome->symptoms[earlier]] == finding ? 0 : finding;
            if (finding)
                report->findings.items[finding - 1].count += syndrome->workloads;
        }
    }
}

static int compare_findings(const void *first, const void *second)
{
    const struct sd_finding *a = first;
    const struct sd_finding *b = second;
    if (a->is_further != b->is_further)
        return a->is_further ? 1 : -1;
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

static void note_left_out(size_t count, const char *advice, struct sd_arena *arena,
                          struct sd_report *report)
{
    leave_unfinished(report,
                     sd_arena_format(arena, "%zu more way%s to fail %s not explained; %s", count,
                                     sd_plural(count), count == 1 ? "was" : "were", advice));
}

size_t sd_findings_ration(size_t count, size_t limit, bool only_first, struct sd_arena *arena,
                          struct sd_report *report)
{
    limit = only_first ? 1 : limit;
    report->unfinished = report->unfinished || count > limit;
    if (count > limit && !only_first)
        note_left_out(count - limit, "fix these findings first", arena, report);
    return SD_MIN(count, limit);
}

struct sd_gathering sd_findings_begin(const struct sd_check *check, struct sd_arena *arena,
                                      struct sd_report *report)
{
    sd_deadline_begin_findings();
    return (struct sd_gathering){.check = check, .arena = arena, .report = report};
}

bool sd_findings_admit(struct sd_gathering *gathering, const struct sd_symptom *symptom)
{
    const struct sd_check *check = gathering->check;
    bool wants_one = check->replayed || (check->first && !check->has_baseline);
    /* Without a baseline, the one finding fails the run whatever other causes there are. */
    if (wants_one && gathering->explained > 0) {
        gathering->report->unfinished = gathering->report->unfinished || !symptom->is_further;
        return false;
    }
    if (!sd_is_finding(symptom))
        return true;
    bool is_late = gathering->explained > 0 && sd_deadline_has_passed();
    bool is_admitted = !is_late && (symptom->is_further || has_room(gathering));
    gathering->left_out += !is_admitted;
    return is_admitted;
}

void sd_findings_end(const struct sd_gathering *gathering)
{
    struct sd_report *report = gathering->report;
    const char *reason = sd_deadline_reason();
    if (gathering->left_out > 0)
        note_left_out(gathering->left_out,
                      reason ? "there was no time left" : "fix these findings first",
                      gathering->arena, report);
    if (reason && report->findings.count > 0)
        SD_PUSH(report->gaps,
                sd_arena_format(gathering->arena,
                                "%s: findings may be less shrunk than they could be, and lack help",
                                reason));
    /* With the first failure, a worker leaves the rest of its workload's variants. */
    if (gathering->check->first && gathering->check->has_baseline && report->findings.count > 0 &&
        report->settings->background > 0 && report->workloads_planned == report->workloads &&
        !gathering->is_fuzzing)
        leave_unfinished(report, "stopped at the first finding");
    for (size_t i = 1; gathering->check->first && i < report->findings.count; i++)
        report->findings.items[i].is_extra = true;
    sd_findings_sort(report);
}

void sd_findings_gather(struct sd_target *target, const struct sd_check *check,
                        const struct sd_batch_results *results, struct sd_arena *arena,
                        struct sd_report *report)
{
    size_t count = results->symptoms.count;
    if (count == 0)
        return;
    size_t *finding_of = SD_NEW(arena, size_t, count);
    const struct sd_symptom **order = SD_NEW(arena, const struct sd_symptom *, count);
    for (size_t i = 0; i < count; i++)
        order[i] = &results->symptoms.items[i];
    qsort(order, count, sizeof *order, compare_symptoms);
    if (check->replayed)
        put_replayed_first(order, count, check->replayed);

    report->has_own_workloads = check->plan->files.count > 0;
    struct sd_gathering gathering = sd_findings_begin(check, arena, report);
    struct sd_session session;
    sd_session_init(&session, target);
    for (size_t i = 0; i < count; i++) {
        if (sd_findings_admit(&gathering, order[i]))
            finding_of[order[i] - results->symptoms.items] =
                explain_planned(&gathering, &session, order[i]);
    }
    sd_session_free(&session);
    count_workloads(results, finding_of, report);
    sd_findings_end(&gathering);
}
