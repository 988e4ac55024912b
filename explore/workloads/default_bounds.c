#include "explore/workloads/default_bounds.h"

#include "explore/workloads/suite_fit.h"

#include <string.h>

static bool syncs_directory(const struct sd_call *first, const struct sd_call *call)
{
    if (!sd_op_is(call->op, SD_SYNCS_FILE) || !call->path)
        return false;
    while (first < call && !(first->op == SD_MKDIR && strcmp(first->path, call->path) == 0))
        first++;
    return first < call || strcmp(call->path, "/") == 0;
}

static bool defers_more_than_contents(const struct sd_contract *contract)
{
    bool defers = contract->is_unordered;
    for (enum sd_op op = 0; op < SD_OP_COUNT; op++)
        defers = defers || (contract->deferred[op] && !sd_op_is(op, SD_EDITS_DATA));
    return defers;
}

/* A call that the port lacks promises nothing, nor does syncing a directory that is always durable.
 * ACE's operations have no literal calls, so they stay, and are counted if they are skipped. */
static void keep_promised(const struct sd_port *port, const struct sd_contract *contract,
                          struct sd_operations *operations)
{
    bool defers_names = defers_more_than_contents(contract);
    size_t kept = 0;
    SD_EACH(operation, *operations) {
        bool is_promised = true;
        for (size_t i = 0; is_promised && i < operation->call_count; i++) {
            const struct sd_call *call = &operation->calls[i];
            is_promised = !sd_port_lacks_for(port, call) &&
                          (defers_names || !syncs_directory(operation->calls, call));
        }
        if (is_promised)
            operations->items[kept++] = *operation;
    }
    operations->count = kept;
}

static enum sd_status add_singles(struct sd_plan *plan, const char *name,
                                  const struct sd_port *port, const struct sd_contract *contract,
                                  const char *folder, struct sd_arena *arena, struct sd_error *err)
{
    struct sd_bounds bounds;
    enum sd_status status = sd_bounds_load(name, folder, arena, &bounds, err);
    keep_promised(port, contract, &bounds.operations);
    SD_EACH(operation, bounds.operations)
        SD_PUSH(plan->singles, *operation);
    if (bounds.operations.count > 0)
        SD_PUSH(plan->singles_from, bounds.name);
    sd_bounds_free(&bounds);
    return status;
}

static enum sd_status leave_out_optional(struct sd_plan *plan, const struct sd_port *port,
                                         struct sd_error *err)
{
    struct sd_operations *operations = &plan->bounds.operations;
    size_t kept = 0;
    SD_EACH(operation, *operations) {
        if (operation->is_optional && !sd_port_supports(port, operation->op))
            SD_PUSH(plan->left_out, sd_op_name(operation->op));
        else
            operations->items[kept++] = *operation;
    }
    operations->count = kept;
    sd_words_sort(&plan->left_out);
    if (kept == 0)
        return sd_fail(err, SD_EINPUT, "the port lacks every call of %s", plan->bounds.name);
    return SD_OK;
}

enum sd_status sd_plan_choose_bounds(struct sd_plan *plan, const char *name,
                                     const struct sd_port *port, const struct sd_contract *contract,
                                     const char *folder, struct sd_arena *arena,
                                     struct sd_error *err)
{
    if (name) {
        SD_TRY(sd_bounds_load(name, folder, arena, &plan->bounds, err));
        if (!plan->bounds.suite_path)
            return leave_out_optional(plan, port, err);
        return sd_plan_fit_suite(plan, port, contract, folder, arena, err);
    }
    bool defers = sd_contract_defers(contract);

    /* A sync by itself has something to do only after another operation, or beside one. */
    bool mixes_syncs = defers && (plan->seq > 1 || plan->threads > 1);
    SD_TRY(sd_bounds_load(mixes_syncs ? "ace-sync" : "ace", folder, arena, &plan->bounds, err));
    keep_promised(port, contract, &plan->bounds.operations);
    if (defers)
        SD_TRY(add_singles(plan, "syncs", port, contract, folder, arena, err));
    if (contract->compare_modes || contract->compare_times)
        SD_TRY(add_singles(plan, "modes", port, contract, folder, arena, err));
    return add_singles(plan, "linux", port, contract, folder, arena, err);
}
