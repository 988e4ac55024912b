/* bench/linux.c: Linux's ext4 against user-mode Linux and the built-in ext4, and under the fuzzer.
 * LINUX_EXT4 may name a port that is built already. */
#include "bench/bench.h"

#include "base/file.h"

#include <string.h>

enum {
    ROUNDS = 500,
    SEEDS = 3,
    FUZZ_SECONDS = 10
};

static struct measured check_seq_1(const char *port)
{
    struct measured measured = run_sundew(formatted(
        "check %s --bounds crashmonkey --seq 1 --jobs 1 --json", sd_quoted(&bench_arena, port)));
    printf("%-12s %-8s %4lld workloads %7lld recoveries %7.1f CPU-seconds, worker %lld MB\n",
           json_text(json_object_get(measured.json, "bounds"), "port"),
           json_text(measured.json, "verdict"), json_count(measured.json, "workloads"),
           json_count(measured.json, "recoveries"), measured.cpu_seconds,
           json_count(measured.json, "worker_kilobytes") / 1000);
    return measured;
}

/* The guest has the host's files read-only, and may write to a copy of the run's start image. */
static double run_guest(unsigned rounds)
{
    struct sd_words images = {0};
    struct sd_error err;
    sd_list_folder("sundew-out", ".img", &bench_arena, &images);
    if (images.count != 1)
        must(sd_fail(&err, SD_EINPUT, "the run has left %zu start images", images.count), &err);
    run_command(formatted("cp sundew-out/%s.img guest.img", images.items[0]));
    free(images.items);
    struct measured measured = run_command(formatted(
        "setsid -w linux.uml mem=128M rootfstype=hostfs ro ubda=guest.img uml_dir=. con=null "
        "con0=null,fd:1 quiet %s rounds=%u",
        sd_quoted(&bench_arena, "init=" BUILD_ROOT "/bench/guest-init"), rounds));
    struct sd_text output = {0};
    must(sd_read_file("output", &output, &err), &err);
    if (!strstr(sd_text_string(&output), "the guest is done"))
        must(sd_fail(&err, SD_ESYSTEM, "user-mode Linux says: %.900s", sd_text_string(&output)),
             &err);
    free(output.items);
    return measured.cpu_seconds;
}

static double cost_of(struct measured measured, const char *unit)
{
    return measured.cpu_seconds / (double)json_count(measured.json, unit);
}

static const char *build_port(void)
{
    const char *port = getenv("LINUX_EXT4") ? getenv("LINUX_EXT4") : "linux:ext4";
    run_sundew(formatted("list %s", sd_quoted(&bench_arena, port)));
    return port;
}

bool bench_linux(void)
{
    const char *port = build_port();
    run_command("rm -rf sundew-out");
    struct measured own = check_seq_1("ext4");
    struct measured real = check_seq_1(port);
    double guest = (run_guest(ROUNDS) - run_guest(0)) / ROUNDS;
    double recovery = cost_of(real, "recoveries");
    printf("a recovery takes %.2f ms with its share of the whole run; a mount, walk and unmount "
           "in user-mode Linux %.2f ms: ratio %.2f\n",
           1000 * recovery, 1000 * guest, recovery / guest);
    /* The built-in port lacks some of the calls, and skips their workloads. */
    double ratio = cost_of(real, "workloads") / cost_of(own, "workloads");
    printf("a workload takes %.1f times as long as on the built-in ext4, and the run %.1f times\n",
           ratio, real.cpu_seconds / own.cpu_seconds);
    bool met = report_target("a recovery costs at most a tenth of user-mode Linux's",
                             recovery <= guest / 10);
    return report_target(
               "a workload of crashmonkey's seq-1 costs at most 6 times the built-in ext4's",
               ratio <= 6) &&
           met;
}

struct range {
    long long least;
    long long most;
    long long sum;
};

static void widen(struct range *range, long long value)
{
    range->least = range->sum == 0 ? value : SD_MIN(range->least, value);
    range->most = SD_MAX(range->most, value);
    range->sum += value;
}

bool bench_linux_paths(void)
{
    static const char *const modes[] = {"full", "branch", "none"};
    const char *port = sd_quoted(&bench_arena, build_port());
    struct range blocks[SD_COUNT(modes)] = {0};
    for (size_t mode = 0; mode < SD_COUNT(modes); mode++) {
        struct range paths = {0};
        struct range runs = {0};
        for (int seed = 1; seed <= SEEDS; seed++) {
            struct measured measured =
                run_sundew(formatted("fuzz %s --feedback %s --seed %d --time %d --jobs 1 --json",
                                     port, modes[mode], seed, FUZZ_SECONDS));
            const json_t *fuzzing = json_object_get(measured.json, "fuzzing");
            widen(&blocks[mode], json_count(fuzzing, "blocks"));
            widen(&paths, json_count(fuzzing, "pm_paths"));
            widen(&runs, json_count(fuzzing, "runs"));
            json_decref(measured.json);
        }
        printf("%-6s %lld to %lld blocks, %lld to %lld paths, %lld to %lld runs\n", modes[mode],
               blocks[mode].least, blocks[mode].most, paths.least, paths.most, runs.least,
               runs.most);
    }
    return report_target("full feedback covers the most blocks of Linux's ext4",
                         blocks[0].sum > blocks[1].sum && blocks[0].sum > blocks[2].sum);
}
