/* models/formats/suite.h: bounds that are a suite of searches, written out for one port.
 *
 * A *suite* has named *parts*, a part has *searches*, and a search has *stages*. The workloads of a
 * search are all the ways to take one sequence of operations from each stage in turn. */
#ifndef SD_MODELS_FORMATS_SUITE_H
#define SD_MODELS_FORMATS_SUITE_H

#include "models/formats/bounds.h"
#include "models/formats/expression.h"

enum {
    SD_PART_LIMIT = 1000
};

struct sd_stage {
    struct sd_operations operations; /* Those of one element lie together. */
    uint64_t seq;
    uint64_t sample; /* If not 0, so many sequences are drawn, in place of all of them. */
    bool is_setup;   /* Its calls never crash. Such stages come first. */
};

struct sd_suite_search {
    SD_VEC(struct sd_stage) stages;
};

struct sd_part {
    const char *name;
    const char *summary;
    uint64_t share;   /* Of the time, relative to the other parts'. */
    uint64_t crashes; /* At least so many in a row. */
    uint64_t budget;  /* Recoveries for a crash point, or 0 for the run's. */
    bool has_background;
    const char *variant; /* One of the port's, or NULL for the run's own options. */
    SD_VEC(struct sd_suite_search) searches;
    struct sd_words lacking; /* That for want of which some of it is left out. */
};

static inline uint64_t sd_part_crashes(const struct sd_part *part, uint64_t run_crashes)
{
    return SD_MAX(part->crashes, run_crashes);
}

static inline uint64_t sd_part_budget(const struct sd_part *part, uint64_t run_budget)
{
    return part->budget ? part->budget : run_budget;
}

struct sd_suite {
    SD_VEC(struct sd_part) parts;
};

/* What a suite may ask about the port. */
struct sd_suite_facts {
    struct sd_suite_variables variables;
    struct sd_words actions;
    struct sd_words variants; /* Their names, the default first. */
};

/* `path` is that of bounds which are a suite. Free the suite whatever the result. */
enum sd_status sd_suite_load(const char *path, const char *folder,
                             const struct sd_suite_facts *facts, struct sd_arena *arena,
                             struct sd_suite *suite, struct sd_error *err);
void sd_suite_free(struct sd_suite *suite);
void sd_suite_search_free(struct sd_suite_search *search);

#endif
