#include "explore/explain/bystanders.h"

#include "explore/session/deadline.h"

/* Of the workload's first `count` calls, with only the last crashed. */
static uint64_t key_after(const struct sd_explainer *explainer, struct sd_workload workload,
                          size_t count)
{
    const struct sd_runner *runner = explainer->runner;
    if (sd_deadline_is_near() || workload.calls.items[count - 1].op == SD_CRASH)
        return 0;
    workload.calls.count = count;
    workload.setup_count = count - 1;
    return runner->fails_on_return(runner->context, &workload, &explainer->evidence.problem);
}

void sd_look_for_bystanders(const struct sd_explainer *explainer, struct sd_finding *finding)
{
    const struct sd_workload *workload = &finding->workload;
    /* A lost store names its own call. Each trial of an endless loop would cost seconds. */
    if (!explainer->runner->fails_on_return || explainer->runner->is_costly ||
        !finding->clues.cure.is_impossible || finding->kind == SD_HANG || workload->has_threads ||
        workload->setup_count == 0)
        return;
    size_t needed = workload->calls.count;
    sd_deadline_enforce();
    for (uint64_t key; needed > 1 && (key = key_after(explainer, *workload, needed - 1)); needed--)
        finding->clues.earlier_key = key;
    sd_deadline_relax();
    if (needed < workload->calls.count)
        finding->note = sd_arena_format(
            explainer->arena, "the damage is older: a crash after call %zu, `%s`, fails alike",
            needed,
            sd_printable(explainer->arena,
                         sd_call_string(explainer->arena, &workload->calls.items[needed - 1])));
}
