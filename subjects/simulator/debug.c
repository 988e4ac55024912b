#include "subjects/simulator/debug.h"

#include "base/file.h"
#include "explore/explain/explain.h"
#include "subjects/simulator/simulator.h"

#include <limits.h>

#define IMAGE_LIMIT (UINT64_C(4) << 30)

static const char not_again[] = "the failure did not recur";

uintptr_t sd_debug_image_address(void)
{
    return (uintptr_t)sd_address(SD_IMAGE_START);
}

struct debugger {
    struct sd_arena arena;
    struct sd_explainer explainer;
    struct sd_simulator *simulator;
};

/* Release the explainer, and then close the debugger, whatever the result. */
static bool bring_about(struct debugger *debugger, struct sd_target *target,
                        const struct sd_finding *finding)
{
    const struct sd_runner *runner = &sd_simulator_bind(target, NULL, &debugger->arena)->runner;
    debugger->simulator = runner->context;
    debugger->explainer = (struct sd_explainer){.runner = runner, .arena = &debugger->arena};
    return sd_inquire(&debugger->explainer, &finding->workload,
                      &(struct sd_symptom){.key = finding->key});
}

static void close_debugger(struct debugger *debugger)
{
    debugger->explainer.runner->finish(debugger->simulator);
    sd_arena_free(&debugger->arena);
}

enum sd_status sd_debug_write_image(struct sd_target *target, const struct sd_finding *finding,
                                    const char *path, struct sd_error *err)
{
    if (sd_memory.device_size > IMAGE_LIMIT)
        return sd_fail(err, SD_EINPUT, "an image is limited to 4 GiB, and the device is larger");
    struct debugger debugger = {0};
    enum sd_status status = sd_fail(err, SD_EINPUT, not_again);
    if (bring_about(&debugger, target, finding)) {
        if (debugger.explainer.evidence.cut)
            sd_witness_crash(&debugger.simulator->witness);
        sd_memory_populate(SD_DEVICE_START, sd_memory.device_size);
        status = sd_write_file(path, sd_address(SD_DEVICE_START), sd_memory.device_size, err);
    }
    sd_explainer_release(&debugger.explainer);
    close_debugger(&debugger);
    return status;
}

static void run_unchecked(struct sd_session *session, struct sd_workload workload, size_t count)
{
    workload.setup_count = workload.calls.count = count;
    sd_session_check(session, &workload);
}

static bool has_many_runs(const struct sd_workload *workload)
{
    SD_EACH(call, workload->calls) {
        if (call->op == SD_CRASH || call->op == SD_THREAD)
            return true;
    }
    return false;
}

enum sd_status sd_debug_trap(struct sd_target *target, const struct sd_finding *finding,
                             bool at_recovery, struct sd_error *err)
{
    const struct sd_workload *workload = &finding->workload;
    struct debugger debugger = {0};
    bool recurs = bring_about(&debugger, target, finding);
    struct sd_session *session = &debugger.simulator->session;
    struct sd_witness *witness = &debugger.simulator->witness;
    size_t crashes = witness->reproduction.cut_count;
    bool at_store =
        !at_recovery && crashes == 1 && witness->culprits.count > 0 && !has_many_runs(workload);
    size_t store = at_store ? witness->culprits.items[0].event : 0;
    sd_run.hang_milliseconds = UINT_MAX;
    if (recurs && crashes > 0 && !at_store) {
        sd_witness_crash(witness);
        sd_run.traps = true;
        sd_explorer_recover(&session->explorer, witness->reproduction.cuts[0].at_end, SD_AND_PROBE,
                            NULL, &witness->arena);
    }
    sd_explainer_release(&debugger.explainer);
    if (recurs && crashes == 0 && has_many_runs(workload)) {
        close_debugger(&debugger);
        return sd_fail(
            err, SD_EINPUT,
            "the failure follows a crash line or takes threads, so it has no one place to stop at");
    }
    if (recurs && crashes == 0 && workload->calls.count > 0)
        run_unchecked(session, *workload, workload->calls.count - 1);
    sd_run.traps = recurs && crashes == 0;
    sd_recorder.trap_event = at_store ? store + 1 : 0;
    if (recurs && (at_store || crashes == 0))
        run_unchecked(session, *workload, workload->calls.count);
    close_debugger(&debugger);
    return recurs ? SD_OK : sd_fail(err, SD_EINPUT, not_again);
}
