#include "traces/page.h"

#include "base/file.h"
#include "models/formats/markup.h"
#include "oracle/verdict.h"
#include "traces/facts.h"
#include "traces/finding_text.h"
#include "traces/json.h"
#include "traces/page_data.h"
#include "traces/plot.h"
#include "traces/rows.h"

#include <string.h>

/* The files of traces/page/. */
extern const char sd_page_style[];
extern const char sd_page_elements[];
extern const char sd_page_timeline[];
extern const char sd_page_device[];
extern const char sd_page_inspector[];
extern const char sd_page_outcome[];
extern const char sd_page_finding_view[];
extern const char sd_page_main[];

struct page {
    struct sd_text *text;
    struct sd_page_sources sources;
    json_t *entries;
    struct sd_arena arena;
};

static const char *safe(struct page *page, const char *text)
{
    return sd_escaped(&page->arena, sd_printable(&page->arena, text));
}

static void begin(struct page *page, const char *name, const char *verdict, const char *sentence)
{
    const char *const scripts[] = {sd_page_elements,  sd_page_timeline, sd_page_device,
                                   sd_page_inspector, sd_page_outcome,  sd_page_finding_view,
                                   sd_page_main};
    page->entries = json_array();
    sd_text_add(
        page->text,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n" SD_PAGE_MARK
        "\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; "
        "require-trusted-types-for 'script'\">\n" /* PG2 */
        "<title>%s: %s</title>\n<style>\n%s</style>\n<script>\n",
        safe(page, name), verdict, sd_page_style);
    for (size_t i = 0; i < SD_COUNT(scripts); i++)
        sd_text_add(page->text, "%s", scripts[i]);
    sd_text_add(
        page->text,
        "</script>\n</head>\n<body>\n<header id=\"top\"><span class=\"brand\">Sundew</span>"
        "<h1><span class=\"verdict %s\">%s</span> <b>%s</b> <span>%s</span></h1></header>\n",
        verdict, verdict, safe(page, name), safe(page, sentence));
}

/* Releases the value. Without a <, nothing in it can end the element (PG1). */
static void add_data(struct page *page, const char *id, json_t *value)
{
    char *dump = json_dumps(value, JSON_COMPACT);
    json_decref(value);
    sd_text_add(page->text, "<script type=\"application/json\" id=\"%s\">", id);
    for (const char *rest = dump; *rest;) {
        size_t length = strcspn(rest, "<");
        sd_text_bytes(page->text, rest, length);
        rest += length;
        if (*rest) {
            sd_text_bytes(page->text, "\\u003c", strlen("\\u003c"));
            rest++;
        }
    }
    sd_text_add(page->text, "</script>\n");
    free(dump);
}

static void add_finding(struct page *page, const struct sd_finding *finding, const char *picture)
{
    json_array_append_new(page->entries, sd_page_entry(finding));
    size_t number = json_array_size(page->entries);
    add_data(page, sd_arena_format(&page->arena, "data-%zu", number),
             sd_page_finding(finding, picture ? strstr(picture, "<svg") : NULL, &page->sources));
    struct sd_text plain = {0};
    sd_finding_text(&plain, finding, false);
    sd_text_add(page->text, "<pre class=\"plain\" id=\"finding-%zu\">", number); /* PG4 */
    for (char *rest = plain.items; rest && *rest;)
        sd_text_add(page->text, "%s\n", safe(page, strsep(&rest, "\n")));
    sd_text_add(page->text, "</pre>\n");
    free(plain.items);
}

static void end(struct page *page)
{
    add_data(page, "entries", page->entries);
    add_data(page, "sources", sd_page_sources_finish(&page->sources));
    sd_text_add(page->text, "</body>\n</html>\n");
    sd_arena_free(&page->arena);
}

/* ---- The run ---- */

static void add_facts(struct page *page, const struct sd_report *report)
{
    struct sd_words facts = {0};
    sd_report_facts(report, &page->arena, &facts);
    sd_text_add(page->text, "<section class=\"card\"><h2>What was checked</h2>\n<dl>\n");
    for (size_t i = 0; i < facts.count; i += 2)
        sd_text_add(page->text, "<dt>%s</dt><dd>%s</dd>\n", safe(page, facts.items[i]),
                    safe(page, facts.items[i + 1]));
    sd_text_add(page->text, "</dl></section>\n");
    free(facts.items);
}

static void add_warnings(struct page *page, const struct sd_report *report)
{
    sd_text_add(page->text, "<section class=\"card\"><h2>Warnings</h2>\n<dl>\n");
    SD_EACH(warning, report->warnings)
        sd_text_add(page->text,
                    "<dt><code>%s</code></dt><dd>%s%s<code class=\"quote\">%s</code></dd>\n",
                    safe(page, warning->source.name), safe(page, warning->summary),
                    warning->always ? "" : ", at times", safe(page, warning->source.code));
    sd_text_add(page->text, "</dl></section>\n");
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
    sd_text_add(page->text,
                "<section class=\"card\"><h2>Line coverage</h2>\n<table class=\"coverage\">\n"
                "<tr><th>File</th><th>Reached</th><th>Never reached</th></tr>\n");
    SD_EACH(file, report->coverage) {
        sd_text_add(page->text,
                    "<tr><td title=\"%s\"><code>%s</code></td><td><span class=\"bar\">"
                    "<span style=\"width: %zu%%\"></span></span>%zu of %zu</td><td>",
                    safe(page, file->path), safe(page, basename(file->path)),
                    100 * file->reached / SD_MAX(file->count, (size_t)1), file->reached,
                    file->count);
        add_unreached(page, file);
        sd_text_add(page->text, "</td></tr>\n");
    }
    sd_text_add(page->text, "</table></section>\n");
}

static void add_run(struct page *page, const struct sd_report *report)
{
    sd_text_add(page->text, "<main id=\"run\">\n");
    add_facts(page, report);
    if (report->fuzzing) {
        sd_text_add(page->text, "<section class=\"card\"><h2>Coverage over time</h2>\n<figure>");
        sd_plot_write(page->text, report->fuzzing);
        sd_text_add(page->text, "</figure></section>\n");
    }
    if (report->warnings.count > 0)
        add_warnings(page, report);
    if (report->coverage.count > 0)
        add_coverage(page, report);
    sd_text_add(page->text, "</main>\n");
}

void sd_page_write(struct sd_text *text, const struct sd_report *report)
{
    struct page page = {.text = text};
    begin(&page, report->settings->port_name, sd_verdict_names[sd_decide(report).verdict],
          sd_verdict_sentence(report, &page.arena));
    add_run(&page, report);
    SD_EACH(finding, report->findings) {
        size_t used = page.arena.used;
        char *picture = NULL;
        struct sd_error ignored;
        if (finding->picture &&
            sd_read_text(finding->picture, &page.arena, &picture, &ignored) != SD_OK)
            picture = NULL;
        add_finding(&page, finding, picture);
        sd_arena_release(&page.arena, used);
    }
    end(&page);
}

void sd_page_write_trace(struct sd_text *text, const struct sd_finding *finding,
                         const char *picture)
{
    struct page page = {.text = text, .sources = {.distrusts_paths = true}};
    begin(&page, finding->settings->port_name, "trace", "one finding, as it was stored");
    add_finding(&page, finding, picture);
    end(&page);
}
