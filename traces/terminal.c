#include "traces/terminal.h"

#include "base/plural.h"
#include "oracle/verdict.h"
#include "traces/facts.h"
#include "traces/finding_text.h"
#include "traces/rows.h"
#include "traces/screen.h"

#include <string.h>

enum {
    FINDING_ROWS = 5 * SD_SCREEN_ROWS / 2,
    COUNT_ROWS = 4, /* Of those, for the count of the findings that are left out. */
    FULL_FINDINGS = 3,
    SHOWN_WARNINGS = 5,
    SHOWN_STALE = 10,
    SHOWN_CALLS = 12
};

/* Those that the baseline accepts come last. */
struct findings {
    const struct sd_finding **items;
    size_t count;
    size_t capacity;
};

/* The first `full` get a screen each, and the rest are brief or only mentioned. */
struct layout {
    size_t full;
    bool mentions;
};

/* Appends findings while they fit, and returns how many. The first always does. */
static size_t lay_out(struct sd_text *text, const struct sd_report *report,
                      const struct findings *findings, struct layout layout, bool colour)
{
    size_t rows = 0;
    size_t shown = 0;
    bool fits = true;
    while (fits && shown < findings->count) {
        const struct sd_finding *finding = findings->items[shown];
        struct sd_text own = {0};
        sd_text_add(&own, "\n");
        if (shown < layout.full && !finding->accepted)
            sd_finding_screen(&own, finding, report->settings, colour);
        else if (layout.mentions)
            sd_finding_mention(&own, finding, colour);
        else
            sd_finding_brief(&own, finding, report->settings, colour);
        rows += sd_screen_height(own.items);
        fits = shown == 0 || rows <= FINDING_ROWS - COUNT_ROWS;
        if (fits)
            sd_text_bytes(text, own.items, own.count);
        shown += fits;
        free(own.items);
    }
    return shown;
}

static void count_the_rest(struct sd_text *text, const struct sd_report *report,
                           const struct findings *findings, size_t shown)
{
    size_t counts[SD_KIND_COUNT] = {0};
    size_t accepted = 0;
    for (size_t i = shown; i < findings->count; i++)
        ++*(findings->items[i]->accepted ? &accepted : &counts[findings->items[i]->kind]);
    size_t rest = findings->count - shown;
    sd_text_add(text, "\n%zu more %s in --json%s:", rest,
                sd_agree(rest, "finding is", "findings are"),
                report->page ? " and on the page" : "");
    const char *separator = " ";
    for (size_t kind = 0; kind < SD_KIND_COUNT; kind++) {
        if (counts[kind] == 0)
            continue;
        sd_text_add(text, "%s%zu %s", separator, counts[kind], sd_kind_names[kind]);
        separator = ", ";
    }
    if (accepted > 0)
        sd_text_add(text, "%s%zu accepted", separator, accepted);
    sd_text_add(text, "\n");
}

/* Takes the richest layout in which all fit, or else the last. */
static void add_findings(struct sd_text *text, const struct sd_report *report, bool colour)
{
    static const struct layout layouts[] = {
        {.full = FULL_FINDINGS}, {.full = 2}, {.full = 1}, {.full = 1, .mentions = true}};
    struct findings findings = {0};
    for (int accepted = 0; accepted < 2; accepted++) {
        SD_EACH(finding, report->findings) {
            if (finding->accepted == accepted)
                SD_PUSH(findings, finding);
        }
    }
    struct sd_text trial = {0};
    size_t shown = 0;
    for (size_t i = 0; i < SD_COUNT(layouts) && shown < findings.count; i++) {
        trial.count = 0;
        shown = lay_out(&trial, report, &findings, layouts[i], colour);
    }
    sd_text_add(text, "%s", sd_text_string(&trial));
    if (shown < findings.count)
        count_the_rest(text, report, &findings, shown);
    sd_text_add(text, "%s", findings.count ? "\n" : "");
    free(trial.items);
    free(findings.items);
}

static void add_fact(struct sd_text *text, const char *heading, const char *words)
{
    sd_text_add(text, "  %s:%*s%s\n", heading, 9 - (int)strlen(heading), "", words);
}

static void add_remainder(struct sd_text *text, const struct sd_report *report, const char *heading,
                          size_t count, struct sd_arena *arena)
{
    add_fact(text, heading,
             sd_arena_format(arena, "%zu more %s in --json%s", count, sd_agree(count, "is", "are"),
                             report->page ? " and on the page" : ""));
}

/* Only stale entries are cut short: every bound and assumption is said. */
static void add_facts(struct sd_text *text, const struct sd_report *report, struct sd_arena *arena)
{
    struct sd_report shortened = *report;
    shortened.stale.count = SD_MIN(report->stale.count, (size_t)SHOWN_STALE);
    struct sd_words facts = {0};
    sd_report_facts(&shortened, arena, &facts);
    for (size_t i = 0; i < facts.count; i += 2)
        add_fact(text, facts.items[i], facts.items[i + 1]);
    free(facts.items);
    if (report->stale.count > SHOWN_STALE)
        add_remainder(text, report, "stale", report->stale.count - SHOWN_STALE, arena);
}

static void add_warnings(struct sd_text *text, const struct sd_report *report,
                         struct sd_arena *arena)
{
    for (size_t i = 0; i < SD_MIN(report->warnings.count, (size_t)SHOWN_WARNINGS); i++) {
        const struct sd_warning *warning = &report->warnings.items[i];
        add_fact(text, "warning",
                 sd_arena_format(arena, "%s%s%s%s", warning->source.name,
                                 *warning->source.name ? ": " : "", warning->summary,
                                 warning->always ? "" : ", at times"));
    }
    if (report->warnings.count > SHOWN_WARNINGS)
        add_remainder(text, report, "warning", report->warnings.count - SHOWN_WARNINGS, arena);
}

void sd_report_text(struct sd_text *text, const struct sd_report *report, bool colour)
{
    static const enum sd_style styles[SD_VERDICT_COUNT] = {[SD_CLEAN] = SD_GREEN,
                                                           [SD_BOUNDED] = SD_YELLOW,
                                                           [SD_VIOLATED] = SD_RED,
                                                           [SD_INCOMPLETE] = SD_YELLOW};
    struct sd_arena arena = {0};
    enum sd_verdict verdict = sd_decide(report).verdict;
    sd_text_add(text, "%s: %s\n",
                sd_styled(sd_verdict_names[verdict], styles[verdict], colour, &arena),
                sd_verdict_sentence(report, &arena));
    add_findings(text, report, colour);
    add_facts(text, report, &arena);
    add_warnings(text, report, &arena);
    if (report->page)
        add_fact(text, "page", sd_printable(&arena, report->page));
    sd_arena_free(&arena);
}

void sd_mutant_text(struct sd_text *text, const struct sd_mutant *mutant)
{
    struct sd_arena arena = {0};
    const struct sd_finding *finding = mutant->finding;
    sd_text_add(text, "%-10s  %s at %s  %s\n", sd_mutant_status(mutant), mutant->dropped,
                mutant->source.name, mutant->source.code);
    if (finding) {
        size_t calls = finding->settings->profile->has_workload_files ? SIZE_MAX : SHOWN_CALLS;
        sd_text_add(text, "%12s%s\n%12sworkload: %s\n", "", finding->summary, "",
                    sd_workload_line(finding, calls, &arena));
    }
    if (finding && finding->trace)
        sd_text_add(text, "%12sreplay: %s\n", "", sd_replay_command(finding, &arena));
    sd_arena_free(&arena);
}
