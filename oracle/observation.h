/* oracle/observation.h: judges a crash state by what a real process makes of it: by the exit of a
 * check command, or by the output of the restarted program. */
#ifndef SD_ORACLE_OBSERVATION_H
#define SD_ORACLE_OBSERVATION_H

#include "oracle/problem.h"
#include "sim/record/exit.h"

#include <regex.h>
#include <xxhash.h>

struct sd_observation {
    struct sd_exit exit;
    XXH128_hash_t hash; /* Of the output that counts. */
    const char *shown;  /* Its start if the run succeeded, and otherwise its last words. */
};

static inline bool sd_outputs_equal(const struct sd_observation *a, const struct sd_observation *b)
{
    return XXH128_isEqual(a->hash, b->hash);
}

/* After a success, regfree releases it. */
enum sd_status sd_pattern_compile(regex_t *expression, const char *pattern, struct sd_error *err);

/* Fills in `hash` and `shown`, and uses `output` up. Lines that match `ignored` do not count, nor
 * does the order of "lines" or "words" if `any_order` says so. Both may be NULL. */
enum sd_status sd_observe_output(struct sd_text *output, const char *ignored, const char *any_order,
                                 struct sd_arena *arena, struct sd_observation *observation,
                                 struct sd_error *err);

/* A check command must succeed. */
struct sd_problem sd_judge_check(const struct sd_observation *found, struct sd_arena *arena);

/* The restarted program must succeed, and print what it does after the step (allowed[1]) or, unless
 * the step has returned, before it (allowed[0]). */
struct sd_problem sd_judge_output(const struct sd_observation *found,
                                  const struct sd_observation allowed[2], bool has_returned,
                                  struct sd_arena *arena);

#endif
