#include "explore/workloads/suite_fit.h"

#include "base/digest.h"
#include "explore/workloads/generate.h"

#include <string.h>

struct fitter {
    const struct sd_port *port;
    struct sd_arena *arena;
    struct sd_part *part;
    struct sd_workload workload;
    struct sd_digest_map known; /* The operations of the stage so far. */
};

static bool is_nested(const char *path)
{
    return path && strchr(path + 1, '/');
}

const char *sd_port_lacks_for(const struct sd_port *port, const struct sd_call *call)
{
    if (!sd_port_supports(port, call->op))
        return sd_op_name(call->op);
    if ((is_nested(call->path) || is_nested(call->new_path)) && !sd_port_supports(port, SD_MKDIR))
        return sd_op_name(SD_MKDIR);
    /* A synchronous write is made durable by the port's fsync. */
    if (call->op == SD_OPEN && call->flags & SUNDEW_O_SYNC && !sd_port_supports(port, SD_FSYNC))
        return sd_op_name(SD_FSYNC);
    if (call->op == SD_BACKGROUND && sd_port_action(port, call->target) == port->actions.count)
        return call->target;
    return NULL;
}

/* An operation can do without its syncs. A set-up can do without any call but the one that fills.
 */
static bool is_dispensable(const struct sd_call *call, bool is_setup)
{
    return is_setup ? call->op != SD_FILL : sd_op_is(call->op, SD_SYNCS_FILE | SD_SYNCS_ALL);
}

/* False if nothing is left of it. */
static bool fit_operation(struct fitter *fitter, struct sd_operation *operation, bool is_setup)
{
    struct sd_calls *calls = &fitter->workload.calls;
    const struct sd_operation *const one[] = {operation};
    bool is_literal = operation->kind == SD_LITERAL_CALLS;
    size_t kept = 0;
    calls->count = 0;
    sd_generate(one, 1, fitter->arena, &fitter->workload);
    SD_EACH(call, *calls) {
        const char *lack = sd_port_lacks_for(fitter->port, call);
        if (!lack) {
            calls->items[kept++] = *call;
            continue;
        }
        if (!sd_words_hold(&fitter->part->lacking, lack)) {
            SD_PUSH(fitter->part->lacking, lack);
            sd_words_sort(&fitter->part->lacking);
        }
        if (!is_literal || !is_dispensable(call, is_setup))
            return false;
    }
    if (kept == calls->count)
        return true;
    calls->count = operation->call_count = kept;
    operation->calls = SD_KEEP(fitter->arena, *calls);
    return kept > 0;
}

/* Sizes that a suite tells apart may be equal in one port. */
static bool is_repeat(struct fitter *fitter, const struct sd_operation *operation)
{
    if (operation->kind != SD_LITERAL_CALLS || operation->call_count == 0)
        return false;
    struct sd_text text = {0};
    for (size_t i = 0; i < operation->call_count; i++) {
        sd_call_format(&text, &operation->calls[i]);
        sd_text_bytes(&text, "\n", 1);
    }
    XXH128_hash_t digest = sd_digest_string(text.items);
    free(text.items);
    return sd_digest_map_put(&fitter->known, digest, 1) != 0;
}

/* False if some stage has no operation left. */
static bool fit_search(struct fitter *fitter, struct sd_suite_search *search)
{
    bool is_whole = true;
    SD_EACH(stage, search->stages) {
        size_t kept = 0;
        sd_digest_map_clear(&fitter->known);
        SD_EACH(operation, stage->operations) {
            if (fit_operation(fitter, operation, stage->is_setup) &&
                (stage->sample || !is_repeat(fitter, operation)))
                stage->operations.items[kept++] = *operation;
        }
        stage->operations.count = kept;
        is_whole = is_whole && kept > 0;
    }
    return is_whole;
}

static void fit_part(struct fitter *fitter, struct sd_part *part)
{
    size_t kept = 0;
    fitter->part = part;
    sd_words_sort(&part->lacking);
    SD_EACH(search, part->searches) {
        if (fit_search(fitter, search))
            part->searches.items[kept++] = *search;
        else
            sd_suite_search_free(search);
    }
    part->searches.count = kept;
}

enum sd_status sd_plan_fit_suite(struct sd_plan *plan, const struct sd_port *port,
                                 const struct sd_contract *contract, const char *folder,
                                 struct sd_arena *arena, struct sd_error *err)
{
    struct sd_suite_facts facts = {.actions = port->actions};
    plan->geometry = sd_port_measure(port);
    plan->action_count = port->actions.count;
    sd_port_geometry_list(&plan->geometry, &facts.variables);
    SD_PUSH(facts.variables,
            (struct sd_suite_variable){.name = "defers", .number = sd_contract_defers(contract)});
    SD_PUSH(facts.variables,
            (struct sd_suite_variable){.name = "boots", .number = port->calls.boot != NULL});
    SD_PUSH(facts.variants, SD_DEFAULT_VARIANT);
    for (size_t i = 0; i < port->variant_count; i++)
        SD_PUSH(facts.variants, sd_arena_string(arena, port->calls.variants[i].name));
    enum sd_status status =
        sd_suite_load(plan->bounds.suite_path, folder, &facts, arena, &plan->suite, err);
    free(facts.variables.items);
    free(facts.variants.items);
    SD_TRY(status);
    /* What a variant rules out is known only once it is opened. */
    struct sd_port any_variant = *port;
    any_variant.calls = port->declared;
    struct fitter fitter = {.arena = arena};
    SD_EACH(part, plan->suite.parts) {
        fitter.port = part->variant ? &any_variant : port;
        fit_part(&fitter, part);
    }
    free(fitter.workload.calls.items);
    sd_digest_map_free(&fitter.known);
    return SD_OK;
}
