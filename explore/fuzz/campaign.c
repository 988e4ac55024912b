/* explore/fuzz/campaign.c: the parent's side. */
#include "explore/fuzz/campaign.h"

#include "base/file.h"
#include "base/plural.h"
#include "explore/session/deadline.h"

#include <inttypes.h>
#include <string.h>

enum {
    SAMPLE_LIMIT = 400,
    COMPLAINT_LIMIT = 10
};

static void add_note(struct sd_campaign *campaign, const char *note)
{
    SD_EACH(known, campaign->report->gaps) {
        if (strcmp(*known, note) == 0)
            return;
    }
    SD_PUSH(campaign->report->gaps, sd_printable(campaign->arena, note));
}

static void warn(struct sd_campaign *campaign, const char *summary)
{
    SD_PUSH(campaign->report->warnings,
            (struct sd_warning){.kind = "damaged-seed",
                                .summary = summary,
                                .source = {.name = "", .path = "", .code = ""},
                                .always = true});
}

static void add_failure(struct sd_campaign *campaign, const struct sd_symptom *symptom,
                        const char *seed)
{
    struct sd_fuzz_failure *failure = NULL;
    SD_EACH(known, campaign->failures)
        failure = known->symptom.key == symptom->key ? known : failure;
    if (!failure && !seed)
        return;
    if (!failure) {
        SD_PUSH(campaign->failures, (struct sd_fuzz_failure){.symptom.call_count = SIZE_MAX});
        failure = &SD_LAST(campaign->failures);
    }
    failure->count++;
    campaign->has_finding = campaign->has_finding || sd_is_finding(symptom);
    if (!seed || symptom->call_count >= failure->symptom.call_count)
        return;
    failure->symptom = *symptom;
    failure->seed = sd_arena_string(campaign->arena, seed);
}

static void receive(void *context, uint64_t batch, const struct sd_text *reply)
{
    (void)batch;
    struct sd_campaign *campaign = context;
    struct sd_fuzzing *status = campaign->report->fuzzing;
    struct sd_round_summary round;
    memcpy(&round, reply->items, sizeof round);
    char *cursor = reply->items + sizeof round;
    for (const char *end = cursor + round.failure_bytes; cursor < end;
         cursor += strlen(cursor) + 1) {
        struct sd_symptom symptom;
        memcpy(&symptom, cursor, sizeof symptom);
        cursor += sizeof symptom;
        bool has_seed = *cursor++;
        add_failure(campaign, &symptom, has_seed ? cursor : NULL);
    }
    sd_batch_results_add(
        &campaign->results,
        &(struct sd_text){cursor, reply->count - (size_t)(cursor - reply->items), 0});
    campaign->replayed += round.replayed;
    campaign->failing_left -= round.failing_replayed;
    status->seeds += round.kept - round.removed;
    status->removed += round.removed;
    if (*round.complaint.message && campaign->report->warnings.count < COMPLAINT_LIMIT)
        warn(campaign,
             sd_arena_format(campaign->arena, "a seed was skipped: %s", round.complaint.message));
    if (*round.unjudged.message && !campaign->has_unjudged) {
        add_note(campaign, round.unjudged.message);
        campaign->has_unjudged = true;
    }
    if (*round.trouble.message && !campaign->report->unfinished) {
        add_note(campaign, round.trouble.message);
        campaign->report->unfinished = true;
    }
    if (*round.trouble.message || (campaign->fuzz->check.first && campaign->has_finding))
        campaign->pool.limit = 0;
}

static void died(void *context, uint64_t batch, const char *cause, bool retried)
{
    (void)batch, (void)retried;
    struct sd_campaign *campaign = context;
    add_note(campaign, sd_arena_format(campaign->arena,
                                       "a worker died (%s), so some runs may be missing", cause));
    /* Tried again, its seeds would seem to add nothing. */
    if (campaign->fuzz->minimizes)
        campaign->pool.limit = 0;
    campaign->report->unfinished = true;
}

static void retire(void *context)
{
    const struct sd_fuzz_subject *subject = &((struct sd_campaign *)context)->subject;
    if (subject->retire)
        subject->retire(subject->context);
}

static void take_sample(struct sd_fuzzing *status)
{
    if (status->samples.count == SAMPLE_LIMIT) {
        status->samples.count /= 2;
        for (size_t i = 0; i < status->samples.count; i++)
            status->samples.items[i] = status->samples.items[2 * i];
    }
    status->samples.items[status->samples.count++] = status->now;
}

static void tick(void *context)
{
    struct sd_campaign *campaign = context;
    const struct sd_fuzz *fuzz = campaign->fuzz;
    struct sd_fuzzing *status = campaign->report->fuzzing;
    struct sd_coverage_sample before = status->now;
    status->now =
        (struct sd_coverage_sample){sd_now() - campaign->start, campaign->discoveries->branch_count,
                                    campaign->discoveries->path_count};
    status->runs = campaign->results.workloads;
    status->failing = 0;
    SD_EACH(failure, campaign->failures)
        status->failing += !failure->symptom.is_further;
    if (status->now.paths != before.paths || status->now.branches != before.branches ||
        status->alias_pairs != campaign->discoveries->alias_count)
        status->last_discovery = status->now.seconds;
    status->alias_pairs = campaign->discoveries->alias_count;
    if (status->now.seconds > SD_LAST(status->samples).seconds * (1 + 2.0 / SAMPLE_LIMIT))
        take_sample(status);
    if (sd_check_must_stop(&fuzz->check, status->now.seconds)) {
        campaign->interrupted = true;
        campaign->pool.limit = 0;
    }
    if (fuzz->progress)
        fuzz->progress(status);
}

static int compare_seeds(const void *first, const void *second)
{
    const char *a = ((const struct sd_seed *)first)->text;
    const char *b = ((const struct sd_seed *)second)->text;
    size_t a_length = strlen(a);
    size_t b_length = strlen(b);
    if (a_length != b_length)
        return a_length < b_length ? -1 : 1;
    return strcmp(a, b);
}

static int compare_failing_first(const void *first, const void *second)
{
    int order =
        ((const struct sd_seed *)second)->has_failed - ((const struct sd_seed *)first)->has_failed;
    return order ? order : compare_seeds(first, second);
}

static int compare_failures(const void *first, const void *second)
{
    const struct sd_symptom *a = &((const struct sd_fuzz_failure *)first)->symptom;
    const struct sd_symptom *b = &((const struct sd_fuzz_failure *)second)->symptom;
    if (sd_is_finding(a) != sd_is_finding(b))
        return sd_is_finding(a) ? -1 : 1;
    if (a->is_further != b->is_further)
        return a->is_further ? 1 : -1;
    if (a->call_count != b->call_count)
        return a->call_count < b->call_count ? -1 : 1;
    return a->key < b->key ? -1 : a->key > b->key;
}

static enum sd_status open_corpus(struct sd_campaign *campaign, struct sd_error *err)
{
    const struct sd_fuzz *fuzz = campaign->fuzz;
    struct sd_corpus *corpus = &campaign->corpus;
    *corpus = (struct sd_corpus){
        .folder = fuzz->corpus,
        .target = sd_arena_string(campaign->arena, campaign->report->settings->port_name),
        .accepts = campaign->subject.accepts,
        .byte_limit = sd_cache_size(campaign->report->settings)};
    /* Workers exchange seeds through a folder. */
    if (!fuzz->corpus && fuzz->check.jobs > 1 &&
        !(corpus->folder = sd_make_temporary_folder(campaign->arena, err)))
        return SD_ESYSTEM;
    if (fuzz->corpus)
        SD_TRY(sd_make_writable_folder(fuzz->corpus, err));
    struct sd_words complaints = {0};
    struct sd_words lost_failures = {0};
    sd_corpus_read(corpus, campaign->arena, &complaints, &lost_failures);
    for (size_t i = 0; i < SD_MIN(lost_failures.count, (size_t)COMPLAINT_LIMIT); i++)
        add_note(campaign,
                 sd_arena_format(campaign->arena, SD_LOST_FAILURE "%s", lost_failures.items[i]));
    campaign->has_unjudged = lost_failures.count > 0;
    free(lost_failures.items);
    for (size_t i = 0; i < complaints.count && i <= COMPLAINT_LIMIT; i++)
        warn(campaign,
             i < COMPLAINT_LIMIT
                 ? sd_arena_format(campaign->arena, "a seed was skipped: %s", complaints.items[i])
                 : sd_arena_format(campaign->arena, "%zu more %s skipped", complaints.count - i,
                                   sd_agree(complaints.count - i, "seed was", "seeds were")));
    free(complaints.items);
    if (corpus->seeds.count > 0)
        qsort(corpus->seeds.items, corpus->seeds.count, sizeof *corpus->seeds.items,
              fuzz->minimizes ? compare_seeds : compare_failing_first);
    SD_EACH(seed, corpus->seeds)
        campaign->failing_left += seed->has_failed;
    campaign->report->fuzzing->seeds = campaign->stored_count = corpus->seeds.count;
    campaign->replay_batches = (corpus->seeds.count + SD_ROUND - 1) / SD_ROUND;
    return fuzz->minimizes && corpus->seeds.count == 0
               ? sd_fail(err, SD_EINPUT, "%s holds no seed to minimize", fuzz->corpus)
               : SD_OK;
}

static uint64_t count_rounds(const struct sd_fuzz *fuzz)
{
    if (fuzz->minimizes)
        return 0;
    return fuzz->runs ? (fuzz->runs + SD_ROUND - 1) / SD_ROUND : INT64_MAX;
}

enum sd_status sd_campaign_run(struct sd_campaign *campaign, struct sd_error *err)
{
    const struct sd_fuzz *fuzz = campaign->fuzz;
    struct sd_fuzzing *status = campaign->report->fuzzing =
        SD_NEW(campaign->arena, struct sd_fuzzing, 1);
    *status = (struct sd_fuzzing){
        .seed = fuzz->seed,
        .feedback = sd_feedback_names[fuzz->feedback],
        .corpus = fuzz->corpus,
        .minimized = fuzz->minimizes,
        .samples = {SD_NEW(campaign->arena, struct sd_coverage_sample, SAMPLE_LIMIT), 1}};
    sd_batch_results_init(&campaign->results);
    campaign->start = sd_now();
    sd_deadline_start(fuzz->check.seconds, fuzz->check.interrupted);
    SD_TRY(open_corpus(campaign, err));
    campaign->discoveries = sd_shared_new(sizeof *campaign->discoveries);
    if (!campaign->discoveries)
        return sd_fail(err, SD_ESYSTEM, "cannot share memory with workers");
    campaign->pool = (struct sd_pool){.context = campaign,
                                      .jobs = fuzz->minimizes ? 1 : fuzz->check.jobs,
                                      .limit = campaign->replay_batches + count_rounds(fuzz),
                                      .work = sd_fuzzer_work,
                                      .retire = retire,
                                      .receive = receive,
                                      .died = died,
                                      .tick = tick};
    double cpu_before = sd_cpu_seconds();
    SD_TRY(sd_pool_run(&campaign->pool, err));
    status->cpu_seconds = sd_cpu_seconds() - cpu_before;
    take_sample(status);
    if (campaign->failures.count > 0)
        qsort(campaign->failures.items, campaign->failures.count, sizeof *campaign->failures.items,
              compare_failures);
    return SD_OK;
}

/* NULL if the campaign has come to its planned end. Without a number of runs, that is the time
 * limit or Ctrl-C. */
static const char *describe_undone(const struct sd_campaign *campaign)
{
    const struct sd_fuzz *fuzz = campaign->fuzz;
    const struct sd_batch_results *results = &campaign->results;
    uint64_t runs = results->workloads + campaign->replayed;
    if (fuzz->check.first && campaign->has_finding)
        return "stopped at the first finding";
    if (campaign->interrupted &&
        (fuzz->minimizes || (results->workloads < fuzz->runs && fuzz->check.seconds == 0) ||
         runs == 0))
        return "it was stopped before the planned runs were made";
    if (campaign->failing_left > 0)
        return "it was stopped before every failing seed of the corpus had run again";
    if (results->skipped >= SD_MAX(runs, 1U) &&
        (fuzz->minimizes || results->totals.counts.points == 0))
        return "no run was checked";
    return NULL;
}

void sd_campaign_conclude(const struct sd_campaign *campaign)
{
    const struct sd_fuzz *fuzz = campaign->fuzz;
    struct sd_report *report = campaign->report;
    sd_batch_results_report(&campaign->results, campaign->arena, report);
    report->workloads_skipped = campaign->results.skipped;
    report->workloads = report->workloads_planned =
        campaign->results.workloads + campaign->replayed;
    sd_report_memory(report, campaign->pool.peak_kilobytes, campaign->arena);
    report->bounds =
        fuzz->minimizes
            ? "the seeds of the corpus"
            : sd_arena_format(campaign->arena, "fuzzing with --seed %" PRIu64 " and --feedback %s",
                              fuzz->seed, report->fuzzing->feedback);
    const char *undone = describe_undone(campaign);
    if (undone)
        SD_PUSH(report->gaps, undone);
    report->unfinished = report->unfinished || undone || campaign->has_unjudged;
    if (campaign->results.totals.counts.unaccounted_points > 0) {
        SD_PUSH(report->gaps,
                sd_arena_format(
                    campaign->arena,
                    "at some crash points the recoveries do not add up to the model's states: %s",
                    campaign->results.limit ? sd_printable(campaign->arena, campaign->results.limit)
                                            : "this is a bug in Sundew"));
        report->unfinished = true;
    }
    SD_PUSH(report->limits, campaign->subject.limit);
}

void sd_campaign_free(struct sd_campaign *campaign)
{
    if (campaign->corpus.folder && !campaign->fuzz->corpus)
        sd_remove_folder(campaign->corpus.folder);
    sd_corpus_free(&campaign->corpus);
    sd_batch_results_free(&campaign->results);
    sd_shared_free(campaign->discoveries, sizeof *campaign->discoveries);
    free(campaign->failures.items);
}
