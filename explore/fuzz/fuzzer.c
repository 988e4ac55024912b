/* explore/fuzz/fuzzer.c: a worker's side of campaign.h. */
#include "explore/fuzz/campaign.h"

#include <string.h>
#include <unistd.h>

enum {
    BLIND_DEPTH = 8,
    /* Where runs are dear, rounds are short and some begin afresh. Otherwise the few that there is
     * time for would all stem from one workload. */
    DEAR_ROUND = 8,
    DEAR_BLIND_ODDS = 3,
    /* A round ends early once it has cost this much, a tenth of a second or so. */
    ROUND_EFFORT = 3000000
};

void sd_fuzzer_keep(struct sd_fuzzer *fuzzer, const char *seed, enum sd_novelty novelty)
{
    static const unsigned priorities[] = {
        [SD_NEW_COUNT] = 1, [SD_NEW_BRANCH] = 6, [SD_NEW_PATH] = 8};
    struct sd_corpus *corpus = &fuzzer->campaign->corpus;
    fuzzer->kept++;
    if (fuzzer->replays)
        return;
    sd_corpus_trim(corpus);
    sd_corpus_add(corpus, seed, priorities[novelty], 0);
    sd_corpus_save(corpus, "", seed, &fuzzer->trouble);
}

bool sd_fuzzer_is_news(const struct sd_fuzzer *fuzzer, uint64_t key, size_t call_count)
{
    uint32_t shortest = sd_map_get(&fuzzer->shortest, key);
    return !shortest || shortest > 2 * call_count + 1;
}

void sd_fuzzer_fail(struct sd_fuzzer *fuzzer, const struct sd_failure *failure, const char *seed)
{
    struct sd_symptom symptom = sd_symptom_of(failure);
    fuzzer->has_finding = fuzzer->has_finding || sd_is_finding(&symptom);
    if (seed)
        sd_map_put(&fuzzer->shortest, failure->key, (uint32_t)failure->call_count + 1);
    /* Saved at once, so that a fuzzer which is killed finds it again when it resumes. Every run
     * begins as the empty seed does. */
    if (seed && *seed && !fuzzer->replays)
        sd_corpus_save(&fuzzer->campaign->corpus, SD_FAILING_PREFIX, seed, &fuzzer->trouble);
    sd_text_bytes(&fuzzer->failures, (const char *)&symptom, sizeof symptom);
    sd_text_bytes(&fuzzer->failures, seed ? "1" : "", 1);
    sd_text_bytes(&fuzzer->failures, seed ? seed : "", seed ? strlen(seed) + 1 : 1);
}

static void run(struct sd_fuzzer *fuzzer, const char *seed)
{
    const struct sd_fuzz_subject *subject = &fuzzer->campaign->subject;
    subject->run(subject->context, fuzzer, seed);
}

static void replay(struct sd_fuzzer *fuzzer, size_t first, size_t end,
                   struct sd_round_summary *round)
{
    const struct sd_campaign *campaign = fuzzer->campaign;
    fuzzer->replays = true;
    for (size_t i = first; i < SD_MIN(end, campaign->corpus.seeds.count) && !*fuzzer->stop; i++) {
        const struct sd_seed *seed = &campaign->corpus.seeds.items[i];
        uint64_t uses = fuzzer->kept + fuzzer->failures.count + fuzzer->skipped;
        uint64_t skipped = fuzzer->skipped;
        size_t failures = fuzzer->failures.count;
        run(fuzzer, seed->text);
        if (*fuzzer->stop)
            break;
        if (seed->has_failed && fuzzer->skipped > skipped && fuzzer->failures.count == failures)
            sd_error_set(&fuzzer->unjudged,
                         SD_LOST_FAILURE "a failing seed of the corpus cannot run on this target");
        round->replayed++;
        round->failing_replayed += seed->has_failed;
        if (campaign->fuzz->minimizes && seed->path &&
            uses == fuzzer->kept + fuzzer->failures.count + fuzzer->skipped)
            round->removed += unlink(seed->path) == 0;
    }
    fuzzer->kept = 0;
    fuzzer->replays = false;
}

/* Takes in what other workers, other fuzzers and users have saved. */
static void import(struct sd_fuzzer *fuzzer, struct sd_round_summary *round)
{
    struct sd_corpus *corpus = &fuzzer->campaign->corpus;
    struct sd_arena arena = {0};
    struct sd_words complaints = {0};
    size_t known = corpus->seeds.count;
    struct sd_words lost_failures = {0};
    sd_corpus_read(corpus, &arena, &complaints, &lost_failures);
    SD_EACH(complaint, lost_failures)
        sd_error_set(&fuzzer->unjudged, SD_LOST_FAILURE "%.900s", *complaint);
    free(lost_failures.items);
    SD_EACH(complaint, complaints)
        sd_error_set(&round->complaint, "%.900s", *complaint);
    replay(fuzzer, known, SIZE_MAX, round);
    round->replayed = round->failing_replayed = 0;
    sd_corpus_trim(corpus);
    free(complaints.items);
    sd_arena_free(&arena);
    fuzzer->last_read = sd_now();
}

static char *mutate(struct sd_fuzzer *fuzzer, const char *parent, struct sd_arena *arena)
{
    const struct sd_campaign *campaign = fuzzer->campaign;
    const struct sd_corpus *corpus = &campaign->corpus;
    struct sd_text child = {0};
    const char *other =
        corpus->seeds.count
            ? corpus->seeds.items[sd_random_below(&fuzzer->random, corpus->seeds.count)].text
            : parent;
    campaign->subject.mutate(campaign->subject.context, &fuzzer->random, parent, other, &child);
    return sd_text_finish(&child, arena);
}

static int compare_seeds(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Returns how many of the runs it has made. */
static uint64_t run_round(struct sd_fuzzer *fuzzer, uint64_t count)
{
    struct sd_corpus *corpus = &fuzzer->campaign->corpus;
    struct sd_arena arena = {0};
    size_t known = corpus->seeds.count;
    if (fuzzer->campaign->subject.is_dear) {
        count = SD_MIN(count, (uint64_t)DEAR_ROUND);
        known = sd_one_in(&fuzzer->random, DEAR_BLIND_ODDS) ? 0 : known;
    }
    size_t index = known ? sd_corpus_pick(corpus, &fuzzer->random) : 0;
    const char *parent = known ? corpus->seeds.items[index].text : "";
    for (uint64_t i = known ? 0 : sd_random_below(&fuzzer->random, BLIND_DEPTH); i > 0; i--)
        parent = mutate(fuzzer, parent, &arena);
    const char *children[SD_ROUND];
    for (size_t i = 0; i < count; i++)
        children[i] = mutate(fuzzer, parent, &arena);
    qsort(children, count, sizeof *children, compare_seeds);

    uint64_t start = fuzzer->feedback->effort;
    uint64_t done = 0;
    while (done < count && !*fuzzer->stop && fuzzer->feedback->effort - start < ROUND_EFFORT &&
           !(fuzzer->campaign->fuzz->check.first && fuzzer->has_finding)) {
        uint64_t before = fuzzer->feedback->effort;
        size_t first_kept = corpus->seeds.count;
        run(fuzzer, children[done]);
        done += !*fuzzer->stop;
        /* A seed starts with a debt, so that cheap ones come first. */
        for (size_t i = first_kept; i < corpus->seeds.count; i++)
            corpus->seeds.items[i].spent =
                4 * (fuzzer->feedback->effort - before) + 500 * strlen(corpus->seeds.items[i].text);
    }
    if (index < SD_MIN(known, corpus->seeds.count))
        corpus->seeds.items[index].spent += fuzzer->feedback->effort - start;
    sd_arena_free(&arena);
    return done;
}

void sd_fuzzer_work(void *context, uint64_t batch, const volatile sig_atomic_t *stop,
                    struct sd_text *reply)
{
    struct sd_campaign *campaign = context;
    const struct sd_fuzz *fuzz = campaign->fuzz;
    struct sd_fuzzer *fuzzer = &campaign->fuzzer;
    if (!fuzzer->campaign) {
        *fuzzer = (struct sd_fuzzer){.campaign = campaign,
                                     .stop = stop,
                                     .last_read = sd_now(),
                                     .feedback = sd_alloc(sizeof *fuzzer->feedback)};
        fuzzer->feedback->kind = fuzz->feedback;
        fuzzer->feedback->known = campaign->discoveries;
        sd_totals_init(&fuzzer->totals);
    }
    fuzzer->random = (struct sd_random){
        .seed = XXH3_64bits_withSeed(&batch, sizeof batch,
                                     fuzz->seed + fuzz->shard * UINT64_C(0x9e3779b97f4a7c15))};

    fuzzer->failures.count = fuzzer->kept = fuzzer->skipped = 0;
    fuzzer->has_finding = false;
    sd_totals_clear(&fuzzer->totals);

    struct sd_round_summary round = {0};
    struct sd_batch_summary summary = {0};
    if (batch < campaign->replay_batches) {
        replay(fuzzer, batch * SD_ROUND, SD_MIN((batch + 1) * SD_ROUND, campaign->stored_count),
               &round);
    } else {
        if (sd_now() > fuzzer->last_read + 1)
            import(fuzzer, &round);
        uint64_t before = (batch - campaign->replay_batches) * SD_ROUND;
        uint64_t count = fuzz->runs ? SD_MIN(fuzz->runs - before, (uint64_t)SD_ROUND) : SD_ROUND;
        do
            summary.workloads += run_round(fuzzer, count - summary.workloads);
        while (summary.workloads < count && !*stop && !(fuzz->check.first && fuzzer->has_finding));
    }
    summary.skipped = fuzzer->skipped;
    round.kept = fuzzer->kept;
    round.failure_bytes = fuzzer->failures.count;
    round.trouble = fuzzer->trouble;
    round.unjudged = fuzzer->unjudged;
    summary.counts = fuzzer->totals.counts;
    summary.diagnostic_count = fuzzer->diagnostics.count - fuzzer->sent_diagnostics;
    sd_text_bytes(reply, (const char *)&round, sizeof round);
    sd_text_bytes(reply, sd_text_string(&fuzzer->failures), fuzzer->failures.count);
    sd_text_bytes(reply, (const char *)&summary, sizeof summary);
    sd_reply_finish(reply, &fuzzer->diagnostics, fuzzer->sent_diagnostics, &fuzzer->totals,
                    fuzzer->limit.message, &(struct sd_words){0});
    fuzzer->sent_diagnostics = fuzzer->diagnostics.count;
}
