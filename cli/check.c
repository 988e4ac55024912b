#include "cli/cli.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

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
                " workloads to check; an estimate follows once the first are done\n",
                progress->planned);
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

/* With no ledger the run starts afresh, so that a job which may be pre-empted can always ask. */
static enum sd_status resume(struct invocation *run, uint64_t identity, const char **path,
                             struct sd_error *err)
{
    struct sd_ledger *ledger = &run->saving->ledger;
    *path = sd_ledger_to_resume(run->saving->path, identity, &run->arena);
    if (!*path) {
        fprintf(stderr, "note: there is no %s, so the run starts from the beginning\n",
                run->saving->path);
        return SD_OK;
    }
    SD_TRY(sd_ledger_read(ledger, *path, err));
    SD_TRY(sd_ledger_check_age(ledger, *path, "leave out --resume to start afresh", err));
    if (ledger->identity != identity || ledger->shard != run->plan.shard ||
        ledger->shard_count != run->plan.shard_count)
        return sd_fail(
            err, SD_EINPUT,
            "%s is of a different run: the port, the workloads or a flag has changed since `sundew check %.500s`; leave out --resume to start afresh",
            *path, sd_words_join(&ledger->command, " ", &run->arena));
    return sd_ledger_check(ledger, &run->target, &run->plan, err);
}

static enum sd_status open_ledger(struct invocation *run, struct sd_error *err)
{
    struct sd_ledger *ledger = &run->saving->ledger;
    uint64_t identity = sd_run_identity(&run->target, &run->plan, run->arguments.first);
    /* Shards keep theirs side by side, whichever folder their pictures go to. */
    const char *path = run->saving->path =
        sd_ledger_path(run->plan.shard_count > 1 || run->arguments.is_launched ? output_folder(run)
                                                                               : run->folder.path,
                       run->plan.shard, run->plan.shard_count, &run->arena);
    const char *resumed = NULL;
    if (run->arguments.resume)
        SD_TRY(resume(run, identity, &resumed, err));
    const char *shelf = NULL;
    if (resumed != path)
        SD_TRY(sd_ledger_shelve(path, &run->arena, &shelf, err));
    if (shelf && sd_ledger_is_outdated(shelf))
        fprintf(stderr, "note: an earlier release's ledger is kept as %s\n", shelf);
    else if (shelf)
        fprintf(stderr,
                "note: an unfinished run's ledger is kept as %s, where its --resume looks\n",
                shelf);
    char *folder = getcwd(NULL, 0);
    ledger->folder = sd_arena_string(&run->arena, folder ? folder : ".");
    free(folder);
    ledger->command = run->words;
    ledger->identity = identity;
    ledger->shard = run->plan.shard;
    ledger->shard_count = run->plan.shard_count;
    return SD_OK;
}

static enum sd_status check(struct invocation *run, struct sd_error *err)
{
    SD_TRY(prepare_run(run, err));
    SD_TRY(open_ledger(run, err));
    struct sd_check check = begin_run(run);
    check.saving = run->saving;
    check.estimate = estimate;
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
