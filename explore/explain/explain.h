/* explore/explain/explain.h: makes a finding of one failure. Every word derives from the run. */
#ifndef SD_EXPLORE_EXPLAIN_EXPLAIN_H
#define SD_EXPLORE_EXPLAIN_EXPLAIN_H

#include "explore/explain/clues.h"

/* Set the first two members. The finding's parts go to the arena. */
struct sd_explainer {
    const struct sd_runner *runner;
    struct sd_arena *arena;
    struct sd_evidence evidence;
    struct sd_arena scratch;
    struct sd_run_sites sites; /* Of the failure that was last explained. */
};

/* Each is false if the failure does not recur. Afterwards the evidence has only its doubt and its
 * caveat. */
bool sd_explain(struct sd_explainer *explainer, const struct sd_workload *workload,
                const struct sd_symptom *symptom, struct sd_finding *finding);

/* Adds the help to the finding that sd_explain has just made. */
void sd_help(const struct sd_explainer *explainer, struct sd_finding *finding);

/* Fills in only what tells its cause: the kind, the call, the sources and the suspects. */
bool sd_identify(struct sd_explainer *explainer, const struct sd_workload *workload,
                 const struct sd_symptom *symptom, struct sd_finding *finding);

/* Their first half: brings the failure about, lets it lose as little as it can, and finds the
 * culprits. Release the explainer whatever the result. */
bool sd_inquire(struct sd_explainer *explainer, const struct sd_workload *workload,
                const struct sd_symptom *symptom);
void sd_explainer_release(struct sd_explainer *explainer);

#endif
