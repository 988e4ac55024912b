/* explore/fuzz/mutate_calls.h: builds a workload beside the reference tree, so that calls name
 * files and descriptors that exist, and offsets that matter. */
#ifndef SD_EXPLORE_FUZZ_MUTATE_CALLS_H
#define SD_EXPLORE_FUZZ_MUTATE_CALLS_H

#include "base/random.h"
#include "models/reference/tree.h"
#include "sim/machine/port.h"

enum {
    SD_FUZZED_CALL_LIMIT = 800
};

struct sd_call_mutator {
    struct sd_random *random;
    const struct sd_port *port;
    struct sd_arena *arena;
    struct sd_workload *workload;
    struct sd_tree tree; /* Its files have sizes, but no data. */
    uint32_t recent;     /* The node that the last call acted on. */
    bool is_filled;
    bool must_succeed; /* Otherwise a call that fails is added now and then. */
};

/* Set the first four members. Empties the workload. */
void sd_call_mutator_start(struct sd_call_mutator *mutator);

/* A call that the port has. */
enum sd_op sd_choose_op(struct sd_call_mutator *mutator);

/* Appends a call with fresh arguments, or one that makes what it needs. */
void sd_add_random_call(struct sd_call_mutator *mutator, enum sd_op op);

/* Appends the call. If it would fail, it usually gets other names instead. */
void sd_call_mutator_add(struct sd_call_mutator *mutator, struct sd_call call);

/* Appends the call even if it fails, so that a prefix stays as it is. */
void sd_call_mutator_keep(struct sd_call_mutator *mutator, struct sd_call call);

/* The call with one argument changed. */
struct sd_call sd_call_mutator_vary(struct sd_call_mutator *mutator, struct sd_call call);

#endif
