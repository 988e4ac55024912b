#include "explore/explain/findings.h"

#include "explore/explain/bystanders.h"
#include "explore/explain/explain.h"
#include "explore/explain/grouping.h"
#include "explore/explain/shrink.h"
#include "explore/explain/suspects.h"
#include "explore/session/deadline.h"
#include "explore/subject/needs.h"
#include "oracle/parts.h"

#include <string.h>

enum {
    QUOTED_CALL_LIMIT = 12,
    FUZZED_LIMIT = 64 /* Symptoms that are shrunk and explained. */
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
        if (!sd_share_a_cause(known, finding) ||
            !sd_needs_include(&finding->clues.needs, &known->clues.needs))
            continue;
        if (known->kind == finding->kind)
            return i + 1;
        position = position ? position : i + 1;
    }
    return position;
}

/* Returns 1 + the index of the report's finding that stands for this one. */
static size_t merge(struct sd_report *report, struct sd_finding *finding, struct sd_arena *arena)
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
    finding->clues.needs = known->clues.needs;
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
    return gathering->explained < gathering->subject->runner.symptom_limit &&
           !(gathering->is_fuzzing && gathering->explained >= FUZZED_LIMIT);
}

/* Cuts the workload after the call that fails. False if it is seen not to fail. That may take as
 * long as the search did, so at the deadline the worker is believed for now. */
static bool confirm(const struct sd_runner *runner, struct sd_workload *workload,
                    const struct sd_symptom *symptom)
{
    sd_deadline_enforce();
    bool recurs = sd_workload_shows(runner, workload, symptom->key);
    if (!sd_deadline_relax() || recurs)
        return recurs;
    workload->calls.count = SD_MIN(workload->calls.count, symptom->call_count);
    workload->setup_count = SD_MIN(workload->setup_count, workload->calls.count);
    return true;
}

static void prepare(const struct sd_gathering *gathering, const struct sd_workload *workload,
                    const struct sd_symptom *symptom)
{
    const struct sd_runner *runner = &gathering->subject->runner;
    if (runner->prepare)
        runner->prepare(runner->context, SD_TO_EXPLAIN, workload, symptom);
}

static void finish(const struct sd_gathering *gathering)
{
    const struct sd_runner *runner = &gathering->subject->runner;
    if (runner->finish)
        runner->finish(runner->context);
}

static struct sd_explainer explainer_of(const struct sd_gathering *gathering)
{
    return (struct sd_explainer){.runner = &gathering->subject->runner, .arena = gathering->arena};
}

static struct sd_workload copy_of(const struct sd_workload *workload)
{
    struct sd_workload copy = {.setup_count = workload->setup_count};
    SD_EACH(call, workload->calls)
        sd_workload_add(&copy, *call);
    return copy;
}

static void shrink(const struct sd_gathering *gathering, const struct sd_symptom *symptom,
                   struct sd_workload *workload)
{
    sd_deadline_enforce();
    if (gathering->shrink)
        gathering->shrink(gathering, workload, symptom);
    else if (!gathering->replayed)
        sd_shrink(gathering->subject, workload, symptom);
    sd_deadline_relax();
    prepare(gathering, workload, symptom);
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

static bool explain_quickly(struct sd_explainer *explainer, const struct sd_workload *workload,
                            const struct sd_symptom *symptom, struct sd_finding *finding)
{
    struct sd_workload last = with_last_crashed(*workload, workload->calls.count);
    if (last.setup_count == workload->setup_count ||
        !sd_explain(explainer, &last, symptom, finding))
        return sd_explain(explainer, workload, symptom, finding);
    finding->workload.setup_count = workload->setup_count;
    return true;
}

/* False if the symptom does not recur. */
static bool make_finding(const struct sd_gathering *gathering, struct sd_explainer *explainer,
                         struct sd_symptom symptom, struct sd_workload *workload,
                         struct sd_finding *finding)
{
    if (explainer->runner->is_costly)
        return sd_explain(explainer, workload, &symptom, finding);
    if (!confirm(explainer->runner, workload, &symptom))
        return false;
    shrink(gathering, &symptom, workload);
    symptom.state = NULL;
    if (sd_deadline_is_near())
        return explain_quickly(explainer, workload, &symptom, finding);
    return sd_explain(explainer, workload, &symptom, finding);
}

static size_t leave_unfinished(struct sd_report *report, const char *reason)
{
    report->unfinished = true;
    SD_PUSH(report->gaps, reason);
    return 0;
}

/* Returns 1 + its index, or 0. */
static size_t find_summary(const struct sd_report *report, const char *summary)
{
    for (size_t i = 0; i < report->findings.count; i++) {
        if (strcmp(report->findings.items[i].summary, summary) == 0)
            return i + 1;
    }
    return 0;
}

/* Returns 1 + the index of the finding that stands for the symptom, or 0. */
static size_t explain_in_full(struct sd_gathering *gathering, const struct sd_symptom *symptom,
                              struct sd_workload *workload, const struct sd_finding *unshrunk)
{
    struct sd_arena *arena = gathering->arena;
    struct sd_report *report = gathering->report;
    struct sd_explainer explainer = explainer_of(gathering);
    const struct sd_runner *runner = explainer.runner;
    struct sd_evidence *evidence = &explainer.evidence;
    struct sd_finding finding;
    gathering->explained++;
    bool recurs = make_finding(gathering, &explainer, *symptom, workload, &finding);
    if (!recurs) {
        *evidence = (struct sd_evidence){
            .doubt = runner->excuse ? runner->excuse(runner->context, symptom, arena) : NULL};
        describe_unrepeatable(gathering, symptom, workload, &finding);
    }
    if (evidence->doubt)
        return leave_unfinished(report, sd_printable(arena, evidence->doubt));
    if (evidence->caveat)
        leave_unfinished(report, sd_printable(arena, evidence->caveat));
    size_t position = evidence->is_known_by_summary ? find_summary(report, finding.summary) : 0;
    if (position)
        return position;

    /* A failure that only its runner calls further may share a cure. If not, it stands alone. */
    size_t known = report->findings.count;
    finding.is_further = finding.is_further || symptom->is_further;
    finding.is_behind = unshrunk->is_behind;
    position = merge(report, &finding, arena);
    struct sd_finding *part = &report->findings.items[position - 1];
    sd_suspects_merge(part, unshrunk, arena);
    bool is_shown = part->summary == finding.summary;
    if (recurs && is_shown) {
        sd_help(&explainer, part);
        sd_look_for_bystanders(&explainer, part);
    }
    if (position <= known)
        return position;
    SD_LAST(report->findings).is_further = symptom->is_further;
    if (runner->is_costly)
        SD_PUSH(gathering->origins,
                (struct sd_origin){.symptom = *symptom, .workload = copy_of(workload)});
    return position;
}

/* Returns 1 + the index of the finding that has the further symptom's cause, or 0. */
static size_t match(struct sd_gathering *gathering, const struct sd_symptom *symptom,
                    const struct sd_workload *workload, struct sd_finding *unshrunk)
{
    struct sd_explainer explainer = explainer_of(gathering);
    if (!sd_identify(&explainer, workload, symptom, unshrunk))
        return 0;
    unshrunk->is_further = true;
    return find_cause(gathering->report, unshrunk)
               ? merge(gathering->report, unshrunk, gathering->arena)
               : 0;
}

/* Most further symptoms have a known cause, which shows without shrinking. Some show only once the
 * failure of an earlier call is passed. */
static size_t explain_further(struct sd_gathering *gathering, const struct sd_symptom *symptom,
                              struct sd_workload *workload)
{
    struct sd_finding unshrunk = {0};
    struct sd_workload last = with_last_crashed(*workload, symptom->call_count);
    size_t position = match(gathering, symptom, &last, &unshrunk);
    bool is_late = false;
    if (gathering->is_fuzzing && !unshrunk.kind)
        workload->setup_count = 0;
    if (!position && last.setup_count != workload->setup_count) {
        sd_deadline_enforce();
        bool recurs = sd_workload_shows(&gathering->subject->runner, workload, symptom->key);
        is_late = sd_deadline_relax() && !unshrunk.kind;
        if (recurs)
            position = match(gathering, symptom, workload, &unshrunk);
    }
    if (position)
        return position;
    if (has_room(gathering) && !is_late)
        return explain_in_full(gathering, symptom, workload, &unshrunk);
    gathering->left_out++;
    return 0;
}

static size_t explain(struct sd_gathering *gathering, const struct sd_symptom *symptom,
                      struct sd_workload *workload)
{
    if (!sd_is_finding(symptom)) {
        note_limit(gathering, symptom, workload);
        return 0;
    }
    prepare(gathering, workload, symptom);
    return symptom->is_further
               ? explain_further(gathering, symptom, workload)
               : explain_in_full(gathering, symptom, workload, &(struct sd_finding){0});
}

/* The caller frees its calls. */
static struct sd_workload workload_of(const struct sd_gathering *gathering,
                                      const struct sd_symptom *symptom)
{
    const struct sd_source *source = &gathering->subject->source;
    struct sd_workload plain = {0};
    struct sd_workload workload = {0};
    source->workload(source->context, symptom->workload, gathering->arena, &plain);
    sd_variant_apply(&plain, &symptom->variant, &source->actions, &workload);
    free(plain.calls.items);
    return workload;
}

void sd_findings_add(struct sd_gathering *gathering, const struct sd_symptom *symptom,
                     const struct sd_workload *workload, uint64_t count)
{
    struct sd_workload copy = copy_of(workload);
    size_t position = explain(gathering, symptom, &copy);
    finish(gathering);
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

static bool has_line(const struct sd_finding *finding, const struct sd_location *wanted)
{
    SD_EACH(source, finding->sources) {
        if (strcmp(basename(source->path), basename(wanted->path)) != 0)
            continue;
        if (*source->code && *wanted->code ? strcmp(source->code, wanted->code) == 0
                                           : source->line == wanted->line)
            return true;
    }
    return false;
}

enum {
    HAS_ITS_WORDS = 1,
    HAS_ITS_LINES = 2 /* Wherever they have moved. */
};

/* How much a symptom of the replayed finding's kind is like it. */
static unsigned likeness(const struct sd_gathering *gathering, const struct sd_symptom *symptom)
{
    const struct sd_finding *replayed = gathering->replayed;
    struct sd_explainer explainer = explainer_of(gathering);
    struct sd_workload workload = workload_of(gathering, symptom);
    struct sd_finding finding = {0};
    prepare(gathering, &workload, symptom);
    bool recurs = sd_identify(&explainer, &workload, symptom, &finding);
    bool has_lines = recurs && finding.sources.count == replayed->sources.count;
    SD_EACH(source, finding.sources)
        has_lines = has_lines && has_line(replayed, source);
    bool has_words = recurs && strcmp(finding.problem, replayed->problem) == 0;
    free(workload.calls.items);
    return (has_lines ? HAS_ITS_LINES : 0U) | (has_words ? HAS_ITS_WORDS : 0U);
}

/* By its key, which lasts for one build; else by its kind, its lines and its problem's words. */
static const struct sd_symptom *choose_replayed(const struct sd_gathering *gathering,
                                                const struct sd_symptom **order, size_t count)
{
    const struct sd_finding *replayed = gathering->replayed;
    const struct sd_symptom *best = order[0];
    size_t of_its_kind = 0;
    for (size_t i = 0; i < count; i++) {
        if (order[i]->key == replayed->key)
            return order[i];
        if (order[i]->kind == replayed->kind && of_its_kind++ == 0)
            best = order[i];
    }
    unsigned most = 0;
    for (size_t i = 0; i < count && of_its_kind > 1 && !sd_deadline_is_near(); i++) {
        unsigned like = order[i]->kind == replayed->kind ? likeness(gathering, order[i]) : 0;
        if (like > most) {
            most = like;
            best = order[i];
        }
        if (most == (HAS_ITS_LINES | HAS_ITS_WORDS))
            break;
    }
    return best;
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

static void sort_report(struct sd_report *report)
{
    sd_words_sort(&report->gaps);
    if (report->findings.count > 1)
        qsort(report->findings.items, report->findings.count, sizeof *report->findings.items,
              compare_findings);
}

bool sd_findings_admit(struct sd_gathering *gathering, const struct sd_symptom *symptom)
{
    bool wants_one = gathering->replayed || (gathering->first && !gathering->has_baseline);
    /* Without a baseline, the one finding fails the run whatever other causes there are. */
    if (gathering->has_new || (wants_one && gathering->explained > 0)) {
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

static void group(struct sd_gathering *gathering)
{
    sd_group_parts(gathering->subject, gathering->report, gathering->arena);
    gathering->is_grouped = true;
}

/* Another cause may hide behind the same key, and the finding's must not be lost. */
static bool keeps_culprit(const struct sd_finding *finding, const struct sd_finding *smaller)
{
    if (finding->sources.count == 0)
        return true;
    return smaller->sources.count > 0 &&
           strcmp(smaller->sources.items[0].name, finding->sources.items[0].name) == 0;
}

static void shrink_finding(const struct sd_gathering *gathering, struct sd_origin *origin,
                           struct sd_finding *finding)
{
    struct sd_explainer explainer = explainer_of(gathering);
    struct sd_finding smaller;
    origin->symptom.state = NULL;
    sd_deadline_enforce();
    bool has_shrunk = sd_shrink(gathering->subject, &origin->workload, &origin->symptom);
    sd_deadline_relax();
    if (!has_shrunk)
        return;
    origin->symptom.call_count = origin->workload.calls.count;
    prepare(gathering, &origin->workload, &origin->symptom);
    if (!sd_explain(&explainer, &origin->workload, &origin->symptom, &smaller) ||
        explainer.evidence.doubt || explainer.evidence.caveat || !keeps_culprit(finding, &smaller))
        return;
    sd_help(&explainer, &smaller);
    smaller.cause = finding->cause;
    smaller.count = finding->count;
    smaller.calls = finding->calls;
    smaller.is_further = finding->is_further;
    sd_suspects_merge(&smaller, finding, gathering->arena);
    *finding = smaller;
}

void sd_findings_end(struct sd_gathering *gathering)
{
    struct sd_report *report = gathering->report;
    if (!gathering->is_grouped)
        group(gathering);
    for (size_t i = 0; i < gathering->origins.count; i++) {
        if (!gathering->replayed)
            shrink_finding(gathering, &gathering->origins.items[i], &report->findings.items[i]);
        free(gathering->origins.items[i].workload.calls.items);
    }
    free(gathering->origins.items);
    free(gathering->positions.items);
    free(gathering->precedents.items);
    finish(gathering);
    const char *reason = sd_deadline_reason();
    if (gathering->left_out > 0)
        leave_unfinished(
            report,
            sd_arena_format(gathering->arena, "%zu more way%s to fail %s not explained; %s",
                            gathering->left_out, sd_plural(gathering->left_out),
                            gathering->left_out == 1 ? "was" : "were",
                            reason ? "there was no time left" : "fix these findings first"));
    if (reason && report->findings.count > 0)
        SD_PUSH(report->gaps,
                sd_arena_format(gathering->arena,
                                "%s: findings may be less shrunk than they could be, and lack help",
                                reason));
    /* With the first failure, a worker leaves the rest of its workload's variants. */
    if (gathering->first && gathering->has_baseline && report->findings.count > 0 &&
        report->settings->background + report->settings->faults > 0 &&
        report->workloads_planned == report->workloads && !gathering->is_fuzzing)
        leave_unfinished(report, "stopped at the first finding");
    for (size_t i = 1; gathering->first && i < report->findings.count; i++)
        report->findings.items[i].is_extra = true;
    sort_report(report);
    sd_parts_join(report, gathering->arena);
}

/* One that differs from another only by following a crash line most often has its cause. */
static bool has_twin(const struct sd_symptom *symptom, const struct sd_symptom *all, size_t count)
{
    for (size_t i = 0; i < count && symptom->follows_crash; i++) {
        if (all[i].key == symptom->key && !all[i].follows_crash && !all[i].is_further)
            return true;
    }
    return false;
}

/* NEED1, which saves shrinking it. Returns 1 + the index of the part that stands for it, or 0. */
static size_t find_precedent(const struct sd_gathering *gathering, const struct sd_symptom *symptom,
                             const struct sd_workload *workload)
{
    if (!symptom->needs)
        return 0;
    struct sd_words needs =
        sd_needs_of(gathering->subject->settings, workload, symptom->call_count, gathering->arena);
    SD_EACH(known, gathering->precedents) {
        const struct sd_finding *part = &gathering->report->findings.items[known->position - 1];
        if (known->symptom.key == symptom->key &&
            known->symptom.follows_crash == symptom->follows_crash &&
            sd_needs_include(&needs, &part->clues.needs))
            return known->position;
    }
    return 0;
}

static size_t place(struct sd_gathering *gathering, const struct sd_symptom *symptom)
{
    const struct sd_screen *screen = &gathering->screen;
    struct sd_workload workload = workload_of(gathering, symptom);
    size_t position = find_precedent(gathering, symptom, &workload);
    if (!position && sd_findings_admit(gathering, symptom)) {
        position = explain(gathering, symptom, &workload);
        if (position && symptom->needs)
            SD_PUSH(gathering->precedents, (struct sd_precedent){*symptom, position});
        if (position && screen->passes)
            gathering->has_new = !screen->passes(screen->context, gathering->report);
    }
    free(workload.calls.items);
    return position;
}

void sd_findings_add_new(struct sd_gathering *gathering, const struct sd_symptom *symptoms,
                         size_t count)
{
    size_t first = gathering->positions.count;
    size_t added = count - first;
    if (added == 0)
        return;
    struct sd_symptom *marked = SD_NEW(gathering->arena, struct sd_symptom, added);
    const struct sd_symptom **order = SD_NEW(gathering->arena, const struct sd_symptom *, added);
    for (size_t i = 0; i < added; i++) {
        marked[i] = symptoms[first + i];
        marked[i].is_further |= has_twin(&marked[i], symptoms, count);
        order[i] = &marked[i];
        SD_PUSH(gathering->positions, 0);
    }
    qsort(order, added, sizeof *order, compare_symptoms);
    if (gathering->replayed)
        order[0] = choose_replayed(gathering, order, added);
    for (size_t i = 0; i < added; i++) {
        size_t *position = &gathering->positions.items[first + (size_t)(order[i] - marked)];
        if (!*position)
            *position = place(gathering, order[i]);
    }
    /* A worker may yet be forked, and must find the runner as it was. */
    if (gathering->screen.passes)
        finish(gathering);
}

const size_t *sd_findings_add_all(struct sd_gathering *gathering, const struct sd_symptom *symptoms,
                                  size_t count)
{
    sd_findings_add_new(gathering, symptoms, count);
    group(gathering);
    finish(gathering);
    size_t *finding_of = SD_KEEP(gathering->arena, gathering->positions);
    for (size_t i = 0; i < count; i++) {
        if (finding_of[i])
            finding_of[i] = 1 + gathering->report->findings.items[finding_of[i] - 1].cause;
    }
    return finding_of;
}
