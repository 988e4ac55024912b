#include "explore/session/failures.h"

#include <assert.h>
#include <string.h>
#include <xxhash.h>

void sd_failures_add_new(struct sd_failures *failures, struct sd_failure failure,
                         struct sd_arena *arena)
{
    SD_EACH(known, *failures) {
        if (known->key == failure.key)
            return;
    }
    failure.problem.text = sd_arena_string(arena, failure.problem.text);
    SD_PUSH(*failures, failure);
}

uint64_t sd_key_of_look(const struct sd_problem *problem, enum sd_op op,
                        const struct sd_crash *crash)
{
    uint32_t parts[5 + SD_SITE_DEPTH] = {
        sd_kind_code(sd_wider_kind(problem->kind)), problem->shape, sd_op_code(op),
        problem->kind == SD_HANG ? 0 : problem->site.frames[0], crash ? crash->depth + 1 : 0};
    if (crash && !crash->at_end)
        memcpy(parts + 5, crash->events[crash->point].site.frames, SD_SITE_DEPTH * sizeof *parts);
    return XXH3_64bits_withSeed(parts, sizeof parts, problem->is_later);
}

uint64_t sd_key_of_cause(const struct sd_sample *sample, const char *call_name,
                         const struct sd_crash *crash)
{
    const uint64_t parts[] = {sample->signature, sd_kind_code(sd_wider_kind(sample->problem.kind)),
                              sample->problem.site.frames[0], crash->depth};
    return XXH3_64bits_withSeed(call_name, strlen(call_name), XXH3_64bits(parts, sizeof parts));
}

void sd_failure_log_begin_step(struct sd_failure_log *log, enum sd_op op, size_t call_count)
{
    log->step_start = log->all.count;
    log->op = op;
    log->call_count = call_count;
}

static bool stands_for(const struct sd_failure *known, const struct sd_failure *failure)
{
    if (known->is_further != failure->is_further)
        return false;
    if (known->is_further && !known->problem.is_later)
        return known->key == failure->key;
    return sd_problems_alike(&known->problem, &failure->problem);
}

struct sd_failure sd_failure_log_record(struct sd_failure_log *log, struct sd_failure failure,
                                        struct sd_arena *arena)
{
    assert(log->step_start <= log->all.count);
    for (size_t i = log->step_start; i < log->all.count; i++) {
        struct sd_failure known = log->all.items[i];
        if (stands_for(&known, &failure)) {
            known.problem = failure.problem;
            return known;
        }
    }
    failure.call_count = log->call_count;
    failure.is_passed = sd_failure_log_has_passed(log);
    failure.problem.text = sd_arena_string(arena, failure.problem.text);
    SD_PUSH(log->all, failure);
    return failure;
}

bool sd_has_direct_failure(const struct sd_failure_log *log, size_t first, size_t end)
{
    while (first < end && log->all.items[first].problem.is_later)
        first++;
    return first < end;
}

bool sd_failure_log_has_passed(const struct sd_failure_log *log)
{
    return log->all.count > 0 && SD_LAST(log->all).is_passed;
}

void sd_failure_log_mark_staying(struct sd_failure_log *log, const struct sd_problem *problem)
{
    for (size_t i = log->step_start; i < log->all.count; i++)
        log->all.items[i].stays |= sd_problems_alike(&log->all.items[i].problem, problem);
}

bool sd_failure_log_repeats(const struct sd_failure_log *log, const struct sd_problem *problem)
{
    for (size_t i = 0; i < log->step_start; i++) {
        if (log->all.items[i].stays && sd_problems_alike(&log->all.items[i].problem, problem))
            return true;
    }
    return false;
}

void sd_failure_log_go_on(struct sd_failure_log *log, bool is_mended)
{
    assert(sd_step_has_failed(log));
    bool passes = is_mended;
    for (size_t i = log->step_start; i < log->all.count; i++)
        passes |= log->all.items[i].stays && !log->all.items[i].problem.is_later;
    SD_LAST(log->all).is_passed |= passes;
}

struct sd_symptom sd_symptom_of(const struct sd_failure *failure)
{
    struct sd_symptom symptom =
        sd_symptom_new(failure->key, &failure->problem, failure->call_count);
    symptom.is_further = failure->is_further;
    symptom.is_blameless = failure->is_blameless;
    return symptom;
}
