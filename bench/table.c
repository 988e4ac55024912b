/* bench/table.c: rewrites the table in docs/bugs.md, and the gallery, from real runs. */
#include "bench/bench.h"

#include "base/file.h"
#include "base/unicode.h"

#include <string.h>

enum {
    SHOWN_CALLS = 8,
    CALL_WIDTH = 48,
    SUMMARY_WIDTH = 150
};

static const char marker[] = "<!-- `make bug-table` writes everything below. -->\n";

static const char *cell(const char *words, size_t width)
{
    struct sd_text text = {0};
    bool cut = strlen(words) > width;
    if (cut)
        words = formatted("%.*s…", (int)sd_whole_characters(words, width), words);
    /* Markdown takes these literally after a backslash. */
    for (const char *byte = words; *byte; byte++)
        sd_text_add(&text, "%s%c", strchr("|\\*_`<&", *byte) ? "\\" : "", *byte);
    return sd_text_finish(&text, &bench_arena);
}

static const char *workload_cell(const struct bug *bug, const json_t *finding)
{
    const json_t *calls = json_object_get(finding, "workload");
    struct sd_text text = {0};
    size_t count = json_array_size(calls);
    for (size_t i = 0; i < count && count <= SHOWN_CALLS; i++)
        sd_text_add(&text, "%s%s", i ? "; " : "",
                    cell(json_string_value(json_array_get(calls, i)), CALL_WIDTH));
    if (count == 0 || count > SHOWN_CALLS)
        sd_text_add(&text, count ? "%zu lines, in `%s`" : "none", count,
                    bug->workload_file + strlen(SOURCE_ROOT "/"));
    if (*bug->flags)
        sd_text_add(&text, " (`%s`)", bug->flags);
    return sd_text_finish(&text, &bench_arena);
}

static bool add_bug(const struct bug *bug, struct sd_text *table, struct sd_text *gallery)
{
    const char *command =
        formatted("check %s --bug %s --workload %s %s %s --first --json", bug->port, bug->name,
                  sd_quoted(&bench_arena, bug->workload_file), bug->flags,
                  header_of(bug->workload_file, "quick"));
    bool is_memory = strcmp(bug->port, "ext4") != 0;
    bool by_subsets =
        !is_memory || run_sundew(formatted("%s --strategy flytrap", command)).exit_code == 1 ||
        (bug->flytrap && run_sundew(formatted("check %s --bug %s %s --first --strategy flytrap",
                                              bug->port, bug->name, bug->bounds))
                                 .exit_code == 1);
    const json_t *finding =
        json_array_get(json_object_get(run_sundew(command).json, "findings"), 0);
    if (!finding)
        return report_target(formatted("%s fails", bug->name), false);
    const char *kind = json_text(finding, "kind");
    bool needs_no_crash = strcmp(kind, "race") == 0 || strcmp(kind, "deadlock") == 0;
    const char *number =
        bug->flytrap ? formatted("[%d](gallery.md#bug-%d)", bug->flytrap, bug->flytrap) : "";
    sd_text_add(table, "| %s | %s | `%s` | %s | %s: %s | %s | %s | %s |\n", number, bug->port,
                bug->name, cell(bug->summary, SIZE_MAX), kind,
                cell(json_text(finding, "summary"), SUMMARY_WIDTH), cell(bug->published, SIZE_MAX),
                workload_cell(bug, finding),
                !is_memory || needs_no_crash ? ""
                : by_subsets                 ? "yes"
                                             : "**no**");
    if (!bug->flytrap)
        return true;
    const char *picture = formatted("pictures/flytrap-%d.svg", bug->flytrap);
    run_sundew(formatted("draw %s %s", json_text(finding, "trace"),
                         sd_quoted(&bench_arena, formatted(SOURCE_ROOT "/docs/%s", picture))));
    sd_text_add(gallery,
                "\n## Bug %d\n\n`sundew check %s --bug flytrap-%d %s --first`\n\n![%s](%s)\n",
                bug->flytrap, bug->port, bug->flytrap, bug->bounds, bug->name, picture);
    return true;
}

static void replace_generated(const char *path, struct sd_text *generated)
{
    char *text;
    struct sd_error err;
    must(sd_read_text(path, &bench_arena, &text, &err), &err);
    const char *end = strstr(text, marker);
    if (!end)
        must(sd_fail(&err, SD_EINPUT, "%s lacks the line %s", path, marker), &err);
    text = formatted("%.*s%s%s", (int)(end - text), text, marker,
                     sd_text_finish(generated, &bench_arena));
    must(sd_write_file(path, text, strlen(text), &err), &err);
}

bool write_bug_table(void)
{
    struct bugs bugs = {0};
    struct sd_text table = {0};
    struct sd_text gallery = {0};
    bool whole = true;
    list_bugs(&bugs);
    sd_text_add(
        &table,
        "\n| Bug | Port | Switch | Cause | Consequence | As published | Shortest workload | `flytrap` finds it |\n|---|---|---|---|---|---|---|---|\n");
    SD_EACH(bug, bugs)
        whole = add_bug(bug, &table, &gallery) && whole;
    free(bugs.items);
    replace_generated(SOURCE_ROOT "/docs/bugs.md", &table);
    replace_generated(SOURCE_ROOT "/docs/gallery.md", &gallery);
    return whole;
}
