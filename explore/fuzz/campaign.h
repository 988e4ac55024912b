/* explore/fuzz/campaign.h: the fuzzer's loop, whatever its seeds mean.
 *
 * A worker takes a seed, and runs a *round* of its mutants in sorted order, so that each resumes
 * from the snapshot that it shares with the one before. */
#ifndef SD_EXPLORE_FUZZ_CAMPAIGN_H
#define SD_EXPLORE_FUZZ_CAMPAIGN_H

#include "explore/fuzz/corpus.h"
#include "explore/fuzz/feedback.h"
#include "explore/run/batch_results.h"
#include "explore/run/check.h"
#include "explore/run/workers.h"
#include "explore/session/failures.h"

struct sd_fuzz {
    struct sd_check check; /* Its jobs, time, first and interrupted apply. */
    uint64_t runs;         /* 0: no limit. */
    uint64_t seed;
    uint64_t shard;     /* Each makes other choices. */
    unsigned threads;   /* In each new seed, or 0. */
    bool merges_seeds;  /* Among threads. */
    const char *corpus; /* A folder, or NULL. */
    enum sd_feedback_kind feedback;
    bool minimizes; /* Only runs the corpus, and deletes the seeds that add nothing. */
    void (*progress)(const struct sd_fuzzing *status); /* Optional. */
};

/* The runs that fail with one key, and the shortest of them. */
struct sd_fuzz_failure {
    struct sd_symptom symptom;
    uint64_t count;
    const char *seed;
};

/* A worker's side. */
struct sd_fuzzer {
    struct sd_random random;
    struct sd_feedback *feedback;
    const volatile sig_atomic_t *stop;
    bool replays; /* The seed is from the corpus, so its last step is crashed whatever it does. */

    /* The subject adds to these. */
    struct sd_totals totals;
    struct sd_diagnostics diagnostics;
    uint64_t skipped;
    struct sd_error limit;
    struct sd_error unjudged; /* Why some crash states had no verdict. Fuzzing goes on. */

    struct sd_campaign *campaign;
    struct sd_map shortest; /* By key: the fewest calls that have failed so. */
    struct sd_text failures;
    bool has_finding; /* Among them. */
    size_t sent_diagnostics;
    uint64_t kept;
    double last_read;
    struct sd_error trouble;
};

struct sd_fuzz_subject {
    void *context;
    const char *limit; /* Which steps its runs crash, for the report. */
    bool is_dear;      /* A run takes milliseconds, so a campaign has few. */
    enum sd_status (*accepts)(const char *text, const char *path, struct sd_error *err);

    /* `parent` may be empty. `other` is a second seed, for splicing. */
    void (*mutate)(void *context, struct sd_random *random, const char *parent, const char *other,
                   struct sd_text *child);
    void (*run)(void *context, struct sd_fuzzer *fuzzer, const char *seed);
    void (*retire)(void *context); /* Optional, as in struct sd_pool. */
};

struct sd_campaign {
    const struct sd_fuzz *fuzz;
    struct sd_fuzz_subject subject;
    struct sd_arena *arena;
    struct sd_report *report;

    /* The results. */
    SD_VEC(struct sd_fuzz_failure) failures; /* Shortest first, and Sundew's limits last. */
    bool has_finding;
    struct sd_batch_results results;
    struct sd_discoveries *discoveries;

    struct sd_corpus corpus;
    struct sd_pool pool;
    struct sd_fuzzer fuzzer;
    size_t stored_count; /* Seeds that were there at the start. */
    uint64_t replay_batches;
    uint64_t replayed;
    uint64_t failing_left; /* Stored failing seeds that have not run again. */
    bool has_unjudged;
    double start;

    bool interrupted;
};

/* Set the first four members. Free the campaign whatever the result. */
enum sd_status sd_campaign_run(struct sd_campaign *campaign, struct sd_error *err);
void sd_campaign_free(struct sd_campaign *campaign);

/* Fills in the report's counts, notes and verdict, once it has its findings. */
void sd_campaign_conclude(const struct sd_campaign *campaign);

/* ---- For a subject's run: fuzzer.c ---- */

void sd_fuzzer_keep(struct sd_fuzzer *fuzzer, const char *seed, enum sd_novelty novelty);

/* Whether no failure of this key, or only one over twice as long, has been passed on. */
bool sd_fuzzer_is_news(const struct sd_fuzzer *fuzzer, uint64_t key, size_t call_count);

/* `seed` is NULL if the failure is only to be counted, and may be empty if start-up fails. */
void sd_fuzzer_fail(struct sd_fuzzer *fuzzer, const struct sd_failure *failure, const char *seed);

/* ---- Between the two sides ---- */

#define SD_LOST_FAILURE "a known failure was not tried again: "

enum {
    SD_ROUND = 32
};

/* A reply holds this, that many bytes of failures, and then what sd_batch_results_add reads. A
 * failure is a symptom, a byte that says whether it has a seed, and a string. */
struct sd_round_summary {
    uint64_t kept;
    uint64_t removed;
    uint64_t replayed;
    uint64_t failing_replayed;
    struct sd_error unjudged;
    struct sd_error complaint; /* About a seed that arrived meanwhile. */
    size_t failure_bytes;
    struct sd_error trouble;
};

/* `context` is the campaign. The first batches replay the stored seeds; each later one is a round.
 */
void sd_fuzzer_work(void *context, uint64_t batch, const volatile sig_atomic_t *stop,
                    struct sd_text *reply);

#endif
