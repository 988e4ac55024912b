#include "models/reference/calls/fail.h"

#include "models/reference/calls/row.h"

#include <assert.h>
#include <string.h>

#define USAGE "OPERATION NUMBER [half|done]"

enum {
    HALF = SD_OWN_FLAG,
    DONE = SD_OWN_FLAG << 1
};

static const unsigned flags[SD_PROGRESS_COUNT] = {[SD_HALF_DONE] = HALF, [SD_ALL_DONE] = DONE};

struct sd_call sd_fail_line(struct sd_injection injection)
{
    return (struct sd_call){.op = SD_FAIL,
                            .flags = flags[injection.progress],
                            .target = sd_fallible_names[injection.kind],
                            .offset = injection.ordinal};
}

struct sd_injection sd_injection_of(const struct sd_call *line)
{
    struct sd_injection injection = {.ordinal = (uint32_t)line->offset};
    assert(line->op == SD_FAIL);
    while (strcmp(sd_fallible_names[injection.kind], line->target) != 0)
        injection.kind++;
    if (line->flags)
        injection.progress = line->flags & HALF ? SD_HALF_DONE : SD_ALL_DONE;
    return injection;
}

bool sd_has_fail_line(const struct sd_workload *workload, size_t count)
{
    for (size_t i = 0; i < count && i < workload->calls.count; i++) {
        if (workload->calls.items[i].op == SD_FAIL)
            return true;
    }
    return false;
}

struct sd_words sd_failed_kinds(const struct sd_workload *workload, struct sd_arena *arena)
{
    struct sd_words kinds = {.items = SD_NEW(arena, const char *, SD_FALLIBLE_COUNT)};
    SD_EACH(call, workload->calls) {
        if (call->op == SD_FAIL && !sd_words_hold(&kinds, call->target)) {
            kinds.items[kinds.count++] = sd_fallible_names[sd_injection_of(call).kind];
            sd_words_sort(&kinds);
        }
    }
    return kinds;
}

static enum sd_status parse(const struct sd_words *words, struct sd_call *call,
                            struct sd_error *err)
{
    size_t kind;
    SD_TRY(sd_match_word(words->items[1], "operation to fail", sd_fallible_names, SD_FALLIBLE_COUNT,
                         &kind, err));
    call->target = sd_fallible_names[kind];
    if (words->count < 3 || words->count > 4 || !sd_parse_number(words->items[2], &call->offset) ||
        call->offset == 0 || call->offset > UINT32_MAX)
        return sd_fail(err, SD_EINPUT,
                       "fail counts the next call's operations from 1: fail " USAGE);
    if (words->count == 3)
        return SD_OK;
    if (!sd_can_be_partly_done((enum sd_fallible)kind))
        return sd_fail(err, SD_EINPUT, "only a write, a program or an erase can fail as '%.80s'",
                       words->items[3]);
    return sd_call_add_flag(call, words->items[3], err);
}

static bool simplify(struct sd_call *call)
{
    bool has_progress = call->flags != 0;
    call->flags = 0;
    return has_progress;
}

const struct sd_op_row sd_fail_row = {
    .name = "fail",
    .traits = SD_CANNOT_FAIL | SD_RUNS_ALONE,
    .usage = USAGE,
    .arguments = {SD_ARG_WORD, SD_ARG_OFFSET},
    .flags = {{"half", HALF, NULL}, {"done", DONE, NULL}},
    .parse = parse,
    .simplify = simplify,
};
