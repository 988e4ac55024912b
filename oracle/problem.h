/* oracle/problem.h: what is wrong with one outcome. */
#ifndef SD_ORACLE_PROBLEM_H
#define SD_ORACLE_PROBLEM_H

#include "base/text.h"
#include "models/devices/event.h"
#include "models/reference/call.h"

enum sd_kind {
    SD_NO_PROBLEM,
    SD_ATOMICITY,   /* A crash within a call leaves a tree that the contract does not allow. */
    SD_DURABILITY,  /* So does a crash after its return. */
    SD_UNMOUNTABLE, /* mkfs, mount or unmount fails. */
    SD_UNREADABLE,  /* The tree cannot be walked, or contradicts itself. */
    SD_UNUSABLE,    /* The probe cannot extend, create or delete. */
    SD_STALE_DATA,  /* A file that it extends shows old bytes, and not zeros. */
    SD_LEAK,
    SD_INVARIANT, /* The port's own check objects. */
    SD_FAULT,
    SD_MEMORY,
    SD_HANG,
    SD_DEVICE_MISUSE,
    SD_PORT_ERROR,
    SD_RESULT,         /* Without a crash: a call's result differs from the reference's. */
    SD_TREE,           /* Without a crash: the tree does. */
    SD_REMOUNTED_TREE, /* Without a crash: the tree does, after a clean remount. */
    SD_NONDETERMINISM,
    SD_DATA_LOSS,   /* A recorded program's files are far from all its snapshots. */
    SD_CHECK_FAILS, /* Its check command objects to them. */
    SD_RACE,
    SD_DEADLOCK,
    SD_NOT_LINEARIZABLE, /* No order of the threads' calls gives their results. */
    SD_BEYOND_LIMIT,     /* Never a finding: it leaves the run incomplete. */
    SD_KIND_COUNT,
};

/* A zeroed one is no problem. */
struct sd_problem {
    enum sd_kind kind;
    uint32_t shape; /* Tells apart problems of one kind that probably have different causes. */
    const char *text;

    /* Constant words for its shape, such as "probe-fails" and "write". Either may be NULL. */
    const char *name;
    const char *detail;

    struct sd_call_site site; /* Of a fault. */
    bool lacks_space;         /* A call ended in ENOSPC or in a short write. */
    bool lacks_memory;        /* The workload has outgrown its worker's. */
    bool is_later; /* It shows only once the checker has gone on from a recovery that passes. */
};

extern const char *const sd_kind_names[SD_KIND_COUNT];

/* The kind that it was split from, or itself. Keys hold that one, and an entry of a baseline that
 * names it covers both. */
enum sd_kind sd_wider_kind(enum sd_kind kind);

/* What a key holds for a kind and a call: see codes.h. */
uint32_t sd_kind_code(enum sd_kind kind);
uint32_t sd_op_code(enum sd_op op);

/* If the port has faulted, that is the problem, whatever the arguments say. The shape derives from
 * the name, which baselines store. So the wording may change, but the name may not. */
struct sd_problem sd_problem(struct sd_arena *arena, enum sd_kind kind, const char *name,
                             const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Sets it apart from the same problem with another call. */
void sd_problem_name_call(struct sd_problem *problem, enum sd_op op);

/* Its shape as one word, which does not depend on its wording. */
const char *sd_problem_sign(const struct sd_problem *problem, struct sd_arena *arena);

/* A fault does not say what the checker was doing, so this adds it. */
void sd_problem_place(struct sd_problem *problem, const char *place, struct sd_arena *arena);

/* "0", "4096" or "ENOENT". */
const char *sd_result_text(struct sd_arena *arena, int64_t result);

/* Of several problems, the one with the highest number is reported first. */
unsigned sd_kind_gravity(enum sd_kind kind);

bool sd_problems_alike(const struct sd_problem *a, const struct sd_problem *b);

#endif
