#include "cli/cli.h"

#include "base/file.h"
#include "base/path.h"
#include "explore/run/ledger_earlier.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NAMED_SHARDS = 8
};

struct shard {
    uint64_t number;
    uint64_t batches_done;
    const char *path;
};

struct merger {
    struct invocation *run;
    struct sd_ledger ledger;
    struct sd_words paths;
    struct sd_words folders; /* That hold the ledgers; absolute. */
    SD_VEC(struct shard) shards;
    bool has_many_starts;
    struct arguments checked; /* The shards' own. */

    /* If the ledgers are of an earlier search. */
    struct sd_words omissions;
    bool is_other_build; /* They checked that release's build of a built-in port. */
};

/* Why the results of the two do not add up (LED4), or NULL. */
static const char *tell_apart(const struct sd_ledger *a, const struct sd_ledger *b)
{
    if (a->search != b->search)
        return "different releases of Sundew wrote them";
    if (!sd_is_same_run(a->identity, b->identity))
        return "the port, the workloads or a flag differs";
    return a->shard_count != b->shard_count ? "they count their shards differently" : NULL;
}

static enum sd_status read_shard_ledger(struct merger *merger, const char *path,
                                        struct sd_error *err)
{
    struct sd_ledger *ledger = &merger->ledger;
    const struct sd_ledger before = {
        .search = ledger->search, .identity = ledger->identity, .shard_count = ledger->shard_count};
    SD_EACH(known, merger->shards) {
        if (sd_is_same_file(known->path, path))
            return SD_OK;
    }
    const char *start = sd_arena_string(&merger->run->arena, ledger->start_digest);
    uint64_t schedules = ledger->results.totals.counts.schedules;
    SD_TRY(sd_ledger_read(ledger, path, err));
    if (start && ledger->start_digest && strcmp(start, ledger->start_digest) != 0)
        merger->has_many_starts = true;
    const char *difference = merger->shards.count > 0 ? tell_apart(&before, ledger) : NULL;
    if (difference)
        return sd_fail(err, SD_EINPUT, "%.400s and %.400s come from different runs: %s",
                       merger->shards.items->path, path, difference);
    SD_EACH(known, merger->shards) {
        if (known->number == ledger->shard)
            return sd_fail(err, SD_EINPUT,
                           "%.400s and %.400s are both shard %" PRIu64 "; name only one",
                           known->path, path, ledger->shard);
    }
    if (ledger->results.totals.counts.schedules > schedules)
        SD_TRY(require_same_races(merger->run, ledger, path, err));
    SD_PUSH(merger->shards, (struct shard){.number = ledger->shard,
                                           .batches_done = sd_ledger_batches_done(ledger),
                                           .path = path});
    return SD_OK;
}

static enum sd_status read_ledgers(struct merger *merger, struct sd_error *err)
{
    SD_EACH(folder, merger->run->arguments.operands) {
        size_t known = merger->paths.count;
        struct stat status;
        if (access(*folder, R_OK) != 0 || stat(*folder, &status) != 0)
            return sd_fail(err, SD_EINPUT, "%s: cannot read: %s", *folder, strerror(errno));
        bool is_ledger = !S_ISDIR(status.st_mode) &&
                         strstr(basename(*folder), ".ledger"); /* Or one on the shelf. */
        struct sd_arena *arena = &merger->run->arena;
        SD_PUSH(
            merger->folders,
            sd_resolve_path(is_ledger ? sd_arena_format(arena, "%s/..", *folder) : *folder, arena));
        if (is_ledger)
            SD_PUSH(merger->paths, *folder);
        else
            sd_ledgers_find(*folder, arena, &merger->paths);
        /* It may be that of a shard which was killed at once. */
        if (merger->paths.count == known)
            SD_PUSH(merger->run->report.gaps,
                    sd_arena_format(arena, "%s holds no ledger", sd_printable(arena, *folder)));
    }
    SD_EACH(path, merger->paths)
        SD_TRY(read_shard_ledger(merger, *path, err));
    return merger->shards.count > 0
               ? SD_OK
               : sd_fail(
                     err, SD_EINPUT,
                     "%s holds no file I-of-N.ledger; name the --out folder of each shard of `sundew check`",
                     merger->run->arguments.operands.items[0]);
}

static enum sd_status open_as(struct invocation *run, const struct arguments *arguments,
                              struct sd_error *err)
{
    struct arguments own = run->arguments;
    sd_plan_free(&run->plan);
    sd_target_close(&run->target);
    run->plan = (struct sd_plan){0};
    run->arguments = *arguments;
    enum sd_status status = prepare_plan(run, err);
    run->arguments = own;
    return status;
}

/* The run is open as the shards' command has it today. Opens it as their release had it. */
static enum sd_status reopen_as_earlier(struct merger *merger, struct sd_error *err)
{
    struct invocation *run = merger->run;
    struct arguments former = merger->checked;
    merger->omissions.count = 0;
    run->plan.shard_count = 1; /* So that its description names no shard. */
    sd_first_search_omissions(&former.settings, &run->target, &run->plan, &run->arena,
                              &merger->omissions);
    sd_first_search_defaults(&former.settings, run->plan.files.count == 0 ? &former.bounds : NULL);
    return open_as(run, &former, err);
}

static enum sd_status try_plan(struct merger *merger, struct sd_error *err)
{
    struct invocation *run = merger->run;
    const struct sd_ledger *ledger = &merger->ledger;
    const char *port = merger->checked.operands.items[0];
    bool is_earlier = ledger->search < SD_SEARCH_VERSION;
    SD_TRY(require_own_port(run, port, &merger->folders, err));
    SD_TRY(open_as(run, &merger->checked, err));
    if (is_earlier)
        SD_TRY(reopen_as_earlier(merger, err));
    if (sd_is_same_run(ledger->identity, sd_run_identity(&run->target, &run->plan,
                                                         merger->checked.first, ledger->search)))
        return SD_OK;
    /* Such a port came with its release, so no identity can tell whether the rest is the same. */
    merger->is_other_build =
        is_earlier && !run->arguments.settings.target && !sd_is_port_path(port);
    if (merger->is_other_build)
        return SD_OK;
    return sd_fail(err, SD_EINPUT,
                   "the port or a file of workloads differs from what the shards checked");
}

/* The shards' files are looked for from here, and failing that from where they ran. */
static enum sd_status open_plan(struct merger *merger, struct sd_error *err)
{
    struct invocation *run = merger->run;
    SD_TRY(parse_arguments(&merger->ledger.command, FOR_CHECK, &merger->checked, err));
    if (merger->checked.operands.count != 1)
        return sd_fail(err, SD_EINPUT, "%s: the ledger is damaged: it names no port",
                       merger->shards.items->path);
    if (run->arguments.settings.target)
        merger->checked.operands.items[0] = run->arguments.settings.target;
    merger->checked.settings.distrusts_options = !run->arguments.trust;
    merger->checked.settings.start_digest =
        sd_arena_string(&run->arena, merger->ledger.start_digest);
    merger->checked.settings.start_folder =
        sd_resolve_path(sd_folder_of(SD_LAST(merger->shards).path, &run->arena), &run->arena);
    struct sd_error cause;
    enum sd_status status = try_plan(merger, &cause);
    int here = status == SD_OK ? -1 : open(".", O_PATH | O_CLOEXEC);
    if (here >= 0 && chdir(merger->ledger.folder) == 0) {
        status = try_plan(merger, &cause);
        status = fchdir(here) == 0 ? status : SD_ESYSTEM;
    }
    if (here >= 0)
        close(here);
    if (status != SD_OK)
        return sd_fail(
            err, status,
            "merging explains the findings anew, and so needs the files of `sundew check %.300s`: %.600s",
            sd_words_join(&merger->ledger.command, " ", &run->arena), cause.message);
    merger->ledger.next = merger->ledger.holes.count = 0;
    if (merger->is_other_build)
        sd_ledger_forget_code(&merger->ledger);
    return sd_ledger_check(&merger->ledger, &run->target, &run->plan, err);
}

static const char *name_undone(const struct merger *merger)
{
    uint64_t batches = merger->run->plan.batch_count;
    uint64_t count = merger->ledger.shard_count;
    struct sd_text text = {0};
    for (uint64_t number = 0, named = 0; number < SD_MIN(count, batches) && named <= NAMED_SHARDS;
         number++) {
        const struct shard *shard = NULL;
        SD_EACH(known, merger->shards)
            shard = known->number == number ? known : shard;
        if (shard && shard->batches_done == batches / count + (number < batches % count))
            continue;
        sd_text_add(&text,
                    named++ == NAMED_SHARDS ? ", and so on"
                                            : "%sshard %" PRIu64 "/%" PRIu64 " is %s",
                    text.count ? ", " : "", number, count, shard ? "unfinished" : "missing");
    }
    return text.count ? sd_text_finish(&text, &merger->run->arena) : NULL;
}

/* They come first among the limits, since the verdict's sentence quotes the first. */
static void state_omissions(const struct merger *merger)
{
    struct sd_report *report = &merger->run->report;
    struct sd_arena *arena = &merger->run->arena;
    struct sd_words limits = {0};
    SD_PUSH(limits, "an earlier release of Sundew ran the shards, and it checked less");
    SD_EACH(omission, merger->omissions)
        SD_PUSH(limits, sd_arena_format(arena, "that release %s", *omission));
    if (merger->is_other_build) {
        report->coverage.count = 0;
        SD_PUSH(
            limits,
            sd_arena_format(
                arena,
                "that release checked its own build of %s, so its warnings and line coverage are left out, and the command's files are taken to be unchanged",
                report->settings->port_name));
    }
    SD_EACH(limit, report->limits)
        SD_PUSH(limits, *limit);
    free(report->limits.items);
    report->limits = limits;
    report->scope = 0; /* It cannot show that an accepted bug is gone. */
}

static enum sd_status conclude_merge(struct merger *merger, struct sd_error *err)
{
    struct invocation *run = merger->run;
    SD_TRY(read_ledgers(merger, err));
    SD_TRY(open_plan(merger, err));
    SD_TRY(prepare_folder(run, err));
    SD_EACH(list, merger->checked.lacks)
        SD_PUSH(run->arguments.lacks, sd_arena_string(&run->arena, *list));
    struct sd_check check = {.first = merger->checked.first,
                             .has_baseline = run->arguments.baseline != NULL};
    bool is_earlier = merger->ledger.search < SD_SEARCH_VERSION;
    const struct sd_subject *subject = subject_of(run);
    if (is_earlier)
        SD_TRY(sd_ledger_renew_symptoms(&merger->ledger, subject, &check, &run->arena, &run->report,
                                        err));
    SD_TRY(sd_check_conclude(subject, &check, &merger->ledger, name_undone(merger), &run->arena,
                             &run->report, err));
    if (is_earlier)
        state_omissions(merger);
    if (merger->has_many_starts)
        SD_PUSH(
            run->report.assumptions,
            "the images that mkfs made for the shards are alike, though their bytes differ; --start gives all the same one");
    assert(!is_earlier || sd_decide(&run->report).verdict != SD_CLEAN); /* LED5 */
    return SD_OK;
}

static enum sd_status merge(struct invocation *run, struct sd_error *err)
{
    struct merger merger = {.run = run};
    sd_ledger_init(&merger.ledger);
    enum sd_status status = conclude_merge(&merger, err);
    if (status == SD_OK)
        run->target.settings = *sd_settings_keep(&run->target.settings, &run->arena);
    sd_ledger_free(&merger.ledger);
    free_arguments(&merger.checked);
    free(merger.omissions.items);
    free(merger.paths.items);
    free(merger.folders.items);
    free(merger.shards.items);
    return status;
}

enum sd_status command_merge(struct invocation *run, struct sd_error *err)
{
    return run_against_baseline(run, merge, err);
}
