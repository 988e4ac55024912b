#include "oracle/parts.h"

#include <assert.h>
#include <string.h>

bool sd_is_same_line(const struct sd_location *a, const struct sd_location *b)
{
    return a->line == b->line && strcmp(a->path, b->path) == 0;
}

bool sd_is_same_store(const struct sd_suspect *a, const struct sd_suspect *b)
{
    for (size_t i = 0; i < SD_MIN(a->count, b->count); i++) {
        if (!sd_is_same_line(&a->items[i], &b->items[i]))
            return false;
    }
    return a->count > 0 && b->count > 0;
}

bool sd_parts_have_one_cure(const struct sd_finding *a, const struct sd_finding *b)
{
    const struct sd_cure *first = &a->clues.cure;
    const struct sd_cure *second = &b->clues.cure;
    return first->is_found && second->is_found && first->adds_flush == second->adds_flush &&
           sd_is_same_store(&first->place, &second->place);
}

static enum sd_kind kind_at_any_time(enum sd_kind kind)
{
    return kind == SD_DURABILITY ? SD_ATOMICITY : kind;
}

bool sd_parts_look_alike(const struct sd_finding *a, const struct sd_finding *b)
{
    if (kind_at_any_time(a->kind) != kind_at_any_time(b->kind) || a->clues.shape != b->clues.shape)
        return false;
    if (a->stack.count == 0 || b->stack.count == 0)
        return a->stack.count == b->stack.count;
    return strcmp(a->stack.items->name, b->stack.items->name) == 0;
}

static struct sd_words unite(struct sd_words known, struct sd_words added, struct sd_arena *arena)
{
    struct sd_words all = {.items = SD_NEW(arena, const char *, known.count + added.count)};
    SD_EACH(word, known)
        all.items[all.count++] = *word;
    SD_EACH(word, added)
        all.items[all.count++] = *word;
    sd_words_sort(&all);
    return all;
}

/* Without one cure or one culprit, the second may be another bug's, and must stay in sight. */
static bool is_same_symptom(const struct sd_finding *a, const struct sd_finding *b)
{
    if (a->kind != b->kind || a->accepted != b->accepted || !sd_parts_look_alike(a, b))
        return false;
    return strcmp(a->summary, b->summary) == 0 || sd_parts_have_one_cure(a, b) ||
           (a->clues.first.fate == SD_LOST && b->clues.first.fate == SD_LOST &&
            sd_is_same_store(&a->clues.first, &b->clues.first));
}

static void add_symptom(struct sd_finding *finding, const struct sd_finding *part,
                        struct sd_arena *arena)
{
    SD_EACH(known, finding->symptoms) {
        if (is_same_symptom(known->example, part)) {
            known->calls = unite(known->calls, part->calls, arena);
            return;
        }
    }
    finding->symptoms.items[finding->symptoms.count++] =
        (struct sd_shown_symptom){.kind = part->kind,
                                  .summary = part->summary,
                                  .calls = part->calls,
                                  .example = part,
                                  .accepted = part->accepted};
}

/* It keeps the parts. */
static struct sd_finding make_finding(struct sd_finding *parts, size_t count,
                                      struct sd_arena *arena)
{
    const struct sd_finding *shown = parts;
    for (size_t i = 0; i < count && shown->accepted; i++) {
        if (!parts[i].accepted)
            shown = &parts[i];
    }
    struct sd_finding finding = *shown;
    finding.symptoms.items = SD_NEW(arena, struct sd_shown_symptom, count);
    add_symptom(&finding, shown, arena);
    for (const struct sd_finding *part = parts; part < parts + count; part++) {
        assert(part->parts.count == 0);
        add_symptom(&finding, part, arena);
        finding.calls = unite(finding.calls, part->calls, arena);
        /* One workload may show several parts, so their counts do not add up. */
        finding.count = SD_MAX(finding.count, part->count);
    }
    if (count > 1) {
        finding.parts.items = parts;
        finding.parts.count = count;
    }
    return finding;
}

void sd_parts_join(struct sd_report *report, struct sd_arena *arena)
{
    size_t total = report->findings.count;
    struct sd_finding *loose = SD_KEEP(arena, report->findings);
    struct sd_finding *parts = SD_NEW(arena, struct sd_finding, total);
    bool *is_taken = SD_NEW(arena, bool, total);
    report->findings.count = 0;
    for (size_t first = 0; first < total; first++) {
        if (is_taken[first])
            continue;
        size_t count = 0;
        for (size_t i = first; i < total; i++) {
            if (loose[i].cause != loose[first].cause)
                continue;
            is_taken[i] = true;
            parts[count++] = loose[i];
        }
        SD_PUSH(report->findings, make_finding(parts, count, arena));
        parts += count;
    }
}

void sd_parts_split(struct sd_report *report)
{
    struct sd_report joined = {.findings = report->findings};
    memset(&report->findings, 0, sizeof report->findings);
    for (int is_further = 0; is_further < 2; is_further++) {
        SD_EACH(finding, joined.findings) {
            if (finding->parts.count == 0 && finding->is_further == is_further) {
                SD_PUSH(report->findings, *finding);
                SD_LAST(report->findings).symptoms.count = 0;
            }
            SD_EACH(part, finding->parts) {
                part->count = finding->count;
                if (part->is_further == is_further)
                    SD_PUSH(report->findings, *part);
            }
        }
    }
    free(joined.findings.items);
}
