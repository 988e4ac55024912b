/* subjects/pmem/fuzz.c: a real program as a subject of the fuzzer. A seed is a script. */
#include "subjects/pmem/subject.h"

#include "base/plural.h"
#include "subjects/pmem/mutate_commands.h"
#include "subjects/pmem/runner.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>

enum {
    PATH_DEPTH = 2,
    PROCESS_EFFORT = 20000,
    ODDS_OF_A_KNOWN_PATH = 64,
    IMAGE_LIMIT = 1 /* Seeds from one run. */
};

struct fuzzed {
    struct sd_pmem_run *run;
    struct sd_words dictionary;
    struct sd_campaign campaign;

    /* A worker's. */
    struct sd_fuzzer *fuzzer;
    struct sd_pmem_guide guide;
    struct sd_arena arena;
    struct sd_words script;
    size_t images;
};

static enum sd_status accepts(const char *text, const char *path, struct sd_error *err)
{
    struct sd_words commands = {0};
    char *copy = sd_strdup(text);
    enum sd_status status = sd_commands_parse(copy, path, &commands, err);
    free(commands.items);
    free(copy);
    return status;
}

static void mutate(void *context, struct sd_random *random, const char *parent, const char *other,
                   struct sd_text *child)
{
    const struct fuzzed *fuzzed = context;
    sd_script_mutate(fuzzed->run->scratch_pool.program->commands, fuzzed->dictionary, random,
                     parent, other, child);
}

static const char *format_seed(struct fuzzed *fuzzed, size_t count, const char *last)
{
    struct sd_text text = {0};
    for (size_t i = 0; i < count; i++)
        sd_text_add(&text, "%s\n", fuzzed->script.items[i]);
    if (last)
        sd_text_add(&text, "%s\n", last);
    return sd_text_finish(&text, &fuzzed->arena);
}

static bool recovered(void *context, const struct sd_wire *wire)
{
    struct fuzzed *fuzzed = context;
    struct sd_feedback *feedback = fuzzed->fuzzer->feedback;
    const struct sd_wire_record *records = (const void *)wire->records;
    sd_feedback_begin(feedback);
    feedback->effort += PROCESS_EFFORT / 4;
    for (size_t i = 0; i < sd_wire_plain_records(wire); i++) {
        if (records[i].kind == SD_WIRE_PATH_STEP)
            sd_feedback_access(feedback, (uint32_t)records[i].offset, 0, 1, true);
    }
    return sd_feedback_end(feedback, SD_IN_RECOVERY) == SD_NEW_PATH;
}

static void offer(void *context, const char *crash_line)
{
    struct fuzzed *fuzzed = context;
    if (!fuzzed->fuzzer->replays && fuzzed->images++ < IMAGE_LIMIT)
        sd_fuzzer_keep(fuzzed->fuzzer,
                       format_seed(fuzzed, fuzzed->run->earlier + fuzzed->run->step, crash_line),
                       SD_NEW_COUNT);
}

/* Which lines a library has changed depends on addresses, and says nothing about paths. */
static enum sd_novelty follow(struct fuzzed *fuzzed, size_t step)
{
    const struct sd_pmem_run *run = fuzzed->run;
    const struct sd_recording *recording = &run->recorded.recording;
    struct sd_feedback *feedback = fuzzed->fuzzer->feedback;
    sd_feedback_begin(feedback);
    for (size_t i = recording->steps.items[step].first; i < sd_step_end(recording, step); i++) {
        const struct sd_event *event = &recording->events.items[i];
        if (!(recording->marks.items[i] & SD_INFERRED) &&
            (sd_is_fence(event) || !(recording->marks.items[i] & SD_BY_LIBRARY)))
            sd_feedback_access(feedback,
                               sd_site_hash(run, &event->site, PATH_DEPTH) +
                                   (uint32_t)sd_event_kind_hash(event->kind),
                               0, 1, sd_is_store(event));
    }
    SD_EACH(addition, recording->additions) {
        if (addition->step == step)
            sd_feedback_access(feedback, sd_site_hash(run, &addition->site, PATH_DEPTH), 0, 1,
                               true);
    }
    return sd_feedback_end(feedback, SD_IN_CALL);
}

/* False if nothing later is worth looking at. */
static bool crash(struct fuzzed *fuzzed, size_t step)
{
    struct sd_pmem_run *run = fuzzed->run;
    struct sd_fuzzer *fuzzer = fuzzed->fuzzer;
    sd_pmem_crash(run, step);
    SD_EACH(failure, run->failures)
        sd_fuzzer_fail(fuzzer, failure,
                       sd_fuzzer_is_news(fuzzer, failure->key, failure->call_count)
                           ? format_seed(fuzzed, failure->call_count, NULL)
                           : NULL);
    if (*run->trouble.message && !*fuzzer->stop)
        sd_error_set(&fuzzer->unjudged, "some runs were not judged, as after `%.200s`: %.700s",
                     sd_words_join(&(struct sd_words){.items = fuzzed->script.items,
                                                      .count = run->earlier + step},
                                   "; ", &fuzzed->arena),
                     run->trouble.message);
    if (*run->trouble.message || *fuzzer->stop)
        return false;
    if (step == 0 && run->earlier == 0)
        run->shared->has_crashed_start_up = true;
    /* Only a failure that takes no crash leaves the later commands a damaged pool. */
    SD_EACH(failure, run->failures) {
        if (run->wants_first || failure->stays)
            return false;
    }
    return true;
}

static void run_steps(struct fuzzed *fuzzed)
{
    struct sd_pmem_run *run = fuzzed->run;
    struct sd_fuzzer *fuzzer = fuzzed->fuzzer;
    size_t count = run->recorded.recording.steps.count;
    enum sd_novelty best = SD_NOTHING_NEW;
    size_t novel = 0;
    for (size_t step = 0; step < count && !*fuzzer->stop; step++) {
        enum sd_novelty novelty = follow(fuzzed, step);
        bool is_due =
            step + 1 == count && (fuzzer->replays || fuzzer->feedback->kind == SD_NO_FEEDBACK ||
                                  sd_one_in(&fuzzer->random, ODDS_OF_A_KNOWN_PATH));
        bool is_start_up = step == 0 && run->earlier == 0 && !run->shared->has_crashed_start_up;
        if ((novelty == SD_NEW_PATH || is_due || is_start_up) && !crash(fuzzed, step))
            break;
        best = SD_MAX(best, novelty);
        novel = novelty ? run->earlier + step : novel;
    }
    if (novel > 0)
        sd_fuzzer_keep(fuzzer, format_seed(fuzzed, novel, NULL), best);
    sd_pmem_diagnose(run);
}

/* A mutant that the program refuses is nothing to check. One that Sundew cannot follow is. */
static void note_unjudged(struct fuzzed *fuzzed, enum sd_status status,
                          const struct sd_error *cause)
{
    const struct sd_pmem_run *run = fuzzed->run;
    const char *why = NULL;
    if (status == SD_OK && sd_has_succeeded(run->recorded.ending))
        why = sd_pmem_why_uncheckable(run, &fuzzed->arena);
    else if (status != SD_OK && run->scratch_pool.runner.filter.has_refused)
        why = cause->message;
    if (why)
        sd_error_set(&fuzzed->fuzzer->unjudged, "some runs were not judged, as `%.200s`: %.700s",
                     sd_words_join(&fuzzed->script, "; ", &fuzzed->arena), why);
}

static void run_script(struct fuzzed *fuzzed, const char *seed)
{
    struct sd_pmem_run *run = fuzzed->run;
    struct sd_fuzzer *fuzzer = fuzzed->fuzzer;
    fuzzed->guide =
        (struct sd_pmem_guide){.context = fuzzed, .recovered = recovered, .offer = offer};
    fuzzed->script.count = fuzzed->images = 0;
    run->guide = &fuzzed->guide;
    run->scratch_pool.halt = (struct sd_halt){.flag = fuzzer->stop};
    fuzzer->feedback->effort += PROCESS_EFFORT;
    sd_arena_release(&fuzzed->arena, 0);
    sd_totals_clear(&run->totals);
    *run->trouble.message = '\0';
    struct sd_error cause;
    enum sd_status status =
        sd_commands_parse(sd_arena_string(&fuzzed->arena, seed), "", &fuzzed->script, &cause);
    status = status == SD_OK ? sd_pmem_play(run, fuzzed->script, &cause) : status;
    struct sd_exit exit = run->recorded.ending;
    if (status == SD_OK && sd_has_succeeded(exit))
        status = sd_pmem_test_reads(run, &cause);
    if (*fuzzer->stop)
        return;
    if (status == SD_ESYSTEM) {
        fuzzer->trouble = cause;
    } else if (status == SD_OK && WIFSIGNALED(exit.status) && !exit.has_hung) {
        struct sd_failure failure = {
            .key = SD_CRASH_FREE_KEY,
            .problem = {.kind = SD_FAULT, .text = sd_exit_text(exit, &fuzzed->arena)},
            .call_count = fuzzed->script.count};
        sd_fuzzer_fail(fuzzer, &failure,
                       sd_fuzzer_is_news(fuzzer, failure.key, failure.call_count) ? seed : NULL);
    } else if (status != SD_OK || !sd_has_succeeded(exit) || run->recorded.missed != UINT64_MAX) {
        note_unjudged(fuzzed, status, &cause);
        fuzzer->skipped++;
    } else {
        run_steps(fuzzed);
    }
    sd_totals_add(&fuzzer->totals, &run->totals);
    SD_EACH(diagnostic, run->diagnostics)
        sd_diagnostics_add(&fuzzer->diagnostics, *diagnostic);
}

static void run_seed(void *context, struct sd_fuzzer *fuzzer, const char *seed)
{
    struct fuzzed *fuzzed = context;
    if (!fuzzed->fuzzer) {
        if (sd_pmem_fork(fuzzed->run, &fuzzer->trouble) != SD_OK)
            return;
        fuzzed->fuzzer = fuzzer;
        /* Only a seed's last process is crashed, so the first start-up might never be. A program
         * may refuse an empty input, and then the first seed of one process stands in. */
        uint64_t skipped = fuzzer->skipped;
        run_script(fuzzed, "");
        fuzzer->skipped = skipped;
    }
    run_script(fuzzed, seed);
}

static void retire(void *context)
{
    sd_launcher_close(&((struct fuzzed *)context)->run->scratch_pool.checker);
}

static void gather_findings(struct fuzzed *fuzzed)
{
    struct sd_campaign *campaign = &fuzzed->campaign;
    struct sd_pmem_runner runner = {.run = fuzzed->run};
    struct sd_subject subject = sd_pmem_bind(&runner);
    struct sd_gathering gathering =
        sd_check_gathering(&subject, &campaign->fuzz->check, campaign->arena, campaign->report);
    gathering.is_fuzzing = true;
    SD_EACH(failure, campaign->failures) {
        struct sd_words script = {0};
        struct sd_workload workload = {0};
        struct sd_error ignored;
        if (!sd_findings_admit(&gathering, &failure->symptom))
            continue;
        sd_commands_parse(sd_arena_string(campaign->arena, failure->seed), "", &script, &ignored);
        sd_pmem_workload_of(script, &workload);
        sd_findings_add(&gathering, &failure->symptom, &workload, failure->count);
        free(workload.calls.items);
        free(script.items);
    }
    sd_findings_end(&gathering);
    sd_pmem_runner_free(&runner);
}

static void conclude(struct fuzzed *fuzzed)
{
    struct sd_campaign *campaign = &fuzzed->campaign;
    struct sd_report *report = campaign->report;
    size_t count = campaign->failures.count;
    sd_pmem_annotate(fuzzed->run, &campaign->results.diagnostics, campaign->arena, report);
    if (count == 0 && campaign->results.totals.counts.points > 0)
        sd_pmem_doubt_pass(fuzzed->run, report);
    if (!fuzzed->run->shared->has_crashed_start_up && count == 0) {
        SD_PUSH(report->gaps, "the program's first start-up was never crashed");
        report->unfinished = true;
    }
    if (campaign->results.skipped > 0)
        SD_PUSH(
            report->gaps,
            sd_arena_format(
                campaign->arena,
                "%" PRIu64
                " of the runs %s dropped: with no crash, the program refused its input, hung, or exceeded a limit",
                campaign->results.skipped, sd_agree(campaign->results.skipped, "was", "were")));
    gather_findings(fuzzed);
    sd_campaign_conclude(campaign);
}

static const char limit[] = "a command is crashed only if its PM path is new, or now and then";

enum sd_status sd_pmem_fuzz(struct sd_pmem_run *run, const struct sd_fuzz *fuzz,
                            struct sd_words dictionary, struct sd_arena *arena,
                            struct sd_report *report, struct sd_error *err)
{
    double cpu_before = sd_cpu_seconds();
    *report = (struct sd_report){.settings = &run->settings};
    if (sd_pmem_why_uncheckable(run, arena))
        return sd_fail(err, SD_EINPUT, "%s", sd_pmem_why_uncheckable(run, arena));
    SD_TRY(sd_pmem_verify(run, err));
    SD_TRY(sd_pmem_test_reads(run, err));
    /* The campaign counts the time from its own start. */
    struct sd_fuzz rest = *fuzz;
    if (run->scratch_pool.halt.deadline > 0)
        rest.check.seconds = SD_MAX(run->scratch_pool.halt.deadline - sd_now(), DBL_MIN);
    struct fuzzed fuzzed = {.run = run,
                            .dictionary = dictionary,
                            .campaign = {.fuzz = &rest,
                                         .subject = {.context = &fuzzed,
                                                     .limit = limit,
                                                     .accepts = accepts,
                                                     .mutate = mutate,
                                                     .run = run_seed,
                                                     .retire = retire},
                                         .arena = arena,
                                         .report = report}};
    enum sd_status status = sd_campaign_run(&fuzzed.campaign, err);
    if (status == SD_OK)
        conclude(&fuzzed);
    sd_campaign_free(&fuzzed.campaign);
    report->cpu_seconds = sd_cpu_seconds() - cpu_before;
    return status;
}
