/* bench/recording.c: what it costs to record a program, and to check gzip. */
#include "bench/bench.h"

#include "sim/record/program/tracer.h"

#include <math.h>

enum {
    ROUNDS = 5,
    FEW_FILES = 250
};

void run_shell(const char *command)
{
    struct sd_error err;
    if (system(command) != 0) /* NOLINT(cert-env33-c): the commands are constants. */
        must(sd_fail(&err, SD_ESYSTEM, "%s failed", command), &err);
}

/* The least wall time of unpacking the archive, recorded or under strace. */
static double time_unpacking(bool records)
{
    static const char *const arguments[] = {"tar", "xf", "../files.tar", NULL};
    double least = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        struct sd_arena arena = {0};
        struct sd_program program = {0};
        struct sd_doubts doubts = {0};
        struct sd_error err;
        run_shell("rm -rf folder && mkdir folder");
        double start = sd_now();
        if (records)
            must(sd_record_program(&(struct sd_launch){.folder = "folder", .arguments = arguments},
                                   &arena, &program, &doubts, &err),
                 &err);
        else
            run_shell("cd folder && exec strace -f -o /dev/null tar xf ../files.tar");
        double seconds = sd_now() - start;
        least = SD_MIN(least, seconds);
        free(program.calls.items);
        free(doubts.hidden.items);
        sd_arena_free(&arena);
    }
    return least;
}

bool bench_recording(void)
{
    double recorded[2];
    bool cheaper = true;
    for (int size = 0; size < 2; size++) {
        int files = FEW_FILES << 2 * size;
        run_shell(formatted(
            "rm -rf files && mkdir files && head -c %d /dev/zero | split -b 2000 -a 4 - files/ && tar cf files.tar files",
            2000 * files));
        recorded[size] = time_unpacking(true);
        double traced = time_unpacking(false);
        printf("tar x of %d files: recorded in %.0f ms, under strace -f %.0f ms\n", files,
               1000 * recorded[size], 1000 * traced);
        cheaper = cheaper && recorded[size] < traced;
    }
    run_shell("rm -rf folder && mkdir folder && seq 5000 -1 1 >folder/f");
    printf("checking gzip: %.2f s\n", run_sundew("app --dir folder -- gzip f").seconds);
    bool met = report_target("recording costs less than strace -f", cheaper);
    return report_target("four times the calls take at most five times as long",
                         recorded[1] <= 5 * recorded[0]) &&
           met;
}
