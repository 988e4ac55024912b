/* cli/logic.h: `mutate --logic`, and how its results are shown. */
#ifndef SD_CLI_LOGIC_H
#define SD_CLI_LOGIC_H

#include "cli/cli.h"
#include "explore/run/mutate_logic.h"

#include <jansson.h>

struct logic_results {
    struct sd_logic_run run; /* In the order of the source. */
    size_t candidates;       /* What the mutants were drawn from. */
    uint64_t seed;
    struct sd_words left_out; /* Files, with the reason. */
    const char **saved;       /* By mutant: the path of the port that was made of it, or NULL. */
};

enum sd_status mutate_logic(struct invocation *run, struct sd_error *err);

/* ---- logic_report.c ---- */

void logic_text(struct sd_text *text, const struct logic_results *results, struct sd_arena *arena);

/* Adds its keys to the report's object. */
void logic_json(json_t *object, const struct logic_results *results, struct sd_arena *arena);

/* A case for each mutant. A survivor is a failure, and an unknown one an error. */
void logic_junit(struct sd_text *text, const struct logic_results *results,
                 const struct sd_report *report, struct sd_arena *arena);

#endif
