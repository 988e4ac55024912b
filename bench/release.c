/* bench/release.c: what a check costs, against the first release. */
#include "bench/bench.h"

#include <math.h>
#include <unistd.h>

#define RELEASE "6fd6aa2"
#define FOLDER BUILD_ROOT "/release-" RELEASE
#define CHECK "check nova --bounds ace --seq 2 --jobs 1 --exhaustive --json"

enum {
    ROUNDS = 3
};

static bool succeeds(const char *words)
{
    bool has_succeeded = run_command(words).exit_code == 0;
    if (!has_succeeded)
        printf("failed: %s\n", words);
    return has_succeeded;
}

/* From the checkout's history. The build is kept for the next run. */
static bool build_release(void)
{
    const char *source = sd_quoted(&bench_arena, SOURCE_ROOT);
    const char *folder = sd_quoted(&bench_arena, FOLDER);
    const char *build = sd_quoted(&bench_arena, FOLDER "/build");
    return succeeds(formatted("git -C %s archive " RELEASE, source)) &&
           rename("output", "release.tar") == 0 && succeeds(formatted("mkdir -p %s", folder)) &&
           succeeds(formatted("tar -xf release.tar -C %s", folder)) &&
           succeeds(formatted("cmake -S %s -B %s", folder, build)) &&
           succeeds(
               formatted("cmake --build %s --parallel %ld", build, sysconf(_SC_NPROCESSORS_ONLN)));
}

bool bench_release(void)
{
    static const char *const programs[] = {FOLDER "/build/sundew", BUILD_ROOT "/sundew"};
    double least[] = {INFINITY, INFINITY};
    bool passed = build_release();
    for (size_t round = 0; passed && round < ROUNDS; round++) {
        for (size_t i = 0; i < SD_COUNT(programs); i++) {
            struct measured measured =
                run_command(formatted("%s " CHECK, sd_quoted(&bench_arena, programs[i])));
            printf("%s: %.2f CPU-seconds, %lld crash points\n", i ? "this build" : RELEASE,
                   measured.cpu_seconds, json_count(measured.json, "crash_points"));
            least[i] = fmin(least[i], measured.cpu_seconds);
            passed = passed && measured.exit_code == 0;
        }
    }
    if (passed)
        printf("ratio of the least times: %.2f\n", least[1] / least[0]);
    return report_target("nova's seq-2 in at most twice the CPU time of release " RELEASE,
                         passed && least[1] <= 2 * least[0]);
}
