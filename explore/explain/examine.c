#include "explore/explain/examine.h"

#include "explore/explain/bystanders.h"
#include "explore/explain/shrink.h"
#include "explore/explain/suspects.h"
#include "explore/session/deadline.h"
#include "explore/subject/needs.h"

#include <string.h>

enum {
    QUOTED_CALL_LIMIT = 12,
    FUZZED_LIMIT = 64 /* Symptoms that are shrunk and explained. */
};

struct sd_words with_call(struct sd_words calls, const char *call, struct sd_arena *arena)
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

bool sd_has_room(const struct sd_gathering *gathering)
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

void sd_prepare_to_explain(const struct sd_gathering *gathering, const struct sd_workload *workload,
                           const struct sd_symptom *symptom)
{
    const struct sd_runner *runner = &gathering->subject->runner;
    if (runner->prepare)
        runner->prepare(runner->context, SD_TO_EXPLAIN, workload, symptom);
}

void sd_finish_explaining(const struct sd_gathering *gathering)
{
    const struct sd_runner *runner = &gathering->subject->runner;
    if (runner->finish)
        runner->finish(runner->context);
}

struct sd_explainer sd_explainer_of(const struct sd_gathering *gathering)
{
    return (struct sd_explainer){.runner = &gathering->subject->runner, .arena = gathering->arena};
}

struct sd_workload sd_copy_of_calls(const struct sd_workload *workload)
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
    sd_prepare_to_explain(gathering, workload, symptom);
}

/* The first `count` calls, of which only the last is crashed. It borrows them. */
struct sd_workload with_last_crashed(struct sd_workload workload, size_t count)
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

size_t sd_leave_unfinished(struct sd_report *report, const char *reason)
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
    struct sd_explainer explainer = sd_explainer_of(gathering);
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
        return sd_leave_unfinished(report, sd_printable(arena, evidence->doubt));
    if (evidence->caveat)
        sd_leave_unfinished(report, sd_printable(arena, evidence->caveat));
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
                (struct sd_origin){.symptom = *symptom, .workload = sd_copy_of_calls(workload)});
    return position;
}

/* Returns 1 + the index of the finding that has the further symptom's cause, or 0. */
static size_t match(struct sd_gathering *gathering, const struct sd_symptom *symptom,
                    const struct sd_workload *workload, struct sd_finding *unshrunk)
{
    struct sd_explainer explainer = sd_explainer_of(gathering);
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
    if (sd_has_room(gathering) && !is_late)
        return explain_in_full(gathering, symptom, workload, &unshrunk);
    gathering->left_out++;
    return 0;
}

size_t sd_examine(struct sd_gathering *gathering, const struct sd_symptom *symptom,
                  struct sd_workload *workload)
{
    if (!sd_is_finding(symptom)) {
        note_limit(gathering, symptom, workload);
        return 0;
    }
    sd_prepare_to_explain(gathering, workload, symptom);
    return symptom->is_further
               ? explain_further(gathering, symptom, workload)
               : explain_in_full(gathering, symptom, workload, &(struct sd_finding){0});
}

struct sd_workload sd_workload_of_symptom(const struct sd_gathering *gathering,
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

/* Another cause may hide behind the same key, and the finding's must not be lost. */
static bool keeps_culprit(const struct sd_finding *finding, const struct sd_finding *smaller)
{
    if (finding->sources.count == 0)
        return true;
    return smaller->sources.count > 0 &&
           strcmp(smaller->sources.items[0].name, finding->sources.items[0].name) == 0;
}

void sd_shrink_finding(const struct sd_gathering *gathering, struct sd_origin *origin,
                       struct sd_finding *finding)
{
    struct sd_explainer explainer = sd_explainer_of(gathering);
    struct sd_finding smaller;
    origin->symptom.state = NULL;
    sd_deadline_enforce();
    bool has_shrunk = sd_shrink(gathering->subject, &origin->workload, &origin->symptom);
    sd_deadline_relax();
    if (!has_shrunk)
        return;
    origin->symptom.call_count = origin->workload.calls.count;
    sd_prepare_to_explain(gathering, &origin->workload, &origin->symptom);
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
