#include "explore/explain/explain.h"

#include "explore/crashes/blame.h"
#include "explore/explain/cause.h"
#include "explore/explain/suspects.h"
#include "explore/explain/timeline.h"
#include "explore/session/deadline.h"
#include "explore/subject/needs.h"
#include "models/reference/calls/fail.h"

#include <string.h>

static struct sd_problem recover(const struct sd_explainer *explainer, struct sd_cut cut)
{
    /* A crash that is moved earlier comes before the call's end. */
    cut.at_end = cut.at_end && cut.point == explainer->evidence.cut->point;
    return explainer->runner->recover(explainer->runner->context, &cut, false);
}

static bool fails_alike(void *context, const struct sd_cut *cut)
{
    const struct sd_explainer *explainer = context;
    if (sd_deadline_has_passed())
        return false;
    struct sd_problem problem = recover(explainer, *cut);
    return sd_problems_alike(&problem, &explainer->evidence.problem);
}

static bool is_cured(void *context, const struct sd_cut *cut, struct sd_note_words words,
                     bool insists, const char **note)
{
    struct sd_explainer *explainer = context;
    const struct sd_runner *runner = explainer->runner;
    const struct sd_problem *failure = &explainer->evidence.problem;
    if (sd_deadline_has_passed())
        return false;
    enum sd_kind kind = recover(explainer, *cut).kind;
    /* Undoing a call that has returned is a failure of its own, but not this one. */
    bool is_gone = !kind || (kind == SD_DURABILITY && failure->kind != SD_DURABILITY);
    if (!is_gone && !insists)
        return false;
    const char *change =
        runner->contrast ? runner->contrast(runner->context, &explainer->scratch) : NULL;
    if (change && strcmp(change, failure->text) != 0)
        *note = sd_arena_format(&explainer->scratch, "%s, %s", words.lead, change);
    else if (is_gone)
        *note = words.plain;
    return is_gone;
}

static bool blame(struct sd_explainer *explainer)
{
    struct sd_evidence *evidence = &explainer->evidence;
    struct sd_pending pending = {.model = evidence->model};
    struct sd_inquiry inquiry = {.context = explainer,
                                 .fails_alike = fails_alike,
                                 .is_cured = is_cured,
                                 .events = evidence->events,
                                 .first = evidence->first,
                                 .trial_limit = evidence->trial_limit,
                                 .pending = &pending,
                                 .arena = &explainer->scratch};
    sd_lose_less(&inquiry, evidence->cut);
    evidence->problem = explainer->runner->recover(explainer->runner->context, evidence->cut, true);
    if (evidence->problem.kind)
        sd_blame(&inquiry, evidence->cut, &evidence->culprits);
    sd_pending_free(&pending);
    return evidence->problem.kind != SD_NO_PROBLEM;
}

/* `diagnosis` is NULL if none is wanted. */
static bool inquire(struct sd_explainer *explainer, const struct sd_workload *workload,
                    const struct sd_symptom *symptom, struct sd_diagnosis *diagnosis)
{
    const struct sd_runner *runner = explainer->runner;
    struct sd_evidence *evidence = &explainer->evidence;
    *evidence = (struct sd_evidence){0};
    if (!runner->reproduce(runner->context, workload, symptom, explainer->arena, evidence))
        return false;
    if (evidence->cut && !blame(explainer))
        return false;
    /* A timeline of steps shows no store that a diagnosis could name. */
    if (diagnosis && evidence->cut && !evidence->settings->profile->step)
        *diagnosis = sd_diagnose(runner, workload, evidence, &explainer->scratch);
    size_t culprit_count = evidence->culprits.count;
    if (runner->review)
        runner->review(runner->context, evidence);
    if (diagnosis && evidence->culprits.count != culprit_count)
        *diagnosis = (struct sd_diagnosis){0};
    return true;
}

bool sd_inquire(struct sd_explainer *explainer, const struct sd_workload *workload,
                const struct sd_symptom *symptom)
{
    return inquire(explainer, workload, symptom, NULL);
}

void sd_explainer_release(struct sd_explainer *explainer)
{
    if (explainer->runner->release)
        explainer->runner->release(explainer->runner->context);
    free(explainer->evidence.culprits.items);
    explainer->evidence.culprits = (struct sd_culprits){0};
    sd_arena_free(&explainer->scratch);
    explainer->scratch = (struct sd_arena){0};
}

static void identify(struct sd_explainer *explainer, const struct sd_workload *workload,
                     uint64_t key, size_t call_count, struct sd_finding *finding)
{
    const struct sd_runner *runner = explainer->runner;
    struct sd_evidence *evidence = &explainer->evidence;
    struct sd_arena *arena = explainer->arena;
    const struct sd_call_site *site = &evidence->problem.site;
    *finding = (struct sd_finding){
        .settings = evidence->settings,
        .kind = evidence->problem.kind,
        .call = evidence->call,
        .problem = sd_printable(arena, evidence->problem.text),
        .key = key,
        .stack.items = SD_NEW(arena, struct sd_location, SD_STACK_DEPTH),
        .is_behind = evidence->is_behind,
        .clues = {.shape = evidence->problem.shape,
                  .is_later = evidence->problem.is_later,
                  .follows_crash = sd_has_crash_line(workload, workload->calls.count),
                  .errors = sd_failed_kinds(workload, arena)}};
    for (size_t i = 0; i < SD_STACK_DEPTH && site->frames[i]; i++)
        finding->stack.items[finding->stack.count++] =
            runner->locate(runner->context, site->frames[i], arena);
    SD_EACH(culprit, evidence->culprits) {
        uint32_t frame = evidence->events[culprit->event].site.frames[0];
        sd_add_source(finding, runner->locate(runner->context, frame, arena), arena);
    }
    sd_suspects_add_culprits(runner, evidence, arena, finding);
    if (runner->blame)
        runner->blame(runner->context, evidence, arena, finding);
    sd_clues_take_culprits(finding);
    sd_suspects_add_sources(&evidence->problem, arena, finding);
    if (evidence->cut && finding->signs.count > 0)
        finding->clues.needs = sd_needs_of(finding->settings, workload, call_count, arena);
}

bool sd_identify(struct sd_explainer *explainer, const struct sd_workload *workload,
                 const struct sd_symptom *symptom, struct sd_finding *finding)
{
    bool recurs = sd_inquire(explainer, workload, symptom);
    if (recurs)
        identify(explainer, workload, symptom->key, symptom->call_count, finding);
    sd_explainer_release(explainer);
    return recurs;
}

static const char *summarise(const struct sd_evidence *evidence, const char *problem,
                             struct sd_arena *arena)
{
    if (!evidence->cut)
        return sd_arena_format(arena, "in %s, with no crash: %s", evidence->call, problem);
    if (evidence->cut->at_end)
        return sd_arena_format(arena, "after a crash once %s has returned, %s", evidence->call,
                               problem);
    return sd_arena_format(arena, "after a crash in %s, %s", evidence->call, problem);
}

static void describe(struct sd_explainer *explainer, struct sd_finding *finding)
{
    const struct sd_runner *runner = explainer->runner;
    struct sd_evidence *evidence = &explainer->evidence;
    struct sd_arena *arena = explainer->arena;
    finding->summary = summarise(evidence, finding->problem, arena);
    sd_timeline_write(runner, evidence, arena, finding);
    if (runner->describe)
        runner->describe(runner->context, evidence, arena, finding);
    if (runner->follow && evidence->cut && !sd_deadline_is_near())
        runner->follow(runner->context, evidence, arena, finding);
}

bool sd_explain(struct sd_explainer *explainer, const struct sd_workload *workload,
                const struct sd_symptom *symptom, struct sd_finding *finding)
{
    struct sd_diagnosis diagnosis = {0};
    bool recurs = inquire(explainer, workload, symptom, &diagnosis);
    if (recurs) {
        identify(explainer, workload, symptom->key, workload->calls.count, finding);
        finding->cause_kind = diagnosis.kind;
        finding->note = sd_arena_string(explainer->arena, diagnosis.note);
        finding->workload = sd_workload_keep(workload, explainer->arena);
        explainer->sites = sd_clues_take_run(explainer->runner, &explainer->evidence,
                                             explainer->arena, &finding->clues);
        describe(explainer, finding);
    }
    sd_explainer_release(explainer);
    return recurs;
}

void sd_help(const struct sd_explainer *explainer, struct sd_finding *finding)
{
    const struct sd_runner *runner = explainer->runner;
    struct sd_cure *cure = &finding->clues.cure;
    if (!runner->suggest)
        return;
    sd_deadline_enforce();
    finding->suggestion =
        runner->suggest(runner->context, &finding->workload, finding, explainer->arena);
    if (sd_deadline_relax()) {
        finding->suggestion = NULL;
        *cure = (struct sd_cure){0};
    }
    if (cure->is_found)
        cure->place = sd_place_in_run(runner, &explainer->sites, &cure->site, explainer->arena);
}
