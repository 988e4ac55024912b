#include "subjects/simulator/fuzz.h"

#include "base/plural.h"
#include "explore/explain/findings.h"
#include "explore/explain/shrink.h"
#include "explore/fuzz/run_seed.h"
#include "explore/fuzz/simplify.h"
#include "explore/run/coverage.h"
#include "explore/session/deadline.h"
#include "subjects/simulator/simulator.h"

#include <inttypes.h>
#include <string.h>

struct fuzzed {
    struct sd_option_cache option_cache;
    struct sd_seed_runner runner;
    struct sd_campaign campaign;
    struct sd_fuzz_scope scope;
};

static enum sd_status accepts(const char *text, const char *path, struct sd_error *err)
{
    struct sd_arena arena = {0};
    struct sd_port_seed seed;
    enum sd_status status = sd_port_seed_parse(text, path, &arena, &seed, err);
    if (status == SD_OK && seed.workload.calls.count == 0)
        status = sd_fail(err, SD_EINPUT, "%s: it holds no call", path);
    sd_port_seed_free(&seed);
    sd_arena_free(&arena);
    return status;
}

static void mutate(void *context, struct sd_random *random, const char *parent, const char *other,
                   struct sd_text *child)
{
    const struct fuzzed *fuzzed = context;
    const struct sd_target *target = fuzzed->option_cache.target;
    struct sd_thread_mutation mutation = {
        fuzzed->campaign.fuzz->threads, sd_uses(&target->settings, SD_DELAY_INJECTION),
        fuzzed->campaign.fuzz->merges_seeds && sd_uses(&target->settings, SD_SEED_MERGING)};
    sd_port_seed_mutate(&target->port, fuzzed->scope, &fuzzed->option_cache.option_values, mutation,
                        random, parent, other, child);
}

static void run(void *context, struct sd_fuzzer *fuzzer, const char *seed)
{
    sd_run_seed(&((struct fuzzed *)context)->runner, fuzzer, seed);
}

static bool shows(const struct sd_runner *runner, struct sd_workload *workload, uint64_t key)
{
    bool found = sd_workload_shows(runner, workload, key);
    runner->finish(runner->context); /* The target is about to be reopened. */
    return found;
}

static enum sd_status use_options(struct sd_option_cache *option_cache, struct sd_words *options,
                                  struct sd_error *err)
{
    return sd_option_cache_is_open(option_cache, options)
               ? SD_OK
               : sd_option_cache_open(option_cache, options, err);
}

/* Leaves the target open with only the options that the failure needs. */
static enum sd_status shed_options(const struct sd_runner *runner,
                                   struct sd_option_cache *option_cache, struct sd_port_seed *seed,
                                   uint64_t key, struct sd_error *err)
{
    struct sd_words *options = &seed->options;
    SD_TRY(use_options(option_cache, options, err));
    for (size_t i = options->count; i-- > 0 && !sd_deadline_is_near();) {
        const char *shed = options->items[i];
        options->items[i] = options->items[--options->count];
        if (use_options(option_cache, options, err) != SD_OK ||
            !shows(runner, &seed->workload, key))
            options->items[options->count++] = shed;
    }
    return use_options(option_cache, options, err);
}

static enum sd_status explain(struct fuzzed *fuzzed, struct sd_gathering *gathering,
                              const struct sd_fuzz_failure *failure, struct sd_error *err)
{
    struct sd_campaign *campaign = &fuzzed->campaign;
    struct sd_target *target = fuzzed->option_cache.target;
    struct sd_port_seed seed;
    enum sd_status status = sd_port_seed_parse(failure->seed, "", campaign->arena, &seed, err);
    /* The worker has crashed the earlier calls, so only the last need be. */
    seed.workload.setup_count = seed.workload.calls.count - SD_MIN(seed.workload.calls.count, 1);
    if (status == SD_OK)
        status = shed_options(&gathering->subject->runner, &fuzzed->option_cache, &seed,
                              failure->symptom.key, err);
    if (status == SD_OK)
        sd_findings_add(gathering, &failure->symptom, &seed.workload, failure->count);
    SD_EACH(finding, campaign->report->findings) {
        if (finding->settings == &target->settings)
            finding->settings = sd_settings_keep(finding->settings, campaign->arena);
    }
    sd_port_seed_free(&seed);
    return status;
}

static void simplify(const struct sd_gathering *gathering, struct sd_workload *workload,
                     const struct sd_symptom *symptom)
{
    const struct sd_target *target = gathering->shrink_context;
    sd_simplify(gathering->subject, workload, symptom, target->port.config.name_max,
                gathering->arena);
}

static enum sd_status explain_all(struct fuzzed *fuzzed, struct sd_error *err)
{
    struct sd_campaign *campaign = &fuzzed->campaign;
    struct sd_target *target = fuzzed->option_cache.target;
    struct sd_gathering gathering =
        sd_check_gathering(sd_simulator_bind(target, NULL, campaign->arena), &campaign->fuzz->check,
                           campaign->arena, campaign->report);
    gathering.is_fuzzing = true;
    gathering.shrink = simplify;
    gathering.shrink_context = target;
    enum sd_status status = SD_OK;
    SD_EACH(failure, campaign->failures) {
        if (status == SD_OK && sd_findings_admit(&gathering, &failure->symptom))
            status = explain(fuzzed, &gathering, failure, err);
    }
    sd_findings_end(&gathering);
    SD_TRY(status);
    return use_options(&fuzzed->option_cache, &(struct sd_words){0}, err);
}

static void conclude(struct fuzzed *fuzzed)
{
    struct sd_campaign *campaign = &fuzzed->campaign;
    struct sd_target *target = fuzzed->option_cache.target;
    struct sd_report *report = campaign->report;
    struct sd_arena *arena = campaign->arena;
    bool *reached = SD_NEW(arena, bool, target->port.image.blocks.count);
    sd_seed_coverage(&target->port, campaign->discoveries, reached);
    sd_coverage_report(&target->port, reached, arena, report);
    sd_diagnostics_report(&campaign->results.diagnostics, target, arena, report);
    SD_PUSH(report->assumptions, campaign->results.totals.counts.schedules
                                     ? sd_arena_format(arena, "one random schedule a workload; %s",
                                                       sd_describe_threads())
                                     : sd_describe_one_thread(target));
    sd_state_crash_assumptions(target, 0, arena, &report->assumptions);
    if (fuzzed->option_cache.option_values.count > 0)
        SD_PUSH(
            report->assumptions,
            sd_arena_format(arena, "options vary among %s",
                            sd_printable(arena, sd_words_join(&fuzzed->option_cache.option_values,
                                                              " ", arena))));
    if (fuzzed->scope.bounds)
        SD_PUSH(report->assumptions, sd_arena_format(arena, "new calls come from the bounds %s",
                                                     fuzzed->scope.bounds->bounds.name));
    if (fuzzed->scope.setup.count > 0)
        SD_PUSH(report->assumptions,
                sd_arena_format(arena, "new workloads begin with %zu set-up call%s",
                                fuzzed->scope.setup.count, sd_plural(fuzzed->scope.setup.count)));
    if (campaign->results.skipped > 0)
        SD_PUSH(
            report->gaps,
            sd_arena_format(
                arena,
                "%" PRIu64
                " of the runs %s ran out of space without a fill line, outgrew --memory, left the contract's scope, or had calls or options that the port lacks",
                campaign->results.skipped,
                sd_agree(campaign->results.skipped, "was dropped: it", "were dropped: they")));
    sd_campaign_conclude(campaign);
}

static const char limit[] =
    "a call is crashed everywhere if its path is rare, and otherwise only if it is the last, once it has returned";

enum sd_status sd_fuzz_port(struct sd_target *target, struct sd_fuzzed_port port,
                            struct sd_fuzz_scope scope, const struct sd_fuzz *fuzz,
                            struct sd_arena *arena, struct sd_report *report, struct sd_error *err)
{
    double cpu_before = sd_cpu_seconds();
    *report = (struct sd_report){.settings = &target->settings};
    const char *refusal = target->subject->no_fuzzing;
    if (refusal)
        return sd_fail(err, SD_EINPUT, "%s", refusal);
    struct fuzzed fuzzed = {.option_cache = {.target = target, .port = port},
                            .runner = {.option_cache = &fuzzed.option_cache, .setup = scope.setup},
                            .scope = scope,
                            .campaign = {.fuzz = fuzz,
                                         .subject = {.context = &fuzzed,
                                                     .limit = limit,
                                                     .is_dear = target->port.calls.boot != NULL,
                                                     .accepts = accepts,
                                                     .mutate = mutate,
                                                     .run = run},
                                         .arena = arena,
                                         .report = report}};
    sd_option_cache_init(&fuzzed.option_cache, arena);
    enum sd_status status = sd_campaign_run(&fuzzed.campaign, err);
    if (status == SD_OK)
        status = explain_all(&fuzzed, err);
    if (status == SD_OK)
        conclude(&fuzzed);
    sd_campaign_free(&fuzzed.campaign);
    sd_option_cache_free(&fuzzed.option_cache);
    report->cpu_seconds = sd_cpu_seconds() - cpu_before;
    return status;
}
