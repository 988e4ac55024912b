#include "cli/cli.h"

#include "subjects/simulator/fuzz.h"

#include <inttypes.h>

enum {
    FUZZING_BUDGET = 64
};

static void show_status(const struct sd_fuzzing *status)
{
    show_line(status->now.seconds,
              "%.0f runs/s, %" PRIu64 " failing, last find %.0f s ago, %" PRIu64 " blocks, %" PRIu64
              " paths, %" PRIu64 " seeds, %" PRIu64 " runs",
              (double)status->runs / status->now.seconds, status->failing,
              status->now.seconds - status->last_discovery, status->now.branches, status->now.paths,
              status->seeds, status->runs);
}

enum sd_status begin_fuzzing(struct invocation *run, struct sd_fuzz *fuzz, struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    size_t feedback = SD_FULL_FEEDBACK;
    if (arguments->feedback)
        SD_TRY(sd_match_word(arguments->feedback, "value of --feedback", sd_feedback_names,
                             SD_FEEDBACK_KIND_COUNT, &feedback, err));
    if (arguments->minimize &&
        (!arguments->corpus || arguments->runs || arguments->feedback || arguments->first))
        return sd_fail(
            err, SD_EINPUT,
            "--minimize needs --corpus DIR, and takes none of --runs, --feedback and --first");
    if (arguments->shard_text && (!arguments->corpus || arguments->minimize))
        return sd_fail(
            err, SD_EINPUT,
            "shards of a fuzzer exchange seeds through --corpus DIR, which they need; --minimize does not apply");
    if (arguments->merges_seeds && !arguments->threads)
        return sd_fail(err, SD_EINPUT, "--merge-seeds applies to threads; add --threads 2");
    *fuzz = (struct sd_fuzz){.shard = arguments->shard,
                             .check = begin_run(run),
                             .runs = arguments->runs,
                             .seed = arguments->seed,
                             .threads = (unsigned)arguments->threads,
                             .merges_seeds = arguments->merges_seeds,
                             .corpus = arguments->corpus,
                             .feedback = (enum sd_feedback_kind)feedback,
                             .minimizes = arguments->minimize};
    fuzz->progress = fuzz->check.progress ? show_status : NULL;
    return SD_OK;
}

static enum sd_status open_with_scope(struct invocation *run, struct sd_fuzz_scope *scope,
                                      struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    if (!arguments->bounds && !arguments->setup_file)
        return open_named_target(run, err);
    if (arguments->bounds && arguments->threads)
        return sd_fail(
            err, SD_EINPUT,
            "the fuzzer chooses the calls of threads itself, so --bounds does not apply");
    SD_TRY(prepare_plan(run, err));
    if (arguments->bounds && run->plan.size == 0)
        return sd_fail(err, SD_EINPUT, "the port lacks every call of %s", run->plan.bounds.name);
    SD_EACH(call, run->plan.setup.calls) {
        if (call->op == SD_FILL && arguments->threads)
            return sd_fail(err, SD_EINPUT, "threads cannot run on a filled device");
    }
    scope->setup = run->plan.setup.calls;
    scope->bounds = arguments->bounds ? &run->plan : NULL;
    return SD_OK;
}

static enum sd_status fuzz_port(struct invocation *run, struct sd_error *err)
{
    struct arguments *arguments = &run->arguments;
    struct sd_fuzz fuzz;
    arguments->settings.budget = arguments->budget ? arguments->budget : FUZZING_BUDGET;
    SD_TRY(begin_fuzzing(run, &fuzz, err));
    struct sd_fuzz_scope scope = {0};
    SD_TRY(open_with_scope(run, &scope, err));
    SD_TRY(prepare_folder(run, err));
    return sd_fuzz_port(
        &run->target, (struct sd_fuzzed_port){&arguments->settings, arguments->contract, run->home},
        scope, &fuzz, &run->arena, &run->report, err);
}

enum sd_status command_fuzz(struct invocation *run, struct sd_error *err)
{
    return run_against_baseline(run, fuzz_port, err);
}
