#include "cli/cli.h"

#include "traces/baseline.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LONG_RUN_SECONDS = 10
};

static void print_duration(double seconds, const char *kind)
{
    static const struct {
        double seconds;
        const char *name;
    } units[] = {{86400, "days"}, {3600, "hours"}, {60, "minutes"}, {1, "seconds"}};
    size_t unit = 0;
    while (unit + 1 < SD_COUNT(units) && seconds < 2 * units[unit].seconds)
        unit++;
    fprintf(stderr, "%.0f %s%s", seconds / units[unit].seconds, kind, units[unit].name);
}

static void estimate(const struct sd_progress *progress, unsigned jobs)
{
    if (progress->workloads == 0) {
        end_progress();
        fprintf(stderr,
                "note: %" PRIu64
                " workload%s to check; an estimate follows once the first are done\n",
                progress->planned, sd_plural(progress->planned));
        return;
    }
    double seconds = progress->seconds * (double)progress->planned / (double)progress->workloads;
    if (seconds < LONG_RUN_SECONDS || progress->workloads >= progress->planned)
        return;
    end_progress();
    fprintf(stderr,
            "note: %" PRIu64 " workloads to check; by the first %" PRIu64 ", that is about ",
            progress->planned, progress->workloads);
    print_duration(seconds, "");
    fprintf(stderr, " on %u worker%s (", jobs, sd_plural(jobs));
    print_duration(seconds * jobs, "CPU-");
    fputs("). After a stop, --resume goes on.\n", stderr);
}

static bool is_accepted(const void *baseline, const struct sd_report *report)
{
    return sd_baseline_accepts(baseline, report);
}

static enum sd_status check(struct invocation *run, struct sd_error *err)
{
    SD_TRY(prepare_run(run, err));
    SD_TRY(open_ledger(run, err));
    struct sd_check check = begin_run(run);
    check.saving = run->saving;
    check.estimate = estimate;
    if (run->arguments.first_new)
        check.screen = (struct sd_screen){.passes = is_accepted, .context = run->baseline};
    SD_TRY(sd_check_run(subject_of(run), &check, &run->arena, &run->report, err));
    sd_ledger_clear_shelf(run->saving->path, &run->arena);
    return SD_OK;
}

enum sd_status command_check(struct invocation *run, struct sd_error *err)
{
    struct sd_saving saving = {0};
    sd_ledger_init(&saving.ledger);
    run->saving = &saving;
    enum sd_status status = run_against_baseline(run, check, err);
    if (status == SD_OK && (status = saving.status) != SD_OK)
        *err = saving.err;
    run->saving = NULL;
    sd_ledger_free(&saving.ledger);
    return status;
}
