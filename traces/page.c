#include "traces/page.h"

#include "base/file.h"
#include "models/formats/markup.h"
#include "oracle/verdict.h"
#include "traces/facts.h"
#include "traces/finding_text.h"
#include "traces/plot.h"
#include "traces/rows.h"

#include <inttypes.h>
#include <string.h>

extern const char sd_page_style[];

enum {
    CONTEXT_LINES = 4
};

struct page {
    struct sd_text *text;
    struct sd_arena arena;
};

static const char *safe(struct page *page, const char *text)
{
    return sd_escaped(&page->arena, sd_printable(&page->arena, text));
}

static void add_fact(struct page *page, const char *heading, const char *text, bool code)
{
    if (text && *text)
        sd_text_add(page->text, "<tr><th>%s</th><td>%s%s%s</td></tr>\n", safe(page, heading),
                    code ? "<code>" : "", safe(page, text), code ? "</code>" : "");
}

static void add_picture(struct page *page, const char *path)
{
    char *picture;
    struct sd_error ignored;
    if (!path || sd_read_text(path, &page->arena, &picture, &ignored) != SD_OK)
        return;
    const char *start = strstr(picture, "<svg");
    if (start)
        sd_text_add(page->text, "<figure>%s</figure>\n", start);
}

static void add_source(struct page *page, const struct sd_location *source)
{
    char *rest = NULL;
    struct sd_error ignored;
    sd_text_add(page->text, "<h3>%s</h3>\n<pre>", safe(page, source->name));
    if (sd_read_text(source->path, &page->arena, &rest, &ignored) != SD_OK) {
        sd_text_add(page->text, "%s</pre>\n",
                    *source->code ? safe(page, source->code) : "(the source file cannot be read)");
        return;
    }
    char *line;
    for (uint64_t number = 1;
         number <= source->line + CONTEXT_LINES && (line = sd_next_line(&rest)); number++) {
        if (number + CONTEXT_LINES < source->line)
            continue;
        sd_text_add(page->text, "%s%5" PRIu64 "  ", number == source->line ? "<mark>" : "", number);
        while (line) {
            const char *part = strsep(&line, "\t");
            sd_text_add(page->text, "%s%s", safe(page, part), line ? "\t" : "");
        }
        sd_text_add(page->text, "%s\n", number == source->line ? "</mark>" : "");
    }
    sd_text_add(page->text, "</pre>\n");
}

static void add_tree(struct page *page, const char *lead, const struct sd_shown_tree *tree)
{
    sd_text_add(page->text, "<div><h3>%s%s</h3>\n<pre>", lead, safe(page, tree->title));
    SD_EACH(entry, *tree)
        sd_text_add(page->text, "%s%s  %s%s\n", entry->differs ? "<mark>" : "",
                    safe(page, entry->path), safe(page, entry->detail),
                    entry->differs ? "</mark>" : "");
    sd_text_add(page->text, "</pre>%s%s</div>\n", *tree->difference ? "Instead, " : "",
                safe(page, tree->difference));
}

static void add_symptoms(struct page *page, const struct sd_finding *finding)
{
    sd_text_add(page->text, "<h3>Symptoms</h3>\n<table>\n");
    SD_EACH(symptom, finding->symptoms) {
        const char *workload =
            symptom->example ? sd_workload_line(symptom->example, SIZE_MAX, &page->arena) : "";
        sd_text_add(page->text, "<tr><td>%s</td><td>%s</td><td><code>%s</code></td></tr>\n",
                    safe(page, sd_symptom_line(finding, symptom, &page->arena)),
                    safe(page, sd_words_join(&symptom->calls, ", ", &page->arena)),
                    safe(page, workload));
    }
    sd_text_add(page->text, "</table>\n");
}

static void add_finding(struct page *page, const struct sd_finding *finding, size_t number)
{
    sd_text_add(page->text,
                "<h2 id=\"finding-%zu\"><span class=\"badge %s\">%s%s</span> %s</h2>\n<table>\n",
                number, finding->accepted ? "" : "violated", finding->accepted ? "accepted " : "",
                sd_kind_names[finding->kind], safe(page, finding->summary));
    add_fact(page, "workload", sd_workload_line(finding, SIZE_MAX, &page->arena), true);
    add_fact(page, "seen in",
             sd_arena_format(&page->arena, "%" PRIu64 " workload%s", finding->count,
                             sd_plural(finding->count)),
             false);
    add_fact(page, "calls", sd_words_join(&finding->calls, ", ", &page->arena), false);
    add_fact(page, "note", finding->note, false);
    add_fact(page, "help", finding->suggestion, false);
    add_fact(page, "replay", sd_replay_command(finding, &page->arena), true);
    sd_text_add(page->text, "</table>\n");
    if (finding->symptoms.count > 1)
        add_symptoms(page, finding);
    add_picture(page, finding->picture);
    sd_text_add(page->text, "<div class=\"trees\">\n");
    SD_EACH(tree, finding->allowed)
        add_tree(page,
                 strcmp(sd_trees_word(finding), "history") == 0 ? "history: " : "expected: ", tree);
    if (finding->recovered.count > 0)
        add_tree(page, "", &finding->recovered);
    sd_text_add(page->text, "</div>\n");
    const struct sd_lines lines = sd_blamed_lines(finding, &page->arena);
    SD_EACH(source, lines)
        add_source(page, source);
}

static void add_warnings(struct page *page, const struct sd_report *report)
{
    sd_text_add(page->text, "<h2>Warnings</h2>\n<table>\n");
    SD_EACH(warning, report->warnings)
        sd_text_add(page->text, "<tr><th>%s</th><td>%s%s</td><td><code>%s</code></td></tr>\n",
                    safe(page, warning->source.name), safe(page, warning->summary),
                    warning->always ? "" : ", at times", safe(page, warning->source.code));
    sd_text_add(page->text, "</table>\n");
}

static void add_unreached(struct page *page, const struct sd_covered_file *file)
{
    const char *separator = "";
    for (size_t first = 0, end; first < file->count; first = end + 1) {
        for (end = first; end < file->count && !file->items[end].reached;)
            end++;
        if (end == first)
            continue;
        sd_text_add(page->text, "%s%u", separator, file->items[first].line);
        if (end > first + 1)
            sd_text_add(page->text, "–%u", file->items[end - 1].line);
        separator = ", ";
    }
}

static void add_coverage(struct page *page, const struct sd_report *report)
{
    sd_text_add(
        page->text,
        "<h2>Line coverage</h2>\n<table>\n<tr><th>file</th><th>reached</th><th>never reached</th></tr>\n");
    SD_EACH(file, report->coverage) {
        const char *slash = strrchr(file->path, '/');
        sd_text_add(page->text, "<tr><th title=\"%s\">%s</th><th>%zu of %zu</th><td>",
                    safe(page, file->path), safe(page, slash ? slash + 1 : file->path),
                    file->reached, file->count);
        add_unreached(page, file);
        sd_text_add(page->text, "</td></tr>\n");
    }
    sd_text_add(page->text, "</table>\n");
}

void sd_page_write(struct sd_text *text, const struct sd_report *report)
{
    struct page page = {.text = text};
    const char *verdict = sd_verdict_names[sd_decide(report).verdict];
    sd_text_add(
        text,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n" SD_PAGE_MARK "\n"
        "<meta name=\"viewport\" content=\"width=device-width\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        "<title>%s: %s</title>\n<style>\n%s</style>\n</head>\n<body>\n<h1><span class=\"badge %s\">%s</span> %s</h1>\n<table>\n",
        safe(&page, report->settings->port_name), verdict, sd_page_style, verdict, verdict,
        safe(&page, sd_verdict_sentence(report, &page.arena)));
    struct sd_words facts = {0};
    sd_report_facts(report, &page.arena, &facts);
    for (size_t i = 0; i < facts.count; i += 2)
        add_fact(&page, facts.items[i], facts.items[i + 1], false);
    free(facts.items);
    sd_text_add(text, "</table>\n<ol>\n");
    for (size_t i = 0; i < report->findings.count && report->findings.count > 1; i++)
        sd_text_add(text, "<li><a href=\"#finding-%zu\">%s</a></li>\n", i + 1,
                    safe(&page, report->findings.items[i].summary));
    sd_text_add(text, "</ol>\n");
    for (size_t i = 0; i < report->findings.count; i++)
        add_finding(&page, &report->findings.items[i], i + 1);
    if (report->fuzzing) {
        sd_text_add(text, "<h2>Coverage over time</h2>\n<figure>");
        sd_plot_write(text, report->fuzzing);
        sd_text_add(text, "</figure>\n");
    }
    if (report->warnings.count > 0)
        add_warnings(&page, report);
    if (report->coverage.count > 0)
        add_coverage(&page, report);
    sd_text_add(text, "</body>\n</html>\n");
    sd_arena_free(&page.arena);
}
