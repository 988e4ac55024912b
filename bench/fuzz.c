/* bench/fuzz.c: how soon the fuzzer finds each bug, and what its feedback is worth. */
#include "bench/bench.h"

#include <math.h>

enum {
    SEEDS = 5,
    PUBLISHED = 20,
    PATIENCE = 30, /* Seconds. */
    DEEP_PATIENCE = 120,
    COVERAGE_SECONDS = 10,
    SHRUNK_LIMIT = 10
};

static const char *const modes[] = {"full", "branch", "none"};

struct hunt {
    int found;
    size_t longest;       /* Of the shrunk workloads. */
    double median;        /* CPU-seconds, start-up, shrinking and the picture included. */
    double median_search; /* Up to the first failure. A miss counts as the time allowed. */
};

static int compare_seconds(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static struct hunt hunt(const char *target, const char *mode, int patience)
{
    struct hunt result = {0};
    double seconds[2][SEEDS];
    for (int seed = 0; seed < SEEDS; seed++) {
        struct measured measured = run_sundew(
            formatted("fuzz %s --feedback %s --seed %d --time %d --first --jobs 1 --json", target,
                      mode, seed + 1, patience));
        const json_t *finding = json_array_get(json_object_get(measured.json, "findings"), 0);
        result.found += finding != NULL;
        result.longest =
            SD_MAX(result.longest, json_array_size(json_object_get(finding, "workload")));
        seconds[0][seed] = measured.cpu_seconds;
        seconds[1][seed] = json_number_value(
            json_object_get(json_object_get(measured.json, "fuzzing"), "search_cpu_seconds"));
        json_decref(measured.json);
    }
    for (size_t i = 0; i < SD_COUNT(seconds); i++)
        qsort(seconds[i], SEEDS, sizeof **seconds, compare_seconds);
    result.median = seconds[0][SEEDS / 2];
    result.median_search = seconds[1][SEEDS / 2];
    return result;
}

static bool hunt_published(void)
{
    struct bugs bugs = {0};
    int met = 0;
    double sums[SD_COUNT(modes)] = {0};
    double logarithms[SD_COUNT(modes)] = {0};
    list_bugs(&bugs);
    printf(
        "bug port        found calls  whole | search: full, branch, none (median CPU-seconds)\n");
    SD_EACH(bug, bugs) {
        for (size_t mode = 0; bug->flytrap && mode < SD_COUNT(modes); mode++) {
            struct hunt result = hunt(formatted("%s --bug flytrap-%d", bug->port, bug->flytrap),
                                      modes[mode], PATIENCE);
            if (mode == 0)
                printf("%2d  %-11s %d/%d   %3zu %8.2f |", bug->flytrap, bug->port, result.found,
                       SEEDS, result.longest, result.median);
            printf(" %6.3f%s", result.median_search, mode + 1 == SD_COUNT(modes) ? "\n" : "");
            met += mode == 0 && result.found == SEEDS && result.longest <= SHRUNK_LIMIT &&
                   result.median < PATIENCE;
            sums[mode] += result.median_search;
            logarithms[mode] += log(result.median_search);
        }
    }
    free(bugs.items);
    for (size_t mode = 0; mode < SD_COUNT(modes); mode++)
        printf("%-6s sum %.2f, geometric mean %.3f\n", modes[mode], sums[mode],
               exp(logarithms[mode] / PUBLISHED));
    bool all = report_target(
        "each published bug on five seeds of five, in at most ten calls and 30 CPU-seconds",
        met == PUBLISHED);
    return report_target("full feedback finds the twenty soonest",
                         sums[0] < sums[1] && sums[0] < sums[2]) &&
           all;
}

static bool hunt_deep(void)
{
    static const char *const targets[] = {
        "winefs --bug empty-journal-keeps-generation",
        "nova --bug gc-chain-not-fenced --option log-page-size=4096"};
    bool met = true;
    for (size_t i = 0; i < SD_COUNT(targets); i++) {
        struct hunt result = hunt(targets[i], modes[0], DEEP_PATIENCE);
        printf("%s: %d/%d, median %.2f CPU-seconds, up to %zu calls\n", targets[i], result.found,
               SEEDS, result.median, result.longest);
        met = met && result.found == SEEDS;
    }
    return report_target("a bug of two crashes, and one of the collector at the real page size",
                         met);
}

bool bench_paths(void)
{
    bool wins = true;
    for (size_t port = 0; port < SD_COUNT(port_names); port++) {
        long long paths[SD_COUNT(modes)];
        for (size_t mode = 0; mode < SD_COUNT(modes); mode++) {
            struct measured measured =
                run_sundew(formatted("fuzz %s --feedback %s --time %d --jobs 1 --json",
                                     port_names[port], modes[mode], COVERAGE_SECONDS));
            paths[mode] = json_count(json_object_get(measured.json, "fuzzing"), "pm_paths");
            printf("%-11s %-6s %6lld PM paths, %6lld runs, %.1f CPU-seconds\n", port_names[port],
                   modes[mode], paths[mode], json_count(measured.json, "workloads"),
                   measured.cpu_seconds);
        }
        wins = wins && paths[0] > paths[1] && paths[0] > paths[2];
    }
    return report_target("full feedback covers the most PM paths on every port", wins);
}

bool bench_fuzz(void)
{
    bool met = hunt_published();
    return hunt_deep() && met;
}
