/* bench/programs.c: how the cost of `sundew app` grows, and how much of it is Sundew's own. */
#include "bench/bench.h"

enum {
    GROWTH = 10,
    ALLOWED_GROWTH = 12,
    NATIVE_RUNS = 200,
    MEGABYTES = 128
};

#define COMMITS SOURCE_ROOT "/tests/programs/faults/16-many-commits.c"
#define INTACT "test \"$(sqlite3 db 'pragma integrity_check')\" = ok"

/* Each is correct, so that all of its run is searched. The preparation has the size in $N. */
static const struct series {
    const char *noun;
    int size;
    const char *preparation;
    const char *arguments;
} all_series[] = {
    {"commits", 100, "(cd folder && ../commits setup) && echo \"COMMITS=$N ../commits run\" >run",
     "--check ./check -- sh ../run"},
    {"KiB", 512, "head -c \"$N\"K /dev/urandom >folder/f", "-- gzip --synchronous f"},
    {"files", 100, "for i in $(seq \"$N\"); do seq \"$i\" $((i + 100)) >folder/f$i; done",
     "-- gzip --synchronous -r ."},
};

static bool grows_linearly(const struct series *series, const char *file_system, bool *fits)
{
    double seconds[2];
    bool passes = true;
    for (int i = 0; i < 2; i++) {
        int size = series->size * (i ? GROWTH : 1);
        run_shell(formatted("rm -rf folder && mkdir folder && cp check folder && N=%d && %s", size,
                            series->preparation));
        struct measured run =
            run_sundew(formatted("app --dir folder --jobs 1 --json --memory %d --fs %s %s",
                                 MEGABYTES, file_system, series->arguments));
        long long megabytes = json_count(run.json, "worker_kilobytes") * 1024 / 1000 / 1000;
        printf("%s, %d %s: %.2f CPU-seconds, %lld MB, %s\n", file_system, size, series->noun,
               run.cpu_seconds, megabytes, json_text(run.json, "verdict"));
        seconds[i] = run.cpu_seconds;
        passes = passes && run.exit_code == 0;
        *fits = *fits && megabytes <= MEGABYTES;
    }
    return report_target(formatted("%s: ten times the %s cost at most %d times the CPU",
                                   file_system, series->noun, ALLOWED_GROWTH),
                         passes && seconds[1] <= ALLOWED_GROWTH * seconds[0]);
}

/* The check commands' share is what as many runs take without Sundew. */
static bool leaves_most_to_the_check(const char *file_system)
{
    run_shell("rm -rf folder && mkdir folder && cd folder && sqlite3 db 'create table t(v)'");
    struct measured run =
        run_sundew(formatted("app --dir folder --jobs 1 --json --fs %s --check %s -- sh ../insert",
                             file_system, sd_quoted(&bench_arena, INTACT)));
    const char *loop =
        formatted("cd folder; for i in $(seq %d); do sh -c \"$0\"; done", NATIVE_RUNS);
    double native = run_command(formatted("sh -c %s %s", sd_quoted(&bench_arena, loop),
                                          sd_quoted(&bench_arena, INTACT)))
                        .cpu_seconds;
    long long runs = json_count(run.json, "checker_runs");
    double theirs = native / NATIVE_RUNS * (double)runs;
    printf("%s, SQLite: %.2f CPU-seconds, of which %lld checks would take %.2f alone\n",
           file_system, run.cpu_seconds, runs, theirs);
    return report_target(
        formatted("%s: Sundew's share is at most the check commands'", file_system),
        run.exit_code == 0 && run.cpu_seconds <= 2 * theirs);
}

bool bench_programs(void)
{
    static const char *const file_systems[] = {"posix", "ext4"};
    bool met = true;
    bool fits = true;
    run_shell(
        "cc -D_GNU_SOURCE -o commits '" COMMITS
        "' && printf '#!/bin/sh\\nexec %s/commits check\\n' \"$PWD\" >check && chmod +x check");
    run_shell(
        "echo 'for i in 1 2 3; do sqlite3 db \"insert into t values (randomblob(3000))\"; done' >insert");
    for (size_t i = 0; i < SD_COUNT(file_systems); i++) {
        for (size_t j = 0; j < SD_COUNT(all_series); j++)
            met = grows_linearly(&all_series[j], file_systems[i], &fits) && met;
        met = leaves_most_to_the_check(file_systems[i]) && met;
    }
    return report_target("a worker stays within --memory", fits) && met;
}
