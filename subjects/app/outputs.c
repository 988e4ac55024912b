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
    if (!program->check || program->prints.count == 0)
        return (struct sd_outputs){0};
    size_t first = call_count > program->setup_count ? count_prints_before(program, call_count) : 0;
    return (struct sd_outputs){.first = first ? program->prints.items[first - 1].size : 0,
                               .items = program->prints.items + first,
                               .count = count_prints_before(program, call_count + 1) - first};
}
