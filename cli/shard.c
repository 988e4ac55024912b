/* cli/shard.c: the value of --shard, given or taken from a launcher's environment. */
#include "cli/arguments.h"

#include <stdio.h>
#include <string.h>

struct place {
    uint64_t index;
    uint64_t count; /* 0 if the launcher is not there. */
};

static bool read_variable(const char *name, uint64_t *number)
{
    return getenv(name) && sd_parse_number(getenv(name), number) && *number <= UINT32_MAX;
}

static struct place read_rank(bool is_in_array)
{
    /* A batch script has a count of tasks even if it starts none, so the last is a guess. */
    static const char *const names[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                           {"PMI_RANK", "PMI_SIZE"},
                                           {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
                                           {"SLURM_PROCID", "SLURM_NTASKS"}};
    struct place place;
    for (size_t i = 0; i < SD_COUNT(names) - is_in_array; i++) {
        if (read_variable(names[i][0], &place.index) && read_variable(names[i][1], &place.count))
            return place;
    }
    return (struct place){0};
}

static enum sd_status read_array(struct place *place, struct sd_error *err)
{
    uint64_t number;
    uint64_t least = 0;
    uint64_t most;
    uint64_t step = 1;
    if (!read_variable("SLURM_ARRAY_TASK_ID", &number) ||
        !read_variable("SLURM_ARRAY_TASK_COUNT", &place->count))
        return SD_OK;
    read_variable("SLURM_ARRAY_TASK_MIN", &least);
    read_variable("SLURM_ARRAY_TASK_STEP", &step);
    place->index = (number - least) / SD_MAX(step, 1U);
    if (least > 1 || (read_variable("SLURM_ARRAY_TASK_MAX", &most) &&
                      (most - least) / SD_MAX(step, 1U) + 1 != place->count))
        return sd_fail(
            err, SD_EINPUT,
            "--shard auto needs a job array from 0 or 1 without gaps, such as 0-7; to run some shards again, give --shard I/N");
    return SD_OK;
}

static enum sd_status find_shard(struct arguments *arguments, struct sd_error *err)
{
    struct place array = {0};
    SD_TRY(read_array(&array, err));
    struct place rank = read_rank(array.count > 0);
    if (!array.count && !rank.count)
        return sd_fail(
            err, SD_EINPUT,
            "--shard auto finds no rank; start Sundew with mpirun or srun, or in a Slurm job array");
    arguments->shard = array.index * SD_MAX(rank.count, 1U) + rank.index;
    arguments->shard_count = SD_MAX(array.count, 1U) * SD_MAX(rank.count, 1U);
    arguments->is_launched = true;
    if (array.index >= SD_MAX(array.count, 1U) || rank.index >= SD_MAX(rank.count, 1U) ||
        arguments->shard_count > INT64_MAX)
        return sd_fail(err, SD_EINPUT,
                       "--shard auto: the environment gives a rank beyond its count of tasks");
    return SD_OK;
}

enum sd_status read_shard(struct arguments *arguments, struct sd_error *err)
{
    const char *value = arguments->shard_text;
    if (!value || strcasecmp(value, "auto") == 0)
        return value ? find_shard(arguments, err) : SD_OK;
    char index[32];
    size_t length = strcspn(value, "/");
    snprintf(index, sizeof index, "%.*s", (int)length, value);
    if (!value[length] || !sd_parse_number(index, &arguments->shard) ||
        !sd_parse_number(value + length + 1, &arguments->shard_count) ||
        arguments->shard >= arguments->shard_count || arguments->shard_count > UINT32_MAX)
        return sd_fail(err, SD_EINPUT,
                       "--shard takes I/N with I from 0 to N-1, or auto, not '%.80s'", value);
    return SD_OK;
}
