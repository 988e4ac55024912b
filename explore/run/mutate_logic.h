/* explore/run/mutate_logic.h: measures a search by the slips in the port's logic that it finds.
 *
 * The *survey* checks the port as it is, and notes for each batch which blocks of code it runs and
 * what the port visibly does. Each mutant then gets the batches that run its code.
 *
 * ML1  Every batch starts from a fresh session, so what it does depends on no other.
 * ML2  So a batch that runs none of a mutant's blocks passes for the mutant as it did for the port.
 * ML3  A mutant survives only if every other batch has passed to its end. */
#ifndef SD_EXPLORE_RUN_MUTATE_LOGIC_H
#define SD_EXPLORE_RUN_MUTATE_LOGIC_H

#include "explore/run/check.h"
#include "sim/mutants/mutants.h"

enum sd_mutant_fate {
    SD_MUTANT_UNKNOWN,
    SD_MUTANT_KILLED,
    SD_MUTANT_CHANGED, /* This and the rest survive. */
    SD_MUTANT_UNCHANGED,
    SD_MUTANT_UNREACHED,
    SD_MUTANT_FATE_COUNT
};

extern const char *const sd_mutant_fate_names[SD_MUTANT_FATE_COUNT];

static inline bool sd_survives(enum sd_mutant_fate fate)
{
    return fate >= SD_MUTANT_CHANGED;
}

struct sd_mutant_outcome {
    const struct sd_code_mutant *mutant;
    enum sd_mutant_fate fate;
    const char
        *detail; /* What killed it, where it first behaved otherwise, or why it is unknown. */
    double cpu_seconds;
};

struct sd_logic_run {
    struct sd_mutant_outcome *items; /* Zeroed, but for the mutants to try. */
    size_t count;
    double mutant_seconds; /* Of CPU time. 0: as the survey suggests. */
    void (*progress)(const struct sd_logic_run *run, size_t done, double seconds); /* Optional. */
    bool has_mutated; /* The port passed as it is. */
};

/* Checks the port as it is, into `report`. If that finds nothing and finishes, it goes on to the
 * mutants. Free the report whatever the result. */
enum sd_status sd_mutate_logic(struct sd_target *target, const struct sd_subject *subject,
                               const struct sd_check *check, struct sd_logic_run *run,
                               struct sd_arena *arena, struct sd_report *report,
                               struct sd_error *err);

#endif
