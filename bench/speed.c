/* bench/speed.c: Sundew against the method of the FlyTrap paper, on the same oracle. */
#include "bench/bench.h"

#include "explore/session/session.h"
#include "subjects/subjects.h"

#include <sys/wait.h>
#include <unistd.h>

enum {
    WORKER_LIMIT = 256 * 1000 * 1000,
    SAMPLE_STRIDE = 101, /* Coprime with the number of operations, so each is met as often. */
    SCAFFOLD_ROUNDS = 15
};

static size_t baseline_failures;

static enum sd_reaction recover_in_a_fork(enum sd_reaction (*recover)(void *), void *argument)
{
    pid_t child = fork();
    if (child == 0)
        _exit((int)recover(argument));
    int status = 1;
    waitpid(child, &status, 0);
    baseline_failures += status != 0;
    return status == 0 ? SD_PASSED : SD_FAILED;
}

struct job {
    const char *port;
    const char *bounds;
    unsigned seq;
    uint64_t stride; /* The baseline runs one workload in so many, and is scaled up. */
};

static void open_job(struct job job, struct sd_target *target, struct sd_plan *plan,
                     enum sd_strategy strategy, uint64_t cap)
{
    struct sd_error err;
    struct sd_settings settings = {.target = job.port,
                                   .model = "x86",
                                   .strategy = strategy,
                                   .cap = cap,
                                   .budget = SD_DEFAULT_BUDGET,
                                   .crashes = 1};
    *plan = (struct sd_plan){.seq = job.seq};
    must(sd_target_open(target, &settings, NULL, HOME, &err), &err);
    must(sd_bounds_load(job.bounds, HOME "/bounds", &bench_arena, &plan->bounds, &err), &err);
    must(sd_plan_finish(plan, &err), &err);
}

/* Subsets of two writes, in the last core operation only, each workload from mkfs. */
static double run_baseline(struct job job, bool forks)
{
    struct sd_target target;
    struct sd_plan plan;
    struct sd_session session;
    struct sd_workload workload = {0};
    uint64_t recoveries = 0;
    uint64_t sampled = 0;
    open_job(job, &target, &plan, SD_FLYTRAP, 2);
    sd_session_init(&session, &target);
    session.explorer.crasher.tuning.wrap = forks ? recover_in_a_fork : NULL;
    double start = sd_cpu_seconds();
    for (uint64_t number = 0; number < plan.size; number += job.stride, sampled++) {
        size_t core = sd_plan_workload(&plan, number, &bench_arena, &workload);
        workload.setup_count = core;
        while (workload.calls.count > core + 1 && SD_LAST(workload.calls).op == SD_CLOSE)
            workload.calls.count--;
        sd_session_clear(&session);
        sd_session_check(&session, &workload);
        recoveries += session.result.totals.counts.recoveries;
        baseline_failures += session.result.failures.count;
    }
    double scale = (double)plan.size / (double)sampled;
    double seconds = scale * (sd_cpu_seconds() - start);
    printf("  baseline%s: %.1f CPU-seconds, %.0f states, from %llu of %llu workloads\n",
           forks ? "" : " without forks", seconds, scale * (double)recoveries,
           (unsigned long long)sampled, (unsigned long long)plan.size);
    free(workload.calls.items);
    sd_session_free(&session);
    sd_plan_free(&plan);
    sd_target_close(&target);
    return seconds;
}

/* Returns how many times less CPU Sundew takes, or 0 if either fails. */
static double compare(struct job job, long long *kilobytes)
{
    struct measured measured = run_sundew(
        formatted("check %s --bounds %s --seq %u --jobs 1 --json", job.port, job.bounds, job.seq));
    *kilobytes = json_count(measured.json, "worker_kilobytes");
    printf("%s: %.2f CPU-seconds, %.1f MB a worker, %s, %lld crash points\n", job.port,
           measured.cpu_seconds, (double)*kilobytes * 1.024 / 1000,
           json_text(measured.json, "verdict"), json_count(measured.json, "crash_points"));
    double ratio = run_baseline(job, true) / measured.cpu_seconds;
    run_baseline(job, false);
    printf("  ratio: %.1f\n", ratio);
    return measured.exit_code == 0 && baseline_failures == 0 ? ratio : 0;
}

bool bench_speed(void)
{
    long long kilobytes;
    bool met = report_target("nova's seq-2 in a tenth of the baseline's CPU time",
                             compare((struct job){"nova", "ace", 2, 1}, &kilobytes) >= 10);
    return report_target("under 256 MB a worker", kilobytes * 1024 < WORKER_LIMIT) && met;
}

bool bench_depth(void)
{
    bool met = true;
    for (size_t i = 0; i < SD_COUNT(port_names); i++) {
        long long kilobytes;
        struct job job = {port_names[i], "ace-metadata", 3, SAMPLE_STRIDE};
        met = report_target(
                  formatted("%s's seq-3 in a fiftieth of the baseline's CPU time", job.port),
                  compare(job, &kilobytes) >= 50) &&
              met;
    }
    return met;
}

static int compare_seconds(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

bool bench_scaffold(void)
{
    static const char *const commands[] = {"cc mine/mine.c -o mine.so",
                                           "check ./mine.so --jobs 1 --exhaustive"};
    double seconds[2][SCAFFOLD_ROUNDS];
    bool passed = run_sundew("new mine").exit_code == 0;
    for (size_t round = 0; round < SCAFFOLD_ROUNDS; round++) {
        for (size_t i = 0; i < 2; i++) {
            struct measured measured = run_sundew(commands[i]);
            seconds[i][round] = measured.seconds;
            passed = passed && measured.exit_code == 0;
        }
    }
    for (size_t i = 0; i < 2; i++) {
        qsort(seconds[i], SCAFFOLD_ROUNDS, sizeof(double), compare_seconds);
        printf("%s: %.0f ms, the median of %d\n", commands[i],
               1000 * seconds[i][SCAFFOLD_ROUNDS / 2], SCAFFOLD_ROUNDS);
    }
    return report_target("checking seq-1 takes no longer than compiling",
                         passed &&
                             seconds[1][SCAFFOLD_ROUNDS / 2] <= seconds[0][SCAFFOLD_ROUNDS / 2]);
}

bool bench_block(void)
{
    struct measured nova = run_sundew("check nova --seq 2 --jobs 1 --exhaustive");
    struct measured ext4 = run_sundew("check ext4 --seq 2 --jobs 1 --exhaustive");
    double ratio = ext4.cpu_seconds / nova.cpu_seconds;
    printf("seq-2: ext4 %.2f CPU-seconds, nova %.2f; ratio: %.1f\n", ext4.cpu_seconds,
           nova.cpu_seconds, ratio);
    return report_target("ext4 passes, at no more than ten times nova's cost",
                         nova.exit_code == 0 && ext4.exit_code == 0 && ratio <= 10);
}
