#include "subjects/kv/subject.h"

#include "models/reference/keys.h"
#include "subjects/kv/binding.h"
#include "subjects/kv/bounds.h"
#include "subjects/simulator/plan.h"
#include "subjects/simulator/smaller.h"

#include <string.h>
#include <strings.h>

static enum sd_status choose_workloads(struct sd_target *target,
                                       const struct sd_plan_request *request, struct sd_plan *plan,
                                       struct sd_arena *arena, struct sd_error *err)
{
    const char *name = request->bounds;
    bool is_thorough = name && strcasecmp(name, "thorough") == 0;
    bool is_usual = name ? strcasecmp(name, "keys") == 0 : !request->seq;
    if (plan->files.count > 0)
        return SD_OK;
    if (is_usual || is_thorough)
        sd_kv_plan_suite(plan, &target->port, is_thorough, target->settings.faults > 0, arena);
    else if (!name)
        sd_kv_plan_sequences(plan, &target->port, arena);
    else if (!strchr(name, '/') && !sd_ends_with(name, ".xml"))
        return sd_fail(
            err, SD_EINPUT,
            "a key-value store has no bounds '%.80s'; use keys, thorough or a file of your own",
            name);
    return SD_OK;
}

static enum sd_status vet(const struct sd_target *target, const struct sd_call *call,
                          struct sd_error *err)
{
    if (call->op == SD_FIRST_OPEN && call->stamp > 1)
        return sd_fail(err, SD_EINPUT, "first-open can only be a workload's first call");
    if (sd_op_is(call->op, SD_ON_KEYS) || sd_port_supports(&target->port, call->op))
        return sd_key_limits_check(target->port.domain.keys, call, err);
    return sd_fail(
        err, SD_EINPUT,
        "a key-value store has no call %s; it has put, get, delete, commit, collect, remount, crash and first-open",
        sd_op_name(call->op));
}

static const char *describe_going_on(struct sd_target *target, struct sd_arena *arena)
{
    const struct sundew_kv *kv = target->port.kv;
    struct sd_text text = {0};
    sd_text_add(&text, "after a recovery the probe puts a key, replaces ");
    if (target->model->geometry.is_flash)
        sd_text_add(&text, "up to %d values, ", SD_CHURN_LIMIT + 1);
    else
        sd_text_add(&text, "a value, ");
    sd_text_add(&text, "%sand compares after reopening, %s", kv->remove ? "deletes all keys, " : "",
                target->settings.crashes > 1 ? "and one crash of a row may strike its first put"
                                             : "but no crash strikes it");
    if (!kv->iterate)
        sd_text_add(&text, "; without iterate, a key that no call has put goes unseen");
    return sd_text_finish(&text, arena);
}

const struct sd_code_subject sd_kv_subject = {
    .binding = &sd_kv_binding,
    .shrinking = sd_smaller_calls,
    .start_call = "format",
    .start_title = "format, open",
    .assumption = "the new store is durable, and close crashes only in a remount call",
    .choose_workloads = choose_workloads,
    .vet = vet,
    .describe_going_on = describe_going_on,
    .no_effect = "no call changes a key or stores to the device, so nothing was checked",
};
