#include "cli/cli.h"

#include "base/file.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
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
    struct arguments checked; /* The shards' own. */
};

static enum sd_status read_shard_ledger(struct merger *merger, const char *path,
                                        struct sd_error *err)
{
    struct sd_ledger *ledger = &merger->ledger;
    uint64_t identity = ledger->identity;
    uint64_t count = ledger->shard_count;
    SD_EACH(known, merger->shards) {
        if (sd_is_same_file(known->path, path))
            return SD_OK;
    }
    SD_TRY(sd_ledger_read(ledger, path, err));
    SD_TRY(sd_ledger_check_age(ledger, path, "run its shard again, without --resume", err));
    if (merger->shards.count > 0 && (ledger->identity != identity || ledger->shard_count != count))
        return sd_fail(err, SD_EINPUT, "%.400s and %.400s come from different runs: %s",
                       merger->shards.items->path, path,
                       ledger->identity != identity ? "the port, the workloads or a flag differs"
                                                    : "they count their shards differently");
    SD_EACH(known, merger->shards) {
        if (known->number == ledger->shard)
            return sd_fail(err, SD_EINPUT,
                           "%.400s and %.400s are both shard %" PRIu64 "; name only one",
                           known->path, path, ledger->shard);
    }
    SD_PUSH(merger->shards,
            (struct shard){ledger->shard, ledger->next - ledger->holes.count, path});
    return SD_OK;
}

static enum sd_status read_ledgers(struct merger *merger, struct sd_error *err)
{
    SD_EACH(folder, merger->run->arguments.operands) {
        size_t known = merger->paths.count;
        if (access(*folder, R_OK) != 0)
            return sd_fail(err, SD_EINPUT, "%s: cannot read: %s", *folder, strerror(errno));
        bool is_ledger = sd_ends_with(*folder, ".ledger");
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

static enum sd_status try_plan(struct merger *merger, struct sd_error *err)
{
    struct invocation *run = merger->run;
    struct arguments own = run->arguments;
    sd_plan_free(&run->plan);
    sd_target_close(&run->target);
    run->plan = (struct sd_plan){0};
    SD_TRY(require_own_port(run, merger->checked.operands.items[0], &merger->folders, err));
    run->arguments = merger->checked;
    enum sd_status status = prepare_plan(run, err);
    run->arguments = own;
    if (status == SD_OK &&
        sd_run_identity(&run->target, &run->plan, merger->checked.first) != merger->ledger.identity)
        return sd_fail(err, SD_EINPUT,
                       "the port or a file of workloads differs from what the shards checked");
    return status;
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
    merger->ledger.next = 0;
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
    return sd_check_conclude(subject_of(run), &check, &merger->ledger, name_undone(merger),
                             &run->arena, &run->report, err);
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
    free(merger.paths.items);
    free(merger.folders.items);
    free(merger.shards.items);
    return status;
}

enum sd_status command_merge(struct invocation *run, struct sd_error *err)
{
    return run_against_baseline(run, merge, err);
}
