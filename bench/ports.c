/* bench/ports.c: the long runs of every port with no switch, their coverage, and their mutants. */
#include "bench/bench.h"

#include "base/file.h"

#include <string.h>

static const char *const runs[] = {"--seq 2",
                                   "--bounds ace-metadata --seq 3",
                                   "--bounds wide --seq 2",
                                   "--bounds wide-data --seq 3",
                                   "--bounds full-device",
                                   "--crashes 2"};

/* Adds the last run's lines, as FILE:LINE. */
static void merge_coverage(struct sd_words *all, struct sd_words *reached)
{
    char *text;
    struct sd_error err;
    const char *file = "";
    must(sd_read_text("sundew-out/coverage.info", &bench_arena, &text, &err), &err);
    for (const char *line; (line = sd_next_line(&text));) {
        file = sd_starts_with(line, "SF:") ? line : file;
        if (!sd_starts_with(line, "DA:"))
            continue;
        SD_PUSH(*all, formatted("%s:%.*s", file, (int)strcspn(line, ","), line));
        if (!sd_ends_with(line, ",0"))
            SD_PUSH(*reached, SD_LAST(*all));
    }
    sd_words_sort(all);
    sd_words_sort(reached);
}

static bool check_port(const char *port)
{
    struct sd_words all = {0};
    struct sd_words reached = {0};
    bool passed = true;
    for (size_t i = 0; i < SD_COUNT(runs); i++) {
        struct measured measured = run_sundew(formatted("check %s %s --json", port, runs[i]));
        printf("%-11s %-30s %-8s %6lld workloads %9lld points %6lld bounded %7.1f CPU-seconds\n",
               port, runs[i], json_text(measured.json, "verdict"),
               json_count(measured.json, "workloads"), json_count(measured.json, "crash_points"),
               json_count(measured.json, "bounded_points"), measured.cpu_seconds);
        const json_t *limits = json_object_get(measured.json, "limits");
        for (size_t j = 0; j < json_array_size(limits); j++)
            printf("            %s\n", json_string_value(json_array_get(limits, j)));
        bool may_be_bounded = strcmp(port, "nova-fortis") == 0;
        passed = passed && measured.exit_code == 0 &&
                 json_count(measured.json, "workloads_skipped") == 0 &&
                 (may_be_bounded || json_array_size(limits) == 0);
        if (measured.exit_code == 0)
            merge_coverage(&all, &reached);
    }
    printf("%-11s reaches %zu of %zu lines\n", port, reached.count, all.count);
    passed = report_target(formatted("%s passes, and reaches 90%% of its lines", port),
                           passed && 10 * reached.count >= 9 * all.count);
    free(all.items);
    free(reached.items);
    return passed;
}

bool bench_ports(void)
{
    bool met = true;
    for (size_t i = 0; i < SD_COUNT(port_names); i++)
        met = check_port(port_names[i]) && met;
    return met;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *sorted_text(struct sd_words *lines)
{
    struct sd_text text = {0};
    if (lines->count > 0)
        qsort(lines->items, lines->count, sizeof *lines->items, compare_lines);
    SD_EACH(line, *lines)
        sd_text_add(&text, "%s\n", *line);
    free(lines->items);
    return sd_text_finish(&text, &bench_arena);
}

static bool check_survivors(const char *port)
{
    const char *path = formatted("%s/%s.survivors", family_folder(port), port);
    struct measured measured =
        run_sundew(formatted("mutate %s %s --json", port, header_of(path, "flags")));
    const json_t *mutants = json_object_get(measured.json, "mutants");
    struct sd_words found = {0};
    for (size_t i = 0; i < json_array_size(mutants); i++) {
        const json_t *mutant = json_array_get(mutants, i);
        const char *source = json_text(mutant, "source");
        if (strcmp(json_text(mutant, "status"), "needed") != 0)
            SD_PUSH(found, formatted("%.*s\t%s\t%s", (int)strcspn(source, ":"), source,
                                     json_text(mutant, "dropped"), json_text(mutant, "code")));
    }
    printf("%-11s %zu of %zu mutants survive, in %.0f CPU-seconds\n", port, found.count,
           json_array_size(mutants), measured.cpu_seconds);

    char *text;
    struct sd_error err;
    struct sd_words listed = {0};
    must(sd_read_text(path, &bench_arena, &text, &err), &err);
    for (const char *line; (line = sd_next_line(&text));) {
        if (*line && *line != '#')
            SD_PUSH(listed, line);
    }
    const char *survivors = sorted_text(&found);
    bool same = strcmp(survivors, sorted_text(&listed)) == 0;
    printf("%s", same ? "" : survivors);
    return report_target(formatted("%s's survivors are the listed ones", port),
                         same && measured.exit_code == 0);
}

bool bench_mutants(void)
{
    bool met = true;
    for (size_t i = 0; i < SD_COUNT(port_names); i++)
        met = check_survivors(port_names[i]) && met;
    return met;
}
