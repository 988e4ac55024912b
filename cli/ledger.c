/* cli/ledger.c: the ledger that `check` goes on from, and the one that it moves aside. */
#include "cli/cli.h"

#include "base/path.h"
#include "explore/run/ledger_earlier.h"
#include "traces/baseline.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* LED5 */
static void pass_over(struct invocation *run, const char *path)
{
    struct sd_words omissions = {0};
    sd_first_search_omissions(&run->arguments.settings, &run->target, &run->plan, &run->arena,
                              &omissions);
    fprintf(
        stderr,
        "note: %s was written by an earlier release of Sundew, so its results no longer count, and the run starts from the beginning\n",
        path);
    SD_EACH(omission, omissions)
        fprintf(stderr, "note: that release %s\n", *omission);
    free(omissions.items);
}

/* mkfs may have written another image since. */
static enum sd_status return_to_start(struct invocation *run, const char *path,
                                      struct sd_error *err)
{
    const char *digest = run->saving->ledger.start_digest;
    if (!digest || strcmp(digest, run->target.port.start.digest) == 0)
        return SD_OK;
    struct sd_settings *settings = &run->arguments.settings;
    settings->start_digest = sd_arena_string(&run->arena, digest);
    settings->start_folder = sd_folder_of(path, &run->arena);
    sd_plan_free(&run->plan);
    sd_target_close(&run->target);
    run->plan = (struct sd_plan){0};
    SD_TRY(prepare_plan(run, err));
    note_other_start(run, settings, path);
    return SD_OK;
}

enum sd_status require_same_races(struct invocation *run, const struct sd_ledger *ledger,
                                  const char *path, struct sd_error *err)
{
    if (ledger->passed_races == sd_baseline_hash_races(run->baseline))
        return SD_OK;
    return sd_fail(
        err, SD_EINPUT,
        "%.300s counts only with the <races> that the baseline of `sundew check %.400s` listed%s; give the same ones, or run it afresh",
        path, sd_words_join(&ledger->command, " ", &run->arena),
        ledger->passed_races ? "" : ", which were none");
}

/* With no ledger the run starts afresh, so that a job which may be pre-empted can always ask.
 * *path is that of the ledger which it goes on from, or NULL. */
static enum sd_status resume(struct invocation *run, struct sd_run_identity identity,
                             const char **path, struct sd_error *err)
{
    struct sd_ledger *ledger = &run->saving->ledger;
    *path = sd_ledger_to_resume(run->saving->path, identity, &run->arena);
    if (!*path) {
        fprintf(stderr, "note: there is no %s, so the run starts from the beginning\n",
                run->saving->path);
        return SD_OK;
    }
    if (sd_ledger_is_outdated(*path)) {
        pass_over(run, *path);
        *path = NULL;
        return SD_OK;
    }
    SD_TRY(sd_ledger_read(ledger, *path, err));
    if (!sd_is_same_run(ledger->identity, identity) || ledger->shard != run->plan.shard ||
        ledger->shard_count != run->plan.shard_count)
        return sd_fail(
            err, SD_EINPUT,
            "%s is of a different run: the port, the workloads or a flag has changed since `sundew check %.500s`; leave out --resume to start afresh",
            *path, sd_words_join(&ledger->command, " ", &run->arena));
    if (ledger->results.totals.counts.schedules > 0)
        SD_TRY(require_same_races(run, ledger, *path, err));
    SD_TRY(return_to_start(run, *path, err));
    return sd_ledger_check(ledger, &run->target, &run->plan, err);
}

enum sd_status open_ledger(struct invocation *run, struct sd_error *err)
{
    struct sd_ledger *ledger = &run->saving->ledger;
    struct sd_run_identity identity =
        sd_run_identity(&run->target, &run->plan, run->arguments.first, SD_SEARCH_VERSION);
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
        fprintf(stderr,
                "note: an earlier release's ledger is kept as %s, which `sundew merge` reads\n",
                shelf);
    else if (shelf)
        fprintf(stderr,
                "note: an unfinished run's ledger is kept as %s, where its --resume looks\n",
                shelf);
    char *folder = getcwd(NULL, 0);
    ledger->folder = sd_arena_string(&run->arena, folder ? folder : ".");
    free(folder);
    ledger->command = run->words;
    ledger->actions = run->target.port.actions;
    ledger->identity = identity;
    ledger->passed_races = sd_baseline_hash_races(run->baseline);
    ledger->shard = run->plan.shard;
    ledger->shard_count = run->plan.shard_count;
    const struct sd_settings *settings = &run->target.settings;
    ledger->start_digest =
        settings->start ? NULL : sd_arena_string(&run->arena, settings->start_digest);
    return ledger->start_digest ? copy_start(run, settings, sd_folder_of(path, &run->arena), err)
                                : SD_OK;
}
