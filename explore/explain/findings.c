#include "explore/explain/findings.h"

#include "explore/explain/examine.h"
#include "explore/explain/grouping.h"
#include "explore/explain/replayed.h"
#include "explore/session/deadline.h"
#include "explore/subject/needs.h"
#include "oracle/parts.h"

void sd_findings_add(struct sd_gathering *gathering, const struct sd_symptom *symptom,
                     const struct sd_workload *workload, uint64_t count)
{
    struct sd_workload copy = sd_copy_of_calls(workload);
    size_t position = sd_examine(gathering, symptom, &copy);
    sd_finish_explaining(gathering);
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
    bool is_admitted = !is_late && (symptom->is_further || sd_has_room(gathering));
    gathering->left_out += !is_admitted;
    return is_admitted;
}

static void group(struct sd_gathering *gathering)
{
    sd_group_parts(gathering->subject, gathering->report, gathering->arena);
    gathering->is_grouped = true;
}

void sd_findings_end(struct sd_gathering *gathering)
{
    struct sd_report *report = gathering->report;
    if (!gathering->is_grouped)
        group(gathering);
    for (size_t i = 0; i < gathering->origins.count; i++) {
        if (!gathering->replayed)
            sd_shrink_finding(gathering, &gathering->origins.items[i], &report->findings.items[i]);
        free(gathering->origins.items[i].workload.calls.items);
    }
    free(gathering->origins.items);
    free(gathering->positions.items);
    free(gathering->precedents.items);
    sd_finish_explaining(gathering);
    const char *reason = sd_deadline_reason();
    if (gathering->left_out > 0)
        sd_leave_unfinished(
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
        sd_leave_unfinished(report, "stopped at the first finding");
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
    struct sd_workload workload = sd_workload_of_symptom(gathering, symptom);
    size_t position = find_precedent(gathering, symptom, &workload);
    if (!position && sd_findings_admit(gathering, symptom)) {
        position = sd_examine(gathering, symptom, &workload);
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
        order[0] = sd_choose_replayed(gathering, order, added);
    for (size_t i = 0; i < added; i++) {
        size_t *position = &gathering->positions.items[first + (size_t)(order[i] - marked)];
        if (!*position)
            *position = place(gathering, order[i]);
    }
    /* A worker may yet be forked, and must find the runner as it was. */
    if (gathering->screen.passes)
        sd_finish_explaining(gathering);
}

const size_t *sd_findings_add_all(struct sd_gathering *gathering, const struct sd_symptom *symptoms,
                                  size_t count)
{
    sd_findings_add_new(gathering, symptoms, count);
    group(gathering);
    sd_finish_explaining(gathering);
    size_t *finding_of = SD_KEEP(gathering->arena, gathering->positions);
    for (size_t i = 0; i < count; i++) {
        if (finding_of[i])
            finding_of[i] = 1 + gathering->report->findings.items[finding_of[i] - 1].cause;
    }
    return finding_of;
}
