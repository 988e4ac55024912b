/* explore/subject/symptom.h: one way in which workloads fail, before its cause is known. */
#ifndef SD_EXPLORE_SUBJECT_SYMPTOM_H
#define SD_EXPLORE_SUBJECT_SYMPTOM_H

#include "explore/workloads/background.h"
#include "oracle/problem.h"

/* The failures with one key, and the shortest workload that shows one. */
struct sd_symptom {
    uint64_t key;      /* Equal for failures that probably have one cause. */
    size_t call_count; /* How many of the workload's calls lead to it. */
    enum sd_kind kind;
    bool is_further; /* It looks like an earlier one, or lies behind one: it matters if its cause is
                        new. */
    bool is_blameless; /* It takes a crash, but neither loses a store nor faults. */
    char text[256];

    /* NULL, or the runner's note of the crash state, which saves it a second search. Ledgers do not
     * keep it. */
    const char *state;

    /* The search fills these in. */
    uint64_t workload;
    struct sd_variant variant;
    bool follows_crash; /* A crash line or an injected error is among its calls. */
    uint64_t needs;     /* If it is blameless, their hash (needs.h). */
    size_t rank;        /* Among that workload's, in the order in which it shows them. */
};

struct sd_symptoms {
    struct sd_symptom *items;
    size_t count;
    size_t capacity;
};

struct sd_symptom sd_symptom_new(uint64_t key, const struct sd_problem *problem, size_t call_count);

/* If not, Sundew has met a limit of its own, which is no reason for `first` to stop. */
static inline bool sd_is_finding(const struct sd_symptom *symptom)
{
    return symptom->kind != SD_BEYOND_LIMIT;
}

/* Equal for symptoms of which the search keeps one. A failure that follows a crash line may have
 * another cause than one that does not. Its key cannot say so, as shrinking may drop the line.
 * The same goes for its needs, and for each kind of injected error. */
static inline uint64_t sd_symptom_identity(const struct sd_symptom *symptom)
{
    const struct sd_variant *variant = &symptom->variant;
    uint64_t identity = (symptom->follows_crash ? ~symptom->key : symptom->key) ^ symptom->needs;
    if (variant->error_count > 0)
        identity += 1 + variant->errors[variant->error_count - 1].injection.kind;
    return identity;
}

/* Whether one precedes the last of the workload's first `call_count` calls. */
bool sd_has_crash_line(const struct sd_workload *workload, size_t call_count);

/* Whether it is the better one to explain, of two with one identity. */
bool sd_symptom_is_better(const struct sd_symptom *symptom, const struct sd_symptom *known);

#endif
