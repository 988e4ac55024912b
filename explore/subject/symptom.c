#include "explore/subject/symptom.h"

#include <string.h>

struct sd_symptom sd_symptom_new(uint64_t key, const struct sd_problem *problem, size_t call_count)
{
    struct sd_symptom symptom = {.key = key, .call_count = call_count, .kind = problem->kind};
    strncpy(symptom.text, problem->text, sizeof symptom.text - 1);
    return symptom;
}

bool sd_has_crash_line(const struct sd_workload *workload, size_t call_count)
{
    for (size_t i = 0; i + 1 < SD_MIN(call_count, workload->calls.count); i++) {
        if (workload->calls.items[i].op == SD_CRASH)
            return true;
    }
    return false;
}

bool sd_symptom_is_better(const struct sd_symptom *symptom, const struct sd_symptom *known)
{
    if (symptom->is_further != known->is_further)
        return known->is_further;
    if (symptom->call_count != known->call_count)
        return symptom->call_count < known->call_count;
    return symptom->workload < known->workload;
}
