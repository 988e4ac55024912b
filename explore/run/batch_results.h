/* explore/run/batch_results.h: the workers' replies, and their sum in the parent. */
#ifndef SD_EXPLORE_RUN_BATCH_RESULTS_H
#define SD_EXPLORE_RUN_BATCH_RESULTS_H

#include "explore/session/diagnostics.h"
#include "explore/subject/subject.h"

enum {
    SD_REPLY_BASE = 16
};

/* A reply holds this; for each failing workload, a count and that many symptoms, each followed by
 * its state if it has one; the new diagnostics; and then terminated strings: two totals, the limit,
 * and the calls that are lacking.
 */
struct sd_batch_summary {
    uint64_t workloads;
    uint64_t skipped;
    uint64_t failing;
    uint64_t beyond_limit; /* Those of them that have no finding. */
    uint64_t cut_short;
    struct sd_counts counts;
    size_t diagnostic_count;
    double cpu_seconds;
    bool was_stopped; /* So some of the batch is undone. */
};

/* How many workloads show exactly these symptoms. */
struct sd_syndrome {
    const uint32_t *symptoms;
    size_t count;
    uint64_t workloads;
};

/* The sum of the batches of one part of a suite. */
struct sd_part_results {
    const char *name;
    uint64_t workloads;
    uint64_t skipped;
    uint64_t failing;
    uint64_t points;
    uint64_t bounded_points;
    uint64_t recoveries;
    double cpu_seconds;
};

struct sd_batch_results {
    uint64_t workloads;
    uint64_t skipped;
    uint64_t cut_short;
    struct sd_totals totals;
    struct sd_diagnostics diagnostics;
    SD_VEC(struct sd_symptom) symptoms;
    SD_VEC(struct sd_syndrome) syndromes;
    struct sd_words lacking; /* Calls for which workloads were skipped. */
    const char *limit;       /* Why a point could not be built, or NULL. */
    SD_VEC(struct sd_part_results) parts;
    struct sd_map symptom_index;
    struct sd_map syndrome_index;
    struct sd_arena arena;
};

/* Appends what follows the failing workloads. The first `known` diagnostics were sent before. */
void sd_reply_finish(struct sd_text *reply, const struct sd_diagnostics *diagnostics, size_t known,
                     const struct sd_totals *totals, const char *limit,
                     const struct sd_words *lacking);

struct sd_batch_summary sd_batch_summary(const struct sd_text *reply);

void sd_batch_results_init(struct sd_batch_results *results);
void sd_batch_results_free(struct sd_batch_results *results);
void sd_batch_results_add(struct sd_batch_results *results, const struct sd_text *reply);

/* Adds the reply to the sum of its part too. Nothing, if the source has no parts. */
void sd_batch_results_add_to_part(struct sd_batch_results *results, const struct sd_source *source,
                                  uint64_t batch, const struct sd_text *reply);

/* Finds the sum of the part, or begins it. */
struct sd_part_results *sd_batch_results_part(struct sd_batch_results *results, const char *name);

bool sd_batch_results_has_finding(const struct sd_batch_results *results);

/* Returns the index of the symptom that stands for it. */
uint32_t sd_batch_results_add_symptom(struct sd_batch_results *results,
                                      const struct sd_symptom *symptom);
void sd_batch_results_add_syndrome(struct sd_batch_results *results, struct sd_syndrome syndrome);

/* Fills in the counts of points, states and recoveries. */
void sd_batch_results_report(const struct sd_batch_results *results, struct sd_arena *arena,
                             struct sd_report *report);

#endif
