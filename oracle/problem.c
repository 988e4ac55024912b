#include "oracle/problem.h"

#include "oracle/codes.h"
#include "sim/machine/device_bus.h"
#include "sim/machine/run.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    ERRNO_LIMIT = 4095
};

const char *const sd_kind_names[SD_KIND_COUNT] = {
    [SD_NO_PROBLEM] = "none",
    [SD_ATOMICITY] = "atomicity",
    [SD_DURABILITY] = "durability",
    [SD_UNMOUNTABLE] = "unmountable",
    [SD_UNREADABLE] = "unreadable",
    [SD_UNUSABLE] = "unusable",
    [SD_STALE_DATA] = "stale-data",
    [SD_LEAK] = "leak",
    [SD_INVARIANT] = "invariant",
    [SD_FAULT] = "fault",
    [SD_MEMORY] = "memory",
    [SD_HANG] = "hang",
    [SD_DEVICE_MISUSE] = "device",
    [SD_PORT_ERROR] = "port-error",
    [SD_RESULT] = "result",
    [SD_TREE] = "tree",
    [SD_REMOUNTED_TREE] = "remount",
    [SD_NONDETERMINISM] = "nondeterminism",
    [SD_DATA_LOSS] = "data-loss",
    [SD_CHECK_FAILS] = "check",
    [SD_RACE] = "race",
    [SD_DEADLOCK] = "deadlock",
    [SD_NOT_LINEARIZABLE] = "linearizability",
    [SD_BEYOND_LIMIT] = "limit",
};

enum sd_kind sd_wider_kind(enum sd_kind kind)
{
    return kind == SD_STALE_DATA ? SD_UNUSABLE : kind;
}

uint32_t sd_kind_code(enum sd_kind kind)
{
    return sd_code_of(SD_KIND_NAMES, sd_kind_names[kind]);
}

uint32_t sd_op_code(enum sd_op op)
{
    enum {
        START_UP = 25 /* No call has this code. */
    };
    if (op == SD_OP_COUNT)
        return START_UP;
    return sd_code_of(SD_CALL_NAMES, sd_op_name(op));
}

static struct sd_problem take_fault(struct sd_arena *arena)
{
    static const enum sd_kind kinds[] = {
        [SD_FAULT_CRASH] = SD_FAULT,         [SD_FAULT_MEMORY] = SD_MEMORY,
        [SD_FAULT_HANG] = SD_HANG,           [SD_FAULT_DEVICE] = SD_DEVICE_MISUSE,
        [SD_FAULT_REPORTED] = SD_PORT_ERROR, [SD_FAULT_DEADLOCK] = SD_DEADLOCK,
        [SD_FAULT_LIMIT] = SD_BEYOND_LIMIT};
    struct sd_fault *fault = &sd_run.fault;
    struct sd_problem problem = {
        .kind = kinds[fault->kind], .text = sd_printable(arena, fault->text), .site = fault->site};
    if (fault->kind == SD_FAULT_REPORTED)
        problem.text = sd_arena_format(arena, "the port reports: %s", problem.text);
    if (fault->kind == SD_FAULT_DEVICE && sd_broken_rule()) {
        problem.name = sd_broken_rule();
        problem.shape = sd_code_of(SD_PROBLEM_NAMES, problem.name);
    }
    fault->kind = SD_NO_FAULT;
    return problem;
}

struct sd_problem sd_problem(struct sd_arena *arena, enum sd_kind kind, const char *name,
                             const char *format, ...)
{
    if (sd_run.fault.kind != SD_NO_FAULT)
        return take_fault(arena);
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return (struct sd_problem){.kind = kind,
                               .shape = sd_code_of(SD_PROBLEM_NAMES, name),
                               .text = sd_printable(arena, text),
                               .name = name};
}

void sd_problem_name_call(struct sd_problem *problem, enum sd_op op)
{
    problem->shape += sd_op_code(op);
    problem->detail = sd_op_name(op);
}

const char *sd_problem_sign(const struct sd_problem *problem, struct sd_arena *arena)
{
    if (!problem->name)
        return sd_arena_format(arena, "%" PRIx32, problem->shape);
    if (!problem->detail)
        return problem->name;
    return sd_arena_format(arena, "%s/%s", problem->name, problem->detail);
}

void sd_problem_place(struct sd_problem *problem, const char *place, struct sd_arena *arena)
{
    if ((problem->kind >= SD_FAULT && problem->kind <= SD_PORT_ERROR) ||
        problem->kind == SD_DEADLOCK)
        problem->text = sd_arena_format(arena, "%s, %s", problem->text, place);
}

const char *sd_result_text(struct sd_arena *arena, int64_t result)
{
    if (result < 0 && result >= -ERRNO_LIMIT)
        return sd_arena_string(arena, sd_errno_name((int)-result));
    return sd_arena_format(arena, "%" PRId64, result);
}

bool sd_problems_alike(const struct sd_problem *a, const struct sd_problem *b)
{
    /* A loop is interrupted at a different instruction each time. */
    return a->kind == b->kind && a->shape == b->shape && a->is_later == b->is_later &&
           (a->kind == SD_HANG || a->site.frames[0] == b->site.frames[0]);
}

unsigned sd_kind_gravity(enum sd_kind kind)
{
    static const unsigned gravities[SD_KIND_COUNT] = {[SD_LEAK] = 1,
                                                      [SD_DATA_LOSS] = 5,
                                                      [SD_CHECK_FAILS] = 5,
                                                      [SD_INVARIANT] = 2,
                                                      [SD_ATOMICITY] = 3,
                                                      [SD_DURABILITY] = 4,
                                                      [SD_UNUSABLE] = 5,
                                                      [SD_STALE_DATA] = 5,
                                                      [SD_UNREADABLE] = 6,
                                                      [SD_PORT_ERROR] = 7,
                                                      [SD_FAULT] = 7,
                                                      [SD_MEMORY] = 7,
                                                      [SD_HANG] = 7,
                                                      [SD_DEVICE_MISUSE] = 7,
                                                      [SD_UNMOUNTABLE] = 7,
                                                      [SD_REMOUNTED_TREE] = 8,
                                                      [SD_TREE] = 8,
                                                      [SD_RESULT] = 8,
                                                      [SD_NOT_LINEARIZABLE] = 8,
                                                      [SD_DEADLOCK] = 8,
                                                      [SD_RACE] = 9,
                                                      [SD_NONDETERMINISM] = 9};
    return gravities[kind];
}
