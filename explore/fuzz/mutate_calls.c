#include "explore/fuzz/mutate_calls.h"

#include "explore/workloads/generate.h"
#include "models/formats/workload.h"
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"

enum {
    NAME_LIMIT = 28, /* Each recovery walks the whole tree. */
    DESCRIPTOR_LIMIT = 6,
    FILL_ODDS = 8 /* A filled device costs as much as a hundred other runs. */
};

static uint64_t below(struct sd_call_mutator *mutator, uint64_t limit)
{
    return sd_random_below(mutator->random, limit);
}

/* POSIX's calls always take part in the draw. Those after them do so only where the port has them,
 * so that a new row leaves the runs of every other port as they were. */
static size_t list_candidates(const struct sd_port *port, unsigned traits, enum sd_op *ops)
{
    size_t count = 0;
    for (enum sd_op op = 0; op < SD_OP_COUNT; op++) {
        bool takes_part =
            op < SD_WRITEBACK || (sd_op_rows[op]->weight && sd_port_supports(port, op));
        if (takes_part && (!traits || sd_op_is(op, traits)))
            ops[count++] = op;
    }
    return count;
}

enum sd_op sd_choose_op(struct sd_call_mutator *mutator)
{
    enum sd_op ops[SD_OP_COUNT];
    /* Changes to one file's data go wrong together. */
    if (mutator->tree.nodes[mutator->recent].attributes.type == SUNDEW_FILE && !below(mutator, 4)) {
        size_t count = list_candidates(mutator->port, SD_EDITS_DATA, ops);
        enum sd_op op = ops[below(mutator, count)];
        if (sd_port_supports(mutator->port, op))
            return op;
    }
    size_t count = list_candidates(mutator->port, 0, ops);
    for (;;) {
        enum sd_op op = ops[below(mutator, count)];
        if (below(mutator, SD_WEIGHT_LIMIT) < sd_op_rows[op]->weight &&
            (op != SD_FILL || !below(mutator, FILL_ODDS)) && sd_port_supports(mutator->port, op))
            return op;
    }
}

static struct sd_choices choices_of(const struct sd_call_mutator *mutator, uint64_t odds)
{
    return (struct sd_choices){.random = mutator->random,
                               .tree = &mutator->tree,
                               .arena = mutator->arena,
                               .actions = &mutator->port->actions,
                               .domain = &mutator->port->domain,
                               .earlier = &mutator->workload->calls,
                               .recent = mutator->recent,
                               .odds = odds};
}

/* False if the tree has nothing for the call to act on. */
static bool choose_names(struct sd_call_mutator *mutator, struct sd_call *call)
{
    const struct sd_op_row *row = sd_op_rows[call->op];
    struct sd_choices choices = choices_of(mutator, 1);
    return !row->choose_names || row->choose_names(&choices, call);
}

/* Each number is chosen anew one time in `odds`. */
static void choose_numbers(struct sd_call_mutator *mutator, struct sd_call *call, uint64_t odds)
{
    const struct sd_op_row *row = sd_op_rows[call->op];
    struct sd_choices choices = choices_of(mutator, odds);
    if (row->choose_numbers)
        row->choose_numbers(&choices, call);
}

/* False if the call fails. */
static bool apply(struct sd_tree *tree, struct sd_call call, struct sd_arena *arena)
{
    struct sd_call steps[SD_STEP_LIMIT];
    if (sd_op_rows[call.op]->approximate)
        sd_op_rows[call.op]->approximate(&call);
    bool succeeds = true;
    for (size_t i = 0, count = sd_call_steps(&call, steps); i < count; i++) {
        struct sd_call step = sd_tree_complete(tree, &steps[i]);
        succeeds = sd_tree_apply(tree, &step, arena) >= 0 && succeeds;
    }
    return succeeds;
}

void sd_call_mutator_start(struct sd_call_mutator *mutator)
{
    struct sd_workload *workload = mutator->workload;
    workload->calls.count = workload->setup_count = 0;
    mutator->recent = SD_ROOT_NODE;
    workload->has_threads = mutator->is_filled = false;
    sd_tree_init(&mutator->tree, &mutator->port->config, mutator->arena);
    SD_EACH(call, mutator->scope.setup) {
        apply(&mutator->tree, *call, mutator->arena);
        mutator->is_filled = mutator->is_filled || call->op == SD_FILL;
        sd_workload_add(workload, *call);
    }
    mutator->fixed_names = mutator->tree.name_count;
    mutator->fixed_descriptors = mutator->tree.descriptor_count;
}

/* A call that fails is appended only if `may_fail`. */
static bool try_call(struct sd_call_mutator *mutator, struct sd_call call, bool may_fail)
{
    struct sd_tree tree = mutator->tree;
    struct sd_error ignored;
    size_t own_count = mutator->workload->calls.count - mutator->scope.setup.count;
    if (own_count >= SD_FUZZED_CALL_LIMIT || !sd_port_supports(mutator->port, call.op) ||
        call.op == SD_THREAD || call.op == SD_DELAYS ||
        (call.op == SD_FILL && (mutator->is_filled || tree.name_count > NAME_LIMIT / 2)) ||
        (call.op == SD_CRASH && (own_count == 0 || !(call.flags & SD_PINNED))) ||
        sd_workload_accepts(mutator->workload, &call, &ignored) != SD_OK)
        return true;
    if (sd_call_uses_descriptor(&call) && !sd_tree_descriptor(&tree, call.descriptor))
        return false;
    bool succeeds = apply(&tree, call, mutator->arena);
    if ((!succeeds && !may_fail) || tree.name_count > mutator->fixed_names + NAME_LIMIT ||
        tree.descriptor_count > mutator->fixed_descriptors + DESCRIPTOR_LIMIT)
        return false;
    uint32_t node = sd_node_of_call(&tree, &call);
    mutator->recent = node == SD_ROOT_NODE ? mutator->recent : node;
    mutator->tree = tree;
    mutator->is_filled = mutator->is_filled || call.op == SD_FILL;
    sd_workload_add(mutator->workload, call);
    return true;
}

void sd_call_mutator_keep(struct sd_call_mutator *mutator, struct sd_call call)
{
    try_call(mutator, call, true);
}

void sd_call_mutator_add(struct sd_call_mutator *mutator, struct sd_call call)
{
    bool may_fail = !below(mutator, 12) && !mutator->must_succeed;
    for (int attempt = 0; attempt < 4 && !try_call(mutator, call, may_fail); attempt++) {
        if (mutator->scope.bounds || !choose_names(mutator, &call))
            return;
    }
}

void sd_add_random_call(struct sd_call_mutator *mutator, enum sd_op op)
{
    struct sd_call call = {.op = op};
    if (!choose_names(mutator, &call)) {
        const struct sd_op_row *enabler = sd_op_rows[op]->enabled_by;
        if (!enabler)
            enabler = below(mutator, 2) ? &sd_open_row : &sd_creat_row;
        sd_add_random_call(mutator, sd_op_of(enabler));
        if (!choose_names(mutator, &call))
            return;
    }
    choose_numbers(mutator, &call, 1);
    sd_call_mutator_add(mutator, call);
}

void sd_add_random_operation(struct sd_call_mutator *mutator)
{
    if (!mutator->scope.bounds) {
        sd_add_random_call(mutator, sd_choose_op(mutator));
        return;
    }
    struct sd_workload drawn = {0};
    const struct sd_operation *operation = sd_plan_draw(mutator->scope.bounds, mutator->random);
    sd_generate(&operation, 1, mutator->arena, &drawn);
    SD_EACH(call, drawn.calls)
        sd_call_mutator_add(mutator, *call);
    free(drawn.calls.items);
}

struct sd_call sd_call_mutator_vary(struct sd_call_mutator *mutator, struct sd_call call)
{
    struct sd_call renamed = call;
    bool has_numbers =
        call.offset || call.length || call.flags || sd_op_rows[call.op]->varies_from_zero;
    if ((!has_numbers || !below(mutator, 4)) && choose_names(mutator, &renamed))
        return renamed;
    choose_numbers(mutator, &call, 2);
    return call;
}

bool sd_begins_with_setup(const struct sd_workload *workload, const struct sd_calls *setup)
{
    bool agrees = workload->calls.count >= setup->count;
    for (size_t i = 0; agrees && i < setup->count; i++)
        agrees = sd_call_compare(&workload->calls.items[i], &setup->items[i]) == 0;
    return agrees;
}

struct sd_calls sd_past_setup(const struct sd_workload *workload, const struct sd_calls *setup)
{
    if (setup->count == 0 || !sd_begins_with_setup(workload, setup))
        return workload->calls;
    return (struct sd_calls){.items = workload->calls.items + setup->count,
                             .count = workload->calls.count - setup->count};
}
