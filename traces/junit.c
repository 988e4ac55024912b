#include "traces/junit.h"

#include "models/formats/markup.h"
#include "oracle/verdict.h"
#include "traces/facts.h"
#include "traces/finding_text.h"

#include <inttypes.h>
#include <string.h>

static xmlNode *add_case(xmlNode *suite, const struct sd_report *report, const char *name,
                         struct sd_arena *arena)
{
    xmlNode *node = sd_element(suite, "testcase", NULL);
    sd_attribute(node, "classname",
                 sd_arena_format(arena, "sundew.%s", report->settings->port_name));
    sd_attribute(node, "name", name);
    return node;
}

static void add_run(xmlNode *suite, const struct sd_report *report, bool fell_short,
                    const char *seconds, struct sd_arena *arena)
{
    struct sd_words facts = {0};
    struct sd_text text = {0};
    const char *verdict =
        sd_arena_format(arena, "%s: %s", sd_verdict_names[sd_decide(report).verdict],
                        sd_verdict_sentence(report, arena));
    sd_text_add(&text, "%s\n", verdict);
    sd_report_facts(report, arena, &facts);
    for (size_t i = 0; i < facts.count; i += 2)
        sd_text_add(&text, "%s: %s\n", facts.items[i], facts.items[i + 1]);
    free(facts.items);
    xmlNode *node = add_case(suite, report, report->bounds, arena);
    sd_attribute(node, "time", seconds);
    if (fell_short)
        sd_attribute(sd_element(node, "error", NULL), "message", verdict);
    sd_element(node, "system-out", sd_text_finish(&text, arena));
}

static void add_skipped(xmlNode *suite, const struct sd_report *report, struct sd_arena *arena)
{
    xmlNode *node = add_case(suite, report, "skipped workloads", arena);
    sd_attribute(sd_element(node, "skipped", NULL), "message",
                 sd_arena_format(arena, "%" PRIu64 " of %" PRIu64 " workload%s%s%s",
                                 report->workloads_skipped, report->workloads_planned,
                                 sd_plural(report->workloads_planned),
                                 report->lacking.count ? ", for lack of: " : "",
                                 sd_words_join(&report->lacking, ", ", arena)));
}

static const char *describe_finding(const struct sd_finding *finding, struct sd_arena *arena)
{
    bool has_source = finding->sources.count > 0;
    return sd_arena_format(arena, "%s in %s%s%s", sd_kind_names[finding->kind], finding->call,
                           has_source ? " at " : "",
                           has_source ? finding->sources.items->name : "");
}

/* Some readers keep only the first of the cases that share a name. */
static const char *name_finding(const struct sd_report *report, const struct sd_finding *finding,
                                struct sd_arena *arena)
{
    const char *name = describe_finding(finding, arena);
    size_t used = arena->used;
    size_t namesakes = 0;
    for (const struct sd_finding *earlier = report->findings.items; earlier < finding; earlier++)
        namesakes += strcmp(describe_finding(earlier, arena), name) == 0;
    sd_arena_release(arena, used);
    return namesakes ? sd_arena_format(arena, "%s (%zu)", name, namesakes + 1) : name;
}

static void add_finding(xmlNode *suite, const struct sd_report *report,
                        const struct sd_finding *finding, struct sd_arena *arena)
{
    const struct sd_location *source = finding->sources.count ? finding->sources.items : NULL;
    xmlNode *node = add_case(suite, report, name_finding(report, finding, arena), arena);
    if (source) {
        sd_attribute(node, "file", source->path);
        sd_number_attribute(node, "line", source->line);
    }
    struct sd_text text = {0};
    sd_finding_text(&text, finding, false);
    xmlNode *result =
        sd_element(node, finding->accepted ? "skipped" : "failure", sd_text_finish(&text, arena));
    sd_attribute(result, "message", finding->summary);
    sd_attribute(result, "type", finding->accepted ? NULL : sd_kind_names[finding->kind]);
}

void sd_junit_write(struct sd_text *text, const struct sd_report *report)
{
    struct sd_arena arena = {0};
    size_t accepted = sd_report_accepted(report);
    bool fell_short = sd_decide(report).exit_code == SD_EXIT_INCOMPLETE;
    bool has_skipped = report->workloads_skipped > 0;
    const char *seconds = sd_arena_format(&arena, "%.3f", report->cpu_seconds);
    xmlNode *root = sd_element(NULL, "testsuites", NULL);
    xmlNode *suite = sd_element(root, "testsuite", NULL);
    sd_attribute(suite, "name", sd_arena_format(&arena, "sundew %s", report->settings->port_name));
    sd_number_attribute(suite, "tests", report->findings.count + 1 + has_skipped);
    sd_number_attribute(suite, "failures", report->findings.count - accepted);
    sd_number_attribute(suite, "errors", fell_short);
    sd_number_attribute(suite, "skipped", accepted + has_skipped);
    sd_attribute(suite, "time", seconds);
    add_run(suite, report, fell_short, seconds, &arena);
    if (has_skipped)
        add_skipped(suite, report, &arena);
    SD_EACH(finding, report->findings)
        add_finding(suite, report, finding, &arena);
    sd_document_finish(root, text);
    sd_arena_free(&arena);
}
