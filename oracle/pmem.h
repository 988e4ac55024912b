/* oracle/pmem.h: judges what a real program's checker, or the program itself, makes of an image. */
#ifndef SD_ORACLE_PMEM_H
#define SD_ORACLE_PMEM_H

#include "oracle/problem.h"
#include "sim/record/pmem/scratch_pool.h"

#include <regex.h>

/* After a success, regfree releases it. */
enum sd_status sd_pattern_compile(regex_t *expression, const char *pattern, struct sd_error *err);

struct sd_observation {
    struct sd_exit exit;
    uint64_t hash;     /* Of the standard output. */
    const char *shown; /* Its start if the run succeeded, and otherwise its last words. */
};

/* Recovers whatever is at the stage's path. */
enum sd_status sd_observe(struct sd_stage *stage, enum sd_wire_mode mode, struct sd_arena *arena,
                          struct sd_observation *observation, struct sd_error *err);

/* What is observed after a crash-free run of the first `count` commands. With SIZE_MAX, what is
 * observed without any run. It replaces the file at the stage's path. */
enum sd_status sd_observe_crash_free(struct sd_stage *stage, const char *start,
                                     struct sd_words commands, size_t count, struct sd_arena *arena,
                                     struct sd_observation *observation, struct sd_error *err);

/* `allowed` holds what is observed before and after the command, unless a check command judges. */
struct sd_problem sd_judge_observation(const struct sd_pmem_program *program,
                                       const struct sd_observation *found,
                                       const struct sd_observation allowed[2], bool has_returned,
                                       struct sd_arena *arena);

/* Such as "the check exits 1: bad magic". */
const char *sd_describe_failure(const struct sd_pmem_program *program,
                                const struct sd_observation *found, struct sd_arena *arena);

#endif
