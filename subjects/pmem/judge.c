/* subjects/pmem/judge.c: runs the check command or the restarted program, and judges the result. */
#include "subjects/pmem/run.h"

static struct sd_problem judge_command(void *state, const struct sd_position *position,
                                       const void *outcome, struct sd_space *space,
                                       struct sd_arena *arena)
{
    (void)state, (void)position, (void)space;
    return sd_judge_check(outcome, arena);
}

static bool never(void *state, const void *reference, const struct sd_call *step)
{
    (void)state, (void)reference, (void)step;
    return false;
}

const struct sd_judge sd_command_judge = {.judge = judge_command, .promises = never};

static struct sd_problem judge_output(void *state, const struct sd_position *position,
                                      const void *outcome, struct sd_space *space,
                                      struct sd_arena *arena)
{
    (void)state, (void)space;
    return sd_judge_output(outcome, position->reference, position->occasion == SD_CRASH_AFTER_STEP,
                           arena);
}

static bool always(void *state, const void *reference, const struct sd_call *step)
{
    (void)state, (void)reference, (void)step;
    return true;
}

const struct sd_judge sd_output_judge = {.judge = judge_output, .promises = always};

enum sd_status sd_pmem_observe(struct sd_scratch_pool *scratch_pool, enum sd_wire_mode mode,
                               struct sd_arena *arena, struct sd_observation *observation,
                               struct sd_error *err)
{
    const struct sd_pmem_program *program = scratch_pool->program;
    *observation = (struct sd_observation){.shown = ""};
    SD_TRY(sd_scratch_pool_recover(scratch_pool, mode, &observation->exit, err));
    if (!sd_has_succeeded(observation->exit))
        observation->shown =
            sd_scratch_pool_last_words(scratch_pool, &scratch_pool->checker, arena);
    if (!sd_has_succeeded(observation->exit) || program->check)
        return SD_OK;
    struct sd_text output = {0};
    sd_launcher_output(&scratch_pool->checker, 0, &output);
    enum sd_status status =
        output.count == SD_OUTPUT_LIMIT
            ? sd_fail(err, SD_ELIMIT, "the observed output is limited to %d MiB",
                      SD_OUTPUT_LIMIT >> 20)
            : sd_observe_output(&output, program->ignored, program->any_order, arena, observation,
                                err);
    free(output.items);
    return status;
}

enum sd_status sd_pmem_observe_crash_free(struct sd_pmem_run *run, size_t count,
                                          struct sd_observation *observation, struct sd_error *err)
{
    struct sd_scratch_pool *scratch_pool = &run->scratch_pool;
    struct sd_arena *arena = &run->arena;
    if (count == SIZE_MAX) {
        SD_TRY(sd_pool_copy(run->start, scratch_pool->path, err));
        return sd_pmem_observe(scratch_pool, SD_WIRE_PLAIN, arena, observation, err);
    }
    struct sd_exit exit;
    struct sd_words commands = {.items = run->commands.items, .count = count};
    SD_TRY(sd_scratch_pool_run(scratch_pool, run->start, commands, SD_WIRE_PLAIN, &exit, err));
    if (!sd_has_succeeded(exit))
        return sd_fail(err, SD_EINPUT,
                       "with no crash, the program %s when its input ends after %zu command%s: %s",
                       sd_exit_text(exit, arena), count, sd_plural(count),
                       sd_scratch_pool_last_words(scratch_pool, &scratch_pool->runner, arena));
    SD_TRY(sd_pmem_observe(scratch_pool, SD_WIRE_PLAIN, arena, observation, err));
    if (sd_has_succeeded(observation->exit))
        return SD_OK;
    return sd_fail(err, SD_EINPUT, "with no crash, after %zu command%s, %s", count,
                   sd_plural(count), sd_pmem_judge(run, observation, true, arena).text);
}

struct sd_problem sd_pmem_judge(const struct sd_pmem_run *run, const struct sd_observation *found,
                                bool has_returned, struct sd_arena *arena)
{
    struct sd_position position = {.occasion =
                                       has_returned ? SD_CRASH_AFTER_STEP : SD_CRASH_WITHIN_STEP,
                                   .reference = run->allowed};
    return run->judge->judge(NULL, &position, found, NULL, arena);
}
