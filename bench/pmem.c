/* bench/pmem.c: how many checker runs PMDK's B-tree needs, and what each costs. */
#include "bench/bench.h"

#include "base/file.h"

#include <string.h>

enum {
    STARTS = 100
};

static struct measured run_on_fresh_pool(const char *flags)
{
    run_command("sh -c 'rm -f pool; ./mapcli btree pool 1 </dev/null'");
    return run_sundew(
        formatted("pmem --pool pool --input input --jobs 1 %s -- ./mapcli btree pool 1", flags));
}

bool bench_pmem(void)
{
    static const char input[] = "i 1\ni 2\ni 3\nr 2\ni 4\nr 1\n";
    struct sd_error err;
    must(sd_write_file("input", input, strlen(input), &err), &err);
    run_command(formatted("'%s/tests/programs/build-mapcli' mapcli '' '%s/sundew' cc --program",
                          SOURCE_ROOT, BUILD_ROOT));
    struct measured recorded = run_on_fresh_pool("--export log");
    struct measured checked = run_on_fresh_pool("--observe p --json");
    double runs = (double)json_count(checked.json, "checker_runs");
    double images = (double)json_count(checked.json, "images_at_least");
    printf("%s at %lld crash points (%lld bounded): %.0f runs for at least %.0f distinct images\n",
           json_text(checked.json, "verdict"), json_count(checked.json, "crash_points"),
           json_count(checked.json, "bounded_points"), runs, images);
    bool met = report_target("ten times fewer runs than images",
                             checked.exit_code == 0 && images >= 10 * runs);

    /* Sundew has libpmem flush by instruction, which is cheaper than its fallback, msync. */
    must(sd_write_file("input", "p\n", 2, &err), &err);
    struct measured alone = run_command(formatted(
        "env PMEM_IS_PMEM_FORCE=1 sh -c 'for i in $(seq %d); do ./mapcli btree pool 1 <input; done'",
        STARTS));
    double each = 1000 * (checked.cpu_seconds - recorded.cpu_seconds) / runs;
    double start = 1000 * alone.cpu_seconds / STARTS;
    printf(
        "recording: %.0f CPU-milliseconds; then %.1f a run, and %.1f for the checker alone; ratio: %.2f\n",
        1000 * recorded.cpu_seconds, each, start, each / start);
    return report_target("a state costs at most 1.5 starts of the checker",
                         alone.exit_code == 0 && each <= 1.5 * start) &&
           met;
}
