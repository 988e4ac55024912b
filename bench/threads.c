/* bench/threads.c: what watching threads costs, and what the fuzzer's two techniques are worth. */
#include "bench/bench.h"

#include "explore/session/session.h"
#include "models/formats/workload.h"
#include "sim/threads/processor.h"
#include "subjects/subjects.h"

enum {
    RUNS = 2000,
    LINUX_RUNS = 300,
    WARM_RUNS = 5,
    COVERAGE_RUNS = 1000,
    SEEDS = 3
};

#define SETUP "mkdir /A\nopen f /foo creat\nopen g /bar creat\nwrite f 0 4096\n"
#define FIRST "write f 100 4096\nread f 0 4096\ntruncate f 2000\nfsync f\n"
#define SECOND "mkdir /A/C\nlink /foo /A/foo\nrename /A/foo /A/C/foo\n"
#define THIRD "write g 0 100\nmkdir /B\nunlink /bar\n"

static struct sd_workload parse(const char *text)
{
    struct sd_workload workload = {0};
    struct sd_error err;
    must(sd_workload_parse(formatted("%s", text), "bench", 1, &bench_arena, &workload, &err), &err);
    workload.setup_count = workload.has_threads ? sd_first_thread(&workload) : workload.calls.count;
    return workload;
}

/* CPU-microseconds a run, from a snapshot of the set-up, or -1 if one fails. Results and the final
 * tree are checked, and nothing is crashed. */
static double time_runs(const char *port, const char *text, unsigned runs)
{
    struct sd_target target;
    struct sd_session session;
    struct sd_error err;
    struct sd_workload setup = parse(SETUP);
    struct sd_workload workload = parse(text);
    bool passed = true;
    must(sd_target_open(&target, &(struct sd_settings){.target = port, .budget = 1, .crashes = 1},
                        NULL, HOME, &err),
         &err);
    sd_session_init(&session, &target);
    session.skips_thread_crashes = true;
    double start = 0;
    /* The first runs are not timed, since a kernel's races make it read its line table. */
    for (uint64_t run = 0; run < WARM_RUNS + runs; run++) {
        start = run == WARM_RUNS ? sd_cpu_seconds() : start;
        SD_LAST(workload.calls).offset = workload.has_threads ? run : 0; /* The delays' seed. */
        sd_session_check(&session, &setup);
        sd_session_check(&session, &workload);
        passed = passed && session.result.totals.counts.recoveries == 0;
        SD_EACH(failure, session.result.failures)
            passed = passed && failure->problem.kind == SD_RACE && sd_port_has_processor;
    }
    double seconds = sd_cpu_seconds() - start;
    free(setup.calls.items);
    free(workload.calls.items);
    sd_session_free(&session);
    sd_target_close(&target);
    return passed ? 1e6 * seconds / runs : -1;
}

static bool compare_costs(void)
{
    bool met = true;
    for (size_t i = 0; i < SD_COUNT(port_names); i++) {
        double alone = time_runs(port_names[i], SETUP FIRST SECOND THIRD, RUNS);
        double watched = time_runs(
            port_names[i], SETUP "thread\n" FIRST "thread\n" SECOND "thread\n" THIRD "delays 0 1\n",
            RUNS);
        printf("%-11s %5.0f microseconds on three threads, %5.0f on one; ratio: %.1f\n",
               port_names[i], watched, alone, watched / alone);
        met = met && alone > 0 && watched > 0 && watched <= 5 * alone;
    }
    return report_target("ten calls on three threads cost at most five times as much as on one",
                         met);
}

static bool compare_coverage(void)
{
    static const char *const flags[] = {"--merge-seeds", "--merge-seeds --without delays", ""};
    bool passed = true;
    printf(
        "alias pairs after %d runs, the mean of %d seeds: with both, without delays, without merging\n",
        COVERAGE_RUNS, SEEDS);
    for (size_t port = 0; port < SD_COUNT(port_names); port++) {
        printf("%-11s", port_names[port]);
        for (size_t i = 0; i < SD_COUNT(flags); i++) {
            long long pairs = 0;
            for (int seed = 1; seed <= SEEDS; seed++) {
                struct measured measured = run_sundew(formatted(
                    "fuzz %s --threads 3 --runs %d --seed %d --budget 1 --jobs 1 --json %s",
                    port_names[port], COVERAGE_RUNS, seed, flags[i]));
                pairs += json_count(json_object_get(measured.json, "fuzzing"), "alias_pairs");
                passed = passed && measured.exit_code == 0;
            }
            printf(" %6lld%s", pairs / SEEDS, i + 1 == SD_COUNT(flags) ? "\n" : "");
        }
    }
    return report_target("none of these runs finds anything", passed);
}

static const char *linux_port(const char *variable, const char *target)
{
    const char *port = getenv(variable) ? getenv(variable) : target;
    run_sundew(formatted("list %s", sd_quoted(&bench_arena, port))); /* This builds it. */
    return port;
}

/* LINUX_EXT4 and LINUX_EXT4_THREADS may name ports that are built already. */
bool bench_linux_threads(void)
{
    const char *plain = linux_port("LINUX_EXT4", "linux:ext4");
    const char *threaded = linux_port("LINUX_EXT4_THREADS", "linux:ext4+threads");
    double alone = time_runs(plain, SETUP FIRST SECOND THIRD, LINUX_RUNS);
    double unwatched = time_runs(threaded, SETUP FIRST SECOND THIRD, LINUX_RUNS);
    double watched = time_runs(
        threaded, SETUP "thread\n" FIRST "thread\n" SECOND THIRD "delays 0 1\n", LINUX_RUNS);
    printf(
        "%.0f microseconds on two threads; on one, %.0f on the plain machine and %.0f on that with threads; ratios: %.1f and %.1f\n",
        watched, alone, unwatched, watched / alone, watched / unwatched);
    return report_target(
        "on Linux's ext4, ten calls on two threads cost at most five times as much as on one",
        alone > 0 && watched > 0 && watched <= 5 * alone);
}

bool bench_threads(void)
{
    bool met = compare_costs();
    return compare_coverage() && met;
}
