/* bench/scale.c: the cost of hooks, a second worker, and memory at depth. */
#include "bench/bench.h"

#include <string.h>

enum {
    ROUNDS = 3,
    MEMORY_MB = 64
};

static double plain_microseconds(const char *port)
{
    struct measured measured = run_command(formatted("'%s/bench/%s-plain'", BUILD_ROOT, port));
    return json_number_value(measured.json);
}

/* All of the run is charged to its recoveries: choosing each state, and rolling it back. */
static double hooked_microseconds(const char *port)
{
    struct measured measured = run_sundew(formatted(
        "check '%s/bench/%s-hooked.so' --unit recovery --without recovery-memo --preemptions 0 --jobs 1 --json",
        BUILD_ROOT, port));
    return measured.exit_code
               ? -1
               : 1e6 * json_number_value(json_object_get(measured.json, "cpu_seconds")) /
                     (double)json_count(measured.json, "recoveries");
}

bool bench_hooks(void)
{
    bool met = true;
    for (size_t i = 0; i < SD_COUNT(port_names); i++) {
        double plain = plain_microseconds(port_names[i]);
        double hooked = hooked_microseconds(port_names[i]);
        for (int round = 1; round < ROUNDS; round++) {
            double again[] = {plain_microseconds(port_names[i]),
                              hooked_microseconds(port_names[i])};
            plain = SD_MIN(plain, again[0]);
            hooked = SD_MIN(hooked, again[1]);
        }
        printf("%-11s %6.1f microseconds a recovery, %5.1f without hooks; ratio: %.1f\n",
               port_names[i], hooked, plain, hooked / plain);
        met = met && hooked > 0 && hooked <= 5 * plain;
    }
    return report_target("a recovery costs at most five times the same code without hooks", met);
}

bool bench_workers(void)
{
    bool met = true;
    for (size_t i = 0; i < SD_COUNT(port_names); i++) {
        double seconds[2];
        int shards = strcmp(port_names[i], "nova-fortis") == 0 ? 40 : 4;
        for (int round = 0; round < 2 * ROUNDS; round++) {
            struct measured measured = run_sundew(
                formatted("check %s --bounds ace-metadata --seq 3 --shard 0/%d --jobs %d",
                          port_names[i], shards, round % 2 + 1));
            seconds[round % 2] =
                round < 2 ? measured.seconds : SD_MIN(seconds[round % 2], measured.seconds);
            met = met && measured.exit_code == 0;
        }
        printf("%-11s %5.1f seconds on one worker, %5.1f on two; ratio: %.2f\n", port_names[i],
               seconds[0], seconds[1], seconds[0] / seconds[1]);
        met = met && seconds[0] >= 1.8 * seconds[1];
    }
    return report_target("two workers are 1.8 times as fast as one", met);
}

bool bench_memory(void)
{
    static const char *const runs[] = {"check --seq 6", "check --seq 2 --crashes 3",
                                       "check --threads 2", "fuzz"};
    bool met = true;
    for (size_t i = 0; i < SD_COUNT(port_names) * SD_COUNT(runs); i++) {
        const char *command =
            formatted("%s %s", runs[i % SD_COUNT(runs)], port_names[i / SD_COUNT(runs)]);
        struct measured measured =
            run_sundew(formatted("%s --memory %d --time 5 --json", command, MEMORY_MB));
        double megabytes = (double)json_count(measured.json, "worker_kilobytes") * 1.024 / 1000;
        printf("%-40s %5.1f MB\n", command, megabytes);
        met = met && measured.exit_code != 1 && megabytes > 0 && megabytes < MEMORY_MB;
    }
    return report_target("a worker stays under --memory 64", met);
}
