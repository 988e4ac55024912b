#include "traces/finding_text.h"

#include "traces/device_rules.h"
#include "traces/rows.h"
#include "traces/screen.h"
#include "traces/timeline_text.h"

#include <inttypes.h>
#include <string.h>

/* The widths of the vital lines add up to well under a screen. */
enum {
    SHOWN_SYMPTOMS = 8,
    SHOWN_FRAMES = 3, /* The rest are the first lines to go. */
    SHOWN_CALLS = 12,
    SHOWN_ENTRIES = 12,
    PATH_WIDTH = 48,
    SENTENCE_WIDTH = 2 * SD_SCREEN_COLUMNS,
    PARAGRAPH_WIDTH = 5 * SD_SCREEN_COLUMNS,
    WORKLOAD_WIDTH = 10 * SD_SCREEN_COLUMNS
};

struct writer {
    const struct sd_finding *finding;
    bool colour;
    bool is_whole;
    struct sd_screen screen;
    struct sd_arena arena;
};

static void add_ranked(struct writer *writer, enum sd_rank rank, size_t distance, const char *text)
{
    SD_PUSH(writer->screen,
            (struct sd_screen_line){.text = text, .rank = rank, .distance = distance});
}

static void add_vital(struct writer *writer, const char *text)
{
    add_ranked(writer, SD_VITAL_LINE, 0, text);
}

static const char *clip(struct writer *writer, const char *text, size_t width)
{
    return writer->is_whole ? text : sd_abridge(text, width, &writer->arena);
}

static void add_paragraph(struct writer *writer, enum sd_rank rank, const char *heading,
                          const char *text)
{
    if (text && *text)
        add_ranked(writer, rank, 0,
                   sd_arena_format(&writer->arena, "  %s: %s", heading,
                                   clip(writer, text, PARAGRAPH_WIDTH)));
}

/* A workload that fits is shown whole, so that it can be pasted into a file. */
static const char *describe_subject(struct writer *writer)
{
    const struct sd_finding *finding = writer->finding;
    size_t calls = finding->settings->profile->has_workload_files ? SIZE_MAX : SHOWN_CALLS;
    const char *line = sd_subject_line(finding, calls, &writer->arena);
    if (!writer->is_whole && strlen(line) > WORKLOAD_WIDTH)
        line = sd_subject_line(finding, SHOWN_CALLS, &writer->arena);
    return clip(writer, line, WORKLOAD_WIDTH);
}

static void add_summary(struct writer *writer)
{
    const struct sd_finding *finding = writer->finding;
    struct sd_arena *arena = &writer->arena;
    const char *kind =
        sd_arena_format(arena, "%s[%s]", finding->accepted ? "accepted" : "violation",
                        sd_kind_names[finding->kind]);
    const char *summary =
        sd_arena_format(arena, ": %s", sd_abridge(finding->summary, SENTENCE_WIDTH, arena));
    add_vital(writer, sd_arena_format(arena, "%s%s",
                                      sd_styled(kind, finding->accepted ? SD_YELLOW : SD_RED,
                                                writer->colour, arena),
                                      sd_styled(summary, SD_BOLD, writer->colour, arena)));
}

static void add_headline(struct writer *writer)
{
    const struct sd_settings *settings = writer->finding->settings;
    add_summary(writer);
    add_vital(writer, sd_arena_format(
                          &writer->arena, "  %s   (%s, %s)", describe_subject(writer),
                          clip(writer, sd_settings_line(settings, &writer->arena), SENTENCE_WIDTH),
                          settings->model));
}

static const char *describe_tree(const struct sd_shown_tree *tree, struct sd_arena *arena)
{
    struct sd_text text = {0};
    size_t shown = 0;
    sd_text_add(&text, "{");
    for (size_t i = 1; i < tree->count; i++) {
        const struct sd_shown_entry *entry = &tree->items[i];
        if (i > SHOWN_ENTRIES && !entry->differs)
            continue;
        sd_text_add(&text, "%s%s", shown++ ? ", " : "", sd_abridge(entry->path, PATH_WIDTH, arena));
        if (!*entry->detail)
            sd_text_add(&text, "/");
        else if (strcmp(entry->detail, "0 bytes") != 0)
            sd_text_add(&text, " (%s)", entry->detail);
    }
    sd_text_add(&text, "%s}", shown + 1 < tree->count ? ", …" : "");
    return sd_text_finish(&text, arena);
}

static void add_tree_line(struct writer *writer, const char *heading, const char *trees)
{
    add_ranked(writer, SD_TELLING_LINE, 0,
               sd_arena_format(&writer->arena, "  %s:%*s%s", heading,
                               SD_MAX(10 - (int)strlen(heading), 1), "",
                               clip(writer, trees, PARAGRAPH_WIDTH)));
}

static void add_trees(struct writer *writer)
{
    const struct sd_finding *finding = writer->finding;
    if (finding->recovered.count == 0)
        return;
    const char *word = sd_trees_word(finding);
    struct sd_text text = {0};
    SD_EACH(tree, finding->allowed) {
        if (tree > finding->allowed.items)
            sd_text_add(&text, "%s", strcmp(word, "history") == 0 ? " to " : " or ");
        sd_text_add(&text, "%s", describe_tree(tree, &writer->arena));
    }
    add_vital(writer, "");
    add_tree_line(writer, word, sd_text_finish(&text, &writer->arena));
    add_tree_line(writer, finding->recovered.title,
                  describe_tree(&finding->recovered, &writer->arena));
}

static void add_stack(struct writer *writer)
{
    for (size_t i = 0; i < writer->finding->stack.count; i++) {
        const struct sd_location *frame = &writer->finding->stack.items[i];
        enum sd_rank rank = i < SHOWN_FRAMES ? SD_DETAIL_LINE : SD_SPARE_LINE;
        add_ranked(writer, i == 0 ? SD_TELLING_LINE : rank, i,
                   sd_arena_format(&writer->arena, "  %s %s  %s%s", i ? "from" : "  at",
                                   frame->name, clip(writer, frame->code, SD_SCREEN_COLUMNS),
                                   sd_function_suffix(frame, &writer->arena)));
    }
}

const char *sd_symptom_line(const struct sd_finding *finding,
                            const struct sd_shown_symptom *symptom, struct sd_arena *arena)
{
    return sd_arena_format(arena, "[%s] %s%s", sd_kind_names[symptom->kind], symptom->summary,
                           symptom->accepted && !finding->accepted ? " (accepted)" : "");
}

/* The headline has the first. */
static void add_symptoms(struct writer *writer)
{
    const struct sd_finding *finding = writer->finding;
    struct sd_arena *arena = &writer->arena;
    if (finding->symptoms.count < 2)
        return;
    size_t more = finding->symptoms.count - 1;
    size_t shown = writer->is_whole ? more : SD_MIN(more, (size_t)SHOWN_SYMPTOMS);
    add_vital(writer,
              sd_arena_format(arena, "  its cause has %zu more symptom%s:", more, sd_plural(more)));
    for (size_t i = 1; i <= shown; i++)
        add_ranked(
            writer, i == 1 ? SD_DETAIL_LINE : SD_SPARE_LINE, i,
            sd_arena_format(arena, "    %s",
                            sd_abridge(sd_symptom_line(finding, &finding->symptoms.items[i], arena),
                                       SENTENCE_WIDTH, arena)));
    if (shown < more)
        add_ranked(
            writer, SD_SPARE_LINE, shown + 1,
            sd_arena_format(arena, "    and %zu more in --json and on the page", more - shown));
}

static void add_files(struct writer *writer)
{
    const struct sd_finding *finding = writer->finding;
    struct sd_arena *arena = &writer->arena;
    if (finding->picture)
        add_vital(writer,
                  sd_arena_format(arena, "  picture: %s", sd_printable(arena, finding->picture)));
    const char *holdings = sd_holdings_text(finding, arena);
    if (holdings) /* Whole, since it ends in whether they are private. */
        add_vital(writer, sd_arena_format(arena, "  the trace holds: %s", holdings));
    if (finding->trace)
        add_vital(writer,
                  sd_arena_format(arena, "  replay: %s", sd_replay_command(finding, arena)));
}

/* Those that are not the run's, as a variant or a fuzzer chooses them. */
static void add_own_options(struct writer *writer, const struct sd_words *run)
{
    const struct sd_words *own = &writer->finding->settings->options;
    struct sd_text text = {0};
    for (size_t i = 0; i < SD_MIN(own->count, run->count); i++) {
        if (strcmp(own->items[i], run->items[i]) == 0)
            continue;
        sd_text_add(&text, "%s--option ", text.count ? " " : "");
        sd_text_shell_word(&text, sd_printable(&writer->arena, own->items[i]));
    }
    add_paragraph(writer, SD_VITAL_LINE, "found with", sd_text_finish(&text, &writer->arena));
}

static void add_body(struct writer *writer)
{
    const struct sd_finding *finding = writer->finding;
    add_headline(writer);
    add_vital(writer, "");
    sd_timeline_lines(finding, writer->colour, &writer->arena, &writer->screen);
    add_trees(writer);
    add_vital(writer, "");
    add_stack(writer);
    add_paragraph(writer, SD_VITAL_LINE, "rule", sd_device_rule_text(finding, &writer->arena));
    add_paragraph(writer, SD_VITAL_LINE, "cause", sd_cause_kind_phrases[finding->cause_kind]);
    add_paragraph(writer, SD_VITAL_LINE, "note", finding->note);
    add_paragraph(writer, SD_VITAL_LINE, "help", finding->suggestion);
    if (finding->count > 1 && finding->settings->profile->has_workload_files)
        add_ranked(writer, SD_DETAIL_LINE, 0,
                   sd_arena_format(&writer->arena, "  seen in %" PRIu64 " workloads, in %s",
                                   finding->count,
                                   sd_words_join(&finding->calls, ", ", &writer->arena)));
    add_symptoms(writer);
    add_files(writer);
}

static void finish(struct writer *writer, struct sd_text *text)
{
    sd_screen_write(&writer->screen, text);
    free(writer->screen.items);
    sd_arena_free(&writer->arena);
}

void sd_finding_text(struct sd_text *text, const struct sd_finding *finding, bool colour)
{
    struct writer writer = {.finding = finding, .colour = colour, .is_whole = true};
    add_body(&writer);
    finish(&writer, text);
}

void sd_finding_screen(struct sd_text *text, const struct sd_finding *finding,
                       const struct sd_settings *run, bool colour)
{
    struct writer writer = {.finding = finding, .colour = colour};
    add_body(&writer);
    add_own_options(&writer, &run->options);
    size_t dropped = sd_screen_fit(&writer.screen, SD_SCREEN_ROWS - 1);
    const char *where =
        finding->picture ? "the page has all" : "`sundew draw TRACE.xml page.html` shows all";
    if (dropped > 0)
        add_vital(&writer, sd_arena_format(&writer.arena, "  (%zu line%s left out; %s)", dropped,
                                           sd_plural(dropped), where));
    finish(&writer, text);
}

static const char *list_blamed(struct writer *writer, size_t limit)
{
    const struct sd_lines lines = sd_blamed_lines(writer->finding, &writer->arena);
    struct sd_text text = {0};
    for (size_t i = 0; i < SD_MIN(lines.count, limit); i++)
        sd_text_add(&text, "%s%s", i ? ", " : "", lines.items[i].name);
    return sd_text_finish(&text, &writer->arena);
}

void sd_finding_brief(struct sd_text *text, const struct sd_finding *finding,
                      const struct sd_settings *run, bool colour)
{
    struct writer writer = {.finding = finding, .colour = colour};
    add_headline(&writer);
    add_paragraph(&writer, SD_VITAL_LINE, "at", list_blamed(&writer, SIZE_MAX));
    add_symptoms(&writer);
    add_files(&writer);
    add_own_options(&writer, &run->options);
    finish(&writer, text);
}

void sd_finding_mention(struct sd_text *text, const struct sd_finding *finding, bool colour)
{
    struct writer writer = {.finding = finding, .colour = colour};
    add_summary(&writer);
    add_paragraph(&writer, SD_VITAL_LINE, "at", list_blamed(&writer, 3));
    if (finding->trace)
        add_vital(&writer, sd_arena_format(&writer.arena, "  replay: %s",
                                           sd_replay_command(finding, &writer.arena)));
    finish(&writer, text);
}
