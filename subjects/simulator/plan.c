#include "subjects/simulator/plan.h"

#include "explore/workloads/default_bounds.h"
#include "sim/machine/device.h"

static enum sd_status vet_calls(const struct sd_target *target, const struct sd_call *calls,
                                size_t count, struct sd_error *err)
{
    for (size_t i = 0; i < count; i++) {
        struct sd_call call = calls[i];
        for (size_t j = i; j > 0 && calls[j - 1].op == SD_FAIL; j--)
            call.stamp--; /* The fail lines before a call are part of it. */
        if (call.op == SD_FAIL || target->subject->vet(target, &call, err) == SD_OK)
            continue;
        if (calls[i].file)
            sd_error_locate(err, calls[i].file, calls[i].line);
        return SD_EINPUT;
    }
    return SD_OK;
}

static enum sd_status vet_operations(const struct sd_target *target,
                                     const struct sd_operations *operations, struct sd_error *err)
{
    SD_EACH(operation, *operations) {
        if (operation->kind == SD_LITERAL_CALLS)
            SD_TRY(vet_calls(target, operation->calls, operation->call_count, err));
        else
            SD_TRY(vet_calls(target, &(struct sd_call){.op = operation->op}, 1, err));
    }
    return SD_OK;
}

static enum sd_status vet_bounds(const struct sd_target *target, const struct sd_plan *plan,
                                 struct sd_error *err)
{
    SD_TRY(vet_operations(target, &plan->bounds.starts, err));
    SD_TRY(vet_operations(target, &plan->bounds.operations, err));
    SD_EACH(part, plan->suite.parts) {
        SD_EACH(search, part->searches) {
            SD_EACH(stage, search->stages)
                SD_TRY(vet_operations(target, &stage->operations, err));
        }
    }
    return SD_OK;
}

enum sd_status sd_simulator_plan(struct sd_target *target, const struct sd_plan_request *request,
                                 struct sd_plan *plan, struct sd_arena *arena, struct sd_error *err)
{
    const struct sd_code_subject *kind = target->subject;
    plan->seq = request->seq ? (unsigned)request->seq : 1;
    if (kind->vet) {
        SD_TRY(vet_calls(target, plan->setup.calls.items, plan->setup.calls.count, err));
        SD_EACH(file, plan->files)
            SD_TRY(vet_calls(target, file->calls.items, file->calls.count, err));
    }
    if (kind->choose_workloads)
        SD_TRY(kind->choose_workloads(target, request, plan, arena, err));
    if (plan->files.count > 0 || plan->bounds.name)
        return SD_OK;
    const char *bounds = request->bounds;
    /* ACE's sizes are pages, and its few calls never fill an erase block. */
    if (!bounds && !request->seq && !plan->threads && sd_device.model.geometry.is_flash)
        bounds = "flash-short";
    SD_TRY(sd_plan_choose_bounds(plan, bounds, &target->port, &target->settings.contract,
                                 request->folder, arena, err));
    return kind->vet ? vet_bounds(target, plan, err) : SD_OK;
}

enum sd_status sd_take_symbol(struct sd_target *target, const char *contract, const char *reason,
                              struct sd_error *err)
{
    const struct sd_port *port = &target->port;
    struct sd_settings *settings = &target->settings;
    if (!settings->symbol && port->units.count > 1)
        return sd_fail(err, SD_EINPUT, "%s defines %zu units; choose one, as in --unit %s",
                       settings->target, port->units.count, port->units.items[0]);
    if (contract)
        return sd_fail(err, SD_EINPUT, "%s, so a contract does not apply", reason);
    settings->symbol = port->calls.name;
    settings->contract = (struct sd_contract){.name = "none"};
    return SD_OK;
}
