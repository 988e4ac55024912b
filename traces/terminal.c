#include "traces/terminal.h"

#include "oracle/verdict.h"
#include "traces/facts.h"
#include "traces/rows.h"

#include <inttypes.h>
#include <string.h>

enum {
    FULL_FINDINGS = 3,
    SHOWN_WARNINGS = 5,
    SHOWN_SYMPTOMS = 8,
    SHOWN_CALLS = 12,
    SHOWN_ENTRIES = 12,
    PATH_WIDTH = 48,
    SENTENCE_WIDTH = 240
};

static const char red[] = "\033[1;31m";
static const char green[] = "\033[1;32m";
static const char yellow[] = "\033[1;33m";
static const char bold[] = "\033[1m";

static void add_styled(struct sd_text *text, const char *style, bool colour, const char *words)
{
    sd_text_add(text, "%s%s%s", colour ? style : "", words, colour ? "\033[0m" : "");
}

/* Ends the line. */
static void add_function(struct sd_text *text, const struct sd_location *location)
{
    if (location->function)
        sd_text_add(text, "  (in %s)", location->function);
    sd_text_add(text, "\n");
}

static void add_event(struct sd_text *text, const struct sd_settings *settings,
                      const struct sd_row *row, bool colour, struct sd_arena *arena)
{
    static const char *const loud[SD_FATE_COUNT] = {"", "PERSISTED", "LOST", "TORN"};
    const struct sd_shown_event *shown_event = row->shown_event;
    const char *word = sd_event_term(settings, shown_event->kind);
    if (shown_event->culprit)
        word = loud[shown_event->fate];
    else if (shown_event->fate)
        word = sd_fate_names[shown_event->fate];
    const char *line = sd_shown_event_line(settings, shown_event, arena);
    sd_text_add(text, "  %9s  ", row->numbers);
    add_styled(text, shown_event->fate == SD_PERSISTED ? bold : red, colour && shown_event->culprit,
               sd_arena_format(arena, "%-10s", word));
    const char *gap = *row->text ? "  " : "";
    if (settings->profile->step) {
        sd_text_add(text, " %s%s(%s)\n", row->text, gap, shown_event->source.name);
        return;
    }
    sd_text_add(text, " %s%s%s", shown_event->source.name, gap, row->text);
    add_function(text, &shown_event->source);
    if (!shown_event->culprit)
        return;
    sd_text_add(text, "%24s%s%s%s, %s %s", "", shown_event->label, *shown_event->label ? ": " : "",
                shown_event->kind->effect ? shown_event->kind->effect : shown_event->change,
                settings->place_size ? settings->terms->place : "line", line);
    sd_text_add(text, "%s%s\n", *shown_event->caller ? ", called from " : "", shown_event->caller);
    if (shown_event->writer)
        sd_text_add(text, "%24sdirtied there, and written at %s\n", "", shown_event->writer);
    if (*shown_event->note)
        sd_text_add(text, "%24s%s\n", "", sd_abridge(shown_event->note, SENTENCE_WIDTH, arena));
}

static void add_rows(struct sd_text *text, const struct sd_finding *finding, bool colour,
                     struct sd_arena *arena)
{
    struct sd_rows rows = {0};
    sd_rows_build(finding, arena, &rows);
    for (size_t i = 0; i < rows.count; i++) {
        const struct sd_row *row = &rows.items[i];
        bool is_all_folded = row->kind == SD_SEGMENT_ROW && i + 1 < rows.count &&
                             row[1].kind == SD_FOLD_ROW && row->segment->count == 0;
        if (is_all_folded) {
            sd_text_add(text, "  %9s  %s: folded%s%s\n", row[1].numbers, row->segment->title,
                        *row[1].fate ? ", " : "", row[1].fate);
            i++;
        } else if (row->kind == SD_SEGMENT_ROW) {
            sd_text_add(text, "%13s", "");
            add_styled(text, bold, colour, row->segment->title);
            sd_text_add(text, "%s%s\n", *row->segment->status ? ": " : "", row->segment->status);
        } else if (row->kind == SD_EVENT_ROW) {
            add_event(text, finding->settings, row, colour, arena);
        } else if (row->kind == SD_FOLD_ROW) {
            sd_text_add(text, "  %9s  folded     %s%s%s\n", row->numbers, row->text,
                        *row->fate ? "; " : "", row->fate);
        } else if (row->kind == SD_OUTPUT_ROW) {
            sd_text_add(text, "%13sprinted    %s\n", "", row->text);
        } else {
            add_styled(text, bold, colour, "  ------ CRASH ------");
            sd_text_add(text, " %s\n", row->text);
        }
    }
    free(rows.items);
}

static void add_lanes(struct sd_text *text, const struct sd_finding *finding, bool colour,
                      struct sd_arena *arena)
{
    SD_EACH(row, finding->lane_rows) {
        sd_text_add(text, "  %2zu %c %-10s %s", (size_t)(row - finding->lane_rows.items) + 1,
                    row->is_culprit ? '!' : ' ', finding->lanes.items[row->lane],
                    row->is_call ? "" : "  ");
        add_styled(text, row->is_culprit ? red : bold, colour && (row->is_culprit || row->is_call),
                   sd_abridge(row->text, SENTENCE_WIDTH, arena));
        if (*row->source.name)
            sd_text_add(text, "  %s  %s", row->source.name,
                        sd_abridge(row->source.code, PATH_WIDTH, arena));
        if (row->after)
            sd_text_add(text, "  (after %" PRIu64 ")", row->after);
        sd_text_add(text, "\n");
        if (*row->stack)
            sd_text_add(text, "%22sstack: %s\n%22sholds: %s\n", "", row->stack, "",
                        *row->locks ? row->locks : "no lock");
    }
    sd_text_add(text, "%s", finding->lane_rows.count && finding->segments.count ? "\n" : "");
}

static void add_tree(struct sd_text *text, const struct sd_shown_tree *tree, struct sd_arena *arena)
{
    size_t shown = 0;
    sd_text_add(text, "{");
    for (size_t i = 1; i < tree->count; i++) {
        const struct sd_shown_entry *entry = &tree->items[i];
        if (i > SHOWN_ENTRIES && !entry->differs)
            continue;
        sd_text_add(text, "%s%s", shown++ ? ", " : "", sd_abridge(entry->path, PATH_WIDTH, arena));
        if (!*entry->detail)
            sd_text_add(text, "/");
        else if (strcmp(entry->detail, "0 bytes") != 0)
            sd_text_add(text, " (%s)", entry->detail);
    }
    sd_text_add(text, "%s}", shown + 1 < tree->count ? ", …" : "");
}

static void add_trees(struct sd_text *text, const struct sd_finding *finding,
                      struct sd_arena *arena)
{
    if (finding->recovered.count == 0)
        return;
    const char *word = sd_trees_word(finding);
    sd_text_add(text, "\n  %s:%*s", word, 10 - (int)strlen(word), "");
    SD_EACH(tree, finding->allowed) {
        if (tree > finding->allowed.items)
            sd_text_add(text, "%s", strcmp(word, "history") == 0 ? " to " : " or ");
        add_tree(text, tree, arena);
    }
    sd_text_add(text, "\n  %s:%*s", finding->recovered.title,
                10 - (int)strlen(finding->recovered.title), "");
    add_tree(text, &finding->recovered, arena);
    sd_text_add(text, "\n");
}

/* A workload is shown whole, so that it can be pasted into a file. */
static size_t shown_calls(const struct sd_finding *finding)
{
    return finding->settings->profile->has_workload_files ? SIZE_MAX : SHOWN_CALLS;
}

static void add_headline(struct sd_text *text, const struct sd_finding *finding, bool colour,
                         struct sd_arena *arena)
{
    add_styled(text, finding->accepted ? yellow : red, colour,
               sd_arena_format(arena, "%s[%s]", finding->accepted ? "accepted" : "violation",
                               sd_kind_names[finding->kind]));
    add_styled(text, bold, colour,
               sd_arena_format(arena, ": %s", sd_abridge(finding->summary, SENTENCE_WIDTH, arena)));
    sd_text_add(text, "\n  %s   (%s, %s)\n", sd_subject_line(finding, shown_calls(finding), arena),
                sd_settings_line(finding->settings, arena), finding->settings->model);
}

static void add_files(struct sd_text *text, const struct sd_finding *finding,
                      struct sd_arena *arena)
{
    if (finding->picture)
        sd_text_add(text, "  picture: %s\n", sd_printable(arena, finding->picture));
    const char *holdings = sd_holdings_text(finding, arena);
    if (holdings)
        sd_text_add(text, "  the trace holds: %s\n", holdings);
    if (finding->trace)
        sd_text_add(text, "  replay: %s\n", sd_replay_command(finding, arena));
}

/* The headline has the first. */
static void add_symptoms(struct sd_text *text, const struct sd_finding *finding, size_t limit,
                         struct sd_arena *arena)
{
    size_t count = finding->symptoms.count;
    if (count < 2)
        return;
    size_t shown = SD_MIN(count - 1, limit);
    sd_text_add(text, "  its cause has %zu more symptom%s:\n", count - 1, sd_plural(count - 1));
    for (size_t i = 1; i <= shown; i++)
        sd_text_add(text, "    %s\n",
                    sd_abridge(sd_symptom_line(finding, &finding->symptoms.items[i], arena),
                               SENTENCE_WIDTH, arena));
    if (shown < count - 1)
        sd_text_add(text, "    and %zu more in --json and on the page\n", count - 1 - shown);
}

const char *sd_symptom_line(const struct sd_finding *finding,
                            const struct sd_shown_symptom *symptom, struct sd_arena *arena)
{
    return sd_arena_format(arena, "[%s] %s%s", sd_kind_names[symptom->kind], symptom->summary,
                           symptom->accepted && !finding->accepted ? " (accepted)" : "");
}

static void add_finding(struct sd_text *text, const struct sd_finding *finding, size_t symptoms,
                        bool colour)
{
    struct sd_arena arena = {0};
    add_headline(text, finding, colour, &arena);
    sd_text_add(text, "\n");
    add_lanes(text, finding, colour, &arena);
    add_rows(text, finding, colour, &arena);
    add_trees(text, finding, &arena);
    sd_text_add(text, "\n");
    SD_EACH(frame, finding->stack) {
        sd_text_add(text, "  %s %s  %s", frame == finding->stack.items ? "  at" : "from",
                    frame->name, frame->code);
        add_function(text, frame);
    }
    if (finding->note)
        sd_text_add(text, "  note: %s\n", finding->note);
    if (finding->suggestion)
        sd_text_add(text, "  help: %s\n", finding->suggestion);
    if (finding->count > 1 && finding->settings->profile->has_workload_files)
        sd_text_add(text, "  seen in %" PRIu64 " workloads, in %s\n", finding->count,
                    sd_words_join(&finding->calls, ", ", &arena));
    add_symptoms(text, finding, symptoms, &arena);
    add_files(text, finding, &arena);
    sd_arena_free(&arena);
}

void sd_finding_text(struct sd_text *text, const struct sd_finding *finding, bool colour)
{
    add_finding(text, finding, SIZE_MAX, colour);
}

static void add_brief_finding(struct sd_text *text, const struct sd_finding *finding, bool colour,
                              struct sd_arena *arena)
{
    add_headline(text, finding, colour, arena);
    const struct sd_lines lines = sd_blamed_lines(finding, arena);
    SD_EACH(source, lines)
        sd_text_add(text, "%s%s%s", source == lines.items ? "  at: " : ", ", source->name,
                    source == &SD_LAST(lines) ? "\n" : "");
    add_symptoms(text, finding, SHOWN_SYMPTOMS, arena);
    add_files(text, finding, arena);
}

static void add_warnings(struct sd_text *text, const struct sd_report *report)
{
    size_t shown = 0;
    SD_EACH(warning, report->warnings) {
        if (shown++ < SHOWN_WARNINGS)
            sd_text_add(text, "  warning:  %s%s%s%s\n", warning->source.name,
                        *warning->source.name ? ": " : "", warning->summary,
                        warning->always ? "" : ", at times");
    }
    if (shown > SHOWN_WARNINGS)
        sd_text_add(text, "  warning:  %zu more are in --json and on the page\n",
                    shown - SHOWN_WARNINGS);
}

/* Those of a finding that are not the run's, as a variant or a fuzzer chooses them. */
static void add_own_options(struct sd_text *text, const struct sd_words *own,
                            const struct sd_words *run, struct sd_arena *arena)
{
    size_t shown = 0;
    for (size_t i = 0; i < SD_MIN(own->count, run->count); i++) {
        if (strcmp(own->items[i], run->items[i]) == 0)
            continue;
        sd_text_add(text, "%s --option ", shown++ ? "" : "  found with:");
        sd_text_shell_word(text, sd_printable(arena, own->items[i]));
    }
    sd_text_add(text, "%s", shown ? "\n" : "");
}

void sd_report_text(struct sd_text *text, const struct sd_report *report, bool colour)
{
    static const char *const styles[SD_VERDICT_COUNT] = {green, yellow, red, yellow};
    struct sd_arena arena = {0};
    enum sd_verdict verdict = sd_decide(report).verdict;
    add_styled(text, styles[verdict], colour, sd_verdict_names[verdict]);
    sd_text_add(text, ": %s\n", sd_verdict_sentence(report, &arena));
    size_t full = 0;
    for (int accepted = 0; accepted < 2; accepted++) {
        SD_EACH(finding, report->findings) {
            if (finding->accepted != accepted)
                continue;
            sd_text_add(text, "\n");
            if (!accepted && full++ < FULL_FINDINGS)
                add_finding(text, finding, SHOWN_SYMPTOMS, colour);
            else
                add_brief_finding(text, finding, colour, &arena);
            add_own_options(text, &finding->settings->options, &report->settings->options, &arena);
        }
    }
    sd_text_add(text, "%s", report->findings.count ? "\n" : "");
    struct sd_words facts = {0};
    sd_report_facts(report, &arena, &facts);
    for (size_t i = 0; i < facts.count; i += 2)
        sd_text_add(text, "  %s:%*s%s\n", facts.items[i], 9 - (int)strlen(facts.items[i]), "",
                    facts.items[i + 1]);
    add_warnings(text, report);
    if (report->page)
        sd_text_add(text, "  page:     %s\n", sd_printable(&arena, report->page));
    free(facts.items);
    sd_arena_free(&arena);
}

void sd_mutant_text(struct sd_text *text, const struct sd_mutant *mutant)
{
    struct sd_arena arena = {0};
    const struct sd_finding *finding = mutant->finding;
    sd_text_add(text, "%-10s  %s at %s  %s\n", sd_mutant_status(mutant), mutant->dropped,
                mutant->source.name, mutant->source.code);
    if (finding)
        sd_text_add(text, "%12s%s\n%12sworkload: %s\n", "", finding->summary, "",
                    sd_workload_line(finding, shown_calls(finding), &arena));
    if (finding && finding->trace)
        sd_text_add(text, "%12sreplay: %s\n", "", sd_replay_command(finding, &arena));
    sd_arena_free(&arena);
}
