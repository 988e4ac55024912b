#include "explore/run/mutate_events.h"

#include "explore/subject/evidence.h"
#include "oracle/verdict.h"

#include <string.h>

struct site {
    struct sd_source_line source;
    bool is_fence;
    uint32_t address;
};

static int compare_sites(const void *first, const void *second)
{
    const struct site *a = first;
    const struct site *b = second;
    int order = sd_source_compare(&a->source, &b->source);
    return order ? order : a->is_fence - b->is_fence;
}

static struct site *list_sites(struct sd_target *target, const struct sd_diagnostics *survey,
                               struct sd_arena *arena, size_t *count)
{
    struct site *sites = SD_NEW(arena, struct site, survey->count);
    SD_EACH(diagnostic, *survey) {
        if (diagnostic->kind == SD_SEEN_FLUSH || diagnostic->kind == SD_SEEN_FENCE)
            sites[(*count)++] =
                (struct site){.source = sd_port_source(&target->port, diagnostic->address),
                              .is_fence = diagnostic->kind == SD_SEEN_FENCE,
                              .address = diagnostic->address};
    }
    qsort(sites, *count, sizeof *sites, compare_sites);
    return sites;
}

static enum sd_status try_mutant(const struct sd_subject *subject, const struct sd_check *check,
                                 const struct site *sites, size_t count, struct sd_arena *arena,
                                 struct sd_mutant *mutant, struct sd_error *err)
{
    uint32_t *addresses = SD_NEW(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        addresses[i] = sites[i].address;
    struct sd_report report;
    sd_recorder.edit = (struct sd_edit){.kind = sites->is_fence ? SD_DROP_FENCE : SD_DROP_FLUSH,
                                        .addresses = addresses,
                                        .address_count = count};
    enum sd_status status = sd_check_run(subject, check, arena, &report, err);
    sd_recorder.edit = (struct sd_edit){0};
    mutant->verdict = sd_decide(&report).verdict;
    if (report.findings.count > 0) {
        mutant->finding = sd_arena_copy(arena, report.findings.items, sizeof *mutant->finding);
        mutant->finding->dropped = mutant->dropped;
        mutant->finding->dropped_at = mutant->source;
    }
    sd_report_free(&report);
    return status;
}

enum sd_status sd_mutate(struct sd_target *target, const struct sd_subject *subject,
                         const struct sd_check *check, struct sd_arena *arena,
                         struct sd_report *report, struct sd_mutants *mutants, struct sd_error *err)
{
    struct sd_diagnostics survey = {0};
    struct sd_check each = *check;
    double deadline = sd_now() + check->seconds;
    double cpu_before = sd_cpu_seconds();
    each.survey = &survey;
    enum sd_status status = sd_check_run(subject, &each, arena, report, err);
    size_t count = 0;
    const struct site *sites = list_sites(target, &survey, arena, &count);
    sd_diagnostics_free(&survey);
    if (status != SD_OK || sd_decide(report).verdict >= SD_VIOLATED)
        return status;

    each.survey = NULL;
    each.first = true;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first; end < count && compare_sites(&sites[first], &sites[end]) == 0;)
            end++;
        const struct sd_terms *terms = target->settings.terms;
        struct sd_mutant mutant = {.dropped = sites[first].is_fence ? terms->fence : terms->flush,
                                   .source = sd_target_locate(target, sites[first].address, arena),
                                   .verdict = SD_INCOMPLETE};
        each.seconds = check->seconds > 0 ? deadline - sd_now() : 0;
        if (each.seconds >= 0 && !(check->interrupted && *check->interrupted))
            SD_TRY(try_mutant(subject, &each, sites + first, end - first, arena, &mutant, err));
        if (mutant.verdict == SD_INCOMPLETE && !report->unfinished) {
            report->unfinished = true;
            SD_PUSH(report->gaps, "some mutants were not checked to the end");
        }
        SD_PUSH(*mutants, mutant);
    }
    report->cpu_seconds = sd_cpu_seconds() - cpu_before;
    return SD_OK;
}

/* A location's name is FILE:LINE. */
static bool are_in_one_file(const char *name, const char *other)
{
    const char *colon = strrchr(name, ':');
    return colon && strncmp(name, other, (size_t)(colon - name) + 1) == 0;
}

/* The nearest line of its file that has its text. Without a text, only the number tells. */
static bool follow_line(struct sd_target *target, struct sd_location *line, struct sd_arena *arena)
{
    struct sd_location stored = *line;
    uint64_t least = UINT64_MAX;
    const struct sd_sources *sources = sd_port_sources(&target->port);
    SD_EACH(row, *sources) {
        uint64_t number = row->source.line;
        uint64_t distance = SD_MAX(number, stored.line) - SD_MIN(number, stored.line);
        if (distance >= least || !are_in_one_file(stored.name, sd_source_name(arena, row->source)))
            continue;
        struct sd_location found = sd_location_of(row->source, arena);
        if (*found.code && *stored.code ? strcmp(found.code, stored.code) == 0 : distance == 0) {
            least = distance;
            *line = found;
        }
    }
    return least != UINT64_MAX;
}

bool sd_mutate_again(struct sd_target *target, struct sd_finding *finding, struct sd_arena *arena)
{
    if (!follow_line(target, &finding->dropped_at, arena))
        return false;
    SD_VEC(uint32_t) addresses = {0};
    const struct sd_sources *sources = sd_port_sources(&target->port);
    SD_EACH(row, *sources) {
        if (row->source.line != finding->dropped_at.line || row == &SD_LAST(*sources) ||
            strcmp(sd_source_name(arena, row->source), finding->dropped_at.name) != 0)
            continue;
        for (uint32_t address = row->address; address < row[1].address; address++)
            SD_PUSH(addresses, address);
    }
    bool is_fence = strcmp(finding->dropped, target->settings.terms->fence) == 0;
    sd_recorder.edit = (struct sd_edit){.kind = is_fence ? SD_DROP_FENCE : SD_DROP_FLUSH,
                                        .addresses = SD_KEEP(arena, addresses),
                                        .address_count = addresses.count};
    free(addresses.items);
    return sd_recorder.edit.address_count > 0;
}
