#include "subjects/app/outputs.h"

static size_t count_prints_before(const struct sd_program *program, size_t call_count)
{
    size_t low = 0;
    for (size_t high = program->prints.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (program->prints.items[middle].call_count < call_count)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct sd_outputs sd_outputs_after(const struct sd_program *program, size_t call_count)
{
    return sd_outputs_between(program, call_count, call_count);
}

struct sd_outputs sd_outputs_between(const struct sd_program *program, size_t least, size_t most)
{
    if (!program->check || program->prints.count == 0)
        return (struct sd_outputs){0};
    size_t first = least > program->setup_count ? count_prints_before(program, least) : 0;
    return (struct sd_outputs){.first = first ? program->prints.items[first - 1].size : 0,
                               .items = program->prints.items + first,
                               .count = count_prints_before(program, most + 1) - first};
}
