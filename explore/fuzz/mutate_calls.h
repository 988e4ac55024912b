/* explore/fuzz/mutate_calls.h: builds a workload beside the reference tree, so that calls name
 * files and descriptors that exist, and offsets that matter. */
#ifndef SD_EXPLORE_FUZZ_MUTATE_CALLS_H
#define SD_EXPLORE_FUZZ_MUTATE_CALLS_H

#include "base/random.h"
#include "explore/workloads/plan.h"
#include "models/reference/tree.h"
#include "sim/machine/port.h"

enum {
    SD_FUZZED_CALL_LIMIT = 800
};

/* What the user has asked for. A zeroed one leaves everything to the fuzzer. */
struct sd_fuzz_scope {
    struct sd_calls setup;        /* Every workload begins with these. */
    const struct sd_plan *bounds; /* Its operations take the place of drawn calls, unchanged. */
};

struct sd_call_mutator {
    struct sd_random *random;
    const struct sd_port *port;
    struct sd_arena *arena;
    struct sd_workload *workload;
    struct sd_fuzz_scope scope;
    size_t fixed_names; /* What the set-up has made counts against no limit. */
    size_t fixed_descriptors;
    struct sd_tree tree; /* Its files have sizes, but no data. */
    uint32_t recent;     /* The node that the last call acted on. */
    bool is_filled;
    bool must_succeed; /* Otherwise a call that fails is added now and then. */
};

/* Set the first five members. Leaves only the set-up in the workload. */
void sd_call_mutator_start(struct sd_call_mutator *mutator);

/* A call that the port has. */
enum sd_op sd_choose_op(struct sd_call_mutator *mutator);

/* Appends a call with fresh arguments, or one that makes what it needs. */
void sd_add_random_call(struct sd_call_mutator *mutator, enum sd_op op);

/* Appends an operation of the bounds, or else a call that the port has. */
void sd_add_random_operation(struct sd_call_mutator *mutator);

/* Appends the call. If it would fail, it usually gets other names instead. */
void sd_call_mutator_add(struct sd_call_mutator *mutator, struct sd_call call);

/* Appends the call even if it fails, so that a prefix stays as it is. */
void sd_call_mutator_keep(struct sd_call_mutator *mutator, struct sd_call call);

/* The call with one argument changed. */
struct sd_call sd_call_mutator_vary(struct sd_call_mutator *mutator, struct sd_call call);

bool sd_begins_with_setup(const struct sd_workload *workload, const struct sd_calls *setup);

/* All the calls, if the workload lacks the set-up, as a seed from another run may. */
struct sd_calls sd_past_setup(const struct sd_workload *workload, const struct sd_calls *setup);

#endif
